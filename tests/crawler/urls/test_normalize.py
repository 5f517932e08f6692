import csv

import pytest
from ada_url import join_url
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from w3lib.url import safe_url_string

from crawler.config.load import load_config
from crawler.errors import InputError
from crawler.urls.domains import domain_of
from crawler.urls.normalize import Normalizer
from crawler.urls.parts import host_of, origin_of
from tests.support.programs import SAMPLES, needs_samples

NORMALIZER = Normalizer.from_settings(load_config())
TOKEN = "0123456789abcdef0123456789abcdef"


@pytest.mark.parametrize(
    ("url", "normal"),
    [
        ("HTTP://A.test:80/a/../%7eb#top", "http://a.test/~b"),
        ("https://a.test.:443", "https://a.test/"),
        ("http://wiki.bücher:8080/", "http://wiki.xn--bcher-kva:8080/"),
        ("http://team_wiki.corp.test/é [1]", "http://team_wiki.corp.test/%C3%A9%20%5B1%5D"),
        ("http://user:secret@a.test/", "http://a.test/"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("http://[0:0::1]:8080/", "http://[::1]:8080/"),
        ("www.a.test/docs", "http://www.a.test/docs"),
        ("localhost:8000", "http://localhost:8000/"),
        ("file://localhost/srv//docs/", "file:///srv/docs/"),
        ("http://a.test/p;jsessionid=A1?x=1", "http://a.test/p?x=1"),
        ("http://a.test/p?PHPSESSID=a1", "http://a.test/p"),
        ("http://a.test/p?PHPSESSID=a1;topic=7", "http://a.test/p?topic=7"),
        (f"http://a.test/p?b=1&sid={TOKEN}&a=2", "http://a.test/p?b=1&a=2"),
    ],
)
def test_spellings_of_one_address(url, normal):
    assert NORMALIZER.normalize(url) == normal
    assert NORMALIZER.problem(url) is None


@pytest.mark.parametrize(
    "path",
    ["index.html", "a//b", "a%2Fb", "A", "?b=1&a=", "?sid=17", "?sessionid=keynote", "?q=a+b", "a;v=2"],
)
def test_what_may_choose_a_page_stays(path):
    assert NORMALIZER.normalize(f"http://a.test/{path}") == f"http://a.test/{path}"


@pytest.mark.parametrize(
    ("url", "problem"),
    [
        ("http://[server]/x", "not a valid URL"),
        ("http://a.test:70000/", "not a valid URL"),
        ("http://a.test/\udc80", "not a valid URL"),
        ("1.5", "not a valid URL"),
        ("", "not a valid URL"),
        ("http://a.test,b/", "no valid host"),
        ("mailto:a@a.test", "does not start with http://"),
        ("file://server/share", "mount the share"),
        ("http://a.test/" + "x" * 4096, "URL_MAX_LENGTH"),
    ],
)
def test_a_refusal_has_a_reason(url, problem):
    assert NORMALIZER.normalize(url) is None
    assert problem in NORMALIZER.problem(url)


def test_links_that_depend_on_the_page_are_not_shared_within_its_folder():
    for page in ("http://a.test/d/one?x=/1", "http://a.test/d/two"):
        assert NORMALIZER.resolve(page, "#top") == NORMALIZER.resolve(page, "") == page
        assert NORMALIZER.resolve(page, " ?p=2") == page.partition("?")[0] + "?p=2"
        assert NORMALIZER.resolve(page, "../ok#part") == "http://a.test/ok"
        assert NORMALIZER.resolve(page, "http://[server]/x") is None
        assert NORMALIZER.resolve(page, "localhost:8000") is None


def test_only_a_file_links_to_a_file():
    assert NORMALIZER.resolve("file:///srv/a.html", "file:///srv/b") == "file:///srv/b"
    assert NORMALIZER.resolve("http://a.test/", "file:///srv/b") is None


def test_a_protocol_plugin_adds_its_scheme():
    normalizer = Normalizer.from_settings(
        load_config(overrides={"DOWNLOAD_HANDLERS": {"smb": "own.Handler"}})
    )
    assert NORMALIZER.normalize("smb://files/share/") is None
    assert normalizer.normalize("smb:share") is None
    assert normalizer.resolve("smb://Files/share/", "a b.doc") == "smb://files/share/a%20b.doc"
    assert normalizer.resolve("http://a.test/", "smb://files/share/") is None


PIECES = [*"/?#%.:;&=@[]\\ \t'é|aZ0", "..", "%2e", "%2F", "%4", "%36", "//", "http:", "xn--", ";jsessionid=1"]
TAILS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
STARTS = ["http://a.test/", "https://a.test:443/", "http://a", "http://1.2.3.", "ftp://a.test/", "file:///"]
URLS = st.builds(str.__add__, st.sampled_from(STARTS), TAILS)


@hypothesis_settings(max_examples=1000)
@given(URLS)
def test_the_normal_form_is_final_and_is_what_scrapy_requests(url):
    normal = NORMALIZER.normalize(url)
    if normal:
        assert NORMALIZER.normalize(normal) == normal == safe_url_string(normal)
        # The leading space takes it off the fast path.
        assert NORMALIZER.normalize(f" {normal}") == normal


@hypothesis_settings(max_examples=1000)
@given(st.lists(st.sampled_from(["a", "b?x=/1", "", "d/a"]), min_size=2, max_size=3), TAILS)
def test_caching_changes_no_link(pages, href):
    for page in pages:
        base = f"http://a.test/{page}"
        try:
            expected = NORMALIZER.normalize(join_url(base, href))
        except ValueError:
            expected = None
        assert NORMALIZER.resolve(base, href) == expected


@hypothesis_settings(max_examples=1000)
@given(
    URLS, st.sampled_from(["", "../", "../../../", "/", "https://"]), st.sampled_from(["a", "é", "1"]), TAILS
)
def test_links_that_are_joined_as_strings_lead_where_a_browser_goes(base, start, name, tail):
    href = start + name + tail
    try:
        expected = join_url(base, href)
    except ValueError:
        return
    if expected.startswith("http"):
        assert NORMALIZER.resolve(base, href) == NORMALIZER.normalize(expected)


def deliberate_difference(url, expected):
    if url.startswith(("ftp:/", "http:/")) and expected in ("ftp:/", "http:/"):
        return "no host"
    if url.startswith("file:/") and not url.startswith("file:///"):
        return "file: URLs have three slashes, as in browsers"
    path, _, query = url.partition("://")[2].partition("?")
    if "//" in path:
        return "a server may tell // from /"
    if "&" in query and query.partition("#")[0] != expected.partition("?")[2]:
        return "a server may heed the order of parameters, and empty ones"
    return None


@needs_samples
def test_agrees_with_crawler_commons():
    lines = (SAMPLES / "normalized-urls.csv").read_text().split("\n")
    rows = [(a.strip(" "), b.strip()) for a, b in csv.reader(x for x in lines if x.strip() and x[0] != "#")]
    differing = {url for url, expected in rows if NORMALIZER.normalize(url) != expected}
    assert len(rows) > 100
    assert differing == {url for url, expected in rows if deliberate_difference(url, expected)}


def rewriting(folder, pattern, substitution):
    rule = f"<regex><pattern>{pattern}</pattern><substitution>{substitution}</substitution></regex>"
    (folder / "regex-normalize.xml").write_text(f"<regex-normalize>\n{rule}\n</regex-normalize>")
    return Normalizer.from_settings(load_config(folder))


def test_nutch_rewrite_rules(tmp_path):
    normalizer = rewriting(tmp_path, r"/(\w+)/print(\?|$)", "/$1$2")
    assert normalizer.normalize("http://a.test/a/print/print?x=1") == "http://a.test/a?x=1"
    assert "without end" in rewriting(tmp_path, "$", "x").problem("http://a.test/")


@pytest.mark.parametrize(("pattern", "substitution"), [("(", ""), ("a", "$1"), ("", "a"), ("a&b", "")])
def test_a_bad_rewrite_rule_is_named(tmp_path, pattern, substitution):
    with pytest.raises(InputError, match=r"regex-normalize\.xml, line 2"):
        rewriting(tmp_path, pattern, substitution)


@pytest.mark.parametrize(
    ("url", "origin", "host", "domain"),
    [
        (
            "https://www.example.co.uk:8443/a",
            "https://www.example.co.uk:8443",
            "www.example.co.uk",
            "example.co.uk",
        ),
        ("http://one.github.io/", "http://one.github.io", "one.github.io", "one.github.io"),
        ("http://wiki.corp.internal/", "http://wiki.corp.internal", "wiki.corp.internal", "corp.internal"),
        ("http://10.0.0.1/", "http://10.0.0.1", "10.0.0.1", "10.0.0.1"),
        ("http://[::1]:81/a", "http://[::1]:81", "::1", "::1"),
        ("file:///a", "file://", "", ""),
    ],
)
def test_parts(url, origin, host, domain):
    assert (origin_of(url), host_of(url), domain_of(host)) == (origin, host, domain)
