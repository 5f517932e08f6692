"""The backend interface. Documents and query plans are built elsewhere, the same for every backend."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from crawler.errors import CobnutError
from indexer.document import Document
from indexer.query.clauses import Clause, Leaf

Facet = Literal["host", "type", "filetype", "lang"]
Sort = Literal["score", "newest", "oldest"]

#: How many values a facet returns by default, and at most. The most common are kept.
FACET_VALUES, ALL_FACET_VALUES = 100, 10_000
#: The most members of groups that are listed for one page of results.
MOST_MEMBERS = 2_000


class NoIndexError(CobnutError):
    """The index is missing or unusable. The next sync creates it again."""


class Held(NamedTuple):
    """The id, URL and fingerprint of an indexed document, which a sync compares with the crawl."""

    id: str
    url: str
    fingerprint: str


@dataclass(frozen=True, slots=True)
class Rejected:
    url: str
    reason: str


@dataclass(frozen=True, slots=True)
class Search:
    """A search request. Ties must be ordered by something that depends only on the URL. `limit` may be 0."""

    query: Clause
    limit: int = 10
    offset: int = 0
    sort: Sort = "score"
    facets: Sequence[Facet] = ()
    facet_values: int = FACET_VALUES
    #: Return only the first page of each `group`, and count a group once in the total and the facets.
    collapse: bool = False
    #: Multiply the scores of pages in this language by `OWN_LANGUAGE`.
    language: str = ""


@dataclass(slots=True)
class Matches:
    total: int
    #: (score, document) pairs. Scores are 0 when sorting by date. A document may lack `anchor`, `headings`
    #: and most of a long `content`: see `indexer.backends.chunks`.
    documents: list[tuple[float, Document]]
    #: Counts by value, most common first. The empty value is left out.
    facets: dict[Facet, dict[str, int]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Statistics:
    """Figures for the whole index. They may be approximate, and may count hidden pages."""

    pages: int
    languages: Sequence[str]  # most common first
    frequencies: dict[str, int]  # how many pages have each word in their text, in any form


@dataclass(slots=True)
class Description:
    location: str
    documents: int
    size: int  # in bytes
    fields: dict[str, str]  # name -> type, as the backend calls it


class Writer(Protocol):
    """Each id appears at most once in a call. A rejected document keeps its previous version.

    To write in tasks, see `indexer.backends.batches`.
    """

    def held(self, crawl: str | None) -> Iterator[Held]:
        """List the documents of one crawl, or of all crawls. A missing or unusable index has none."""

    def apply(self, documents: Iterable[Document], deletions: Iterable[str]) -> list[Rejected]:
        """Add or replace `documents` and delete by id. On return, the changes are durable and searchable."""

    def rebuild(self, crawl: str, documents: Iterable[Document]) -> list[Rejected]:
        """Replace all of a crawl's documents by building a new index. Searches keep working meanwhile."""


class Reader(Protocol):
    """Thread-safe. Picks up new commits automatically, and raises `CobnutError` if there is no index."""

    def search(self, search: Search) -> Matches: ...

    def get(self, id: str) -> Document | None:
        """Return a whole document, however long."""

    def documents(self) -> Iterator[Document]: ...

    def scores(self, leaves: Sequence[Leaf], id: str) -> list[float | None]:
        """Return what each clause scores for one document, before its page factor; `None` for no match."""

    def matching(self, clauses: Sequence[Clause], ids: Sequence[str]) -> list[set[str]]:
        """Return, for each clause, which of these documents match it."""

    def members(self, groups: Sequence[str], within: Clause) -> list[Document]:
        """Return the pages of these groups that match `within`, with only the fields of `member_line`."""

    def statistics(self, words: Sequence[str]) -> Statistics: ...

    def terms(self, field: str, prefix: str, limit: int, within: Clause | None) -> list[tuple[str, int]]:
        """Return the most common terms with this prefix, counting documents that match `within`, or all.

        `field` is a `TextField` or a `KeywordField`.
        """

    def describe(self) -> Description: ...


class Backend(Writer, Reader, Protocol):
    def check(self) -> None:
        """Raise `CobnutError` if documents could not be written here. Called before a crawl begins."""

    def close(self) -> None: ...
