"""Have DuckDB write a query's rows as text, JSON lines or CSV."""

import json
import re
from enum import StrEnum
from pathlib import Path

from crawler.store.sql import Connection, literal


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"

    def file_in(self, folder: Path, stem: str = "part-00000") -> Path:
        return folder / (stem + {Format.TEXT: "", Format.JSON: ".jsonl", Format.CSV: ".csv"}[self])


_OPTIONS = {
    Format.TEXT: "FORMAT csv, HEADER false, QUOTE '', ESCAPE ''",
    Format.JSON: "FORMAT json",
    Format.CSV: "FORMAT csv, HEADER true",
}

_CONTROL = r"[\x00-\x1f\x7f-\x9f]"
# A spreadsheet runs a cell that begins like this, unless an apostrophe comes first.
_FORMULA = r"^\s*[-=+@]"


def write(sql: Connection, query: str, path: Path, form: Format, *, order: str = "") -> int:
    """Write the rows, and return how many there were. For `TEXT`, the query has the column `text`."""
    if form is Format.TEXT:
        columns = "text"
    elif form is Format.CSV:
        described = sql.execute(f"DESCRIBE {query}").fetchall()
        columns = ", ".join(f'{_cell(name, kind)} AS "{name}"' for name, kind, *_ in described)
    else:
        columns = "*"
    ordered = f"SELECT {columns} FROM ({query}) AS dumped" + (f" ORDER BY {order}" if order else "")
    copy = f"COPY ({ordered}) TO {literal(path.absolute())} ({_OPTIONS[form]}, COMPRESSION none)"
    return int(sql.execute(copy).fetchall()[0][0])


def as_time(moment: str) -> str:
    """`clock.as_text`, in SQL."""
    return f"strftime(make_timestamp(nullif({moment}, 0)), '%Y-%m-%dT%H:%M:%SZ')"


def as_line(text: str) -> str:
    """Text from a page must not forge a line of the dump, nor steer the terminal that shows it."""
    return f"regexp_replace({text}, '{_CONTROL}', ' ', 'g')"


def safe_cell(value: object) -> object:
    """Return a value as a CSV cell that a spreadsheet will only show."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return re.sub(_FORMULA, r"'\g<0>", re.sub(_CONTROL, " ", value)) if isinstance(value, str) else value


def _cell(name: str, kind: str) -> str:
    """`safe_cell`, in SQL."""
    if kind not in ("VARCHAR", "JSON"):
        return f'"{name}"'
    text = as_line(f'"{name}"::VARCHAR')
    return rf"regexp_replace({text}, '{_FORMULA}', '''\0')"
