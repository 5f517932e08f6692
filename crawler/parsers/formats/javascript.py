"""Scripts, for the addresses in their strings. A script is not a document."""

import re
from collections.abc import Iterator

from crawler.parsers.fields import decode
from crawler.parsers.links import Links
from crawler.records import Content, Parse

# A whole web address, or a path to a document. Other paths are mostly calls to an API, or not paths at all.
_LITERAL = re.compile(
    r"""(["'`])(
        https?:\\?/\\?/[\w-][^\s"'`<>{}]*+
        | [./\\]*+(?:[\w/\\~%-]++\.)+?(?:[sx]?html?|php|aspx?|jsp|pdf)(?:[?\#][^\s"'`<>{}]*+)?
    )\1(?!\s*\+)""",
    re.VERBOSE,
)


class JavaScriptParser:
    def parse(self, content: Content, links: Links) -> Parse:
        links.extend((url, "") for url in url_literals(decode(content)))
        return Parse(noindex=True)


def url_literals(code: str) -> Iterator[str]:
    """A string with a `+` on either side is only part of an address, and is passed over."""
    for match in _LITERAL.finditer(code):
        url = match[2].replace("\\/", "/")
        joined = code[max(0, match.start() - 8) : match.start()].rstrip().endswith(("+", "+="))
        if not joined and "://www.w3.org/" not in url:  # those name XML namespaces
            yield url
