"""Statuses, redirects, retries, cookies and conditional requests."""

from hashlib import md5

import pytest
from scrapy import Request

from crawler.fetch.visit import NotFetched
from crawler.records import Outcome
from crawler.urls.rules import Rules
from tests.support.site import Reply, page, redirect

PAGE = page("A")
DIGEST = md5(PAGE.encode()).hexdigest()


def in_turn(*replies):
    remaining = iter(replies)
    return lambda asked: next(remaining)


def test_a_success_is_described_and_keeps_no_secret_header(serve, session):
    headers = {"etag": '"1"', "Set-Cookie": "id=1", "X-Auth-Token": "t", "X-Robots-Tag": "noarchive"}
    site = serve({"/a": Reply(PAGE, headers=headers)})
    result = session(site.url(), AGENT_URL="https://a.test/bot", AGENT_EMAIL="bot@a.test")(
        site.url("/a"), score=2
    )
    assert (result.size, result.digest, result.etag, result.score) == (len(PAGE), DIGEST, '"1"', 2)
    assert (result.content.body, result.content.robots_header) == (PAGE.encode(), "noarchive")
    names = [line.partition(b":")[0] for line in result.content.headers.splitlines()]
    assert names == [b"Server", b"Date", b"Content-Type", b"Etag", b"X-Robots-Tag"]
    assert site.asked[-1].headers["User-Agent"] == "Cobnut (https://a.test/bot; bot@a.test)"


@pytest.mark.parametrize(
    ("status", "outcome", "requests"),
    [
        (404, Outcome.NOT_FOUND, 1),
        (410, Outcome.NOT_FOUND, 1),
        (401, Outcome.ACCESS_DENIED, 1),
        (403, Outcome.ACCESS_DENIED, 1),
        (400, Outcome.FAILED, 1),
        (304, Outcome.FAILED, 1),
        (302, Outcome.FAILED, 1),
        (500, Outcome.FAILED, 3),
        (503, Outcome.FAILED, 3),
    ],
)
def test_statuses(serve, session, status, outcome, requests):
    site = serve({"/a": Reply(status=status)})
    result = session(site.url())(site.url("/a"))
    assert (result.outcome, result.http_status, result.content) == (outcome, status, None)
    assert result.reason
    assert len(site.paths()) == requests


@pytest.mark.parametrize(
    ("refresh", "body", "moves"),
    [
        ("0; url=/b", PAGE, True),
        ("0.5,URL='/b'", PAGE, True),
        ("0;/b", PAGE, True),
        ("5; url=/b", "", True),
        ("10; url=/b", PAGE, False),
        ("0; url=/a#top", PAGE, False),
        ("0; url=javascript:go()", PAGE, False),
        ("0", PAGE, False),
    ],
)
def test_a_refresh_header_is_a_temporary_redirect(serve, session, refresh, body, moves):
    site = serve({"/a": Reply(body, headers={"refresh": refresh}), "/b": page("B")})
    moved = [("/a", Outcome.REDIRECT_TEMP), ("/b", Outcome.SUCCESS)]
    assert session(site.url())(site.url("/a")).story() == (moved if moves else [("/a", Outcome.SUCCESS)])


def test_the_address_is_sent_as_it_is(serve, session):
    site = serve()
    session(site.url())(site.url("/a%2Fb/%7e|?q=a+b%20c&x=[1]"))
    assert site.paths() == ["/a%2Fb/%7e|?q=a+b%20c&x=[1]"]


def test_retry_after_is_waited_for(serve, session):
    site = serve({"/a": in_turn(Reply(status=429, headers={"Retry-After": "1"}), PAGE)})
    assert session(site.url())(site.url("/a")).outcome is Outcome.SUCCESS
    assert site.asked[-1].at - site.asked[-2].at >= 0.99


@pytest.mark.parametrize("until", ["3600", "9" * 400, "Fri, 31 Dec 2100 23:59:59 GMT"])
def test_a_long_retry_after_defers_the_host(serve, session, until):
    site = serve({"/a": Reply(status=503, headers={"Retry-After": until}), "/b": PAGE})
    fetch = session(site.url())
    assert [fetch(site.url(path)).outcome for path in ("/a", "/b")] == [Outcome.DEFERRED] * 2
    assert site.paths() == ["/a"]


