"""Find files in `conf/`."""

from pathlib import Path


def find_in(conf: Path, name: str) -> Path | None:
    """Letter case does not matter, nor a `.txt` that Notepad added: a rule file must never go unnoticed."""
    spellings = (name.lower(), f"{name.lower()}.txt")
    found = [path for path in conf.iterdir() if path.name.lower() in spellings] if conf.is_dir() else []
    return min(found, key=lambda path: (path.name != name, path.name), default=None)
