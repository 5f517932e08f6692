"""However rows are split into layers and merged, a table reads as if they had come at once."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.config.load import load_config
from crawler.errors import InputError
from crawler.store import database, files
from crawler.store.crawldb import LINKS, URLS, CrawlDb
from crawler.store.sql import connect, literal

keys = st.sampled_from("abcdef")


@pytest.fixture(scope="module")
def sql():
    with connect(load_config()) as connection, pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "_SMALL_LAYER", 0)
        patch.setattr(database, "_GROWTH", 1)
        yield connection


def values(rows, columns):
    tuples = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    return f"FROM (VALUES {tuples}) AS given ({columns})"


def batches(row):
    return st.lists(st.lists(row, min_size=1, max_size=8), min_size=1, max_size=4)


@settings(max_examples=15)
@given(batches(st.tuples(keys, st.integers(1, 4), keys, st.integers(0, 9))))
def test_facts_combine(sql, layers):
    with tempfile.TemporaryDirectory() as folder, CrawlDb.writing(Path(folder), sql, create=True) as db:
        for layer in layers:
            db.add(URLS, values(layer, "url, depth, via, score"))
        facts = [fact for layer in layers for fact in layer]
        expected = {
            (url, *min(f[1:3] for f in facts if f[0] == url), sum(f[3] for f in facts if f[0] == url))
            for url, *_ in facts
        }
        assert sorted(sql.execute("SELECT url, depth, via, score FROM urls").fetchall()) == sorted(expected)


@settings(max_examples=15)
@given(batches(st.tuples(keys, st.none() | keys)))
def test_newer_rows_replace_or_erase_all_of_a_key(sql, layers):
    with tempfile.TemporaryDirectory() as folder, CrawlDb.writing(Path(folder), sql, create=True) as db:
        expected = []
        for layer in layers:
            db.add(LINKS, values(layer, "source, target"))
            expected = [row for row in expected if row[0] not in dict(layer)] + [
                row for row in layer if row[1]
            ]
        assert sorted(sql.execute("SELECT source, target FROM links").fetchall()) == sorted(expected)


def test_a_reader_keeps_its_state_until_the_grace_is_over(sql, tmp_path, monkeypatch):
    path = tmp_path / "it's [a] db=*"
    with CrawlDb.writing(path, sql, create=True) as db, connect(load_config()) as reader:
        db.add(URLS, "SELECT 'a' AS url")
        db.commit()
        CrawlDb(path, reader)
        db.add(URLS, "SELECT 'b' AS url")
        db.commit()
        assert reader.execute("SELECT url FROM crawldb").fetchall() == [("a",)]
        monkeypatch.setattr(files, "GRACE", 0)
        db.commit()
        assert {file.name for file in path.glob("*.parquet")} == db.files()


def test_a_folder_of_other_files_is_left_alone(sql, tmp_path):
    (tmp_path / "thesis.txt").write_text("precious")
    with pytest.raises(InputError, match="other files"), CrawlDb.writing(tmp_path, sql, create=True):
        pass
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_newer_format_is_refused(sql, tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": files.FORMAT + 1, "tables": "changed"}))
    with pytest.raises(InputError, match="Upgrade Cobnut"):
        CrawlDb(tmp_path, sql)
