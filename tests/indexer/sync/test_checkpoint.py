import pytest

from indexer.sync.plan import Plan
from tests.support.crawls import MadeCrawl, ended, fetched


@pytest.fixture
def crawl(tmp_path):
    crawl = MadeCrawl(tmp_path / "crawl")
    crawl.add(fetched("/", links=[("/a", "A")]), fetched("/a", "copy"), fetched("http://b.test/", "copy"))
    assert crawl.sync().indexed == 2
    return crawl


def test_a_refresh_that_changes_no_page_needs_no_plan(crawl, monkeypatch):
    crawl.add(ended("/broken", "not_found"))
    crawl.sync()
    crawl.add(ended("/", "not_modified"), ended("/a", "not_modified"), ended("/broken", "not_found"))
    monkeypatch.delattr(Plan, "work_out")
    report = crawl.sync()
    assert (report.indexed, report.sent, report.duplicates) == (2, 0, 1)


@pytest.mark.parametrize(
    "change",
    [
        lambda: fetched("/", "A new text", links=[("/a", "A")]),
        lambda: fetched("/", links=[("/a", "Another anchor")]),
        lambda: fetched("/", links=[("/a", "A")], noindex=True),
        lambda: fetched("/new"),
        lambda: ended("/a", "not_found"),
    ],
)
def test_any_change_in_a_refresh_reaches_the_index(crawl, change):
    crawl.add(ended("http://b.test/", "not_modified"), change())
    report = crawl.sync()
    assert report.sent or report.deleted


def test_a_new_dedup_group_is_applied(crawl):
    assert crawl.sync(DEDUP_GROUP="host").indexed == 3
