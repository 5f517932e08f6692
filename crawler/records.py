"""The data types of a fetch: a `Task` is its input, and a `Record` is its result.

Times are microseconds since the epoch, in UTC. An empty string means "none".
"""

from dataclasses import dataclass, field
from enum import StrEnum


class Outcome(StrEnum):
    """How an attempt to fetch a URL ended."""

    SUCCESS = "success"
    NOT_MODIFIED = "not_modified"  # a 304, or the same bytes as last time
    REDIRECT_PERM = "redirect_perm"
    REDIRECT_TEMP = "redirect_temp"
    NOT_FOUND = "not_found"  # 404, 410, or a soft 404
    ROBOTS_DENIED = "robots_denied"
    FILTERED = "filtered"  # the crawl's rules reject the URL
    ACCESS_DENIED = "access_denied"  # 401 or 403
    REFUSED = "refused"  # not requested: a blocked address, or a link such as logout
    FAILED = "failed"  # this URL failed: a time-out, a 5xx, a redirect loop
    DEFERRED = "deferred"  # the whole host is down, asks for a long pause, or rejects our login


#: The outcomes after which the stored content is current.
ANSWERS = (Outcome.SUCCESS, Outcome.NOT_MODIFIED)
#: The outcomes that say nothing about the page.
NO_ANSWERS = (Outcome.FAILED, Outcome.DEFERRED)
#: The outcomes that reports count as "failed". Other outcomes without a page are deliberate skips.
FAILURES = (Outcome.NOT_FOUND, Outcome.ACCESS_DENIED, *NO_ANSWERS)


@dataclass(slots=True)
class Task:
    """One entry of a fetchlist: a URL, and the validators of its last successful fetch."""

    url: str
    host: str
    depth: int = 1
    score: float = 0.0
    etag: str = ""
    last_modified: str = ""
    digest: str = ""
    robots_header: str = ""
    hops: int = 0  # how many redirects in a row led here
    segment: str = ""  # the name of the segment that the result goes to


@dataclass(slots=True)
class Fetch:
    """One attempt at one URL."""

    url: str
    outcome: Outcome
    fetched_at: int
    depth: int = 1
    score: float = 0.0
    reason: str = ""  # an explanation for the user; empty for a normal success
    http_status: int = 0
    elapsed_ms: int = 0
    redirect: str = ""
    content_type: str = ""  # as the server declared it
    size: int = 0
    digest: str = ""  # MD5 of the body; empty if the body is empty or truncated
    etag: str = ""
    last_modified: str = ""
    robots_header: str = ""  # the X-Robots-Tag directives that apply to us
    access: str = ""  # the label that a user needs to see the page; empty for a public page
    sitemaps: list[str] = field(default_factory=list)  # named by the robots.txt of a seed's site
    hops: int = 0


@dataclass(slots=True)
class Parse:
    """The text, metadata and links that a parser extracted from one response."""

    title: str = ""
    headings: list[str] = field(default_factory=list)
    text: str = ""
    content_type: str = ""  # detected from the bytes, without parameters
    language: str = ""  # ISO 639-1
    date: int = 0  # when the document says it was last changed
    metadata: dict[str, str] = field(default_factory=dict)  # description, author, keywords...
    canonical: str = ""
    refresh: str = ""  # the target of a meta refresh with no delay
    noindex: bool = False
    nofollow: bool = False  # it says nofollow, so it has no links
    noarchive: bool = False
    problem: str = ""  # why the text is missing or partial: encrypted, scanned, broken, past a limit
    needs_rendering: bool = False  # the page has scripts and almost no text

    aside: str = ""  # text that is probably not the page's own: findable at a low weight, never in a snippet
    text_digest: str = ""  # a hash of the type, title and text; empty if there is too little text
    is_listing: bool = False  # mostly links to, or excerpts of, other pages
    alternates: dict[str, str] = field(default_factory=dict)  # translations, as hreflang -> URL
    parser_key: str = ""  # changes when the parser or the site's rules would give another result
    edited: list[str] = field(default_factory=list)  # the fields that item pipelines changed

    # The sections, as parallel lists in the order of the text. Each lasts until the next one starts.
    section_starts: list[int] = field(default_factory=list)  # in characters of `text`
    section_levels: list[int] = field(default_factory=list)  # 1 to 6 for headings; deeper for definitions
    section_titles: list[str] = field(default_factory=list)
    section_anchors: list[str] = field(default_factory=list)  # such as "setup" or "page=3"; empty if none

    # Links to follow, as parallel lists: one entry for each distinct pair of normalised target and anchor.
    # `counts` has the number of times each pair occurs. Self-links and nofollow links are omitted.
    targets: list[str] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    bad_links: int = 0

    # A sitemap is not a document. Its pages are `targets`, each with its entry in `lastmods` (0 if none).
    is_sitemap: bool = False
    lastmods: list[int] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)  # the sitemaps that a sitemap index lists


@dataclass(slots=True)
class Content:
    """A response as it is parsed and stored in the WARC: decompressed, and without secret headers."""

    url: str
    body: bytes
    content_type: str = ""
    robots_header: str = ""
    http_status: int = 200
    headers: bytes = b""  # "Name: value" lines, each ended by CRLF
    truncated: bool = False  # the body exceeded the size limit, and is omitted


@dataclass(slots=True)
class Record:
    """A segment's entry for one URL. Only a successful fetch has content and, once parsed, a parse."""

    fetch: Fetch
    content: Content | None = None
    parse: Parse | None = None
    parsed_at: int = 0  # together with the URL, identifies a parse across segments
    revision: int = 0  # the number of times the content was reparsed
