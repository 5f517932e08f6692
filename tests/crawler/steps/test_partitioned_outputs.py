"""The mergers and the dumps write the same for any number of partitions."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawler.records import Content
from crawler.store.crawldb import CrawlDb
from crawler.store.linkdb import LinkDb
from tests.support.crawls import fetched
from tests.support.dask import DaskCluster
from tests.support.graphs import ADDRESSES, CUT, random_records, tables
from tests.support.steps import new_segment, store, write

SMALL = "-s PARTITION_SIZE=8 -s TASK_PROCESSES=1"


@pytest.fixture
def two_crawls(steps):
    for number, name in enumerate("aba"):
        steps.apply(*random_records(number, 25), into=name)


def files_in(database, table):
    return len(json.loads(Path(database, "manifest.json").read_text())["tables"][table])


def test_mergedb(steps, two_crawls):
    steps("mergedb whole a b")
    steps(f"mergedb cut a b {CUT}")
    assert files_in("cut", "urls") > 2
    assert tables(CrawlDb, Path("cut")) == tables(CrawlDb, Path("whole"))


def test_mergelinkdb(steps, two_crawls):
    steps("mergelinkdb all a b")
    steps("mergelinkdb whole a b -s MAX_INLINKS=3")
    steps(f"mergelinkdb cut a b -s MAX_INLINKS=3 {CUT}")
    merged = tables(LinkDb, Path("cut"))
    assert files_in("cut", "linkdb") > 2
    assert merged == tables(LinkDb, Path("whole"))
    inlinks = Counter(target for target, *_ in tables(LinkDb, Path("all"))["linkdb"])
    assert max(inlinks.values()) > 3
    assert Counter(row[0] for row in merged["linkdb"]) == {url: min(n, 3) for url, n in inlinks.items()}


class ToFirstSite:
    def normalize(self, url):
        return url.replace("//d.test", "//a.test")


def test_normalising_moves_links_to_another_partition(steps, two_crawls):
    write("conf/cobnut.toml", "[URL_NORMALIZERS]", f'"{__name__}.ToFirstSite" = 500')
    write("conf/crawl-urlfilter.txt", "-/1$", "+.")
    steps("mergelinkdb whole a b -normalize -filter -s MAX_INLINKS=4")
    steps(f"mergelinkdb cut a b -normalize -filter -s MAX_INLINKS=4 {CUT}")
    merged = tables(LinkDb, Path("cut"))
    assert merged == tables(LinkDb, Path("whole"))
    ends = {url for link in merged["linkdb"] for url in link[:2]}
    assert ends and not any("d.test" in url or url.endswith("/1") for url in ends)


def records_by_slice(steps, folder):
    slices = []
    for segment in sorted(Path(folder).iterdir()):
        steps(f"readseg -dump {segment} {folder}.{segment.name} --format json")
        slices.append(sorted(Path(f"{folder}.{segment.name}/dump.jsonl").read_text().splitlines()))
    return slices


def test_mergesegs_in_several_processes(steps, two_crawls):
    steps("mergesegs whole a/segments b/segments -slice 20")
    steps("mergesegs cut a/segments b/segments -slice 20 -s PARTITION_SIZE=100 -s TASK_PROCESSES=2")
    assert len(list(Path("cut").glob("*/parts/*"))) > len(list(Path("whole").glob("*/parts/*")))
    assert records_by_slice(steps, "cut") == records_by_slice(steps, "whole")


@pytest.mark.parametrize("options", ["", "--format json -regex c.test", "--format csv -regex [bd].test"])
def test_dumps(steps, options):
    secret = fetched("http://c.test/secret", access="staff", links=[(it, "secret") for it in ADDRESSES[::9]])
    linking = fetched("http://a.test/open", links=[(secret.fetch.url, "")])
    steps.apply(*random_records(0), secret, linking)
    Path("db").rename("crawldb")
    for command in ("readdb crawldb", "readlinkdb linkdb"):
        name = command.split()[0]
        steps(f"{command} -dump {name}.whole {options}")
        steps(f"{command} -dump {name}.cut {options} {SMALL}")
        [whole], [cut] = Path(f"{name}.whole").iterdir(), Path(f"{name}.cut").iterdir()
        assert cut.read_text() == whole.read_text()
        assert ".test/" in cut.read_text()
        # The crawldb's column `via` may still name it.
        assert "secret" not in cut.read_text() or (name == "readdb" and options)


def test_a_large_segment_is_written_in_order_by_several_processes(steps):
    pages = [fetched(f"/{number}") for number in range(4500)]
    for record in pages:
        record.content = Content(record.fetch.url, record.parse.text.encode(), "text/html")
    segment, urls = new_segment(*pages[:1500]), [record.fetch.url for record in pages]
    for start in (1500, 3000):
        store(segment, *pages[start : start + 1500])

    steps(f"readseg -dump {segment} text -s TASK_PROCESSES=2")
    dumped = re.findall(r"Recno:: (\d+)\nURL:: (.*)", Path("text/dump").read_text())
    assert dumped == [(str(number), url) for number, url in enumerate(urls)]
    steps(f"warc archive {segment} -s TASK_PROCESSES=2")
    with Path("archive/part-00000.warc.gz").open("rb") as file:
        headers = [it.rec_headers for it in ArchiveIterator(file)]
    assert [it["WARC-Target-URI"] for it in headers] == urls
    assert len({it["WARC-Record-ID"] for it in headers}) == len(urls)
    assert [it.name for it in Path("archive").iterdir()] == ["part-00000.warc.gz"]


def test_on_dask(steps, two_crawls, tmp_path):
    def results(name, options):
        steps(f"mergedb {name}/db a b {options}")
        steps(f"linkrank {name}/db -reset {options}")
        steps(f"mergelinkdb {name}/linkdb a b -s MAX_INLINKS=3 {options}")
        steps(f"readlinkdb {name}/linkdb -dump {name}/links {options}")
        steps(f"mergesegs {name}/segments a/segments b/segments {options}")
        dumped = Path(name, "links/part-00000").read_text()
        return tables(CrawlDb, Path(name, "db")), dumped, records_by_slice(steps, f"{name}/segments")

    with DaskCluster(tmp_path / "dask") as cluster:
        cluster.add_worker("one", threads=2)
        assert results("cut", f"-s PARTITION_SIZE=20 -s DASK_ADDRESS={cluster.address}") == results(
            "whole", ""
        )
