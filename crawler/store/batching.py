"""Split large queries into batches that fit in memory, since spilling to disk scales worse than linearly."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from crawler.store.sql import Connection, literal, scan

#: Rows of a wide table in one batch. A batch of links has twice as many.
ROWS = 1_000_000

_SAMPLES_PER_BATCH = 16


def key_ranges(sql: Connection, files: Sequence[Path], key: str) -> list[str]:
    """Return conditions on a text column that split the files' rows into ordered ranges of batch size."""
    step = max(1, ROWS // _SAMPLES_PER_BATCH)
    sample = f"SELECT {key} FROM {scan(files, {})} WHERE file_row_number % {step} = 0 ORDER BY ALL"
    samples = sql.execute(sample).fetchall() if files else []
    bounds = [literal(bound) for (bound,) in samples[_SAMPLES_PER_BATCH::_SAMPLES_PER_BATCH]]
    if not bounds:
        return ["true"]
    inner = (f"{key} >= {low} AND {key} < {high}" for low, high in pairwise(bounds))
    return [f"{key} < {bounds[0]}", *inner, f"{key} >= {bounds[-1]}"]
