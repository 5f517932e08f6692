"""Tell a mistyped setting name from one that belongs to Scrapy or to a user's own component."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from crawler.config.values import defaults
from crawler.errors import InputError


def setting_name(written: str, where: str) -> str:
    """Return the name in its standard spelling. Raises `InputError` if it looks like a mistake."""
    name = written.strip().upper().replace("-", "_")
    if name in defaults() or name in _scrapy_names():
        return name
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    slips = 1 if len(name) < 14 else 2
    known = [*defaults(), *_scrapy_names()]
    near = process.extractOne(name, known, scorer=OSA.distance, score_cutoff=slips)
    if near and not name.endswith(f"_{near[0]}"):
        raise InputError(f"{where}: there is no setting {written}. Did you mean {near[0]}?")
    if name != written.strip():
        similar = [other for other in defaults() if name in other.split("_")][:4]
        hint = f" Did you mean {' or '.join(similar)}?" if similar else ""
        raise InputError(
            f"{where}: there is no setting {written}.{hint} Write your own settings in capitals."
        )
    return name


@cache
def _scrapy_names() -> frozenset[str]:
    """Read from Scrapy's source, since importing it would take longer than a whole search."""
    spec = find_spec("scrapy")
    assert spec and spec.origin
    source = (Path(spec.origin).parent / "settings" / "default_settings.py").read_text(encoding="utf-8")
    return frozenset(re.findall(r"^[A-Z][A-Z0-9_]+(?=:| =)", source, re.MULTILINE))
