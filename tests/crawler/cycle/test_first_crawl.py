"""A first crawl with the default settings: its pace, what it finds, and when it can be searched."""

import threading
import time
from itertools import pairwise

import pytest

from crawler.cycle.early_index import may_end_soon
from tests.support.programs import find_program
from tests.support.site import Reply, page


def linked_pages(count, answer=page):
    paths = [f"/{number}" for number in range(count)]
    return {"/": page("Home", links=paths)} | {path: lambda asked: answer(asked.path) for path in paths}


def gaps(site):
    return [later.at - earlier.at for earlier, later in pairwise(site.asked) if earlier.path[1:].isdigit()]


def test_a_private_host_gets_one_request_at_a_time_and_as_long_a_pause(serve, cobnut):
    site = serve(linked_pages(12, lambda path: time.sleep(0.05) or page(path)))
    assert cobnut.json("crawl", site.url())["indexed"] == 13
    assert 0.1 <= min(gaps(site)) < 0.5


def test_a_sites_rule_sets_its_delay(serve, cobnut):
    site = serve(linked_pages(3))
    cobnut("crawl", site.url(), "-delay", 0, "-s", 'SITE_RULES={"127": {"delay": 0.2}}')
    assert min(gaps(site)) >= 0.2


@pytest.mark.parametrize("has_sitemap", [True, False])
def test_a_sitemap_that_robots_txt_does_not_name_is_found(serve, cobnut, has_sitemap):
    site = serve({"/": page("Home"), "/orphan": page("Orphan")})
    listed = f"<urlset><url><loc>{site.url('/orphan')}</loc></url></urlset>"
    site.pages["/sitemap.xml"] = Reply(listed, content_type="text/xml") if has_sitemap else page("Catch-all")
    summary = cobnut.json("crawl", site.url())
    assert (summary["indexed"], summary["failed"]) == (1 + has_sitemap, 0)


def test_pages_can_be_searched_before_the_crawl_ends(serve, cobnut):
    found = threading.Event()
    site = serve(
        {"/": page("Home", "walnut", ["/slow"]), "/slow": lambda asked: found.wait(90) and page("Slow")}
    )
    with cobnut.start("crawl", site.url(), "-s", "DOWNLOAD_PATIENCE=100") as crawl:
        try:
            deadline = time.monotonic() + 80
            while not (cobnut.cwd / "crawl/index").is_dir():
                assert time.monotonic() < deadline
                time.sleep(0.2)
            while site.url() not in cobnut("search", "walnut", status=None).stdout:
                assert time.monotonic() < deadline
            assert crawl.poll() is None
        finally:
            found.set()
    assert crawl.returncode == 0
    assert site.url("/slow") in cobnut("search", "slow").stdout


@pytest.mark.parametrize(
    ("seconds", "fetched", "pending", "waits"),
    [
        (6, 0, 1, False),
        (6, 60, 3, False),
        (6, 5_000, 5_000, True),
        (6, 5_000, 50_000, False),
        (31, 9_000, 0, False),
    ],
)
def test_only_a_fast_and_short_crawl_waits_to_be_indexed(seconds, fetched, pending, waits):
    assert may_end_soon(seconds, fetched, pending) is waits


def test_the_routes_and_shadow_roots_of_a_rendered_site_are_indexed(serve, cobnut):
    find_program("chromium")
    app = """<title>App</title><a href="#/setup">Setup</a><a href="#/">Home</a><a href="#top">Top</a><p></p>
        <script>
        const text = location.hash == "#/setup" ? "Plug in the " + "toaster" : "Welcome";
        document.querySelector("p").attachShadow({mode: "closed"}).textContent = text;
        </script>"""
    site = serve({"/": app})
    options = ["-s", "RENDER_URLS=.", "-s", 'PLAYWRIGHT_LAUNCH_OPTIONS={"chromium_sandbox": false}']
    assert cobnut.json("crawl", site.url(), *options)["indexed"] == 2
    assert [hit["url"] for hit in cobnut.json("search", "toaster")["hits"]] == [site.url("/#/setup")]
