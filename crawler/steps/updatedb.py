"""Updatedb: apply the results of fetching to the crawldb."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from crawler import clock
from crawler.config import Config
from crawler.errors import InputError
from crawler.steps import Warn
from crawler.steps.apply_settings import apply_settings, changing_crawldb
from crawler.steps.discover import filter_urls, stage_discoveries
from crawler.steps.external import may_follow
from crawler.steps.flow import work_out_flow
from crawler.steps.inject import add_seeds
from crawler.steps.outlinks import PARSES, stage_links
from crawler.steps.prune import drop_rejected, renormalize
from crawler.steps.readiness import UNPARSED, count_unfetched, not_parsed, ready_segments
from crawler.steps.refilter import apply_rules
from crawler.steps.states import STATES, next_states
from crawler.store.crawldb import LASTMODS, LINKS, PAGES, URLS, CrawlDb
from crawler.store.files import locked
from crawler.store.part_job import LINKS_PER_SENDER, RECORDS_PER_SENDER, job_on_parts, new_parts, senders
from crawler.store.segment import Part, Segment, latest_fetches, part_rows
from crawler.store.sql import temp_table, value
from crawler.store.task import Dataset, Task
from crawler.urls.policy import UrlPolicy
from crawler.urls.rules import choose_rules, with_injected, with_seed_redirect

_FEED_TYPES = "'application/rss+xml', 'application/atom+xml'"
_RECORDS, _SITEMAPS, _LISTED_LASTMODS = map(Dataset, ("records", "sitemaps", "listed_lastmods"))


def run_updatedb(
    path: Path,
    segments: Sequence[Segment],
    config: Config,
    warn: Warn,
    *,
    additions: bool = True,
    normalize: bool = False,
    refilter: bool = False,
) -> int:
    """Apply segments to a crawldb, committing after each. Return how many URLs were updated."""
    total = 0
    with changing_crawldb(path, config) as db:
        ready = ready_segments(db.sql, segments, warn)
        # URLs from `freegen` count as injected, so they may use private addresses on the same terms.
        listed = (place for it in ready if not it.manifest.crawl for place in it.manifest.rules.injected)
        apply_settings(db, config, with_injected(choose_rules(db.manifest.rules, config=config), listed))
        for segment in ready:
            with locked(segment.path):
                count = updatedb(db, segment, config, additions=additions)
                if count and (left := count_unfetched(db.sql, segment)):
                    warn(f"{left:,} URLs of {segment.path} were not fetched, and are due again.")
                db.close_segment(segment)
                db.commit()
            total += count
        if normalize:
            renormalize(db, config, keep_visited=True)
        if refilter:
            drop_rejected(db, config, keep_visited=True)
    return total


def updatedb(
    db: CrawlDb, segment: Segment, config: Config, *, additions: bool = True, defer_scores: bool = False
) -> int:
    """Apply the segment's new parts, and return how many URLs were updated. The caller commits.

    Set `defer_scores` if parts arrive in no fixed order. A later `rescore` then gives the same scores
    whatever the order was.
    """
    if not (parts := new_parts(db, segment.parts())):
        return 0
    with job_on_parts(config, db, parts) as job:
        job.deal(_send_records, parts, tasks=senders(job, config, RECORDS_PER_SENDER))
        job.deal(_send_parses, parts, tasks=senders(job, config, LINKS_PER_SENDER))
        counts = job.map(_stage_pages, _round_of(db, segment, parts), not_parsed(segment))
        policy = _follow_seed_redirects(db, job.read(STATES), config)
        stage_links(job, db.manifest.rules, additions=additions)
        job.drop(_RECORDS, PARSES)
        if job.count(_LISTED_LASTMODS):
            job.map(_stage_lastmods, clock.now())
        if defer_scores:
            changed = f"SELECT bool_or(links_changed) FROM {job.read(STATES)}"
            db.manifest.scores_stale = db.manifest.scores_stale or bool(value(db.sql, changed))
        else:
            work_out_flow(job, db)
        stage_discoveries(job, counts, with_scores=not defer_scores)
        for table in (URLS, LINKS, PAGES, LASTMODS):
            job.add(db, table)
        if additions and config["SITEMAPS_ENABLED"] and job.count(_SITEMAPS):
            _add_sitemaps(db, job.read(_SITEMAPS), policy, config)
    db.manifest.parts.update(part.name for part in parts)
    return sum(counts)


class _Round(NamedTuple):
    #: When the run of `crawl` started, or 0 for a step command.
    run: int
    started_at: int


def _round_of(db: CrawlDb, segment: Segment, parts: Sequence[Part]) -> _Round:
    if (run := db.manifest.run) and segment.name in run.levels:
        return _Round(run.started_at, run.started_at)
    return _Round(0, value(db.sql, f"SELECT min(fetched_at) FROM {part_rows(parts, 'crawl_fetch')}") or 0)


def _send_records(task: Task, parts: Sequence[Part]) -> None:
    records = f"""
        SELECT fetched.* REPLACE (coalesce(nullif(reason, ''), parsed.problem, '') AS reason),
            coalesce(nullif(reason, ''), parsed.problem) AS problem,
            canonical, noindex, nofollow, needs_rendering, is_sitemap AS lists_pages, text_digest,
            parsed.content_type IN ({_FEED_TYPES}) AS is_feed
        FROM {part_rows(parts, "crawl_fetch")} AS fetched
        LEFT JOIN {part_rows(parts, "parse_data")} AS parsed USING (url, parsed_at, part)
    """
    task.send(_RECORDS, records, to="url", lazy=True)


def _send_parses(task: Task, parts: Sequence[Part]) -> None:
    parses = part_rows(parts, "crawl_parse")
    columns = "url, parsed_at, part, targets, counts, sitemaps, hash(targets)::VARCHAR AS links_digest"
    task.send(PARSES, f"SELECT {columns} FROM {parses}", to="url", lazy=True)
    sitemaps = f"{parses} WHERE len(lastmods) > 0"
    listed = f"SELECT unnest(targets) AS url, unnest(lastmods) AS lastmod FROM {sitemaps}"
    task.send(_LISTED_LASTMODS, f"FROM ({listed}) WHERE lastmod > 0", to="url")


def _stage_pages(task: Task, of_round: _Round, if_unparsed: str) -> int:
    db, sql = task.open(CrawlDb), task.sql
    attempts = temp_table(sql, "attempts", _attempts(task, of_round))
    if value(sql, f"SELECT bool_or({UNPARSED}) FROM {attempts}"):
        raise InputError(if_unparsed)
    task.keep(_SITEMAPS, f"SELECT url AS source, unnest(sitemaps) AS target FROM {attempts}")
    old_pages = temp_table(sql, "old_pages", db.look_up(PAGES, attempts))
    # Few crawls give seeds an interval, and then the files' statistics make this look-up free.
    intervals = f"SELECT url, seed_interval FROM {db.layers(URLS)} WHERE seed_interval IS NOT NULL"
    newest = f"{intervals} QUALIFY row_number() OVER (PARTITION BY url ORDER BY injected_at DESC) = 1"
    with_intervals = f"(FROM {attempts} LEFT JOIN ({newest}) USING (url))"
    states = task.keep(STATES, next_states(with_intervals, old_pages, of_round.run, task.config))
    task.stage(PAGES, f"FROM {states}")
    return task.count(STATES)


def _attempts(task: Task, of_round: _Round) -> str:
    """Select one attempt per URL. A URL that was also reached by a redirect keeps its own task's score."""
    records = f"(SELECT * REPLACE (max(score) OVER (PARTITION BY url) AS score) FROM {task.read(_RECORDS)})"
    return f"""
        SELECT latest.*, links_digest, {of_round.started_at} AS first_fetched_at
        FROM {latest_fetches(records)} AS latest LEFT JOIN {task.read(PARSES)} USING (url, parsed_at, part)
    """


