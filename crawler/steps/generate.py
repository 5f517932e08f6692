"""Generate: choose the URLs that are due, and write them as a new segment's fetchlist."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from crawler import clock
from crawler.config import Config
from crawler.errors import CobnutError
from crawler.seeds.reader import SeedBatch
from crawler.steps import Warn
from crawler.steps.apply_settings import apply_settings, changing_crawldb
from crawler.steps.discover import HOST
from crawler.steps.due import due_by, pending_retries
from crawler.steps.scoring import rescore
from crawler.steps.seed_lists import load_seeds
from crawler.steps.shortlist import candidates
from crawler.steps.upkeep import check_for_traps
from crawler.store import files
from crawler.store.choices import crawl_of, tie_segment
from crawler.store.crawldb import EXCLUDED, MAX_SCORE, URLS, CrawlDb
from crawler.store.job import open_job, partitions_of
from crawler.store.removals import read_removals
from crawler.store.segment import FETCHLIST, Segment, SegmentManifest, fetchlist_rows
from crawler.store.sql import (
    Connection,
    TempTable,
    connect,
    count_rows,
    joins_as_written,
    literal,
    scan,
    temp_table,
    temp_table_from_lists,
    value,
)
from crawler.store.task import Dataset, Task
from crawler.urls.origins import configured_origin
from crawler.urls.rules import Rules, choose_rules

# A hash breaks ties the same way on every run, and favours no host.
_BEST_FIRST = "score DESC, hash(url), url"

_TAKEN, _RETRIED, _OFFERS = Dataset("taken"), Dataset("retried"), Dataset("offers")


@dataclass(frozen=True, slots=True)
class _Request:
    segments: Path
    top_n: int
    add_days: float
    fetchers: int


class NothingDueError(CobnutError):
    """There is no URL to fetch."""


def run_generate(
    path: Path, segments: Path, config: Config, *, top_n: int = 0, add_days: float = 0, fetchers: int = 1
) -> tuple[Segment, int]:
    """Return the new segment and its size. Raise `NothingDueError` if there is no URL to fetch."""
    with changing_crawldb(path, config) as db:
        apply_settings(db, config)
        # Only `crawl` samples views, so here they would stay postponed for good.
        if value(db.sql, f"SELECT count(*) FROM {db.layers(EXCLUDED)} WHERE cause = 'view'"):
            db.add(EXCLUDED, "SELECT url FROM excluded WHERE cause = 'view'")
        check_for_traps(db, segments, config)
        if db.manifest.scores_stale:
            rescore(db, config)
        request = _Request(segments, top_n, add_days, fetchers)
        segment = _generate(db, request, config)
        # The last pages may have cleared a suspected trap.
        if not segment and check_for_traps(db, segments, config, at_end=True):
            segment = _generate(db, request, config)
        size = count_rows(db.sql, fetchlist_rows([segment])) if segment else 0
    if not segment:
        raise NothingDueError(f"0 records selected for fetching, so no segment was made. {_why_none(db)}")
    tie_segment(segment.path, crawl_of([db.path]))
    return segment, size


def run_freegen(
    batches: Iterable[SeedBatch], segments: Path, config: Config, warn: Warn
) -> tuple[Segment, int]:
    """Make a segment from a list of URLs, without a crawldb. Return it and its size."""
    with connect(config) as sql:
        seeds, rules = load_seeds(sql, batches, choose_rules(None, config=config), config, warn)
        draft = Segment.draft(segments, SegmentManifest(rules=rules))
        score = f"least(coalesce(seed_score, {config['SCORE_INJECTED']}), {MAX_SCORE})"
        draft.add_fetchlist(sql, first_visits(f"SELECT url, 1 AS depth, {score} AS score FROM {seeds}"))
    return draft.publish(draft.next_name()), seeds.rows


def first_visits(rows: str) -> str:
    """Turn a query's rows into fetchlist rows, for URLs that have never been fetched."""
    return f"FROM {fetchlist_rows([])} UNION ALL BY NAME SELECT *, {HOST} AS host FROM ({rows})"


