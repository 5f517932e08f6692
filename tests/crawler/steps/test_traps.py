import pytest

from crawler.errors import InputError
from crawler.steps.traps import mark_traps
from crawler.store.crawldb import CrawlDb
from crawler.store.segment import parts_of, segments_in
from crawler.store.sql import connect
from tests.support.crawls import SITE, MadeCrawl, fetched
from tests.support.traps import ENDLESS, HONEST, TODAY, walk


def crawled(tmp_path, start, site, most):
    crawl, records = MadeCrawl(tmp_path / "crawl"), []
    for path, depth, title, text, links in walk(start, site, most):
        records.append(fetched(path, text, title=title, digest=path, links=[(link, "") for link in links]))
        records[-1].fetch.depth = depth
    crawl.add(*records, invert=False)
    return crawl


def marked(crawl, **settings):
    """Return the reasons of the URLs that are ruled out, and the number of those that still wait."""
    config = crawl.config(**settings)
    with connect(config) as sql, CrawlDb.writing(crawl.dir.crawldb, sql) as db:
        mark_traps(db, parts_of(segments_in(crawl.dir.segments)), config)
        db.commit()
        assert not sql.execute("FROM excluded JOIN pages USING (url)").fetchall()
        waiting = sql.execute("FROM crawldb WHERE status = 'db_unfetched'").fetchall()
        return {reason for (reason,) in sql.execute("SELECT reason FROM excluded").fetchall()}, len(waiting)


@pytest.mark.parametrize(
    ("name", "pages", "named"),
    [
        ("a calendar of years", 60, f"an endless calendar: {SITE}/cal?*"),
        ("a calendar that counts from 1", 60, f"an endless calendar: {SITE}/cal?*"),
        ("a calendar of months, both ways", 80, f"an endless calendar: {SITE}/events/*"),
        ("a calendar of days", 1600, f"an endless calendar: {SITE}/diary?*"),
        ("relative links on a page that answers everywhere", 63, f"repeats itself: {SITE}/**"),
        ("filters that pile up", 85, f"endless parameters: {SITE}/shop?*"),
        ("a new token in each link", 63, f"endless copies: {SITE}/view?*"),
        ("a next link past the last page", 75, f"endless copies: {SITE}/list?*"),
        ("a counter", 1010, f"an endless series: {SITE}/list?*"),
    ],
)
def test_an_endless_site_is_stopped_and_named(tmp_path, name, pages, named):
    [reason], waiting = marked(crawled(tmp_path, *ENDLESS[name], pages))
    assert named in reason
    assert waiting == 0


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_site_is_still_followed_near_its_end(tmp_path, name):
    size = len(walk(*HONEST[name], 10_000))
    reasons, waiting = marked(crawled(tmp_path, *HONEST[name], size - 3))
    assert not reasons
    assert waiting


@pytest.mark.parametrize("overruling", [{"TRAP_EXEMPT": [r"/cal\?"]}, {"TRAP_PATIENCE": 0}])
def test_a_setting_lifts_a_trap(tmp_path, overruling):
    crawl = crawled(tmp_path, *ENDLESS["a calendar of years"], 60)
    assert marked(crawl)[0]
    assert marked(crawl, **overruling) == (set(), 1)


def test_a_trap_that_gains_content_is_followed_again(tmp_path):
    crawl, year = crawled(tmp_path, *ENDLESS["a calendar of years"], 60), TODAY.year + 40
    assert marked(crawl)[0]
    jubilee = fetched(f"/cal?y={year}", "Jubilee", links=[(f"/cal?y={year + 1}", "")])
    jubilee.fetch.depth = 41
    crawl.add(jubilee)
    assert marked(crawl) == (set(), 1)


def test_a_wrong_exemption_is_named(tmp_path):
    with pytest.raises(InputError, match="TRAP_EXEMPT: `\\(`"):
        marked(crawled(tmp_path, *ENDLESS["a counter"], 2), TRAP_EXEMPT=["("])
