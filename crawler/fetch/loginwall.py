"""Recognise a page that has been put behind a login, on a site that does not answer 401 or 403."""

import re

from scrapy.http import HtmlResponse, Response

from crawler.fetch.visit import Visit
from crawler.urls.parts import origin_of

_LOG_IN = r"(?<![a-z])(?:user|do)?(?:log|sign)[-_ ]?[io]n(?![a-z])"
_LOGIN_PATH = re.compile(_LOG_IN, re.IGNORECASE)
#: Matches single sign-on servers by host name, or by the paths and parameters of OAuth, SAML and CAS.
_SIGN_ON = re.compile(
    r"^https?://(?:login|sso|auth|idp)\.|[?&](?:client_id|SAMLRequest)=|/(?:oauth2?|saml2?|sso|adfs|cas)/",
    re.IGNORECASE,
)
_LOG_IN_TRANSLATED = "anmeld|connexion|iniciar sesi|вход|ログイン|登录"
_LOGIN_TITLE = re.compile(
    rf"(?i)<(?:title|h1)[^<>]{{0,200}}>[^<]{{0,200}}?(?:{_LOG_IN}|{_LOG_IN_TRANSLATED})"
)
_PASSWORD_FIELD = re.compile(rb"""type\s?=\s?["']?password""", re.IGNORECASE)


def is_login_redirect(visit: Visit, target: str) -> bool:
    """Whether a page that was fetched before now redirects to a login URL."""
    was_read = visit.task.digest and not _names_login(visit.task.url)
    return bool(was_read and (_names_login(target) or _SIGN_ON.search(target)))


def is_login_page(visit: Visit, response: Response) -> bool:
    """Whether the response is a login page shown instead of the page that was requested.

    A password field is not enough, since many public pages have one. The response must also come from a
    redirect to a login URL, or have a login title where an earlier fetch got content. A known page that
    redirects to a 401 or 403 counts too.
    """
    if response.status == 304 or not (visit.hops or visit.task.digest) or _names_login(visit.task.url):
        return False
    if visit.hops and visit.task.digest and response.status in (401, 403):
        return True
    if not isinstance(response, HtmlResponse) or not _PASSWORD_FIELD.search(response.body):
        return False
    return _names_login(visit.url) or bool(visit.task.digest and _LOGIN_TITLE.search(response.text))


def _names_login(url: str) -> bool:
    return bool(_LOGIN_PATH.search(url, len(origin_of(url))))
