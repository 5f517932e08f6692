import pytest

from tests.support.crawls import MadeCrawl, ended, fetched


@pytest.fixture
def crawl(tmp_path):
    return MadeCrawl(tmp_path / "crawl")


def test_anchors_follow_chains_to_the_surviving_document(crawl):
    crawl.add(
        fetched("/", links=[("/old", "redirect"), ("/print", "canonical"), ("/copy", "duplicate")]),
        fetched("/more", links=[("/a", "direct"), ("/a", ""), ("/a", "duplicate"), ("/old", "direct")]),
        ended("/old", "redirect_perm", "/a"),
        fetched("/print", canonical="/a", links=[("/a", "itself")]),
        fetched("/copy", "same"),
        fetched("/a", "same"),
    )
    crawl.sync()
    page = crawl.documents()["/a"]
    assert (page.anchor, page.inlinks) == (["canonical", "direct", "duplicate", "redirect"], 2)


def test_anchors_never_reach_a_wider_audience(crawl):
    def linking(path, **options):
        return fetched(path, links=[("/public", path), ("/staff", path)], **options)

    crawl.add(
        linking("/open"),
        linking("/hidden", noindex=True),
        linking("/same", access="staff"),
        linking("/other", access="board"),
        fetched("/public"),
        fetched("/staff", access="staff"),
    )
    crawl.sync()
    documents = crawl.documents()
    assert (documents["/public"].anchor, documents["/public"].inlinks) == (["/open"], 1)
    assert (documents["/staff"].anchor, documents["/staff"].access) == (["/open", "/same"], "staff")


def test_a_page_that_goes_takes_its_anchors_even_from_an_old_linkdb(crawl):
    crawl.add(
        fetched("/gone", links=[("/a", "first")]), fetched("/down", links=[("/a", "second")]), fetched("/a")
    )
    crawl.sync()
    crawl.add(ended("/gone", "not_found"), ended("/down", "failed"), invert=False)
    crawl.sync()
    assert crawl.documents()["/a"].anchor == ["second"]


def test_the_most_used_anchors_are_kept(crawl):
    texts = [["a", "y", "z"], ["b", "y", "z"], ["z"]]
    pages = [fetched(f"/{n}", links=[("/a", text) for text in used]) for n, used in enumerate(texts)]
    crawl.add(*pages, fetched("/a"))
    crawl.sync(INDEX_MAX_ANCHORS=3)
    assert crawl.documents()["/a"].anchor == ["a", "y", "z"]


def test_anchors_arrive_with_the_linkdb(crawl):
    records = fetched("/", links=[("/a", "apple")]), fetched("/a")
    crawl.add(*records, invert=False)
    crawl.sync()
    assert crawl.documents()["/a"].anchor == []
    crawl.add(*records)
    assert crawl.sync().sent == 1
    assert crawl.documents()["/a"].anchor == ["apple"]
