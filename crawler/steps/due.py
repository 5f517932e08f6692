"""The one rule for which URLs are due, as a condition on the view `url_states`."""

from collections.abc import Iterator

from crawler import clock
from crawler.config import Config
from crawler.records import Outcome
from crawler.store.crawldb import HAS_ANSWER, PAGES, CrawlDb
from crawler.store.labels import origin_sql
from crawler.store.pending import pending_lists, pending_rows
from crawler.store.runs import RunRecord
from crawler.store.sql import TempTable, literal, literals, temp_table, temp_table_from_rows, value
from crawler.urls.patterns import TimedPattern, any_matches

#: The clocks of a cluster's machines may differ by this much.
_CLOCK_SKEW = 60 * clock.SECOND
#: A run also takes the pages that are due within a quarter of their interval, but at most this soon.
#: Otherwise a nightly run that starts a little early, or that reached a page late last night, would skip it.
_EARLY = clock.DAY // 4
#: A feed that this many pages link to is a site's feed, and not that of one post's comments.
_FEED_INLINKS = 4
_FEEDS_PER_HOST = 10
_SITE_FEEDS = f"""
    SELECT feed.url FROM (FROM pages JOIN urls USING (url) WHERE is_feed) AS feed
    JOIN links ON target = feed.url GROUP BY feed.url, host, depth
    HAVING depth <= 2 AND bool_or(source NOT IN (SELECT url FROM pages WHERE lists_pages))
        OR count(*) >= {_FEED_INLINKS}
    QUALIFY row_number() OVER (PARTITION BY host ORDER BY count(*) DESC, feed.url) <= {_FEEDS_PER_HOST}
"""


def due_condition(db: CrawlDb, config: Config, *, add_days: float = 0, run: RunRecord) -> str:
    """Return what is due in a run of `crawl`.

    A run fetches each URL at most once, so it can retry more kinds of URL. `generate` does not, or a script
    that generates until nothing is due would never end.
    """
    now = clock.now()
    early = f"least({_EARLY}, coalesce(due_at - attempted_at, 0) // 4)"
    reasons = [due_by(db, now, f"{now + int(add_days * clock.DAY)} + {early}")]
    if retried := pending_retries(db):
        reasons.append(f"url IN (FROM {retried})")
    return " OR ".join(f"({reason})" for reason in (*reasons, *_once_a_run(db, run, config)))


def due_by(db: CrawlDb, now: int, horizon: int | str) -> str:
    """A URL is due when its interval has passed, or when the cause of its last failure may have been fixed.

    This depends on the URL's own row only. The URLs of `pending_retries` are due too.
    """
    reasons = [
        f"due_at <= {horizon}",
        f"attempted_at > {now + _CLOCK_SKEW}",  # The clock was ahead then, so the due time is wrong.
        *_changed_logins(db),
    ]
    return " OR ".join(f"({reason})" for reason in reasons)


def _changed_logins(db: CrawlDb) -> Iterator[str]:
    """A login that was added or removed may change what a page shows, or whether it can be read."""
    for origin, label in db.manifest.labels.items():
        tried = HAS_ANSWER if label is None else f"{HAS_ANSWER} OR outcome = '{Outcome.ACCESS_DENIED}'"
        yield f"""
            {origin_sql("url")} = {literal(origin)} AND ({tried})
            AND coalesce(access, '') != {literal(label or "")}
        """


def pending_retries(db: CrawlDb) -> TempTable | None:
    """After a mass change, every page of that host that changed or failed is retried, once per sync.

    The seed is retried too, to show whether the whole host is affected. If access to the seed is denied,
    all of the host's pages are retried.
    """
    if lists := pending_lists(db.crawl):
        # A list without times applies to all pages of its hosts.
        hosts = f"""
            SELECT host, coalesce(min(since), 0) AS since, max(attempted_at) AS listed_at
            FROM {pending_rows(lists)} GROUP BY host
        """
        affected = temp_table(
            db.sql,
            "affected_by_mass_change",
            f"""
            SELECT url FROM url_states JOIN ({hosts}) USING (host)
            WHERE attempted_at <= coalesce(listed_at, attempted_at) AND (
                injected_at IS NOT NULL OR url IN (SELECT url FROM {pending_rows(lists)})
                OR parsed_at IS NOT NULL AND host IN (
                    SELECT host FROM url_states WHERE injected_at IS NOT NULL AND denied_at IS NOT NULL
                )
                OR if({HAS_ANSWER}, fetched_at, attempted_at) >= since
            )
            """,
        )
        return affected if affected.rows else None
    return None


def _once_a_run(db: CrawlDb, run: RunRecord, config: Config) -> Iterator[str]:
    # Seeds and sitemaps reveal new pages, and show whether the host is up.
    yield "injected_at IS NOT NULL AND (NOT is_sitemap OR is_feed)"
    yield "is_sitemap AND parsed_at IS NOT NULL AND is_feed IS NOT TRUE"
    if value(db.sql, f"SELECT bool_or(is_feed) FROM {db.layers(PAGES)}"):
        yield f"url IN (FROM {temp_table(db.sql, 'site_feeds', _SITE_FEEDS)})"
    # Checking these again needs no request.
    yield f"outcome IN ({literals((Outcome.REFUSED, Outcome.FILTERED))})"
    if not run.top_n:
        yield f"outcome = '{Outcome.DEFERRED}'"
    # The index has an old version of these, or hides them.
    yield f"parsed_at IS NOT NULL AND outcome IN ({literals((Outcome.FAILED, Outcome.ACCESS_DENIED))})"
    if config["RENDER_URLS"]:
        patterns = [TimedPattern(pattern, "RENDER_URLS") for pattern in config["RENDER_URLS"]]
        empty = db.sql.execute("SELECT url FROM pages WHERE needs_rendering").fetchall()
        matching = (row for row in empty if any_matches(patterns, *row))
        yield f"url IN (FROM {temp_table_from_rows(db.sql, 'unrendered', {'url': 'VARCHAR'}, matching)})"
