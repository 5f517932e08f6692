"""Choose the pages that become documents, and fold the others into them. No text is read."""

from collections.abc import Sequence

from crawler.records import Outcome
from crawler.store.crawldb import Status
from crawler.store.segment import Part
from crawler.store.sql import Connection, hold, literal, scan
from indexer.documents.chains import follow
from indexer.documents.reasons import Reason

_PARSE_COLUMNS = {"url": "VARCHAR", "parsed_at": "BIGINT", "file_index": "UBIGINT"}

#: Of pages that are one, the least stays: the highest score, then the shortest URL.
RANK = "{'score': -score, 'length': length(url), 'url': url}"

# A body that is not whole has no digest, so its validators, or else this very parse, stand for it.
_BODY = """CASE WHEN digest <> '' OR size = 0 THEN digest
    ELSE coalesce(nullif(concat(etag, last_modified), ''), parsed_at::VARCHAR) END"""

# Coarse, so that a new link somewhere does not send half the index again.
_SCORE_BUCKET = "round(log2(greatest(score, 0) + 0.001))::INTEGER"


def gather(sql: Connection, parts: Sequence[Part], version: str) -> None:
    """Keep the table `visited`: the URLs that the crawl has tried or ruled out, with what choosing needs.

    `part` is the position of a part that holds the content. `content_key` stands for that content, and
    `build_key` for all that a document is built from, except the links to it.
    """
    parses = scan([part.table("parse_data") for part in parts], _PARSE_COLUMNS)
    hold(
        sql,
        "visited",
        f"""
        SELECT
            url, score, parsed_at, fetched_at, segment, size, last_modified, problem, metadata, part,
            coalesce(digest, '') AS digest, coalesce(access, '') AS access, reason AS detail,
            nullif(nullif(canonical, ''), url) AS canonical,
            if(parsed_at IS NULL, nullif(redirect, ''), NULL) AS redirect,
            outcome = '{Outcome.NOT_FOUND}' AND http_status IS DISTINCT FROM 200 AS says_gone,
            CASE
                WHEN parsed_at IS NOT NULL AND noindex THEN {literal(Reason.NOINDEX)}
                WHEN parsed_at IS NOT NULL THEN if(is_sitemap, {literal(Reason.SITEMAP)}, NULL)
                WHEN outcome = '{Outcome.ROBOTS_DENIED}' THEN {literal(Reason.ROBOTS_DENIED)}
                WHEN excluded_by IS NOT NULL OR outcome = '{Outcome.FILTERED}' THEN {literal(Reason.FILTERED)}
                WHEN status = '{Status.REDIR_PERM}' THEN {literal(Reason.MOVED)}
                -- Content that a URL once had goes only for a named reason, even if it has failed since.
                WHEN outcome = '{Outcome.NOT_FOUND}' OR succeeded_at IS NOT NULL
                    THEN {literal(Reason.NOT_FOUND)}
                ELSE {literal(Reason.NO_CONTENT)}
            END AS reason,
            md5(concat_ws(' ', {_BODY}, size, revision, robots_header, access, problem))[:16] AS content_key,
            md5(concat_ws(' ', content_key, metadata, {_SCORE_BUCKET}, '{version}')) AS build_key
        FROM crawldb
        LEFT JOIN (SELECT url, parsed_at, max(file_index) AS part FROM {parses} GROUP BY ALL)
            USING (url, parsed_at)
        WHERE attempted_at IS NOT NULL OR excluded_by IS NOT NULL
        """,
    )


def choose(sql: Connection) -> None:
    """From `visited`, `refusals` and `held`, keep the table `verdicts`.

    A URL's `reason` is NULL if it is a document. `survivor` is the document that stands for it, if any.
    """
    _hold_candidates(sql)
    follow(
        sql,
        "redirected",
        "SELECT url, redirect AS target, {'url': url} AS rank FROM visited WHERE redirect IS NOT NULL",
    )
    follow(
        sql,
        "canonicals",
        """
        SELECT page.url, preferred.url AS target, page.rank
        FROM candidates AS page
        LEFT JOIN redirected ON redirected.url = page.canonical
        JOIN candidates AS preferred ON preferred.url = coalesce(redirected.target, page.canonical)
        WHERE page.canonical IS NOT NULL AND page.indexable AND preferred.reason IS NULL
            AND preferred.access = page.access AND preferred.url <> page.url
        """,
    )
    hold(
        sql,
        "duplicates",
        """
        WITH unfolded AS (FROM candidates ANTI JOIN canonicals USING (url) WHERE indexable AND digest <> '')
        SELECT url, target FROM unfolded JOIN (
            SELECT digest, access, (min(rank) FILTER (reason IS NULL)).url AS target
            FROM unfolded
            SEMI JOIN (SELECT digest FROM unfolded GROUP BY ALL HAVING count(*) > 1) USING (digest)
            GROUP BY ALL
        ) USING (digest, access)
        WHERE url <> target
        """,
    )
    hold(
        sql,
        "verdicts",
        f"""
        WITH folded AS (
            SELECT
                page.url, page.number, page.access, page.detail, page.indexable, page.has_content,
                CASE
                    WHEN canonicals.target IS NOT NULL THEN {literal(Reason.CANONICAL)}
                    WHEN duplicates.target IS NOT NULL THEN {literal(Reason.DUPLICATE)}
                    ELSE page.reason
                END AS reason,
                coalesce(duplicates.target, canonicals.target, if(page.reason IS NULL, page.url, NULL))
                    AS survivor
            FROM candidates AS page
            LEFT JOIN canonicals ON canonicals.url = page.url
            LEFT JOIN duplicates ON duplicates.url = coalesce(canonicals.target, page.url)
        )
        SELECT page.* REPLACE (coalesce(page.survivor, landing.survivor) AS survivor)
        FROM folded AS page
        LEFT JOIN redirected ON redirected.url = page.url
        LEFT JOIN folded AS landing ON landing.url = redirected.target
        """,
    )
    sql.execute("DROP TABLE candidates")


def _hold_candidates(sql: Connection) -> None:
    """An `indexable` page with a `reason` cannot be sent: it may be folded, but takes in no other."""
    hold(
        sql,
        "candidates",
        f"""
        SELECT
            url, visited.rowid::INTEGER AS number, digest, access, canonical, {RANK} AS rank,
            parsed_at IS NOT NULL AS has_content,
            visited.reason IS NULL AND refusals.reason IS DISTINCT FROM {literal(Reason.DROPPED)}
                AS indexable,
            coalesce(refusals.detail, visited.detail) AS detail,
            coalesce(
                visited.reason, refusals.reason,
                if(part IS NOT NULL OR starts_with(fingerprint, content_key),
                    NULL, {literal(Reason.NO_SEGMENT)})
            ) AS reason
        FROM visited LEFT JOIN refusals USING (url, build_key) LEFT JOIN held USING (url)
        """,
    )
