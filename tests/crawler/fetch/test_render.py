"""One browser renders every page here, since starting it is what costs."""

import json
import subprocess
import sys

import pytest

from crawler.errors import InputError
from crawler.records import Outcome
from tests.support.fetching import Session
from tests.support.programs import ROOT, find_program
from tests.support.site import Reply, Site, page, redirect

# Containers often lack what Chromium's sandbox needs, and these pages are our own.
BROWSER = {"PLAYWRIGHT_LAUNCH_OPTIONS": {"chromium_sandbox": False}}


def app(script):
    return f"<title>App</title><body><script>{script}</script>"


def show(url):
    return f"fetch('{url}').then(r => r.text()).then(t => document.body.append(t), () => {{}});"


@pytest.fixture(scope="module")
def world():
    find_program("chromium")
    public, private, unreachable = sites = Site(), Site(), Site(fallback="forbidden fruit")
    away = unreachable.url()
    public.pages = {
        "/robots.txt": "User-agent: *\nDisallow: /hidden",
        "/app/": Reply('<body><img src="/a.jpg"><script src="/app.js"></script>', headers={"ETag": '"1"'}),
        "/app.js": Reply(show("/moved") + show("/hidden"), content_type="text/javascript"),
        "/moved": redirect("/data"),
        "/data": Reply("café menu", content_type="text/plain; charset=utf-8"),
        "/plain": app(show("/data")),
        "/away": redirect(away),
        "/app/nosy": app(
            show(away)
            + show("/away")
            + show(private.url("/data"))
            + f"new WebSocket('{away.replace('http', 'ws')}'); window.open('{away}');"
            + f"navigator.sendBeacon('{away}');"
            + f"new Worker(URL.createObjectURL(new Blob([`fetch('{away}')`])));"
        )
        + f'<iframe src="{away}"></iframe><link rel="prefetch" href="{away}"><script src="{away}"></script>',
        "/app/moving": app("location = '/plain'"),
        "/app/ailing": app(show("/broken")),
        "/broken": Reply(status=500),
    }
    private.pages = {
        "/app/": app(show("/data")),
        "/data": lambda asked: "pay slips" if asked.headers["Authorization"] else Reply(status=401),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOKEN", "opensesame")
        logins = {private.url(""): {"type": "bearer", "secret_env": "TOKEN", "label": "hr"}}
        fetch = Session(public.url(), private.url(), RENDER_URLS=["/app/"], LOGINS=logins, **BROWSER)
    yield fetch, *sites
    fetch.close()
    for site in sites:
        site.stop()


def test_a_page_that_matches_gets_what_its_scripts_load(world):
    fetch, public, *_ = world
    result = fetch(public.url("/app/"), etag='"1"')
    assert "café menu" in result.content.body.decode()
    assert not {"/a.jpg", "/hidden"} & set(public.paths())
    assert not any(asked.headers["If-None-Match"] for asked in public.asked)
    assert "menu" not in fetch(public.url("/plain")).content.body.decode()


def test_the_guard_and_the_logins_cover_what_a_page_loads(world):
    fetch, public, private, unreachable = world
    body = fetch(public.url("/app/nosy")).content.body
    assert (unreachable.asked, b"pay slips" in body) == ([], False)
    labelled = fetch(private.url("/app/"))
    assert (labelled.access, b"pay slips" in labelled.content.body) == ("hr", True)


def test_a_script_that_moves_on_is_a_redirect(world):
    fetch, public, *_ = world
    story = fetch(public.url("/app/moving")).story()
    assert story == [("/app/moving", Outcome.REDIRECT_TEMP), ("/plain", Outcome.SUCCESS)]


def test_a_page_whose_data_fails_does_not_replace_the_good_one(world):
    fetch, public, *_ = world
    assert fetch(public.url("/app/ailing")).outcome is Outcome.FAILED


def test_a_script_that_never_ends_costs_one_page(serve, session, monkeypatch):
    find_program("chromium")
    site = serve({"/spin": app("while (true) {}"), "/": page("Home")})
    fetch = session(site.url(), RENDER_URLS=["."], RENDER_TIMEOUT=1, **BROWSER)
    with monkeypatch.context() as patch:
        patch.setattr("crawler.fetch.render.middleware._GRACE", 2)
        assert "RENDER_TIMEOUT" in fetch(site.url("/spin")).reason
    assert fetch(site.url()).outcome is Outcome.SUCCESS


def test_a_crawl_finds_the_text_and_the_links_that_scripts_make(serve, cobnut):
    find_program("chromium")
    script = "document.body.innerHTML = 'walnut <a href=/' + 'next>on</a>'"
    site = serve({"/": app(script), "/next": page("Next", "walnut")})
    options = f"PLAYWRIGHT_LAUNCH_OPTIONS={json.dumps(BROWSER['PLAYWRIGHT_LAUNCH_OPTIONS'])}"
    assert "see RENDER_URLS" in cobnut("crawl", site.url(), "-delay", 0).stdout
    cobnut("crawl", "-delay", 0, "-s", "RENDER_URLS=/$", "-s", options)
    assert cobnut.json("search", "walnut")["total"] == 2


@pytest.mark.parametrize(
    ("options", "named"),
    [({"executable_path": "/no/such/browser"}, "Chromium"), ({"sandbox": False}, "sandbox")],
)
def test_a_missing_browser_or_a_wrong_option_is_named(session, options, named):
    with pytest.raises(InputError, match=named):
        session(RENDER_URLS=["."], PLAYWRIGHT_LAUNCH_OPTIONS=options)


def test_a_crawl_that_renders_nothing_imports_no_browser_code():
    code = "import sys, tests.support.fetching as f; f.Session().close(); print('playwright' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT).stdout
        == "False\n"
    )
