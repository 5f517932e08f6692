"""`recrawl`, `remove` and `seeds`, on real crawls."""

import gzip
import tarfile
from contextlib import ExitStack
from threading import Event

import duckdb
import pytest

from crawler.config.load import load_config
from crawler.errors import InputError
from crawler.store.files import locked
from crawler.store.layout import CrawlDir
from indexer.operations.remove import remove, undo_removal
from indexer.operations.seeds import list_seeds
from indexer.search import Searcher
from indexer.sync.verify import verify
from tests.support.programs import ROOT
from tests.support.site import Reply, page
from tests.support.web import failed, fetched, make_crawl

SECRET = page("Staff", "The quokka list names every grower in the valley.", [("/guide", "zebrafish")])


def found(crawl, query, **settings):
    hits = Searcher.open(crawl, load_config(overrides=settings)).search(query, limit=100).hits
    return sorted(hit.document.url for hit in hits)


def files_with(crawl, *words):
    def content(path):
        if path.suffix == ".parquet":
            return str(duckdb.read_parquet(str(path)).fetchall()).encode()
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    paths = (path for path in crawl.rglob("*") if path.is_file())
    return [path for path in paths if any(word.encode() in content(path) for word in words)]


@pytest.fixture
def site(serve):
    return serve(
        {
            "/": page("Home", "Welcome to the orchard.", ["/staff", "/staff-copy", "/guide"]),
            "/staff": SECRET,
            "/staff-copy": SECRET,
            "/guide": page("Guide", "Prune in winter."),
        }
    )


def test_a_purged_page_leaves_no_trace_and_stays_out_until_it_is_brought_back(site, cobnut, tmp_path):
    crawl = tmp_path / "crawl"
    cobnut("crawl", site.url(), "-delay", 0)
    assert site.url("/guide") in found(crawl, "zebrafish")
    assert files_with(crawl / "index", "quokka")

    assert cobnut.json("remove", site.url("/staff"), "--purge")["copies"] == [site.url("/staff-copy")]
    assert (
        found(crawl, "quokka") == found(crawl, "zebrafish") == files_with(crawl, "quokka", "zebrafish") == []
    )
    cobnut("verify")
    assert "as a copy of" in cobnut("why", site.url("/staff-copy")).stdout
    assert "--undo" in cobnut("recrawl", site.url("/staff"), status=2).stderr

    site.asked.clear()
    site.pages |= {"/guide": page("Guide", "Prune in winter.", ["/new-copy"]), "/new-copy": SECRET}
    cobnut("crawl", "--refresh")
    assert sorted(site.paths()) == ["/", "/guide", "/new-copy"]
    assert found(crawl, "quokka") == files_with(crawl, "quokka") == []

    cobnut("remove", site.url("/staff"), "--undo")
    assert not verify(CrawlDir(crawl), load_config()).damage
    cobnut("crawl")
    assert found(crawl, "quokka") == [site.url("/staff")]


def test_recrawl_remove_and_purge_reach_a_running_crawl(site, cobnut, tmp_path):
    crawl, asked, released = tmp_path / "crawl", Event(), Event()
    cobnut("crawl", site.url(), "-delay", 0)
    site.pages["/"] = page("Home", "Welcome to the orchard.", ["/staff", "/staff-copy", "/guide", "/slow"])
    site.pages["/slow"] = lambda _: asked.set() or (released.wait(120) and page("Slow", "Tortoise."))
    with cobnut.start("crawl", "--refresh", "-s", "DOWNLOAD_TIMEOUT=120") as running:
        try:
            assert asked.wait(60)
            site.pages["/guide"] = page("Handbook", "Graft the saplings in early spring instead.")
            assert "fetched; in the index" in cobnut("recrawl", site.url("/guide")).stdout
            assert found(crawl, "saplings") == [site.url("/guide")]
            cobnut("remove", site.url("/staff"), "--purge")
            assert found(crawl, "quokka") == files_with(crawl, "quokka") == []
            assert running.poll() is None
        finally:
            released.set()
        assert running.wait(60) == 0, running.stderr.read()
    assert found(crawl, "saplings OR tortoise OR quokka") == [site.url("/guide"), site.url("/slow")]
    cobnut("verify")


def test_recrawl_adds_and_deletes_pages_but_keeps_to_the_scope(site, cobnut, tmp_path):
    cobnut("crawl", site.url(), "-delay", 0)
    site.pages |= {"/news": page("News", "Mayflies hatched."), "/guide": Reply(status=404)}
    report = cobnut.json("recrawl", site.url("/news"), site.url("/guide#top"), status=3)
    assert {it["url"]: it["indexed"] for it in report["pages"]} == {
        site.url("/news"): True,
        site.url("/guide"): False,
    }
    assert [it["url"] for it in cobnut.json("seeds")["seeds"]] == [site.url()]
    assert "scope" in cobnut("recrawl", "http://elsewhere.invalid/", status=2).stderr


def test_seeds_are_added_and_removed_with_their_sites(serve, cobnut, tmp_path):
    first = serve({"/": page("First", "Hazel.")})
    pages = {f"/{n}": page(f"Page {n}", f"Walnut number {n}.") for n in range(30)}
    second = serve({"/": page("Second", "Walnut.", list(pages)), **pages}, host="127.0.0.2")
    assert cobnut.json("seeds", "add", first.url(), second.url()) == {"added": 2}
    assert not first.asked
    cobnut("crawl", "-delay", 0)
    assert [it["pages"] for it in cobnut.json("seeds")["seeds"]] == [1, 31]

    assert cobnut.json("seeds", "remove", second.url())["pages"] == 31
    second.asked.clear()
    cobnut("crawl", "--refresh")
    assert (found(tmp_path / "crawl", "walnut OR hazel"), second.asked) == ([first.url()], [])
    assert "needs a seed" in cobnut("seeds", "remove", first.url(), status=2).stderr
    assert "not a seed" in cobnut("seeds", "remove", second.url(), status=2).stderr


