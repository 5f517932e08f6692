"""The embedded index's folder: crashes, a full disk, other writers, and what is not ours."""

import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import replace
from shutil import rmtree

import pytest
import tantivy
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.config.load import load_config
from crawler.errors import CobnutError, InputError
from indexer.backends import open_backend
from indexer.backends.embedded import EmbeddedBackend, top_hits, writing
from indexer.backends.embedded.chunk_index import count_words
from indexer.document import document_id
from indexer.query.analysis import words
from indexer.search import Searcher
from tests.support.documents import document, names, zero
from tests.support.programs import ROOT

APPLE = document("apple", "fruit")
PEAR = document("pear", "fruit")
LONG = document("long", "filler words\n" * 20_000 + "needle")

WRITER = """
import itertools, resource, sys
from pathlib import Path
from crawler.errors import CobnutError
from indexer.backends.embedded import EmbeddedBackend, writing
from tests.support.documents import document

folder, method, largest_file = sys.argv[1:]
if int(largest_file):
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(largest_file),) * 2)
else:
    writing._BYTES_PER_COMMIT = 20_000
pages = (document(f"new{n}", f"fresh word{n} " * 10) for n in range(3000 if int(largest_file) else 10**9))
backend = EmbeddedBackend(Path(folder))
print("writing", flush=True)
try:
    backend.apply(pages, []) if method == "apply" else backend.rebuild("one", pages)
except CobnutError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def folder(tmp_path):
    EmbeddedBackend(tmp_path / "index").apply([APPLE], [])
    return tmp_path / "index"


def searcher_of(folder):
    return Searcher(EmbeddedBackend(folder), load_config())


def start_writer(folder, method, largest_file=0):
    command = [sys.executable, "-B", "-c", WRITER, folder, method, str(largest_file)]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def assert_whole(folder):
    assert names(searcher_of(folder).search("fruit")) == ["apple"]
    backend = EmbeddedBackend(folder)
    backend.apply([PEAR], [])
    assert {it.id for it in backend.held(None)} == {it.id for it in backend.documents()} >= {PEAR.id}
    assert len(list(folder.glob("cobnut-generation-*"))) == 1


def test_nothing_is_created_by_reading(tmp_path):
    backend = open_backend(tmp_path / "index", load_config())
    assert list(backend.held(None)) == []
    with pytest.raises(CobnutError, match=r"no index in .*cobnut crawl"):
        backend.describe()
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_scheme_is_refused(tmp_path):
    with pytest.raises(InputError, match="must begin with http"):
        open_backend(tmp_path, {**load_config(), "INDEX_URL": "localhost:9200/x"})


@pytest.mark.parametrize("method", ["apply", "rebuild"])
@pytest.mark.parametrize("delay", [0, 0.07, 0.3])
def test_a_killed_writer_leaves_a_whole_index(folder, method, delay):
    with start_writer(folder, method) as writer:
        writer.stdout.readline()
        time.sleep(delay)
        writer.kill()
    assert_whole(folder)


@pytest.mark.parametrize("method", ["apply", "rebuild"])
@pytest.mark.parametrize("largest_file", [100, 20_000])
def test_a_full_disk_is_reported_and_leaves_a_whole_index(folder, method, largest_file):
    _, errors = start_writer(folder, method, largest_file).communicate()
    assert "Cannot write the index" in errors
    assert "Traceback" not in errors
    assert_whole(folder)


def test_a_second_writer_is_refused(folder):
    def documents():
        other = EmbeddedBackend(folder)
        for attempt in (other.check, lambda: other.apply([], []), lambda: other.rebuild("one", [])):
            with pytest.raises(CobnutError, match="Another process is writing"):
                attempt()
        yield PEAR

    EmbeddedBackend(folder).apply(documents(), [])
    assert searcher_of(folder).count() == 2


def test_readers_work_through_rebuilds(folder):
    def rebuild():
        for _ in range(8):
            EmbeddedBackend(folder).rebuild("one", [APPLE, PEAR])

    searcher = searcher_of(folder)
    totals = {searcher.count()}
    writer = threading.Thread(target=rebuild)
    writer.start()
    while writer.is_alive():
        totals |= {searcher.count(), searcher_of(folder).count()}
    assert totals | {searcher.count()} == {1, 2}


@pytest.mark.parametrize("name", ["index", "index/notes.txt", "index/meta.json", "index/part-00000/segments"])
def test_what_is_not_ours_is_never_overwritten(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    backend = EmbeddedBackend(tmp_path / "index")
    for attempt in (backend.check, lambda: backend.apply([APPLE], []), lambda: backend.rebuild("one", [])):
        with pytest.raises(InputError, match="not a Cobnut index"):
            attempt()
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("pattern", "content", "why"),
    [
        ("cobnut-index.json", json.dumps({"format": 0, "generation": 1}), "another version"),
        ("cobnut-index.json", "{", "damaged"),
        ("*/meta.json", "", "damaged"),
        ("*/*.store", "cut short", "damaged"),
    ],
)
def test_an_outdated_or_damaged_index_is_rebuilt_by_the_next_sync(folder, pattern, content, why):
    next(folder.glob(pattern)).write_text(content)
    with pytest.raises(CobnutError, match=f"{why}.*cobnut index"):
        searcher_of(folder).count()
    backend = EmbeddedBackend(folder)
    assert list(backend.held("one")) == []
    backend.apply([APPLE], [])
    assert_whole(folder)


@pytest.mark.parametrize("kind", ["fast", "fieldnorm", "idx", "pos", "store", "term"])
@pytest.mark.parametrize("part", [(0, 1), (0, 0.5), (0.3, 0.7)])
def test_a_zeroed_file_is_named_as_damage_and_never_written_on(tmp_path, kind, part):
    folder = tmp_path / "index"
    EmbeddedBackend(folder).apply([document(f"p{n}", f"word{n} red wine " * 5) for n in range(300)], [])
    zero(max(folder.glob(f"*/*.{kind}"), key=os.path.getsize), *part)
    try:
        searcher_of(folder).search("red wine")  # it notices only what it trips over
    except CobnutError as error:
        assert "is damaged" in str(error)
    backend = EmbeddedBackend(folder)
    with pytest.raises(CobnutError, match=r"is damaged.*cobnut index"):
        list(backend.documents())
    assert list(backend.held("one")) == []
    backend.apply([APPLE], [])
    assert_whole(folder)


def test_a_rebuild_keeps_the_old_version_of_a_rejected_document(folder):
    backend, old = EmbeddedBackend(folder), replace(APPLE, id=document_id("one", APPLE.url))
    backend.rebuild("one", [old])
    rejected = backend.rebuild("one", [replace(old, content="\ud800"), document("bad", "\ud800"), PEAR])
    assert len(rejected) == 2
    assert (backend.get(old.id), backend.describe().documents) == (old, 2)


def test_a_read_only_index_can_be_searched(folder, monkeypatch):
    # Root may write anywhere, so the answer is given rather than earned with chmod.
    monkeypatch.setattr(os, "access", lambda path, mode: folder not in path.parents)
    (lock,) = folder.glob("*/.tantivy-meta.lock")
    lock.unlink()
    assert names(searcher_of(folder).search("fruit")) == ["apple"]
    assert not lock.exists()
    assert next(folder.glob("*/meta.json")).stat().st_mode == next(folder.glob("*/*.store")).stat().st_mode


def test_a_document_that_is_not_unicode_is_rejected_alone(folder):
    rejected = EmbeddedBackend(folder).apply([document("bad", "\ud800"), PEAR], [])
    assert [it.url for it in rejected] == ["http://example.test/bad"]
    assert searcher_of(folder).count() == 2


def test_a_shortlist_keeps_the_total_and_the_scores(folder, monkeypatch):
    pages = [document(f"p{n}", "red " + "x " * (n % 7) + "wine", inlinks=n) for n in range(60)]
    EmbeddedBackend(folder).apply(pages, [])
    whole = searcher_of(folder).search("red wine", limit=3)
    monkeypatch.setattr(top_hits, "_MANY_MATCHES", 10)
    monkeypatch.setattr(top_hits, "_SHORTLIST", 30)
    short = searcher_of(folder).search("red wine", limit=3)
    assert (short.total, names(short)) == (60, names(whole))
    assert [hit.score for hit in short.hits] == pytest.approx([hit.score for hit in whole.hits])


def chunks_in(folder):
    (chunks,) = folder.glob("*/chunks")
    return tantivy.Index.open(str(chunks)).searcher().num_docs


def test_an_index_of_format_1_is_read_and_then_upgraded_by_a_write(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(writing, "is_long", lambda document: False)
        EmbeddedBackend(folder).apply([LONG], [])
    manifest = folder / "cobnut-index.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 1}))
    searcher = searcher_of(folder)
    assert "needle" in searcher.search("needle").hits[0].snippet.text
    assert_whole(folder)
    assert "needle" in searcher.search("needle").hits[0].snippet.text
    assert searcher.document(LONG.id) == LONG
    assert chunks_in(folder)


def test_chunks_go_with_their_page_even_after_a_crash(folder, monkeypatch):
    backend = EmbeddedBackend(folder)
    backend.apply([LONG], [])
    count = chunks_in(folder)
    with monkeypatch.context() as patch:
        patch.setattr(writing.GenerationWriter, "delete_unused_chunks", lambda self: None)
        backend.apply([LONG], [])
    assert (backend.get(LONG.id), chunks_in(folder)) == (LONG, 2 * count)
    backend.apply([], [LONG.id])
    assert chunks_in(folder) == 0


@pytest.mark.parametrize("harm", [lambda file: zero(file, 0.1, 0.5), lambda file: rmtree(file.parent)])
def test_damaged_chunks_are_damage_to_the_index(folder, harm):
    EmbeddedBackend(folder).apply([LONG], [])
    harm(next(folder.glob("*/chunks/*.store")))
    with pytest.raises(CobnutError, match="is damaged"):
        list(EmbeddedBackend(folder).documents())
    assert list(EmbeddedBackend(folder).held(None)) == []


@settings(derandomize=True)
@given(st.text("ab1 _-+#\né東。", max_size=40))
def test_words_are_counted_as_the_index_splits_them(text):
    assert count_words(text) == len(words(text))


def test_the_old_version_of_a_rejected_document_takes_its_new_label(folder):
    assert EmbeddedBackend(folder).apply([replace(APPLE, content="\ud800", access="staff")], [])
    assert EmbeddedBackend(folder).get(APPLE.id) == replace(APPLE, access="staff")
