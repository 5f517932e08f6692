"""Recognise error pages that are sent with status 200, by requesting a URL that cannot exist.

A host is probed only if a title or heading says "not found", or if two URLs have the same body.
"""

import re
from dataclasses import dataclass, field
from hashlib import md5
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple, Self
from urllib.parse import unquote

from isal.isal_zlib import crc32
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response

from crawler import clock
from crawler.fetch.active_rules import rules_of
from crawler.fetch.lru import LruDict
from crawler.fetch.subrequests import SubRequest, follow_up, subrequest_of
from crawler.fetch.visit import NotFetched, Visit, visit_of
from crawler.records import Fetch, Outcome
from crawler.urls.index_pages import is_index_page
from crawler.urls.parts import origin_of

REASON = "soft 404: the site answers 200 with this same page for addresses that do not exist"

# Each alternative starts with a literal character, which lets the regex engine skip most positions.
_NOT_FOUND = re.compile(
    r"4(?<!\w4)04\b|not (?:be )?found|n.{1,7}t (?:exist|find)|no such page|no longer (?:exists|available)"
    r"|nicht gefunden|introuvable|non trouv|n(?:o|ão) encontrad|non trovat|niet gevonden|hittades inte"
    r"|nie znaleziono|не найден|見つかりません|不存在|未找到|찾을 수 없"
)
_LABELS = (
    re.compile(rb"<(?:title|TITLE)[^<>]{0,200}>([^<]{0,200})"),
    re.compile(rb"<[hH]1[^<>]{0,200}>(?:\s{0,80}<[^<>]{0,200}>){0,3}([^<]{0,200})"),
)
_LABELS_WITHIN = 32 * 1024
_MARKUP = re.compile(r"<(script|style)\b.*?(?:</\1|\Z)|<[^<>]*>", re.DOTALL)
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"\w+")
_LARGEST_ERROR_PAGE = 512 * 1024
_PROBES_PER_ORIGIN = 10

#: The length and the checksum of a body.
BodyKey = tuple[int, int]


class _SeenPage(NamedTuple):
    url: str
    depth: int
    access: str


@dataclass(slots=True)
class _Origin:
    probed: set[str] = field(default_factory=set)
    #: The bodies of error pages, each with the folder under which the site returns it.
    bodies: set[tuple[str, BodyKey]] = field(default_factory=set)
    #: For error pages that say "not found": the words of the page, and the words of the probe's URL.
    wordings: set[tuple[frozenset[str], frozenset[str]]] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class ProbeSubRequest(SubRequest):
    suspect: Response
    folder: str
    url: str


class Soft404Middleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._origins: LruDict[str, _Origin] = LruDict(10_000)
        self._seen: LruDict[tuple[str, BodyKey], list[_SeenPage]] = LruDict(20_000)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("SOFT_404_ENABLED"):
            raise NotConfigured
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        visit, subrequest = visit_of(request), subrequest_of(request)
        if visit and isinstance(subrequest, ProbeSubRequest):
            self._learn(subrequest, response)
            return self._classify(subrequest.waiting, subrequest.suspect, visit, may_probe=False)
        if visit and not subrequest and _could_be_error_page(response):
            return self._classify(request, response, visit, may_probe=True)
        return response

    def process_exception(self, request: Request, exception: Exception) -> Response | None:
        """If a probe fails or robots.txt forbids it, accept the original page."""
        subrequest = subrequest_of(request)
        return subrequest.suspect if isinstance(subrequest, ProbeSubRequest) else None

    def _classify(
        self, request: Request, page: Response, visit: Visit, *, may_probe: bool
    ) -> Request | Response:
        url, key = visit.url, _key(page)
        origin = origin_of(url)
        says_not_found, duplicates = _says_not_found(page.body), self._seen.get((origin, key), [])
        known = self._origins.get(origin)
        if (
            known
            and _matches(known, url, page, key, says_not_found)
            and not self._is_exempt(url, visit.task.depth, says_not_found)
        ):
            self._seen.pop((origin, key), None)
            visit.corrections += [
                Fetch(
                    duplicate.url,
                    Outcome.NOT_FOUND,
                    clock.now(),
                    duplicate.depth,
                    0.0,
                    REASON,
                    200,
                    access=duplicate.access,
                )
                for duplicate in duplicates
                if duplicate.url != url and _matches(known, duplicate.url, page, key, says_not_found)
                if not self._is_exempt(duplicate.url, duplicate.depth, says_not_found)
            ]
            raise NotFetched(Outcome.NOT_FOUND, REASON, page.status)
        if may_probe and (
            says_not_found or any(_are_unrelated(url, duplicate.url) for duplicate in duplicates)
        ):
            top = self._top_of(url)
            folder = _section_of(url, top) if says_not_found else top
            known = self._origins[origin] = known or _Origin()
            if folder not in known.probed and len(known.probed) < _PROBES_PER_ORIGIN:
                page.request = request
                probe = _impossible_url(folder, url)
                return follow_up(request, probe, subrequest=ProbeSubRequest(request, page, folder, probe))
        self._seen[origin, key] = [*duplicates[-7:], _SeenPage(url, visit.task.depth, visit.access)]
        return page

    def _learn(self, subrequest: ProbeSubRequest, answer: Response) -> None:
        known = self._origins.setdefault(origin_of(subrequest.folder), _Origin())
        known.probed.add(subrequest.folder)
        if answer is subrequest.suspect or not _could_be_error_page(answer):
            return
        # Any URL under a page may redirect back to that page, so such a redirect does not show an error page.
        is_below_page = f"{answer.url}/".startswith(subrequest.folder)
        if (
            answer.url != subrequest.url
            and is_below_page
            and subrequest.folder != self._top_of(subrequest.folder)
        ):
            return
        if _says_not_found(answer.body):
            known.wordings.add((_words(answer), _words_in(subrequest.url)))
        # A redirect may lead to a real page, such as the newest manual.
        if answer.url == subrequest.url:
            known.bodies.add((subrequest.folder, _key(answer)))

    def _top_of(self, url: str) -> str:
        above = [root for root in rules_of(self._crawler).roots if url.startswith(root)]
        return min(above, key=len, default=f"{origin_of(url)}/")

    def _is_exempt(self, url: str, depth: int, says_not_found: bool) -> bool:
        """Keep a home page or a seed, since many sites return it for every unknown URL."""
        return not says_not_found and (depth == 1 or is_index_page(url, self._top_of(url)))


