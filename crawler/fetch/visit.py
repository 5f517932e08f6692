"""What the downloader middlewares, the scheduler and the spider know about one leased URL."""

from dataclasses import dataclass, field

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from crawler.records import Fetch, Outcome, Task


@dataclass(frozen=True, slots=True)
class Hop:
    """A redirect that was followed within the fetch."""

    url: str
    http_status: int
    target: str


@dataclass(slots=True)
class Visit:
    """Everything done under one turn at a host: robots.txt, the request, its redirects and retries.

    A middleware that needs another request to the host returns it, with the same visit in its meta.
    The scheduler sends it after the host's delay, and the turn passes on when the last response ends.
    """

    task: Task
    hops: list[Hop] = field(default_factory=list)
    #: Seconds that the host's robots.txt asks for between requests. None until robots.txt is known.
    crawl_delay: float | None = None
    #: Seconds for which nobody may ask this host again: Retry-After, or a back-off. Used once, then reset.
    pause: float = 0.0
    #: False until a request went to the host. A visit that sent none costs no delay.
    contacted: bool = False
    sitemaps: list[str] = field(default_factory=list)
    access: str = ""
    #: The X-Robots-Tag directives of the last response that apply to us.
    robots_header: str = ""
    #: Corrections for pages fetched earlier in the run, which this visit showed to be soft 404s.
    corrections: list[Fetch] = field(default_factory=list)

    @property
    def url(self) -> str:
        """The URL that the redirects so far have led to."""
        return self.hops[-1].target if self.hops else self.task.url


class NotFetched(IgnoreRequest):
    """The visit ends with no response for the current request's URL."""

    def __init__(self, outcome: Outcome, reason: str, http_status: int = 0) -> None:
        super().__init__(reason)
        self.outcome = outcome
        self.reason = reason
        self.http_status = http_status


class TransportError(NotFetched):
    """The host gave no whole answer. `retries` caps the further tries; None leaves that to RETRY_TIMES."""

    def __init__(self, reason: str, retries: int | None = None) -> None:
        super().__init__(Outcome.FAILED, reason)
        self.retries = retries


class Redirected(IgnoreRequest):
    """The visit ends with a redirect whose target is for the frontier to fetch, if at all."""

    def __init__(self, http_status: int, target: str) -> None:
        super().__init__(f"redirected to {target}")
        self.http_status = http_status
        self.target = target


def visit_of(request: Request) -> Visit | None:
    """Return None for a request that a user's component made by itself."""
    return request.meta.get("visit")
