"""DuckDB, configured with a memory limit and no extension downloads, and helpers for building queries."""

import glob
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
from arro3.core import Table

from crawler.config import Config
from crawler.errors import CobnutError, InputError
from crawler.store.arrays import as_column
from crawler.tasks import machine

Connection = duckdb.DuckDBPyConnection

#: Column names and their SQL types.
Columns = Mapping[str, str]


class TempTable(str):
    """The name of a temporary table, for use in SQL. Making another of the same name replaces it.

    Only the module that makes a table spells its name. Others get it as an argument or a result.
    """

    #: How many rows it had when it was made.
    rows: int


_MEGABYTES_PER_THREAD = 256
#: The rest is for Python and for what DuckDB does not count, so that a whole task fits in SQL_MEMORY.
_TASK_SHARE = 0.65
_SCHEMA_BYTES = 8192  # The schema comes first in a Parquet footer.
_STREAM_BATCH = 5_000
_INSERT_BATCH = 20_000
_MAP_BATCH = 100_000
_OPTIONS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "enable_external_file_cache": False,
}
_ZSTD = "FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1"
# Small pages with an index let a query read a few rows of a large file.
_PARQUET = f"{_ZSTD}, WRITE_PAGE_INDEX true, DATA_PAGE_SIZE_LIMIT 65536"


