"""How the documents of hits are fetched from an index that has long texts."""

from dataclasses import replace

from indexer.backends.base import Search
from indexer.backends.elastic import reading
from indexer.document import Document
from indexer.query.clauses import Bool, Match
from indexer.query.plan import access_filter

SHORT = Document(id="short", url="http://example.test/short", crawl="c", content="A zebra.", lang="en")
LONG = replace(SHORT, id="long", url="http://example.test/long", content="grass\n" * 40_000 + "A zebra.")
PUBLIC_ZEBRAS = Search(Bool(must=(Match("content", ("zebra",)), *access_filter(frozenset()))))


def test_short_and_long_documents_come_in_one_request(open_index, relayed_url, monkeypatch):
    backend, sent, search_each = open_index(relayed_url), [], reading.search_each
    backend.apply([SHORT, LONG], [])

    def counting(server, index, bodies, **options):
        sent.append(len(bodies))
        return search_each(server, index, bodies, **options)

    monkeypatch.setattr(reading, "search_each", counting)
    assert [it.content[-8:] for _, it in backend.search(PUBLIC_ZEBRAS).documents] == ["A zebra."] * 2
    assert sent == [1, 1, 2]  # the summary of the index, the hits, and their documents


def test_text_that_gets_a_label_after_the_search_is_not_fetched(open_index, server_index_url, monkeypatch):
    backend, fetch_documents = open_index(server_index_url), reading.fetch_documents
    backend.apply([SHORT, LONG], [])

    def after_labelling(*arguments):
        backend.apply(
            [replace(it, access="staff", content=f"{it.content} Secret.") for it in (SHORT, LONG)], []
        )
        return fetch_documents(*arguments)

    monkeypatch.setattr(reading, "fetch_documents", after_labelling)
    found = [it for _, it in backend.search(PUBLIC_ZEBRAS).documents]
    assert [(it.id, "Secret" in it.content) for it in found] == [("long", False)]
