"""Stream records into SQL, with flat memory and without the cost of importing Arrow."""

from collections.abc import Iterable
from itertools import islice
from tempfile import NamedTemporaryFile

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
