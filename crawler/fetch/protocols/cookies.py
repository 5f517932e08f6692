"""Cookies, in a jar for each origin, so that a session never reaches another port or a sibling host."""

from collections.abc import Sequence

from aiohttp import CookieJar
from yarl import URL


class Jar:
    """Costs next to nothing until the origin sets a cookie."""

    __slots__ = ("_cookies",)

    def __init__(self) -> None:
        self._cookies: CookieJar | None = None

    def store(self, set_cookies: Sequence[str], url: URL) -> None:
        if self._cookies is None:
            self._cookies = CookieJar(unsafe=True, quote_cookie=False)
        self._cookies.update_cookies_from_headers(set_cookies, url)

    def header(self, url: URL, given: str) -> str:
        """Return the Cookie header: the `given` one, and over it what the origin has set since."""
        if self._cookies is None:
            return given
        pairs = {pair.partition("=")[0].strip(): pair.strip() for pair in given.split(";") if pair.strip()}
        for name, cookie in self._cookies.filter_cookies(url).items():
            pairs[name] = f"{name}={cookie.coded_value}"
        return "; ".join(pairs.values())
