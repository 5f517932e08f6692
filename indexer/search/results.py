"""Search results. All text is plain, so the caller must escape it for display."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from crawler import clock
from indexer.backends.base import Facet
from indexer.document import Document


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    #: The start and end of each match, in characters of `text`; in order, and never overlapping.
    highlights: tuple[tuple[int, int], ...] = ()

    def pieces(self) -> Iterator[tuple[str, bool]]:
        """Yield the text in pieces, each with whether it is highlighted."""
        done = 0
        for start, end in self.highlights:
            if start > done:
                yield self.text[done:start], False
            yield self.text[start:end], True
            done = end
        if done < len(self.text):
            yield self.text[done:], False


@dataclass(frozen=True, slots=True)
class SectionHit:
    """A section of a page that matches the query."""

    link: str
    section: list[str]  # its heading path
    snippet: Passage

    def to_json(self) -> dict[str, Any]:
        return {"link": self.link, "section": self.section, **_snippet_json(self.snippet)}


@dataclass(slots=True)
class Hit:
    #: May lack `anchor`, `headings` and most of a long `content`. `Searcher.document` returns everything.
    document: Document
    score: float
    title: Passage  # the URL, for a page with no title
    snippet: Passage
    #: When hits are grouped by site: this is its site's last hit, and others were left out.
    more_from_site: bool = False
    #: The URL with the best section's anchor, a text fragment or `#page=N`. Empty means the page's URL.
    link: str = ""
    #: The best section's heading path.
    section: list[str] = field(default_factory=list)
    #: The query's words that the page lacks.
    missing: list[str] = field(default_factory=list)
    #: The other members of the document's group: its translations, versions and near-copies.
    others: list[Document] = field(default_factory=list)
    #: In a search as one types: the page's few best sections, best first.
    sections: list[SectionHit] = field(default_factory=list)
    #: `pinned.txt` puts the page first for this query.
    pinned: bool = False

    @property
    def date(self) -> datetime | None:
        return clock.as_datetime(self.document.date) if self.document.date else None

    @property
    def section_below_title(self) -> list[str]:
        """The heading path, without a first heading that repeats the page's title."""
        repeats_title = self.section and self.section[0] in self.document.title
        return self.section[1:] if repeats_title else self.section

    def to_json(self) -> dict[str, Any]:
        document = self.document
        return {
            "url": document.url,
            "title": self.title.text,
            **_snippet_json(self.snippet),
            "link": self.link or document.url,
            "section": self.section,
            "sections": [section.to_json() for section in self.sections],
            "missing": self.missing,
            "others": [
                {"url": it.url, "title": it.title, "lang": it.lang, "is_current": it.is_current}
                for it in self.others
            ],
            "score": self.score,
            "id": document.id,
            "host": document.host,
            "date": self.date.isoformat() if self.date else None,
            "filetype": document.filetype,
            "type": document.type,
            "lang": document.lang,
            "size": document.size,
            "noarchive": document.noarchive,
            "fields": document.fields,
            "more_from_site": self.more_from_site,
            "pinned": self.pinned,
        }


@dataclass(slots=True)
class Results:
    query: str
    total: int  # including hits that grouping leaves out
    offset: int
    hits: list[Hit]
    #: How many hits paging can reach, given grouping and the limit on depth.
    reachable: int
    facets: dict[Facet, dict[str, int]] = field(default_factory=dict)
    #: "Did you mean": a corrected query that has results, if this one has none.
    suggestion: str | None = None
    #: If there are no results: a message that names a filter in the query that matches no page.
    hint: str | None = None
    #: The query found nothing, so these are the results of this corrected query.
    corrected: str | None = None
    #: The words and phrases that the query excludes with a minus, as typed.
    excluded: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return {
            "query": self.query,
            "total": self.total,
            "offset": self.offset,
            "hits": [hit.to_json() for hit in self.hits],
            "facets": self.facets,
            "suggestion": self.suggestion,
            "hint": self.hint,
            "corrected": self.corrected,
            "excluded": self.excluded,
        }


@dataclass(slots=True)
class Explanation:
    """A score, with the parts that add up to it."""

    value: float
    description: str
    parts: list["Explanation"] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def _snippet_json(snippet: Passage) -> dict[str, Any]:
    return {"snippet": snippet.text, "highlights": [list(span) for span in snippet.highlights]}
