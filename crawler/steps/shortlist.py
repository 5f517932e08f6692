"""Keep the best of a large crawl's due URLs in one small file, so that `generate` need not read the rest.

The list has every URL within its bounds, so the best URLs on it are the best of the whole crawldb. The bounds
come from a sample: a poor choice makes the list too long or too short, but never wrong.
"""

import math
import zlib
from collections.abc import Iterator
from pathlib import Path

import duckdb

from crawler.config import Config
from crawler.steps.due import due_by
from crawler.store import files
from crawler.store.crawldb import STATE_TABLES, URLS, CrawlDb
from crawler.store.job import open_job, partitions_of
from crawler.store.shortlist import Bounds, Shortlist
from crawler.store.sql import count_rows, in_order, scan, temp_table, value, write_parquet
from crawler.store.task import Dataset, Task

#: What `fetchable` and `due_by` read.
_COLUMNS = """
    url, host, depth, hops, score, robots_header, etag, last_modified, digest, redirect, access, outcome,
    attempted_at, due_at, excluded_by
"""
_SAMPLES_PER_LIST = 500
#: Up to this many times the list's length in changed rows, looking them up is faster than a new scan.
_MOST_CHANGES = 10
#: More than the error of a score as a DOUBLE.
_ROUNDING = 1e-6

_SAMPLE, _LISTED = Dataset("shortlist_sample"), Dataset("shortlisted")


