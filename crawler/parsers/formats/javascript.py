"""Extract URLs from the string literals in JavaScript. The script itself is not indexed."""

import re
from collections.abc import Iterator

from crawler.parsers.fields import decode
from crawler.parsers.links import Links
from crawler.records import Content, Parse

# An absolute URL, or a path to a document. Other path-like strings are mostly API calls, or not URLs.
_LITERAL = re.compile(
    r"""(["'`])(
        https?:\\?/\\?/[\w-][^\s"'`<>{}]*+
        | [./\\]*+(?:[\w/\\~%-]++\.)+?(?:[sx]?html?|php|aspx?|jsp|pdf)(?:[?\#][^\s"'`<>{}]*+)?
    )\1(?!\s*\+)""",
    re.VERBOSE,
)
# Trying that at every quote is slow. These two begin with fixed text, which is quick to search for.
_SCHEME = re.compile(r"""http(?<=["'`]http)s?:""")
_EXTENSION = re.compile(r"""\.(?:[sx]?html?|php|aspx?|jsp|pdf)(?:[?#][^\s"'`<>{}]*+)?(["'`]?)""")


class JavaScriptParser:
    def parse(self, content: Content, links: Links) -> Parse:
        links.extend((url, "") for url in url_literals(decode(content)))
        return Parse(noindex=True)


def url_literals(code: str) -> Iterator[str]:
    """Yield the URLs in string literals. Skip a string next to a `+`, which is only part of a URL."""
    end = 0
    for start in sorted(_possible_starts(code)):
        if start >= end and (match := _LITERAL.match(code, start)):
            end = match.end()
            # JSON within a string has its quotes escaped, so a backslash comes before the closing one.
            url = match[2].replace("\\/", "/").replace("\\u0026", "&").rstrip("\\")
            joined = code[max(0, start - 8) : start].rstrip().endswith(("+", "+="))
            if not joined and "://www.w3.org/" not in url:  # those are XML namespaces
                yield url


def _possible_starts(code: str) -> set[int]:
    """Return the positions of the quotes that may open a URL, and perhaps -1."""
    starts = {found.start() - 1 for found in _SCHEME.finditer(code)}
    starts.update(code.rfind(found[1], 0, found.start()) for found in _EXTENSION.finditer(code) if found[1])
    return starts