def test_seeds_wait_for_a_running_crawl(cobnut, tmp_path):
    first, second = "http://first.invalid/", "http://second.invalid/"
    cobnut("seeds", "add", first)
    for command, seeds in (("add", second), [first, second]), (("remove", first), [second]):
        with ExitStack() as run:
            run.enter_context(locked(tmp_path / "crawl/crawldb"))
            with cobnut.start("seeds", *command) as waiting:
                message = waiting.stderr.readline()
                run.close()
                assert "Waiting for the running crawl" in message
                assert waiting.wait(60) == 0, waiting.stderr.read()
        assert [it.url for it in list_seeds(CrawlDir(tmp_path / "crawl"), load_config())] == seeds


def test_a_prefix_leaves_every_index_and_is_never_held(tmp_path, index_url):
    drafts = [fetched(f"http://a.test/drafts/{n}", page(f"Draft {n}", f"Draft text {n}.")) for n in range(40)]
    records = [fetched("http://a.test/", page("Home", "Welcome.")), *drafts]
    crawl = CrawlDir(make_crawl(tmp_path / "crawl", records, INDEX_URL=index_url))
    # The settings name no index, so the server is found only because the crawl has fed it.
    report = remove(["http://a.test/drafts/"], crawl, load_config(), by="test", prefix=True)
    assert (report.pages, report.attention, crawl.held.exists()) == (40, [], False)
    assert found(crawl.path, "draft OR welcome", INDEX_URL=index_url) == ["http://a.test/"]
    with pytest.raises(InputError, match="with the prefix"):
        undo_removal(["http://a.test/drafts/1"], crawl, load_config(), by="test")
    undo_removal(["http://a.test/drafts/"], crawl, load_config(), by="test")
    assert len(found(crawl.path, "draft", INDEX_URL=index_url)) == 40


def test_an_index_that_cannot_be_reached_is_reported_and_the_others_are_updated(tmp_path, serve):
    server = serve()
    server.stop()
    records = [fetched("http://a.test/", page("Home", "Welcome.")), fetched("http://a.test/staff", SECRET)]
    crawl, config = CrawlDir(make_crawl(tmp_path / "crawl", records)), {"INDEX_URL": server.url("/pages")}
    report = remove(["http://a.test/staff"], crawl, load_config(overrides=config), by="test")
    assert "Could not update" in report.attention[0]
    assert found(crawl.path, "quokka") == []


def test_a_held_page_is_not_a_copy_of_those_that_show_the_same_notice(tmp_path):
    def text(number):
        return " ".join(
            f"{word}{chr(97 + number)}" for word in ["hazel", "cob", "nut", "husk", "bud", "bark", "root"]
        )

    urls = [f"http://a.test/{number}" for number in range(20)]
    crawl = make_crawl(
        tmp_path / "crawl", [fetched(url, page("Tree", text(n))) for n, url in enumerate(urls)]
    )
    make_crawl(crawl, [fetched(url, page("Sorry", "We are down for maintenance.")) for url in urls])
    assert remove(urls[3:4], CrawlDir(crawl), load_config(), by="test").copies == []
    assert len(found(crawl, "tree")) == 19


def test_a_crawl_of_the_last_release_can_be_purged(tmp_path):
    with tarfile.open(ROOT / "tests/data/format-1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    crawl, config = CrawlDir(tmp_path / "crawl"), load_config()
    home = list_seeds(crawl, config)[0].url
    assert remove([f"{home}twin"], crawl, config, by="test", purge=True).copies == [f"{home}twin-copy"]
    assert found(crawl.path, "url:twin") == []
    findings = verify(crawl, config)
    assert findings.documents
    assert findings.damage == findings.differences == []


def test_a_canonical_copy_goes_too_and_can_be_brought_back_alone(tmp_path):
    text = "The quokka list names every grower in the valley."
    link = '<link rel="canonical" href="http://a.test/staff">'
    records = [
        fetched("http://a.test/", page("Home", "Welcome.")),
        fetched("http://a.test/staff", page("Staff", text)),
        fetched("http://a.test/print", page("Staff", f"{text} Printed.", head=link)),
        failed("http://a.test/lost", "HTTP 404"),
    ]
    crawl, config = CrawlDir(make_crawl(tmp_path / "crawl", records)), load_config()
    assert remove(["HTTP://a.test/staff#top"], crawl, config, by="test").copies == ["http://a.test/print"]
    assert found(crawl.path, "quokka") == []
    undo_removal(["http://a.test/print"], crawl, config, by="test")
    assert found(crawl.path, "quokka") == ["http://a.test/print"]
    assert "check the spelling" in remove(["http://a.test/it's"], crawl, config, by="test").attention[0]


@pytest.mark.parametrize(
    "command",
    [("remove",), ("remove", "http://a.test/"), ("recrawl", "http://a.test/"), ("seeds", "add"), ("seeds",)],
)
def test_wrong_input_leaves_nothing_behind(cobnut, tmp_path, command):
    assert cobnut(*command, status=2).stderr.startswith("cobnut: ")
    assert not (tmp_path / "crawl").exists()
