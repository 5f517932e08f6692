"""Good documents survive what says nothing against them, and dead ones go."""

import gzip
import shutil

import pytest

from tests.support.nightly import Nightly, with_etag
from tests.support.site import Reply, page


def pages(count):
    paths = [f"/{number}" for number in range(1, count)]
    home = page("Home", "welcome", [(path, f"anchor{path[1:]}") for path in paths])
    return {"/": with_etag(home)} | {path: with_etag(page(path, f"text of {path}")) for path in paths}


def sitemap(site, lastmods):
    entries = "".join(
        f"<url><loc>{site.url(path)}</loc><lastmod>{day}</lastmod></url>" for path, day in lastmods.items()
    )
    return Reply(f"<urlset>{entries}</urlset>", content_type="application/xml")


def test_an_outage_deletes_nothing_and_is_reported_each_night(serve, tmp_path, index_url):
    site = serve(pages(50))
    nightly, healthy = Nightly(tmp_path, site, index_url), site.pages
    nightly.crawl()
    site.pages, site.fallback = {}, Reply("Down", 503)
    for day in range(31, 36):
        nightly.go_to_day(day)
        if day == 32:
            site.pages = {"/robots.txt": Reply("", 404)}
        if day == 34:
            site.stop()
        assert "127.0.0.1 is down" in nightly.crawl(status=3)["attention"][0]
        assert len(nightly.documents()) == 50
    [host] = nightly.cobnut.json("status", status=3)["hosts"]
    assert (host["state"], host["age_seconds"] // 86_400) == ("failing", 35)
    assert "In the index, with its last good content" in nightly.why("/7")

    site.pages, site.fallback = healthy, Reply("", 404)
    site.start()
    nightly.go_to_day(37)
    summary = nightly.crawl()
    assert (summary["unchanged"], summary["sent"], summary["indexed"]) == (50, 0, 50)
    assert nightly.cobnut.json("status")["hosts"][0]["state"] == "ok"


def test_neither_a_needless_run_nor_time_deletes_anything(serve, tmp_path, index_url):
    site = serve(pages(5))
    nightly, cobnut = (it := Nightly(tmp_path, site, index_url)), it.cobnut
    nightly.crawl()
    before = nightly.documents()
    assert nightly.crawl()["sent"] == 0
    assert site.paths() == ["/"]
    summary = nightly.crawl("--refresh")
    assert (summary["unchanged"], summary["sent"], summary["deleted"]) == (5, 0, 0)
    assert {asked.status for asked in site.asked if asked.path in site.pages} == {304}

    nightly.go_to_day(60)
    for command in ("index", "clean", "verify"):
        cobnut(command, "-dir", "crawl", *nightly.index)
    assert nightly.documents() == before
    assert "anchor3" in before["/3"].anchor
    assert "is stale" in cobnut("status", status=3).stderr


def test_a_page_that_left_the_sitemap_and_the_site_goes_when_due(serve, tmp_path, index_url):
    site = serve({"/": page("Home"), "/x": page("X"), "/y": page("Y")})
    site.pages["/robots.txt"] = f"Sitemap: {site.url('/map.xml')}"
    site.pages["/map.xml"] = sitemap(site, {"/x": "2020-01-01", "/y": "2020-01-01"})
    nightly = Nightly(tmp_path, site, index_url)
    nightly.crawl()

    del site.pages["/x"]
    site.pages |= {"/y": page("Y, edited"), "/map.xml": sitemap(site, {"/y": "2020-02-02"})}
    nightly.go_to_day(0.5)
    nightly.crawl()
    assert sorted(site.paths()) == ["/", "/map.xml", "/y"]
    assert {it.title for it in nightly.documents().values()} == {"Home", "X", "Y, edited"}

    nightly.go_to_day(31)
    nightly.crawl()
    assert set(nightly.documents()) == {"/", "/y"}


def test_a_lost_crawldb_leaves_no_ghosts(serve, tmp_path, index_url):
    site = serve({"/": page("Home", links=["/a", "/b"]), "/a": page("A"), "/b": page("B")})
    nightly = Nightly(tmp_path, site, index_url)
    nightly.crawl()
    shutil.rmtree(nightly.dir / "crawldb")
    site.pages = {"/": page("Home", links=["/a"]), "/a": page("A")}
    nightly.crawl()
    assert "/b" in site.paths()
    assert set(nightly.documents()) == {"/", "/a"}


def test_a_new_rule_takes_a_page_out_with_its_anchors(serve, tmp_path, index_url):
    site = serve({"/": page("Home", links=["/hr/pay", "/old/pay", "/a"]), "/a": page("A")})
    site.pages |= {f"/{name}/pay": page(name, links=[("/a", f"secret{name}")]) for name in ("hr", "old")}
    nightly = Nightly(tmp_path, site, index_url)
    nightly.crawl()
    assert "secrethr" in nightly.documents()["/a"].anchor

    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /hr/"
    (tmp_path / "rules.txt").write_text("-/old/\n+^http://127\\.0\\.0\\.1\n")
    nightly.crawl("--refresh", "--filter", "rules.txt")
    assert sorted(site.paths()) == ["/", "/a"]
    assert set(documents := nightly.documents()) == {"/", "/a"}
    assert "secret" not in str(documents["/a"].anchor)
    assert "Disallow: /hr/" in nightly.why("/hr/pay")
    assert "rules.txt, line 1" in nightly.why("/old/pay")


def test_a_bad_deploy_is_held_and_heals_by_itself(serve, tmp_path):
    site = serve(pages(40))
    nightly, healthy = Nightly(tmp_path, site), site.pages
    nightly.crawl()
    site.pages = {"/": healthy["/"]}
    for day in (1, 2):
        nightly.go_to_day(day)
        nightly.crawl("--refresh", "-s", "RECLAIM_KEEP_RUNS=1", status=3)
    assert nightly.cobnut.json("status", status=3)["held"] == 39
    assert "its deletion is held" in nightly.why("/7")
    assert len(list(nightly.dir.glob("segments/*"))) == 3

    site.pages = healthy
    assert nightly.crawl()["indexed"] == 40
    nightly.cobnut("verify")


@pytest.mark.parametrize("size", [6, 40])
def test_a_maintenance_page_is_held_and_heals_by_itself(serve, tmp_path, size):
    site = serve(pages(size))
    nightly, healthy = Nightly(tmp_path, site), site.pages
    nightly.crawl()
    before = {path: document.title for path, document in nightly.documents().items()}
    site.pages = dict.fromkeys(healthy, page("Maintenance", "We are back soon."))
    nightly.go_to_day(1)
    nightly.crawl("--refresh", status=3)
    assert len(nightly.documents()) == size

    site.pages = healthy
    nightly.go_to_day(2)
    nightly.crawl()
    assert {path: document.title for path, document in nightly.documents().items()} == before


def test_a_refresh_restores_the_content_of_deleted_segments(serve, tmp_path):
    nightly = Nightly(tmp_path, serve(pages(3)))
    nightly.crawl()
    shutil.rmtree(nightly.dir / "segments")
    assert "No segment has the content of 3 pages" in nightly.cobnut("verify", status=1).stdout
    assert nightly.crawl("--refresh")["fetched"] == 3
    nightly.cobnut("verify")


def test_verify_says_that_a_remembered_top_n_limits_the_repair(serve, tmp_path):
    nightly = Nightly(tmp_path, serve(pages(3)))
    nightly.crawl("-topN", 1)
    shutil.rmtree(nightly.dir / "segments")
    assert "--refresh and a -topN large enough" in nightly.cobnut("verify", status=1).stdout


@pytest.mark.parametrize("seed", ["/", "/index.xml"])
def test_compressed_and_mislabelled_sitemaps_are_read(serve, cobnut, seed):
    site = serve({path: page(path) for path in ("/", "/a", "/b", "/c")})
    maps = {
        "/a.xml.gz": gzip.compress(sitemap(site, {"/a": "2020-01-01"}).body.encode()),
        "/b.txt.gz": gzip.compress(site.url("/b").encode()),
        "/c.xml.gz": sitemap(site, {"/c": "2020-01-01"}).body,
    }
    listed = "".join(f"<sitemap><loc>{site.url(path)}</loc></sitemap>" for path in maps)
    site.pages |= {path: Reply(body, content_type="application/octet-stream") for path, body in maps.items()}
    site.pages["/index.xml"] = Reply(f"<sitemapindex>{listed}</sitemapindex>", content_type="text/xml")
    if seed == "/":
        site.pages["/robots.txt"] = f"Sitemap: {site.url('/index.xml')}"
    assert cobnut.json("crawl", site.url(seed), "-delay", 0, "-depth", 2)["indexed"] == 3 + (seed == "/")


def test_a_404_for_all_that_is_due_is_held(serve, tmp_path):
    site = serve(pages(150))
    nightly, healthy = Nightly(tmp_path, site), site.pages
    due = ["-s", 'FETCH_INTERVALS={"/[12]\\\\d$": 60}']
    nightly.crawl(*due)
    site.pages = {}
    nightly.go_to_day(0.5)
    assert nightly.crawl(*due, status=3)["indexed"] == 150
    assert len(site.paths()) == 21
    site.pages = healthy
    assert nightly.crawl(*due)["indexed"] == 150


def test_the_step_commands_try_held_pages_again(serve, tmp_path):
    site = serve(pages(30))
    nightly, healthy = Nightly(tmp_path, site), site.pages
    nightly.crawl()
    site.pages = {}
    nightly.crawl("--refresh", status=3)
    site.pages, cobnut = healthy, nightly.cobnut
    segment = cobnut.json("generate", "crawl/crawldb", "crawl/segments")["segment"]
    cobnut("fetch", segment, "-delay", 0)
    cobnut("updatedb", "crawl/crawldb", segment)
    assert cobnut.json("index")["held"] == 0
    assert len(nightly.documents()) == 30


def test_a_clock_that_was_ahead_costs_one_fetch_of_each_page(serve, tmp_path):
    site = serve(pages(10))
    nightly = Nightly(tmp_path, site)
    nightly.go_to_day(1)
    nightly.crawl()
    nightly.go_to_day(0)
    site.pages["/3"] = page("Edited", links=[("/4", "fresh")])
    nightly.crawl()
    assert sorted(site.paths()) == sorted(pages(10))
    assert "fresh" in nightly.documents()["/4"].anchor
    nightly.crawl()
    assert site.paths() == ["/"]
