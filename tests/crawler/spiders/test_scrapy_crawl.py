"""`scrapy crawl site`, with what Scrapy users bring to it."""

import csv
import json
from xml.etree import ElementTree

import pytest

from tests.support.results import crawldb_of, documents_of, essence_of
from tests.support.site import page

COMPONENTS = """
from scrapy import Request, signals
from scrapy.exceptions import DropItem, IgnoreRequest

class Downloads:
    def process_request(self, request):
        request.headers["X-Mine"] = "yes"
        if request.url.endswith("/ignored"):
            raise IgnoreRequest("not this one")

class Output:
    async def process_spider_output(self, response, result):
        async for item in result:
            if not response.url.endswith("/swallowed"):
                yield item

class Items:
    def process_item(self, item):
        if item["url"].endswith("/dropped"):
            raise DropItem("unwanted")
        return {**item, "title": item["title"].upper(), "team": "growers"}

class Forgetful:
    def process_item(self, item):
        pass

class Listener:
    @classmethod
    def from_crawler(cls, crawler):
        cls.stats = crawler.stats
        crawler.signals.connect(cls.on_response, signals.response_received)
        crawler.signals.connect(cls.on_item, signals.item_scraped)
        return cls()

    @classmethod
    def on_response(cls, response):
        cls.stats.inc_value("heard/responses")

    @classmethod
    async def on_item(cls, item):
        again = await Request(item["url"])
        cls.stats.inc_value(f"heard/{again.status}")
"""


@pytest.fixture
def site(serve):
    pages = {path: page(f"Page {path}") for path in ("/a", "/ignored", "/swallowed", "/behind")}
    home = page("Home", "hazel", ["/a", "/ignored", "/swallowed", "/dropped"])
    return serve({"/": home, "/dropped": page("Dropped", links=["/behind"]), **pages})


@pytest.fixture(autouse=True)
def components(scrapy, tmp_path):
    (tmp_path / "mine.py").write_text(COMPONENTS)
    scrapy.env["PYTHONPATH"] += f":{tmp_path}"


def crawl(scrapy, site, *options, **expectations):
    return scrapy("crawl", "site", "-a", f"seeds={site.url()}", "-a", "delay=0", *options, **expectations)


def test_it_gives_what_cobnut_crawl_gives_and_a_feed(site, scrapy, cobnut, tmp_path):
    crawl(scrapy, site, "-a", "dir=by-scrapy", "-a", "depth=2", "-a", "topN=3", "-o", "items.jl")
    cobnut("crawl", site.url(), "-depth", 2, "-topN", 3, "-delay", 0)
    assert essence_of(tmp_path / "by-scrapy") == essence_of(tmp_path / "crawl")
    items = [json.loads(line) for line in (tmp_path / "items.jl").read_text().splitlines()]
    assert len(items) == 4 and items[0]["title"] == "Home" and site.url("/a") in items[0]["outlinks"]


def test_users_middlewares_and_pipelines_take_part(site, scrapy, tmp_path):
    components = {
        "DOWNLOADER_MIDDLEWARES": "Downloads",
        "SPIDER_MIDDLEWARES": "Output",
        "ITEM_PIPELINES": "Items",
    }
    options = (f'--set={setting}={{"mine.{name}": 400}}' for setting, name in components.items())
    log = crawl(scrapy, site, *options).stderr
    assert site.url("/dropped") in log and "'title'" not in log
    documents = documents_of(tmp_path / "crawl")
    assert documents.keys() == {"/", "/a", "/behind"}
    assert (documents["/"].title, documents["/"].fields["team"]) == ("HOME", "growers")
    assert all(asked.headers["X-Mine"] == "yes" for asked in site.asked)
    assert "not this one" in crawldb_of(tmp_path / "crawl")["/ignored"]["reason"]


def test_stats_are_kept_and_signals_reach_whoever_listens(site, scrapy):
    unheard = crawl(scrapy, site, "-a", "dir=unheard").stderr
    assert "'item_scraped_count': 6" in unheard and "'response_received_count': 6" in unheard
    heard = crawl(scrapy, site, "-s", 'EXTENSIONS={"mine.Listener": 0}').stderr
    for stat in ("'item_scraped_count': 6", "'heard/200': 6", "'heard/responses': 12"):
        assert stat in heard


def test_a_pipeline_that_returns_nothing_stops_the_run_and_loses_no_page(site, scrapy, tmp_path):
    log = crawl(scrapy, site, "-s", 'ITEM_PIPELINES={"mine.Forgetful": 1}', status=2).stderr
    assert "`return item`" in log and "Traceback" not in log
    crawl(scrapy, site)
    assert len(documents_of(tmp_path / "crawl")) == 6


def test_text_stays_text_in_xml_and_csv_feeds(serve, scrapy, tmp_path):
    head = '<meta property="og:title" content="a&#1;b"><meta name="1 <x>" content="c">'
    crawl(scrapy, serve({"/": page("=SUM(1)", "a&#2;b&#xffff;", head=head)}), "-o", "a.xml", "-o", "a.csv")
    [item] = ElementTree.parse(tmp_path / "a.xml").getroot()
    assert {field.tag for field in item.find("metadata")} == {"og_title", "_1__x_"}
    [row] = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert row["title"] == "'=SUM(1)"


@pytest.mark.parametrize(
    ("option", "named"),
    [("-adepth=deep", "depth"), ("-adept=3", "dept"), ("-aper-host=-1", "PER_DOMAIN")],
)
def test_a_wrong_argument_is_named(site, scrapy, option, named):
    assert named in crawl(scrapy, site, option, status=2).stderr.splitlines()[-1]
    assert site.asked == []


def test_a_page_limit_ends_the_run_with_an_index(site, scrapy, tmp_path):
    crawl(scrapy, site, "-s", "CLOSESPIDER_PAGECOUNT=1")
    assert "/" in documents_of(tmp_path / "crawl")


def test_an_ordinary_spider_runs_in_the_project(site, scrapy):
    assert "hazel" in scrapy("fetch", site.url()).stdout
    assert site.asked[-1].headers["User-Agent"].startswith("Cobnut")


def test_a_new_login_labels_pages_that_are_not_due(site, scrapy, tmp_path):
    crawl(scrapy, site)
    scrapy.env["TOKEN"] = "opensesame"
    logins = {site.url(""): {"type": "bearer", "secret_env": "TOKEN", "label": "staff"}}
    crawl(scrapy, site, "-s", f"LOGINS={json.dumps(logins)}")
    assert {document.access for document in documents_of(tmp_path / "crawl").values()} == {"staff"}
