"""A body that was parsed before gives what it would have given the first time."""

import random

import pytest

from crawler.config.load import defaults
from crawler.parsers.dispatch import Parsers
from crawler.parsers.html import page
from crawler.parsers.html.reading import Reading, RecentReadings
from crawler.records import Content

PROSE = "<p>" + "Cobnuts ripen in the autumn, and they are picked by hand. " * 5
BODIES = [
    f"<title>Nuts - a.test</title><h1>Nuts</h1>{PROSE}<a href=next>Next</a><a href='?page=2'>More</a>",
    f"<base href=sub/><link rel=canonical href=m><link rel=alternate hreflang=de href=de>{PROSE}<a href=x>",
    f"<h2><a href=/one/post>Post</a></h2><p>Updated 2020-01-02{PROSE}",
    "<meta http-equiv=refresh content='0; url=post'><script>run()</script>",
    f"<title>Caf\xe9</title><script/>{PROSE}<div class=advert>Buy</div><a href='?q=\xe9' rel=nofollow>Go</a>",
    f"<meta name=robots content=noindex,nofollow>{PROSE}<a href=x>X</a>",
]
URLS = [
    *("http://a.test/", "http://a.test/one/post", "http://a.test/two/post?x=1", "http://b.test/one/post"),
    *("http://a.test/one/post.xhtml", "http://a.test/ruled/post", "file:///one/post"),
]
SETTINGS = {"SITE_RULES": {"http://a.test/ruled/": {"drop": "h1, h2", "ignore_nofollow": True}}}


@pytest.mark.parametrize("body", BODIES, ids=range(len(BODIES)))
def test_a_copy_is_parsed_as_if_it_came_first(body):
    config = defaults() | SETTINGS
    contents = [
        Content(url, body.encode(), kind, robots)
        for url in URLS
        for kind, robots in (("text/html", "nofollow"), ("text/html; charset=latin-1", ""), ("text/html", ""))
    ]
    parsers = Parsers.from_settings(config)
    for content in contents:
        parse = parsers.parse(content)
        assert parse == Parsers.from_settings(config).parse(content)
        parse.section_titles.append("changed by the caller")


def test_a_copy_builds_no_tree(monkeypatch):
    parsers = Parsers.from_settings(defaults())
    parsers.parse(Content("http://a.test/en/page", BODIES[0].encode(), "text/html"))
    monkeypatch.delattr(page, "build_tree")
    parse = parsers.parse(Content("http://a.test/de/page", BODIES[0].encode(), "text/html"))
    assert parse.targets == ["http://a.test/de/next", "http://a.test/de/page?page=2"]


def test_only_the_latest_readings_are_kept_and_none_is_mistaken_for_another():
    rng, recent, bodies = random.Random(1), RecentReadings(20_000), []
    for _ in range(500):
        bodies.append(body := rng.randbytes(rng.randrange(500, 600)))
        assert recent.get(body, "") is None
        recent.add(body, "", Reading(base=body[:8].hex()))
    kept = {body: reading for body in bodies if (reading := recent.get(body, ""))}
    assert bodies[-1] in kept
    assert 5_000 < sum(map(len, kept)) <= 20_000
    assert all(reading.base == body[:8].hex() for body, reading in kept.items())
