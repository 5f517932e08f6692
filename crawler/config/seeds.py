"""Read seeds: URLs, files of them in Nutch's format or as a spreadsheet saves it, and folders of files."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from crawler.config.textfile import read_lines
from crawler.errors import InputError
from crawler.urls.normalize import Normalizer

logger = logging.getLogger(__name__)

_HAS_SCHEME = re.compile(r"\s*(?:[a-z][a-z0-9+.-]*://|(?:https?|ftp|file):)", re.IGNORECASE)
_CREDENTIALS = re.compile(r"(?<=//)[^/?#]*@")
_is_one_word = re.compile(r"[!$-+\--:<-~][!#-+\--:<-~]*+").fullmatch


@dataclass(slots=True)
class Seed:
    url: str
    score: float | None = None
    #: Seconds between fetches.
    interval: int | None = None
    #: The interval stays as it is, however often the page changes.
    fixed_interval: bool = False
    metadata: dict[str, str] = field(default_factory=dict)
    #: Its file and line, for messages.
    where: str = ""


def read_seeds(sources: Sequence[str], normalizer: Normalizer) -> Iterator[Seed]:
    """Stream normalised seeds, repeats included. A malformed one raises `InputError`."""
    for source in sources:
        if _HAS_SCHEME.match(source):
            yield Seed(_url(source, "the command line", normalizer), where="the command line")
            continue
        for path in _files(source):
            yield from _read_file(path, normalizer)


def _files(source: str) -> list[Path]:
    path = Path(source)
    if not source or not path.exists():
        raise InputError(f"The seed `{source}` is no file or folder. A URL starts with http:// or https://.")
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.iterdir() if file.is_file() and not file.name.startswith("."))


def _read_file(path: Path, normalizer: Normalizer) -> Iterator[Seed]:
    prefix = f"{path}, line "
    for number, line in enumerate(read_lines(path), 1):
        line = line.strip()
        if not line or line.startswith("#"):
            continue
        where = f"{prefix}{number}"
        url, *cells = line.split("\t")
        seed = Seed(_url(url, where, normalizer), where=where)
        for cell in cells:
            name, _, value = cell.partition("=")
            if name == "nutch.score":
                seed.score = float(value)
            elif name.startswith("nutch.fetchInterval"):
                seed.interval, seed.fixed_interval = int(value), name.endswith("fixed")
            else:
                seed.metadata[name] = value
        yield seed


def _url(text: str, where: str, normalizer: Normalizer) -> str:
    url = normalizer.normalize(text)
    if url is None:
        raise InputError(f"{where}: `{_CREDENTIALS.sub('', text)[:200]}` {normalizer.problem(text)}.")
    return url
