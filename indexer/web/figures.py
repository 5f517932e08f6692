"""The figures of the crawl overview."""

from dataclasses import dataclass
from typing import Any

from crawler import clock
from crawler.config import Config
from crawler.store.crawldb import HAS_FAILED, CrawlDb, Status
from crawler.store.layout import CrawlDir
from crawler.store.sql import Connection, connect, hold, rows
from indexer.labels import define_visible

_TOP = 10
_MOST_COLUMNS = 60
#: The lengths of time that a column of the progress chart can stand for, in seconds.
_STEPS = {
    "tenth of a second": 0.1,
    "second": 1,
    "10 seconds": 10,
    "minute": 60,
    "10 minutes": 600,
    "hour": 3_600,
    "6 hours": 21_600,
    "day": 86_400,
    "week": 604_800,
    "year": 31_557_600,
}
_SEEN = f"""
    SELECT
        host, depth, status, attempted_at, size, status = '{Status.FETCHED}' AS fetched,
        coalesce({HAS_FAILED} AND excluded_by IS NULL, false) AS failed,
        if(failed, url, NULL) AS url,
        if(failed, coalesce(nullif(reason, ''), outcome), NULL) AS reason
    FROM visible
"""

Rows = list[dict[str, Any]]


@dataclass(frozen=True, slots=True)
class Figures:
    totals: dict[str, int]
    #: These three have a `name`, how many `urls`, and how many of those are `fetched`.
    statuses: Rows
    hosts: Rows
    depths: Rows
    errors: Rows
    #: Last attempts in each `step` of time, with no gaps.
    progress: Rows
    step: str
    runs: Rows
    #: A run's totals count every page, so they are only for those from whom no page is hidden.
    sees_all: bool


def read_figures(crawl: CrawlDir, config: Config, labels: frozenset[str]) -> Figures:
    with connect(config) as sql:
        CrawlDb(crawl.crawldb, sql)
        sees_all = define_visible(sql, labels)
        hold(sql, "seen", _SEEN)
        (totals,) = rows(
            sql,
            """SELECT
                count(*) AS urls, count(*) FILTER (fetched) AS fetched, count(*) FILTER (failed) AS failed,
                count(DISTINCT host) AS hosts, coalesce(sum(size) FILTER (fetched), 0) AS bytes
            FROM seen""",
        )
        step, progress = _progress(sql)
        return Figures(
            totals=totals,
            statuses=_counts(sql, "status", order="urls DESC, name"),
            hosts=_counts(sql, "host", order=f"fetched DESC, urls DESC, name LIMIT {_TOP}"),
            depths=_counts(sql, f"least(coalesce(depth, 1), {_TOP})", order="name"),
            errors=rows(
                sql,
                f"""SELECT reason, count(*) AS urls, min(url) AS example FROM seen WHERE failed
                GROUP BY reason ORDER BY urls DESC, reason LIMIT {_TOP}""",
            ),
            progress=progress,
            step=step,
            runs=rows(sql, f"FROM runs ORDER BY started_at DESC LIMIT {_TOP}"),
            sees_all=sees_all,
        )


def _counts(sql: Connection, name: str, *, order: str) -> Rows:
    columns = f"{name} AS name, count(*) AS urls, count(*) FILTER (fetched) AS fetched"
    return rows(sql, f"SELECT {columns} FROM seen GROUP BY 1 ORDER BY {order}")


def _progress(sql: Connection) -> tuple[str, Rows]:
    (span,) = rows(sql, "SELECT min(attempted_at) AS first, max(attempted_at) AS last FROM seen")
    if span["first"] is None:
        return "", []
    first, last = span["first"], span["last"]
    name = next((it for it in _STEPS if last - first < _STEPS[it] * clock.SECOND * _MOST_COLUMNS), "year")
    step = int(_STEPS[name] * clock.SECOND)
    return name, rows(
        sql,
        f"""
        SELECT
            {first} + slot * {step} AS start, count(attempted_at) AS urls, count(*) FILTER (failed) AS failed
        FROM range({(last - first) // step + 1}) slots(slot)
        LEFT JOIN seen ON (attempted_at - {first}) // {step} = slot
        GROUP BY slot ORDER BY slot
        """,
    )
