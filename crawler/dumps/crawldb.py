"""The crawldb's records and statistics."""

import math
from collections import Counter
from dataclasses import dataclass

from crawler import clock
from crawler.dumps.formats import as_line, as_time
from crawler.store.crawldb import Status
from crawler.store.sql import Connection, literals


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


def statistics(sql: Connection) -> Statistics:
    groups = sql.execute(
        "SELECT status, retries, count(*), min(score), sum(score), max(score) FROM crawldb "
        "GROUP BY ALL ORDER BY retries, status"
    ).fetchall()
    if not groups:
        return Statistics(0, {}, {}, 0.0, 0.0, 0.0)
    by_status: Counter[str] = Counter()
    by_retries: Counter[int] = Counter()
    for status, retries, count, *_ in groups:
        by_status[status] += count
        by_retries[retries] += count
    _, _, counts, lowest, sums, highest = zip(*groups, strict=True)
    average = round(sum(sums) / sum(counts), 10)
    return Statistics(sum(counts), dict(by_status), dict(by_retries), min(lowest), average, max(highest))


def records(condition: str, default_interval: int) -> str:
    """Return the query for the crawldb's rows that meet a condition, as users see them."""
    return f"""
        SELECT
            url, status, coalesce(score, 0) AS score, depth, via, outcome, http_status,
            nullif(reason, '') AS reason, nullif(redirect, '') AS redirect, retries,
            coalesce(interval_seconds, {default_interval}) AS interval_seconds,
            {as_time("if(attempted_at IS NULL, coalesce(injected_at, 1), due_at)")} AS due_at,
            {as_time("attempted_at")} AS attempted_at,
            {as_time("fetched_at")} AS fetched_at,
            segment, nullif(digest, '') AS digest, size,
            coalesce(metadata, '{{}}')::JSON AS metadata
        FROM crawldb WHERE {condition}
    """


def as_text(records: str) -> str:
    """Return `url` and `text`, the lines that Nutch prints, for each of `records`."""
    pairs = "map_entries(metadata::MAP(VARCHAR, VARCHAR))"
    seed_fields = f"list_transform({pairs}, lambda pair: pair.key || ': ' || pair.value)"
    fields = f"""concat_ws(
        ' ', '_pst_: ' || outcome || coalesce(' (' || coalesce(redirect, reason) || ')', ''),
        if(metadata::VARCHAR = '{{}}', NULL, array_to_string({seed_fields}, ' '))
    )"""
    return f"""
        SELECT url, concat(
            'Version: 5',
            E'\\nStatus: ', list_position([{literals(Status)}], status), ' (', status, ')',
            E'\\nFetch time: ', due_at,
            E'\\nModified time: ', coalesce(fetched_at, 'null'),
            E'\\nRetries since fetch: ', retries,
            E'\\nRetry interval: ', round(interval_seconds / {clock.DAY // clock.SECOND}, 6), ' days',
            E'\\nScore: ', score,
            E'\\nSignature: ', coalesce(digest, 'null'),
            E'\\nMetadata: ', coalesce(nullif({as_line(fields)}, ''), 'null'), E'\\n'
        ) AS text
        FROM ({records})
    """
