"""The features of a response that indicate whether we are logged in."""

import re
from dataclasses import dataclass
from typing import Self

from scrapy.http import HtmlResponse, Response

from crawler.fetch.logins.accounts import Account
from crawler.parsers.html.tree import build_tree

_LARGEST_PAGE = 2 << 20
_LOG_OUT = re.compile(r"(?:log|sign)[-_ ]?(?:out|off)", re.IGNORECASE)
_LOG_IN = re.compile(r"(?<![a-z])(?:user)?(?:log|sign)[-_ ]?[io]n(?![a-z])")
_WORD = re.compile(r"\b[^\W\d]+\b")
#: A page that gains this many words has been edited, rather than shortened for anonymous users.
_REWRITTEN = 20


@dataclass(frozen=True, slots=True)
class LoginSigns:
    status: int
    title: str = ""
    text: str = ""
    #: The page has a logout link or button, which normally only a logged-in user sees.
    offers_logout: bool = False
    names_user: bool = False
    #: Signs of a page for anonymous users: "noindex", "password field" or "login link".
    warnings: frozenset[str] = frozenset()

    @classmethod
    def of(cls, response: Response, account: Account) -> Self:
        if not isinstance(response, HtmlResponse) or len(response.body) > _LARGEST_PAGE:
            return cls(response.status)
        tree = build_tree(response.text).remove("script, style")
        links = [
            node.attr("href") or node.attr("action") or "" for node in tree.select("a[href], form[action]")
        ]
        text = " ".join(tree.strings).lower()
        robots = [node.attr("content") or "" for node in tree.select("meta[name=robots i]")]
        robots += [value.decode("latin-1") for value in response.headers.getlist(b"X-Robots-Tag")]
        warnings = {
            "noindex": "noindex" in " ".join(robots).lower(),
            "password field": tree.select_one("input[type=password i]"),
            "login link": _LOG_IN.search(" ".join(links).lower()),
        }
        title = tree.select_one("title")
        return cls(
            response.status,
            title.text if title else "",
            text,
            any(_is_logout(link, account) for link in links),
            bool(account.username) and account.username.lower() in text,
            frozenset(name for name, found in warnings.items() if found),
        )

    def lacks_signs_of(self, good: "LoginSigns") -> bool:
        """Whether this page looks more like an anonymous user's than `good` does."""
        return (
            good.offers_logout > self.offers_logout
            or good.names_user > self.names_user
            or not self.warnings <= good.warnings
        )

    def is_worse_than(self, before: "LoginSigns") -> bool:
        """Whether this response suggests that access was lost since `before`, for the same URL."""
        if self.status != before.status or self.lacks_signs_of(before):
            return True
        if self.offers_logout and self.title == before.title:
            return False
        old, new = set(_WORD.findall(before.text)), set(_WORD.findall(self.text))
        return len(old - new) > len(old) / 4 and len(new - old) < _REWRITTEN


def _is_logout(link: str, account: Account) -> bool:
    if not (account.entry.logout or _LOG_OUT.search(link)):
        return False
    return account.is_logout(link if link.startswith(account.origin) else f"{account.origin}/{link}")
