import pytest

from tests.support.crawls import DROP_SECRETS, MadeCrawl, ended, fetched, url
from tests.support.site import Reply, page

PATHS = [f"/{number}" for number in range(30)]

LOSSES = {
    "404": lambda path: [ended(path, "not_found")],
    "filter": lambda path: [ended(path, "filtered")],
    "one page for all": lambda path: [fetched(path, "text of /")],
    "one canonical for all": lambda path: [fetched(path, "new", canonical="/")],
    "redirect home": lambda path: [ended(path, "redirect_perm", "/")],
    "redirect away": lambda path: [ended(path, "redirect_perm", f"http://parked.test{path}")],
    "dropped": lambda path: [fetched(path, f"secret {path}")],
}
NO_LOSSES = {
    "noindex": lambda path: [fetched(path, "new", noindex=True)],
    "robots.txt": lambda path: [ended(path, "robots_denied")],
    "the site moves": lambda path: [
        ended(path, "redirect_perm", f"https://a.test{path}"),
        fetched(f"https://a.test{path}", f"text of {path}"),
    ],
}


def indexed(folder, paths=PATHS, **settings):
    crawl = MadeCrawl(folder / "crawl", **DROP_SECRETS, **settings)
    crawl.add(fetched("/"), *map(fetched, paths))
    crawl.sync()
    return crawl


def befall(crawl, event, paths=PATHS):
    crawl.add(*(record for path in paths for record in event(path)))


@pytest.mark.parametrize("event", LOSSES.values(), ids=LOSSES)
def test_a_mass_deletion_waits_for_confirmation(tmp_path, event):
    crawl = indexed(tmp_path)
    befall(crawl, event)
    for rebuild in False, True:
        report = crawl.sync(rebuild=rebuild)
        assert (report.held, report.deleted, len(crawl.documents())) == (30, 0, 31)
    assert "--confirm-deletes" in report.attention[0]
    (listed,) = crawl.dir.held.iterdir()
    assert all(f"{url(path)}\t" in listed.read_text() for path in PATHS)

    assert crawl.sync(INDEX_CONFIRM_DELETES=True).attention == []
    assert (set(crawl.documents()), crawl.dir.held.exists()) == ({"/"}, False)


@pytest.mark.parametrize("event", NO_LOSSES.values(), ids=NO_LOSSES)
def test_some_deletions_are_never_held(tmp_path, event):
    crawl = indexed(tmp_path)
    befall(crawl, event)
    report = crawl.sync(midway=True)
    assert (report.held, report.deleted) == (0, 30)


@pytest.mark.parametrize(
    ("documents", "lost", "held"), [(31, 20, 0), (31, 21, 21), (105, 21, 0), (104, 21, 21)]
)
def test_both_limits_must_be_passed_on_one_host(tmp_path, documents, lost, held):
    others = [f"http://b.test/{number}" for number in range(200)]
    crawl = indexed(tmp_path, [f"/{number}" for number in range(documents - 1)] + others)
    befall(crawl, LOSSES["404"], PATHS[:lost] + others[:1])
    report = crawl.sync()
    assert (report.held, report.deleted) == (held, lost + 1 - held)


@pytest.mark.parametrize(
    ("event", "lost", "held"),
    [
        *((event, 4, 4) for event in LOSSES if event not in ("404", "filter", "dropped")),
        ("one page for all", 3, 0),
        ("404", 5, 0),
        ("404", 6, 6),
        ("filter", 6, 0),
    ],
)
def test_a_small_site_is_held_when_all_of_it_goes_or_one_page_stands_in_for_most(tmp_path, event, lost, held):
    crawl = indexed(tmp_path, PATHS[:5])
    befall(crawl, LOSSES[event], [*PATHS[:5], "/"][:lost])
    report = crawl.sync()
    assert (report.held, report.deleted) == (held, lost - held)


def test_a_small_site_may_move_to_new_pages(tmp_path):
    crawl = indexed(tmp_path, PATHS[:5])
    befall(crawl, lambda path: [ended(path, "redirect_perm", f"/v2{path}"), fetched(f"/v2{path}")], PATHS[:5])
    assert crawl.sync().deleted == 5


@pytest.mark.parametrize("soft_404s", [True, False])
def test_a_maintenance_page_takes_no_document_from_a_small_site(tmp_path, cobnut, serve, soft_404s):
    healthy = {"/": page("Home", links=PATHS[:5])} | {path: page(path, "text") for path in PATHS[:5]}
    site = serve(healthy)
    crawl = ["crawl", site.url(), "-delay", 0, "--refresh", "-s", f"SOFT_404_ENABLED={soft_404s}"]
    cobnut(*crawl)
    site.pages, site.fallback = {}, Reply(page("Maintenance", "Back soon"))
    summary = cobnut.json(*crawl, status=3)
    assert (summary["indexed"], "5 documents is held" in summary["attention"][0]) == (6, True)
    site.pages = healthy
    assert cobnut.json(*crawl)["indexed"] == 6


def test_a_hold_outlasts_new_pages_and_failures_and_ends_when_the_site_recovers(tmp_path, index_url):
    crawl = indexed(tmp_path, INDEX_URL=index_url)
    befall(crawl, LOSSES["404"])
    crawl.add(*(fetched(f"/new/{number}") for number in range(200)))
    assert crawl.sync().held == 30
    befall(crawl, lambda path: [ended(path, "failed")])
    assert crawl.sync(rebuild=True).held == 30
    assert len(crawl.documents()) == 231

    befall(crawl, lambda path: [fetched(path)], PATHS[1:])
    report = crawl.sync()
    assert (report.held, report.deleted, report.sent, crawl.dir.held.exists()) == (0, 1, 0, False)


def test_a_mass_deletion_cannot_pass_in_slices_while_a_crawl_runs(tmp_path):
    crawl = indexed(tmp_path)
    befall(crawl, LOSSES["404"], PATHS[:15])
    report = crawl.sync(midway=True)
    assert (report.deleted, report.remarks[0].endswith("--confirm-deletes: 15.")) == (0, True)
    befall(crawl, LOSSES["404"], PATHS[15:])
    assert crawl.sync().held == 30
