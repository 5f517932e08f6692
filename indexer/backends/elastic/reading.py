"""Search the index."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NamedTuple, get_args

from indexer.backends.base import MOST_MEMBERS, Description, Matches, NoIndexError, Search, Statistics
from indexer.backends.chunks import content_words
from indexer.backends.counting import count_hits, facet_counts, group_aggregations
from indexer.backends.elastic.alias import Alias
from indexer.backends.elastic.analyzers import language_of
from indexer.backends.elastic.errors import ServerError
from indexer.backends.elastic.hits import HIT_COLUMNS, IS_LONG, columns, fetch_documents
from indexer.backends.elastic.mapping import (
    HIT_KEY,
    MEMBER,
    OWN_FIELDS,
    SHOWN_FIELDS,
    from_source,
    path,
    properties,
    unpacked,
)
from indexer.backends.elastic.multi_search import search_each
from indexer.backends.elastic.scan import EVERYTHING, scan_documents, term
from indexer.backends.elastic.server import Json
from indexer.backends.elastic.translate import ElasticTranslator
from indexer.document import Document
from indexer.query.analysis import words
from indexer.query.clauses import (
    Bool,
    Clause,
    Equals,
    Everything,
    Leaf,
    Match,
    Prefix,
    TextField,
    without_boosts,
)
from indexer.query.fields import from_member_line, texts
from indexer.query.weights import OWN_LANGUAGE

_ORDERS = {"score": {"_score": {"order": "desc"}}, "newest": {"date": "desc"}, "oldest": {"date": "asc"}}
_PAGE_FACTOR = {"field_value_factor": {"field": path("link_factor")}}
# Use term statistics from all shards, so that a page's score does not depend on its shard.
_EXACT_SCORES = "dfs_query_then_fetch"
_HAS_GROUP = {"exists": {"field": "group"}}
_MOST_LANGUAGE_CODES = 300
# The server cannot list a text field's terms, so candidates are taken from sample pages and counted.
_SAMPLED_PAGES = 30
_SPARE_CANDIDATES = 16
_MOST_CANDIDATES = 500
_MADE_FROM = {
    "meta": ["description", "author", "fields"],
    "definitions": ["sections"],
    "parts": ["title", "content"],
    "compounds": ["title", "content", "lang"],
}


class _Summary(NamedTuple):
    pages: int
    codes: Sequence[str]  # of languages, most common first
    has_long_texts: bool
    has_groups: bool

    @property
    def languages(self) -> Sequence[str]:
        return list(dict.fromkeys(map(language_of, self.codes)))


class ElasticReader:
    def __init__(self, alias: Alias) -> None:
        self._alias = alias
        self._is_verified = False

    def search(self, search: Search) -> Matches:
        by_score = search.sort == "score" and search.limit > 0
        summary = cache(self._summary)
        clause = search.query if by_score else without_boosts(search.query)
        query = ElasticTranslator(clause, lambda: summary().languages).query(clause)
        if by_score:
            own = (
                [{"filter": term("lang", search.language), "weight": OWN_LANGUAGE}] if search.language else []
            )
            query = {"function_score": {"query": query, "functions": [_PAGE_FACTOR, *own]}}
        body: Json = {
            "query": query,
            "from": search.offset if search.limit else 0,
            "size": search.limit,
            "sort": [_ORDERS[search.sort], {"url": "asc"}, {"id": "asc"}],
            "track_total_hits": True,
            "aggregations": {facet: _top_values(facet, search.facet_values + 1) for facet in search.facets},
        }
        collapse = search.collapse and summary().has_groups
        if collapse:
            body["collapse"] = {"field": HIT_KEY}
            by_group = group_aggregations("group")
            # At the top level, OpenSearch tries to prune the count of groups, and takes five times as long.
            body["aggregations"] = {"hits": {"filter": _HAS_GROUP, "aggregations": by_group}} | {
                facet: asked | {"aggregations": by_group} for facet, asked in body["aggregations"].items()
            }
        has_long_texts = search.limit > 0 and summary().has_long_texts
        answer, found = self._find(body, clause, SHOWN_FIELDS, has_long_texts, search_type=_EXACT_SCORES)
        counts = answer.get("aggregations", {})
        return Matches(
            count_hits(answer["hits"]["total"]["value"], counts.get("hits", {})),
            [(hit["sort"][0] if by_score else 0.0, document) for hit, document in found],
            {facet: facet_counts(counts[facet], search.facet_values) for facet in search.facets},
        )

    def get(self, id: str) -> Document | None:
        hits = _hits(self._search({"query": term("id", id), "_source": {"includes": OWN_FIELDS}}))
        return from_source(hits[0]["_source"]) if hits else None

    def documents(self) -> Iterator[Document]:
        with self._existing():
            yield from scan_documents(self._alias.server, self._alias.name, EVERYTHING)

    def scores(self, leaves: Sequence[Leaf], id: str) -> list[float | None]:
        translator = ElasticTranslator(Bool(must=tuple(leaves)), self._languages)
        queries = ({"bool": {"must": [translator.query(it)], "filter": [term("id", id)]}} for it in leaves)
        bodies = [{"query": query, "stored_fields": "_none_"} for query in queries]
        answers = self._search_each(bodies, search_type=_EXACT_SCORES)
        return [next((hit["_score"] for hit in _hits(answer)), None) for answer in answers]

    def matching(self, clauses: Sequence[Clause], ids: Sequence[str]) -> list[set[str]]:
        translator = ElasticTranslator(Bool(must=tuple(clauses)), self._languages)
        each = {
            str(number): {
                "filter": translator.query(without_boosts(it)),
                "aggregations": {"ids": _top_values("id", len(ids))},
            }
            for number, it in enumerate(clauses)
        }
        answer = self._search({"query": {"terms": {"id": list(ids)}}, "size": 0, "aggregations": each})
        return [{bucket["key"] for bucket in answer["aggregations"][it]["ids"]["buckets"]} for it in each]

    def members(self, groups: Sequence[str], within: Clause) -> list[Document]:
        query = self._query(Bool(must=(Equals("group", tuple(groups)), within)))
        answer = self._search({"query": query, "size": MOST_MEMBERS, **columns(MEMBER)})
        return [from_member_line(unpacked(hit["fields"][MEMBER][0])) for hit in _hits(answer)]

    def statistics(self, words: Sequence[str]) -> Statistics:
        summary, counts = self._summary(), {}
        if words:
            forms = {word: Match("content", (word,), stemmed=True) for word in words}
            translator = ElasticTranslator(Bool(must=tuple(forms.values())), lambda: summary.languages)
            each = {"filters": {"filters": {word: translator.query(it) for word, it in forms.items()}}}
            buckets = self._search({"size": 0, "aggregations": {"words": each}})["aggregations"]["words"][
                "buckets"
            ]
            counts = {word: bucket["doc_count"] for word, bucket in buckets.items()}
        return Statistics(summary.pages, [code for code in summary.codes if code], counts)

    def terms(self, field: str, prefix: str, limit: int, within: Clause | None) -> list[tuple[str, int]]:
        within = without_boosts(within or Everything())
        if field in get_args(TextField):
            return self._words(field, prefix, limit, within)  # type: ignore[arg-type]
        escaped = "".join(it if it.isalnum() else f"\\{it}" for it in prefix)
        # With `.*`, OpenSearch 2.19 uses an optimisation that fails if all values sort before the prefix.
        values = _top_values(field, limit + 1, include=escaped + ".{0,}")
        answer = self._search({"query": self._query(within), "size": 0, "aggregations": {"values": values}})
        return _counts(answer, "values")[:limit]

    def describe(self) -> Description:
        count = self.search(Search(Everything(), limit=0)).total
        kinds = {name: field["type"] for name, field in properties().items() if "type" in field}
        return Description(self._alias.location, count, self._alias.size(), kinds)

    def _words(self, field: TextField, prefix: str, limit: int, within: Clause) -> list[tuple[str, int]]:
        clause = Bool(must=(within, Prefix(field, (prefix,)))) if prefix else within
        query = self._query(clause)
        stored = _MADE_FROM.get(field, [field])
        # Ids are hashes, so sorting by id gives an unbiased and repeatable sample.
        sample = {"query": query, "size": _SAMPLED_PAGES, "sort": [{"id": "asc"}], "track_total_hits": False}
        fields = ["id", "url", "tstamp", "date", *stored]
        seen: Counter[str] = Counter()
        has_long_texts = field not in ("anchor", "headings") and self._summary().has_long_texts
        for _, document in self._find(sample, clause, fields, has_long_texts)[1]:
            text = "\n".join(texts(document)[field])
            seen.update(sorted(word for word in set(words(text)) if word.startswith(prefix)))
        candidates = seen.most_common(min(limit + _SPARE_CANDIDATES, _MOST_CANDIDATES))
        if not candidates:
            return []
        each = {"filters": {"filters": {word: term(path(field), word) for word, _ in candidates}}}
        answer = self._search({"query": query, "size": 0, "aggregations": {"words": each}})
        counts = [(word, it["doc_count"]) for word, it in answer["aggregations"]["words"]["buckets"].items()]
        return sorted((it for it in counts if it[1]), key=lambda it: (-it[1], it[0]))[:limit]

    def _find(
        self, body: Json, clause: Clause, fields: list[str], has_long_texts: bool, **options: Any
    ) -> tuple[Json, list[tuple[Json, Document]]]:
        """Return the response, and each hit with its document. Long texts need extra requests."""
        if not has_long_texts:
            answer = self._search(body | {"_source": {"includes": fields}}, **options)
            return answer, [(hit, from_source(hit["_source"])) for hit in _hits(answer)]
        answer = self._search(body | columns(*HIT_COLUMNS), **options)
        sought = content_words(clause) if "content" in fields else []
        return answer, fetch_documents(self._search_each, _hits(answer), fields, sought)

    def _query(self, clause: Clause) -> Json:
        return ElasticTranslator(clause, self._languages).query(clause)

    def _languages(self) -> Sequence[str]:
        return self._summary().languages

    def _summary(self) -> _Summary:
        """The server caches this response until the index changes."""
        asked = {
            "codes": _top_values("lang", _MOST_LANGUAGE_CODES),
            "long": {"filter": IS_LONG},
            "grouped": {"filter": _HAS_GROUP},
        }
        answer = self._search({"size": 0, "track_total_hits": True, "aggregations": asked})
        found = answer["aggregations"]
        codes = [bucket["key"] for bucket in found["codes"]["buckets"]]
        has_long_texts, has_groups = (found[name]["doc_count"] > 0 for name in ("long", "grouped"))
        return _Summary(answer["hits"]["total"]["value"], codes, has_long_texts, has_groups)

    def _search(self, body: Json, **options: Any) -> Json:
        return self._search_each([body], **options)[0]

    def _search_each(self, bodies: list[Json], **options: Any) -> list[Json]:
        send = partial(search_each, self._alias.server, self._alias.name, bodies, **options)
        with self._existing():
            try:
                return send()
            except ServerError as error:
                if error.http_status not in (404, 500):
                    raise
                # A rebuild may have deleted the index during the search, so retry once.
                return send()

    @contextmanager
    def _existing(self) -> Iterator[None]:
        self._is_verified = self._is_verified or self._alias.current() is not None
        try:
            if self._is_verified:
                yield
                return
        except ServerError as error:
            if error.kind != "index_not_found_exception":
                raise
            self._is_verified = False
        raise NoIndexError(
            f"There is no index at {self._alias.location}. "
            "Make one with `cobnut crawl` or `cobnut index`, with the same --index."
        )


def _top_values(field: str, size: int, **options: str) -> Json:
    return {"terms": {"field": path(field), "size": size, **options}}


def _counts(answer: Json, name: str) -> list[tuple[str, int]]:
    return [(it["key"], it["doc_count"]) for it in answer["aggregations"][name]["buckets"] if it["key"]]


def _hits(answer: Json) -> list[Json]:
    hits: list[Json] = answer["hits"]["hits"]
    return hits
