"""DuckDB, set up to stay within its memory and off the network."""

import glob
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb

from crawler.config import Config
from crawler.errors import CobnutError, InputError

Connection = duckdb.DuckDBPyConnection

#: Column names and their SQL types.
Columns = Mapping[str, str]

_MEGABYTES_PER_THREAD = 256
_STREAM_BATCH = 5_000
_HELD_BATCH = 20_000
_ASKED_BATCH = 100_000
# Small pages with an index let a query read a few rows of a large file.
_PARQUET = """
    FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, WRITE_PAGE_INDEX true, DATA_PAGE_SIZE_LIMIT 65536
"""


@contextmanager
def connect(config: Config) -> Iterator[Connection]:
    """Open an empty database, with `plain_errors`."""
    megabytes = config["SQL_MEMORY"]
    options: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "preserve_insertion_order": False,
        "enable_external_file_cache": False,
        "memory_limit": f"{megabytes}MB",
        "threads": max(1, min(os.cpu_count() or 1, megabytes // _MEGABYTES_PER_THREAD)),
    }
    with (
        tempfile.TemporaryDirectory(prefix="cobnut-") as spill,
        duckdb.connect(config=options | {"temp_directory": spill}) as connection,
    ):
        connection.execute("SET enable_progress_bar = false")
        with plain_errors():
            yield connection


@contextmanager
def plain_errors() -> Iterator[None]:
    """Raise a full disk, a damaged file or a lack of memory as a `CobnutError`."""
    try:
        yield
    except (duckdb.IOException, duckdb.InvalidInputException) as error:
        wrapped = re.search(r'"exception_message":"(.*?)(?<!\\)"', str(error))
        raise CobnutError(wrapped[1].replace('\\"', "") if wrapped else str(error)) from error
    except duckdb.OutOfMemoryException as error:
        raise CobnutError("This step needs more memory. Raise the setting SQL_MEMORY.") from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise


def literal(value: str | float | Path | None) -> str:
    """Quote a value for SQL. Views cannot take parameters, and binding one imports numpy."""
    if isinstance(value, str | Path):
        return "'" + str(value).replace("'", "''").replace("\0", "") + "'"
    return "NULL" if value is None else repr(value)


def literals(values: Iterable[str]) -> str:
    return ", ".join(map(literal, values))


def check_pattern(sql: Connection, pattern: str, where: str) -> None:
    try:
        sql.execute(f"SELECT regexp_matches('', {literal(pattern)})").fetchall()
    except duckdb.Error as error:
        raise InputError(f"{where}: `{pattern}` is no regular expression. {error}") from error


def scan(files: Sequence[Path], columns: Columns) -> str:
    """Return a relation over Parquet files, which has its columns even when there are no files."""
    if not files:
        return (
            f"(SELECT {', '.join(f'NULL::{kind} AS {name}' for name, kind in columns.items())} WHERE false)"
        )
    names = literals(glob.escape(str(file.absolute())) for file in files)
    return f"read_parquet([{names}], hive_partitioning = false)"


def write_parquet(sql: Connection, query: str, path: Path) -> int:
    """Write a query's rows, and return how many there were."""
    return int(value(sql, f"COPY ({query}) TO {literal(path.absolute())} ({_PARQUET})"))


def rows_with(file: Path, key: str, keys: str) -> str:
    """Return a query of a file's rows whose `key` is in a relation. Going by row numbers skips most pages."""
    rows = scan([file], {})
    numbers = f"SELECT file_row_number AS wanted FROM {rows} SEMI JOIN {keys} USING ({key})"
    return f"FROM {rows} SEMI JOIN ({numbers}) ON file_row_number = wanted"


def hold(sql: Connection, name: str, query: str) -> int:
    """Keep a query's rows as a temporary table, and return how many there are."""
    return int(value(sql, f"CREATE OR REPLACE TEMP TABLE {name} AS {query}"))


def hold_lists(sql: Connection, name: str, columns: Columns, *lists: Sequence[Any]) -> None:
    """Keep Python lists, one for each column, as a temporary table."""
    import pyarrow

    sql.register("python_lists", pyarrow.table(dict(zip(columns, lists, strict=True))))
    casts = ", ".join(f"{column}::{kind} AS {column}" for column, kind in columns.items())
    hold(sql, name, f"SELECT {casts} FROM python_lists")
    sql.unregister("python_lists")


def hold_rows(sql: Connection, name: str, columns: Columns, rows: Iterable[Sequence[Any]]) -> int:
    """Keep any number of Python rows as a temporary table, and return how many there are."""
    count, rest = hold(sql, name, f"FROM {scan([], columns)}"), iter(rows)
    while batch := list(islice(rest, _HELD_BATCH)):
        hold_lists(sql, "some_rows", columns, *zip(*batch, strict=True))
        count += value(sql, f"INSERT INTO {name} FROM some_rows")
    return count


def hold_answers(
    sql: Connection, name: str, column: str, urls: str, ask: Callable[[list[str]], Mapping[str, str | None]]
) -> int:
    """Put a query's distinct URLs to Python. Keep the answers as `name(url, column)`, and count them."""
    count = hold(sql, "asked", f"SELECT DISTINCT url FROM ({urls}) AS given (url)")

    def answers() -> Iterator[tuple[str, str | None]]:
        for start in range(0, count, _ASKED_BATCH):
            batch = sql.execute(f"FROM asked WHERE rowid BETWEEN {start} AND {start + _ASKED_BATCH - 1}")
            yield from ask([url for (url,) in batch.fetchall()]).items()

    answered = hold_rows(sql, name, {"url": "VARCHAR", column: "VARCHAR"}, answers())
    sql.execute("DROP TABLE asked")
    return answered


@contextmanager
def joins_as_written(sql: Connection) -> Iterator[None]:
    """Hash the right side of each join. DuckDB takes a filtered table for few rows, and would hash that."""
    sql.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
    try:
        yield
    finally:
        sql.execute("RESET disabled_optimizers")


def drop_held(sql: Connection) -> None:
    """Give back the memory of all temporary tables."""
    for (name,) in sql.execute("SELECT table_name FROM duckdb_tables() WHERE temporary").fetchall():
        sql.execute(f"DROP TABLE {name}")


def value(sql: Connection, query: str) -> Any:
    """Return the first column of a query's one row, or None."""
    found = sql.execute(query).fetchall()
    return found[0][0] if found else None


def stream(sql: Connection, query: str) -> Iterator[tuple[Any, ...]]:
    """Yield a query's rows in batches. The connection can run nothing else until they end."""
    result = sql.execute(query)
    while batch := result.fetchmany(_STREAM_BATCH):
        yield from batch


def rows(sql: Connection, query: str) -> list[dict[str, Any]]:
    result = sql.execute(query)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