def _follow_seed_redirects(db: CrawlDb, states: str, config: Config) -> UrlPolicy:
    rules = db.manifest.rules
    if rules.roots:
        redirects = f"SELECT url, redirect FROM {states} WHERE depth = 1 AND redirect != ''"
        for seed, target in db.sql.execute(f"{redirects} ORDER BY hops, url").fetchall():
            rules = with_seed_redirect(rules, seed, target)
    return apply_rules(db, rules, config)


def _add_sitemaps(db: CrawlDb, links: str, policy: UrlPolicy, config: Config) -> None:
    """Add the sitemaps in a seed's robots.txt as seeds, so that their pages are at depth 2."""
    followed = may_follow(db.sql, links, policy.external_links)
    mentions = f"SELECT target AS url, source AS via FROM {links} WHERE {followed}"
    named = temp_table(
        db.sql, "named_sitemaps", f"SELECT url, min(via) AS via FROM ({mentions}) GROUP BY url"
    )
    if named.rows:
        accepted = f"{named} ANTI JOIN {filter_urls(db.sql, f'SELECT url FROM {named}', policy)} USING (url)"
        add_seeds(db, f"(SELECT *, true AS is_sitemap, NULL AS seed_score FROM {accepted})", config)


def _stage_lastmods(task: Task, now: int) -> None:
    """A `lastmod` makes a page due if it is later than the last fetch, or than the last `lastmod`."""
    task.open(CrawlDb)
    listed = f"SELECT url, max(lastmod) AS lastmod FROM {task.read(_LISTED_LASTMODS)} GROUP BY url"
    changes = f"""
        SELECT url, new.lastmod, if(old.url IS NULL, least(new.lastmod, {now}), {now}) AS changed_at
        FROM ({listed}) AS new LEFT JOIN lastmods AS old USING (url)
        WHERE old.url IS NULL OR new.lastmod > old.lastmod
    """
    task.stage(LASTMODS, changes)
