"""Updatedb: apply the results of fetching to the crawldb."""

from collections.abc import Sequence
from pathlib import Path

from crawler import clock
from crawler.config import Config
from crawler.errors import InputError
from crawler.steps import Warn
from crawler.steps.apply_settings import apply_settings, changing_crawldb
from crawler.steps.discover import add_discoveries, filter_urls
from crawler.steps.external import may_follow
from crawler.steps.flow import score_flow
from crawler.steps.inject import add_seeds
from crawler.steps.outlinks import outlinks
from crawler.steps.prune import drop_rejected, renormalize
from crawler.steps.readiness import UNPARSED, count_unfetched, not_parsed, ready_segments
from crawler.steps.refilter import apply_rules
from crawler.steps.states import next_states
from crawler.store.crawldb import LASTMODS, LINKS, PAGES, URLS, CrawlDb
from crawler.store.files import locked
from crawler.store.segment import Part, Segment, latest_fetches, part_rows
from crawler.store.sql import TempTable, temp_table, value
from crawler.urls.policy import UrlPolicy
from crawler.urls.rules import choose_rules, with_injected, with_seed_redirect

_FEED_TYPES = "'application/rss+xml', 'application/atom+xml'"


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
    parts = [part for part in segment.parts() if part.name not in db.manifest.parts]
    if not parts:
        return 0
    attempts = temp_table(db.sql, "attempts", _attempts(parts))
    if value(db.sql, f"SELECT bool_or({UNPARSED}) FROM {attempts}"):
        raise InputError(not_parsed(segment))
    states = _new_states(db, attempts, segment, config)
    policy = _follow_seed_redirects(db, states, config)
    with db.staging(LINKS, outlinks(db.sql, states, parts, policy, additions=additions)) as links:
        flow = None if defer_scores else score_flow(db, states, links.relation)
        add_discoveries(db, states, links.relation, flow)
        db.add_staged(links)
    db.add(PAGES, f"FROM {states}", expected=states.rows)
    if defer_scores:
        db.manifest.scores_stale |= bool(value(db.sql, f"SELECT bool_or(links_changed) FROM {states}"))
    if additions and config["SITEMAPS_ENABLED"]:
        _add_sitemaps(db, attempts, policy, config)
    _add_lastmods(db, part_rows(parts, "crawl_parse"))
    db.manifest.parts.update(part.name for part in parts)
    return states.rows


def _attempts(parts: Sequence[Part]) -> str:
    """Select one attempt per URL. A URL that was also reached by a redirect keeps its own task's score."""
    fetches = part_rows(parts, "crawl_fetch")
    return f"""
        SELECT latest.*
            REPLACE (coalesce(nullif(reason, ''), parsed.problem, '') AS reason, best.score AS score),
            coalesce(nullif(reason, ''), parsed.problem) AS problem,
            (SELECT min(fetched_at) FROM {fetches}) AS first_fetched_at,
            canonical, noindex, nofollow, needs_rendering, is_sitemap AS lists_pages, text_digest,
            links_digest, parsed.content_type IN ({_FEED_TYPES}) AS is_feed
        FROM {latest_fetches(fetches)} AS latest
        LEFT JOIN {part_rows(parts, "parse_data")} AS parsed USING (url, parsed_at, part)
        LEFT JOIN (
            SELECT url, parsed_at, part, hash(targets)::VARCHAR AS links_digest
            FROM {part_rows(parts, "crawl_parse")}
        ) USING (url, parsed_at, part)
        JOIN (SELECT url, max(score) AS score FROM {fetches} GROUP BY url) AS best USING (url)
    """


def _new_states(db: CrawlDb, attempts: str, segment: Segment, config: Config) -> TempTable:
    old_pages = temp_table(db.sql, "old_pages", db.look_up(PAGES, attempts))
    # Few crawls give seeds an interval, and then the files' statistics make this look-up free.
    intervals = f"SELECT url, seed_interval FROM {db.layers(URLS)} WHERE seed_interval IS NOT NULL"
    newest = f"{intervals} QUALIFY row_number() OVER (PARTITION BY url ORDER BY injected_at DESC) = 1"
    run = db.manifest.run
    started_at = run.started_at if run and segment.name in run.levels else 0
    with_intervals = f"(FROM {attempts} LEFT JOIN ({newest}) USING (url))"
    return temp_table(db.sql, "next_states", next_states(with_intervals, old_pages, started_at, config))


def _follow_seed_redirects(db: CrawlDb, states: str, config: Config) -> UrlPolicy:
    rules = db.manifest.rules
    if rules.roots:
        redirects = f"SELECT url, redirect FROM {states} WHERE depth = 1 AND redirect != ''"
        for seed, target in db.sql.execute(f"{redirects} ORDER BY hops, url").fetchall():
            rules = with_seed_redirect(rules, seed, target)
    return apply_rules(db, rules, config)


def _add_sitemaps(db: CrawlDb, attempts: str, policy: UrlPolicy, config: Config) -> None:
    """Add the sitemaps in a seed's robots.txt as seeds, so that their pages are at depth 2."""
    links = f"(SELECT url AS source, unnest(sitemaps) AS target FROM {attempts})"
    followed = may_follow(db.sql, links, policy.external_links)
    mentions = f"SELECT target AS url, source AS via FROM {links} WHERE {followed}"
    named = temp_table(
        db.sql, "named_sitemaps", f"SELECT url, min(via) AS via FROM ({mentions}) GROUP BY url"
    )
    if named.rows:
        accepted = f"{named} ANTI JOIN {filter_urls(db.sql, f'SELECT url FROM {named}', policy)} USING (url)"
        add_seeds(db, f"(SELECT *, true AS is_sitemap, NULL AS seed_score FROM {accepted})", config)


def _add_lastmods(db: CrawlDb, parses: str) -> None:
    """A `lastmod` makes a page due if it is later than the last fetch, or than the last `lastmod`."""
    sitemaps = f"{parses} WHERE len(lastmods) > 0"
    listed = f"SELECT unnest(targets) AS url, unnest(lastmods) AS lastmod FROM {sitemaps}"
    newest = f"SELECT url, max(lastmod) AS lastmod FROM ({listed}) WHERE lastmod > 0 GROUP BY url"
    if (lastmods := temp_table(db.sql, "listed_lastmods", newest)).rows:
        now = clock.now()
        changes = f"""
            SELECT url, new.lastmod, if(old.url IS NULL, least(new.lastmod, {now}), {now}) AS changed_at
            FROM {lastmods} AS new LEFT JOIN lastmods AS old USING (url)
            WHERE old.url IS NULL OR new.lastmod > old.lastmod
        """
        db.add(LASTMODS, changes)
