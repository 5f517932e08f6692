"""Read tasks and records back from a segment."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import fields
from itertools import starmap
from typing import Any

from crawler.records import Content, Fetch, Outcome, Parse, Record, Task
from crawler.store import warc
from crawler.store.segment import Part, part_rows
from crawler.store.sql import Connection, literal, rows

_FETCH_FIELDS = [field.name for field in fields(Fetch)]


def read_tasks(sql: Connection, fetchlist: str, segment: str) -> list[Task]:
    """Return a task for each row of a query over fetchlists, ordered by its column `turn`."""
    names = ", ".join(
        f"coalesce({field.name}, '')" if field.type is str else field.name
        for field in fields(Task)
        if field.name != "segment"
    )
    query = f"SELECT {names}, {literal(segment)} FROM ({fetchlist}) ORDER BY turn, host"
    return list(starmap(Task, sql.execute(query).fetchall()))


def read_records(
    sql: Connection, part: Part, only: Container[tuple[str, int]] | None = None, *, with_parses: bool = True
) -> Iterator[Record]:
    """Yield a part's records, or `only` those with a given URL and `parsed_at`."""
    parses: dict[tuple[str, int], dict[str, Any]] = {}
    for table in ("parse_text", "parse_data", "crawl_parse") if with_parses else ():
        for row in rows(sql, f"FROM {part_rows([part], table)}"):
            del row["part"]
            parses.setdefault((row.pop("url"), row.pop("parsed_at")), {}).update(
                # A column that an older part lacks keeps its default.
                (name, cell)
                for name, cell in row.items()
                if cell is not None
            )
    for row in rows(sql, f"FROM {part_rows([part], 'crawl_fetch')}"):
        key = row["url"], row["parsed_at"]
        if only is None or key in only:
            fetch = Fetch(**{name: row[name] for name in _FETCH_FIELDS})
            fetch.outcome = Outcome(fetch.outcome)
            parse = Parse(**parses[key]) if key in parses else None
            yield Record(fetch, _content(part, row), parse, row["parsed_at"], row["revision"])


def _content(part: Part, row: Mapping[str, Any]) -> Content | None:
    if not row["warc_length"]:
        return None
    headers, body, truncated = warc.unpack(part.warc, row["warc_offset"], row["warc_length"])
    return Content(
        row["url"], body, row["content_type"], row["robots_header"], row["http_status"], headers, truncated
    )
