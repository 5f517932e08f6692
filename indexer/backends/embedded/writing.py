"""Feed documents to Tantivy's writer."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import tantivy

from crawler.errors import CobnutError
from indexer.backends.base import Rejected
from indexer.backends.embedded.schema import open_index, to_tantivy
from indexer.document import Document

# Preparing documents in Python keeps up with two threads, and no more.
_THREADS = 2
_HEAP_BYTES = 100_000_000
# Tantivy queues 10,000 documents, whatever their size. A commit drains the queue, and so bounds memory.
_CHARACTERS_PER_COMMIT = 50_000_000


def write(generation: Path, documents: Iterable[Document], deletions: Iterable[str]) -> list[Rejected]:
    """Change a generation, or fill an empty one. After a failure, it is as its last commit left it."""
    with _reported(generation):
        writer = open_index(generation, create=True).writer(_HEAP_BYTES, _THREADS)
    try:
        with _reported(generation):
            writer.garbage_collect_files()
        rejected = _add(writer, generation, documents)
        for id in deletions:
            writer.delete_documents_by_term("id", id)
        with _reported(generation):
            writer.commit()
            writer.wait_merging_threads()
    except BaseException:
        _abandon(writer)
        raise
    return rejected


def _add(writer: tantivy.IndexWriter, generation: Path, documents: Iterable[Document]) -> list[Rejected]:
    rejected = []
    queued = 0
    for document in documents:
        try:
            entry = to_tantivy(document)
        except (ValueError, OverflowError) as error:
            rejected.append(Rejected(document.url, str(error)))
            continue
        queued += len(document.content)
        try:
            writer.delete_documents_by_term("id", document.id)
            writer.add_document(entry)
            if queued > _CHARACTERS_PER_COMMIT:
                writer.commit()
                queued = 0
        except ValueError as error:
            raise _failure(generation, error) from error
    return rejected


def _abandon(writer: tantivy.IndexWriter) -> None:
    """Let go of Tantivy's lock now, not when the traceback is forgotten."""
    try:
        writer.wait_merging_threads()
    except (ValueError, RuntimeError):
        return


@contextmanager
def _reported(generation: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:  # Tantivy raises this for every failure, a full disk included
        raise _failure(generation, error) from error


def _failure(generation: Path, error: ValueError) -> CobnutError:
    return CobnutError(
        f"Cannot write the index in {generation.parent}: {error}. It is whole, as of its last commit. "
        "If the disk is full, make room; the same command then carries on."
    )
