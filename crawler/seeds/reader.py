"""Read seeds from the command line, from files and from folders of files."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import chain, islice
from pathlib import Path
from typing import Self

from crawler.config.textfile import read_lines
from crawler.errors import InputError
from crawler.seeds.rows import Columns, join_quoted_lines
from crawler.urls.normalize import Normalizer

logger = logging.getLogger(__name__)

_HAS_SCHEME = re.compile(r"\s*(?:[a-z][a-z0-9+.-]*://|(?:https?|ftp|file):)", re.IGNORECASE)
_CREDENTIALS = re.compile(r"(?<!/)//[^/?#]*@")
_NOT_A_SEED_FILE = re.compile(r"(?:^|/)(?:\.|~\$|desktop\.ini$|thumbs\.db$)|~$", re.IGNORECASE)
_NUMBER = re.compile(r"\d{1,12}(?:\.\d*)?(?:[eE][-+]?0?\d)?|\.\d+|\d{1,12},\d\d?")
_SCORE, _INTERVAL, _FIXED_INTERVAL = _KEYS = (
    "nutch.score",
    "nutch.fetchinterval",
    "nutch.fetchinterval.fixed",
)
_LINES_BEFORE_HEADER = 20
_BATCH = 50_000
_LONGEST_INTERVAL = 2**31 - 1


@dataclass(slots=True)
class Seed:
    url: str
    score: float | None = None
    #: Seconds between fetches.
    interval: int | None = None
    #: The interval does not adapt to how often the page changes.
    fixed_interval: bool = False
    metadata: dict[str, str] = field(default_factory=dict)
    #: Its file and line, for messages.
    where: str = ""


@dataclass(slots=True)
class Lines:
    """Lines of a seed file that are not parsed yet."""

    texts: list[str]
    columns: Columns
    #: Added to the message of an error in them.
    hint: str


@dataclass(slots=True)
class SeedBatch:
    """Seeds in bulk. Most lines are only a URL, and skipping a `Seed` object for those is much faster."""

    #: One entry for each line; None if the line has no seed.
    urls: list[str | None]
    #: The seeds that needed full parsing, such as those with fields, by position.
    detailed: dict[int, Seed]
    file: Path | None = None
    first_line: int = 1
    #: Set in place of `urls` and `detailed` until `parsed` is called, which another process can do.
    lines: Lines | None = None

    @classmethod
    def of(cls, seeds: Sequence[Seed]) -> Self:
        return cls([seed.url for seed in seeds], dict(enumerate(seeds)))

    def __iter__(self) -> Iterator[Seed]:
        return (self.seed_at(position) for position, url in enumerate(self.urls) if url)

    def __len__(self) -> int:
        return len(self.lines.texts if self.lines else self.urls)

    def parsed(self, normalizer: Normalizer) -> "SeedBatch":
        if not self.lines:
            return self
        columns, texts = self.lines.columns, list(map(str.strip, self.lines.texts))
        all_bare = columns.is_bare("".join(texts))
        urls = [normalizer.normalize(text) if all_bare or columns.is_bare(text) else None for text in texts]
        batch = SeedBatch(urls, {}, self.file, self.first_line)
        with _hinted(self.lines.hint):
            for position in [position for position, url in enumerate(urls) if not url]:
                where = batch.where(position)
                if row := columns.split(self.lines.texts[position], where):
                    seed = batch.detailed[position] = _seed(*row, where, normalizer)
                    urls[position] = seed.url
        return batch

    def seed_at(self, position: int) -> Seed:
        return self.detailed.get(position) or Seed(self.urls[position] or "", where=self.where(position))

    def where(self, position: int) -> str:
        return f"{self.file}, line {self.first_line + position}"


def in_batches(seeds: Iterable[Seed]) -> Iterator[SeedBatch]:
    remaining = iter(seeds)
    while some := list(islice(remaining, _BATCH)):
        yield SeedBatch.of(some)


def read_seeds(sources: Sequence[str], normalizer: Normalizer) -> Iterator[Seed]:
    """Stream normalised seeds, including duplicates. A malformed seed raises `InputError`."""
    return chain.from_iterable(read_batches(sources, normalizer))


def read_batches(sources: Sequence[str], normalizer: Normalizer) -> Iterator[SeedBatch]:
    return (batch.parsed(normalizer) for batch in read_unparsed(sources, normalizer))


def read_unparsed(sources: Sequence[str], normalizer: Normalizer) -> Iterator[SeedBatch]:
    for source in sources:
        path = Path(source)
        if _HAS_SCHEME.match(source):
            yield SeedBatch.of([_seed(source, [], "the command line", normalizer)])
        elif not source or not path.exists():
            raise InputError(
                f"The seed `{_shown(source)}` is not a file or folder, and lacks http:// or https://."
            )
        elif path.is_dir():
            yield from _read_folder(path)
        else:
            yield from _read_file(path)


def _read_folder(folder: Path) -> Iterator[SeedBatch]:
    hint = f"\n{folder} was read as lists of seeds. To crawl its files, give {folder.resolve().as_uri()}/"
    with _hinted(hint):
        for path in sorted(folder.rglob("*")):
            if path.is_file() and not _NOT_A_SEED_FILE.search(path.relative_to(folder).as_posix()):
                yield from _read_file(path, hint)


@contextmanager
def _hinted(hint: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{error}{hint}") from error


def _read_file(path: Path, hint: str = "") -> Iterator[SeedBatch]:
    lines = read_lines(path)
    head = list(islice(lines, _LINES_BEFORE_HEADER))
    is_csv = ".csv" in path.name.lower()
    columns, start = Columns.find(head, is_csv=is_csv)
    remaining: Iterator[str] = chain(head[start:], lines)
    if is_csv or columns.separator:
        remaining = join_quoted_lines(remaining, columns.separator)
    number = start + 1
    while some := list(islice(remaining, _BATCH)):
        yield SeedBatch([], {}, path, number, Lines(some, columns, hint))
        number += len(some)


def _seed(text: str, fields: list[tuple[str, str]], where: str, normalizer: Normalizer) -> Seed:
    url = normalizer.normalize(text)
    if url is None:
        hint = "" if "/" in text else " If the line is a title or a note, start it with #."
        raise InputError(f"{where}: the seed `{_shown(text)}` {normalizer.problem(text)}.{hint}")
    if _CREDENTIALS.match(text.partition(":")[2]):
        logger.warning(
            "%s: the user and password of %s are left out. Set a login in cobnut.toml.", where, url
        )
    seed = Seed(url, where=where)
    for name, value in fields:
        key = name.lower()
        if key == _SCORE:
            seed.score = _number(name, value, where)
        elif key in (_INTERVAL, _FIXED_INTERVAL):
            seconds = _number(name, value, where)
            if not seconds.is_integer() or seconds > _LONGEST_INTERVAL:
                raise InputError(f"{where}: {name} must be whole seconds, {_LONGEST_INTERVAL} at most.")
            if not seed.fixed_interval:
                seed.interval, seed.fixed_interval = int(seconds), key == _FIXED_INTERVAL
        elif key.startswith("nutch") and (near := get_close_matches(key, _KEYS, n=1, cutoff=0.85)):
            raise InputError(f"{where}: there is no `{name}`. Did you mean `{near[0]}`?")
        else:
            seed.metadata[name] = value
    return seed


def _number(name: str, value: str, where: str) -> float:
    if not _NUMBER.fullmatch(value):
        raise InputError(f"{where}: {name} must be a number from 0 up, such as 1500, not `{value[:40]}`.")
    return float(value.replace(",", "."))


def _shown(text: str) -> str:
    return _CREDENTIALS.sub("//", text)[:200]
