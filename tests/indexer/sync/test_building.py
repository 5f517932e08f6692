"""Documents that are built in tasks make the same index as those that are built in one process."""

import os
import random
import signal
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from crawler.errors import CobnutError
from indexer.backends import open_backend
from indexer.backends.base import Search
from indexer.backends.chunks import LONG_TEXT
from indexer.backends.embedded import EmbeddedBackend, segments
from indexer.query.clauses import Match
from indexer.sync import building
from tests.support.crawls import DROP_SECRETS, MadeCrawl, ended, fetched, url
from tests.support.dask import DaskCluster

IN_TASKS = {"PARTITION_SIZE": 2, "TASK_PROCESSES": 2}
MISCHIEF = {"INDEXING_FILTERS": {f"{__name__}.Mischief": 500}}
WORDS = ["apple", "pear", "PlumTree", "fig", "quince"]


class Mischief:
    """Notes its process. Where a page says so, it spoils the document, or kills its process once."""

    def filter(self, document, page):
        document.fields["process"] = str(os.getpid())
        if page.text == "spoil":
            document.date = 2**70
        if page.text.startswith("die ") and not (marker := Path(page.text[4:])).exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        if page.text == "stop":
            raise SystemExit
        return document


class Moody:
    version = os.environ.get("MOOD", "none")

    def filter(self, document, page):
        return document


@pytest.fixture
def crawl(tmp_path, index_url):
    return MadeCrawl(tmp_path / "crawl", INDEX_URL=index_url)


def add_parts(crawl, *records):
    for record in records:
        crawl.add(record)


def texts(crawl):
    return {path: it.content for path, it in crawl.documents().items()}


def leftovers(crawl):
    return list(crawl.dir.path.glob("indexing/.*scratch"))


def scores(crawl, word):
    with closing(open_backend(crawl.dir.index, crawl.config())) as backend:
        return [(it.url, score) for score, it in backend.search(Search(Match("content", (word,)))).documents]


