"""`scrapy crawl site`, with what Scrapy users bring to it."""

import json

import pytest

from tests.support.results import crawldb_of, documents_of, essence_of
from tests.support.site import page

COMPONENTS = """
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
"""


@pytest.fixture
def site(serve):
    pages = {path: page(f"Page {path}") for path in ("/a", "/ignored", "/swallowed", "/behind")}
    home = page("Home", "hazel", ["/a", "/ignored", "/swallowed", "/dropped"])
    return serve({"/": home, "/dropped": page("Dropped", links=["/behind"]), **pages})


def crawl(scrapy, site, *options, **expectations):
    return scrapy(
        "crawl", "site", "-a", f"seeds={site.url()}", "-s", "DOWNLOAD_DELAY=0", *options, **expectations
    )


def test_it_gives_what_cobnut_crawl_gives_and_a_feed(site, scrapy, cobnut, tmp_path):
    crawl(scrapy, site, "-a", "dir=by-scrapy", "-a", "depth=2", "-a", "topN=3", "-o", "items.jl")
    cobnut("crawl", site.url(), "-depth", 2, "-topN", 3, "-delay", 0)
    assert essence_of(tmp_path / "by-scrapy") == essence_of(tmp_path / "crawl")
    items = [json.loads(line) for line in (tmp_path / "items.jl").read_text().splitlines()]
    assert len(items) == 4 and items[0]["title"] == "Home" and site.url("/a") in items[0]["outlinks"]


def test_users_middlewares_and_pipelines_take_part(site, scrapy, tmp_path):
    (tmp_path / "mine.py").write_text(COMPONENTS)
    scrapy.env["PYTHONPATH"] += f":{tmp_path}"
    components = {
        "DOWNLOADER_MIDDLEWARES": "Downloads",
        "SPIDER_MIDDLEWARES": "Output",
        "ITEM_PIPELINES": "Items",
    }
    crawl(scrapy, site, *(f'--set={setting}={{"mine.{name}": 400}}' for setting, name in components.items()))
    documents = documents_of(tmp_path / "crawl")
    assert documents.keys() == {"/", "/a", "/behind"}
    assert (documents["/"].title, documents["/"].fields["team"]) == ("HOME", "growers")
    assert all(asked.headers["X-Mine"] == "yes" for asked in site.asked)
    assert "not this one" in crawldb_of(tmp_path / "crawl")["/ignored"]["reason"]


@pytest.mark.parametrize(
    ("option", "named"),
    [("-adepth=deep", "depth"), ("-adept=3", "dept"), ("-sDOWNLOAD_DELAY=-1", "DOWNLOAD_DELAY")],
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
