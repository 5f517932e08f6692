"""A crawl's totals, as the run summary, `status`, `readdb`, the overview page and Kibana show them."""

import math
from dataclasses import dataclass
from pathlib import Path

from crawler.config import Config
from crawler.store.crawldb import HAS_FAILED, SCORE, URLS, CrawlDb, Status
from crawler.store.job import open_job, partitions_of
from crawler.store.sql import Connection, connect, rows
from crawler.store.task import Dataset, Task

_GROUPS = Dataset("url_groups")

#: A condition on `crawldb`: the last attempt failed, and the crawl still wants the URL.
IS_FAILING = f"coalesce({HAS_FAILED} AND excluded_by IS NULL, false)"

#: Aggregates over rows of `crawldb`. They describe the URLs' current state, whichever run fetched them.
URL_TOTALS = f"""
    count(*) AS urls, count(*) FILTER (status = '{Status.FETCHED}') AS fetched,
    count(*) FILTER ({IS_FAILING}) AS failed,
    coalesce(sum(size) FILTER (status = '{Status.FETCHED}'), 0) AS bytes
"""

_ATTEMPT_TOTALS = f"""
    count(*) FILTER (outcome = 'success') AS fetched, count(*) FILTER (outcome = 'not_modified') AS unchanged,
    count(*) FILTER (outcome IN ('redirect_perm', 'redirect_temp')) AS redirected,
    count(*) FILTER ({HAS_FAILED}) AS failed,
    coalesce(sum(size) FILTER (outcome = 'success'), 0)::BIGINT AS bytes
"""

#: The table `runs`, plus the totals so far of runs that have not finished and so are not recorded there.
ALL_RUNS = f"""(
    FROM runs UNION ALL BY NAME
    SELECT run AS started_at, {_ATTEMPT_TOTALS}
    FROM pages WHERE run > (SELECT coalesce(max(started_at), 0) FROM runs) GROUP BY run
)"""


@dataclass(frozen=True, slots=True)
class Statistics:
    total: int
    status: dict[str, int]
    retries: dict[int, int]
    min_score: float
    avg_score: float
    max_score: float

    def text(self) -> str:
        lines: list[tuple[str, float]] = [("TOTAL urls", self.total)]
        lines += [(f"retry {retries}", count) for retries, count in self.retries.items()]
        scores = {"min": self.min_score, "avg": self.avg_score, "max": self.max_score}
        lines += [(f"{name} score", math.floor(round(x * 1000, 6)) / 1000) for name, x in scores.items()]
        lines += [
            (f"status {number} ({status})", self.status[status])
            for number, status in enumerate(Status, 1)
            if status in self.status
        ]
        return "\n".join(f"{label}:\t{figure}" for label, figure in lines)


def read_statistics(crawldb: Path, config: Config) -> Statistics:
    """Return the figures of `readdb -stats`."""
    with connect(config) as sql:
        db = CrawlDb(crawldb, sql)
        with open_job(config, db, partitions_of(db, URLS, config)) as job:
            job.map(_count_partition)
            groups = job.read(_GROUPS)
            status, retries = (
                dict(sql.execute(f"SELECT {it}, sum(urls) FROM {groups} GROUP BY 1 ORDER BY 1").fetchall())
                for it in ("status", "retries")
            )
            extremes = "min(least), round(sum(total) / sum(urls), 10), max(most)"
            [scores] = sql.execute(f"SELECT {extremes} FROM {groups}").fetchall()
    return Statistics(sum(status.values()), status, retries, *(score or 0.0 for score in scores))


def _count_partition(task: Task) -> None:
    task.open(CrawlDb)
    groups = f"""
        SELECT status, retries, count(*) AS urls,
            min(score) AS least, sum(score::{SCORE}) AS total, max(score) AS most
        FROM url_states GROUP BY ALL
    """
    task.keep(_GROUPS, groups)


def run_totals(sql: Connection, started_at: int) -> dict[str, int]:
    """Count the results of the latest run. A later run would overwrite the attempts that this reads."""
    return rows(sql, f"SELECT {_ATTEMPT_TOTALS} FROM pages WHERE run = {started_at}")[0]
