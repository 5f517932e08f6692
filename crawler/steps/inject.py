"""Inject: add seeds to the crawldb."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from crawler import clock
from crawler.config import Config
from crawler.config.seeds import Seed
from crawler.errors import InputError
from crawler.steps.discover import HOST
from crawler.store.crawldb import MAX_SCORE, SCORE, URLS, CrawlDb
from crawler.store.sql import hold, hold_lists, scan, value
from crawler.urls.policy import UrlPolicy

_BATCH = 100_000
_COLUMNS = {
    "url": "VARCHAR",
    "seed_score": "DOUBLE",
    "seed_interval": "BIGINT",
    "seed_fixed": "BOOLEAN",
    "metadata": "VARCHAR",
}


@dataclass(frozen=True, slots=True)
class Injected:
    given: int
    added: int


def accepted_seeds(seeds: Iterable[Seed], policy: UrlPolicy, warn: Callable[[str], None]) -> Iterator[Seed]:
    """Pass on the seeds that the rules accept. A rejected one is a warning; none left is an error."""
    remaining, complaint = False, "The seed lists hold no URL."
    for seed in seeds:
        if policy.accepts(seed.url):
            remaining = True
            yield seed
        else:
            warn(f"{seed.where}: the seed {seed.url} is left out: {policy.rejection(seed.url)}.")
            complaint = f"No seed remains. {seed.url}: {policy.rejection(seed.url)}."
    if not remaining:
        raise InputError(complaint)


def inject(db: CrawlDb, seeds: Iterable[Seed], config: Config, *, overwrite: bool = False) -> Injected:
    """Add seeds at depth 1. One that is a seed already is left alone, unless `overwrite`."""
    sql, remaining, given = db.sql, iter(seeds), 0
    hold(sql, "seed_lines", f"SELECT *, 0::BIGINT AS line FROM {scan([], _COLUMNS)}")
    while batch := list(islice(remaining, _BATCH)):
        hold_lists(
            sql,
            "seed_batch",
            _COLUMNS,
            [seed.url for seed in batch],
            [seed.score for seed in batch],
            [seed.interval for seed in batch],
            [seed.fixed_interval for seed in batch],
            [json.dumps(seed.metadata, sort_keys=True) if seed.metadata else None for seed in batch],
        )
        sql.execute(f"INSERT INTO seed_lines SELECT *, {given} + rowid FROM seed_batch")
        given += len(batch)
    if value(sql, "SELECT count(DISTINCT url) FROM seed_lines") < given:
        sql.execute(
            "DELETE FROM seed_lines WHERE line NOT IN (SELECT min(line) FROM seed_lines GROUP BY url)"
        )
    added = add_seeds(db, "seed_lines", config, overwrite=overwrite)
    sql.execute("DROP TABLE seed_lines")
    return Injected(given, added)


def add_seeds(db: CrawlDb, seeds: str, config: Config, *, overwrite: bool = False) -> int:
    """Add a relation's distinct URLs. It has `url` and `seed_score`, and may have other facts."""
    return db.add(
        URLS,
        f"""
        SELECT *, seed_score - coalesce(old_score, 0) AS score
        FROM (
            SELECT
                * REPLACE (least(coalesce(seed_score, {config["SCORE_INJECTED"]}), {MAX_SCORE})::{SCORE} AS seed_score),
                {HOST} AS host, 1 AS depth, 0 AS hops, {clock.now()} AS injected_at
            FROM {seeds}
            LEFT JOIN (SELECT url, seed_score AS old_score FROM urls WHERE injected_at IS NOT NULL) USING (url)
        )
        WHERE {overwrite} OR old_score IS NULL
        """,
        distinct=True,
    )
