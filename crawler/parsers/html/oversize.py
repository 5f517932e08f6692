"""Detect HTML that is too large or too deeply nested, before a tree is built from it."""

import re

FEW_TAGS = 4000  # this many tags parse quickly, however they are nested
_CHUNK = 4096
# All tags except void ones, those with optional end tags, and those that provide links or the title.
_NESTING = (
    r"(?!(?:a|area|base|body|br|col|d[dt]|embed|frame|head|hr|html|iframe|img|input|li|link|meta|option"
    r"|p|param|script|source|style|t[dhr]|textarea|title|track|wbr"
    r"|circle|ellipse|line|path|polygon|polyline|rect|stop|use|mspace)[\s/>])[a-z][\w:-]*+"
)
_EMPTY_TAG = re.compile("<(?:w?br|hr|img|input|!)")  # the frequent ones
_NESTING_TAG = re.compile(f"</?{_NESTING}", re.IGNORECASE)
_COUNTED_TAG = re.compile(rf"<(/?)(?:(table|t[dh])(?=[\s>])|{_NESTING})", re.IGNORECASE)


def first_tags(html: str, limit: int) -> str:
    """Truncate the HTML after `limit` tags."""
    past = len(html) > limit and re.match(f"(?:[^<]*+<){{{limit + 1}}}+", html)
    return html[: past.end() - 1] if past else html


def too_deep(html: str, limit: int) -> bool:
    if not _may_be_too_deep(html, limit):
        return False
    depth = 0
    tables: list[int] = []  # the depth of each open table
    for slash, part in (tag.groups() for tag in _COUNTED_TAG.finditer(html)):
        if not part:
            depth = max(0, depth - 1) if slash else depth + 1
        elif len(part) == len("td"):  # a new cell closes any tags left open in the previous cell
            depth = tables[-1] if tables else depth
        elif not slash:
            depth += 1
            tables.append(depth)
        elif tables:
            depth = tables.pop() - 1
        if depth > limit:
            return True
    return False


def _may_be_too_deep(html: str, limit: int) -> bool:
    """Estimate the depth by counting brackets. This is much faster, and rules out nearly every page."""
    unclosed = searched = 0
    for start in range(0, len(html), _CHUNK):
        end = start + _CHUNK
        unclosed += html.count("<", start, end) - 2 * html.count("</", start, end + 1)
        if unclosed > limit:
            unclosed -= len(_EMPTY_TAG.findall(html, searched, end))
            searched = end
        if unclosed > limit:
            return True
    return False


def flatten(html: str) -> str:
    """Replace the tags that nest with line breaks. The text and links are kept."""
    return _NESTING_TAG.sub("<br", html)