def test_tasks_make_the_same_index(crawl):
    chance = random.Random(1)
    for part in range(4):
        pages = []
        for number in range(part * 3, part * 3 + 3):
            text = " ".join(chance.choices(WORDS, k=number + 1)) + f" {number}"
            links = [(f"/{chance.randrange(12)}", chance.choice(WORDS)) for _ in range(3)]
            pages.append(fetched(f"/{number}", text, links=links))
        crawl.add(*pages, fetched(f"/long{part}", f"line {part}\n" * (LONG_TEXT // 5) + f"needle{part}"))
    crawl.sync()
    expected = crawl.documents(), scores(crawl, "apple")
    for processes in (1, 2):
        assert crawl.sync(rebuild=True, PARTITION_SIZE=2, TASK_PROCESSES=processes).sent == 16
        assert (crawl.documents(), scores(crawl, "apple")) == expected
        assert [address for address, _ in scores(crawl, "needle3")] == [url("/long3")]
    assert not leftovers(crawl)


def test_tasks_replace_old_versions_and_leave_the_rest(crawl, monkeypatch):
    monkeypatch.setattr(segments, "_BATCHES_PER_COMMIT", 1)
    old, new = "old\n" * LONG_TEXT, "new\n" * LONG_TEXT
    crawl.add(fetched("/a", old), fetched("/b"), fetched("/same", old + "!"), fetched("/gone"))
    crawl.sync()
    add_parts(crawl, fetched("/a", new), fetched("/b", "b"), fetched("/c", "c"), ended("/gone", "not_found"))
    report = crawl.sync(**IN_TASKS)
    assert (report.sent, report.indexed) == (3, 4)
    assert texts(crawl) == {"/a": new, "/b": "b", "/c": "c", "/same": old + "!"}
    assert scores(crawl, "text") == []
    crawl.add(fetched("/c", "again"))
    assert (crawl.sync().sent, texts(crawl)["/c"], scores(crawl, "c")) == (1, "again", [])


@pytest.mark.parametrize("rebuild", [False, True])
def test_adopted_segments_are_merged_and_leave_no_files_behind(tmp_path, monkeypatch, rebuild):
    monkeypatch.setattr(segments, "_BATCHES_PER_COMMIT", 8)
    monkeypatch.setattr(building, "divide", lambda parts, config: [[it[0]] for it in parts])
    crawl = MadeCrawl(tmp_path / "crawl")
    add_parts(crawl, *(fetched(f"/{it}") for it in range(10)))
    crawl.sync(rebuild=rebuild, TASK_PROCESSES=1)
    assert len(crawl.documents()) == 10
    assert len(list(crawl.dir.index.glob("*/*.store"))) == 3


def test_dask_workers_make_the_same_index_if_they_have_the_same_filters(crawl, tmp_path):
    add_parts(crawl, fetched("/a", links=[("/c", "sea")]), fetched("/b"), fetched("/c"), fetched("/d"))
    crawl.sync()
    expected = crawl.documents()
    with DaskCluster(tmp_path / "dask", env={"MOOD": "calm"}) as cluster:
        cluster.add_worker("one")
        on_dask = {"PARTITION_SIZE": 2, "DASK_ADDRESS": cluster.address}
        assert crawl.sync(rebuild=True, **on_dask).sent == 4
        assert crawl.documents() == expected
        with pytest.raises(CobnutError, match="indexing filters differ"):
            crawl.sync(**on_dask, INDEXING_FILTERS={f"{__name__}.Moody": 500})


def test_refusals_come_back_from_tasks(crawl):
    add_parts(crawl, fetched("/a"), fetched("/secret"), fetched("/b", "explode"), fetched("/c"))
    report = crawl.sync(**IN_TASKS, **DROP_SECRETS)
    assert (set(crawl.documents()), report.sent) == ({"/a", "/c"}, 2)
    assert "no such department" in report.attention[0]


@pytest.mark.parametrize("rebuild", [False, True])
def test_a_document_that_a_task_cannot_index_keeps_its_text_and_takes_its_label(crawl, rebuild):
    crawl.add(fetched("/a", "old"))
    crawl.sync()
    add_parts(crawl, fetched("/a", "spoil", access="hr"), fetched("/b"), fetched("/c"))
    report = crawl.sync(rebuild=rebuild, **IN_TASKS, **MISCHIEF)
    documents = crawl.documents()
    assert (documents["/a"].content, documents["/a"].access) == ("old", "hr")
    assert "rejected by the index" in report.attention[0]
    assert documents["/c"].fields["process"] != str(os.getpid())


def test_a_task_that_is_killed_runs_again(crawl, tmp_path):
    add_parts(crawl, fetched("/a"), fetched("/b"), fetched("/c", f"die {tmp_path / 'died'}"), fetched("/d"))
    assert crawl.sync(**IN_TASKS, **MISCHIEF).indexed == 4
    assert (tmp_path / "died").exists()
    assert len(scores(crawl, "text")) == 3


def test_a_sync_that_fails_keeps_its_last_commit(tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "_BATCHES_PER_COMMIT", 1)
    crawl = MadeCrawl(tmp_path / "crawl")
    crawl.add(fetched("/a", "old a"), fetched("/b", "old b"))
    crawl.sync()
    add_parts(crawl, fetched("/a", "new"), fetched("/b", "stop"))
    with pytest.raises(CobnutError, match="A task was tried"):
        crawl.sync(PARTITION_SIZE=1, TASK_PROCESSES=2, **MISCHIEF)
    assert texts(crawl) == {"/a": "new", "/b": "old b"}
    assert not leftovers(crawl)
    assert crawl.sync().indexed == 2


def test_a_small_sync_stays_in_this_process(crawl):
    add_parts(crawl, fetched("/a"), fetched("/b"))
    crawl.sync(TASK_PROCESSES=2, **MISCHIEF)
    assert {it.fields["process"] for it in crawl.documents().values()} == {str(os.getpid())}


def test_a_backend_may_read_batches_like_any_documents(tmp_path, monkeypatch):
    apply = EmbeddedBackend.apply

    def shouting(self, documents, deletions):
        return apply(self, (replace(it, content=it.content.upper()) for it in documents), deletions)

    monkeypatch.setattr(EmbeddedBackend, "apply", shouting)
    crawl = MadeCrawl(tmp_path / "crawl")
    add_parts(crawl, *(fetched(f"/{it}", it) for it in "abc"))
    crawl.sync(**IN_TASKS)
    assert texts(crawl) == {"/a": "A", "/b": "B", "/c": "C"}


def test_an_index_is_updated_without_hard_links(tmp_path, monkeypatch):
    def refuse(source, target):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    crawl = MadeCrawl(tmp_path / "crawl")
    crawl.add(fetched("/a", "a"))
    crawl.sync()
    add_parts(crawl, *(fetched(f"/{it}", it) for it in "bcd"))
    crawl.sync(**IN_TASKS)
    assert sorted(texts(crawl).values()) == list("abcd")


@pytest.mark.parametrize("seed", range(20))
def test_batches_are_consecutive_and_about_even(tmp_path, seed):
    chance = random.Random(seed)
    parts = [(it * 2, 100, chance.randrange(1, 20_000_000)) for it in range(chance.randrange(20, 300))]
    batches = building.divide(parts, MadeCrawl(tmp_path / "crawl").config(TASK_PROCESSES=2))
    work = {position: amount for position, _, amount in parts}
    sizes = [sum(map(work.get, batch)) for batch in batches]
    assert [it for batch in batches for it in batch] == list(work)
    assert len(batches) % 2 == 0
    assert max(sizes) - min(sizes) <= 2 * max(work.values())
