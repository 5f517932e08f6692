"""Filter link targets, and pass depth and score on to the accepted ones."""

from itertools import filterfalse

from crawler.steps.flow import ScoreFlow
from crawler.steps.opic import SHARE
from crawler.store.crawldb import PAGES, SCORE, URLS, CrawlDb
from crawler.store.sql import Connection, TempTable, drop_temp_tables, joins_as_written, map_urls, temp_table
from crawler.urls.policy import UrlPolicy

_PATHS = 2**32
_HOPS = "if(cost = 0, hops + 1, 0)"

#: `host_of`, in SQL.
HOST = """if(contains(url, '//['),
    split_part(split_part(url, '[', 2), ']', 1), split_part(split_part(url, '/', 3), ':', 1))"""


def filter_urls(sql: Connection, urls: str, policy: UrlPolicy) -> TempTable:
    """Run the URL filters over a query of one column. Return `(url, reason)` for the rejected URLs."""

    def reasons(batch: list[str]) -> dict[str, str | None]:
        return {url: policy.rejection(url) for url in filterfalse(policy.accepts, batch)}

    return map_urls(sql, "rejected_urls", "reason", urls, reasons)


def add_discoveries(db: CrawlDb, states: str, links: str, flow: ScoreFlow | None) -> None:
    """Add the URLs of `states` and the targets of their new `links` to `urls`, with the scores in `flow`.

    Depth and source row are packed into one integer, since DuckDB cannot spill min() over strings to disk.
    """
    edges = flow.edges if flow else f"(SELECT *, NULL AS fraction FROM {links} WHERE accepted)"
    cash = f"LEFT JOIN {flow.cash} USING (url)" if flow else ", (SELECT NULL AS cash)"
    sources = temp_table(
        db.sql,
        "linking_pages",
        f"""SELECT url, linked_depth, hops, cash, row_number() OVER (ORDER BY url) AS number
        FROM (FROM {states} WHERE links_changed) {cash}""",
    )
    facts = f"""
        SELECT
            target AS url, (linked_depth + cost) * {_PATHS} + number AS path, {_HOPS} AS hops,
            {SHARE} AS score, NULL::{SCORE} AS cash
        FROM {edges} JOIN {sources} ON url = source
        UNION ALL BY NAME SELECT url, depth * {_PATHS} + {_PATHS - 1} AS path, hops FROM {states}
        {f"UNION ALL BY NAME {flow.adjustments}" if flow and flow.adjustments else ""}
    """
    merged = ", ".join(f"{URLS.merges[name]} AS {name}" for name in ("hops", "score", "cash"))
    # Group in a separate query from the sort, so that each can use all the memory.
    grouped = f"SELECT url, min(path) AS path, {merged} FROM ({facts}) GROUP BY url"
    with joins_as_written(db.sql):
        found = temp_table(db.sql, "discovered_urls", grouped)
    discoveries = f"""
        SELECT {found}.*, {HOST} AS host, path // {_PATHS} AS depth, via
        FROM {found} LEFT JOIN (SELECT number, url AS via FROM {sources}) ON number = path % {_PATHS}
    """
    if flow and flow.only_to_new_urls:
        discoveries = f"""
            SELECT found.* REPLACE (if(urls.url IS NULL, found.score, 0) AS score)
            FROM ({discoveries}) AS found LEFT JOIN urls USING (url)
        """
    db.add(URLS, discoveries, distinct=True, expected=found.rows)
    drop_temp_tables(db.sql, found)


def targets_of(links: str, sources: str) -> str:
    """Return rows for `urls` from the accepted links of `sources(url, depth, hops)`."""
    return f"""
        SELECT *, {HOST} AS host FROM (
            SELECT target AS url, depth + cost AS depth, min(source) AS via, min({_HOPS}) AS hops
            FROM {links} JOIN {sources} AS sources ON sources.url = source
            WHERE accepted
            GROUP BY 1, 2
        )
    """


def lower_depths(db: CrawlDb) -> bool:
    """Propagate, by one link, the depth of pages that were found nearer to a seed after they were fetched.

    Return whether there were any such pages.
    """
    query = "SELECT url, depth, hops FROM urls JOIN pages USING (url) WHERE depth < linked_depth"
    if (nearer := temp_table(db.sql, "nearer_pages", query)).rows:
        db.add(URLS, targets_of("links", nearer))
        db.add(PAGES, f"SELECT pages.* REPLACE (depth AS linked_depth) FROM pages JOIN {nearer} USING (url)")
    return nearer.rows > 0
