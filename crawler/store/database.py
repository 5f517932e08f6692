"""A folder of layered tables with one manifest, one writer at a time, and readers that take no lock."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import msgspec

from crawler.errors import InputError
from crawler.store import files
from crawler.store.partitions import WHOLE, Partition, cut
from crawler.store.sql import (
    Connection,
    drop_temp_tables,
    joins_as_written,
    literal,
    rows_with,
    scan,
    temp_table,
    write_parquet,
)
from crawler.store.table import Table

_MANIFEST = "manifest.json"

# A layer is merged with the newer ones once they have a third as many rows. This keeps the layers few,
# and makes the cost of an update proportional to its own size, not to the table's.
_GROWTH = 3
_SMALL_LAYER = 2_000
#: Rows that one query merges.
_BATCH_ROWS = 1_000_000
#: Each join holds a few megabytes until its query ends, so a query must not have one for every file.
_JOINS_PER_QUERY = 8
#: Up to this many keys for one file, DuckDB is faster if it reads only the pages that may have them.
_FEW_KEYS = 250


class DataFile(msgspec.Struct, frozen=True, omit_defaults=True):
    """One file of a layer."""

    file: str
    rows: int
    #: It belongs to the same layer as the previous file. They share no key, so they need no merging.
    continues: bool = False
    #: The bounds of the partition that it was written for.
    low: str = ""
    high: str = ""

    @property
    def partition(self) -> Partition:
        return Partition(self.low, self.high)


@dataclass(frozen=True, slots=True)
class Staged:
    """Rows that are ready to be added to a table."""

    table: Table
    relation: str
    count: int
    #: Empty while the rows are in memory.
    layer: list[DataFile]


class DatabaseManifest(files.Manifest, kw_only=True):
    kind: str
    #: Counts the commits, so that a reader can tell whether anything has changed.
    version: int = 0
    tables: dict[str, list[DataFile]] = {}
    #: The names of the segment parts that have been applied.
    parts: set[str] = set()


State = TypeVar("State", bound=DatabaseManifest)


#: Writes each of some queries to a new file, and yields the files in order, each with its number of rows.
WriteAll = Callable[[Sequence[str]], Iterable[tuple[Path, int]]]


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A database as its writer sees it now, with uncommitted changes, for a task in another process."""

    kind: type["Database[Any]"]
    path: Path
    manifest: Path

    def open(self, sql: Connection, partition: Partition) -> "Database[Any]":
        manifest = files.read_manifest(self.manifest, self.kind.MANIFEST)
        return self.kind(self.path, sql, manifest=manifest, partition=partition)


