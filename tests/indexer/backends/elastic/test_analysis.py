"""The server splits text as we do, and people can query it directly."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from crawler.config.load import load_config
from indexer.backends import open_backend
from indexer.backends.base import Search
from indexer.query.analysis import words
from indexer.query.clauses import Match
from indexer.query.stemming import STEMMERS
from indexer.search import Searcher
from tests.support.documents import document, names
from tests.support.indexes import ask, scratch_index

DOCUMENTS = [
    *(document(code, "alpha", lang=code) for code in STEMMERS),
    document("many", " ".join(f"p{number}" for number in range(1500)) + " os.path"),
    document("whole", "a page", headings=["東京都"], lang="ja"),
    document("part", "a page", headings=["東京都の地図"], lang="ja"),
    document(
        "guide", "Connecting in C++", title="Café guide", anchor=["handbook"], boost=2.0, segment="2024"
    ),
]


@pytest.fixture(scope="module")
def index(index_server, tmp_path_factory):
    with scratch_index(index_server) as url:
        config = load_config(None, {"INDEX_URL": url})
        backend = open_backend(tmp_path_factory.mktemp("unused"), config)
        backend.apply(DOCUMENTS, [])
        yield url, Searcher(backend, config)
        backend.close()


PIECES = [
    *" \n.,_-'#+(。、\u00a0\u200b\u00ad",
    *("C", "os", "x86", "++", "Straße", "ŁÓDŹ", "cre\u0300me", "ﬁn", "Ёлка", "и\u0306", "ΟΔΟΣ", "καλή", "½"),
    *("東京", "ＡＢ１", "ｶﾞ", "か\u3099", "검색", "ภาษา", "हिन्दी", "كَتَب", "שָׁלוֹם", "𠮷", "🙂"),  # noqa: RUF001
]


@settings(max_examples=40)
@example("Straße# C#é C# ЁC#")
@given(st.lists(st.sampled_from(PIECES), min_size=30, max_size=60).map("".join))
def test_the_server_finds_the_same_words(index, text):
    tokens = ask("POST", f"{index[0]}/_analyze", {"field": "content", "text": text})["tokens"]
    assert [token["token"] for token in tokens] == words(text)


@pytest.mark.parametrize(
    "query",
    [
        "cafe",
        "handbook",
        'content:"c\\+\\+"',
        "title:guide",
        "host:example.test AND boost:>1",
        "segment:2024",
    ],
)
def test_direct_queries(index, query):
    hits = ask("POST", f"{index[0]}/_search", {"query": {"query_string": {"query": query}}})["hits"]["hits"]
    assert [hit["_source"]["url"] for hit in hits] == ["http://example.test/guide"]


@pytest.mark.parametrize("stemmed", [False, True])
def test_a_name_in_an_unspaced_script_matches_only_whole(index, stemmed):
    found = index[1].reader.search(Search(Match("headings_name", ("東京都",), stemmed=stemmed)))
    assert [page.url for _, page in found.documents] == ["http://example.test/whole"]


def test_a_prefix_that_ends_a_phrase_tries_many_words(index):
    assert names(index[1].search("os.p*")) == ["many"]


@pytest.mark.parametrize(("prefix", "found"), [("example.", 1), ("exampl.", 0), ('z"(<', 0)])
def test_a_prefix_of_keywords_is_no_pattern(index, prefix, found):
    assert len(index[1].reader.terms("site", prefix, 5, None)) == found


def test_a_long_query_fits_with_every_language_present(index):
    query = " OR ".join(["connected", *(f"w{number}" for number in range(30))])
    assert names(index[1].search(query)) == ["guide"]
