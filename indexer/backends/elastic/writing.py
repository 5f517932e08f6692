"""Update documents in place, or build a new index and switch the alias to it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from crawler.errors import CobnutError
from indexer.backends.base import Held, Rejected
from indexer.backends.batches import Batches
from indexer.backends.elastic.alias import Alias
from indexer.backends.elastic.bulk import Bulk, BulkAction
from indexer.backends.elastic.errors import WRITE_BLOCK, ServerError
from indexer.backends.elastic.mapping import to_source
from indexer.backends.elastic.scan import (
    DOCUMENTS_PER_PAGE,
    EVERYTHING,
    differences,
    scan_documents,
    scan_values,
    term,
)
from indexer.backends.elastic.server import Json
from indexer.document import Document

# The ids and labels of this many documents are kept in memory, in case the server refuses some.
_DOCUMENTS_PER_ROUND = 50_000


class ElasticWriter:
    def __init__(self, alias: Alias, bulk: Bulk, task: Callable[..., list[Rejected]]) -> None:
        """`task(config, documents, old, new)` calls `replace` on a writer of its own."""
        self._task = task
        self._alias, self._bulk, self._server = alias, bulk, alias.server

    def check(self) -> None:
        """Create the index, check that it is writable, and recover from a rebuild that was killed."""
        self._prepare()
        # A running rebuild soon removes its write block. A killed one leaves the block and an unused index.
        if self._is_blocked(self._bulk.hurried()) and self._alias.unused() and self._is_blocked(self._bulk):
            self.rebuild(None, ())

    def held(self, crawl: str | None) -> Iterator[Held]:
        if not self._alias.current():
            return
        if crawl is not None:
            # A killed sync may have left changes that are not yet visible. Refresh only for a sync (the only
            # caller that passes a crawl), since other callers may lack the privilege.
            self._alias.refresh(self._alias.name)
        query = EVERYTHING if crawl is None else term("crawl", crawl)
        for row in scan_values(self._server, self._alias.name, query, "url", "fingerprint"):
            yield Held(*row)

    def apply(self, documents: Iterable[Document], deletions: Iterable[str]) -> list[Rejected]:
        self._prepare()
        name = self._alias.name
        rejected = self.replace(name, name, documents)
        self._write(name, (), deletions)
        return rejected

    def rebuild(self, crawl: str | None, documents: Iterable[Document]) -> list[Rejected]:
        """Copy other crawls' documents in two passes: all of them, then any changes with writes blocked."""
        others = EVERYTHING if crawl is None else {"bool": {"must_not": [term("crawl", crawl)]}}
        old = self._alias.ensure().name
        new = self._alias.create_next()
        try:
            rejected = self.replace(old, new, documents)
            self._copy(old, new, others)
            self._alias.block_writes(old)
            self._copy(old, new, others)
            self._alias.swap(old, new)
        except BaseException:
            self._alias.hurried().abandon(old, new)
            raise
        self._alias.sweep()
        return rejected

    def _prepare(self) -> None:
        if self._alias.ensure().is_outdated:
            self.rebuild(None, ())

    def _is_blocked(self, bulk: Bulk) -> bool:
        """Test for a write block with a write that changes nothing. Raise on a permanent error."""
        try:
            bulk.send(self._alias.name, [BulkAction("-", None)], is_alias=True)
        except ServerError as error:
            if not error.transient:
                raise
            return WRITE_BLOCK in error.reason
        return False

    def replace(self, old: str, new: str, documents: Iterable[Document]) -> list[Rejected]:
        """Write to `new`. A rejected document keeps its version from `old`, with the new access label."""
        sent: list[tuple[str, str, str]] = []

        def note(document: Document) -> Document:
            sent.append((document.url, document.id, document.access))
            return document

        rejected: list[Rejected] = []
        if isinstance(documents, Batches):
            rejected += chain.from_iterable(documents.map(self._task, old, new))
            documents = documents.rest
        documents = iter(documents)
        for first in documents:
            sent.clear()
            batch = chain([first], islice(documents, _DOCUMENTS_PER_ROUND - 1))
            if refused := self._write(new, map(note, batch), ()):
                rejected += refused
                urls = {it.url for it in refused}
                self._keep(old, new, {id: access for url, id, access in sent if url in urls})
        return rejected

    def _keep(self, old: str, new: str, labels: dict[str, str]) -> None:
        """Keep the old versions. A label is never removed, since the old text may be private."""
        self._alias.refresh(old)
        kept = (replace(it, access=labels[it.id] or it.access) for it in self._read(old, iter(labels)))
        self._write(new, kept, ())

    def _copy(self, old: str, new: str, query: Json) -> None:
        """Make the documents that match `query` the same in `new` as in `old`."""
        self._alias.refresh(old)
        wanted, existing = (scan_values(self._server, it, query, "fingerprint") for it in (old, new))
        gone: list[str] = []

        def changed() -> Iterator[str]:
            for id, row in differences(wanted, existing):
                if row:
                    yield id
                else:
                    gone.append(id)

        if rejected := self._write(new, self._read(old, changed()), gone):
            raise CobnutError(
                f"The rebuild was cancelled, since it would lose another crawl's {rejected[0].url}: "
                f"{rejected[0].reason}."
            )

    def _read(self, index: str, ids: Iterator[str]) -> Iterator[Document]:
        while batch := list(islice(ids, DOCUMENTS_PER_PAGE - 1)):
            yield from scan_documents(self._server, index, {"terms": {"id": batch}})

    def _write(self, target: str, documents: Iterable[Document], deletions: Iterable[str]) -> list[Rejected]:
        rejected = []

        def changes() -> Iterator[BulkAction]:
            for document in documents:
                try:
                    yield BulkAction(document.id, to_source(document), document.url)
                except (ValueError, OverflowError) as error:
                    rejected.append(Rejected(document.url, str(error)))

        is_alias = target == self._alias.name
        refused = self._bulk.send(target, changes(), is_alias=is_alias)
        self._bulk.send(target, (BulkAction(id, None) for id in deletions), is_alias=is_alias)
        self._alias.refresh(target)
        return rejected + refused
