"""Inject: add seeds to the crawldb."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from crawler import clock
from crawler.config import Config
from crawler.config.seeds import Seed
from crawler.errors import InputError
from crawler.steps.discover import HOST
from crawler.store.crawldb import MAX_SCORE, SCORE, URLS, CrawlDb
from crawler.store.sql import Connection, hold, hold_lists, scan, value
from crawler.urls.parts import WEB_SCHEMES, origin_of
from crawler.urls.policy import UrlPolicy
from crawler.urls.roots import outermost, root_of
from crawler.urls.rules import Rules, Scope, with_injected

_BATCH = 50_000
_MOST_WARNINGS = 20
_NO_SEED = "The seed lists hold no URL."
_COLUMNS = {
    "url": "VARCHAR",
    "seed_score": "DOUBLE",
    "seed_interval": "BIGINT",
    "seed_fixed": "BOOLEAN",
    "metadata": "VARCHAR",
}
# Only a literal address or `localhost` earns reach, so other origins need not come back to Python.
_MAY_EARN_REACH = r"^https?://(?:[0-9.]+|\[[^/]*\]|localhost)(?::[0-9]+)?/"


def accepted_seeds(seeds: Iterable[Seed], policy: UrlPolicy, warn: Callable[[str], None]) -> Iterator[Seed]:
    """Pass on the seeds that the rules accept. A rejected one is a warning; none left is an error."""
    sieve = _Sieve(warn)
    for batch in _batches(seeds):
        yield from sieve.sift(batch, policy)
    sieve.conclude()


def inject(db: CrawlDb, seeds: Iterable[Seed], config: Config) -> int:
    """Add seeds at depth 1, and return how many were no seeds before. The others are left alone."""
    _hold_seeds(db.sql, _batches(seeds))
    return add_seeds(db, "seed_lines", config)


def hold_list(
    sql: Connection, seeds: Iterable[Seed], rules: Rules, config: Config, warn: Callable[[str], None]
) -> Rules:
    """Fill the table `seed_lines` from a list of any length, and return the rules with what it earns."""

    def accepted() -> Iterator[list[Seed]]:
        nonlocal rules
        sieve = _Sieve(warn)
        for batch in _batches(seeds):
            urls = [seed.url for seed in batch]
            rules = _widened(rules, urls)
            yield sieve.sift(batch, UrlPolicy(rules, config))
        sieve.conclude()

    _hold_seeds(sql, accepted())
    origins = sql.execute(f"SELECT DISTINCT regexp_extract(url, '{_MAY_EARN_REACH}') FROM seed_lines")
    return with_injected(rules, (origin for (origin,) in origins.fetchall() if origin))


def keep_unstated(db: CrawlDb) -> None:
    """Complete `seed_lines` with what the crawldb knows of each seed and its line does not state."""
    db.sql.execute("""
        UPDATE seed_lines AS new SET
            seed_score = coalesce(new.seed_score, old.seed_score),
            seed_interval = coalesce(new.seed_interval, old.seed_interval),
            seed_fixed = if(new.seed_interval IS NULL, old.seed_fixed, new.seed_fixed),
            metadata = coalesce(json_merge_patch(old.metadata, new.metadata), old.metadata)
        FROM urls AS old WHERE old.url = new.url
    """)


def add_seeds(db: CrawlDb, seeds: str, config: Config, *, overwrite: bool = False) -> int:
    """Add a relation's distinct URLs. It has `url` and `seed_score`, and may have other facts."""
    score = f"least(coalesce(seed_score, {config['SCORE_INJECTED']}), {MAX_SCORE})::{SCORE}"
    return db.add(
        URLS,
        f"""
        SELECT *, seed_score - coalesce(old_score, 0) AS score
        FROM (
            SELECT
                * REPLACE ({score} AS seed_score),
                {HOST} AS host, 1 AS depth, 0 AS hops, {clock.now()} AS injected_at
            FROM {seeds}
            LEFT JOIN (SELECT url, seed_score AS old_score FROM urls WHERE injected_at IS NOT NULL)
                USING (url)
        )
        WHERE {overwrite} OR old_score IS NULL
        """,
        distinct=True,
    )


class _Sieve:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn, self._passed, self._rejected, self._complaint = warn, 0, 0, _NO_SEED

    def sift(self, batch: Sequence[Seed], policy: UrlPolicy) -> list[Seed]:
        passed, accepts = [], policy.accepts
        for seed in batch:
            if accepts(seed.url):
                passed.append(seed)
                continue
            self._rejected += 1
            if self._rejected <= _MOST_WARNINGS:
                self._warn(f"{seed.where}: the seed {seed.url} is left out: {policy.rejection(seed.url)}.")
                self._complaint = f"No seed remains. {seed.url}: {policy.rejection(seed.url)}."
        self._passed += len(passed)
        return passed

    def conclude(self) -> None:
        if self._rejected > _MOST_WARNINGS:
            self._warn(f"In all, {self._rejected:,} seeds are left out. `cobnut filterchecker` tells why.")
        if not self._passed:
            raise InputError(self._complaint)


def _batches(seeds: Iterable[Seed]) -> Iterator[list[Seed]]:
    remaining = iter(seeds)
    while batch := list(islice(remaining, _BATCH)):
        yield batch


def _widened(rules: Rules, urls: Collection[str]) -> Rules:
    """A seed brings its own place into the scope of a crawldb that `crawl` began."""
    rules = with_injected(rules, [url for url in urls if not url.startswith(WEB_SCHEMES)])
    if rules.scope is Scope.WEB:
        return rules
    places = {root_of(url) for url in urls if url.startswith(WEB_SCHEMES)}
    if rules.scope is not Scope.PREFIX:
        places = {f"{origin_of(place)}/" for place in places}
    return replace(rules, redirects=outermost(places.union(rules.redirects)))


def _hold_seeds(sql: Connection, batches: Iterable[list[Seed]]) -> None:
    """Of the lines that give one URL, the first counts."""
    given = 0
    hold(sql, "seed_lines", f"SELECT *, 0::BIGINT AS line FROM {scan([], _COLUMNS)}")
    for batch in batches:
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
    if value(sql, "SELECT count(DISTINCT hash(url)) FROM seed_lines") < given:
        sql.execute(
            "DELETE FROM seed_lines WHERE line NOT IN (SELECT min(line) FROM seed_lines GROUP BY url)"
        )
