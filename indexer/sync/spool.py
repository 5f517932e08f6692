"""Stream records into SQL and out of it, with flat memory and without the cost of importing Arrow."""

from collections.abc import Iterable, Iterator
from itertools import islice
from tempfile import NamedTemporaryFile
from typing import Any

import msgspec

from crawler.store.sql import Columns, Connection, hold, literal

_BATCH = 5_000


def hold_records(sql: Connection, name: str, columns: Columns, records: Iterable[object]) -> int:
    """Keep dataclasses or dicts as a temporary table, and return how many there are."""
    encode, stream = msgspec.json.Encoder().encode_lines, iter(records)
    with NamedTemporaryFile(prefix="cobnut-") as spool:
        while batch := list(islice(stream, _BATCH)):
            spool.write(encode(batch))
        spool.flush()
        kinds = ", ".join(f"{column}: {literal(kind)}" for column, kind in columns.items())
        return hold(sql, name, f"FROM read_ndjson({literal(spool.name)}, columns = {{{kinds}}})")


def stream(sql: Connection, query: str) -> Iterator[tuple[Any, ...]]:
    """Yield a query's rows in batches. The connection can run nothing else until they end."""
    result = sql.execute(query)
    while batch := result.fetchmany(_BATCH):
        yield from batch
