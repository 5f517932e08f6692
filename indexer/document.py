"""A page as every backend takes it."""

from dataclasses import dataclass, field
from hashlib import sha256


@dataclass(slots=True)
class Document:
    """Times are microseconds since the epoch. The first group of names is Nutch's."""

    url: str
    host: str = ""
    title: str = ""
    content: str = ""
    anchor: list[str] = field(default_factory=list)
    tstamp: int = 0  # when this content was fetched
    segment: str = ""
    digest: str = ""
    boost: float = 0.0  # the square root of the link score

    id: str = ""  # a hash of `crawl` and `url`
    crawl: str = ""
    fingerprint: str = ""  # changes when, and only when, the document must be sent again
    headings: list[str] = field(default_factory=list)
    inlinks: int = 0  # how many pages link here
    type: list[str] = field(default_factory=list)  # categories
    filetype: str = ""  # html, pdf, docx...
    content_type: str = ""
    lang: str = ""
    date: int = 0  # when it last changed: by its own word, else the server's, else `tstamp`
    description: str = ""
    author: str = ""
    size: int = 0
    noarchive: bool = False
    access: str = ""  # the label that a searcher must hold; empty for a public page
    #: Meta tags, and what indexing filters add. Searchable and stored, without growing the mapping.
    fields: dict[str, str] = field(default_factory=dict)


def document_id(crawl: str, url: str) -> str:
    return sha256(f"{crawl}\0{url}".encode()).hexdigest()[:32]
