"""Classify each host as ok, waiting, failing or stale."""

from crawler import clock
from crawler.config import Config
from crawler.store.crawldb import HAS_NO_ANSWER, CrawlDb
from crawler.store.pending import pending_lists, pending_rows

#: The attempts that count against a host. A page that is not found does not.
HOST_FAILS = f"{HAS_NO_ANSWER} OR outcome = 'access_denied' AND depth = 1"
HOST_STATES = ("failing", "stale", "waiting", "ok")
#: An order for the rows of `with_pending`.
TROUBLE_FIRST = "state != 'failing', state != 'stale', pending = 0, pages DESC, host"


def with_pending(health: str, db: CrawlDb, states: str) -> str:
    """Add the column `pending` to `host_health`: the host's pages in unconfirmed mass changes."""
    listed = f"{pending_rows(pending_lists(db.crawl))} SEMI JOIN {states} USING (url)"
    return f"""
        SELECT * REPLACE (coalesce(pending, 0) AS pending) FROM ({health})
        LEFT JOIN (SELECT host, count(DISTINCT url) AS pending FROM {listed} GROUP BY host) USING (host)
    """


def host_health(db: CrawlDb, config: Config, states: str = "url_states") -> str:
    """Return a query of the hosts that have a seed or have returned content, among some URLs' `states`.

    A host is `failing` if it was down when last tried, if a seed fails, if most of its pages fail, or if many
    of the pages tried in its last round failed. A few pages that always fail do not make it so.
    It is `stale` if pages are long overdue and none has been fetched in that time.
    """
    stale_before = clock.now() - config["STATUS_STALE_AFTER"] * clock.SECOND
    run = db.manifest.run
    within = f"depth <= {run.depth}" if run else "true"
    return f"""
        SELECT
            host, pages, failed, overdue, last_good, last_attempt, has_seed,
            CASE
                WHEN deferred_at > coalesce(last_good, 0) OR deferred_run = last_run AND last_run > 0
                    OR seed_fails OR failed > tried / 2
                    OR failed_lately > greatest(
                        {config["INDEX_HOLD_COUNT"]}, tried_lately * {config["INDEX_HOLD_SHARE"]}
                    ) THEN 'failing'
                WHEN overdue > 0 AND coalesce(last_good, 0) < {stale_before} THEN 'stale'
                WHEN last_attempt IS NULL THEN 'waiting'
                ELSE 'ok'
            END AS state,
            if(state = 'failing', reason, '') AS reason
        FROM (
            SELECT
                host, count(parsed_at) AS pages, count(attempted_at) AS tried,
                count(*) FILTER (fails) AS failed,
                count(parsed_at) FILTER (is_recent) AS tried_lately,
                count(parsed_at) FILTER (is_recent AND fails) AS failed_lately,
                count(parsed_at) FILTER (due_at < {stale_before} AND {within}) AS overdue,
                max(succeeded_at) AS last_good, max(attempted_at) AS last_attempt, max(run) AS last_run,
                max(attempted_at) FILTER (outcome = 'deferred') AS deferred_at,
                max(run) FILTER (outcome = 'deferred') AS deferred_run,
                bool_or(injected_at IS NOT NULL) AS has_seed,
                bool_or(fails AND depth = 1) AS seed_fails,
                arg_max(reason, attempted_at) FILTER (fails) AS reason
            FROM (
                SELECT
                    *,
                    {HOST_FAILS} AS fails,
                    round_at = last_round AS is_recent
                FROM {states}
                JOIN (SELECT host, max(round_at) AS last_round FROM {states} GROUP BY host) USING (host)
                WHERE excluded_by IS NULL AND NOT is_sitemap
            )
            GROUP BY host
        )
        WHERE has_seed OR last_good IS NOT NULL
    """
