"""Obey the marks with which an author, or a site rule, keeps part of a page out of search."""

import re
from typing import cast

from turbohtml import Comment, Element, Node, Text

from crawler.parsers.html.layout import detach
from crawler.parsers.html.outline import Outline, outermost

_SWITCH = re.compile(r"\s*google(on|off)\s*:\s*(index|all|snippet)\s*", re.IGNORECASE)


def remove_excluded(outline: Outline, selector: str) -> list[Node]:
    """Remove the excluded text from the tree. Return the parts that are only barred from snippets."""
    root = outline.root
    aside = _obey_switches(root)
    if selector:
        for node in [root] if root.matches(selector) else root.select(selector):
            _remove(node)
    if root.attr("data-pagefind-ignore") is not None:
        _remove(root)
    elif root.select_one("[data-pagefind-ignore], [data-nosnippet]") is not None:
        for node in root.select("[data-pagefind-ignore]"):
            _remove(node)
        for node in outermost(root.select("body [data-nosnippet]")):
            detach(node)
            aside.append(node)
    return aside


def _remove(node: Node) -> None:
    if isinstance(node, Element) and node.tag in ("html", "body"):  # a document keeps these
        for child in list(node):
            _remove(child)
    else:
        detach(node)


def _obey_switches(root: Element) -> list[Node]:
    """Handle `<!--googleoff: index-->` to `<!--googleon: index-->`, which need not have the same parent."""
    comments = cast(list[Comment], root.xpath("descendant::comment()"))
    if not any(map(_SWITCH.fullmatch, {node.data for node in comments})):
        return []
    off: set[str] = set()
    dropped: list[Node] = []
    aside: list[Node] = []
    for node in root.descendants:
        if isinstance(node, Comment):
            if switch := _SWITCH.fullmatch(node.data):
                state, what = switch[1].lower(), switch[2].lower()
                off = off | {what} if state == "off" else set() if what == "all" else off - {what}
        elif off and (node.tag == "img" if isinstance(node, Element) else node.text.strip()):
            (aside if off == {"snippet"} else dropped).append(node)
    for node in dropped + aside:
        node.replace_with(Text(" "))
    return aside