def update_shortlist(db: CrawlDb, config: Config, now: int, *, exactly: bool = False) -> None:
    """Make a large crawldb's shortlist, or bring it up to date. The caller commits.

    Small changes are left for `candidates` to look up, unless `exactly` is set.
    """
    if not db.is_large(config["PARTITION_SIZE"]):
        db.manifest.shortlist = None
        return
    length = max(1, min(config["PARTITION_SIZE"] // 2, db.size(URLS) // 20))
    old = db.manifest.shortlist
    if old and _is_usable(db, old, now):
        changes = db.count_changes(old.basis)
        # Without room between the cutoff and the median, every changed URL needs a look-up.
        if changes <= (0 if exactly else length // (2 if _room(old) else 50)):
            return
        if changes <= _MOST_CHANGES * length and _catch_up(db, old, now, length):
            return
    with open_job(config, db, partitions_of(db, URLS, config)) as job:
        job.map(_sample_partition, now, length)
        sample = temp_table(db.sql, "shortlist_samples", f"FROM {job.read(_SAMPLE)}")
        bounds = _choose_bounds(db, sample, length, Bounds())
        job.map(_list_partition, bounds, now)
        _store(db, f"FROM {job.read(_LISTED)}", bounds, sample, now)


def candidates(db: CrawlDb, config: Config, now: int, horizon: int) -> Iterator[tuple[str, bool]]:
    """Yield ever longer relations like `url_states`, each with the best URLs that are due by a time.

    With each comes whether it has all such URLs. Removed URLs are not marked.
    """
    update_shortlist(db, config, now)
    listed = db.manifest.shortlist
    if listed and horizon < listed.bounds.until and db.count_changes(listed.basis):
        rows = _current_rows(db, listed, now, better_half=True)
        yield temp_table(db.sql, "shortlist_rows", rows), not listed.bounds.cutoff
        update_shortlist(db, config, now, exactly=True)
    if (listed := db.manifest.shortlist) and horizon < listed.bounds.until:
        yield scan([db.path / listed.file], {}), not listed.bounds.cutoff


def _catch_up(db: CrawlDb, old: Shortlist, now: int, length: int) -> bool:
    """Apply the changes to the list. Return False instead if too few due URLs would remain on it."""
    rows = temp_table(db.sql, "shortlist_rows", _current_rows(db, old, now))
    sample = temp_table(db.sql, "shortlist_samples", _sample(db, rows, now, length))
    if old.bounds.cutoff and count_rows(db.sql, f"{sample} WHERE is_due") * _step(length) < length / 2:
        return False
    bounds = _choose_bounds(db, sample, length, old.bounds)
    _store(db, f"FROM {rows} WHERE {_within(db, bounds, now)}", bounds, sample, now)
    return True


def _is_usable(db: CrawlDb, listed: Shortlist, now: int) -> bool:
    path = db.path / listed.file
    return (
        listed.inputs == _inputs(db)
        and listed.made_at <= now < listed.bounds.until
        and all((db.path / name).is_file() for name in db.files())
        and _checksum(path) == listed.checksum
    )


def _inputs(db: CrawlDb) -> str:
    """Another version of DuckDB may hash URLs differently."""
    return repr((duckdb.__version__, db.manifest.fetch_intervals, db.manifest.labels))


def _checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


def _current_rows(db: CrawlDb, listed: Shortlist, now: int, *, better_half: bool = False) -> str:
    """Return the list's rows as they would be now, by looking up the URLs whose rows have changed.

    A URL that is not listed can only reach the `better_half` with a large gain, so few need a look-up then.
    """
    rows, wanted, least_gain = scan([db.path / listed.file], {}), _within(db, listed.bounds, now), -math.inf
    if better_half and (room := _room(listed)):
        wanted += f" AND score >= {_double(listed.median)}"
        least_gain = room - _ROUNDING
    gone, added = db.changes(URLS, listed.basis)
    gains = f"""
        SELECT url, injected_at, score FROM {added} UNION ALL SELECT url, injected_at, -score FROM {gone}
    """
    # A seed may have its own interval.
    rising = f"""
        SELECT url FROM ({gains}) GROUP BY url
        HAVING coalesce(sum(score), 0) >= {_double(least_gain)} OR count(injected_at) > 0
    """
    if least_gain > -math.inf:
        rising += f" UNION ALL SELECT url FROM {rows} SEMI JOIN ({gains}) USING (url)"
    others = (it for table in STATE_TABLES if table is not URLS for it in db.changes(table, listed.basis))
    changed = " UNION ALL ".join((rising, *(f"SELECT url FROM {it}" for it in others)))
    with in_order(db.sql):
        keys = temp_table(db.sql, "changed_urls", f"SELECT DISTINCT url FROM ({changed}) ORDER BY url")
    return f"""
        FROM (FROM {rows} ANTI JOIN {keys} USING (url) UNION ALL SELECT {_COLUMNS} FROM {db.states_of(keys)})
        WHERE {wanted}
    """


def _room(listed: Shortlist) -> float:
    """Return what a URL that is not listed must gain to reach the median, or 0. A new URL starts from 0."""
    cutoff = listed.bounds.cutoff
    return max(0, listed.median - max(cutoff[0], 0)) if cutoff else 0


def _within(db: CrawlDb, bounds: Bounds, now: int) -> str:
    condition = f"excluded_by IS NULL AND ({due_by(db, now, bounds.until - 1)})"
    return f"{condition} AND {_at_least(bounds.cutoff, 'hash(url)')}"


def _at_least(cutoff: tuple[float, int] | None, tie: str) -> str:
    if not cutoff:
        return "true"
    return f"score >= {_double(cutoff[0])} AND (score > {_double(cutoff[0])} OR {tie} <= {cutoff[1]})"


def _double(number: float) -> str:
    """Without quotes it would be read as a DECIMAL, and might be rounded."""
    return f"'{number!r}'::DOUBLE"


def _step(length: int) -> int:
    return max(1, length // _SAMPLES_PER_LIST)


def _sample(db: CrawlDb, states: str, now: int, length: int) -> str:
    return f"""
        SELECT score, hash(url) AS tie, due_at, ({due_by(db, now, now)}) IS TRUE AS is_due FROM {states}
        WHERE hash(url) % {_step(length)} = 0 AND excluded_by IS NULL
    """


def _sample_partition(task: Task, now: int, length: int) -> None:
    db = task.open(CrawlDb)
    task.keep(_SAMPLE, _sample(db, db.states_of(), now, length))


def _list_partition(task: Task, bounds: Bounds, now: int) -> None:
    db = task.open(CrawlDb)
    task.keep(_LISTED, f"SELECT {_COLUMNS} FROM {db.states_of()} WHERE {_within(db, bounds, now)}")


def _choose_bounds(db: CrawlDb, sample: str, length: int, widest: Bounds) -> Bounds:
    """Take about `length` of the URLs that are due, and at most as many of those that will be due next."""
    last = f"LIMIT 1 OFFSET {length // _step(length)}"
    found = db.sql.execute(f"SELECT score, tie FROM {sample} WHERE is_due ORDER BY score DESC, tie {last}")
    cutoff = next(iter(found.fetchall()), widest.cutoff)
    later = f"SELECT due_at FROM {sample} WHERE NOT is_due AND {_at_least(cutoff, 'tie')} ORDER BY due_at"
    return Bounds(value(db.sql, f"{later} {last}") or widest.until, cutoff)


def _store(db: CrawlDb, rows: str, bounds: Bounds, sample: str, now: int) -> None:
    path = db.path / f"shortlist-{files.unique_name()}.parquet"
    write_parquet(db.sql, rows, path)
    listed = f"{sample} WHERE is_due AND {_at_least(bounds.cutoff, 'tie')}"
    median = value(db.sql, f"SELECT median(score) FROM {listed}") or 0.0
    basis = {table.name: list(db.manifest.tables.get(table.name, [])) for table in STATE_TABLES}
    db.manifest.shortlist = Shortlist(path.name, _checksum(path), now, basis, _inputs(db), bounds, median)
