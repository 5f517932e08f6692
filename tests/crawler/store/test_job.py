"""Partitions cover every key once, and a job gives the same rows however it is cut."""

import random

import pytest

from crawler.config.load import load_config
from crawler.store import files
from crawler.store.job import open_job, partitions_of
from crawler.store.linkdb import LINKDB, SOURCES, LinkDb
from crawler.store.partitions import cut, position_in
from crawler.store.sql import connect, temp_table_from_lists, value
from crawler.store.task import Dataset

INLINKS = Dataset("inlinks")


def some_urls(dice, count):
    hosts = [
        "http://a.test",
        "https://a.test",
        "http://a.test:81",
        "http://é.test",
        "file://",
        "http://b.test",
    ]
    return [f"{dice.choice(hosts)}/{dice.randrange(count)}'" for _ in range(count)]


@pytest.mark.parametrize("whole_origins", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_each_url_is_in_exactly_one_partition(seed, whole_origins):
    urls = some_urls(random.Random(seed), 300)
    with connect(load_config()) as sql:
        table = temp_table_from_lists(sql, "given", {"url": "VARCHAR"}, urls)
        partitions = cut(sql, f"SELECT url, 1 FROM {table}", 20, whole_origins=whole_origins)
        holders = ", ".join(it.condition("url") for it in partitions)
        rows = sql.execute(
            f"SELECT url, {position_in(partitions, 'url')}, [{holders}] FROM {table}"
        ).fetchall()
    assert all(held == [it == position for it in range(len(partitions))] for _, position, held in rows)
    places = {("/".join(url.split("/")[:3]), position) for url, position, _ in rows}
    assert len(places) == 6 if whole_origins else len(partitions) >= 12


def send_links(task):
    task.open(LinkDb)
    task.send(INLINKS, "SELECT target FROM linkdb", to="target")


def count_inlinks(task):
    task.stage(SOURCES, f"SELECT target AS source, count(*) AS seen_at FROM {task.read(INLINKS)} GROUP BY 1")


@pytest.mark.parametrize("size", [15, 10**6])
def test_a_job_reads_uncommitted_rows_and_adds_one_layer(tmp_path, size):
    dice, config = random.Random(0), {**load_config(), "PARTITION_SIZE": size}
    with connect(config) as sql, LinkDb.writing(tmp_path / "db", sql, create=True) as db:
        for _ in range(2):
            columns = dict.fromkeys(("source", "target"), "VARCHAR")
            links = temp_table_from_lists(sql, "given", columns, some_urls(dice, 90), some_urls(dice, 90))
            db.replace(LINKDB, f"FROM linkdb UNION ALL BY NAME FROM {links}")
            with open_job(config, db, partitions_of(db, LINKDB, config)) as job:
                job.map(send_links)
                job.map(count_inlinks)
                job.add(db, SOURCES)
        assert (len(job.partitions) > 1) == (size == 15)
        expected = "SELECT target, count(*) FROM linkdb GROUP BY 1 ORDER BY 1"
        assert sql.execute("FROM link_sources ORDER BY 1").fetchall() == sql.execute(expected).fetchall()
        assert value(sql, "SELECT count(*) FROM duckdb_tables()") == 1
        assert {it.name for it in db.path.iterdir()} == db.files() | {"lock", "manifest.json"}


def test_a_look_up_in_many_files_takes_little_memory(tmp_path):
    with (
        connect({**load_config(), "SQL_MEMORY": 100}) as sql,
        LinkDb.writing(tmp_path, sql, create=True) as db,
    ):
        db.replace(SOURCES, (f"SELECT 'http://a.test/{it}' AS source, {it} AS seen_at" for it in range(200)))
        keys = temp_table_from_lists(
            sql, "given", {"source": "VARCHAR"}, [f"http://a.test/{it}" for it in range(0, 400, 2)]
        )
        assert value(sql, f"SELECT sum(seen_at) FROM ({db.look_up(SOURCES, keys)})") == sum(range(0, 200, 2))


def test_only_the_scratch_folder_of_a_dead_process_is_deleted(tmp_path):
    (dead := tmp_path / ".1.scratch").mkdir()
    with files.scratch(tmp_path) as alive, files.scratch(tmp_path):
        assert alive.exists()
        assert not dead.exists()
    assert not list(tmp_path.iterdir())
