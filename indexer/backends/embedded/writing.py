"""Feed documents to Tantivy's writer."""

from collections.abc import Iterable
from contextlib import closing, suppress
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
# Tantivy queues 10,000 documents, whatever their size, and every deletion. A commit frees them all.
_BYTES_PER_COMMIT = 50_000_000
_BYTES_PER_DELETION = 1500


def write(generation: Path, documents: Iterable[Document], deletions: Iterable[str]) -> list[Rejected]:
    """Change a generation, or fill an empty one. After a failure, it is as its last commit left it."""
    rejected = []
    with closing(_Writer(generation)) as writer:
        for document in documents:
            try:
                entry = to_tantivy(document)
            except (ValueError, OverflowError) as error:
                rejected.append(Rejected(document.url, str(error)))
            else:
                writer.put(document.id, entry, len(document.content))
        for id in deletions:
            writer.put(id, None, 0)
        writer.commit()
    return rejected


class _Writer:
    """Tantivy raises `ValueError` for every failure, a full disk included. This raises `CobnutError`."""

    def __init__(self, generation: Path) -> None:
        self._generation, self._queued = generation, 0
        try:
            index = tantivy.Index(schema(), str(generation))
            index.register_tokenizer("words", analyzer())
            self._had_documents = index.searcher().num_docs > 0
            self._writer = index.writer(_HEAP_BYTES, _THREADS)
            self._writer.garbage_collect_files()
        except ValueError as error:
            raise self._failure(error) from error

    def put(self, id: str, entry: tantivy.Document | None, size: int) -> None:
        try:
            if self._had_documents:
                self._writer.delete_documents_by_term("id", id)
                self._queued += _BYTES_PER_DELETION
            if entry is not None:
                self._writer.add_document(entry)
                self._queued += size
        except ValueError as error:
            raise self._failure(error) from error
        if self._queued > _BYTES_PER_COMMIT:
            self.commit()

    def commit(self) -> None:
        try:
            self._writer.commit()
        except ValueError as error:
            raise self._failure(error) from error
        self._queued = 0
        self._share()

    def close(self) -> None:
        """Let merges end and release Tantivy's lock. A merge that fails loses nothing."""
        with suppress(ValueError):
            self._writer.wait_merging_threads()
        self._share()

    def _share(self) -> None:
        """Tantivy makes its list of segments private. Whoever may read the folder may search."""
        (self._generation / "meta.json").chmod(self._generation.stat().st_mode & 0o666)

    def _failure(self, error: ValueError) -> CobnutError:
        return CobnutError(
            f"Cannot write the index in {self._generation.parent}: {error}. It is whole, as of its last "
            "commit. If the disk is full, make room; the same command then carries on."
        )
