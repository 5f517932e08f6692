"""generate, updatedb and invertlinks: in order, twice, out of order and half done."""

from collections import Counter
from pathlib import Path

import pytest

from crawler.records import Fetch, Outcome, Record
from crawler.store.files import locked
from crawler.store.segment import Segment
from crawler.urls.parts import host_of
from tests.support.crawls import ended, fetched, url
from tests.support.steps import column, crawldb, links, new_segment, store, write


def linking(path, *targets, text=None):
    return fetched(path, text, links=[(target, f"to {target}") for target in targets])


@pytest.fixture
def seeded(steps):
    write("seeds", *(f"http://a.test/{n}\tnutch.score={n}" for n in range(1, 6)))
    steps("inject db seeds")


def test_two_generates_give_different_urls_best_first(steps, seeded):
    (first, best), (second, rest) = steps.generate("-topN 2"), steps.generate()
    assert (best, set(rest)) == ({"/5": 5, "/4": 4}, {"/1", "/2", "/3"})
    assert sorted(Path("segments").glob("2*")) == [first, second]
    assert "cobnut fetch" in steps("generate db segments", status=1).err
    assert len(list(Path("segments").iterdir())) == 2


def test_an_abandoned_fetchlist_comes_due_again(steps, seeded):
    _, listed = steps.generate()
    steps("generate db segments -adddays 6", status=1)
    assert steps.generate("-adddays 8")[1] == listed


@pytest.mark.parametrize(
    ("option", "expected"),
    [("-D generate.max.per.host=2", 6), ("-s GENERATE_MAX_PER_DOMAIN=2", 4), ("-numFetchers 3", 12)],
)
def test_limits_by_host_and_domain(steps, option, expected):
    hosts = ("a.example.com", "b.example.com", "example.org")
    write("seeds", *(f"http://{host}/{n}" for host in hosts for n in range(4)))
    steps("inject db seeds")
    _, listed = steps.generate(option)
    assert len(listed) == expected
    assert max(Counter(map(host_of, listed)).values()) <= expected // 2


def test_a_message_names_the_missing_step(steps, seeded):
    assert "cobnut inject" in steps("generate nowhere segments", status=2).err
    assert "cobnut generate" in steps("updatedb db db", status=2).err
    assert "cobnut updatedb" in steps("linkrank db", status=2).err
    segment, _ = steps.generate()
    for command in ("updatedb db", "invertlinks linkdb", "parse"):
        assert f"cobnut fetch {segment}" in steps(f"{command} {segment}", status=2).err
    store(segment, Record(Fetch(url("/1"), Outcome.SUCCESS, 1)))
    for command in ("updatedb db", "invertlinks linkdb"):
        assert f"cobnut parse {segment}" in steps(f"{command} {segment}", status=2).err
    assert "cobnut invertlinks" in steps("readlinkdb linkdb -url x", status=2).err


def test_an_abandoned_fetchlist_stops_no_script(steps, seeded):
    steps.generate("-topN 1")
    store(steps.generate("-topN 1")[0], linking("/4", "/x"))
    for command in ("updatedb db -dir segments", "invertlinks linkdb segments"):
        assert "Left out" in steps(command).err
    assert links() == [("/4", "/x", "to /x")]
    printed = steps("index index db linkdb segments")
    assert "Left out" in printed.err and "Documents: 1." in printed.out


def test_a_step_that_is_run_twice_changes_nothing(steps):
    segment = steps.apply(linking("/", "/a", "/b"))
    before = crawldb(), links()
    assert steps.json(f"updatedb db {segment} {segment}") == {"updated": 0}
    steps(f"invertlinks linkdb {segment}")
    assert (crawldb(), links()) == before
    assert column("score") == {"/": 0, "/a": 0.5, "/b": 0.5}


def test_what_a_killed_fetch_left_is_due_again(steps, seeded):
    segment, _ = steps.generate()
    store(segment, fetched("/1"), fetched("/2"))
    with locked(segment):
        assert "Another process" in steps(f"updatedb db {segment}", status=1).err
    assert "3 URLs" in steps(f"updatedb db {segment}").err
    assert set(steps.generate()[1]) == {"/3", "/4", "/5"}


@pytest.mark.parametrize(
    ("later", "status", "targets"),
    [
        (lambda: linking("/", "/new", text="newer"), "db_fetched", ["/new"]),
        (lambda: ended("/", "failed"), "db_fetched", ["/old"]),
        (lambda: ended("/", "not_found"), "db_gone", []),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_segments_in_either_order(steps, later, status, targets, order):
    segments = [new_segment(linking("/", "/old")), new_segment(later())]
    steps("admin db -create")
    for segment in segments[::order]:
        steps(f"updatedb db {segment}")
        steps(f"invertlinks linkdb {segment}")
    assert column("status")["/"] == status
    assert [target for _, target, _ in links()] == targets


def test_no_additions(steps, seeded):
    steps(f"updatedb db {new_segment(linking('/1', '/2', '/new'))} -noAdditions")
    assert "/new" not in crawldb() and column("score")["/2"] == 3


def test_filter_forgets_unfetched_urls_and_keeps_fetched_ones_as_gone(steps):
    segment = steps.apply(linking("/", "/x/seen", "/x/unseen", "/y"), fetched("/x/seen"))
    write("conf/regex-urlfilter.txt", "-/x/", "+.")
    steps(f"updatedb db {segment} -filter")
    assert column("status") == {"/": "db_fetched", "/x/seen": "db_gone", "/y": "db_unfetched"}
    write("conf/regex-urlfilter.txt", "+.")
    assert set(steps.generate()[1]) == {"/x/unseen", "/y"}


def test_normalize_moves_scores_to_the_new_spelling(steps):
    segment = steps.apply(linking("/", "/a?ref=1", "/a?ref=2", "/b?ref=3", "/c"), fetched("/b?ref=3"))
    rule = r"<regex><pattern>\?ref=.*</pattern><substitution/></regex>"
    write("conf/regex-normalize.xml", f"<regex-normalize>{rule}</regex-normalize>")
    for _ in range(2):
        steps(f"updatedb db {segment} -normalize")
    assert crawldb().keys() == {"/", "/a", "/b", "/b?ref=3", "/c"}
    assert steps.generate()[1] == {"/a": 0.5, "/b": 0.25, "/c": 0.25}


def test_fetchlists_part_the_hosts(steps):
    write("seeds", *(f"http://h{n}.test/" for n in range(20)))
    steps("inject db seeds")
    segment, listed = steps.generate("-numFetchers 3")
    assert (len(Segment(segment).fetchlists()), len(listed)) == (3, 20)
