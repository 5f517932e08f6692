"""Fetch the documents for a search's hits, without making the server load the `_source` of long ones."""

from collections.abc import Callable, Sequence

from indexer.backends.chunks import BEST_CHUNKS, with_chunks
from indexer.backends.elastic.analyzers import language_of
from indexer.backends.elastic.mapping import (
    CHUNKS,
    OUTLINE,
    PREVIEW,
    chunk_path,
    from_outline,
    from_preview,
    from_source,
    path,
)
from indexer.backends.elastic.server import Json
from indexer.document import Document
from indexer.query.clauses import Fuzzy, Match, Prefix

IS_LONG: Json = {"exists": {"field": PREVIEW}}

_ACCESS = path("access")
HIT_COLUMNS = ("id", _ACCESS, PREVIEW)

#: Sends search requests together, and returns their responses.
Send = Callable[[list[Json]], list[Json]]


def columns(*fields: str) -> Json:
    """Return the request options that read these fields from doc values, and no stored fields."""
    return {"stored_fields": "_none_", "docvalue_fields": [{"field": field} for field in fields]}


def fetch_documents(
    send: Send, hits: list[Json], fields: list[str], words: Sequence[Match | Prefix | Fuzzy]
) -> list[tuple[Json, Document]]:
    """Pair each hit with its document, in one round trip. Hits must have the doc values `HIT_COLUMNS`."""
    ids = [hit["fields"]["id"][0] for hit in hits]
    previews = [from_preview(it) for hit in hits for it in hit["fields"].get(PREVIEW, ())]
    documents = {preview.id: preview for preview in previews}
    # A document may have been given an access label since the search. The hits' own labels are safe to show.
    labels = sorted({label for hit in hits for label in hit["fields"].get(_ACCESS, ())})

    def among(chosen: list[str], **parts: list[Json]) -> Json:
        visible = [{"terms": {"id": chosen}}, {"terms": {_ACCESS: labels}}]
        return {"query": {"bool": {"filter": visible, **parts}}, "size": len(chosen)}

    requests: dict[str | None, Json] = {}  # by the field with the chunks; None for whole documents
    if short := [id for id in ids if id not in documents]:
        requests[None] = among(short, must_not=[IS_LONG]) | {"_source": {"includes": fields}}
    for language in {language_of(preview.lang) for preview in previews if words}:
        long = [preview.id for preview in previews if language_of(preview.lang) == language]
        chunks = _best_chunks(chunk_path(language), words)
        requests[chunk_path(language)] = among(long, must=[chunks]) | columns("id")

    for field, response in zip(requests, send(list(requests.values())), strict=True):
        for hit in response["hits"]["hits"]:
            if field is None:
                documents[hit["_source"]["id"]] = from_source(hit["_source"])
                continue
            id = hit["fields"]["id"][0]
            values = (chunk["fields"] for chunk in hit["inner_hits"][CHUNKS]["hits"]["hits"])
            outlined = ((it[field][0], from_outline(it[OUTLINE][0])) for it in values)
            documents[id] = with_chunks(documents[id], outlined)
    return [(hit, documents[id]) for hit, id in zip(hits, ids, strict=True) if id in documents]


def _best_chunks(field: str, words: Sequence[Match | Prefix | Fuzzy]) -> Json:
    any_word = {"bool": {"should": [_word(f"{field}.words", word) for word in words]}}
    wanted = {
        "size": BEST_CHUNKS,
        "_source": False,
        "docvalue_fields": [{"field": field}, {"field": OUTLINE}],
    }
    return {"nested": {"path": CHUNKS, "query": any_word, "score_mode": "max", "inner_hits": wanted}}


def _word(field: str, word: Match | Prefix | Fuzzy) -> Json:
    if isinstance(word, Fuzzy):
        return {
            "match": {field: {"query": word.word, "fuzziness": word.edits, "fuzzy_rewrite": "constant_score"}}
        }
    whole = {"match": {field: {"query": word.words[0]}}}
    if isinstance(word, Match):
        return whole
    # The field contains stems, and a prefix may be longer than its word's stem.
    return {"bool": {"should": [whole, {"prefix": {field: {"value": word.words[0]}}}]}}
