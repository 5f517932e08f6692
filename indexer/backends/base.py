"""What a backend does. It only translates: documents and queries are built once, for all backends."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol

from indexer.document import Document

if TYPE_CHECKING:
    from indexer.query.tree import Node

Facet = Literal["host", "type", "filetype", "lang"]


@dataclass(frozen=True, slots=True)
class Held:
    """What a sync, or a dedup across indexes, needs to know of a document in the index."""

    id: str
    url: str
    fingerprint: str


@dataclass(frozen=True, slots=True)
class Rejected:
    url: str
    reason: str


@dataclass(frozen=True, slots=True)
class Search:
    query: "Node"
    limit: int = 10
    offset: int = 0
    sort: Literal["score", "newest", "oldest"] = "score"
    facets: Sequence[Facet] = ()
    #: The access labels that the searcher holds. Public pages need none. None, for the owner, shows all.
    labels: frozenset[str] | None = frozenset()


@dataclass(slots=True)
class Matches:
    total: int
    documents: list[tuple[float, Document]]
    facets: dict[Facet, dict[str, int]] = field(default_factory=dict)


@dataclass(slots=True)
class Explanation:
    """A score and, where it is a sum, its terms."""

    value: float
    description: str
    parts: list["Explanation"] = field(default_factory=list)


class Writer(Protocol):
    def held(self, crawl: str | None) -> Iterator[Held]:
        """Yield the documents of one crawl, or of all."""

    def apply(self, documents: Iterable[Document], deletions: Iterable[str]) -> list[Rejected]:
        """Add or replace `documents` and delete by id. On return, the changes are durable and searchable."""

    def rebuild(self, crawl: str, documents: Iterable[Document]) -> list[Rejected]:
        """Replace all of a crawl's documents in a fresh index, with no gap in search."""


class Reader(Protocol):
    """Safe to share between threads. It sees new commits by itself."""

    def search(self, search: Search) -> Matches: ...

    def get(self, id: str) -> Document | None: ...

    def documents(self) -> Iterator[Document]: ...

    def explain(self, query: "Node", id: str) -> Explanation | None: ...

    def words(self, prefix: str, limit: int, labels: frozenset[str] | None) -> list[tuple[str, int]]:
        """Return the commonest words with this prefix in visible documents, with their document counts."""

    def describe(self, field: str | None, limit: int) -> dict[str, Any]:
        """Return the document count and the fields or, for one field, its top terms."""


class Backend(Writer, Reader, Protocol):
    def check(self) -> None:
        """Raise `CobnutError` if documents could not be written here. Called before a crawl begins."""

    def close(self) -> None: ...
