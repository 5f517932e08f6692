"""The contents of each searchable field. They are the same in every backend."""

import re
from functools import lru_cache
from math import log1p
from urllib.parse import unquote, urlsplit
from zlib import crc32

from indexer.access import access_keyword
from indexer.document import Document
from indexer.query.analysis import exact_key
from indexer.query.clauses import KeywordField, NameField, TextField
from indexer.query.weights import INLINKS, LINK_SCORE, LISTING, TIE_BREAK
from indexer.query.word_parts import camel_case_parts, compound_endings

URL_HASH_BITS = 24

# Matches a short line of text, or its start up to a bracket or a tab: usually a term in a table or list, or a
# function's name. Dots, hyphens and underscores are the only ASCII punctuation allowed. A line that ends in a
# full stop or has many words is part of a sentence, and is skipped.
_LABEL = re.compile(r"\n([^\n\t!-,/:-@\[-^`{-~]{1,60}+)(?<!\.)(?=[(\n\t])")
_LABEL_WORDS = 4
_LONGEST_MEMBER_TITLE = 200


def texts(document: Document) -> dict[TextField, list[str]]:
    """Return the values of each text field. A phrase does not match across two values."""
    text = f"{document.title}\n{document.content}"
    defined = [section.title for section in document.sections if not section.is_heading]
    return {
        "title": [document.title],
        "headings": document.headings,
        "anchor": document.anchor,
        "url": [unquote(url.partition("://")[2]) for url in (document.url, *document.aliases)],
        "meta": [text for text in (document.description, document.author, *document.fields.values()) if text],
        "content": [document.content],
        "definitions": ["\n".join([title.partition("(")[0] for title in defined])],
        "aside": [document.aside],
        "parts": [camel_case_parts(text)],
        "compounds": [compound_endings(text, document.lang)],
    }


def names(document: Document) -> dict[NameField, str]:
    """Return the exact-match keys, which show when a whole title, heading or anchor equals the query."""
    # Each label once, since their field's scores ignore frequency.
    labels = [it for it in dict.fromkeys(_LABEL.findall(document.content)) if it.count(" ") < _LABEL_WORDS]
    return {
        "title_name": exact_key([document.title]),
        "headings_name": exact_key(document.headings),
        "anchor_name": exact_key(document.anchor),
        "content_name": exact_key(labels),
        "section_name": exact_key([name for it in document.sections for name in (it.title, it.anchor)]),
    }


def keywords(document: Document) -> dict[KeywordField, list[str]]:
    sites = set(_sites(document.host))
    for url in document.aliases:
        sites.update(_sites(urlsplit(url).hostname or ""))
    return {
        "id": [document.id],
        "site": sorted(sites),
        "host": [document.host],
        "type": [name.lower() for name in document.type],
        "filetype": [document.filetype],
        "lang": [document.lang],
        "access": [access_keyword(document.access)],
        "address": [document.url, *document.aliases],
        "group": [document.group] if document.group else [],
    }


@lru_cache(maxsize=1024)
def _sites(host: str) -> tuple[str, ...]:
    labels = host.split(".")
    is_address = labels[-1].isdigit()
    return tuple(".".join(labels[start:]) for start in range(1 if is_address else len(labels)))


def member_line(document: Document) -> str:
    """Return what a list of a group's members shows of a page, so that the list loads no documents."""
    title = document.title[:_LONGEST_MEMBER_TITLE]
    current = "current" if document.is_current else ""
    return "\0".join(
        [document.group, document.id, document.lang, current, document.host, document.url, title]
    )


def from_member_line(line: str) -> Document:
    group, id, lang, current, host, url, title = line.split("\0", 6)
    return Document(url, host, title, id=id, group=group, lang=lang, is_current=bool(current))


def page_factor(document: Document) -> float:
    """Return the multiplier of a page's score, which is the same for every query."""
    return link_factor(document) * (LISTING if document.is_listing else 1) * document.site_boost


def link_factor(document: Document) -> float:
    """Return 1, plus a bonus for a page's link score and inlinks."""
    links = LINK_SCORE * log1p(max(document.boost, 0)) + INLINKS * document.inlinks.bit_length()
    # An index breaks ties by storage order, which varies. The URL's hash breaks most of them first.
    return (1 + links) * (1 + TIE_BREAK * url_hash(document) / (1 << URL_HASH_BITS))


def url_hash(document: Document) -> int:
    return crc32(document.url.encode()) % (1 << URL_HASH_BITS)
