"""Turn elements into plain text as a browser lays it out, and find where each heading falls in that text.

A block becomes a line, and so does a table row, with tabs between its cells. Code keeps its own spacing.
turbohtml does most of this in one call. Marks are put into the tree first for what it does differently.
"""

import re
from collections.abc import Iterable, Sequence
from operator import attrgetter

from turbohtml import Element, Node, PlainText, Text

from crawler.parsers.fields import tidy_lines
from crawler.parsers.html.outline import CODE, HEADINGS

# Python counts these separators as white space, so `split` and `strip` remove them from any other text.
ROW, BREAK, CELL = "\x1d", "\x1e", "\x1f"
SOFT_HYPHEN = "\N{SOFT HYPHEN}"

# The other marks have the form NUL, label, NUL. A page cannot forge one, since HTML parsers drop NUL.
_CODE_START, _CODE_END = "<", ">"
_SPACES = re.compile("   *")  # a literal prefix of two spaces is much faster to search for than " {2,}"
_WHITE_SPACE = f" \t\n\r\N{NO-BREAK SPACE}{ROW}{BREAK}{CELL}".encode("latin-1")

_OPTIONS = PlainText(layout="strict", bullet="")
_PLAIN_BLOCKS = (
    *("div", "p", "li", "dd", "dl", "ul", "section", "article", "main", "nav", "aside", "header", "footer"),
    *("hr", "address", "figure", "figcaption", "details", "summary", "pre", *HEADINGS),
)
# turbohtml would number, indent or align these, or run them into the text around them.
_OTHER_BLOCKS = (
    *("table", "thead", "tbody", "tfoot", "tr", "td", "th", "caption", "ol", "menu", "dir", "blockquote"),
    *("form", "fieldset", "legend", "button", "textarea", "search", "dialog", "center", "hgroup"),
)
_BREAKING = frozenset(("br", *_PLAIN_BLOCKS, *_OTHER_BLOCKS, *CODE))
_HOLDS_BLOCKS = _BREAKING.union(("html", "body")).difference(HEADINGS, CODE)
_ONLY_START_A_LINE = ("br", "hr", "tr", "td", "th")
_READ_AS_WRITTEN = ",".join(("a", *HEADINGS, *CODE))
_parent = attrgetter("parent")
_STARTS = {"table": ROW, "tr": ROW, "td": CELL, "th": CELL}


def mark_breaks(root: Element, selector: str = "") -> None:
    """Put a `BREAK` around each block that would otherwise run into the words beside it. Call this first.

    Those are the blocks in an inline element, after which turbohtml does not end the line, and the blocks in
    elements whose `text` is read: links, headings, code, and those that match `selector`.
    """
    found: set[Node] = set()
    for parent in set(map(_parent, root.iter_elements(_BREAKING))):
        if parent.tag not in _HOLDS_BLOCKS:
            found.update(parent.select("*") if parent.closest(_READ_AS_WRITTEN) else parent)
    for parent in root.select(selector) if selector else ():
        found.update(parent.select("*"))
    for node in found:
        if isinstance(node, Element) and node.tag in _BREAKING:
            node.insert_before(Text(BREAK))
            if node.tag not in _ONLY_START_A_LINE:
                node.insert_after(Text(BREAK))


def lay_out(roots: Sequence[Node], headings: Sequence[Element] = ()) -> tuple[str, dict[int, int]]:
    """Return the text of `roots`, and the start of each heading in it, by its index in `headings`.

    This changes the tags and the text within the roots.
    """
    for index, node in enumerate(headings):
        node.insert(0, Text(f"\0{index}\0"))  # inside the element, which may itself be one of the roots
    parts = "\n".join(map(_marked_text, roots)).replace(SOFT_HYPHEN, "").split("\0")

    blocks: list[str] = []
    starts = {}
    size, is_code = 0, False
    for label, raw in zip(["", *parts[1::2]], parts[::2], strict=True):
        if label in (_CODE_START, _CODE_END):
            is_code = label == _CODE_START
        elif label:
            starts[int(label)] = size
        if block := _code(raw) if is_code else _prose(raw):
            blocks.append(block)
            size += len(block) + 1
    return "\n".join(blocks), starts


def _marked_text(root: Node) -> str:
    for node in list(root.iter_elements(_OTHER_BLOCKS + CODE, include_self=True)):
        tag = node.tag
        if tag in CODE:
            node.text = f"\0{_CODE_START}\0{node.text}\0{_CODE_END}\0"
            node.tag = "pre"
            continue
        if tag in _STARTS:
            node.insert(0, Text(_STARTS[tag]))
            if tag == "table":
                node.append(Text(ROW))
        node.tag = "div"
    return root.to_text(_OPTIONS)


def _prose(raw: str) -> str:
    # Each step is one call over the whole string. Splitting it into words would take twice as long.
    raw = raw.replace(BREAK, "\n").replace("\N{NO-BREAK SPACE}", " ")
    if CELL in raw:
        rows = ("\t".join(map(_lines, row.split(CELL))).strip() for row in raw.split(ROW))
        text = "\n".join(filter(None, rows))
    else:
        text = _lines(raw.replace(ROW, "\n"))
    return _SPACES.sub(" ", text) if "  " in text else text


def _lines(raw: str) -> str:
    raw = raw.strip()
    return tidy_lines(raw) if "\n" in raw else raw


def _code(raw: str) -> str:
    raw = raw.replace(ROW, BREAK).replace(CELL, "").replace(BREAK * 2, BREAK).replace(BREAK, "\n")
    return "\n".join(map(str.rstrip, raw.split("\n"))).strip("\n")


def detach(node: Node) -> None:
    """Take a node out of the tree. A block leaves a line break, so that the words around it stay apart."""
    if isinstance(node, Element) and node.tag in _BREAKING and node.parent is not None:
        node.replace_with(Text(BREAK))
    else:
        node.extract()


def text_size(node: Node) -> int:
    """Return the number of characters in the node's text, without white space."""
    return _size(node.text)


def linked_size(node: Node) -> int:
    return _size("".join([link.text for link in node.select("a[href]")]))


def _size(text: str) -> int:
    return len(text.encode("latin-1", "replace").translate(None, _WHITE_SPACE))  # far faster than `split`


def has_text(nodes: Iterable[Node], size: int) -> bool:
    """Return whether the nodes have this many characters, without reading more of them than needed."""
    for node in nodes:
        for text in node.stripped_strings:
            if (size := size - len(text.strip())) <= 0:
                return True
    return False
