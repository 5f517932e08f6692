"""The Tantivy schema, and the conversion of documents to and from it."""

from functools import cache, lru_cache
from hashlib import blake2b
from math import floor, log
from typing import get_args

import tantivy
from msgspec import Struct, msgpack

from indexer.backends.base import Facet, Held
from indexer.backends.chunks import LONG_TEXT, shortened
from indexer.document import Document
from indexer.query.analysis import BREAK, prepare
from indexer.query.clauses import KeywordField, NameField, TextField
from indexer.query.fields import URL_HASH_BITS, keywords, member_line, names, page_factor, texts, url_hash

#: Increase this when the schema, analysis or page factor changes. The next write rebuilds the index.
FORMAT = 2
#: The oldest format that can still be read. Format 1 stored long texts whole, not in chunks.
OLDEST_FORMAT = 1

# Prefix of the `held` term that records a long text's key. Other `held` terms start with a hex digit.
_TEXT_KEY = "text:"
#: The fields that format 1 lacks. They come last in the schema, so the others have the same numbers in both.
ADDED_FIELDS = ("definitions", "aside", "parts", "compounds", "section_name", "group", "address")
#: A URL is indexed with this many of the folders that contain it.
FOLDER_DEPTH = 6

# Tantivy can multiply a score only by 1 to 127. So a page's factor is stored as such a weight and a tier, and
# queries multiply by the tier's scale. Tier 0 has the factors from 1/4 to 16, which are nearly all.
_TIER_RANGE, _LEAST_OF_TIER_0 = 64, 0.25
_LEAST_FACTOR = 1e-6

KINDS = {
    **dict.fromkeys(get_args(TextField), "text"),
    **dict.fromkeys(get_args(NameField), "name"),
    **dict.fromkeys(get_args(KeywordField), "keyword"),
    "date": "date",
}


class Summary(Struct, gc=False):
    """The fields of a document that finding duplicates needs."""

    id: str
    url: str
    digest: str
    tstamp: int
    boost: float
    access: str = ""
    is_current: bool = True


_decode_summary = msgpack.Decoder(Summary).decode
_encode = msgpack.Encoder().encode
_decode = msgpack.Decoder(Document).decode


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for field in (*KINDS, "crawl", "held"):
        if field not in (*ADDED_FIELDS, "date"):
            _add_field(builder, field)
    builder.add_integer_field("date", fast=True)
    builder.add_integer_field("order", indexed=True, fast=True)
    builder.add_float_field("weight", fast=True)
    builder.add_bytes_field("stored", stored=True)
    for field in (*ADDED_FIELDS, "folder", "member", "tier"):
        _add_field(builder, field)
    builder.add_integer_field("group_number", fast=True)
    builder.add_integer_field("lang_number", fast=True)
    return builder.build()


def _add_field(builder: tantivy.SchemaBuilder, field: str) -> None:
    match KINDS.get(field):
        case "text" if field not in ("parts", "compounds"):
            builder.add_text_field(field, tokenizer_name="words")
        case "text" | "name":
            builder.add_text_field(field, tokenizer_name="words", index_option="freq")
        case _:
            is_facet = field in get_args(Facet)
            builder.add_text_field(field, fast=is_facet, tokenizer_name="raw", index_option="basic")


@lru_cache(maxsize=1024)
def number_of(value: str) -> int:
    """Return a hash to store in place of a text, since Tantivy can return only numbers for many hits."""
    return int.from_bytes(blake2b(value.encode(), digest_size=6).digest())


