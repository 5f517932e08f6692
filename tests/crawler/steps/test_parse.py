"""parse: for the first time, again, and after a crash."""

from pathlib import Path

from crawler import clock
from crawler.records import Content, Fetch, Outcome, Record
from crawler.store.segment import Segment
from tests.support.crawls import ended, url
from tests.support.results import documents_of
from tests.support.site import page
from tests.support.steps import column, crawldb, links, new_segment, store

SHORTER_URLS = "-s URL_DROP_PARAMETERS=ref=.*"


def stored(path, html):
    fetch = Fetch(url(path), Outcome.SUCCESS, clock.now(), score=1.0, size=len(html), digest=path)
    return Record(fetch, Content(url(path), html.encode(), "text/html"))


def test_parsing_again_needs_no_fetch_and_loses_no_document(steps):
    refresh = '<meta http-equiv="refresh" content="0; url=/">'
    segment = new_segment(
        stored("/", page("Home", "hazel", ["/a?ref=1"])),
        stored("/still", page("Still")),
        stored("/stub", page("Stub", head=refresh)),
        ended("/lost", "not_found"),
    )
    assert steps.json(f"parse {segment}") == {"parsed": 3, "changed": 3}
    steps("admin db -create")
    steps(f"updatedb db {segment}")
    steps(f"invertlinks linkdb {segment}")
    assert column("status")["/stub"] == "db_redir_perm"
    assert steps.json(f"parse {segment}") == {"parsed": 2, "changed": 0}

    assert steps.json(f"parse {segment} {SHORTER_URLS}") == {"parsed": 2, "changed": 1}
    steps("index -dir .")
    assert documents_of(Path()).keys() == {"/", "/still"}
    assert steps.json(f"updatedb db {segment}") == {"updated": 1}
    steps(f"invertlinks linkdb {segment}")
    assert links() == [("/", "/a", "link")]
    assert (column("score")["/a"], column("score")["/a?ref=1"]) == (2, 0)  # with the stub's cash
    assert steps.json("index -dir .")["sent"] == 1


def test_a_killed_parse_carries_on(steps):
    segment = new_segment(stored("/a", page("A")))
    [first] = Segment(segment).parts()
    manifest = first.manifest.read_bytes()
    steps(f"parse {segment}")
    # As if it died before it retired the first part, and never came to the second.
    first.manifest.write_bytes(manifest)
    store(segment, stored("/b", page("B")))
    assert steps.json(f"parse {segment}")["parsed"] == 1
    assert len(Segment(segment).parts()) == 2
    steps("admin db -create")
    steps(f"updatedb db {segment}")
    assert all(row["parsed_at"] for row in crawldb().values())
