"""Which links lead into the crawl, and what they tell about their targets."""

from crawler.store.crawldb import PAGES, URLS, CrawlDb
from crawler.store.sql import Connection, hold, hold_lists
from crawler.urls.policy import UrlPolicy

_BATCH = 100_000

#: `host_of`, in SQL.
HOST = """if(contains(url, '//['),
    split_part(split_part(url, '[', 2), ']', 1), split_part(split_part(url, '/', 3), ':', 1))"""


def judge(sql: Connection, urls: str, policy: UrlPolicy) -> None:
    """Fill the table `rejected(url, reason)` from a query of one column. Each distinct URL is tried once."""
    count = hold(sql, "candidates", f"SELECT DISTINCT url FROM ({urls}) AS given (url)")
    sql.execute("CREATE OR REPLACE TEMP TABLE rejected (url VARCHAR, reason VARCHAR)")
    for start in range(0, count, _BATCH):
        batch = sql.execute(
            f"SELECT url FROM candidates WHERE rowid BETWEEN {start} AND {start + _BATCH - 1}"
        )
        if rejected := [url for (url,) in batch.fetchall() if not policy.accepts(url)]:
            reasons = [policy.rejection(url) for url in rejected]
            hold_lists(sql, "rejected_batch", {"url": "VARCHAR", "reason": "VARCHAR"}, rejected, reasons)
            sql.execute("INSERT INTO rejected FROM rejected_batch")
    sql.execute("DROP TABLE candidates")


def targets_of(links: str, sources: str) -> str:
    """Return facts for `urls` from the accepted links of `sources(url, depth, hops)`."""
    return f"SELECT *, {HOST} AS host FROM ({paths_to(links, sources)})"


def paths_to(links: str, sources: str) -> str:
    """`targets_of` less the host, so that numbers may stand for URLs."""
    return f"""
        SELECT
            target AS url, depth + cost AS depth, min(source) AS via, min(if(cost = 0, hops + 1, 0)) AS hops
        FROM {links} JOIN {sources} AS sources ON sources.url = source
        WHERE accepted
        GROUP BY 1, 2
    """


def lower_depths(db: CrawlDb) -> bool:
    """Pass on the depth of pages that were found nearer to a seed after they were fetched.

    One call goes one link further. Returns whether there were any.
    """
    nearer = hold(
        db.sql,
        "nearer",
        "SELECT url, depth, hops FROM urls JOIN pages USING (url) WHERE depth < linked_depth",
    )
    if nearer:
        db.add(URLS, targets_of("links", "nearer"))
        db.add(PAGES, "SELECT pages.* REPLACE (depth AS linked_depth) FROM pages JOIN nearer USING (url)")
    return bool(nearer)
