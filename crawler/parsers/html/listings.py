"""Recognise a page that mainly leads to other pages: an index, an archive, a category, search results."""

import re
from itertools import pairwise
from operator import itemgetter

from crawler.parsers.html.layout import BREAK
from crawler.parsers.html.reading import Reading
from crawler.parsers.html.sections import TERM_LEVEL, Heading
from crawler.parsers.links import Links
from crawler.records import Parse

MIN_LINKS = 5
MAX_EXCERPT = 600  # characters
MAX_OWN_TEXT = 1500  # characters; a page with more text of its own is worth finding for itself

_LISTING_TYPE = re.compile('"(?:Collection|SearchResults)Page"')
_ARTICLE_TYPE = re.compile('Article"|Posting"')


def read_listing(
    reading: Reading, headings: list[Heading], anchors: list[tuple[str, str]], json_ld: str
) -> None:
    """Set `is_listing` if the page is one at any address, and otherwise note its possible teasers.

    `headings` are those of the page's sections, and `anchors` its links, as (href, text).
    """
    parse = reading.parse
    # A link around several blocks has a line for each.
    link_texts = set(map(itemgetter(1), anchors))
    if BREAK in "".join(link_texts):
        link_texts = set(map(str.strip, BREAK.join(link_texts).split(BREAK)))
    link_texts.discard("")
    says_so = bool(_LISTING_TYPE.search(json_ld)) and not _ARTICLE_TYPE.search(json_ld)
    parse.is_listing = says_so or _is_mostly_links(parse.text, link_texts)
    if not parse.is_listing:
        reading.teasers = _linked_sections(parse, headings, link_texts)


def _is_mostly_links(text: str, link_texts: set[str]) -> bool:
    if 4 * sum(map(len, link_texts)) < len(text):  # saves a pass over most pages
        return False
    lines = text.split("\n")
    linked = list(filter(link_texts.__contains__, lines))
    size = sum(map(len, linked))
    own = len(text) - len(lines) - size
    return len(linked) >= MIN_LINKS and size > own and (own < MAX_OWN_TEXT or size > 4 * own)


def _linked_sections(parse: Parse, headings: list[Heading], link_texts: set[str]) -> list[tuple[str, int]]:
    """Return the href and size of each section whose heading is a link, if those are most of the text."""
    if link_texts.isdisjoint(parse.section_titles):
        return []
    spans = pairwise([*parse.section_starts, len(parse.text)])
    linked = [
        (heading, end - start)
        for heading, (start, end) in zip(headings, spans, strict=True)
        if heading.level < TERM_LEVEL and heading.title in link_texts
    ]
    if 2 * sum(size for _, size in linked) <= len(parse.text):
        return []
    return [(href, size) for heading, size in linked if (href := _href_of(heading)) is not None]


def _href_of(heading: Heading) -> str | None:
    link = heading.node.select_one("a[href]") or heading.node.closest("a[href]")
    return link.attr("href") if link else None


def is_mostly_teasers(reading: Reading, links: Links) -> bool:
    """A teaser is a section whose heading is a link to another page of the site."""
    parse = reading.parse
    sizes = [size for href, size in reading.teasers if links.is_within_site(href)]
    own = len(parse.text) - sum(sizes)
    # One such heading may be a post's link to its own permanent address, unless only an excerpt follows.
    if len(sizes) == 1 and (parse.canonical or sizes[0] > MAX_EXCERPT):
        return False
    return sum(sizes) > own and (own < MAX_OWN_TEXT or sum(sizes) > 4 * own)
