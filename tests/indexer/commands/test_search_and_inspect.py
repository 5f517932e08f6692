import json
import os
import pty
import subprocess
import sys

import pytest

from crawler.commands.main import main
from indexer.backends.embedded import EmbeddedBackend
from indexer.document import Section
from tests.support.documents import document

PIE = document(
    "pie", "apple pie \x1b[2J", title="Pie \x1b]0;x\x07", segment="20240101000000", anchor=["cake"]
)
SAUCE = document("sauce", "apple sauce", access="staff", sections=[Section(0, 1, "Stewing", "")])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    EmbeddedBackend(tmp_path / "crawl/index").apply([PIE, SAUCE], [])

    def run(*args, status=0):
        assert main(args) == status
        return "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("query", "pages"),
    [(["apple"], [PIE, SAUCE]), (["apple -pie"], [SAUCE]), (["apple", "-sauce"], [PIE]), (["\udcff"], [])],
)
def test_search_as_json_shows_the_owner_everything(run, query, pages):
    answer = json.loads(run("search", *query, "--json"))
    assert answer["total"] == len(pages)
    assert {hit["url"] for hit in answer["hits"]} == {page.url for page in pages}


def test_pages_cannot_steer_the_terminal(run):
    output = run("search", "pie", "--explain")
    assert output.startswith("1 hit\n\n 1. Pie")
    assert "the exact word, in the title" in output
    assert "\x1b" not in output


def test_matches_are_highlighted_on_a_terminal(run, cobnut):
    ours, theirs = pty.openpty()
    cobnut.start(
        "search", "sauce", stdout=theirs, env=cobnut.env | {"TERM": "xterm", "NO_COLOR": ""}
    ).communicate()
    assert b"\x1b[1;33msauce\x1b[0m" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


def test_nutch_bean_format(run):
    lines = run("org.apache.nutch.searcher.NutchBean", "pie").splitlines()
    assert lines[:2] == ["Total hits: 1", " 0 20240101000000/http://example.test/pie"]
    assert len(lines) == 3


def test_no_result_comes_with_help(run, tmp_path):
    assert "These are the hits for: apple" in run("search", "aplpe")
    assert "no index in elsewhere" in run("search", "apple", "-dir", "elsewhere", status=1)
    assert "query is empty" in run("search", " ", status=2)
    EmbeddedBackend(tmp_path / "crawl/index").apply([], [PIE.id, SAUCE.id])
    assert "index is empty" in run("search", "apple")


def test_search_imports_nothing_heavy(run, cobnut):
    command = [sys.executable, "-X", "importtime", *cobnut.command, "search", "apple"]
    imports = subprocess.run(command, env=cobnut.env, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "tantivy" in imported
    assert not imported & {"scrapy", "duckdb", "numpy", "elasticsearch"}


def test_inspect(run):
    overview = json.loads(run("inspect", "--json"))
    assert (overview["documents"], overview["fields"]["title"]) == (2, "text")
    assert overview["counts"]["host"] == {"example.test": 2}
    assert json.loads(run("inspect", "--field", "content", "--prefix", "AP", "--json"))["terms"] == {
        "apple": 2
    }
    assert json.loads(run("inspect", "--url", "HTTP://example.test/pie#top", "--json"))["anchor"] == ["cake"]
    shown = run("inspect", "--id", SAUCE.id)
    assert "apple sauce" in shown and "Stewing" in shown
    assert "cobnut why" in run("inspect", "--url", "http://example.test/none", status=1)
