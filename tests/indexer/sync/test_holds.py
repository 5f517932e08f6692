import pytest

from tests.support.crawls import DROP_SECRETS, MadeCrawl, ended, fetched, url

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