@pytest.mark.parametrize("until", ["soon", "-5", "Thu, 01 Jan 1970 00:00:00 GMT", "1 Jan 99999999999 00:00"])
def test_a_senseless_retry_after_is_harmless(serve, session, until):
    site = serve({"/a": in_turn(Reply(status=503, headers={"Retry-After": until}), PAGE)})
    assert session(site.url())(site.url("/a")).outcome is Outcome.SUCCESS


def test_a_chain_gives_a_fetch_for_each_url(serve, session):
    site = serve({"/a": redirect("b", 301), "/b": redirect("/caf\xc3\xa9#top"), "/caf%C3%A9": PAGE})
    result = session(site.url())(site.url("/a"), depth=3, score=1.5, digest=DIGEST, etag='"1"')
    assert result.story() == [
        ("/a", Outcome.REDIRECT_PERM),
        ("/b", Outcome.REDIRECT_TEMP),
        ("/caf%C3%A9", Outcome.SUCCESS),
    ]
    assert [(fetch.depth, fetch.score) for fetch in result.fetches] == [(3, 1.5), (3, 0), (3, 0)]
    assert (result.fetches[0].redirect, result.content.url) == (site.url("/b"), site.url("/caf%C3%A9"))
    assert [asked.headers["If-None-Match"] for asked in site.asked] == [None, '"1"', None, None]


@pytest.mark.parametrize("status", [301, 302])
def test_a_bounce_for_a_cookie_ends_under_the_pages_own_url(serve, session, status):
    def guarded(asked):
        return page(asked.path) if asked.headers["Cookie"] == f"for={asked.path}" else redirect("/sso")

    def sso(asked):
        back = site.asked[-2].path
        return redirect(back, status, **{"Set-Cookie": f"for={back}"})

    site = serve({"/a": guarded, "/b": guarded, "/sso": sso})
    fetch = session(site.url(), known=[site.url("/a"), site.url("/b"), site.url("/sso")])
    assert [fetch(site.url(path)).story() for path in ("/a", "/b")] == [
        [("/a", Outcome.SUCCESS)],
        [("/b", Outcome.SUCCESS)],
    ]


def test_a_session_id_that_the_server_insists_on_is_sent_but_not_kept(serve, session):
    with_id = "/a;jsessionid=" + "A1" * 16
    site = serve({"/a": redirect(with_id), with_id: PAGE})
    assert session(site.url())(site.url("/a")).story() == [("/a", Outcome.SUCCESS)]


@pytest.mark.parametrize(
    ("location", "status", "story"),
    [
        ("http://other.test/", 301, [("/a", Outcome.REDIRECT_PERM)]),
        ("/known", 301, [("/a", Outcome.REDIRECT_PERM)]),
        ("/known", 302, [("/a", Outcome.REDIRECT_TEMP), ("/known", Outcome.SUCCESS)]),
        ("/logo.png", 302, [("/a", Outcome.REDIRECT_TEMP)]),
        ("/no", 302, [("/a", Outcome.REDIRECT_TEMP), ("/no", Outcome.ROBOTS_DENIED)]),
        ("/back", 302, [("/a", Outcome.FAILED)]),
        ("file:///tmp/x", 302, [("/a", Outcome.FAILED)]),
        ("http://[server]/", 302, [("/a", Outcome.FAILED)]),
    ],
)
def test_which_redirects_are_followed(serve, session, location, status, story):
    pages = {"/known": PAGE, "/back": redirect("/a"), "/robots.txt": "User-agent: *\nDisallow: /no"}
    site = serve(pages | {"/a": redirect(location, status)})
    fetch = session(site.url(), known=[site.url("/known")], HOST_ADDRESSES={"other.test": "127.0.0.1"})
    assert fetch(site.url("/a")).story() == story


