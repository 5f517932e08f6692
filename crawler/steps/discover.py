"""Which links lead into the crawl, and what they tell about their targets."""

from itertools import filterfalse

from crawler.steps.opic import SHARE
from crawler.steps.scoring import Flow
from crawler.store.crawldb import PAGES, SCORE, URLS, CrawlDb
from crawler.store.sql import Connection, hold, hold_answers, joins_as_written
from crawler.urls.policy import UrlPolicy

_PATHS = 2**32
_HOPS = "if(cost = 0, hops + 1, 0)"

#: `host_of`, in SQL.
HOST = """if(contains(url, '//['),
    split_part(split_part(url, '[', 2), ']', 1), split_part(split_part(url, '/', 3), ':', 1))"""


def judge(sql: Connection, urls: str, policy: UrlPolicy) -> None:
    """Fill the table `rejected(url, reason)` from a query of one column."""

    def reasons(batch: list[str]) -> dict[str, str | None]:
        return {url: policy.rejection(url) for url in filterfalse(policy.accepts, batch)}

    hold_answers(sql, "rejected", "reason", urls, reasons)


def add_discoveries(db: CrawlDb, links: str, flow: Flow | None) -> None:
    """Add to `urls` what `states` and their new links tell.

    A depth and the number of the page that gives it travel as one integer, since the least of some texts
    cannot be worked out on disk.
    """
    edges = flow.edges if flow else f"(SELECT *, NULL AS fraction FROM {links} WHERE accepted)"
    givers = "LEFT JOIN givers USING (url)" if flow else ", (SELECT NULL AS cash)"
    hold(
        db.sql,
        "senders",
        f"""SELECT url, linked_depth, hops, cash, row_number() OVER (ORDER BY url) AS number
        FROM (FROM states WHERE relinked) {givers}""",
    )
    facts = f"""
        SELECT
            target AS url, (linked_depth + cost) * {_PATHS} + number AS path, {_HOPS} AS hops,
            {SHARE} AS score, NULL::{SCORE} AS cash
        FROM {edges} JOIN senders ON url = source
        UNION ALL BY NAME SELECT url, depth * {_PATHS} + {_PATHS - 1} AS path, hops FROM states
        {f"UNION ALL BY NAME {flow.facts}" if flow and flow.facts else ""}
    """
    merged = ", ".join(f"{URLS.merges[name]} AS {name}" for name in ("hops", "score", "cash"))
    # Grouped apart from the sorting, so that each has all the memory.
    with joins_as_written(db.sql):
        count = hold(db.sql, "found", f"SELECT url, min(path) AS path, {merged} FROM ({facts}) GROUP BY url")
    discoveries = f"""
        SELECT found.*, {HOST} AS host, path // {_PATHS} AS depth, via
        FROM found LEFT JOIN (SELECT number, url AS via FROM senders) ON number = path % {_PATHS}
    """
    if flow and flow.only_to_new_urls:
        discoveries = f"""
            SELECT found.* REPLACE (if(urls.url IS NULL, found.score, 0) AS score)
            FROM ({discoveries}) AS found LEFT JOIN urls USING (url)
        """
    db.add(URLS, discoveries, distinct=True, expected=count)
    db.sql.execute("DROP TABLE found")


def targets_of(links: str, sources: str) -> str:
    """Return facts for `urls` from the accepted links of `sources(url, depth, hops)`."""
    return f"""
        SELECT *, {HOST} AS host FROM (
            SELECT target AS url, depth + cost AS depth, min(source) AS via, min({_HOPS}) AS hops
            FROM {links} JOIN {sources} AS sources ON sources.url = source
            WHERE accepted
            GROUP BY 1, 2
        )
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
