"""Give each address one spelling, and resolve links to it."""

import re
from collections.abc import Iterable, Sequence
from typing import Protocol, Self

from ada_url import join_url

from crawler.config import Config
from crawler.plugins import build_all
from crawler.urls.parts import WEB_SCHEMES
from crawler.urls.syntax import BadUrl, standard_form

# An address as people type it: www.example.com/docs, or localhost:8000.
_LACKS_SCHEME = re.compile(
    r"\s*(?:(?:[\w-]+\.)+[^\W\d][\w-]+|\d+(?:\.\d+){3}|localhost)(?::\d+)?(?:[/?#]|\s*$)"
)
# Any page may link to these. A file, or what a plugin's protocol serves, is linked only from its like.
_OPEN_SCHEMES = (*WEB_SCHEMES, "ftp:")
_MOST_REWRITES = 20
_MOST_CACHED_LINKS = 50_000


class UrlNormalizer(Protocol):
    """What `URL_NORMALIZERS` names."""

    def normalize(self, url: str) -> str | None:
        """Return the URL, changed or not, or None to drop it."""


class Normalizer:
    """The standard form, then the normalisers until none changes the URL. One thread at a time may use it."""

    def __init__(
        self, normalizers: Sequence[UrlNormalizer], *, schemes: Iterable[str], max_length: int
    ) -> None:
        self._schemes = tuple(dict.fromkeys(f"{scheme}:" for scheme in schemes))
        self._normalizers = normalizers
        self._max_length = max_length
        # Pages of one folder repeat each other's links, so results are kept by folder.
        self._links_by_folder: dict[str, dict[str, str]] = {}
        self._cached = 0
        self._enter("")

    @classmethod
    def from_settings(cls, config: Config) -> Self:
        added = (scheme for scheme, handler in config["DOWNLOAD_HANDLERS"].items() if handler)
        return cls(
            build_all("URL_NORMALIZERS", config),
            schemes=("http", "https", "ftp", "file", *added),
            max_length=config["URL_MAX_LENGTH"],
        )

    def normalize(self, url: str) -> str | None:
        """Return None for a URL that cannot be crawled. `problem` tells why."""
        try:
            return self._normal_form(url)
        except BadUrl:
            return None

    def problem(self, url: str) -> str | None:
        """Return why `normalize` gives None, in words that follow the URL: "is not a valid URL"."""
        try:
            self._normal_form(url)
        except BadUrl as error:
            return str(error)
        return None

    def resolve(self, base: str, href: str) -> str | None:
        """Return the normalised target of a link on the page at `base`. Only a file may link to a file."""
        if base != self._base:
            self._enter(base)
        if "#" in href:
            # The mark stays, or a space before it would be trimmed as the end of the link.
            href = href[: href.index("#") + 1]
        target = self._links.get(href)
        if target is None:
            target = self._resolve_anew(href)
        return target or None

    def _enter(self, base: str) -> None:
        self._base = base
        try:
            self._page = join_url(base, "?")[:-1]
        except ValueError:
            self._page = ""
        if self._cached > _MOST_CACHED_LINKS:
            self._links_by_folder.clear()
            self._cached = 0
        self._links = self._links_by_folder.setdefault(self._page.rpartition("/")[0], {})
        self._cached += 1
        self._own_links: dict[str, str] = {}

    def _resolve_anew(self, href: str) -> str:
        if href in self._own_links:
            return self._own_links[href]
        try:
            joined = join_url(self._base if self._page else "about:blank", href)
        except ValueError:
            return ""
        target = (joined.startswith(self._schemes) and self.normalize(joined.partition("#")[0])) or ""
        scheme = target[: target.find(":") + 1]
        if scheme not in _OPEN_SCHEMES and not self._page.startswith(scheme):
            target = ""
        if joined.startswith(self._page):
            # Links such as "#top" and "?page=2" lead elsewhere from the folder's other pages.
            self._own_links[href] = target
        else:
            self._links[href] = target
            self._cached += 1 + (len(href) + len(target)) // 256
        return target

    def _normal_form(self, url: str) -> str:
        if len(url) > 4 * self._max_length:
            raise self._too_long()
        try:
            url = standard_form(url, self._schemes)
        except BadUrl:
            if not _LACKS_SCHEME.match(url):
                raise
            url = standard_form(f"http://{url.strip()}", self._schemes)
        rewrites = 0
        while len(url) <= self._max_length:
            for normalizer in self._normalizers:
                try:
                    rewritten = normalizer.normalize(url)
                except Exception as error:
                    raise BadUrl(f"made {type(normalizer).__name__} fail: {error}") from error
                if rewritten != url:
                    if rewritten is None:
                        raise BadUrl(f"is dropped by {type(normalizer).__name__}")
                    rewritten = standard_form(rewritten, self._schemes)
                    if rewritten != url:
                        break
            else:
                return url
            url = rewritten
            rewrites += 1
            if rewrites > _MOST_REWRITES:
                raise BadUrl(f"is rewritten without end by {type(normalizer).__name__}")
        raise self._too_long()

    def _too_long(self) -> BadUrl:
        return BadUrl(f"is longer than {self._max_length} characters (URL_MAX_LENGTH)")
