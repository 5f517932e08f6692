"""How score moves along the links that one update changes.

A page keeps the cash of its first fetch, so that refetching does not inflate scores.
"""

from dataclasses import dataclass

from crawler.steps import opic
from crawler.steps.states import STATES
from crawler.store.crawldb import LINKS, SCORE, URLS, CrawlDb
from crawler.store.job import Job
from crawler.store.sql import temp_table
from crawler.store.task import Dataset, Task

#: The pages whose links changed, each with its cash and whether that is from this fetch.
_CASH = Dataset("page_cash")
#: The links that pass on all of a page's cash, and the cash of the pages at their ends.
_REDIRECTS, _REDIRECTED_CASH = Dataset("redirects"), Dataset("redirected_cash")


@dataclass(frozen=True, slots=True)
class ScoreFlow:
    """Each page shares its `cash(url, cash)` along `edges`."""

    edges: str
    cash: str
    #: A query of further changes to `score` and `cash`, by `url`.
    adjustments: str = ""


def work_out_flow(job: Job, db: CrawlDb) -> None:
    """Prepare for `score_flow`. Only redirects carry cash between partitions, and there are few of them."""
    job.map(_find_cash)
    if job.count(_REDIRECTS):
        redirects = job.read(_REDIRECTS)
        ends = f"SELECT unnest([source, target]) FROM {redirects}"
        first = f"SELECT url, cash FROM {job.read(_CASH)} WHERE is_first AND url IN ({ends})"
        linked = temp_table(db.sql, "redirect_ends", first)
        job.send(_REDIRECTED_CASH, opic.with_redirected_cash(redirects, linked), to="url")


def _find_cash(task: Task) -> None:
    db, sql, states = task.open(CrawlDb), task.sql, task.read(STATES)
    relinked = f"(SELECT url, score::{SCORE} AS cash FROM {states} WHERE links_changed)"
    if db.manifest.scorer:
        task.keep(_CASH, f"FROM {relinked}")
        return
    # If all pages are fetched for the first time, no shares are taken back and the large tables are not read.
    again = temp_table(sql, "linked_again", f"SELECT url FROM {states} WHERE links_changed AND had_links")
    known = f"{db.layers(URLS)} SEMI JOIN {again} USING (url) WHERE {again.rows > 0} AND cash > 0"
    old = f"SELECT url, {URLS.merges['cash']}::{SCORE} AS cash FROM {known} GROUP BY url"
    task.keep(
        _CASH,
        f"""SELECT url, coalesce(old.cash, new.cash) AS cash, old.url IS NULL AS is_first
        FROM {relinked} AS new LEFT JOIN ({old}) AS old USING (url)""",
    )
    links = task.read(LINKS)
    free = temp_table(sql, "free_links", f"SELECT DISTINCT source FROM {links} WHERE cost = 0")
    edges = opic.fractions(f"(FROM {links} SEMI JOIN {free} USING (source))")
    task.keep(_REDIRECTS, f"FROM ({edges}) WHERE cost = 0 AND fraction = 1 AND {free.rows > 0}")


def score_flow(task: Task) -> ScoreFlow:
    """For the pages whose links changed, move their shares from the old links to the new."""
    db, sql, cash = task.open(CrawlDb), task.sql, task.read(_CASH)
    edges = f"({opic.fractions(task.read(LINKS))})"
    if db.manifest.scorer:
        return ScoreFlow(edges, cash)
    if task.count(_REDIRECTED_CASH):
        cash = f"""(
            SELECT own.* REPLACE (coalesce(redirected.cash, own.cash) AS cash)
            FROM {cash} AS own LEFT JOIN {task.read(_REDIRECTED_CASH)} AS redirected USING (url)
        )"""
    adjustments = f"SELECT url, cash FROM {cash} WHERE is_first"
    if (old := temp_table(sql, "old_cash", f"SELECT url, cash FROM {cash} WHERE NOT is_first")).rows:
        old_links = temp_table(sql, "old_links", db.look_up(LINKS, f"(SELECT url AS source FROM {old})"))
        old_shares = opic.shares(f"({opic.fractions(old_links)})", old)
        adjustments += f" UNION ALL BY NAME SELECT url, -score AS score FROM ({old_shares})"
    return ScoreFlow(edges, cash, adjustments)
