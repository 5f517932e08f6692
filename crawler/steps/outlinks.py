"""The links that an update brings. Numbers stand for their URLs, which makes the set work far cheaper."""

from collections.abc import Iterable

from crawler.steps.discover import HOST, judge
from crawler.store.crawldb import SCORE, URLS
from crawler.store.sql import Connection, hold, joins_as_written
from crawler.urls.policy import UrlPolicy

SPELLED_LINKS = """
    SELECT outlinks.* REPLACE (sender.url AS source, taker.url AS target)
    FROM outlinks
    JOIN senders AS sender ON sender.number = source
    JOIN numbers AS taker ON taker.number = target
"""

_PARSES = "crawl_parse SEMI JOIN (FROM states WHERE changed) USING (url, parsed_at, part)"
_REDIRECTS = "states WHERE relinked AND redirect != ''"


def hold_outlinks(sql: Connection, policy: UrlPolicy, *, additions: bool) -> None:
    """From `states`, fill `numbers(url, number)`, in the order of the URLs, and `outlinks`, as `links`."""
    hold(
        sql,
        "numbers",
        f"""
        SELECT url, (row_number() OVER (ORDER BY url))::INTEGER AS number FROM (
            SELECT DISTINCT url FROM (
                SELECT unnest(targets || sitemaps) AS url FROM {_PARSES}
                UNION ALL SELECT redirect FROM {_REDIRECTS}
                UNION ALL SELECT url FROM states
            )
        )
        """,
    )
    judge(sql, "SELECT url FROM numbers", policy)
    unknown = "" if additions else "UNION ALL SELECT number FROM numbers ANTI JOIN urls USING (url)"
    hold(sql, "refused", f"SELECT number FROM numbers SEMI JOIN rejected USING (url) {unknown}")
    hold(sql, "senders", "SELECT url, number, parsed_at, part, changed FROM numbers JOIN states USING (url)")
    parses = "crawl_parse JOIN (FROM senders WHERE changed) USING (url, parsed_at, part)"
    # One join at a time, and the grouping apart: only so can each of them spill to disk.
    with joins_as_written(sql):
        hold(sql, "mentions", _by_number(f"SELECT number, unnest(targets), unnest(counts), 1 FROM {parses}"))
    free = f"""
        SELECT number, unnest(sitemaps), 1, 0 FROM {parses} WHERE len(sitemaps) > 0
        UNION ALL SELECT number, redirect, 1, 0 FROM (FROM {_REDIRECTS}) JOIN senders USING (url)
    """
    sql.execute(f"INSERT INTO mentions {_by_number(free)}")
    hold(
        sql,
        "outlinks",
        """
        SELECT
            source, target, sum(count)::INTEGER AS count, min(cost) AS cost,
            target NOT IN (FROM refused) AS accepted
        FROM mentions WHERE source != target GROUP BY source, target
        """,
    )
    sql.execute("DROP TABLE mentions")


def _by_number(links: str) -> str:
    return f"""
        SELECT source, number AS target, count, cost::TINYINT AS cost
        FROM ({links}) AS given (source, url, count, cost) JOIN numbers USING (url)
    """


def numbered(pages: str) -> str:
    """Return a relation of some of `states`, with each `url` turned into its number."""
    return f"(SELECT pages.* REPLACE (number AS url) FROM {pages} AS pages JOIN senders USING (url))"


def spelled_facts(sql: Connection, facts: Iterable[str]) -> str:
    """Return a query with one row for `urls` for each URL that queries tell of by number."""
    no_scores = f"SELECT NULL::{SCORE} AS score, NULL::{SCORE} AS cash WHERE false"
    rows = " UNION ALL BY NAME ".join(f"FROM ({query})" for query in (*facts, no_scores))
    merged = ", ".join(f"{URLS.merges[name]} AS {name}" for name in ("depth", "via", "hops", "score", "cash"))
    hold(sql, "numbered_facts", f"SELECT url, {merged} FROM ({rows}) GROUP BY url")
    return f"""
        SELECT *, {HOST} AS host FROM (
            SELECT facts.* REPLACE (numbers.url AS url, senders.url AS via)
            FROM numbered_facts AS facts
            JOIN numbers ON numbers.number = facts.url
            LEFT JOIN senders ON senders.number = facts.via
        )
    """
