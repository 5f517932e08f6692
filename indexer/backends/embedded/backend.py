"""The embedded backend: follow the folder's commits when reading, and hold its lock when writing."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from indexer.backends.base import Description, Held, Matches, Rejected, Search
from indexer.backends.embedded.folder import IndexFolder, NoIndexError
from indexer.backends.embedded.schema import KINDS
from indexer.backends.embedded.snapshot import Snapshot
from indexer.backends.embedded.writing import write
from indexer.document import Document
from indexer.query.clauses import Clause, Leaf


class EmbeddedBackend:
    """Nothing is read or created until it is needed."""

    def __init__(self, directory: Path) -> None:
        self._folder = IndexFolder(directory)
        self._opened: tuple[object, Snapshot] | None = None

    def check(self) -> None:
        with self._folder.locked():
            pass

    def close(self) -> None:
        self._opened = None

    def held(self, crawl: str | None) -> Iterator[Held]:
        snapshot = self._usable()
        return snapshot.held(crawl) if snapshot else iter(())

    def apply(self, documents: Iterable[Document], deletions: Iterable[str]) -> list[Rejected]:
        with self._writing():
            if not self._usable():
                self._replace(())
            return write(self._folder.current(), documents, deletions)

    def rebuild(self, crawl: str, documents: Iterable[Document]) -> list[Rejected]:
        with self._writing():
            old = self._usable()
            return self._replace(chain(old.documents(but_crawl=crawl) if old else (), documents))

    def search(self, search: Search) -> Matches:
        return self._snapshot().search(search)

    def get(self, id: str) -> Document | None:
        return self._snapshot().get(id)

    def documents(self) -> Iterator[Document]:
        return self._snapshot().documents()

    def scores(self, leaves: Sequence[Leaf], id: str) -> list[float | None]:
        return self._snapshot().scores(leaves, id)

    def terms(self, field: str, prefix: str, limit: int, within: Clause | None) -> list[tuple[str, int]]:
        return self._snapshot().terms(field, prefix, limit, within)

    def describe(self) -> Description:
        count, size = self._snapshot().count, 0
        for file in self._folder.current().glob("*"):
            with suppress(FileNotFoundError):  # a writer has just merged it away
                size += file.stat().st_size
        return Description(str(self._folder.path), count, size, KINDS)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._folder.locked():
            self._folder.sweep()
            try:
                yield
            finally:
                self._folder.sweep()

    def _replace(self, documents: Iterable[Document]) -> list[Rejected]:
        generation = self._folder.new_generation()
        rejected = write(generation, documents, ())
        self._folder.publish(generation)
        return rejected

    def _usable(self) -> Snapshot | None:
        try:
            return self._snapshot()
        except NoIndexError:
            return None

    def _snapshot(self) -> Snapshot:
        """Return the last commit. Threads may race to open it; each then gets a whole one."""
        generation = self._folder.current()
        try:
            commit = (generation, (generation / "meta.json").read_bytes())
            opened = self._opened
            if not opened or opened[0] != commit:
                opened = self._opened = (commit, Snapshot(generation))
        except (FileNotFoundError, ValueError) as error:
            if self._folder.current() != generation:  # a rebuild has just replaced it
                return self._snapshot()
            raise self._folder.unusable(f"cannot be read ({error})") from error
        return opened[1]
