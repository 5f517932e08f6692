"""Give each origin its own credentials, notice when a session has ended, and label what they opened."""

from contextlib import suppress
from functools import cache
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response
from w3lib.html import get_meta_refresh

from crawler.config.load import config_of
from crawler.fetch.errands import again, errand_of, onward
from crawler.fetch.logins.accounts import Account, read_accounts
from crawler.fetch.logins.form import login_form
from crawler.fetch.logins.session import Session
from crawler.fetch.logins.signin import LoginErrand, shows_login_form
from crawler.fetch.protocols.http import HttpHandler
from crawler.fetch.redirects import location_of
from crawler.fetch.robots import RobotsErrand
from crawler.fetch.visit import NotFetched, visit_of
from crawler.records import Outcome
from crawler.urls.parts import origin_of

_MOST_RESENDS = 5
_HEAD = 4096  # bytes
_LONGEST_NOTICE = 10  # seconds for which a site shows "please log in" before it moves on


class Logins:
    """The downloader middleware that `crawler.fetch.optional.LoginMiddleware` enables."""

    def __init__(self, crawler: Crawler) -> None:
        self._config = config_of(crawler.settings)
        self._http = HttpHandler.from_crawler(crawler)
        self._sessions = {origin: Session(account) for origin, account in read_accounts(self._config).items()}

    @classmethod
    @cache
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> Request | None:
        session, errand = self._session_of(request), errand_of(request)
        if session is None or isinstance(errand, LoginErrand):
            return None
        account = session.account
        if not isinstance(errand, RobotsErrand):
            if visit := visit_of(request):
                visit.access = account.label
            _refuse_special_pages(request.url, account)
            session.check_open()
            if account.entry.type == "form":
                if await session.waited_for_login():
                    return again(request)
                if not session.logged_in:
                    return self._log_in(request, session)
                request.meta.update(login_generation=session.generation, needs_cookies=True)
        if account.header[0]:
            request.headers[account.header[0]] = account.header[1]
        return None

    def process_response(self, request: Request, response: Response) -> Request | Response:
        session, errand = self._session_of(request), errand_of(request)
        if session:
            session.account.note_cookies(response.headers.getlist(b"Set-Cookie"))
        if isinstance(errand, LoginErrand):
            try:
                return errand.advance(request, response, self._config["REDIRECT_MAX_TIMES"])
            except NotFetched as error:
                raise self._failed(errand, error) from None
        if session is None or isinstance(errand, RobotsErrand):
            return response
        signed_out = _asks_for_login(request, response, session)
        # Some sites answer an ended session with a bare 403.
        doubtful = response.status == 403 and not request.meta.get("login_resends")
        if (signed_out or doubtful) and (resend := self._resend(request, session)):
            return resend
        if signed_out:
            if (visit := visit_of(request)) and not errand:
                visit.hops.clear()
            raise session.rejection(response.status)
        if response.status < 300 or response.status == 304:
            session.has_worked = True
            session.works |= request.meta.get("login_generation") == session.generation
        return _blanked(response, session.account)

    def process_exception(self, request: Request, exception: Exception) -> None:
        if isinstance(errand := errand_of(request), LoginErrand):
            raise self._failed(errand, exception) from None

    def _session_of(self, request: Request) -> Session | None:
        origin = origin_of(request.url)
        # What a rendered page loads from another origin would end up in that page, without the label.
        return self._sessions.get(origin) if request.meta.get("page_origin", origin) == origin else None

    def _log_in(self, request: Request, session: Session) -> Request:
        self._http.forget_cookies(session.account.origin)
        self._http.forget_cookies(origin_of(session.account.login_url))
        return LoginErrand(request, session).start()

    def _resend(self, request: Request, session: Session) -> Request | None:
        """Return the visit's first request again, if a newer session or a new login may help it."""
        resends = request.meta.get("login_resends", 0)
        if session.account.entry.type != "form" or resends >= _MOST_RESENDS:
            return None
        if request.meta["login_generation"] == session.generation:
            if not session.may_have_expired() or request.meta.get("login_renewed", 0) >= 2:
                return None
            session.logged_in = False
            request.meta["login_renewed"] = request.meta.get("login_renewed", 0) + 1
        visit = visit_of(request)
        if visit is None or errand_of(request):
            return again(request, login_resends=resends + 1)
        visit.hops.clear()
        return onward(request, visit.task.url, login_resends=resends + 1)

    def _failed(self, errand: LoginErrand, error: Exception) -> NotFetched:
        if (visit := visit_of(errand.waiting)) and not errand_of(errand.waiting):
            visit.hops.clear()
        errand.session.check_open()
        reason = error.reason if isinstance(error, NotFetched) else type(error).__name__
        return errand.session.close(reason, self._config["HOST_DOWN_INTERVAL"])


def _refuse_special_pages(url: str, account: Account) -> None:
    if url.startswith("http") and account.is_logout(url):
        raise NotFetched(Outcome.REFUSED, "it looks like a logout link, which would end the session")
    if account.is_login_page(url):
        raise NotFetched(Outcome.FILTERED, "it is the login page")


def _asks_for_login(request: Request, response: Response, session: Session) -> bool:
    if location := location_of(response):
        return session.account.is_login_page(location)
    if response.status == 401 or _refreshes_to_login(response, session.account):
        return True
    if session.form:
        return shows_login_form(response, session)
    return "redirect_times" in request.meta and login_form(response) is not None


def _refreshes_to_login(response: Response, account: Account) -> bool:
    """A long delay is only the session's time-out, on a page that we may read."""
    if not account.login_url or not isinstance(response, HtmlResponse):
        return False
    with suppress(ValueError):
        seconds, url = get_meta_refresh(response.body[:_HEAD].decode("latin-1"), response.url)
        return url is not None and (seconds or 0) <= _LONGEST_NOTICE and account.is_login_page(url)
    return False


def _blanked(response: Response, account: Account) -> Response:
    for values in dict.values(response.headers):
        values[:] = map(account.blanked, values)
    body = account.blanked(response.body)
    return response if body == response.body else response.replace(body=body)
