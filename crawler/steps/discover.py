"""Filter link targets, and pass depth and score on to the accepted ones."""

from collections.abc import Sequence
from itertools import accumulate, filterfalse

from crawler.steps.flow import score_flow
from crawler.steps.opic import SHARE
from crawler.steps.states import STATES
from crawler.store.crawldb import LINKS, PAGES, SCORE, URLS, CrawlDb
from crawler.store.job import Job
from crawler.store.sql import Connection, TempTable, drop_temp_tables, joins_as_written, map_urls, temp_table
from crawler.store.task import Dataset, Task
from crawler.urls.policy import UrlPolicy

_DISCOVERIES = Dataset("discoveries")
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


def stage_discoveries(job: Job, counts: Sequence[int], *, with_scores: bool) -> None:
    """Stage rows for `urls`: the `STATES` and their new links' targets. `counts` has each partition's states.

    Depth and source are packed into one integer, since DuckDB cannot spill min() over strings to disk.
    """
    job.map(_send_discoveries, list(accumulate(counts, initial=0)), with_scores)
    job.map(_stage_discoveries, with_scores)
    job.drop(_DISCOVERIES)


def _send_discoveries(task: Task, numbered_before: Sequence[int], with_scores: bool) -> None:
    states, flow = task.read(STATES), score_flow(task) if with_scores else None
    edges = flow.edges if flow else f"(SELECT *, NULL AS fraction FROM {task.read(LINKS)} WHERE accepted)"
    cash = f"LEFT JOIN {flow.cash} USING (url)" if flow else ", (SELECT NULL AS cash)"
    number = f"{numbered_before[task.position]} + row_number() OVER (ORDER BY url)"
    sources = temp_table(
        task.sql,
        "linking_pages",
        f"""SELECT url, linked_depth, hops, cash, {number} AS number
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
    found = _best_paths(task.sql, facts, f"SELECT number, url AS via FROM {sources}")
    task.send(_DISCOVERIES, found, to="url", lazy=True)


def _stage_discoveries(task: Task, with_scores: bool) -> None:
    found = f"FROM {task.read(_DISCOVERIES)}"
    if not task.is_sole:
        found = _best_paths(task.sql, found, f"SELECT DISTINCT path % {_PATHS} AS number, via {found}")
    discoveries = f"SELECT *, {HOST} AS host, path // {_PATHS} AS depth FROM ({found})"
    # Keep the scores that `linkrank` computed, and give shares only to URLs that it has not seen.
    if with_scores and task.open(CrawlDb).manifest.scorer:
        discoveries = f"""
            SELECT found.* REPLACE (if(urls.url IS NULL, found.score, 0) AS score)
            FROM ({discoveries}) AS found LEFT JOIN urls USING (url)
        """
    task.stage(URLS, discoveries)
    drop_temp_tables(task.sql, "discovered_urls")


def _best_paths(sql: Connection, facts: str, sources: str) -> str:
    """Combine each URL's facts, and name the page `via` which it is nearest. `sources` numbers those."""
    sums = ", ".join(f"{URLS.merges[name]}::{SCORE} AS {name}" for name in ("score", "cash"))
    # Group in a separate query from the sort, so that each can use all the memory.
    grouped = f"SELECT url, min(path) AS path, min(hops) AS hops, {sums} FROM ({facts}) GROUP BY url"
    with joins_as_written(sql):
        found = temp_table(sql, "discovered_urls", grouped)
    return f"SELECT {found}.*, via FROM {found} LEFT JOIN ({sources}) ON number = path % {_PATHS}"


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
