"""How score moves along the links that one update changes."""

from dataclasses import dataclass

from crawler.steps import opic
from crawler.store.crawldb import LINKS, SCORE, URLS, CrawlDb
from crawler.store.sql import temp_table


@dataclass(frozen=True, slots=True)
class ScoreFlow:
    """How score moves in one update: each page shares its `cash(url, cash)` along `edges`."""

    edges: str
    cash: str
    #: A query of further changes to `score` and `cash`, by `url`.
    adjustments: str = ""
    #: Keep the scores that `linkrank` computed, and give shares only to URLs that it has not seen.
    only_to_new_urls: bool = False


def score_flow(db: CrawlDb, states: str, links: str) -> ScoreFlow:
    """For the `states` whose links changed, move their shares from the old links to the new `links`.

    A page keeps the cash of its first fetch, so that refetching does not inflate scores.
    """
    sql, edges = db.sql, f"({opic.fractions(links)})"
    relinked = f"(SELECT url, score::{SCORE} AS cash FROM {states} WHERE links_changed)"
    if db.manifest.scorer:
        return ScoreFlow(edges, temp_table(sql, "page_cash", f"FROM {relinked}"), only_to_new_urls=True)
    # If all pages are fetched for the first time, no shares are taken back and the large tables are not read.
    again = temp_table(sql, "linked_again", f"SELECT url FROM {states} WHERE links_changed AND had_links")
    known = f"{db.layers(URLS)} SEMI JOIN {again} USING (url) WHERE {again.rows > 0} AND cash > 0"
    old = temp_table(sql, "old_cash", f"SELECT url, {URLS.merges['cash']} AS cash FROM {known} GROUP BY url")
    first = temp_table(sql, "first_cash", f"FROM {relinked} ANTI JOIN {old} USING (url)")
    new = temp_table(sql, "new_cash", opic.with_redirected_cash(edges, first))
    cash = temp_table(sql, "page_cash", f"FROM {old} UNION ALL FROM {new}")
    adjustments = f"FROM {new}"
    if old.rows:
        old_links = temp_table(sql, "old_links", db.look_up(LINKS, f"(SELECT url AS source FROM {old})"))
        old_shares = opic.shares(f"({opic.fractions(old_links)})", old)
        adjustments += f" UNION ALL BY NAME SELECT url, -score AS score FROM ({old_shares})"
    return ScoreFlow(edges, cash, adjustments)