def to_tantivy(document: Document, text_key: str | None) -> tantivy.Document:
    """`text_key` names a long text's chunks. Raise `ValueError` for a document that cannot be indexed."""
    entry = tantivy.Document()
    add = entry.add_text
    if text_key:
        add("content", key_word(text_key))
    for field, values in texts(document).items():
        if len(values) == 1:
            if values[0]:
                add(field, prepare(values[0]))
        elif values:
            # A page can have hundreds of headings and anchors. One check of them all is usually enough.
            is_plain = prepare(joined := "\n".join(values)) == joined
            for value in values if is_plain else map(prepare, values):
                add(field, value)
    for name_field, lines in names(document).items():
        if lines:
            add(name_field, lines)
    for keyword_field, values in keywords(document).items():
        for value in values:
            add(keyword_field, value)
    add("crawl", document.crawl)
    folders = _folders(document.url)
    for folder in set(folders).union(*map(_folders, document.aliases)) if document.aliases else folders:
        add("folder", folder)
    entry.add_integer("lang_number", number_of(document.lang))
    if document.group:
        entry.add_integer("group_number", number_of(document.group))
        add("member", member_line(document))

    tie = url_hash(document)
    entry.add_integer("date", document.date)
    entry.add_integer("order", (document.date // 1_000_000 << URL_HASH_BITS) + tie)  # by date, with no ties
    factor = max(page_factor(document), _LEAST_FACTOR)
    tier = floor(log(factor / _LEAST_OF_TIER_0, _TIER_RANGE))
    add("tier", str(tier))
    entry.add_float("weight", 2 ** (factor / scale_of(tier)) - 2)  # Tantivy multiplies by log2(2 + weight)
    add("held", f"{tie:06x}\0{document.id}\0{document.fingerprint}\0{document.url}")
    entry.add_bytes("stored", _encode(shortened(document, LONG_TEXT) if text_key else document))
    if text_key:
        entry.add_bytes("stored", text_key.encode())
        add("held", _TEXT_KEY + text_key)
    return entry


def scale_of(tier: int) -> float:
    return _LEAST_OF_TIER_0 * float(_TIER_RANGE) ** tier


def _folders(url: str) -> list[str]:
    parts = url.split("/", FOLDER_DEPTH + 2)
    return ["/".join(parts[:end]) + "/" for end in range(3, len(parts))]


def from_tantivy(entry: tantivy.Document) -> tuple[Document, str | None]:
    """Return the stored document and, if its text is stored in chunks, their key."""
    stored, *text_key = entry["stored"]
    return _decode(stored), text_key[0].decode() if text_key else None


def summary_of(entry: tantivy.Document) -> Summary:
    return _decode_summary(entry["stored"][0])


def key_word(text_key: str) -> str:
    """Return the marker word that starts a long text, for `WordLocator`. Queries will not contain it."""
    return BREAK + text_key


def has_long_texts(searcher: tantivy.Searcher) -> bool:
    return bool(searcher.terms_with_prefix("held", _TEXT_KEY, limit=1))


def text_keys(searcher: tantivy.Searcher) -> set[str]:
    """Return the keys of the long texts of the documents that are not deleted."""
    terms = searcher.terms_with_prefix("held", _TEXT_KEY, tantivy.Query.all_query())
    return {term.removeprefix(_TEXT_KEY) for term, _ in terms}


def parse_held_term(term: str) -> Held:
    """Decode a `held` term. These terms let a sync list documents without loading any stored text."""
    _, id, fingerprint, url = term.split("\0", 3)
    return Held(id, url, fingerprint)


def held_terms(searcher: tantivy.Searcher, url: str) -> list[str]:
    terms = searcher.terms_with_prefix("held", f"{url_hash(Document(url)):06x}\0")
    return [term for term, _ in terms if parse_held_term(term).url == url]


def held_prefixes(documents: int) -> list[str]:
    """Return prefixes that split the `held` terms into batches. Each costs a pass over all documents."""
    digits = next(digits for digits in range(1, 7) if documents <= 50_000 * 16**digits)
    return [f"{number:0{digits}x}" for number in range(16**digits)]


def tie_of(order: int) -> int:
    """Return the URL's hash from a value of the `order` field."""
    return order % (1 << URL_HASH_BITS)
