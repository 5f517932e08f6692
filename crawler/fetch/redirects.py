"""Follow redirects that stay on the host within the fetch, so that bounces that set a cookie work."""

import re
from typing import Any, Self
from urllib.parse import quote_from_bytes

from ada_url import join_url
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from crawler.config.load import config_of
from crawler.fetch.errands import onward
from crawler.fetch.outcome import PERMANENT, REDIRECTS
from crawler.fetch.visit import Hop, NotFetched, Redirected, Visit
from crawler.records import Outcome
from crawler.urls.parts import host_of, origin_of

_ASCII = bytes(range(0x21, 0x7F))
_LOGIN_PATH = re.compile(r"(?<![a-z])(?:user|do)?(?:log|sign)[-_]?[io]n(?![a-z])", re.IGNORECASE)
_PASSWORD_FIELD = re.compile(rb"""type\s?=\s?["']?password""", re.IGNORECASE)
_REFRESH = re.compile(rb"""\s*0*+(\d*+)[\d.]*+[\s;,]++(?:url\s*=\s*)?+(["']?)(.+?)\2?""", re.IGNORECASE)


def location_of(response: Response) -> str | None:
    """Return where a redirect leads, or None for another response. Raise if it leads nowhere we would go."""
    if response.status in REDIRECTS:
        written = (response.headers.get(b"Location") or b"").strip()
    elif response.status != 200 or not (written := _refresh_of(response)):
        return None
    try:
        target = join_url(response.url, quote_from_bytes(written, _ASCII)) if written else ""
    except ValueError:
        target = ""
    allowed = ("http:", "https:") if response.url.startswith("http") else origin_of(response.url)
    if response.status == 200 and (
        not target.startswith(allowed) or target.partition("#")[0] == response.url
    ):
        return None  # It is still a page.
    if not target.startswith(allowed):
        raise NotFetched(Outcome.FAILED, "it redirects to no valid web address", response.status)
    return target.partition("#")[0]


def _refresh_of(response: Response) -> bytes:
    """Return the address in a Refresh header, unless the reader is first given time to read something."""
    values = dict.get(response.headers, b"Refresh")
    refresh = _REFRESH.fullmatch(values[-1]) if values else None
    is_due = refresh and (not response.body or (isinstance(response, HtmlResponse) and not refresh[1]))
    return refresh[3] if refresh and is_due else b""


def follow(request: Request, response: Response, url: str, limit: int) -> Request:
    count = request.meta.get("redirect_times", 0) + 1
    if count > limit:
        reason = f"it redirects more than {limit} times (REDIRECT_MAX_TIMES)"
        raise NotFetched(Outcome.FAILED, reason, response.status)
    following = onward(request, url, redirect_times=count)
    if response.status in (307, 308) and request.body and origin_of(url) == origin_of(request.url):
        return following.replace(method=request.method, body=request.body, headers=request.headers)
    return following


def _led_to_login(visit: Visit, response: Response) -> bool:
    """A form alone is no sign, since many public pages have one in a corner."""
    named = [bool(_LOGIN_PATH.search(url, len(origin_of(url)))) for url in (visit.task.url, visit.url)]
    return named == [False, True] and bool(_PASSWORD_FIELD.search(response.body))


class RedirectMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler: Any = crawler
        self._limit: int = config_of(crawler.settings)["REDIRECT_MAX_TIMES"]

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        meta = request.meta
        if meta.get("dont_redirect"):
            return response
        visit = None if meta.get("errand") else meta.get("visit")
        if not (location := location_of(response)):
            if visit and visit.hops and _led_to_login(visit, response):
                status = visit.hops[0].http_status
                visit.hops.clear()
                raise NotFetched(
                    Outcome.ACCESS_DENIED, "it redirects to a login page; add the site to LOGINS", status
                )
            return response
        if visit:
            location = self._record_hop(visit, response.status, location)
        return follow(request, response, location, self._limit)

    def _record_hop(self, visit: Visit, status: int, location: str) -> str:
        """Return the URL to ask for next, or raise if the visit ends here."""
        spider = self._crawler.spider
        target = spider.normalizer.resolve(visit.url, location)
        if not target:
            raise NotFetched(Outcome.FAILED, "it redirects to no valid web address", status)
        returns = [visit.task.url, *(hop.target for hop in visit.hops)].count(target)
        if returns > 2:
            visit.hops.clear()
            raise NotFetched(Outcome.FAILED, "it redirects in a loop", status)
        if not returns and (
            host_of(target) != host_of(visit.url)
            or spider.policy.rejection(target)
            or (status in PERMANENT and spider.has_task(target))
        ):
            raise Redirected(status, target)
        visit.hops.append(Hop(visit.url, status, target))
        # A server that sends us back to the same page may want what normalising drops, such as a session id.
        return location if returns else str(target)
