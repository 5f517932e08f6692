"""Read the records that a query selects from many parts, in constant memory."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from crawler.records import Record
from crawler.store.part_reader import read_records
from crawler.store.segment import Part
from crawler.store.sql import Connection, stream

#: The note of each chosen record, by its `url`, `parsed_at` and `fetched_at`.
Notes = dict[tuple[str, int, int], Any]


def read_chosen(
    sql: Connection, parts: Sequence[Part], query: str, *, note: str, order: str
) -> Iterator[tuple[Any, Record]]:
    """Yield `(note, record)` for each row of a query with `part`, `url`, `parsed_at` and `fetched_at`.

    `note` is any column of the query. `order` must keep each part's rows together; within a part, records
    come in stored order. The connection cannot run other queries until the iterator ends.
    """
    reader = sql.cursor()
    for part, notes in chosen_by_part(sql, parts, query, note=note, order=order):
        yield from read_noted(reader, part, notes)


def chosen_by_part(
    sql: Connection, parts: Sequence[Part], query: str, *, note: str, order: str
) -> Iterator[tuple[Part, Notes]]:
    """The first half of `read_chosen`, for a caller that has other processes read the records."""
    by_name = {part.name: part for part in parts}
    rows = stream(sql, f"SELECT part, url, parsed_at, fetched_at, {note} FROM ({query}) ORDER BY {order}")
    for name, group in groupby(rows, itemgetter(0)):
        yield by_name[name], {row[1:4]: row[4] for row in group}


def read_noted(
    sql: Connection, part: Part, notes: Notes, *, with_parses: bool = True
) -> Iterator[tuple[Any, Record]]:
    left = dict(notes)
    for record in read_records(sql, part, {key[:2] for key in notes}, with_parses=with_parses):
        if (key := (record.fetch.url, record.parsed_at, record.fetch.fetched_at)) in left:
            yield left.pop(key), record
