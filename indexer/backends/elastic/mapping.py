"""How a document is laid out on the server: its own fields, and under `search` what is derived from them."""

from dataclasses import fields
from datetime import UTC, datetime, timedelta
from typing import Any, get_args

import msgspec

from indexer.backends.elastic.analyzers import LANGUAGES, language_of
from indexer.document import Document
from indexer.query.clauses import KeywordField, NameField, TextField
from indexer.query.fields import keywords, link_factor, names, texts

#: Raise this when the mapping, the analysis or the link factor changes. The next write rebuilds the index.
FORMAT = 1

OWN_FIELDS = [field.name for field in fields(Document)]
#: These are searched just as the document holds them.
_SEARCHED_AS_IS = frozenset({"title", "headings", "anchor", "content", "id", "host", "filetype", "lang"})
#: These are indexed a second time, by their stems in the page's language.
STEMMED_FIELDS = ("title", "headings", "anchor", "content", "title_name", "headings_name", "anchor_name")

_DATES = ("tstamp", "date")
_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)

#: A longer value is kept, but cannot be filtered by. Past 32 kB, the server would refuse its document.
KEYWORD = {"type": "keyword", "ignore_above": 1024}
NUMBER, DATE = {"type": "long"}, {"type": "date"}
_WHOLE_KEYWORD = {"type": "keyword"}
_TEXT = {"type": "text", "analyzer": "words"}

_encode = msgspec.json.Encoder().encode


def path(field: str) -> str:
    """Return the server's name for a field that clauses name."""
    return field if field in _SEARCHED_AS_IS else f"search.{field}"


def stems_path(field: str, language: str) -> str:
    return f"search.{language}.{field}"


def properties() -> dict[str, Any]:
    searched: dict[str, Any] = {
        **dict.fromkeys(get_args(TextField), _TEXT),
        **dict.fromkeys(get_args(NameField), _unphrased("names")),
        **dict.fromkeys(get_args(KeywordField), KEYWORD),
    }
    stemmed = {
        language: {"properties": dict.fromkeys(STEMMED_FIELDS, _unphrased(f"stems_{language}"))}
        for language in LANGUAGES
    }
    derived = {name: kind for name, kind in searched.items() if name not in _SEARCHED_AS_IS}
    return {
        **{name: kind for name, kind in searched.items() if name in _SEARCHED_AS_IS},
        **dict.fromkeys(("id", "url", "crawl", "fingerprint"), _WHOLE_KEYWORD),
        **dict.fromkeys(("segment", "digest", "type", "content_type", "author", "access"), KEYWORD),
        **dict.fromkeys(_DATES, DATE),
        "title": _TEXT | {"fields": {"keyword": KEYWORD}},
        "description": _TEXT,
        "boost": {"type": "float"},
        "inlinks": NUMBER,
        "size": NUMBER,
        "noarchive": {"type": "boolean"},
        "fields": {"type": "object", "enabled": False},
        "search": {"properties": {**derived, **stemmed, "link_factor": {"type": "float"}}},
    }


def _unphrased(analyzer: str) -> dict[str, str]:
    return {"type": "text", "analyzer": analyzer, "index_options": "freqs"}


def to_source(document: Document) -> bytes:
    """Raise `ValueError` or `OverflowError` for a document that JSON cannot hold."""
    searched: dict[Any, Any] = {**texts(document), **names(document), **keywords(document)}
    derived = {name: value for name, value in searched.items() if name not in _SEARCHED_AS_IS}
    derived[language_of(document.lang)] = {name: searched[name] for name in STEMMED_FIELDS}
    derived["link_factor"] = link_factor(document)
    source = {name: getattr(document, name) for name in OWN_FIELDS}
    source |= {name: _EPOCH + source[name] * _MICROSECOND for name in _DATES}
    return _encode(source | {"search": derived})


def from_source(source: dict[str, Any]) -> Document:
    source |= {name: (datetime.fromisoformat(source[name]) - _EPOCH) // _MICROSECOND for name in _DATES}
    return Document(**source)
