from itertools import pairwise

import pytest

from crawler.fetch import robots
from crawler.records import Outcome
from tests.support.site import Reply, page, redirect

FORBIDS = "\ufeffUser-agent: *\nDisallow: /drafts/\nSitemap: /map.xml"


def asked(site):
    return [request.path for request in site.asked]


def test_robots_txt_is_read_once_and_its_rule_is_named(serve, session):
    site = serve({"/robots.txt": FORBIDS, "/": page("Home")})
    fetch = session(site.url())
    denied = fetch(site.url("/drafts/a"))
    assert (denied.outcome, denied.reason) == (
        Outcome.ROBOTS_DENIED,
        "robots.txt forbids it (Disallow: /drafts/)",
    )
    assert fetch(site.url(), depth=1).sitemaps == [site.url("/map.xml")]
    assert fetch(site.url(), depth=2).sitemaps == []
    assert asked(site) == ["/robots.txt", "/", "/"]


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (Reply(FORBIDS, 404), Outcome.SUCCESS),
        (Reply(FORBIDS, 401), Outcome.SUCCESS),
        (Reply(page("Down"), 503), Outcome.DEFERRED),
        (Reply(status=429), Outcome.DEFERRED),
        (redirect("/rules"), Outcome.ROBOTS_DENIED),
        (redirect("/robots.txt"), Outcome.SUCCESS),
        (redirect("mailto:a@a.test"), Outcome.SUCCESS),
        (Reply(FORBIDS + "\n#" * 1_000_000), Outcome.ROBOTS_DENIED),
        (Reply("User-agent: *\nCrawl-delay: 3600"), Outcome.DEFERRED),
    ],
)
def test_what_each_answer_to_robots_txt_means(serve, session, answer, outcome):
    site = serve({"/robots.txt": answer, "/rules": FORBIDS, "/drafts/a": page("Draft")})
    assert session(site.url())(site.url("/drafts/a")).story() == [("/drafts/a", outcome)]


def test_a_deferred_host_is_left_alone_and_then_asked_again(serve, session, monkeypatch):
    site = serve({"/robots.txt": Reply(status=503), "/": page("Home")})
    fetch = session(site.url())
    assert {fetch(site.url(f"/{number}")).outcome for number in range(5)} == {Outcome.DEFERRED}
    assert asked(site) == ["/robots.txt"] * 3
    del site.pages["/robots.txt"]
    later = robots.monotonic() + 301
    monkeypatch.setattr(robots, "monotonic", lambda: later)
    assert fetch(site.url()).outcome is Outcome.SUCCESS


def test_rules_are_kept_for_a_day_at_most(serve, session, monkeypatch):
    site = serve({"/drafts/a": page("Draft")})
    fetch = session(site.url())
    assert fetch(site.url("/drafts/a")).outcome is Outcome.SUCCESS
    site.pages["/robots.txt"] = FORBIDS
    later = robots.monotonic() + 24 * 3600 + 1
    monkeypatch.setattr(robots, "monotonic", lambda: later)
    assert fetch(site.url("/drafts/a")).outcome is Outcome.ROBOTS_DENIED


def test_a_host_that_dies_in_mid_crawl_is_soon_deferred(serve, session):
    site = serve({"/": page("Home")})
    fetch = session(site.url())
    fetch(site.url())
    site.stop()
    results = [fetch(site.url(f"/{number}")) for number in range(10)]
    assert [result.outcome for result in results] == [Outcome.FAILED] * 3 + [Outcome.DEFERRED] * 7
    assert results[-1].reason == "cannot connect: connection refused"


def test_broken_pages_do_not_defer_a_host_that_is_up(serve, session):
    site = serve({"/robots.txt": "", "/": page("Home")}, fallback=Reply(status=500))
    fetch = session(site.url())
    assert {fetch(site.url(f"/{number}")).outcome for number in range(10)} == {Outcome.FAILED}
    assert fetch(site.url()).outcome is Outcome.SUCCESS
    assert site.paths().count("/0") == 3
    assert site.paths().count("/9") == 1


def test_crawl_delay_holds_from_the_first_page_and_between_hops(serve, session):
    site = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 0.2", "/a": redirect("/b"), "/b": page("B")})
    session(site.url())(site.url("/a"))
    assert min(later.at - earlier.at for earlier, later in pairwise(site.asked)) >= 0.19


def test_robots_txt_can_be_turned_off(serve, session):
    site = serve({"/robots.txt": FORBIDS, "/drafts/a": page("Draft")})
    assert session(site.url(), ROBOTSTXT_OBEY=False)(site.url("/drafts/a")).outcome is Outcome.SUCCESS
    assert asked(site) == ["/drafts/a"]
