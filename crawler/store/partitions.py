"""Cut URLs into ranges that fit in memory, since spilling to disk scales worse than linearly.

A partition is a view of a table's sorted files, and is not stored. So each job chooses its partitions from
the size of its own work, and a small update of a large crawl has only one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from crawler.store.sql import Connection, literal, value

_SAMPLES_PER_PARTITION = 256


@dataclass(frozen=True, slots=True)
class Partition:
    """The keys from `low` up to, but not including, `high`. An empty bound is no bound."""

    low: str = ""
    high: str = ""

    def condition(self, column: str) -> str:
        bounds = ((">=", self.low), ("<", self.high))
        return " AND ".join(f"{column} {sign} {literal(bound)}" for sign, bound in bounds if bound) or "true"

    def overlaps(self, other: "Partition") -> bool:
        return (not other.high or self.low < other.high) and (not self.high or other.low < self.high)

    def contains(self, other: "Partition") -> bool:
        return self.low <= other.low and (not self.high or "" < other.high <= self.high)


WHOLE = Partition()


def cut(sql: Connection, weighted: str, size: int, *, whole_origins: bool = False) -> list[Partition]:
    """Return partitions of about `size` rows, for a query of a URL and the number of rows that it stands for.

    They are cut between origins. An origin larger than a partition is cut too, unless `whole_origins` is set.
    """
    rows = f"({weighted}) AS weighted (url, weight)"
    total = int(value(sql, f"SELECT coalesce(sum(weight), 0) FROM {rows}"))
    if total <= size:
        return [WHOLE]
    step = max(1, size // _SAMPLES_PER_PARTITION)
    sampled = f"SELECT url, greatest(weight, {step})::BIGINT FROM {rows} WHERE hash(url) % {step} < weight"
    samples = sql.execute(f"{sampled} ORDER BY url").fetchall()
    if not samples:
        return [WHOLE]
    share = sum(weight for _, weight in samples) / math.ceil(total / size)
    # `first` is the first sample of the partition that is being filled.
    bounds, first, passed, next_cut = [""], samples[0][0], 0, share
    for url, weight in samples:
        if passed + weight / 2 > next_cut:
            origin = "/".join(url.split("/", 3)[:3]) + "/"
            if (bound := origin if whole_origins or "" < first < origin <= url else url) > first:
                bounds.append(bound)
                first, next_cut = max(url, bound), max(next_cut + share, passed + share / 2)
        passed += weight
    return [Partition(low, high) for low, high in pairwise([*bounds, ""])]


def position_in(partitions: Sequence[Partition], column: str, start: int = 0) -> str:
    """Return the position of the partition that holds a column's value, as a binary search in SQL."""
    if len(partitions) == 1:
        return str(start)
    middle = len(partitions) // 2
    before, after = partitions[:middle], partitions[middle:]
    return (
        f"CASE WHEN {column} < {literal(after[0].low)} THEN {position_in(before, column, start)} "
        f"ELSE {position_in(after, column, start + middle)} END"
    )
