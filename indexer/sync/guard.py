"""The guard: hold back a sync's changes to a host when too many of its pages would lose their text at once.

It judges by effect. Whether text would be deleted, replaced or folded away, and why, makes no difference.
"""

from collections.abc import Collection

from crawler import clock
from crawler.config import Config
from crawler.store.crawldb import HAS_ANSWER, HAS_NO_ANSWER
from crawler.store.sql import Connection, TempTable, literal, literals, scan, temp_table
from indexer.documents.reasons import Reason

#: This many pages of a host with a notice in place of their text are held, however many others are well.
_MANY_NOTICES = 5
#: A host on which fewer than this share of the pages tried are well is behind a wall as a whole.
_FEW_WELL = 0.1
#: A public host that denies access for this long means it. Nightly runs do not start at the same second.
_WALL_IS_MEANT = 3 * clock.DAY - 3600 * clock.SECOND

_OWNERS_WISH = f"reason IN ({literals((Reason.NOINDEX, Reason.ROBOTS_DENIED))})"
_OUR_RULES = f"reason IN ({literals((Reason.FILTERED, Reason.DROPPED))})"
_DENIED = f"reason = {literal(Reason.DENIED)}"
_NOTICE = f"reason = {literal(Reason.NOTICE)}"
#: The stored content would be believed: indexed, or obeyed.
_AS_STORED = f"(reason IS NULL OR reason = {literal(Reason.NOINDEX)})"
_FAILED = f"{HAS_NO_ANSWER} AND NOT {_OUR_RULES}"

_DECISIONS = {
    **dict.fromkeys(("url", "host", "detail", "action", "reason"), "VARCHAR"),
    **dict.fromkeys(("is_indexed", "was_removed", "is_listed"), "BOOLEAN"),
    **dict.fromkeys(("since", "attempted_at"), "BIGINT"),
}


def decide(
    sql: Connection,
    changes: TempTable,
    visited: str,
    indexed: str,
    pending: str,
    config: Config,
    *,
    midway: bool,
    urgent: Collection[str],
) -> TempTable:
    """Give each of `Effects.changes` an `action`: `apply`, `hold` or `postpone`.

    `is_listed` marks the pages of a mass change, which the next run tries again. `midway` says that the crawl
    has not ended. Most changes then wait for its end, or a mass change could pass a few pages at a time.
    Those of the `urgent` URLs, which the user asked for, do not wait.
    """
    if not changes.rows:
        return temp_table(sql, "decisions", f"FROM {scan([], _DECISIONS)}")
    confirmed = config["INDEX_CONFIRM_DELETES"]
    listed = f"""
        SELECT
            url, min(coalesce(since, 0)) AS since,
            max(attempted_at) FILTER (NOT ({_OWNERS_WISH} OR {_OUR_RULES})) AS doubted_at
        FROM {pending} GROUP BY url
    """
    pages = f"""
        SELECT
            change.*, host, is_seed, access, attempted_at, denied_at, says_gone, outcome,
            coalesce(round_at, 0) AS round_at, least(since, coalesce(round_at, 0)) AS since,
            listed.url IS NOT NULL AS was_listed, doubted_at IS NOT NULL AS was_doubted,
            was_doubted AND NOT ({HAS_ANSWER} AND attempted_at > doubted_at) AS is_still_doubted,
            NOT lives_on AND (is_indexed OR was_removed) AS is_gone,
            is_gone AND NOT change.{_OWNERS_WISH} AND (is_indexed OR NOT change.{_DENIED}) AS is_loss
        FROM {changes} AS change JOIN {visited} USING (url) LEFT JOIN ({listed}) AS listed USING (url)
    """
    return temp_table(
        sql,
        "decisions",
        f"""
        WITH changes AS MATERIALIZED ({pages}), hosts AS ({_hosts("changes", visited, indexed, config)})
        SELECT
            url, host, coalesce(survivor, detail, '') AS detail, is_indexed, was_removed, since, attempted_at,
            CASE
                WHEN {confirmed} THEN 'apply'
                WHEN {_DENIED}
                    THEN if(is_indexed AND is_walled AND NOT (access = '' AND is_meant), 'hold', 'apply')
                WHEN {_NOTICE} AND NOT is_indexed
                    THEN if(is_mass_change OR has_doubts OR {midway}, 'hold', 'apply')
                WHEN is_loss AND is_indexed AND (is_mass_loss OR was_listed AND ({_NOTICE} OR {_FAILED}))
                    THEN 'hold'
                -- The pages that gave a notice away may have changed since, so only a new answer clears it.
                WHEN is_still_doubted AND {_AS_STORED} THEN 'hold'
                -- The one page that still answers has new text, which is probably what replaced the others.
                WHEN is_mass_loss AND well = 1 AND reason IS NULL THEN 'hold'
                WHEN {midway} AND is_indexed AND (is_loss AND NOT {_OUR_RULES} OR reason IS NULL)
                    AND url NOT IN ({literals(("", *urgent))}) THEN 'postpone'
                ELSE 'apply'
            END AS action,
            if(action = 'hold' AND {_AS_STORED}, {literal(Reason.NOTICE)}, reason) AS reason,
            NOT {confirmed} AND (
                action = 'hold' AND (is_indexed OR was_removed)
                OR is_gone AND is_mass_change AND (was_removed OR {_OWNERS_WISH} OR {_DENIED})
            ) AS is_listed
        FROM changes LEFT JOIN hosts USING (host)
        """,
    )


