"""Serve an archive of pages that were saved from the real web, such as WCXB's, as one site on loopback."""

import sys
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks import manuals

#: The home page and the saved pages. What those link to on their own sites is not in the archive.
DEPTH = 2


@contextmanager
def serving(archive):
    """Yield a list with the address of a home page that links to each `.html` file of the tar archive."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        folder.chmod(0o755)  # nginx's workers may run as another user
        try:
            names = _unpack(archive, folder)
        except (OSError, tarfile.TarError) as error:
            sys.exit(f"Cannot read {archive}: {error}")
        if not names:
            sys.exit(f"{archive} has no .html files")
        links = "".join(f'<li><a href="{name}">{name}</a>' for name in names)
        (folder / "index.html").write_text(f"<!doctype html><title>Saved pages</title><ul>{links}</ul>")
        with manuals.serving(["saved"], {"saved": folder}) as seeds:
            yield seeds


def _unpack(archive, folder):
    names = []
    with tarfile.open(archive) as files:
        for member in files:
            if member.isfile() and member.name.endswith(".html"):
                names.append(f"{len(names):04}.html")
                (folder / names[-1]).write_bytes(files.extractfile(member).read())
    return names
