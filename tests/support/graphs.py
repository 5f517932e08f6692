"""Random link graphs over several sites, and ways to run a command on one partition or many."""

from random import Random

from crawler.config.load import load_config
from crawler.store.crawldb import EXCLUDED, CrawlDb
from crawler.store.sql import connect
from tests.support.crawls import ended, fetched

#: Options that cut a small crawl into several partitions, whose tasks run in this process.
CUT = "-s PARTITION_SIZE=20 -s TASK_PROCESSES=1"

ADDRESSES = [f"http://{host}.test/{n}" for host in "abcd" for n in range(20)]


def random_records(seed, count=45):
    """Pages with links, chains and loops of redirects, and pages that are gone."""
    dice, records = Random(seed), []
    pages = dice.sample(ADDRESSES, count)
    for page in pages:
        if (kind := dice.random()) < 0.25:
            record = ended(page, "redirect_perm", dice.choice(pages[:15]))
        elif kind < 0.3:
            record = ended(page, dice.choice(["not_found", "failed"]))
        else:
            targets = {*dice.sample(ADDRESSES, dice.randrange(7)), *ADDRESSES[: dice.randrange(3)]} - {page}
            links = [(it, dice.choice(["", "=one", "two\nlines"])) for it in sorted(targets)]
            record = fetched(page, str(dice.random()), links=links)
            record.parse.counts = [dice.randint(1, 3) for _ in links]
        record.fetch.depth = dice.randint(1, 5)
        records.append(record)
    return records


def exclude(path, condition):
    with connect(load_config()) as sql, CrawlDb.writing(path, sql) as db:
        db.add(EXCLUDED, f"SELECT url, 'trap' AS cause, 'a trap' AS reason FROM urls WHERE {condition}")
        db.commit()


def tables(kind, path):
    """Return every row of a database."""
    with connect(load_config()) as sql:
        kind(path, sql)
        return {it.name: sql.execute(f"FROM {it.name} ORDER BY ALL").fetchall() for it in kind.TABLES}
