"""Rounds by hand, with real fetches, against `crawl`."""

import time
from pathlib import Path

import pytest

from tests.support.results import essence_of
from tests.support.site import Reply, page, redirect
from tests.support.steps import write

FAST = ("-delay", 0)


@pytest.fixture
def seed(serve):
    home, other = serve(), serve(host="127.0.0.2")
    twin = page("Twin", "the same bytes")
    links = ["/a", "/b", "/b", "/old", "/away", "/abroad", "/stub", "/twin", "/twin-too", "/missing"]
    home.pages |= {
        "/robots.txt": Reply(f"Sitemap: {home.url('/map.txt')}", content_type="text/plain"),
        "/map.txt": Reply(home.url("/mapped"), content_type="text/plain"),
        "/mapped": page("Mapped", "", ["/a"]),
        "/": page("Home", "", [(link, f"to {link}") for link in links]),
        "/a": page("A", "", ["/deep", "/", "/b"]),
        "/b": page("B", "", ["/deep"]),
        "/old": redirect("/new", 301),
        "/new": page("New", "", ["/after"]),
        "/away": redirect("/b"),
        "/abroad": redirect(other.url("/landing"), 301),
        "/stub": page("Stub", head='<meta http-equiv="refresh" content="0; url=/refreshed">'),
        "/refreshed": page("Refreshed", "", ["/after"]),
        "/twin": twin,
        "/twin-too": twin,
        "/after": page("After"),
        "/deep": page("Deep", "", ["/deeper"]),
    }
    other.pages |= {"/landing": page("Landing", "", ["/far"]), "/far": page("Far")}
    write("conf/crawl-urlfilter.txt", f"+^{home.url()}", f"+^{other.url()}")
    write("conf/cobnut.toml", 'ALLOWED_NETWORKS = ["127.0.0.2/32"]')
    return home.url()


@pytest.mark.parametrize("top_n", [[], ["-topN", "7"]])
def test_rounds_give_what_crawl_gives(steps, seed, cobnut, top_n):
    cobnut("crawl", seed, "-depth", 3, *top_n, *FAST)
    steps(f"inject hand/crawldb {seed}")
    for _ in range(3):
        segment = steps.json(f"generate hand/crawldb hand/segments {' '.join(top_n)}")["segment"]
        cobnut("fetch", segment, *FAST)
        steps(f"updatedb hand/crawldb {segment}")
    steps("invertlinks hand/linkdb -dir hand/segments")
    steps("index -dir hand")
    (states, documents), expected = essence_of(Path("hand")), essence_of(Path("crawl"))
    assert states == expected[0]
    assert documents == expected[1] and len(documents) > 5


def test_a_killed_fetch_carries_on(steps, serve, cobnut, scrapy):
    site = serve({f"/{n}": page(f"Page {n}") for n in range(30)})
    write("seeds", *(site.url(path) for path in site.pages))
    segment = Path(steps.json("freegen seeds segments")["segment"])
    with cobnut.start("fetch", segment, "-delay", 0.2, "-s", "PART_MAX_AGE=0.1") as fetch:
        while fetch.poll() is None and not list(segment.glob("parts/*.json")):
            time.sleep(0.02)
        fetch.kill()
    [before] = steps.json(f"readseg -list {segment}")
    site.asked.clear()
    scrapy("crawl", "segment", "-a", f"segment={segment}", "-s", "DOWNLOAD_DELAY=0")
    assert len(site.paths()) == 30 - before["fetched"]
    assert steps.json(f"readseg -list {segment}")[0]["parsed"] == 30