class Database(Generic[State]):
    """Changes appear in this connection's views at once, and to other readers after `commit`."""

    KIND: ClassVar[str]
    TABLES: ClassVar[Sequence[Table]]
    HOW_TO_MAKE: ClassVar[str]
    MANIFEST: type[State]

    def __init__(
        self,
        path: Path,
        sql: Connection,
        *,
        create: bool = False,
        manifest: State | None = None,
        partition: Partition = WHOLE,
    ) -> None:
        """Define the views on `sql`. With `create`, a database that does not exist yet is empty.

        With a `partition`, the views and queries hold only its keys, and the database is only for reading.
        """
        self.path, self.sql, self.partition = path, sql, partition
        if create and not self.exists(path):
            manifest = self.MANIFEST(kind=self.KIND)
        self.manifest: State = manifest or self.read_manifest(path)
        self._committed = self.files()
        self.define_views(self.TABLES)

    @staticmethod
    def exists(path: Path) -> bool:
        return (path / _MANIFEST).is_file()

    @classmethod
    def read_manifest(cls, path: Path) -> State:
        if not cls.exists(path):
            raise cls._missing(path)
        manifest = files.read_manifest(path / _MANIFEST, cls.MANIFEST)
        if manifest.kind != cls.KIND:
            raise InputError(f"{path} is a {manifest.kind}, not a {cls.KIND}.")
        return manifest

    @classmethod
    @contextmanager
    def writing(cls, path: Path, sql: Connection, *, create: bool = False) -> Iterator[Self]:
        """Open the database as its only writer. The lock is released if the process dies."""
        if not cls.exists(path):
            if not create:
                raise cls._missing(path)
            _claim_folder(path, cls.KIND)
        with files.locked(path):
            files.remove_abandoned_scratch(path)
            database = cls(path, sql, create=create)
            if not cls.exists(path):
                database.commit()
            yield database

    def add(self, table: Table, query: str, *, distinct: bool = False) -> int:
        """Add a query's rows as a new layer, and return their number. Missing columns are NULL.

        Set `distinct` if no two rows share a key, to skip combining them. For many rows, use a job.
        """
        query = table.conformed(query)
        if table.merges and not distinct:
            query = table.combined(query)
        rows = temp_table(self.sql, f"new_{table.name}", query)
        self.add_staged(Staged(table, rows, rows.rows, []))
        drop_temp_tables(self.sql, rows)
        return rows.rows

    def adopt(self, table: Table, written: Iterable[tuple[Path, int, Partition]]) -> Staged:
        """Move in sorted files that share no key. Each comes with its number of rows and its partition."""
        layer = self._layer(table, written)
        return Staged(table, self._scan(table, layer), _rows(layer), layer)

    def add_staged(self, staged: Staged, write_all: WriteAll | None = None) -> None:
        table, layer, size = staged.table, staged.layer, staged.count
        if not size:
            return
        kept = self._stack(table)
        merged: list[list[DataFile]] = []
        while kept and _rows(kept[-1]) <= max(size * _GROWTH, _SMALL_LAYER):
            merged.insert(0, kept.pop())
            size += _rows(merged[0])
        if merged or not layer:
            partitions = self._cut(table, [*merged, layer], _BATCH_ROWS)
            queries = []
            for partition in partitions:
                within = partition.condition(table.key)
                new = (
                    self._scan(table, layer, partition)
                    if layer
                    else f"(FROM {staged.relation} WHERE {within})"
                )
                relations = [*(self._scan(table, it, partition) for it in merged), new]
                queries.append(table.sorted(table.merged(relations, whole=not kept)))
            written = write_all(queries) if write_all else self._write_all(table, queries)
            layer = self._layer(table, ((*file, it) for file, it in zip(written, partitions, strict=True)))
        self._set(table, list(chain(*kept, layer)))
        self._delete_unused(it.file for it in staged.layer)

    def replace_staged(self, staged: Staged) -> None:
        self._set(staged.table, staged.layer)

    def replace(self, table: Table, queries: str | Iterable[str]) -> None:
        """Replace a table with the merged rows of one query, or of several that share no key."""
        self._set(table, self._write(table, [queries] if isinstance(queries, str) else queries))

    def commit(self) -> None:
        current = self.files()
        for name in current - self._committed:
            files.sync(self.path / name)
        for name in self._committed - current:
            files.retire(self.path / name)
        self.manifest.version += 1
        # An older Cobnut would drop the columns that it does not know, such as the one that hides a page.
        self.manifest.format = files.FORMAT
        files.write_manifest(self.path / _MANIFEST, self.manifest)
        self._committed = current
        files.sweep(self.path, keep=current | {_MANIFEST, files.LOCK})

    def files(self) -> set[str]:
        return {it.file for stack in self.manifest.tables.values() for it in stack}

    def snapshot(self, folder: Path) -> Snapshot:
        path = folder / f"{files.unique_name()}.json"
        # No task needs the list of parts, which is most of a large manifest.
        path.write_bytes(msgspec.json.encode(msgspec.structs.replace(self.manifest, parts=set())))
        return Snapshot(type(self), self.path.absolute(), path)

    def layers(self, table: Table) -> str:
        """Return a table's unmerged rows, for queries that Parquet statistics can answer cheaply."""
        return self._scan(table, self.manifest.tables.get(table.name, []), self.partition)

    def files_of(self, table: Table) -> list[Path]:
        return [self.path / it.file for it in self.manifest.tables.get(table.name, [])]

    def size(self, table: Table) -> int:
        """Return the number of rows in all layers and partitions, an upper bound on the size of the table."""
        return _rows(self.manifest.tables.get(table.name, []))

    def is_empty(self, table: Table) -> bool:
        return not self.manifest.tables.get(table.name)

    def query(self, table: Table, within: str = "true") -> str:
        """Return the query behind a table's view, or the part of it `within` a condition on the key."""
        stack = [layer for layer in self._stack(table) if self._overlapping(table, layer, self.partition)]
        layers = [self._scan(table, layer, self.partition) for layer in stack or [[]]]
        return table.merged(layers, whole=True, within=within)

    def partitions(self, table: Table, size: int, *, whole_origins: bool = False) -> list[Partition]:
        """Cut a table into partitions of about `size` rows."""
        return self._cut(table, self._stack(table), size, whole_origins=whole_origins)

    def key_ranges(self, table: Table) -> list[str]:
        """Return conditions for `query` that split a table into batches."""
        return [it.condition(table.key) for it in self.partitions(table, _BATCH_ROWS)]

    def look_up(self, table: Table, keys: str) -> str:
        """Return a query of the rows whose key is in a relation. It holds until the table's next look-up."""
        layers = []
        for position, layer in enumerate(self._stack(table)):
            joins = [self._rows_in(table, it, keys) for it in self._overlapping(table, layer, self.partition)]
            if len(joins) > 1:
                layers.append(self._collect(f"found_{table.name}_{position}", table, joins))
            elif joins:
                layers.append(f"({joins[0]})")
        return table.merged(layers or [scan([], table.columns)], whole=True)

    def _collect(self, name: str, table: Table, joins: Sequence[str]) -> str:
        found = temp_table(self.sql, name, f"FROM {scan([], table.columns)}")
        self.sql.execute(f"SET dynamic_or_filter_threshold = {_FEW_KEYS}")
        with joins_as_written(self.sql):
            for start in range(0, len(joins), _JOINS_PER_QUERY):
                some = " UNION ALL ".join(joins[start : start + _JOINS_PER_QUERY])
                self.sql.execute(f"INSERT INTO {found} BY NAME {some}")
        self.sql.execute("RESET dynamic_or_filter_threshold")
        return found

    def _rows_in(self, table: Table, file: DataFile, keys: str) -> str:
        """A partition's file is given only its own keys, so that a few keys cost a few pages."""
        within = f"{file.partition.condition(table.key)} AND {self.partition.condition(table.key)}"
        own = f"(SELECT {table.key} FROM {keys} WHERE {within})"
        if file.partition == WHOLE:
            return rows_with(self.path / file.file, table.columns, table.key, own)
        return f"FROM {self._scan(table, [file])} SEMI JOIN {own} USING ({table.key})"

    def define_views(self, tables: Iterable[Table]) -> None:
        for table in tables:
            self.sql.execute(f"CREATE OR REPLACE VIEW {table.name} AS {self.query(table)}")

    def _stack(self, table: Table) -> list[list[DataFile]]:
        """Return a table's layers, oldest first."""
        stack: list[list[DataFile]] = []
        for it in self.manifest.tables.get(table.name, []):
            if not it.continues:
                stack.append([])
            stack[-1].append(it)
        return stack

    @staticmethod
    def _overlapping(table: Table, layer: Iterable[DataFile], partition: Partition) -> list[DataFile]:
        return [it for it in layer if not table.by_url or partition.overlaps(it.partition)]

    def _scan(self, table: Table, layer: Iterable[DataFile], partition: Partition = WHOLE) -> str:
        some = self._overlapping(table, layer, partition)
        rows = scan([self.path / it.file for it in some], table.columns)
        if not table.by_url or all(partition.contains(it.partition) for it in some):
            return rows
        return f"(FROM {rows} WHERE {partition.condition(table.key)})"

    def _cut(
        self, table: Table, stack: Sequence[list[DataFile]], size: int, *, whole_origins: bool = False
    ) -> list[Partition]:
        """Follow the largest layer, and its own partitions if any, so that few files are read twice."""
        largest, total = max(stack, key=_rows, default=[]), _rows(chain(*stack))
        if total <= size or not table.by_url:
            return [WHOLE]
        size = max(1, size * _rows(largest) // total)
        bounded = [it for it in largest if it.partition != WHOLE and it.rows <= 1.5 * size]
        weighted = f"SELECT {table.key}, 1 FROM {self._scan(table, set(largest).difference(bounded))}"
        if bounded:
            weighted += " UNION ALL VALUES " + ", ".join(f"({literal(it.low)}, {it.rows})" for it in bounded)
        return cut(self.sql, weighted, size, whole_origins=whole_origins)

    def _write(self, table: Table, queries: Iterable[str]) -> list[DataFile]:
        written = self._write_all(table, map(table.sorted, queries))
        return self._layer(table, ((path, count, WHOLE) for path, count in written))

    def _write_all(self, table: Table, queries: Iterable[str]) -> Iterator[tuple[Path, int]]:
        for query in queries:
            path = self._new_file(table)
            yield path, write_parquet(self.sql, query, path)

    def _layer(self, table: Table, written: Iterable[tuple[Path, int, Partition]]) -> list[DataFile]:
        layer: list[DataFile] = []
        for path, count, partition in written:
            if count:
                name = path.rename(self._new_file(table)).name
                layer.append(DataFile(name, count, bool(layer), partition.low, partition.high))
            else:
                path.unlink()
        return layer

    def _new_file(self, table: Table) -> Path:
        return self.path / f"{table.name}-{files.unique_name()}.parquet"

    def _set(self, table: Table, stack: list[DataFile]) -> None:
        before = self.files()
        self.manifest.tables[table.name] = stack
        self.define_views([table])
        self._delete_unused(before)

    def _delete_unused(self, names: Iterable[str]) -> None:
        for name in set(names) - self.files() - self._committed:
            (self.path / name).unlink(missing_ok=True)

    @classmethod
    def _missing(cls, path: Path) -> InputError:
        return InputError(f"There is no {cls.KIND} in {path}. {cls.HOW_TO_MAKE}")


def side_by_side(databases: Sequence[Database[Any]], table: Table, within: str = "true") -> str:
    """Return the union of a table's rows from several databases. `input` is the database's position."""
    views = (db.query(table, within) for db in databases)
    selects = (f"SELECT *, {position} AS input FROM ({view})" for position, view in enumerate(views))
    return f"({' UNION ALL '.join(selects)})"


def _rows(layer: Iterable[DataFile]) -> int:
    return sum(it.rows for it in layer)


def _claim_folder(path: Path, kind: str) -> None:
    """A database deletes unknown files in its folder, so it must start in an empty one."""
    path.mkdir(parents=True, exist_ok=True)
    if any(entry.name != files.LOCK and entry.suffix != ".draft" for entry in path.iterdir()):
        raise InputError(f"{path} holds other files and is not a {kind}. Name a new or empty folder.")
