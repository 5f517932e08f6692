"""Write a query's rows as text, JSON lines or CSV, escaping what came from pages."""

import json
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from crawler.config import Config
from crawler.store import files
from crawler.store.database import Database
from crawler.store.job import Job, open_job
from crawler.store.outputs import new_folder
from crawler.store.partitions import Partition
from crawler.store.sql import Connection, column_types, literal, value
from crawler.store.task import Task


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"

    def file_in(self, folder: Path, stem: str = "part-00000") -> Path:
        return folder / (stem + {Format.TEXT: "", Format.JSON: ".jsonl", Format.CSV: ".csv"}[self])


_OPTIONS = {
    Format.TEXT: "FORMAT csv, HEADER false, QUOTE '', ESCAPE ''",
    Format.JSON: "FORMAT json",
    Format.CSV: "FORMAT csv, HEADER {header}",
}

_CONTROL = r"[\x00-\x1f\x7f-\x9f]"
# A spreadsheet evaluates a cell that begins like this as a formula, unless an apostrophe comes first.
_FORMULA = r"^\s*[-=+@]"
_COPY_BYTES = 2**20


def write(sql: Connection, query: str, folder: Path, form: Format, *, order: str) -> int:
    """Write the rows into a new folder, and return their number. `TEXT` writes the column `text`."""
    with new_folder(folder) as draft:
        return _write_file(sql, query, form.file_in(draft), form, order, header=True)


@dataclass(frozen=True, slots=True)
class DumpJob:
    """Writes one file from a piece for each partition."""

    job: Job
    form: Format
    file: Path
    pieces: Path

    def write(self, query_of: Callable[..., str], *args: Any, order: str) -> int:
        """Like `write`, for `query_of(task, *args)` in each partition. `order` must begin with the URL."""
        total = 0
        with closing(self.job.each(_write_piece, self.pieces, self.form, order, query_of, args)) as results:
            for piece, count in results:
                total += count
                append_piece(piece, self.file)
        return total


def append_piece(piece: Path, file: Path) -> None:
    """Move what a task wrote to the end of a file."""
    if not file.exists():
        shutil.move(piece, file)
        return
    with piece.open("rb") as source, file.open("ab") as whole:
        shutil.copyfileobj(source, whole, _COPY_BYTES)
    piece.unlink()


@contextmanager
def open_dump(
    config: Config, db: Database[Any], partitions: Sequence[Partition], folder: Path, form: Format
) -> Iterator[DumpJob]:
    """Start a job that dumps a database into a new folder."""
    # Workers may see only the crawl. Without them, the crawl need not be writable.
    remote = config["DASK_ADDRESS"] and len(partitions) > 1
    with (
        new_folder(folder) as draft,
        files.scratch(db.path if remote else draft) as scratch,
        open_job(config, db, partitions, folder=scratch) as job,
    ):
        yield DumpJob(job, form, form.file_in(draft), scratch)


def _write_piece(
    task: Task, folder: Path, form: Format, order: str, query_of: Callable[..., str], args: Sequence[Any]
) -> tuple[Path, int]:
    piece = folder / files.unique_name()
    return piece, _write_file(task.sql, query_of(task, *args), piece, form, order, header=task.position == 0)


def _write_file(sql: Connection, query: str, file: Path, form: Format, order: str, *, header: bool) -> int:
    if form is Format.TEXT:
        columns = "text"
    elif form is Format.CSV:
        described = column_types(sql, query).items()
        columns = ", ".join(f'{_cell(name, kind)} AS "{name}"' for name, kind in described)
    else:
        columns = "*"
    ordered = f"SELECT {columns} FROM ({query}) AS dumped ORDER BY {order}"
    options = _OPTIONS[form].format(header=header)
    return int(value(sql, f"COPY ({ordered}) TO {literal(file)} ({options}, COMPRESSION none)"))


def as_time(moment: str) -> str:
    """`clock.as_text`, in SQL."""
    return f"strftime(make_timestamp(nullif({moment}, 0)), '%Y-%m-%dT%H:%M:%SZ')"


def as_line(text: str) -> str:
    """Remove control characters, with which a page could forge a line of the dump or control the terminal."""
    return f"regexp_replace({text}, '{_CONTROL}', ' ', 'g')"


def safe_cell(value: object) -> object:
    """Return a value as a CSV cell that a spreadsheet will not evaluate as a formula."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    text = re.sub(_CONTROL, " ", value.replace("\n", " "))  # `replace` is far faster for the commonest one
    return f"'{text}" if re.match(_FORMULA, text) else text


def _cell(name: str, kind: str) -> str:
    """`safe_cell`, in SQL."""
    if kind not in ("VARCHAR", "JSON"):
        return f'"{name}"'
    text = as_line(f'"{name}"::VARCHAR')
    return rf"regexp_replace({text}, '{_FORMULA}', '''\0')"