def test_an_endless_chain_is_cut(serve, session):
    site = serve({"/robots.txt": ""}, fallback=lambda asked: redirect(asked.path + "x"))
    assert "REDIRECT_MAX_TIMES" in session(site.url())(site.url("/a")).reason
    assert len(site.paths()) == 11


def test_a_url_that_the_rules_reject_costs_no_request(serve, session):
    site = serve()
    rules = Rules(roots=(site.url(),), filter_path="rules.txt", filter_text="-/hr/\n+.")
    result = session(rules=rules)(site.url("/hr/pay"))
    assert (result.outcome, site.asked) == (Outcome.FILTERED, [])
    assert "-/hr/" in result.reason


@pytest.mark.parametrize(("enabled", "sent"), [(True, "id=a=b"), (False, None)])
def test_cookies_go_back_to_their_own_origin_only(serve, session, enabled, sent):
    site, neighbour = serve({"/": Reply(PAGE, headers={"Set-Cookie": "id=a=b; Path=/"})}), serve()
    fetch = session(site.url(), neighbour.url(), COOKIES_ENABLED=enabled)
    for url in (site.url(), site.url("/b"), neighbour.url()):
        fetch(url)
    assert (site.asked[-1].headers["Cookie"], neighbour.asked[-1].headers["Cookie"]) == (sent, None)


@pytest.mark.parametrize(
    ("known", "tag", "outcome", "statuses"),
    [
        ({"etag": '"1"'}, "", Outcome.NOT_MODIFIED, [304]),
        ({"last_modified": "Mon, 04 Jan 2021 00:00:00 GMT"}, "", Outcome.NOT_MODIFIED, [304]),
        ({}, "", Outcome.NOT_MODIFIED, [200]),
        ({"etag": '"1"'}, "otherbot: noindex", Outcome.NOT_MODIFIED, [304]),
        ({"etag": '"1"'}, "noindex", Outcome.SUCCESS, [304, 200]),
        ({"etag": '"1"', "robots_header": "noindex"}, "noindex", Outcome.NOT_MODIFIED, [200]),
        ({"etag": '"1"', "robots_header": "noindex"}, "", Outcome.SUCCESS, [200]),
    ],
)
def test_an_unchanged_page_counts_as_changed_only_for_new_directives(
    serve, session, known, tag, outcome, statuses
):
    def answer(asked):
        conditional = asked.headers["If-None-Match"] or asked.headers["If-Modified-Since"]
        return Reply("" if conditional else PAGE, 304 if conditional else 200, {"X-Robots-Tag": tag})

    site = serve({"/a": answer})
    result = session(site.url())(site.url("/a"), digest=DIGEST, **known)
    assert (result.outcome, result.digest, bool(result.content)) == (
        outcome,
        DIGEST,
        outcome is Outcome.SUCCESS,
    )
    assert [asked.status for asked in site.asked[1:]] == statuses


def test_a_request_with_no_visit_is_guarded_and_keeps_to_robots_txt(serve, session):
    site, stranger = (
        serve({"/a": redirect("/b"), "/b": PAGE, "/robots.txt": "User-agent: *\nDisallow: /no"}),
        serve(),
    )
    run = session(site.url())
    assert run.run(run.fetcher.download(Request(site.url("/a")))).css("title::text").get() == "A"
    for url, cause in ((site.url("/no"), "robots.txt"), (stranger.url(), "ALLOWED_NETWORKS")):
        with pytest.raises(NotFetched, match=cause):
            run.run(run.fetcher.download(Request(url)))
    assert stranger.asked == []


class Stamp:
    def process_request(self, request):
        request.headers["X-Stamp"] = "ours"

    def process_response(self, request, response):
        return response.replace(body=response.body.upper())


def test_a_users_middleware_takes_part(serve, session):
    site = serve({"/a": PAGE})
    result = session(site.url(), DOWNLOADER_MIDDLEWARES={f"{__name__}.Stamp": 543})(site.url("/a"))
    assert (site.asked[-1].headers["X-Stamp"], result.content.body) == ("ours", PAGE.upper().encode())
