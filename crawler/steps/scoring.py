"""Keep the crawldb's scores in step with its links."""

from typing import Protocol

from crawler.config import Config
from crawler.plugins import build
from crawler.steps import opic
from crawler.steps.outlinks import numbered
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
        SELECT urls.* REPLACE (
            least(coalesce(new.score, 0), {MAX_SCORE}) AS score, coalesce(new.cash, 0) AS cash
        )
        FROM urls LEFT JOIN ({scorer.score(db.sql)}) AS new USING (url)
        """,
    )
    db.manifest.scores_stale = False


def score_changes(sql: Connection, relinked: str) -> tuple[str, str]:
    """Replace the shares of `relinked(url, score, was_linked)` with those along `outlinks`.

    Returns facts for `urls`: the new shares, by number, and the old ones taken back, by URL, if any.
    A page keeps the cash of its first fetch, so that fetching pages again and again inflates nothing.
    """
    again = f"(FROM {relinked} WHERE was_linked)"
    # On a page's first fetch there is nothing to take back, and no need to read the large tables.
    any_again = bool(value(sql, f"SELECT count(*) FROM {again}"))
    any_cash = hold(
        sql,
        "old_cash",
        f"SELECT url, cash FROM urls SEMI JOIN {again} USING (url) WHERE {any_again} AND cash > 0",
    )
    hold(sql, "new_edges", opic.fractions("outlinks"))
    first = f"(SELECT url, score::{SCORE} AS cash FROM {relinked} ANTI JOIN old_cash USING (url))"
    hold(sql, "first_cash", f"FROM {numbered(first)}")
    hold(sql, "new_cash", opic.with_redirected_cash("new_edges", "first_cash"))
    givers = f"(FROM {numbered('old_cash')} UNION ALL FROM new_cash)"
    given = f"FROM ({opic.shares('new_edges', givers)}) UNION ALL BY NAME FROM new_cash"
    if not any_cash:
        return given, ""
    hold(sql, "old_links", "FROM links SEMI JOIN old_cash ON url = source")
    old_shares = opic.shares(f"({opic.fractions('old_links')})", "old_cash")
    return given, f"SELECT url, -score AS score FROM ({old_shares})"


def first_guesses(relinked: str) -> str:
    """Return facts by number that leave a scorer's work alone, yet rank the URLs that it has not seen."""
    givers = numbered(f"(SELECT url, score AS cash FROM {relinked})")
    shares = opic.shares(f"({opic.fractions('outlinks')})", givers)
    return f"FROM ({shares}) WHERE url IN (SELECT number FROM numbers ANTI JOIN urls USING (url))"