def fetchable(condition: str, config: Config, *more_columns: str, states: str = "url_states") -> str:
    """Return the crawldb's rows that may be fetched and meet a condition, ready for a fetchlist."""
    # After a redirect, the page's links are the redirect's, so "not modified" would not bring them back.
    # Without its login, a 304 for the public version of a page would make the labelled text public.
    logins = (
        literal(f"{configured_origin(setting, origin)}/")
        for setting in ("LOGINS", "TLS_CLIENT_CERTIFICATES")
        for origin in config[setting]
    )
    same_view = " OR ".join(("coalesce(access, '') = ''", *(f"starts_with(url, {it})" for it in logins)))
    validators = ", ".join(
        f"if(redirect = '' AND ({same_view}), {name}, '') AS {name}"
        for name in ("etag", "last_modified", "digest")
    )
    return f"""(
        SELECT url, host, depth, hops, score, robots_header, {", ".join((validators, *more_columns))}
        FROM {states}
        WHERE excluded_by IS NULL AND hops <= {config["REDIRECT_MAX_TIMES"]} AND ({condition})
    )"""


def pick(sql: Connection, due: str, top_n: int, config: Config) -> TempTable:
    """Return the best rows of a query, within topN and the limits per host and domain."""
    with joins_as_written(sql):
        allowed = _within_limits(sql, due, config)
        return temp_table(sql, "picked", _best(sql, allowed, top_n) if top_n else allowed)


def new_segment(
    db: CrawlDb, segments: Path, fetchlists: Sequence[str | Path], *, level: int | None = None
) -> Segment:
    """Write a segment and commit it to the crawldb as open. `level` makes it part of the current run.

    Each fetchlist is a query, or a finished file to move in.
    """
    run = db.manifest.run.started_at if level is not None and db.manifest.run else 0
    draft = Segment.draft(segments, SegmentManifest(rules=db.manifest.rules, crawl=db.manifest.id, run=run))
    for fetchlist in fetchlists:
        if isinstance(fetchlist, Path):
            files.sync(Path(shutil.move(fetchlist, draft.path / "crawl_generate")))
        else:
            draft.add_fetchlist(db.sql, fetchlist)
    files.sync(draft.path / "crawl_generate")
    name = draft.next_name()
    if fetchlists:
        db.manifest.fetchlists[db.segment_key(segments / name)] = clock.now()
    if level is not None and db.manifest.run:
        db.manifest.run.levels[name] = level
    # A crash between these two leaves the name of a missing segment, which `open_segments` ignores.
    db.commit()
    return draft.publish(name)


def _generate(db: CrawlDb, request: _Request, config: Config) -> Segment | None:
    """Pick from the shortlist if it has enough, and otherwise from the whole crawldb."""
    sql, top_n, now = db.sql, request.top_n, clock.now()
    horizon = now + int(request.add_days * clock.DAY)
    taken = fetchlist_rows(db.open_segments(since=horizon - config["GENERATE_LEASE"] * clock.SECOND))
    due, retried = due_by(db, now, horizon), pending_retries(db)
    for states, is_complete in () if retried else candidates(db, config, now, horizon):
        if not (top_n or is_complete):
            break
        kept = f"({due}) AND NOT {read_removals(db.crawl).condition()}"
        picked = pick(sql, _untaken(kept, taken, None, config, states), top_n, config)
        if is_complete or picked.rows == top_n:
            return _segment_of(db, picked, picked.rows, request)
    if not db.is_large(config["PARTITION_SIZE"]):
        picked = pick(sql, _untaken(due, taken, retried, config), top_n, config)
        return _segment_of(db, picked, picked.rows, request)
    with open_job(config, db, partitions_of(db, URLS, config)) as job, files.scratch(db.path) as folder:
        job.send(_TAKEN, f"SELECT url FROM {taken}", to="url")
        if retried:
            job.send(_RETRIED, f"FROM {retried}", to="url")
        written = job.map(_pick_in_partition, due, top_n, folder)
        if job.count(_OFFERS) and top_n:
            picked = pick(sql, f"SELECT {', '.join(FETCHLIST)} FROM {job.read(_OFFERS)}", top_n, config)
            return _segment_of(db, picked, picked.rows, request)
        if job.count(_OFFERS):
            written = job.map(_pick_from_offers, folder)
        lists = [path for path in written if path]
        if lists and request.fetchers == 1:
            return new_segment(db, request.segments, lists)
        return _segment_of(db, scan(lists, FETCHLIST), len(lists), request)


