"""What each searchable field holds. Every backend indexes the same."""

from math import log1p
from urllib.parse import unquote

from indexer.document import Document
from indexer.query.clauses import KeywordField, NameField, TextField

#: The `access` keyword of a page that needs no label. A label is indexed with `access_keyword`.
PUBLIC = "public"

#: The text field whose values each name field holds, after `analysis.names`.
NAME_SOURCES: dict[NameField, TextField] = {
    "title_name": "title",
    "headings_name": "headings",
    "anchor_name": "anchor",
}

_LINK_WEIGHT = 0.05


def texts(document: Document) -> dict[TextField, list[str]]:
    """A phrase does not run from one value into the next."""
    return {
        "title": [document.title],
        "headings": document.headings,
        "anchor": document.anchor,
        "url": [unquote(document.url.partition("://")[2])],
        "meta": [text for text in (document.description, document.author, *document.fields.values()) if text],
        "content": [document.content],
    }


def keywords(document: Document) -> dict[KeywordField, list[str]]:
    labels = document.host.split(".")
    is_address = labels[-1].isdigit()
    return {
        "id": [document.id],
        "site": [".".join(labels[start:]) for start in range(1 if is_address else len(labels))],
        "host": [document.host],
        "type": [name.lower() for name in document.type],
        "filetype": [document.filetype],
        "lang": [document.lang],
        "access": [access_keyword(document.access)],
    }


def access_keyword(label: str) -> str:
    return f"label:{label}" if label else PUBLIC


def link_factor(document: Document) -> float:
    """Return what a page's score is multiplied by: 1, and a little more for its link score."""
    return 1 + _LINK_WEIGHT * log1p(max(document.boost, 0))
