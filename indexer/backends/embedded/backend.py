"""The embedded backend. Reads use the latest commit, and writes take the folder's lock."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path

from crawler.errors import CobnutError
from indexer.backends.base import Description, Held, Matches, NoIndexError, Rejected, Search, Statistics
from indexer.backends.batches import Batches
from indexer.backends.embedded import chunk_index
from indexer.backends.embedded.checksums import Checksums, is_from_tantivy
from indexer.backends.embedded.folder import IndexFolder
from indexer.backends.embedded.schema import KINDS, Summary
from indexer.backends.embedded.segments import adopt, copy_generation, index_in_tasks
from indexer.backends.embedded.snapshot import Snapshot
from indexer.backends.embedded.writing import Failure, write
from indexer.document import Document
from indexer.query.clauses import Clause, Leaf

# Matches the error number in a Rust or Python OS error message, except for "no such file".
_SYSTEM_ERROR = re.compile(r"(?:os error|Os \{ code:|Errno) (?!2\b)(\d+)")


class EmbeddedBackend:
    """Nothing is read or created until it is needed."""

    takes_batches = True

    def __init__(self, directory: Path) -> None:
        self._folder = IndexFolder(directory)
        self._opened: tuple[object, Snapshot] | None = None
        self._checksums = Checksums()

    def check(self) -> None:
        with self._folder.locked():
            pass

    def close(self) -> None:
        self._opened = None

    def held(self, crawl: str | None) -> Iterator[Held]:
        if self._is_usable():
            with self._reading() as snapshot:
                yield from snapshot.held(crawl)

    def apply(self, documents: Iterable[Document], deletions: Iterable[str]) -> list[Rejected]:
        with self._writing():
            has_old = self._is_usable()
            if not has_old or self._folder.is_outdated():
                generation = self._folder.new_generation()
                write(generation, self.documents() if has_old else (), (), _none)
                self._folder.publish(generation)
            failures: list[Failure] = []
            if isinstance(documents, Batches):
                commit = partial(self._commit_indexes, replacing=self._snapshot().count > 0)
                failures = index_in_tasks(documents, commit)
                documents = documents.rest
            return write(self._folder.current(), documents, deletions, self.get, failures)

    def rebuild(self, crawl: str, documents: Iterable[Document]) -> list[Rejected]:
        with self._writing():
            has_old, generation = self._is_usable(), self._folder.new_generation()
            failures: list[Failure] = []
            if isinstance(documents, Batches):
                failures = index_in_tasks(documents, partial(adopt, generation, replacing=False))
                documents = documents.rest
            others = self.documents(but_crawl=crawl) if has_old else ()
            old = self.get if has_old else _none
            rejected = write(generation, chain(others, documents), (), old, failures)
            self._folder.publish(generation)
            return rejected

    def merge(self, sources: Iterable[tuple["EmbeddedBackend", Iterable[str]]]) -> None:
        """Replace this index with the documents of others, except those with the ids given for each."""
        with self._writing():
            generation = self._folder.new_generation()
            for source, left_out in sources:
                copy = self._folder.new_generation()
                source._copy_to(copy)
                write(copy, (), left_out, _none)
                adopt(generation, [copy], replacing=False)
            write(generation, (), (), _none)
            self._folder.publish(generation)

    def search(self, search: Search) -> Matches:
        with self._reading() as snapshot:
            return snapshot.search(search)

    def get(self, id: str) -> Document | None:
        with self._reading() as snapshot:
            return snapshot.get(id)

    def documents(self, but_crawl: str | None = None) -> Iterator[Document]:
        self._verify()
        with self._reading() as snapshot:
            yield from snapshot.documents(but_crawl)

    def summaries(self, prefixes: Sequence[str]) -> Iterator[Summary]:
        """List the documents under some of `held_prefixes`. No checksums are verified first."""
        with self._reading() as snapshot:
            yield from snapshot.summaries(prefixes)

    def scores(self, leaves: Sequence[Leaf], id: str) -> list[float | None]:
        with self._reading() as snapshot:
            return snapshot.scores(leaves, id)

    def matching(self, clauses: Sequence[Clause], ids: Sequence[str]) -> list[set[str]]:
        with self._reading() as snapshot:
            return snapshot.matching(clauses, ids)

    def members(self, groups: Sequence[str], within: Clause) -> list[Document]:
        with self._reading() as snapshot:
            return snapshot.members(groups, within)

    def statistics(self, words: Sequence[str]) -> Statistics:
        with self._reading() as snapshot:
            return snapshot.statistics(words)

    def terms(self, field: str, prefix: str, limit: int, within: Clause | None) -> list[tuple[str, int]]:
        with self._reading() as snapshot:
            return snapshot.terms(field, prefix, limit, within)

    def describe(self) -> Description:
        self._verify()
        count, size = self._snapshot().count, 0
        for file in self._folder.current().rglob("*"):
            with suppress(FileNotFoundError):  # a concurrent merge deleted it
                size += file.stat().st_size
        return Description(str(self._folder.path), count, size, KINDS)

    def _copy_to(self, generation: Path) -> None:
        """Fill an empty generation with this index's documents, in the current format."""
        self._verify()
        if self._folder.is_outdated():
            write(generation, self.documents(), (), _none)
            return
        try:
            copy_generation(self._folder.current(), generation)
        except FileNotFoundError as error:
            raise CobnutError(
                f"The index in {self._folder.path} changed while it was copied. Try again."
            ) from error

    def _commit_indexes(self, indexes: list[Path], *, replacing: bool) -> Path:
        """Publish a new generation, so that old versions go in the same step as new ones come."""
        generation = self._folder.new_generation()
        copy_generation(self._folder.current(), generation)
        self._folder.publish(adopt(generation, indexes, replacing=replacing))
        self._folder.sweep()
        return generation

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._folder.locked():
            self._folder.sweep()
            try:
                yield
            finally:
                self._folder.sweep()

    @contextmanager
    def _reading(self) -> Iterator[Snapshot]:
        snapshot = self._snapshot()
        try:
            yield snapshot
        except BaseException as error:
            if isinstance(error, Exception) or is_from_tantivy(error):
                self._verify()  # a damaged file can cause any kind of error
            if not is_from_tantivy(error):
                raise
            raise CobnutError(f"Cannot search the index in {self._folder.path}: {error}.") from error

    def _is_usable(self) -> bool:
        """Check before writing: a damaged file can crash Tantivy's writer, or be merged in unnoticed."""
        try:
            self._verify()
        except NoIndexError:
            return False
        return True

    def _verify(self) -> None:
        """Raise `NoIndexError` unless every file's checksum is correct."""
        has_chunks, generation = self._snapshot().has_chunks, self._folder.current()
        folders = [generation, generation / chunk_index.FOLDER] if has_chunks else [generation]
        if not self._checksums.verify({folder: _meta(folder) for folder in folders}):
            raise self._folder.unusable("is damaged")

    def _snapshot(self) -> Snapshot:
        """Return a snapshot of the last commit. If threads race, each opens its own valid snapshot."""
        opened = self._opened
        commit = self._last_commit()
        if opened and opened[0] == commit:
            return opened[1]
        try:
            snapshot = Snapshot(commit[0])
        except BaseException as error:
            if not (isinstance(error, OSError) or is_from_tantivy(error)):
                raise
            if self._last_commit() != commit:  # a writer has just replaced its files
                return self._snapshot()
            # A permission or memory error does not mean that the index is damaged, so do not rebuild it.
            if not (system_error := _SYSTEM_ERROR.search(str(error))):
                raise self._folder.unusable("is damaged") from error
            if opened:
                return opened[1]
            reason = os.strerror(int(system_error[1]))
            raise CobnutError(f"Cannot read the index in {self._folder.path}: {reason}.") from error
        if snapshot.has_chunks and self._last_commit() != commit:  # a writer may have deleted chunks
            return self._snapshot()
        self._opened = (commit, snapshot)
        return snapshot

    def _last_commit(self) -> tuple[Path, bytes]:
        generation = self._folder.current()
        return generation, _meta(generation)


def _none(id: str) -> None:
    return None


def _meta(folder: Path) -> bytes:
    try:
        return (folder / "meta.json").read_bytes()
    except (FileNotFoundError, PermissionError):
        return b""
