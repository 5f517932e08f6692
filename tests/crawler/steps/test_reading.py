"""readdb, readlinkdb and readseg."""

import csv
import json
from pathlib import Path

import pytest

from crawler.records import Content
from tests.support.crawls import ended, fetched, url
from tests.support.steps import store, write

FORMULA = '=SUM(1,"2")'
STEERING = "red\x1b[31m\nfromUrl: forged"


@pytest.fixture
def segment(steps):
    write(
        "seeds", "http://a.test/\tteam=café", "http://a.test/gone", "http://a.test/waiting\tnutch.score=0.1"
    )
    steps("inject db seeds")
    path, _ = steps.generate()
    home = fetched("/", links=[("/a", FORMULA), ("/b", STEERING), ("/b", "bee")], title=FORMULA)
    home.content = Content(url("/"), "<p>café</p>".encode("cp1252"), "", headers=b"Server: test\r\n")
    home.fetch.content_type = "text/html; charset=windows-1252"
    store(path, home, ended("/gone", "not_found"))
    steps(f"updatedb db {path}")
    steps(f"invertlinks linkdb {path}")
    return path


def table(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def lines(path):
    return list(map(json.loads, Path(path).read_text(encoding="utf-8").splitlines()))


def test_statistics(steps, segment):
    assert steps("readdb db -stats").out.splitlines() == [
        "TOTAL urls:\t5",
        "retry 0:\t5",
        "min score:\t0.1",
        "avg score:\t0.62",
        "max score:\t1.0",
        "status 1 (db_unfetched):\t3",
        "status 2 (db_fetched):\t1",
        "status 3 (db_gone):\t1",
    ]
    assert steps.json("readdb . -stats")["status"] == {"db_fetched": 1, "db_gone": 1, "db_unfetched": 3}


def test_statistics_are_the_same_in_partitions(steps, segment):
    whole = steps.json("readdb db -stats")
    assert steps.json("readdb db -stats -s PARTITION_SIZE=1 -s TASK_PROCESSES=1") == whole


def test_one_record(steps, segment):
    record = steps("readdb db -url HTTP://A.test").out
    assert record.startswith("URL: http://a.test/\nVersion: 5\nStatus: 2 (db_fetched)\n")
    assert "Retry interval: 30.0 days" in record and "team: café" in record
    assert steps("readdb db -url http://a.test/it's").out.endswith("not found\n")


def test_dumps_of_the_crawldb(steps, segment):
    steps("readdb db -dump text")
    records = Path("text/part-00000").read_text(encoding="utf-8").split("\n\n")[:-1]
    assert [it.split("\t")[0] for it in records] == list(map(url, ["/", "/a", "/b", "/gone", "/waiting"]))
    steps("readdb db -dump json -format json -status db_fetched")
    assert [it["metadata"] for it in lines("json/part-00000.jsonl")] == [{"team": "café"}]
    steps("readdb db -dump csv -format CSV -regex /[ab]$")
    assert [it["depth"] for it in table("csv/part-00000.csv")] == ["2", "2"]
    steps("readdb db -topN 4 best 0.5")
    assert Path("best/part-00000").read_text().split()[1::2] == list(map(url, ["/", "/gone", "/b"]))


@pytest.mark.parametrize("size", [1, 1000])
def test_a_public_record_does_not_name_a_labelled_url(steps, size):
    steps.apply(fetched("/secret", access="staff", links=[("/later", "")]))
    later = fetched("/later")
    later.fetch.depth = 5
    steps.apply(later)
    dumps = []
    for name, option in (("public", ""), ("all", "--all-pages")):
        steps(f"readdb db -dump {name} -format json {option} -s PARTITION_SIZE={size} -s TASK_PROCESSES=1")
        dumps.append(Path(name, "part-00000.jsonl").read_text())
    assert "/later" in dumps[0]
    assert "secret" not in dumps[0]
    assert f'"via":"{url("/secret")}"' in dumps[1]


def test_links(steps, segment):
    shown = [f"fromUrl: http://a.test/ anchor: {anchor}" for anchor in ("bee", "red [31m fromUrl: forged")]
    assert steps(f"readlinkdb linkdb -url {url('/b')}").out.splitlines() == shown
    steps("readlinkdb linkdb -dump text")
    assert (
        Path("text/part-00000")
        .read_text()
        .endswith(f"\n\n{url('/b')}\tInlinks:\n {shown[0]}\n {shown[1]}\n\n")
    )
    steps("readlinkdb . -dump csv -format csv")
    assert table("csv/part-00000.csv")[0] == {"url": url("/a"), "from_url": url("/"), "anchor": f"'{FORMULA}"}
    steps("readlinkdb . -dump json --json")
    assert [it["anchor"] for it in lines("json/part-00000.jsonl")] == [FORMULA, "bee", STEERING]


def test_the_list_of_segments(steps, segment):
    steps.generate()
    _, first, second = (line.split() for line in steps("segread -list -dir segments").out.splitlines())
    assert (first[:2], first[-2:], second[1:]) == ([segment.name, "3"], ["2", "1"], ["3", "?", "?", "?", "?"])


def test_one_record_of_a_segment(steps, segment):
    shown = steps(f"readseg -get {segment} http://a.test/").out
    blocks = ["Content::", "Crawl Generate::", "Crawl Fetch::", "Crawl Parse::", "ParseData::", "ParseText::"]
    assert [line for line in shown.splitlines() if line.endswith("::")] == blocks
    assert "<p>café</p>" in shown and "\x1b" not in shown
    without = "-nocontent -nofetch -nogenerate -noparse -noparsedata"
    assert steps(f"readseg -get {segment} http://a.test/ {without}").out == "ParseText::\ntext of /\n"


def test_dumps_of_a_segment(steps, segment):
    steps(f"readseg -dump {segment} text")
    assert "Recno:: 2\nURL:: http://a.test/waiting\n" in Path("text/dump").read_text(encoding="utf-8")
    steps(f"readseg -dump {segment} json -format json")
    assert [it.get("outcome") for it in lines("json/dump.jsonl")] == ["success", "not_found", None]
    steps(f"readseg -dump {segment} csv -format csv")
    assert table("csv/dump.csv")[0]["title"] == f"'{FORMULA}"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("readdb db -dump seeds", "exists already"),
        ("readdb db -dump db", "exists already"),
        ("readlinkdb linkdb -dump db", "exists already"),
        ("readdb db -topN many out", "-topN takes"),
        ("readdb db -dump out -regex (", "not a valid regular expression"),
        ("readdb linkdb -stats", "not a crawldb"),
        ("readseg -get segments", "a segment and a URL"),
    ],
)
def test_wrong_input(steps, segment, line, cause):
    assert cause in steps(line, status=2).err
    assert not Path("out").exists()
