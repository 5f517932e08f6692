"""Find a page's sections: its headings and defined terms, each with the anchor that its author gave it."""

from dataclasses import dataclass

from turbohtml import Element, Text

from crawler.parsers.html.layout import SOFT_HYPHEN, has_text
from crawler.parsers.html.outline import parent_of

TERM_LEVEL = 7  # a term in another term's definition is one level deeper
_MAX_WRAPPERS = 5  # DocBook has four elements around a heading, and the outermost has the id
_MAX_SIBLINGS = 20  # nodes before a heading in which to look for its anchor


@dataclass(slots=True)
class Heading:
    node: Element
    level: int
    title: str
    anchor: str


def read_headings(nodes: list[Element]) -> list[Heading]:
    """Describe `h1` to `h6` and `dt` elements. A term counts only if it has an anchor."""
    headings = []
    used = set()
    for node in nodes:
        tag = node.tag
        anchor = _inner_anchor(node)
        if tag == "dt":
            # Terms without anchors are mostly labels, such as "Returns:", within a definition.
            if not (anchor := anchor or _anchor_before_term(node)):
                continue
            level = TERM_LEVEL + _depth_in_definitions(node)
        else:
            anchor = anchor or _outer_anchor(node)
            level = int(tag[1])
        if title := " ".join(node.text.replace(SOFT_HYPHEN, "").split()):
            # A browser goes to the first element with an id, so a repeated one would mislead.
            headings.append(Heading(node, level, title, "" if anchor in used else anchor))
            used.add(anchor)
    return headings


def search_names(heading: Heading) -> tuple[str, ...]:
    """Return the title, and the id if it is a qualified name: `<dt id="http.Request.body">body`."""
    text, name = heading.title, heading.anchor
    outer, _, last = name.rpartition(".")
    return (text, name) if outer and last.isidentifier() and last in text and name not in text else (text,)


def _depth_in_definitions(node: Element) -> int:
    depth = 0
    while (parent := parent_of(node)) and (definition := parent.closest("dd")):
        node, depth = definition, depth + 1
    return depth


def _name(node: Element) -> str:
    return node.attr("id") or (node.tag == "a" and node.attr("name")) or ""


def _inner_anchor(node: Element) -> str:
    for inner in (node, *node.select("[id], a[name]")):
        if (name := _name(inner)) and inner.tag not in ("button", "img", "input"):
            return name
    return ""


def _outer_anchor(heading: Element) -> str:
    """Return the id of the element that the heading begins, or else that of an empty anchor before it."""
    node, fallback = heading, ""
    for _ in range(_MAX_WRAPPERS):
        before, is_first = _anchor_before(node)
        fallback = fallback or before
        parent = parent_of(node)
        if parent is None or parent.tag in ("body", "main"):
            break
        if not is_first:
            if not fallback and parent.tag == "section" and parent.select_one("h1,h2,h3,h4,h5,h6") == heading:
                return _name(parent)
            break
        if name := _name(parent):
            # A plain wrapper, such as <div id="content">, says less than an anchor made for the heading.
            return fallback if fallback and parent.tag != "section" and "class" not in parent.attrs else name
        node = parent
    return fallback


def _anchor_before_term(term: Element) -> str:
    node = term.previous_sibling
    while isinstance(node, Text):
        node = node.previous_sibling
    return _name(node) if isinstance(node, Element) and node.tag in ("a", "span") else ""


def _anchor_before(node: Element) -> tuple[str, bool]:
    """Return the nearest anchor with no text between it and the node, and whether no sibling has text."""
    anchor = ""
    sibling = node.previous_sibling
    for _ in range(_MAX_SIBLINGS):
        if sibling is None:
            return anchor, True
        if isinstance(sibling, Text):
            if sibling.data.strip():
                break
        elif isinstance(sibling, Element):
            if has_text((sibling,), 1):
                break
            if not anchor and sibling.tag in ("a", "span", "p"):
                anchor = _inner_anchor(sibling)
        sibling = sibling.previous_sibling
    return anchor, False
