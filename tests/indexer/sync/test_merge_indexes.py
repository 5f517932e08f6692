import random
import shutil
import tarfile

import pytest

from crawler.config.load import load_config
from indexer.backends.chunks import LONG_TEXT
from indexer.backends.embedded import EmbeddedBackend
from indexer.document import Document, document_id
from indexer.sync.merge_indexes import dedup_indexes, merge_indexes
from tests.support.programs import ROOT


def document(name, text="text", *, digest=None, tstamp=1):
    url = f"http://a.test/{name}"
    digest = str(name) if digest is None else digest
    return Document(url, content=text, digest=digest, tstamp=tstamp, id=document_id("one", url), crawl="one")


def contents(*folders):
    return sorted((it.url, it.content) for folder in folders for it in EmbeddedBackend(folder).documents())


@pytest.mark.parametrize(("seed", "settings"), [(1, {}), (2, {"PARTITION_SIZE": 10, "TASK_PROCESSES": 2})])
def test_the_newest_fetch_of_the_best_url_survives(tmp_path, seed, settings):
    chance, folders, newest = random.Random(seed), [tmp_path / it for it in "abc"], {}
    for tstamp, folder in enumerate(folders):
        some = [
            document(it, f"{it} {tstamp}", digest=chance.choice(["", *"abcdefghij"]), tstamp=tstamp)
            for it in chance.sample(range(10, 50), 20)
        ]
        EmbeddedBackend(folder).apply(some, ())
        newest |= {it.url: it for it in some}
    best = {it.digest or url: it for url, it in sorted(newest.items(), reverse=True)}
    expected = sorted((it.url, it.content) for it in best.values())
    counts, config = (len(expected), 60 - len(expected)), load_config(None, settings)

    before = contents(*folders)
    assert merge_indexes(folders, tmp_path / "merged", config) == counts
    assert (contents(tmp_path / "merged"), contents(*folders)) == (expected, before)
    assert dedup_indexes(folders, config) == counts
    assert contents(*folders) == expected


def test_copies_of_one_index_merge_into_an_index_that_can_be_updated(tmp_path):
    first, second, merged = (EmbeddedBackend(tmp_path / it) for it in ("first", "second", "merged"))
    long = "long\n" * LONG_TEXT
    first.apply([document("long", long), *(document(it) for it in range(20))], ())
    shutil.copytree(tmp_path / "first", tmp_path / "second")
    first.apply((), [document(it).id for it in range(10)])
    second.apply([document("other", long + "!")], [document(0).id])
    merge_indexes([tmp_path / "first", tmp_path / "second"], tmp_path / "merged", load_config())
    shutil.rmtree(tmp_path / "first")

    merged.apply([document(1, "new")], [document(15).id])
    expected = {str(it): "text" for it in range(2, 20) if it != 15}
    expected |= {"1": "new", "long": long, "other": long + "!"}
    assert contents(tmp_path / "merged") == sorted((f"http://a.test/{it}", expected[it]) for it in expected)


def test_an_index_of_format_1_merges_with_a_new_one(tmp_path):
    with tarfile.open(ROOT / "tests/data/format-1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    folders = [tmp_path / "crawl/index", tmp_path / "new"]
    EmbeddedBackend(folders[1]).apply([document("new")], ())
    merge_indexes(folders, tmp_path / "merged", load_config())
    assert len(contents(*folders)) > 1
    assert contents(tmp_path / "merged") == contents(*folders)
