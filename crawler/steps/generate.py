"""Generate: choose the URLs that are due, and write them as a new segment's fetchlist."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from crawler import clock
from crawler.config import Config
from crawler.errors import CobnutError
from crawler.seeds.reader import SeedBatch
from crawler.steps import Warn
from crawler.steps.apply_settings import apply_settings, changing_crawldb
from crawler.steps.discover import HOST
from crawler.steps.due import due_condition
from crawler.steps.scoring import rescore
from crawler.steps.seed_lists import load_seeds
from crawler.steps.traps import mark_traps
from crawler.store.choices import crawl_of, tie_segment
from crawler.store.crawldb import EXCLUDED, MAX_SCORE, URLS, CrawlDb
from crawler.store.segment import Segment, SegmentManifest, fetchlist_rows, parts_of, segments_in
from crawler.store.sql import (
    Connection,
    TempTable,
    connect,
    joins_as_written,
    literal,
    temp_table,
    temp_table_from_lists,
)
from crawler.urls.origins import configured_origin
from crawler.urls.rules import choose_rules

# A hash breaks ties the same way on every run, and favours no host.
_BEST_FIRST = "score DESC, hash(url), url"


def run_generate(
    path: Path, segments: Path, config: Config, *, top_n: int = 0, add_days: float = 0, fetchers: int = 1
) -> tuple[Segment, int]:
    """Return the new segment and its size. Raise `CobnutError` if there is no URL to fetch."""
    with changing_crawldb(path, config) as db:
        apply_settings(db, config)
        # Only `crawl` samples views, so here they would stay postponed for good.
        db.add(EXCLUDED, "SELECT url FROM excluded WHERE cause = 'view'")
        # This reads the whole crawldb, so it does not belong in updatedb.
        mark_traps(db, parts_of(segments_in(segments)), config)
        if db.manifest.scores_stale:
            rescore(db, config)
        horizon = clock.now() + int(add_days * clock.DAY)
        taken = fetchlist_rows(db.open_segments(since=horizon - config["GENERATE_LEASE"] * clock.SECOND))
        due = fetchable(due_condition(db, config, add_days=add_days), config)
        picked = pick(db.sql, f"FROM {due} ANTI JOIN {taken} USING (url)", top_n, config)
        fetchlists = [f"FROM {picked} WHERE hash(host) % {fetchers} = {share}" for share in range(fetchers)]
        segment = new_segment(db, segments, fetchlists) if picked.rows else None
    if not segment:
        raise CobnutError(f"0 records selected for fetching, so no segment was made. {_why_none(db)}")
    tie_segment(segment.path, crawl_of([db.path]))
    return segment, picked.rows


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


def fetchable(condition: str, config: Config, *more_columns: str) -> str:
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
        FROM url_states
        WHERE excluded_by IS NULL AND hops <= {config["REDIRECT_MAX_TIMES"]} AND ({condition})
    )"""


def pick(sql: Connection, due: str, top_n: int, config: Config) -> TempTable:
    """Return the best rows of a query, within topN and the limits per host and domain."""
    with joins_as_written(sql):
        allowed = _within_limits(sql, due, config)
        return temp_table(sql, "picked", _best(sql, allowed, top_n) if top_n else allowed)


def new_segment(
    db: CrawlDb, segments: Path, fetchlists: Sequence[str], *, level: int | None = None
) -> Segment:
    """Write a segment and commit it to the crawldb as open. `level` makes it part of the current run."""
    run = db.manifest.run.started_at if level is not None and db.manifest.run else 0
    draft = Segment.draft(segments, SegmentManifest(rules=db.manifest.rules, crawl=db.manifest.id, run=run))
    for query in fetchlists:
        draft.add_fetchlist(db.sql, query)
    name = draft.next_name()
    if fetchlists:
        db.manifest.fetchlists[db.segment_key(segments / name)] = clock.now()
    if level is not None and db.manifest.run:
        db.manifest.run.levels[name] = level
    # A crash between these two leaves the name of a missing segment, which `open_segments` ignores.
    db.commit()
    return draft.publish(name)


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