@contextmanager
def connect(config: Config, *, for_task: bool = False) -> Iterator[Connection]:
    """Open an empty database, with `plain_errors`. One `for_task` has a single thread."""
    megabytes = int(config["SQL_MEMORY"] * (_TASK_SHARE if for_task else 1))
    threads = 1 if for_task else min(machine.cores(), megabytes // _MEGABYTES_PER_THREAD)
    options: dict[str, Any] = _OPTIONS | {
        "preserve_insertion_order": False,
        "memory_limit": f"{megabytes}MB",
        "threads": max(1, threads),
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
        raise InputError(f"{where}: `{pattern}` is not a valid regular expression. {error}") from error


def scan(files: Sequence[Path], columns: Columns) -> str:
    """Return a relation over Parquet files. A column that an older file lacks reads as NULL."""
    if not files:
        return (
            f"(SELECT {', '.join(f'NULL::{kind} AS {name}' for name, kind in columns.items())} WHERE false)"
        )
    paths, names = [str(file.absolute()) for file in files], tuple(columns)
    options = "hive_partitioning = false"
    # A schema doubles the time that DuckDB takes to prepare a query, so it is given only when needed.
    if names and not all(_has_columns(path, names) for path in paths):
        schema = (f"'{it}': {{name: '{it}', type: '{columns[it]}', default_value: NULL}}" for it in names)
        options += f", schema = MAP {{{', '.join(schema)}}}"
    return f"read_parquet([{literals(map(glob.escape, paths))}], {options})"


@lru_cache(maxsize=100_000)
def _has_columns(path: str, names: tuple[str, ...]) -> bool:
    """Search the Parquet footer for the length-prefixed names. Files never change, so this is cached."""
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            file.seek(-8, os.SEEK_END)
            file.seek(-8 - int.from_bytes(file.read(4), "little"), os.SEEK_END)
            footer = file.read(_SCHEMA_BYTES)
    except OSError:
        return True  # DuckDB reports a missing or damaged file when it reads it.
    return all(bytes([len(name)]) + name.encode() in footer for name in names)


def write_parquet(sql: Connection, query: str, path: Path) -> int:
    """Write a query's rows, and return how many there were."""
    return int(value(sql, f"COPY ({query}) TO {literal(path.absolute())} ({_PARQUET})"))


def write_partitioned(sql: Connection, query: str, number: str, folder: Path) -> list[tuple[int, Path, int]]:
    """Write a query's rows to files by the value of an expression. Return each `(value, file, rows)`."""
    options = f"{_ZSTD}, PARTITION_BY to_partition, RETURN_STATS"
    rows = f"SELECT *, {number} AS to_partition FROM ({query})"
    written = sql.execute(f"COPY ({rows}) TO {literal(folder)} ({options})").fetchall()
    return [(int(keys["to_partition"]), Path(file), count) for file, count, _, _, _, keys, *_ in written]


def rows_with(file: Path, columns: Columns, key: str, keys: str) -> str:
    """Return a query of a file's rows whose `key` is in a relation. Row numbers let it skip most pages."""
    rows = scan([file], columns)
    numbers = f"SELECT file_row_number AS wanted FROM {rows} SEMI JOIN {keys} USING ({key})"
    return f"FROM {rows} SEMI JOIN ({numbers}) ON file_row_number = wanted"


def temp_table(sql: Connection, name: str, query: str) -> TempTable:
    """Store a query's rows."""
    table = TempTable(name)
    table.rows = value(sql, f"CREATE OR REPLACE TEMP TABLE {name} AS {query}")
    return table


@contextmanager
def registered(sql: Connection, rows: Table) -> Iterator[str]:
    """Yield a relation of an Arrow table. A connection has one at a time."""
    sql.register("arrow_rows", rows)
    try:
        yield "arrow_rows"
    finally:
        sql.unregister("arrow_rows")


@contextmanager
def from_lists(sql: Connection, columns: Columns, *lists: Sequence[Any]) -> Iterator[str]:
    """Yield a query of Python lists, one for each column."""
    arrays, selected = dict[str, Any](), []
    for (name, kind), values in zip(columns.items(), lists, strict=True):
        some, expression = as_column(name, kind, values)
        arrays |= some
        selected.append(f"{expression} AS {name}")
    with registered(sql, Table.from_pydict(arrays)) as rows:
        yield f"SELECT {', '.join(selected)} FROM {rows}"


def write_lists(path: Path, columns: Columns, lists: Sequence[Sequence[Any]], *, dictionary: int) -> None:
    """Write Python lists to a Parquet file, in any thread. `dictionary` is the most values in one."""
    limits = f"DICTIONARY_SIZE_LIMIT {dictionary}, STRING_DICTIONARY_PAGE_SIZE_LIMIT {1 + 100 * dictionary}"
    options = f"{_ZSTD}, WRITE_BLOOM_FILTER false, {limits}"
    with _writer().cursor() as sql, plain_errors(), from_lists(sql, columns, *lists) as query:
        sql.execute(f"COPY ({query}) TO {literal(path.absolute())} ({options})")


@cache
def _writer() -> Connection:
    """Opening a database takes longer than writing a small file."""
    return duckdb.connect(config=_OPTIONS | {"threads": 1, "temp_directory": ""})


def temp_table_from_lists(sql: Connection, name: str, columns: Columns, *lists: Sequence[Any]) -> TempTable:
    """Store Python lists, one for each column."""
    with from_lists(sql, columns, *lists) as query:
        return temp_table(sql, name, query)


def temp_table_from_rows(
    sql: Connection, name: str, columns: Columns, rows: Iterable[Sequence[Any]]
) -> TempTable:
    """Store any number of Python rows, a batch at a time."""
    table, rest = temp_table(sql, name, f"FROM {scan([], columns)}"), iter(rows)
    while batch := list(islice(rest, _INSERT_BATCH)):
        with from_lists(sql, columns, *zip(*batch, strict=True)) as some:
            table.rows += value(sql, f"INSERT INTO {table} {some}")
    return table


def map_urls(
    sql: Connection, name: str, column: str, urls: str, ask: Callable[[list[str]], Mapping[str, str | None]]
) -> TempTable:
    """Give a query's distinct URLs to a Python function in batches. Store its answers as `(url, column)`."""
    asked = temp_table(sql, "asked", f"SELECT DISTINCT url FROM ({urls}) AS given (url)")

    def answers() -> Iterator[tuple[str, str | None]]:
        for start in range(0, asked.rows, _MAP_BATCH):
            batch = sql.execute(f"FROM {asked} WHERE rowid BETWEEN {start} AND {start + _MAP_BATCH - 1}")
            yield from ask([url for (url,) in batch.fetchall()]).items()

    answered = temp_table_from_rows(sql, name, {"url": "VARCHAR", column: "VARCHAR"}, answers())
    sql.execute(f"DROP TABLE {asked}")
    return answered


@contextmanager
def in_order(sql: Connection) -> Iterator[None]:
    """Make tables and files that are written in this block keep the row order of their query."""
    sql.execute("SET preserve_insertion_order = true")
    try:
        yield
    finally:
        sql.execute("SET preserve_insertion_order = false")


@contextmanager
def joins_as_written(sql: Connection) -> Iterator[None]:
    """Always hash the right side of a join. DuckDB underestimates filtered tables, and would hash those."""
    sql.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
    try:
        yield
    finally:
        sql.execute("RESET disabled_optimizers")


def drop_temp_tables(sql: Connection, *tables: str) -> None:
    """Free the memory of the given temporary tables, or of all of them if none is given."""
    everything = "SELECT table_name FROM duckdb_tables() WHERE temporary"
    for name in tables or [name for (name,) in sql.execute(everything).fetchall()]:
        sql.execute(f"DROP TABLE {name}")


def value(sql: Connection, query: str) -> Any:
    """Return the first column of a query's one row, or None."""
    found = sql.execute(query).fetchall()
    return found[0][0] if found else None


def column_types(sql: Connection, query: str) -> dict[str, str]:
    return {name: kind for name, kind, *_ in sql.execute(f"DESCRIBE {query}").fetchall()}


def count_rows(sql: Connection, relation: str) -> int:
    """Count the rows of a relation, which may be followed by a join or a WHERE clause."""
    return int(value(sql, f"SELECT count(*) FROM {relation}"))


def stream(sql: Connection, query: str) -> Iterator[tuple[Any, ...]]:
    """Yield a query's rows in batches. The connection can run nothing else until they end."""
    result = sql.execute(query)
    while batch := result.fetchmany(_STREAM_BATCH):
        yield from batch


def rows(sql: Connection, query: str) -> list[dict[str, Any]]:
    result = sql.execute(query)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
