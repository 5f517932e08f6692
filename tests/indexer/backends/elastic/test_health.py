import json

import pytest

from tests.support.crawls import MadeCrawl, ended, fetched
from tests.support.indexes import ask


@pytest.fixture
def crawl(tmp_path, relayed_url):
    return MadeCrawl(tmp_path / "crawl", INDEX_URL=relayed_url)


def health(index_url):
    return [hit["_source"] for hit in ask("GET", f"{index_url}-health/_search?size=100")["hits"]["hits"]]


def sent(relay):
    lines = (line for it in relay.bulks() if "-health/" in it.path for line in it.body.splitlines())
    return sorted(source["url"] for source in map(json.loads, lines) if "url" in source)


def test_each_url_is_sent_once_and_again_when_it_changes(crawl, relay, server_index_url):
    crawl.add(fetched("/a"), fetched("/b"), ended("/c", "not_found"))
    crawl.sync()
    rows = {it["url"][-1]: (it["status"], it["reason"], it["is_failing"]) for it in health(server_index_url)}
    assert rows == {"a": ("db_fetched", None, False), "b": rows["a"], "c": ("db_gone", "not_found", True)}

    relay.asked.clear()
    crawl.sync()
    assert relay.bulks() == []
    crawl.add(ended("/b", "failed"))
    crawl.sync()
    assert sent(relay) == ["http://a.test/b"]


def test_a_crawl_removes_only_its_own_rows(crawl, relayed_url, server_index_url, tmp_path):
    for name, id, path in (
        ("other", "other", "/theirs"),
        ("before", "made", "/old"),
        ("after", "made", "/new"),
    ):
        made = MadeCrawl(tmp_path / name, id=id, INDEX_URL=relayed_url)
        made.add(fetched(path))
        made.sync()
    assert sorted(it["url"] for it in health(server_index_url)) == [
        "http://a.test/new",
        "http://a.test/theirs",
    ]


def test_the_addresses_of_labelled_pages_are_withheld(crawl, server_index_url):
    links = [("/secret-draft", ""), ("http://b.test/secret-plan", "")]
    crawl.add(fetched("/open"), fetched("/secret", access="staff", links=links), ended("/secret-2", "failed"))
    crawl.sync()
    rows = health(server_index_url)
    assert [it["url"] for it in rows if not it["access"]] == ["http://a.test/open"]
    assert len([it for it in rows if it["access"] == "staff"]) == 4
    assert "secret" not in json.dumps(rows)
    assert "b.test" not in json.dumps(rows)


def test_health_can_be_turned_off(crawl, relay):
    crawl.add(fetched("/a"))
    assert crawl.sync(ELASTICSEARCH_HEALTH=False).indexed == 1
    assert not [path for path in relay.paths() if "health" in path]
