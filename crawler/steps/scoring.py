"""Keep the crawldb's scores consistent with its links."""

from typing import Protocol

from crawler.config import Config
from crawler.config.plugins import build
from crawler.store.crawldb import MAX_SCORE, URLS, CrawlDb
from crawler.store.sql import Connection


class Scorer(Protocol):
    """The interface of the class that the setting SCORER names."""

    def score(self, sql: Connection) -> str:
        """Return a query of `url`, `score` and `cash`, given the views `urls`, `links` and `crawldb`.

        A URL that it leaves out scores 0. `cash` is the score that a page has shared among its links,
        which `updatedb` takes back when they change; NULL if the scorer has no such notion.
        """


def rescore(db: CrawlDb, config: Config) -> None:
    """Recompute every score from the link graph."""
    scorer: Scorer = build(db.manifest.scorer or config["SCORER"], config)
    scores = f"""
        SELECT url, least(coalesce(score, 0), {MAX_SCORE}) AS score, cash FROM ({scorer.score(db.sql)})
    """
    with db.staging(URLS, [scores], expected=db.size(URLS)) as new:
        rescored = (
            f"""
            SELECT old.* REPLACE (coalesce(new.score, 0) AS score, coalesce(new.cash, 0) AS cash)
            FROM ({db.query(URLS, within)}) AS old
            LEFT JOIN (FROM {new.relation} WHERE {within}) AS new USING (url)
            """
            for within in db.key_ranges(URLS)
        )
        db.replace(URLS, rescored)
    db.manifest.scores_stale = False
