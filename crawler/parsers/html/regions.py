"""Tell the purpose of a part of a page from its tag, its ARIA role and the words in its class and id."""

import re
from enum import IntEnum, auto
from functools import lru_cache

from turbohtml import Element


class Purpose(IntEnum):  # a plain `Enum` is slow to hash
    MAIN = auto()
    NAVIGATION = auto()  # the markup says so
    ARTICLE = auto()  # the body of an article, or one of several teasers
    # The rest are guesses.
    MENU = auto()  # navigation if it is mostly links
    HEADER = auto()  # the same, but only outside the main part
    FOOTER = auto()
    SIDEBAR = auto()
    COMMENTS = auto()
    CHROME = auto()  # forms, dialogs, banners, buttons to share, related pages


_BY_TAG = {
    "main": Purpose.MAIN,
    "article": Purpose.ARTICLE,
    "header": Purpose.HEADER,
    "footer": Purpose.FOOTER,
    "aside": Purpose.SIDEBAR,
    **dict.fromkeys(("nav", "search"), Purpose.NAVIGATION),
    **dict.fromkeys(("form", "dialog", "button"), Purpose.CHROME),
}
_BY_ROLE = {
    "main": Purpose.MAIN,
    "banner": Purpose.HEADER,
    "contentinfo": Purpose.FOOTER,
    "complementary": Purpose.SIDEBAR,
    **dict.fromkeys(("navigation", "search", "menu", "menubar", "toolbar"), Purpose.NAVIGATION),
    **dict.fromkeys(("dialog", "alertdialog", "tooltip", "form"), Purpose.CHROME),
    **dict.fromkeys(("note", "doc-footnote", "doc-endnotes", "tabpanel"), None),
}
_BY_WORD = {
    word: purpose
    for purpose, words in {
        Purpose.SIDEBAR: "sidebar rail",
        Purpose.COMMENTS: "comments commentlist disqus reviews",
        Purpose.FOOTER: "footer",
        Purpose.CHROME: "modal popup popover lightbox drawer offcanvas cookie cookies consent gdpr newsletter"
        " subscribe signup login share sharing social related recommended recommendations popular trending"
        " promo cta advert advertisement ads ad bio byline breadcrumb breadcrumbs pagination filters facets"
        " cart author meta tags btn noprint printfooter respond disclaimer",
    }.items()
    for word in words.split()
}
_STRONGEST_FIRST = (Purpose.COMMENTS, Purpose.CHROME, Purpose.FOOTER, Purpose.SIDEBAR)
_CERTAIN = (Purpose.MAIN, Purpose.NAVIGATION)
_ARTICLE_NAME = re.compile(r"(?<![a-z])(?:article|entry|post|story|blog)[-_]*(?:body|content|text)(?![\w-])")
_GENERATED_NAVIGATION = frozenset({"navheader", "navfooter"})  # DocBook: the names of neighbouring pages
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Classes that describe an element's topic or state, and not the element: `tag-social`, `has-sidebar`.
_DESCRIPTION = re.compile(
    r"(?<![a-z])(?:tag|category|topic|has|no|with|without|is|language)[-_]\S*|(?<!\S)\S*[:\[]\S*"
)
_HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "sr-only", "visually-hidden", "screen-reader-text"})
_RESPONSIVE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid)")  # shown again on a wide screen
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none", re.IGNORECASE)


def classify(nodes: list[Element]) -> list[tuple[Element, Purpose]]:
    """Return each node that is not plain content, with its purpose."""
    found = []
    for node in nodes:
        classes = node.attr("class")
        purpose = _by_class(node.tag, classes)
        if len(node.attrs) > (classes is not None):  # most have no other attribute
            purpose = _by_attributes(node, purpose)
        if purpose is not None:
            found.append((node, purpose))
    return found


@lru_cache(maxsize=8192)
def _by_class(tag: str, classes: str | None) -> Purpose | None:
    by_tag = _BY_TAG.get(tag)
    if not classes or by_tag in _CERTAIN:
        return by_tag
    if classes in _GENERATED_NAVIGATION:
        return Purpose.NAVIGATION
    if not _HIDING_CLASSES.isdisjoint(classes.split()) and not _RESPONSIVE.search(classes):
        return Purpose.CHROME
    by_name = _by_name(classes)
    return by_name if by_name and not (by_tag and by_name in (Purpose.MENU, Purpose.HEADER)) else by_tag


@lru_cache(maxsize=8192)
def _by_name(name: str) -> Purpose | None:
    lower = name.lower()
    words = lower.replace("-", " ").replace("_", " ").split() if name == lower else _words(name)
    if not _BY_WORD.keys().isdisjoint(words):
        purposes = set(map(_BY_WORD.get, _words(_DESCRIPTION.sub("", name))))
        if purpose := next((it for it in _STRONGEST_FIRST if it in purposes), None):
            return purpose
    if ("body" in lower or "content" in lower or "text" in lower) and _ARTICLE_NAME.search(lower):
        return Purpose.ARTICLE
    if "nav" in lower or "menu" in lower or "pager" in lower or "skip" in lower:
        return Purpose.MENU
    return Purpose.HEADER if "header" in lower or "masthead" in lower else None


def _words(name: str) -> list[str]:
    return " ".join(_WORD.findall(name)).lower().split()


def _by_attributes(node: Element, by_class: Purpose | None) -> Purpose | None:
    attributes = node.attrs  # asking whether it has one is much cheaper than reading one
    if "role" in attributes and (role := node.attr("role")) in _BY_ROLE and by_class is not Purpose.MAIN:
        return _BY_ROLE[role]
    if by_class in _CERTAIN:
        return by_class
    if "itemprop" in attributes and node.attr("itemprop") == "articleBody":
        return Purpose.ARTICLE
    if "hidden" in attributes or ("style" in attributes and _NOT_DISPLAYED.search(node.attr("style") or "")):
        is_kept = node.attr("hidden") == "until-found" or by_class is Purpose.ARTICLE
        return by_class if is_kept else Purpose.CHROME
    # A section's id is made from its heading, and a manual may well have one called "Cookies".
    if (
        by_class is None
        and "id" in attributes
        and node.tag != "section"
        and "sect" not in (node.attr("class") or "")
    ):
        return _by_name(node.attr("id") or "")
    return by_class
