"""Feed documents to Tantivy's writer."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import tantivy

from crawler.errors import CobnutError
from indexer.backends.base import Rejected
from indexer.backends.embedded.schema import schema, to_tantivy
from indexer.document import Document
from indexer.query.analysis import analyzer

# Preparing documents in Python keeps up with two threads, and no more.
_THREADS = 2
_HEAP_BYTES = 100_000_000
# Tantivy queues 10,000 documents, whatever their size. A commit drains the queue, and so bounds memory.
_CHARACTERS_PER_COMMIT = 50_000_000


def write(generation: Path, documents: Iterable[Document], deletions: Iterable[str]) -> list[Rejected]:
    """Change a generation, or fill an empty one. After a failure, it is as its last commit left it."""
    rejected = []
    queued = 0
    with closing(_Writer(generation)) as writer:
        for document in documents:
            try:
                entry = to_tantivy(document)
            except (ValueError, OverflowError) as error:
                rejected.append(Rejected(document.url, str(error)))
                continue
            writer.put(document.id, entry)
            if (queued := queued + len(document.content)) > _CHARACTERS_PER_COMMIT:
                writer.commit()
                queued = 0
        for id in deletions:
            writer.put(id, None)
        writer.commit()
    return rejected


class _Writer:
    """Tantivy raises `ValueError` for every failure, a full disk included. This raises `CobnutError`."""

    def __init__(self, generation: Path) -> None:
        self._generation = generation
        with self._reported():
            index = tantivy.Index(schema(), str(generation))
            index.register_tokenizer("words", analyzer())
            self._writer = index.writer(_HEAP_BYTES, _THREADS)
            self._writer.garbage_collect_files()

    def put(self, id: str, entry: tantivy.Document | None) -> None:
        with self._reported():
            self._writer.delete_documents_by_term("id", id)
            if entry is not None:
                self._writer.add_document(entry)

    def commit(self) -> None:
        with self._reported():
            self._writer.commit()
        self._share()

    def close(self) -> None:
        """Let merges end and release Tantivy's lock. A merge that fails loses nothing."""
        with suppress(ValueError):
            self._writer.wait_merging_threads()
        self._share()

    def _share(self) -> None:
        """Tantivy makes its list of segments private. Whoever may read the folder may search."""
        (self._generation / "meta.json").chmod(self._generation.stat().st_mode & 0o666)

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise CobnutError(
                f"Cannot write the index in {self._generation.parent}: {error}. It is whole, as of its last "
                "commit. If the disk is full, make room; the same command then carries on."
            ) from error
