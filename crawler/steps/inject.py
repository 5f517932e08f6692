"""Inject: add seeds to the crawldb."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from crawler import clock
from crawler.config import Config
from crawler.errors import CobnutError
from crawler.seeds.reader import Seed, SeedBatch, in_batches
from crawler.steps import Warn
from crawler.steps.apply_settings import apply_settings, starting_crawldb
from crawler.steps.discover import HOST
from crawler.steps.seed_lists import load_in_portions, seed_table, without_repeats
from crawler.store import files
from crawler.store.crawldb import MAX_SCORE, SCORE, URLS, CrawlDb
from crawler.store.job import open_job
from crawler.store.partitions import WHOLE, cut
from crawler.store.sql import (
    TempTable,
    connect,
    temp_table,
)
from crawler.store.task import Dataset, Task
from crawler.urls.rules import choose_rules

_SEEDS = Dataset("seeds")


def run_inject(
    path: Path,
    batches: Iterable[SeedBatch],
    config: Config,
    warn: Warn,
    *,
    overwrite: bool = False,
    update: bool = False,
) -> tuple[int, int]:
    """Add seeds to a crawldb, creating it if needed. Return how many were written and how many skipped."""
    with connect(config) as sql, files.scratch(_nearest_folder(path)) as scratch:
        # Read the lists first, so that an error in one leaves no new crawldb behind.
        remembered = CrawlDb(path, sql, create=True).manifest.rules
        rules = choose_rules(remembered, config=config)
        portions, rules = load_in_portions(sql, batches, rules, config, warn, scratch)
        with starting_crawldb(path, sql, config) as db:
            if db.manifest.rules != remembered:
                raise CobnutError(f"Another process has just changed the rules of {path}. Run this again.")
            apply_settings(db, config, rules)
            partitions = [WHOLE]
            if len(portions) > 1:  # A single portion is a temporary table, which no task could read.
                partitions = cut(sql, f"SELECT url, 1 FROM ({_union(portions)})", config["PARTITION_SIZE"])
            with open_job(config, db, partitions) as job:
                job.deal(_send_seeds, portions)
                seeds = sum(job.map(_stage_seeds, clock.now(), overwrite or update, update))
                added = job.add(db, URLS)
    return added, seeds - added


def _nearest_folder(crawldb: Path) -> Path:
    """Return the crawldb's folder or, if there is none yet, the nearest that will hold it."""
    return crawldb if CrawlDb.exists(crawldb) else next(it for it in crawldb.resolve().parents if it.is_dir())


def _union(relations: Sequence[str]) -> str:
    return " UNION ALL ".join(f"FROM {it}" for it in relations)


def _send_seeds(task: Task, portions: Sequence[str]) -> None:
    task.send(_SEEDS, _union(portions), to="url", lazy=True)


def _stage_seeds(task: Task, now: int, overwrite: bool, update: bool) -> int:
    db = task.open(CrawlDb)
    seeds = without_repeats(task.sql, temp_table(task.sql, "own_seeds", f"FROM {task.read(_SEEDS)}"))
    if update:
        _fill_from_crawldb(db, seeds)
    task.stage(URLS, _seed_rows(seeds, task.config, now, overwrite=overwrite))
    return seeds.rows


def inject(db: CrawlDb, seeds: Iterable[Seed], config: Config) -> int:
    """Add seeds at depth 1, and return how many are new. Existing seeds are left unchanged."""
    return add_seeds(db, seed_table(db.sql, in_batches(seeds)), config)


def _fill_from_crawldb(db: CrawlDb, seeds: TempTable) -> None:
    """Fill in the values that a seed's line leaves out with those that the crawldb has."""
    db.sql.execute(f"""
        UPDATE {seeds} AS new SET
            seed_score = coalesce(new.seed_score, old.seed_score),
            seed_interval = coalesce(new.seed_interval, old.seed_interval),
            seed_fixed = if(new.seed_interval IS NULL, old.seed_fixed, new.seed_fixed),
            metadata = coalesce(json_merge_patch(old.metadata, new.metadata), old.metadata)
        FROM urls AS old WHERE old.url = new.url
    """)


def add_seeds(db: CrawlDb, seeds: str, config: Config) -> int:
    """Add distinct seeds. The relation has `url` and `seed_score`, and may have other columns of `urls`."""
    rows = _seed_rows(seeds, config, clock.now(), overwrite=False)
    return db.add(URLS, rows, distinct=True)


def _seed_rows(seeds: str, config: Config, now: int, *, overwrite: bool) -> str:
    score = f"least(coalesce(seed_score, {config['SCORE_INJECTED']}), {MAX_SCORE})::{SCORE}"
    return f"""
        SELECT *, seed_score - coalesce(old_score, 0) AS score
        FROM (
            SELECT
                * REPLACE ({score} AS seed_score),
                {HOST} AS host, 1 AS depth, 0 AS hops, {now} AS injected_at
            FROM {seeds}
            LEFT JOIN (SELECT url, seed_score AS old_score FROM urls WHERE injected_at IS NOT NULL)
                USING (url)
        )
        WHERE {overwrite} OR old_score IS NULL
    """
