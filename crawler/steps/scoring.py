"""Keep the crawldb's scores consistent with its links."""

from typing import Protocol

from crawler.config import Config
from crawler.config.plugins import build
from crawler.store.crawldb import LINKS, MAX_SCORE, SCORE, URLS, CrawlDb
from crawler.store.job import Job, open_job, partitions_of
from crawler.store.partitions import Partition
from crawler.store.sql import Connection
from crawler.store.task import Dataset, Task
from crawler.store.vector import Vector, open_vector

_SCORES = Dataset("plugin_scores")
#: Links are streamed or held as integers, so a partition has room for this many for each URL.
_LINKS_PER_URL = 8


class Scorer(Protocol):
    """The interface of the class that the setting SCORER names."""

    def score(self, sql: Connection) -> str:
        """Return a query of `url`, `score` and `cash`, given the views `urls`, `links` and `crawldb`.

        A URL that it leaves out scores 0. `cash` is the score that a page has shared among its links,
        which `updatedb` takes back when they change; NULL if the scorer has no such notion.
        """


class PartitionScorer(Protocol):
    """The interface of the built-in scorers. A `Scorer` runs whole, in one process."""

    def score_partitions(self, job: Job, vector: Vector) -> None:
        """Run stages, of which the last calls `stage_scores`."""


def rescore(db: CrawlDb, config: Config) -> int:
    """Recompute every score from the link graph. Return the number of URLs. The caller commits."""
    scorer: Scorer | PartitionScorer = build(db.manifest.scorer or config["SCORER"], config)
    with open_job(config, db, _partitions(db, config)) as job:
        if hasattr(scorer, "score"):
            columns = f"url, least(coalesce(score, 0), {MAX_SCORE})::{SCORE} AS score, cash::{SCORE} AS cash"
            job.send(_SCORES, f"SELECT {columns} FROM ({scorer.score(db.sql)})", to="url")
            job.map(_stage_sent_scores)
        else:
            with open_vector(job, db.path) as vector:
                scorer.score_partitions(job, vector)
        count = job.count(URLS)
        job.replace(db, URLS)
    db.manifest.scores_stale = False
    return count


def stage_scores(task: Task, scores: str, *, base: str = "0") -> None:
    """Stage the partition's URLs with a query of `url`, `score` and `cash`.

    `base` is an expression over the columns of `urls`, which is added to the score.
    """
    task.open(CrawlDb)
    score = f"least(coalesce(new.score, 0) + {base}, {MAX_SCORE})"
    task.stage(
        URLS,
        f"""SELECT urls.* REPLACE ({score} AS score, coalesce(new.cash, 0) AS cash)
        FROM urls LEFT JOIN ({scores}) AS new USING (url)""",
    )


def _stage_sent_scores(task: Task) -> None:
    stage_scores(task, f"FROM {task.read(_SCORES)}")


def _partitions(db: CrawlDb, config: Config) -> list[Partition]:
    if db.size(LINKS) > _LINKS_PER_URL * db.size(URLS):
        return db.partitions(LINKS, _LINKS_PER_URL * config["PARTITION_SIZE"])
    return partitions_of(db, URLS, config)
