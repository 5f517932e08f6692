"""Convert a document to Markdown: an HTML page from its stored response, anything else from its text."""

import logging
import re
from collections.abc import Iterator
from html import escape
from itertools import pairwise
from secrets import token_hex

import turbohtml
from turbohtml import Markdown, Text

from crawler.config import Config
from crawler.config.plugins import build
from crawler.errors import CobnutError
from crawler.parsers.html.outline import HEADINGS, has_ancestor
from crawler.parsers.html.page import HtmlParser
from crawler.parsers.html.sections import read_headings
from crawler.records import Content
from crawler.store.responses import StoredResponse
from crawler.terminal import printable
from indexer.document import Document, Section
from indexer.markdown.page import MarkdownPage
from indexer.markdown.prepare import SECTION_START, prepare

logger = logging.getLogger(__name__)

# A section's number between these marks its start. No page contains them, and they survive the conversion.
_MARK_START, _MARK_END = f"s{token_hex(8)}s", f"e{token_hex(8)}e"
_MARK = re.compile(rf"{_MARK_START}(\d+){_MARK_END}[\s>]*")
_LEFT_OUT = "\x1d\x1e\x1f\N{SOFT HYPHEN}"  # the first three are the parser's separators
_OPTIONS = Markdown(tables=Markdown.Tables(cell_blocks="text"))
_GZIP = b"\x1f\x8b"


def is_html(document: Document) -> bool:
    """Return whether the document's Markdown is made from its response.

    A page with no text may have hung or crashed the parser. An edited one would show what was removed.
    """
    return document.filetype == "html" and bool(document.content) and not document.is_edited


class Converter:
    def __init__(self, config: Config) -> None:
        path = config["PARSERS"].get("text/html")
        parser = build(path, config) if path else None
        self._parser = parser if isinstance(parser, HtmlParser) else None

    def convert(self, document: Document, response: StoredResponse | None) -> MarkdownPage:
        if response and self._parser and (content := _read(response)):
            page = MarkdownPage.of(document, _from_html(self._parser, content))
            if page.sections:
                return page
        return MarkdownPage.of(document, _from_text(document))


def _read(response: StoredResponse) -> Content | None:
    try:
        content = response.read()
    except (CobnutError, OSError) as error:
        logger.warning(printable(f"Using the indexed text of {response.url}: {error}"))
        return None
    return None if content.body.startswith(_GZIP) else content


def _from_text(document: Document) -> Iterator[tuple[Section | None, str]]:
    starts = [0, *(section.start for section in document.sections), len(document.content)]
    for section, (start, end) in zip([None, *document.sections], pairwise(starts), strict=True):
        text, heading = document.content[start:end].strip(), ""
        if section and section.title:
            level = min(max(section.level, 1), 6)
            heading = f"<h{level}>{escape(section.title)}</h{level}>"
            first, _, rest = text.partition("\n")
            text = rest if first.split() == section.title.split() else text
        lines = escape(text).replace("\n\n", "<p>").replace("\n", "<br>")
        yield section, printable(turbohtml.parse(f"{heading}<p>{lines}").to_markdown())


def _from_html(parser: HtmlParser, content: Content) -> Iterator[tuple[Section | None, str]]:
    html, base, sections = _marked_html(parser, content)
    tree = turbohtml.parse(html, positions=False)
    prepare(tree, base)
    markdown = printable(tree.to_markdown(_OPTIONS))
    # A section starts with the line of its mark, which may begin with a bullet.
    pieces = _MARK.split(markdown)
    section, text = None, pieces[0]
    for number, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        done, _, line_start = text.rpartition("\n")
        yield section, done.strip("\n")
        section, text = sections[int(number)], line_start + piece
    yield section, text.strip("\n")


def _marked_html(parser: HtmlParser, content: Content) -> tuple[str, str, list[Section]]:
    """Return the main content with a mark before each section, its base URL, and the sections."""
    roots, base = parser.main_content(content)
    headings = read_headings(
        [node for root in roots for node in root.iter_elements(HEADINGS, include_self=True)]
    )
    for number, heading in enumerate(headings):
        # A block of code must stay in one piece, and a mark before a root would be outside the content.
        if not has_ancestor(heading.node, "pre, listing") and heading.node not in roots:
            heading.node.insert_before(Text(f"{_MARK_START}{number}{_MARK_END}"))
    html = "".join(f"<div>{root.html}</div>" for root in roots)
    for separator in _LEFT_OUT:
        html = html.replace(separator, "")
    html = html.replace(_MARK_START, f"<div {SECTION_START}>{_MARK_START}").replace(
        _MARK_END, f"{_MARK_END}</div>"
    )
    html = html.replace("&nbsp;", " ")  # the converter would keep it as an entity
    return html, base, [Section(0, it.level, it.title, it.anchor) for it in headings]