def _hosts(changes: str, visited: str, indexed: str, config: Config) -> str:
    """Measure each host's change against the documents that were tried in the same rounds, or since."""
    documents = f"""
        SELECT url FROM {indexed} WHERE NOT is_new UNION ALL SELECT url FROM {changes} WHERE was_removed
    """
    return f"""
        WITH
            gone AS (FROM {changes} WHERE is_gone),
            rounds AS (SELECT host, min(if({_OUR_RULES}, 0, round_at)) AS first_round FROM gone GROUP BY ALL),
            others AS (
                SELECT
                    host, count(*) AS kept,
                    count(*) FILTER (attempted_at >= first_round AND {HAS_ANSWER}) AS well
                FROM {visited} JOIN rounds USING (host) ANTI JOIN gone USING (url)
                WHERE url IN ({documents}) GROUP BY host
            )
        SELECT
            host, well, bool_or(was_doubted) AS has_doubts,
            {_is_mass("is_loss", config)} OR count(*) FILTER (is_indexed AND {_NOTICE}) >= {_MANY_NOTICES}
                AS is_mass_loss,
            is_mass_loss OR {_is_mass("true", config)} AS is_mass_change,
            is_mass_loss AND (
                coalesce(well, 0) = 0
                OR count(*) > {config["INDEX_HOLD_COUNT"]} AND well < {_FEW_WELL} * (well + count(*))
            ) AS is_walled,
            max(attempted_at) - min(denied_at) FILTER (is_indexed) >= {_WALL_IS_MEANT} AS is_meant
        FROM gone LEFT JOIN others USING (host) GROUP BY host, kept, well
    """


def _is_mass(counts: str, config: Config) -> str:
    """Return an aggregate that tells whether a host's pages that meet a condition are too many."""
    number, tried = f"count(*) FILTER ({counts})", "(coalesce(well, 0) + count(*))"
    by_site = f"count(*) FILTER ({counts} AND NOT {_OUR_RULES})"
    not_told = f"count(*) FILTER ({counts} AND NOT {_OUR_RULES} AND NOT says_gone)"
    return f"""(
        -- Pages that are listed already stay so, however many others have been tried since.
        {number} > {config["INDEX_HOLD_COUNT"]}
            AND ({number} > {config["INDEX_HOLD_SHARE"]} * {tried} OR bool_or(was_listed))
        -- However few: nothing that was tried is well, or most of it went without saying "not found".
        OR {by_site} > 0 AND coalesce(well, 0) = 0 AND ({by_site} > 1 OR bool_or(is_seed) AND kept > 0)
        OR {not_told} > 1 AND {not_told} > {tried} / 2
    ) IS TRUE"""