def _untaken(due: str, taken: str, retried: str | None, config: Config, states: str = "url_states") -> str:
    condition = f"{due} OR url IN (FROM {retried})" if retried else due
    return f"FROM {fetchable(condition, config, states=states)} ANTI JOIN {taken} USING (url)"


def _pick_in_partition(task: Task, due: str, top_n: int, folder: Path) -> Path | None:
    """Write this partition's fetchlist. If there are limits, offer its best URLs for a second pick instead.

    A URL that misses a limit here would also miss it among all URLs.
    """
    sql, config = task.open(CrawlDb).sql, task.config
    retried = task.read(_RETRIED) if task.count(_RETRIED) else None
    picked = pick(sql, _untaken(due, task.read(_TAKEN), retried, config), top_n, config)
    if top_n:
        task.keep(_OFFERS, f"FROM {picked}")
    elif config["GENERATE_MAX_PER_DOMAIN"]:
        task.spread(_OFFERS, f"FROM {picked}", by="domain")
    elif config["GENERATE_MAX_PER_HOST"]:
        task.spread(_OFFERS, f"FROM {picked}", by="host")
    else:
        return _write_fetchlist(sql, picked, folder)
    return None


def _pick_from_offers(task: Task, folder: Path) -> Path | None:
    offers = f"SELECT {', '.join(FETCHLIST)} FROM {task.read(_OFFERS)}"
    return _write_fetchlist(task.sql, pick(task.sql, offers, 0, task.config), folder)


def _write_fetchlist(sql: Connection, picked: TempTable, folder: Path) -> Path | None:
    if not picked.rows:
        return None
    return Segment.draft(folder, SegmentManifest(rules=Rules())).add_fetchlist(sql, f"FROM {picked}")


def _segment_of(db: CrawlDb, picked: str, any_rows: int, request: _Request) -> Segment | None:
    shares = [f"FROM {picked} WHERE hash(host) % {request.fetchers} = {it}" for it in range(request.fetchers)]
    return new_segment(db, request.segments, shares) if any_rows else None


def _why_none(db: CrawlDb) -> str:
    if db.is_empty(URLS):
        return "The crawldb is empty: run `cobnut inject` first."
    if waiting := db.open_segments():
        steps = "`cobnut updatedb`" if waiting[0].parts() else "`cobnut fetch` and `cobnut updatedb`"
        return f"{waiting[0].path} still waits for {steps}."
    return "No URL is due; -adddays looks ahead."


def _within_limits(sql: Connection, due: str, config: Config) -> str:
    if limit := config["GENERATE_MAX_PER_HOST"]:
        due = _best_of_each(sql, f"({due})", "host", limit)
    if limit := config["GENERATE_MAX_PER_DOMAIN"]:
        from crawler.urls.domains import domain_of

        hosts = [host for (host,) in sql.execute(f"SELECT DISTINCT host FROM ({due})").fetchall()]
        columns = {"host": "VARCHAR", "domain": "VARCHAR"}
        domains = temp_table_from_lists(sql, "host_domains", columns, hosts, list(map(domain_of, hosts)))
        due = _best_of_each(sql, f"({due}) JOIN {domains} USING (host)", "domain", limit)
    return due


def _best_of_each(sql: Connection, rows: str, group: str, limit: int) -> str:
    turn = f"row_number() OVER (PARTITION BY {group} ORDER BY {_BEST_FIRST})"
    return "FROM " + temp_table(sql, "picked", f"FROM {rows} QUALIFY {turn} <= {limit}")


def _best(sql: Connection, rows: str, count: int) -> str:
    """Find the cut-off score first, which takes less time and memory than sorting whole rows."""
    places = f"SELECT score, hash(url) AS tie FROM ({rows}) ORDER BY score DESC, tie LIMIT {count}"
    last = temp_table(sql, "last_place", f"FROM ({places}) ORDER BY score, tie DESC LIMIT 1")
    score, tie = f"(SELECT score FROM {last})", f"(SELECT tie FROM {last})"
    placed = f"score >= {score} AND (score > {score} OR hash(url) <= {tie})"
    return f"FROM ({rows}) WHERE {placed} ORDER BY {_BEST_FIRST} LIMIT {count}"
