"""The folders that seeds stand for, and whether a URL lies below one."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from urllib.parse import unquote

_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,4}$")


def root_of(seed: str) -> str:
    """Return the seed's folder. `/docs` counts as `/docs/`, since the folder above may hold much more."""
    path, _, query = seed.partition("?")
    if path.endswith("/"):
        return path
    if path.startswith("file:"):
        is_page = Path(unquote(path.removeprefix("file://"), errors="surrogateescape")).is_file()
    else:
        is_page = bool(query or _EXTENSION.search(path))
    return path[: path.rindex("/") + 1] if is_page else f"{path}/"


def is_below(url: str, roots: Collection[str]) -> bool:
    """A root's own address counts, with or without its last slash. Give many roots as a set."""
    path = url.partition("?")[0] + "/"
    end = 0
    while end := path.find("/", end) + 1:
        if path[:end] in roots:
            return True
    return False


def outermost(roots: Iterable[str]) -> tuple[str, ...]:
    """Return the roots that lie below no other, sorted."""
    kept: list[str] = []
    for root in sorted(set(roots)):
        if not kept or not root.startswith(kept[-1]):
            kept.append(root)
    return tuple(kept)


def without_scheme_and_www(url: str) -> str:
    return url.partition("//")[2].removeprefix("www.")
