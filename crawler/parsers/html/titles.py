"""Choose a title that tells a page from the others of its site, without the site's name.

One page seldom proves which part of its title is that name, and the title is left whole unless it does.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crawler.parsers.fields import one_line
from crawler.parsers.html.outline import Outline
from crawler.parsers.html.sections import Heading
from crawler.records import Parse
from crawler.urls.index_pages import is_home_page

_SEPARATOR = r" (?:[-|\N{EN DASH}\N{EM DASH}·•»«/]|::) "
_LAST_PART = re.compile(rf"(.+){_SEPARATOR}(.+)|(.+) \[(.+)\]")
_FIRST_PART = re.compile(rf"(.+?)(?:{_SEPARATOR}|: )(.+)")
_NOT_WORD = re.compile(r"[\W_]+")
_SAYS_NOTHING = re.compile(
    r"(?:untitled|new|no)(?: (?:document|page|title))?(?: ?\d+)?|document|title|index", re.I
)
_PAGE_ID = re.compile(r"[^\sA-Z:]+(?::[^\sA-Z:]+)*")  # a wiki's name for a page: `security:disk_quotas`
_LOGO_LINKS = 8  # a site's logo is among its first links


class Place(NamedTuple):
    """All that a title depends on in a page's URL."""

    host: str
    is_home_page: bool


def place_of(url: str) -> Place:
    host = url.partition("//")[2].partition("/")[0].removeprefix("www.")
    return Place(host, is_home_page(url))


def choose_title(
    parse: Parse, outline: Outline, headings: list[Heading], place: Place, *, is_marked: bool
) -> None:
    """Improve `parse.title`. `headings` are those of the main text."""
    title = one_line(parse.title)
    heading = next((it for it in headings if it.level == 1), headings[0] if headings else None)
    if heading is not None and (not title or _SAYS_NOTHING.fullmatch(title)):
        parse.title = heading.title
        return
    if place.is_home_page:  # the site's name is this page's name
        return
    splits = []  # (the page's part, the site's part)
    if last := _LAST_PART.fullmatch(title):
        splits.append((last[1] or last[3], last[2] or last[4]))
    if first := _FIRST_PART.fullmatch(title):
        splits.append((first[2], first[1]))
    # Most titles have one part, which shares a word with the heading. They need no more work.
    if not splits and (heading is None or not set(title.split()).isdisjoint(heading.title.split())):
        return
    own = _key(heading.title) if heading is not None else ""
    if _key(title) == own:
        return

    names = set(map(_key, _site_names(parse, outline, place.host))) - {""}
    split = next((it for it in splits if _key(it[1]) in names), None)
    # Unless the page marks its main part, its first heading may as well be the site's name.
    if split is None and own and own not in names and is_marked:
        split = next((it for it in splits if _key(it[0]) == own), None)
    if split is not None:
        parse.title, parse.metadata["site_name"] = split
    if heading is not None and heading.level == 1 and own not in names:
        is_id = _PAGE_ID.fullmatch(parse.title) and (":" in parse.title or (last and last[4]))
        if _key(parse.title) in names or is_id:
            parse.title = heading.title
        elif last and last[4] and ":" in last[3] and _PAGE_ID.fullmatch(last[3]):
            parse.title, parse.metadata["site_name"] = heading.title, last[4]


def _key(text: str) -> str:
    return _NOT_WORD.sub("", text).casefold()


def _site_names(parse: Parse, outline: Outline, host: str) -> Iterator[str]:
    yield parse.metadata.get("og:site_name", "")
    yield parse.metadata.get("application-name", "")
    yield host
    for node in outline.rare["link"]:
        get = node.attr
        if get("rel") in ("search", "home"):
            yield (get("title") or "").partition(" (")[0]
    for node in outline.anchors[:_LOGO_LINKS]:
        get = node.attr
        if (href := get("href")) == "/" or get("rel") == "home" or (href or "").endswith(f"{host}/"):
            yield node.text
