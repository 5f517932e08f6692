"""Read a snapshot: one commit of the index."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from tantivy import DocAddress, Index, Occur, Query, Searcher

from indexer.backends.base import MOST_MEMBERS, Facet, Held, Matches, Search, Statistics
from indexer.backends.chunks import BEST_CHUNKS, content_words, with_chunks
from indexer.backends.counting import facet_counts, group_aggregations
from indexer.backends.embedded import chunk_index
from indexer.backends.embedded.schema import (
    Summary,
    from_tantivy,
    has_long_texts,
    held_prefixes,
    parse_held_term,
    schema,
    summary_of,
)
from indexer.backends.embedded.top_hits import TopHits
from indexer.backends.embedded.translate import TantivyTranslator
from indexer.backends.embedded.word_forms import FormFinder
from indexer.backends.embedded.word_locator import WordLocator
from indexer.document import Document
from indexer.query.clauses import Bool, Clause, Equals, Leaf, without_boosts
from indexer.query.fields import from_member_line


class Snapshot:
    def __init__(self, generation: Path) -> None:
        self._searcher = _open_searcher(generation)
        is_format_1 = b'"section_name"' not in (generation / "meta.json").read_bytes()
        self._finder = FormFinder(self._searcher)
        self._translate = TantivyTranslator(self._searcher, self._finder, is_format_1=is_format_1).query
        self._locator = WordLocator(self._searcher, self._finder)
        self._languages = [code for code, _ in self._searcher.terms_with_prefix("lang", "") if code]
        self._top = TopHits(self._searcher, self._translate, is_format_1=is_format_1)
        self.has_chunks = has_long_texts(self._searcher)
        if self.has_chunks:
            self._chunks = chunk_index.ChunkReader(_open_searcher(generation / chunk_index.FOLDER))
        self.count = self._searcher.num_docs

    def search(self, search: Search) -> Matches:
        total, hits = self._top.find(search)
        documents = [(score, self._hit(address, search.query)) for score, address in hits]
        return Matches(total, documents, self._facets(search))

    def get(self, id: str) -> Document | None:
        hits = self._searcher.search(self._translate(Equals("id", (id,))), 1, count=False).hits
        return self._document(hits[0][1]) if hits else None

    def scores(self, leaves: Sequence[Leaf], id: str) -> list[float | None]:
        queries = (self._translate(Bool(must=(Equals("id", (id,)), leaf))) for leaf in leaves)
        found = (self._searcher.search(query, 1, count=False).hits for query in queries)
        return [hits[0][0] if hits else None for hits in found]

    def matching(self, clauses: Sequence[Clause], ids: Sequence[str]) -> list[set[str]]:
        # Each document scores its own index in `ids`, so none has to be loaded.
        each = (Query.term_query(schema(), "id", id, "basic") for id in ids)
        numbered = Query.boolean_query(
            [(Occur.Should, Query.const_score_query(it, n)) for n, it in enumerate(each)]
        )
        queries = (numbered.and_must_match(Query.const_score_query(self._matching(it), 0)) for it in clauses)
        found = (self._searcher.search(query, len(ids), count=False).hits for query in queries)
        return [{ids[round(score)] for score, _ in hits} for hits in found]

    def members(self, groups: Sequence[str], within: Clause) -> list[Document]:
        allowed = self._matching(Bool(must=(Equals("group", tuple(groups)), within)))
        limit = MOST_MEMBERS // len(groups)
        found = (self._searcher.terms_with_prefix("member", f"{it}\0", allowed, limit) for it in groups)
        return [from_member_line(line) for lines in found for line, _ in lines]

    def statistics(self, words: Sequence[str]) -> Statistics:
        forms = {word: self._finder.forms("content", word).values() for word in words}
        counts = {word: max((max(it.values()) for it in found), default=0) for word, found in forms.items()}
        return Statistics(self.count, self._languages, counts)

    def terms(self, field: str, prefix: str, limit: int, within: Clause | None) -> list[tuple[str, int]]:
        # Without a filter, Tantivy would count deleted documents too.
        query = self._matching(within) if within else Query.all_query()
        return self._searcher.terms_with_prefix(field, prefix, query, limit)

    def held(self, crawl: str | None) -> Iterator[Held]:
        query = Query.all_query() if crawl is None else Query.term_query(schema(), "crawl", crawl, "basic")
        for prefix in held_prefixes(self.count):
            for term, _ in self._searcher.terms_with_prefix("held", prefix, query):
                yield parse_held_term(term)

    def documents(self, but_crawl: str | None) -> Iterator[Document]:
        return map(self._document, self._addresses(held_prefixes(self.count), but_crawl))

    def summaries(self, prefixes: Sequence[str]) -> Iterator[Summary]:
        return (summary_of(self._searcher.doc(it)) for it in self._addresses(prefixes, None))

    def _addresses(self, prefixes: Sequence[str], but_crawl: str | None) -> Iterator[DocAddress]:
        for prefix in prefixes:
            batch = Query.regex_query(schema(), "held", f"{prefix}(?s:.*)")
            if but_crawl is not None:
                batch = batch.and_must_not_match(Query.term_query(schema(), "crawl", but_crawl, "basic"))
            if size := self._top.count(batch):
                for _, address in self._searcher.search(batch, size, order_by_field="order").hits:
                    yield address

    def _matching(self, clause: Clause) -> Query:
        return self._translate(without_boosts(clause))

    def _facets(self, search: Search) -> dict[Facet, dict[str, int]]:
        if not search.facets:
            return {}
        inner = (
            {"aggs": group_aggregations("group_number")} if search.collapse and self._top.has_groups else {}
        )
        asked = {
            it: {"terms": {"field": it, "size": search.facet_values + 1}, **inner} for it in search.facets
        }
        answer = self._searcher.aggregate(self._matching(search.query), asked)
        return {facet: facet_counts(answer[facet], search.facet_values) for facet in search.facets}

    def _document(self, address: DocAddress) -> Document:
        document, text_key = from_tantivy(self._searcher.doc(address))
        return self._chunks.whole(text_key, document) if text_key else document

    def _hit(self, address: DocAddress, query: Clause) -> Document:
        document, text_key = from_tantivy(self._searcher.doc(address))
        if not text_key:
            return document
        positions = islice(
            self._locator.positions(text_key, document.content, content_words(query)), BEST_CHUNKS
        )
        return with_chunks(
            document, (chunk for it in positions for chunk in self._chunks.around(text_key, it))
        )


def _open_searcher(generation: Path) -> Searcher:
    if os.access(generation, os.W_OK):
        index = Index.open(str(generation))
        index.config_reader("manual")
        return index.searcher()

    # Tantivy creates a lock file even to read, so open a read-only index through temporary symlinks.
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as links:
        for file in generation.iterdir():
            if not file.name.startswith("."):
                Path(links, file.name).symlink_to(file.absolute())
        return _open_searcher(Path(links))
