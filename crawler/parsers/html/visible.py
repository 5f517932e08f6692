"""Change the tree so that its text is what a reader sees, with the words split as they appear."""

import re
from enum import Enum, auto
from functools import lru_cache

from turbohtml import Element, Node, Text

from crawler.parsers.html.layout import detach, has_text, text_size
from crawler.parsers.html.outline import CODE, HIDDEN, INLINE_BOXES, Outline, parent_of

MAX_NOTICE = 400  # characters: a shorter <noscript> only asks the reader to enable JavaScript

_LINE_NUMBER = re.compile(r"line-?n[ou]|\blnt?\b|gutter", re.IGNORECASE)
_CONTROL = re.compile("edit-?section", re.IGNORECASE)
_BADGE = re.compile(
    r"(?<![a-z])(?:badge|label|tag|chip|pill|lozenge|status|count|sr-only|visually-?hidden|screen-reader"
    r"|(?:inline-)?block)(?![a-z])",
    re.IGNORECASE,
)


class _Span(Enum):
    TOKEN = auto()  # of highlighted code, where the author's spacing is exact
    PLAIN = auto()
    BADGE = auto()
    LINE_NUMBER = auto()
    CONTROL = auto()


def remove_hidden(outline: Outline) -> None:
    rare = outline.rare
    for tag in HIDDEN:
        for node in rare[tag]:
            node.extract()
    for node in rare["noscript"]:
        if text_size(node) < MAX_NOTICE:
            node.extract()
    for node in rare["svg"]:
        node.replace_with(Text(f" {' '.join(node.strings)} "))


def separate_words(outline: Outline) -> None:
    """Add the spaces that only a style sheet shows, and remove line numbers and "[edit]" links."""
    token, plain = _Span.TOKEN, _Span.PLAIN  # a page may have thousands of spans
    for node in outline.spans:
        kind = _span_kind(node.attr("class"))
        if kind is token:
            continue
        if kind is plain:
            if isinstance(before := node.previous_sibling, Element) and before.tag in INLINE_BOXES:
                separate_boxes(before, node)
        elif kind is _Span.CONTROL or (kind is _Span.LINE_NUMBER and node.text.strip().isdigit()):
            detach(node)
        elif kind is _Span.BADGE:
            _pad(node)
    for node in outline.rare["label"] + outline.rare["time"]:
        _pad(node)
    for node in outline.rare["sup"]:
        if len(node) and isinstance(first := node[0], Element) and first.tag == "a":  # a footnote's number
            _pad(node)
    for tag in CODE:
        for node in filter(_is_gutter, outline.rare[tag]):
            detach(node)


@lru_cache(maxsize=8192)
def _span_kind(classes: str | None) -> _Span:
    if not classes:
        return _Span.PLAIN
    if _LINE_NUMBER.search(classes):
        return _Span.LINE_NUMBER
    if _CONTROL.search(classes):
        return _Span.CONTROL
    if classes.startswith(("token", "hljs")):
        return _Span.TOKEN
    return _Span.BADGE if _BADGE.search(classes) else _Span.TOKEN if len(classes) <= 3 else _Span.PLAIN


def separate_boxes(left: Element, right: Element) -> None:
    """Put a space between two adjacent elements if a new word seems to start there.

    Editors also split a single word into several spans, so it takes a capital or a number to show this.
    """
    end, start = left.text[-1:], right.text[:1]
    if end.isalnum() and start.isalnum():
        starts_word = (start.isupper() and not end.isupper()) or start.isdigit() != end.isdigit()
        if starts_word or left.tag == right.tag == "a":
            right.insert_before(Text(" "))


def _pad(node: Element) -> None:
    """Add a space on each side where the element touches a word."""
    if (before := node.previous_sibling) is not None and before.text[-1:].isalnum():
        node.insert_before(Text(" "))
    if (after := node.next_sibling) is not None and after.text[:1].isalnum():
        node.insert_after(Text(" "))


def _is_gutter(code: Element) -> bool:
    """Return whether this is a column of line numbers, in a table beside the code."""
    cell = parent_of(code)
    if cell is not None and cell.tag == "div":
        cell = parent_of(cell)
    if cell is None or cell.tag != "td":
        return False
    numbers = code.text.split()
    return len(numbers) > 1 and numbers == [str(number + 1) for number in range(len(numbers))]


def describe_images(outline: Outline) -> list[tuple[Element, str]]:
    """Put an image's `alt` into the text where the image stands for words, as a formula or a tick does.

    Return the other images with theirs. Those describe pictures, and would make odd snippets.
    """
    pictures = []
    for node in outline.rare["img"]:
        if not (alt := (node.attr("alt") or "").strip()) or (parent := parent_of(node)) is None:
            continue
        if _has_words(node.previous_sibling) or _has_words(node.next_sibling) or _is_alone_in_place(parent):
            node.insert_before(Text(f" {alt} "))
        else:
            pictures.append((node, alt))
    return pictures


def _has_words(node: Node | None) -> bool:
    return isinstance(node, Text) and bool(node.data.strip())


def _is_alone_in_place(parent: Element) -> bool:
    return parent.tag in ("h1", "h2", "h3", "h4", "dt", "td", "th") and not has_text((parent,), 1)
