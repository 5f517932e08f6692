"""Feed documents to Tantivy's writer."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from secrets import token_hex

import tantivy

from crawler.errors import CobnutError
from indexer.backends.base import Rejected
from indexer.backends.chunks import is_long
from indexer.backends.embedded import chunk_index
from indexer.backends.embedded.schema import schema, text_keys, to_tantivy
from indexer.document import Document
from indexer.query.analysis import analyzer

# Python cannot prepare documents fast enough to use more than two indexing threads.
_THREADS = 2
_HEAP_BYTES = 100_000_000
# Tantivy buffers up to 10,000 documents of any size, and all deletions. Committing frees that memory.
_BYTES_PER_COMMIT = 50_000_000
_BYTES_PER_DELETION = 1500


@dataclass(frozen=True, slots=True)
class Failure:
    """A document that could not be indexed."""

    rejected: Rejected
    id: str
    access: str


def write(
    generation: Path,
    documents: Iterable[Document],
    deletions: Iterable[str],
    old: Callable[[str], Document | None],
    failures: Iterable[Failure] = (),
) -> list[Rejected]:
    """Update a generation, or fill an empty one. An error leaves it at its last commit.

    `old` looks up a document's previous version by id. A rejected document keeps that version, but takes the
    new access label if there is one. So do the `failures` of tasks.
    """
    rejected = []
    with closing(GenerationWriter(generation)) as writer:
        for failure in chain(failures, writer.put_all(documents)):
            rejected.append(failure.rejected)
            if kept := old(failure.id):
                with suppress(ValueError, OverflowError):
                    writer.put(replace(kept, access=failure.access or kept.access))
        for id in deletions:
            writer.delete(id)
        writer.commit()
        writer.delete_unused_chunks()
    return rejected


class GenerationWriter:
    """Keeps the page index and the chunk index consistent."""

    def __init__(self, generation: Path, threads: int = _THREADS) -> None:
        self._generation, self._queued = generation, 0
        self._pages = _IndexWriter(generation, schema(), generation.parent, threads)
        self._had_documents = self._pages.searcher().num_docs > 0
        self._chunks: _IndexWriter | None = None

    def put_all(self, documents: Iterable[Document]) -> Iterator[Failure]:
        for document in documents:
            try:
                self.put(document)
            except (ValueError, OverflowError) as error:
                yield Failure(Rejected(document.url, str(error)), document.id, document.access)

    def put(self, document: Document) -> None:
        """For a document that cannot be indexed, raise as `to_tantivy` does and change nothing."""
        text_key = token_hex(16) if is_long(document) else None
        entry = to_tantivy(document, text_key)
        self._delete(document.id)
        self._pages.add(entry)
        if text_key:
            for chunk in chunk_index.chunk_entries(text_key, document):
                self._chunk_writer().add(chunk)
        self._queued += len(document.content)
        self._commit_if_full()

    def delete(self, id: str) -> None:
        self._delete(id)
        self._commit_if_full()

    def delete_those_in(self, other: Path) -> None:
        """Delete the documents whose ids another index has."""
        ids = [id for id, _ in tantivy.Index.open(str(other)).searcher().terms_with_prefix("id", "")]
        self._pages.delete_matches(tantivy.Query.term_set_query(schema(), "id", ids))

    def commit(self) -> None:
        if self._chunks:
            self._chunks.commit()
        self._pages.commit()
        self._queued = 0

    def delete_unused_chunks(self) -> None:
        """Delete the chunks of replaced or deleted texts, and of pages that were lost in a crash."""
        if not (self._generation / chunk_index.FOLDER).exists():
            return
        chunks = self._chunk_writer()
        stored = chunks.searcher().terms_with_prefix("key", "", tantivy.Query.all_query())
        if unused := {key for key, _ in stored} - text_keys(self._pages.searcher()):
            for key in unused:
                chunks.delete("key", key)
            chunks.commit()

    def close(self) -> None:
        self._pages.close()
        if self._chunks:
            self._chunks.close()

    def _delete(self, id: str) -> None:
        if self._had_documents:
            self._pages.delete("id", id)
            self._queued += _BYTES_PER_DELETION

    def _commit_if_full(self) -> None:
        if self._queued > _BYTES_PER_COMMIT:
            self.commit()

    def _chunk_writer(self) -> "_IndexWriter":
        if not self._chunks:
            folder = self._generation / chunk_index.FOLDER
            folder.mkdir(exist_ok=True)
            self._chunks = _IndexWriter(folder, chunk_index.chunk_schema(), self._generation.parent, 1)
        return self._chunks


class _IndexWriter:
    """Wraps Tantivy's writer to turn its `ValueError`s, such as for a full disk, into `CobnutError`s."""

    def __init__(self, folder: Path, layout: tantivy.Schema, location: Path, threads: int) -> None:
        """`location` is the folder to mention in error messages."""
        self._folder, self._location = folder, location
        with self._translating_errors():
            self._index = tantivy.Index(layout, str(folder))
            self._index.register_tokenizer("words", analyzer())
            self._writer = self._index.writer(_HEAP_BYTES, threads)
            self._writer.garbage_collect_files()

    def searcher(self) -> tantivy.Searcher:
        with self._translating_errors():
            self._index.reload()
        return self._index.searcher()

    def add(self, entry: tantivy.Document) -> None:
        try:  # cheaper than a context manager
            self._writer.add_document(entry)
        except ValueError as error:
            raise self._cannot_write(error) from error

    def delete_matches(self, query: tantivy.Query) -> None:
        with self._translating_errors():
            self._writer.delete_documents_by_query(query)

    def delete(self, field: str, value: str) -> None:
        with self._translating_errors():
            self._writer.delete_documents_by_term(field, value)

    def commit(self) -> None:
        with self._translating_errors():
            self._writer.commit()
        self._make_readable()

    def close(self) -> None:
        """Wait for merges to finish and release Tantivy's lock. A failed merge loses no data."""
        with suppress(ValueError):
            self._writer.wait_merging_threads()
        self._make_readable()

    def _make_readable(self) -> None:
        """Tantivy makes `meta.json` readable only by its owner. Give it the folder's permissions."""
        (self._folder / "meta.json").chmod(self._folder.stat().st_mode & 0o666)

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise self._cannot_write(error) from error

    def _cannot_write(self, error: ValueError) -> CobnutError:
        return CobnutError(
            f"Cannot write the index in {self._location}: {error}. It is intact up to its last "
            "commit. If the disk is full, free some space and run the same command again."
        )
