"""admin, inject, dmoz and freegen."""

import gzip
import json
from pathlib import Path

import pytest

from crawler.seeds import dmoz
from crawler.store.segment import Segment
from tests.support.crawls import fetched
from tests.support.steps import column, crawldb, store, write


def rules(db="db"):
    return json.loads(Path(db, "manifest.json").read_text())["rules"]


def test_admin_takes_an_empty_folder_and_no_other(steps):
    Path("db").mkdir()
    steps("admin db -create")
    assert steps.json("readdb db -stats")["total"] == 0
    assert "already" in steps("admin db -create", status=2).err
    write("notes/mine.txt", "keep")
    assert "other files" in steps("admin notes -create", status=2).err


def test_seeds_bring_their_score_interval_and_metadata(steps):
    lines = "# ours\nhttp://a.test/\tnutch.score=2.5\tnutch.fetchInterval=60\tteam=red\n\nHTTP://A.test/b#x\n"
    Path("seeds.gz").write_bytes(gzip.compress(f"{lines}http://a.test/\tnutch.score=9\n".encode()))
    assert steps.json("inject db seeds.gz -D db.score.injected=0.5") == {"injected": 2, "known": 0}
    record = steps.json("readdb db -url http://a.test/")
    assert (record["score"], record["interval_seconds"], record["metadata"]) == (2.5, 60, {"team": "red"})
    assert column("score")["/b"] == 0.5


@pytest.mark.parametrize(
    ("option", "score", "metadata"),
    [
        ("", 2, {"team": "red"}),
        ("-overwrite", 1, {"site": "x"}),
        ("-update", 2, {"team": "red", "site": "x"}),
    ],
)
def test_injecting_a_seed_again(steps, option, score, metadata):
    write("first", "http://a.test/\tnutch.score=2\tteam=red")
    write("second", "http://a.test/\tsite=x")
    steps("inject db first")
    for _ in range(2):
        steps(f"inject db second {option}")
    record = steps.json("readdb db -url http://a.test/")
    assert (record["score"], record["metadata"]) == (score, metadata)


def test_a_mistake_in_a_list_leaves_nothing_behind(steps):
    write("seeds", "http://a.test/", "http://[oops/")
    assert "line 2" in steps("inject db seeds", status=2).err
    assert not Path("db").exists()


def test_rejected_seeds_are_told_but_do_not_flood(steps):
    write("conf/crawl-urlfilter.txt", "+/keep")
    write("seeds", *(f"http://a.test/{n}" for n in range(100)), "http://a.test/keep")
    told = steps("inject db seeds").err
    assert "seeds, line 1:" in told and "100 seeds" in told and told.count("\n") == 21
    assert crawldb().keys() == {"/keep"}
    assert "No seed remains" in steps("inject db http://a.test/0", status=2).err


def test_only_accepted_literal_addresses_earn_reach(steps, tmp_path):
    write("conf/crawl-urlfilter.txt", "-/no$", "+.")
    seeds = ["http://127.0.0.2:81/a", "http://127.0.0.3/no", "http://[::1]:82/", "http://a.test/"]
    write("seeds", *seeds, f"{tmp_path.as_uri()}/")
    steps("inject db seeds")
    assert rules()["injected"] == ["http://127.0.0.2:81", "http://[::1]:82", f"{tmp_path.as_uri()}/"]
    assert set(column("host").values()) == {"127.0.0.2", "::1", "a.test", ""}


def test_a_seed_widens_a_scope_by_its_own_host_only(steps):
    steps("inject db http://a.test/")
    manifest = json.loads(Path("db/manifest.json").read_text())
    manifest["rules"] |= {"scope": "host", "roots": ["http://a.test/"]}
    Path("db/manifest.json").write_text(json.dumps(manifest))
    steps("inject db http://b.test/docs/x.html")
    steps.apply(fetched("/", links=[("http://b.test/y", ""), ("http://c.test/", "")]))
    assert crawldb().keys() == {"/", "http://b.test/docs/x.html", "http://b.test/y"}


