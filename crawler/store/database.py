"""A folder of layered tables with one manifest, one writer at a time, and readers that take no lock."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar, Generic, Self, TypeVar

import msgspec

from crawler.errors import InputError
from crawler.store import files
from crawler.store.sql import Connection, hold, scan, write_parquet
from crawler.store.table import Table

# A layer is merged with the newer ones once they hold a third as many rows. So there are few layers,
# and the cost of an update follows its own size, not the table's.
_GROWTH = 3
_SMALL_LAYER = 2_000
_LARGE_LAYER = 1_000_000


class Layer(msgspec.Struct, frozen=True):
    file: str
    rows: int


class DatabaseManifest(files.Manifest, kw_only=True):
    kind: str
    #: Counts the commits, so that a reader can tell whether anything has changed.
    version: int = 0
    tables: dict[str, list[Layer]] = {}
    #: The segment parts that are folded in.
    parts: set[str] = set()


State = TypeVar("State", bound=DatabaseManifest)


class Database(Generic[State]):
    """Changes show in the connection's views at once, and to everyone else after `commit`."""

    KIND: ClassVar[str]
    TABLES: ClassVar[Sequence[Table]]
    HOW_TO_MAKE: ClassVar[str]
    MANIFEST: type[State]

    def __init__(self, path: Path, sql: Connection, *, create: bool = False) -> None:
        """Define the views on `sql`. With `create`, a database that does not exist yet is empty."""
        self.path, self.sql = path, sql
        if self.exists(path):
            self.manifest = files.read_manifest(path / "manifest.json", self.MANIFEST)
            if self.manifest.kind != self.KIND:
                raise InputError(f"{path} is a {self.manifest.kind}, not a {self.KIND}.")
        elif create:
            self.manifest = self.MANIFEST(kind=self.KIND)
        else:
            raise self._missing(path)
        self._committed = self.files()
        self.define_views(self.TABLES)

    @staticmethod
    def exists(path: Path) -> bool:
        return (path / "manifest.json").is_file()

    @classmethod
    @contextmanager
    def writing(cls, path: Path, sql: Connection, *, create: bool = False) -> Iterator[Self]:
        """Open the database as its only writer. The lock dies with the process."""
        if not cls.exists(path):
            if not create:
                raise cls._missing(path)
            _claim_folder(path, cls.KIND)
        with files.locked(path):
            database = cls(path, sql, create=create)
            if not cls.exists(path):
                database.commit()
            yield database

    def add(self, table: Table, query: str, *, distinct: bool = False) -> int:
        """Put a query's rows on top of a table, and return their number. Missing columns are NULL.

        `distinct` promises that no two rows have one key, which spares combining them.
        """
        rows = table.conformed(query)
        count = hold(self.sql, "new_layer", table.combined(rows) if table.merges and not distinct else rows)
        if count:
            kept, merged, size = list(self.manifest.tables.get(table.name, [])), ["new_layer"], count
            while kept and kept[-1].rows <= max(size * _GROWTH, _SMALL_LAYER):
                layer = kept.pop()
                merged.insert(0, scan([self.path / layer.file], table.columns))
                size += layer.rows
            if size > max(count, _LARGE_LAYER) and table.merges:
                # Joining, grouping and sorting in one query would leave none of them room to spill.
                hold(self.sql, "new_layer", table.combined(" UNION ALL ".join(f"FROM {it}" for it in merged)))
                merged = ["new_layer"]
            self._write(table, table.merged(merged, whole=not kept), below=kept)
        self.sql.execute("DROP TABLE new_layer")
        return count

    def replace(self, table: Table, query: str) -> None:
        """Make a query's rows, which are merged already, the whole of a table."""
        self._write(table, table.conformed(query), below=[])

    def commit(self) -> None:
        current = self.files()
        for name in current - self._committed:
            files.sync(self.path / name)
        for name in self._committed - current:
            files.retire(self.path / name)
        self.manifest.version += 1
        files.write_manifest(self.path / "manifest.json", self.manifest)
        self._committed = current
        files.sweep(self.path, keep=current | {"manifest.json", "lock"})

    def files(self) -> set[str]:
        return {layer.file for layers in self.manifest.tables.values() for layer in layers}

    def layers(self, table: Table) -> str:
        """Return a table's rows unmerged, for questions that the files' statistics can answer."""
        return scan(self._layer_files(table), table.columns)

    def is_empty(self, table: Table) -> bool:
        return not self.manifest.tables.get(table.name)

    def define_views(self, tables: Iterable[Table]) -> None:
        for table in tables:
            self.sql.execute(f"CREATE OR REPLACE VIEW {table.name} AS {table.view(self._layer_files(table))}")

    def _layer_files(self, table: Table) -> list[Path]:
        return [self.path / layer.file for layer in self.manifest.tables.get(table.name, [])]

    def _write(self, table: Table, query: str, below: list[Layer]) -> None:
        name = f"{table.name}-{files.unique_name()}.parquet"
        ordered = f"FROM ({query}) ORDER BY {table.order}" if table.order else query
        count = write_parquet(self.sql, ordered, self.path / name)
        superseded = self.files() | {name}
        self.manifest.tables[table.name] = [*below, Layer(name, count)] if count else below
        self.define_views([table])
        for unpublished in superseded - self.files() - self._committed:
            (self.path / unpublished).unlink()

    @classmethod
    def _missing(cls, path: Path) -> InputError:
        return InputError(f"There is no {cls.KIND} in {path}. {cls.HOW_TO_MAKE}")


def _claim_folder(path: Path, kind: str) -> None:
    """A database deletes the files that it does not know, so it never moves in with others."""
    path.mkdir(parents=True, exist_ok=True)
    if any(entry.name != "lock" and entry.suffix != ".draft" for entry in path.iterdir()):
        raise InputError(f"{path} holds other files and is not a {kind}. Name a new or empty folder.")
