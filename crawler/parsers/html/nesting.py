"""Spot HTML that is nested too deeply to build a tree from, before trying to."""

import re

_WORTH_CHECKING = 100_000  # characters; no nesting within less takes long
_CHUNK = 16_384
# All tags but those that hold nothing, that need no end tag, or that give the page its links and title.
_NESTING_TAG = re.compile(
    r"<(/?)(?!(?:a|area|base|body|br|col|d[dt]|embed|frame|head|hr|html|iframe|img|input|li|link|meta|option"
    r"|p|param|script|source|style|t[dhr]|textarea|title|track|wbr)[\s/>])[a-z][\w:-]*+(?![^<>]*+(?<=/)>)",
    re.IGNORECASE,
)


def too_deep(html: str, limit: int) -> bool:
    if len(html) < _WORTH_CHECKING or not _may_be_too_deep(html, limit):
        return False
    depth = 0
    for slash in _NESTING_TAG.findall(html):
        depth = max(0, depth - 1) if slash else depth + 1
        if depth > limit:
            return True
    return False


def _may_be_too_deep(html: str, limit: int) -> bool:
    """Counting brackets is many times faster than reading tags, and clears nearly every page."""
    unclosed = 0
    for start in range(0, len(html), _CHUNK):
        end = start + _CHUNK
        unclosed += html.count("<", start, end) - 2 * html.count("</", start, end + 1)
        if unclosed > limit:
            return True
    return False


def flatten(html: str) -> str:
    """Turn the tags that nest into line breaks, which keeps the words and the links."""
    return _NESTING_TAG.sub("<br", html)