@pytest.mark.parametrize("option", ["", "-update"])
def test_a_long_list_is_read_by_several_tasks_with_the_same_result(steps, option):
    for number in range(4):
        lines = [f"http://h{it % 7}.test/{it}\tnutch.score={number + 2}\tfrom=f{number}" for it in range(40)]
        write(
            f"lists/{number}.txt",
            *lines[number * 8 :: 2],
            f"http://127.0.0.{number + 1}/",
            "http://a.test/b.gif",
        )
    results = []
    for name, settings in (("whole", ""), ("cut", "-s PARTITION_SIZE=8")):
        steps(f"inject {name} lists/3.txt {settings}")
        printed = steps(f"inject {name} lists {option} {settings}")
        rows = {url: (it["score"], it["metadata"]) for url, it in crawldb(name).items()}
        results.append((printed, rows, rules(name)))
    assert results[0] == results[1]
    assert printed.err.count("b.gif") == 4

    write("lists/2.txt", "http://a.test/", "no URL")
    assert "2.txt, line 2" in steps("inject new lists -s PARTITION_SIZE=8", status=2).err
    assert {it.name for it in Path().iterdir() if it.is_dir()} - {"indexing"} == {"lists", "whole", "cut"}


def test_freegen_lists_urls_that_are_not_due(steps):
    steps.apply(fetched("/"))
    write("urgent", "http://a.test/", "http://a.test/", "http://127.0.0.9:81/")
    made = steps.json("freegen urgent segments")
    assert made["urls"] == 2
    assert Segment(Path(made["segment"])).manifest.rules.injected == ("http://127.0.0.9:81",)
    store(Path(made["segment"]), fetched("/", "newer"))
    steps(f"updatedb db {made['segment']}")
    assert column("size")["/"] == len("newer")
    assert rules()["injected"] == ["http://127.0.0.9:81"]


DUMP = b"""<?xml version="1.0" encoding="UTF-8"?>
<RDF xmlns:r="http://www.w3.org/TR/RDF/">
<Topic r:id="Top/Arts"><link r:resource="http://listed.test/"/></Topic>
<ExternalPage about="http://a.test/?x=1&amp;copy=2&reg=3"><d:Title>\x02 \xff\xfe & <</d:Title></ExternalPage>
<ExternalPage about="http://a.test/caf\xe9\x01"></ExternalPage>
<ExternalPage about=""></ExternalPage>
<ExternalPage about="file:///srv/notes"></ExternalPage>
<Topic r:id="Top/Adult/X"></Topic><ExternalPage about="http://adult.test/"></ExternalPage>
<Topic r:id="Top/Science"></Topic><ExternalPage
  about='http://science.test/'>"""
ARTS = ["http://a.test/?x=1&copy=2&reg=3", "http://a.test/caf%E9"]


@pytest.mark.parametrize("chunk", [7, 2**22])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", [*ARTS, "http://science.test/"]),
        ("-topic Top/Arts", ARTS),
        ("-topic Top/Adult -includeAdultMaterial", ["http://adult.test/"]),
    ],
)
def test_a_dump_that_is_not_well_formed(steps, monkeypatch, chunk, options, expected):
    monkeypatch.setattr(dmoz, "_CHUNK", chunk)
    Path("content.rdf.u8").write_bytes(DUMP)
    assert steps(f"dmoz content.rdf.u8 {options}").out.split() == expected


def test_a_subset_is_the_same_on_every_run(steps):
    pages = "".join(f'<ExternalPage about="http://h{n}.test/"/>' for n in range(2000))
    Path("dump.gz").write_bytes(gzip.compress(pages.encode()))
    printed = steps("org.apache.nutch.tools.DmozParser dump.gz -subset 10").out.split()
    steps("inject db -dmozfile dump.gz -subset 10")
    assert 150 < len(printed) < 250 and crawldb().keys() == set(printed)
    assert steps("dmoz dump.gz -subset 10 -skew 1").out.split() != printed


def test_a_file_that_is_no_dump(steps):
    write("seeds", "http://a.test/")
    assert "ExternalPage" in steps("dmoz seeds", status=2).err
    assert "-dmozfile" in steps("inject db seeds -subset 5", status=2).err
