"""What an earlier release stored must open whole. Add an archive for each new format, and never remake one.

Each holds a crawl of a small site, and a refresh after /guide had changed and /gone had gone. In the
partitioned one, the crawldb and the linkdb are cut into several files, and there is a shortlist.
"""

import json
import tarfile
from pathlib import Path

import pytest

from crawler.store.files import FORMAT
from tests.support.results import crawldb_of, documents_of


@pytest.fixture(params=[*range(1, FORMAT + 1), "2-partitioned"])
def crawl(request, tmp_path):
    with tarfile.open(Path(__file__).with_name("data") / f"format-{request.param}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "crawl"


def test_an_old_crawl_opens_whole(crawl, cobnut):
    db = crawldb_of(crawl)
    assert {path: row["status"] for path, row in db.items()} == {
        **dict.fromkeys(["/", "/guide", "/twin", "/twin-copy", "/notes.txt"], "db_fetched"),
        **dict.fromkeys(["/gone", "/drafts/x"], "db_gone"),
        "/old": "db_redir_perm",
        "/deep": "db_unfetched",
    }
    guide = db["/guide"]["url"]
    assert db["/guide"]["score"] == pytest.approx(2 / 7)
    inlinks = cobnut.json("readlinkdb", crawl / "linkdb", "-url", guide)["inlinks"]
    assert [inlink["anchor"] for inlink in inlinks] == ["pruning guide"]
    first, second = sorted((crawl / "segments").iterdir())
    assert "<p>prune in autumn</p>" in cobnut("readseg", "-get", first, guide).stdout
    assert "<p>prune in winter</p>" in cobnut("readseg", "-get", second, guide).stdout

    cobnut("index", "-dir", crawl)
    assert documents_of(crawl).keys() == {"/", "/guide", "/twin", "/notes.txt"}
    assert [hit["url"] for hit in cobnut.json("search", "winter")["hits"]] == [guide]
    cobnut("verify")


def test_a_newer_format_is_refused_and_left_alone(crawl, cobnut):
    manifest = crawl / "crawldb" / "manifest.json"
    manifest.write_text(newer := json.dumps(json.loads(manifest.read_text()) | {"format": FORMAT + 1}))
    for command in (("crawl",), ("index",), ("readdb", crawl, "-stats")):
        assert "Upgrade Cobnut" in cobnut(*command, status=2).stderr
    assert manifest.read_text() == newer
