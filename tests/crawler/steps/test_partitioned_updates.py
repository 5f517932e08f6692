"""Updatedb and invertlinks give the same rows whether they run whole or in partitions."""

import random
from pathlib import Path

import pytest

from crawler.config.load import load_config
from crawler.store import database
from crawler.store.crawldb import CrawlDb
from crawler.store.sql import connect
from tests.support.crawls import ended, fetched
from tests.support.steps import links, new_segment, store, write

PAGES = 40
IN_PIECES = "-s PARTITION_SIZE=60 -s TASK_PROCESSES=1"


def made_record(dice, page):
    path, others = f"/{page}", [f"/{dice.randrange(PAGES + 10)}" for _ in range(dice.randrange(8))]
    if others and dice.random() < 0.4:
        record = ended(path, *dice.choice([("not_found",), *[("redirect_perm", others[0])] * 3]))
        record.fetch.score = 1.0
        return record
    dates = [dice.randrange(1, 9) for _ in others] if dice.random() < 0.2 else []
    anchored = [(it, str(n)) for n, it in enumerate(others)]
    return fetched(path, str(dice.random()), links=anchored, lastmods=dates)


def tables(name):
    with connect(load_config()) as sql:
        CrawlDb(Path(name), sql)
        queries = ("FROM urls", "FROM pages", "FROM links", "SELECT url, lastmod FROM lastmods")
        return [sql.execute(f"{query} ORDER BY ALL").fetchall() for query in queries]


@pytest.mark.parametrize(("seed", "options"), [(1, ""), (2, "-noAdditions"), (3, "linkrank")])
def test_partitions_give_what_the_whole_gives(steps, monkeypatch, seed, options):
    dice, segments = random.Random(seed), []
    for _ in range(3):
        first, *rest = (made_record(dice, page) for page in dice.sample(range(PAGES), PAGES - 5))
        segments.append(new_segment(first))
        for start in range(0, len(rest), 10):
            store(segments[-1], *rest[start : start + 10])

    def results(name, settings):
        steps(f"admin {name} -create")
        steps(f"updatedb {name} {segments[0]} {settings}")
        seen = []
        if options == "linkrank":
            steps(f"linkrank {name}")
        steps(f"updatedb {name} -dir segments {options.removeprefix('linkrank')} {settings}")
        for rules in ([r"-/\d$", "+."], ["+."]):
            write("conf/crawl-urlfilter.txt", *rules)
            steps(f"updatedb {name} -dir segments {settings.replace('60', '20')}")
            seen.append(tables(name))
        for segment in segments:
            steps(f"invertlinks {name}.links {segment} {settings}")
        return tables(name), seen, links(f"{name}.links")

    write("conf/crawl-urlfilter.txt", "+.")
    whole = results("whole", "")
    monkeypatch.setattr(database, "_BATCH_ROWS", 32)
    assert results("cut", IN_PIECES) == whole
    assert all(whole[0])
    assert whole[1][0] != whole[1][1]
    assert any(it.high for it in CrawlDb.read_manifest(Path("cut")).tables["links"])
    with connect(load_config()) as sql:
        for file in (*Path("cut").glob("links-*"), *Path("cut.links").glob("linkdb-*")):
            sources = sql.execute(f"SELECT source FROM '{file}' ORDER BY file_row_number").fetchall()
            assert sources == sorted(sources)