def _could_be_error_page(response: Response) -> bool:
    return (
        response.status == 200
        and isinstance(response, HtmlResponse)
        and 0 < len(response.body) <= _LARGEST_ERROR_PAGE
        and response.url.startswith("http")
    )


def _key(response: Response) -> BodyKey:
    return len(response.body), crc32(response.body)


def _says_not_found(body: bytes) -> bool:
    labels = (label.search(body, 0, _LABELS_WITHIN) for label in _LABELS)
    text = b"|".join([found[1] for found in labels if found])
    return bool(_NOT_FOUND.search(text.decode(errors="replace").lower()))


def _matches(known: _Origin, url: str, page: Response, key: BodyKey, says_not_found: bool) -> bool:
    if any(key == body and url.startswith(folder) for folder, body in known.bodies):
        return True
    if not says_not_found or not known.wordings:
        return False
    # An error page may differ by the requested URL and by numbers, such as the time.
    words, in_address = _words(page), _words_in(url)
    return any(words ^ theirs <= in_address | in_probe for theirs, in_probe in known.wordings)


def _words(page: Response) -> frozenset[str]:
    return _words_in(_MARKUP.sub(" ", page.body.decode(errors="replace").lower()))


def _words_in(text: str) -> frozenset[str]:
    return frozenset(filter(str.isalpha, _WORD.findall(unquote(text).lower())))


def _are_unrelated(url: str, other: str) -> bool:
    """Return False for two URLs that commonly name the same page, such as /a/ and /a/index.html."""
    first, second = sorted(
        (address.partition("?")[0].rstrip("/").lower() for address in (url, other)), key=len
    )
    return not is_index_page(second, f"{first}/")


def _section_of(url: str, top: str) -> str:
    """Return the folder to probe for a page that says "not found".

    Any sibling URL may return the same page, as with /questions/2/any-title or /t/title/any-number.
    So use a folder above the page's own if possible, and above any path segment that may be an id.
    """
    origin = origin_of(url)
    names = url[len(origin) :].partition("?")[0].strip("/").split("/")[:-1]
    least = max(1, top.count("/") - 3)
    kept = takewhile(lambda name: not _DIGIT.search(name), names[: max(least, len(names) - 1)])
    return "/".join([origin, *kept, ""])


def _impossible_url(folder: str, like: str) -> str:
    """Keep the file extension, since a server may route only some extensions to its catch-all handler."""
    path = like.partition("?")[0]
    ending = "/" if path.endswith("/") else PurePosixPath(path).suffix
    return f"{folder}no-such-page-{md5(folder.encode(), usedforsecurity=False).hexdigest()[:12]}{ending}"
