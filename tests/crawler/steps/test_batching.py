"""Large tables are worked on in batches. That changes no result."""

import json
import random
from pathlib import Path

from crawler.config.load import load_config
from crawler.store import database
from crawler.store.crawldb import CrawlDb
from crawler.store.sql import connect
from tests.support.crawls import ended, fetched
from tests.support.steps import crawldb, links, new_segment, store

PAGES = 40


def made_record(dice, page):
    path, others = f"/{page}", [f"/{dice.randrange(2 * PAGES)}" for _ in range(dice.randrange(8))]
    if others and dice.random() < 0.2:
        return ended(path, *dice.choice([("not_found",), ("redirect_perm", others[0])]))
    return fetched(path, str(dice.random()), links=[(it, str(n)) for n, it in enumerate(others)])


def state(name):
    with connect(load_config()) as sql:
        CrawlDb(Path(name), sql)
        return crawldb(name), sql.execute("FROM links ORDER BY ALL").fetchall()


def test_pieces_give_what_the_whole_gives(steps, monkeypatch):
    dice = random.Random(1)
    for _ in range(2):
        first, *rest = (made_record(dice, page) for page in range(PAGES))
        segment = new_segment(first)
        for start in range(0, len(rest), 10):
            store(segment, *rest[start : start + 10])

    def results(name, options=""):
        steps(f"admin {name} -create")
        steps(f"updatedb {name} -dir segments")
        updated = state(name)
        steps(f"invertlinks {name}.links -dir segments")
        steps(f"mergedb {name}.merged {name} {name} {options}")
        steps(f"linkrank {name} {options}")
        return updated, links(f"{name}.links"), state(f"{name}.merged"), state(name)

    whole = results("whole")
    monkeypatch.setattr(database, "_BATCH_ROWS", 32)
    assert results("cut", "-s PARTITION_SIZE=32 -s TASK_PROCESSES=1") == whole

    # The mark is only a hint: as separate layers, the files read the same.
    manifest = Path("cut/manifest.json")
    stored = json.loads(manifest.read_text())
    marked = {name for name, stack in stored["tables"].items() for it in stack if it.pop("continues", False)}
    assert marked >= {"urls", "pages"}
    manifest.write_text(json.dumps(stored))
    assert state("cut") == whole[-1]
