from random import Random
from uuid import uuid4

import pytest

from tests.support.crawls import DROP_SECRETS, MadeCrawl, ended, fetched, url
from tests.support.site import Reply, page

PATHS = [f"/{number}" for number in range(30)]
WORDS = ["".join(Random(number).choices("abcdefghijklmnopqrstuvwxyz", k=7)) for number in range(2_000)]

LOSSES = {
    "404": lambda path: [ended(path, "not_found")],
    "filter": lambda path: [ended(path, "filtered")],
    "one page for all": lambda path: [fetched(path, "text of /")],
    "one canonical for all": lambda path: [fetched(path, "text of /", digest=path, canonical="/")],
    "a notice with noindex": lambda path: [fetched(path, f"Back soon {uuid4()}", noindex=True)],
    "a temporary redirect": lambda path: [ended(path, "redirect_temp", "/")],
    "redirect home": lambda path: [ended(path, "redirect_perm", "/")],
    "redirect away": lambda path: [ended(path, "redirect_perm", f"http://parked.test{path}")],
    "dropped": lambda path: [fetched(path, f"secret {path}")],
}
NO_LOSSES = {
    "noindex": lambda path: [fetched(path, digest=path, noindex=True)],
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


def befall(crawl, event, paths=PATHS, well=None):
    """By default, all other documents are tried in the same round, and have not changed."""
    well = crawl.documents().keys() - paths if well is None else well
    crawl.add(
        *(record for path in paths for record in event(path)), *(ended(it, "not_modified") for it in well)
    )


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
    assert (summary["indexed"], "6 documents is held" in summary["attention"][0]) == (6, True)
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

    befall(crawl, lambda path: [fetched(path)], PATHS[1:], well=["/"])
    assert crawl.sync().held == 1
    befall(crawl, LOSSES["404"], PATHS[:1])
    report = crawl.sync()
    assert (report.held, report.deleted, report.sent, crawl.dir.held.exists()) == (0, 1, 0, False)


def test_a_mass_deletion_cannot_pass_in_slices_while_a_crawl_runs(tmp_path):
    crawl = indexed(tmp_path)
    befall(crawl, LOSSES["404"], PATHS[:15])
    report = crawl.sync(midway=True)
    assert (report.deleted, report.remarks[0].endswith("--confirm-deletes: 15.")) == (0, True)
    befall(crawl, LOSSES["404"], PATHS[15:], well=[])
    assert crawl.sync().held == 30


def test_losses_are_measured_against_the_pages_that_were_tried(tmp_path):
    crawl = indexed(tmp_path, [f"/{number}" for number in range(500)])
    befall(crawl, LOSSES["404"], well=["/"])
    assert crawl.sync().held == 30


def test_one_deleted_page_goes_although_nothing_else_was_tried(tmp_path):
    crawl = indexed(tmp_path)
    befall(crawl, LOSSES["404"], PATHS[:1], well=[])
    assert crawl.sync().deleted == 1


def article(path, version=0):
    return " ".join(Random(f"{path} {version}").choices(WORDS, k=60))


def healthy(path):
    return [fetched(path, article(path), title=f"On {path}")]


def written(folder):
    crawl = MadeCrawl(folder / "crawl")
    befall(crawl, healthy, ["/", *PATHS], well=[])
    crawl.sync()
    return crawl


REDESIGNS = {
    "rewritten": lambda path: [fetched(path, article(path, 1), title=f"New {path}")],
    "new chrome": lambda path: [fetched(path, f"{article('menu') * 3} {article(path)}")],
    "new addresses": lambda path: [
        ended(path, "redirect_perm", f"/v2{path}"),
        fetched(f"/v2{path}", article(path, 1)),
    ],
    "new addresses without redirects": lambda path: [
        ended(path, "not_found"),
        fetched(f"/v2{path}", f"Welcome. {article(path)}"),
    ],
}
NOTICES = {
    "request id": lambda path: [fetched(path, f"Checking your browser. Ray ID: {uuid4().hex[:16]}")],
    "long notice": lambda path: [fetched(path, f"Request {uuid4()}. {' '.join(WORDS)}", title="Blocked")],
    "echo": lambda path: [fetched(path, f"Sorry, {url(path)} is not available", title="Oops")],
    "empty shell": lambda path: [fetched(path, "", title=f"On {path}")],
    "error under the title": lambda path: [fetched(path, f"On {path} Database error", title=f"On {path}")],
    "teaser": lambda path: [fetched(path, f"{article(path)[:40]} Subscribe to read on", title=f"On {path}")],
    "redirect to a notice each": lambda path: [
        ended(path, "redirect_perm", f"/down?from={path}"),
        fetched(f"/down?from={path}", f"Back soon {uuid4()}"),
    ],
}


@pytest.mark.parametrize("event", REDESIGNS.values(), ids=REDESIGNS)
def test_a_site_that_really_changed_passes(tmp_path, event):
    crawl = written(tmp_path)
    befall(crawl, event)
    report = crawl.sync()
    assert (report.attention, report.sent, report.indexed) == ([], 30, 31)


@pytest.mark.parametrize("event", NOTICES.values(), ids=NOTICES)
def test_replaced_text_is_held_and_no_notice_is_added(tmp_path, event):
    crawl = written(tmp_path)
    before = {path: it.content for path, it in crawl.documents().items()}
    befall(crawl, event)
    for _ in range(2):
        assert crawl.sync().held == 30
        assert {path: it.content for path, it in crawl.documents().items()} == before


def parked(path):
    """The home page shows a notice, and the others are not found."""
    return [fetched(path, "For sale", title="Parked") if path == "/" else ended(path, "not_found")]


def diverted(path):
    notice = [fetched("/down", "Back soon", title="Down")] if path == "/" else []
    return [ended(path, "redirect_temp", "/down"), *notice]


def walled(path):
    return [fetched(path, "Welcome to the portal", digest=uuid4().hex, title="Portal")]


def failed(path):
    return [ended(path, "failed")]


withdrawn = NO_LOSSES["robots.txt"]


def partly_withdrawn(path):
    return [fetched(path, article(path), title=f"On {path}", digest=path, noindex=path in PATHS[3:])]


@pytest.mark.parametrize(
    "events",
    [
        (parked, failed),
        (parked, diverted),
        (diverted, failed),
        (LOSSES["404"], diverted, failed),
        (withdrawn, diverted),
        (withdrawn, parked, failed),
        (partly_withdrawn, parked),
    ],
)
def test_one_bad_night_does_not_let_the_notice_of_another_in(tmp_path, events):
    crawl, paths = written(tmp_path), ["/", *PATHS]
    for event in events:
        before = set(crawl.documents())
        befall(crawl, event, paths, well=[])
        assert crawl.sync().attention
        assert all(it.title == f"On {path}" for path, it in crawl.documents().items())
        assert event in (withdrawn, partly_withdrawn) or set(crawl.documents()) == before

    crawl.add(ended("/down", "not_found"), *(fetched(it, article(it), title=f"On {it}") for it in paths))
    assert (crawl.sync().attention, set(crawl.documents())) == ([], set(paths))


@pytest.mark.parametrize("noindex", [False, True])
def test_a_notice_stays_held_on_a_page_that_fails_while_the_others_recover(tmp_path, noindex):
    crawl = written(tmp_path)
    befall(crawl, lambda path: [fetched(path, " ".join(WORDS), digest=path, title="Down", noindex=noindex)])
    assert crawl.sync().held == 30
    befall(crawl, healthy, PATHS[1:], well=["/"])
    for _ in range(2):
        befall(crawl, failed, PATHS[:1])
        assert (crawl.sync().held, crawl.documents()["/0"].title) == (1, "On /0")


@pytest.mark.parametrize("then", [failed, walled])
def test_a_notice_stays_out_on_withdrawn_and_new_pages_while_most_recover(tmp_path, then):
    def night(path):
        return then(path) if path in unwell else healthy(path)

    crawl, unwell = written(tmp_path), [*PATHS[:4], "/new"]
    for event, paths in (withdrawn, PATHS), (walled, [*PATHS, "/new"]), (night, [*PATHS, "/new"]):
        befall(crawl, event, paths)
        report = crawl.sync()
    assert (report.pending, set(crawl.documents())) == (4, {"/", *PATHS[4:]})


def test_lists_of_links_return_after_a_slip_in_robots_txt(tmp_path):
    def lists(path):
        return [fetched(path, "", digest=path, title=f"Page {path[1:]}")]

    crawl, paths = MadeCrawl(tmp_path / "crawl"), [f"/{a}-{b}" for a in range(4) for b in range(a)]
    for event in lists, withdrawn, lists:
        befall(crawl, event, paths, well=[])
        report = crawl.sync()
    assert (report.attention, set(crawl.documents())) == ([], set(paths))


def test_a_held_document_gets_a_new_label(tmp_path, index_url):
    crawl = indexed(tmp_path, INDEX_URL=index_url)
    befall(crawl, LOSSES["404"])
    assert crawl.sync(LOGINS={url("/"): {"type": "bearer", "label": "staff"}}).held == 30
    assert {it.access for it in crawl.documents().values()} == {"staff"}
