"""Keep the crawldb's scores in step with its links."""

from typing import Protocol

from crawler.config import Config
from crawler.plugins import build
from crawler.steps import opic
from crawler.store.crawldb import MAX_SCORE, SCORE, URLS, CrawlDb
from crawler.store.sql import Connection, hold, value


class Scorer(Protocol):
    """What the setting SCORER names."""

    def score(self, sql: Connection) -> str:
        """Return a query of `url`, `score` and `cash`, given the views `urls`, `links` and `crawldb`.

        A URL that it leaves out scores 0. `cash` is the score that a page has shared among its links,
        which `updatedb` takes back when they change; NULL if the scorer has no such notion.
        """


def rescore(db: CrawlDb, config: Config) -> None:
    """Work out every score afresh from the link graph."""
    scorer: Scorer = build(db.manifest.scorer or config["SCORER"], config)
    db.replace(
        URLS,
        f"""
        SELECT urls.* REPLACE (least(coalesce(new.score, 0), {MAX_SCORE}) AS score, coalesce(new.cash, 0) AS cash)
        FROM urls LEFT JOIN ({scorer.score(db.sql)}) AS new USING (url)
        """,
    )
    db.manifest.scores_stale = False


def score_changes(sql: Connection, relinked: str, new_links: str) -> str:
    """Return the facts for `urls` that replace the shares of `relinked(url, score, was_linked)`.

    A page keeps the cash of its first fetch, so that fetching pages again and again inflates nothing.
    """
    again = f"(FROM {relinked} WHERE was_linked)"
    # On a page's first fetch there is nothing to take back, and no need to read the large tables.
    any_again = bool(value(sql, f"SELECT count(*) FROM {again}"))
    hold(
        sql,
        "old_cash",
        f"SELECT url, cash FROM urls SEMI JOIN {again} USING (url) WHERE {any_again} AND cash > 0",
    )
    hold(sql, "old_links", f"FROM links SEMI JOIN old_cash ON url = source WHERE {any_again}")
    hold(sql, "new_edges", opic.fractions(new_links))
    hold(
        sql,
        "first_cash",
        f"SELECT url, score::{SCORE} AS cash FROM {relinked} ANTI JOIN old_cash USING (url)",
    )
    hold(sql, "new_cash", opic.with_redirected_cash("new_edges", "first_cash"))
    taken_back = opic.shares(f"({opic.fractions('old_links')})", "old_cash")
    return f"""
        FROM ({opic.shares("new_edges", "(FROM old_cash UNION ALL FROM new_cash)")})
        UNION ALL BY NAME SELECT url, -score AS score FROM ({taken_back})
        UNION ALL BY NAME FROM new_cash
    """
