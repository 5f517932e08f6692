"""What a stage of a job sees: one partition of the databases, and the rows left by earlier stages."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from crawler.config import Config
from crawler.store import files
from crawler.store.database import Database, Snapshot
from crawler.store.partitions import WHOLE, Partition, position_in
from crawler.store.sql import (
    Connection,
    TempTable,
    column_types,
    count_rows,
    in_order,
    scan,
    temp_table,
    write_parquet,
    write_partitioned,
)
from crawler.store.table import Table

AnyDatabase = TypeVar("AnyDatabase", bound=Database[Any])


@dataclass(frozen=True, slots=True)
class Dataset:
    """A name for rows that pass between stages. Writing it again replaces it."""

    name: str


class Task:
    config: Config
    sql: Connection
    #: The position of this task's partition among all of them.
    position: int
    partitions: Sequence[Partition]

    @property
    def partition(self) -> Partition:
        return self.partitions[self.position]

    @property
    def is_sole(self) -> bool:
        return len(self.partitions) == 1

    def open(self, kind: type[AnyDatabase]) -> AnyDatabase:
        """Return the job's first database of a kind, to read. Its views hold only this partition's keys."""
        return self.open_all(kind)[0]

    def open_all(self, kind: type[AnyDatabase]) -> list[AnyDatabase]:
        raise NotImplementedError

    def read(self, dataset: Dataset | Table) -> str:
        """Return a relation of the rows that earlier stages kept for this partition, or sent to it."""
        raise NotImplementedError

    def count(self, dataset: Dataset | Table) -> int:
        """Return the number of rows that `read` has, or 0 if no task wrote the dataset."""
        raise NotImplementedError

    def keep(self, dataset: Dataset, query: str) -> str:
        """Store rows for this partition's later stages, and return them as a relation."""
        raise NotImplementedError

    def send(self, dataset: Dataset, query: str, *, to: str, lazy: bool = False) -> None:
        """Send each row to the partition of the URL in its column `to`.

        With `lazy`, a sole task stores nothing, and runs the query whenever the dataset is read.
        """
        self.route(dataset, query, position_in(self.partitions, to), lazy=lazy)

    def spread(self, dataset: Dataset, query: str, *, by: str, lazy: bool = False) -> None:
        """Send rows with equal values of the columns `by` to one task, whichever."""
        self.route(dataset, query, f"hash({by}) % {len(self.partitions)}", lazy=lazy)

    def route(self, dataset: Dataset, query: str, position: str, *, lazy: bool = False) -> None:
        """Send each row to the partition whose position an SQL expression gives."""
        raise NotImplementedError

    def stage(self, table: Table, query: str, *, is_sorted: bool = False) -> str:
        """Store this partition's rows for `Job.add` or `Job.replace`, and return them as a relation.

        In a table with `merges`, no two rows may share a key. Missing columns are NULL.
        A query that `is_sorted` by the key is not sorted again.
        """
        raise NotImplementedError


class SoleTask(Task):
    def __init__(self, config: Config, sql: Connection, databases: Sequence[Database[Any]]) -> None:
        self.config, self.sql, self.position, self.partitions = config, sql, 0, [WHOLE]
        self._databases, self._relations = databases, dict[str, str]()

    def open_all(self, kind: type[AnyDatabase]) -> list[AnyDatabase]:
        return [db for db in self._databases if isinstance(db, kind)]

    def read(self, dataset: Dataset | Table) -> str:
        return self._relations[dataset.name]

    def count(self, dataset: Dataset | Table) -> int:
        if (rows := self._relations.get(dataset.name)) is None:
            return 0
        return rows.rows if isinstance(rows, TempTable) else count_rows(self.sql, rows)

    def keep(self, dataset: Dataset, query: str) -> str:
        # One job may run inside another, on the same connection.
        rows = temp_table(self.sql, f"{dataset.name}_{id(self):x}", query)
        self._relations[dataset.name] = rows
        return rows

    def route(self, dataset: Dataset, query: str, position: str, *, lazy: bool = False) -> None:
        if lazy:
            self._relations[dataset.name] = f"({query})"
        else:
            self.keep(dataset, query)

    def stage(self, table: Table, query: str, *, is_sorted: bool = False) -> str:
        return self.keep(Dataset(table.name), table.conformed(query))

    def drop_tables(self, datasets: Iterable[Dataset] | None = None) -> None:
        for name in list(self._relations) if datasets is None else [it.name for it in datasets]:
            if isinstance(rows := self._relations.pop(name, None), TempTable):
                self.sql.execute(f"DROP TABLE {rows}")


@dataclass(slots=True)
class Pieces:
    """The files of a dataset."""

    columns: dict[str, str]
    #: Each partition's files, as a path within the job's folder and a number of rows.
    files: dict[int, list[tuple[str, int]]] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return sum(rows for some in self.files.values() for _, rows in some)

    def only(self, position: int) -> "Pieces":
        return Pieces(self.columns, {position: self.files.get(position, [])})

    def extend(self, other: "Pieces") -> None:
        for position, some in other.files.items():
            self.files.setdefault(position, []).extend(some)

    def relation(self, folder: Path) -> str:
        paths = self._paths(folder)
        # Without the subquery, two datasets in one ANTI JOIN would both be named `read_parquet`.
        return f"(FROM {scan(paths, {} if paths else self.columns)})"

    def delete(self, folder: Path) -> None:
        for path in self._paths(folder):
            path.unlink()

    def _paths(self, folder: Path) -> list[Path]:
        return [folder / name for _, some in sorted(self.files.items()) for name, _ in some]


class FileTask(Task):
    def __init__(
        self,
        config: Config,
        sql: Connection,
        position: int,
        partitions: Sequence[Partition],
        folder: Path,
        snapshots: Sequence[Snapshot],
        inputs: dict[str, Pieces],
    ) -> None:
        self.config, self.sql, self.position, self.partitions = config, sql, position, partitions
        self._folder, self._snapshots, self._inputs = folder, snapshots, inputs
        self._opened: dict[type, list[Any]] = {}
        self.outputs: dict[str, Pieces] = {}

    def open_all(self, kind: type[AnyDatabase]) -> list[AnyDatabase]:
        if kind not in self._opened:
            # The first is opened last, so that the views are its own.
            wanted = [it for it in reversed(self._snapshots) if issubclass(it.kind, kind)]
            self._opened[kind] = [it.open(self.sql, self.partition) for it in wanted][::-1]
        return self._opened[kind]

    def read(self, dataset: Dataset | Table) -> str:
        return self._inputs[dataset.name].relation(self._folder)

    def count(self, dataset: Dataset | Table) -> int:
        return self._inputs[dataset.name].rows if dataset.name in self._inputs else 0

    def keep(self, dataset: Dataset, query: str) -> str:
        pieces = self.outputs[dataset.name] = Pieces(self._columns(query))
        name = f"{dataset.name}-{files.unique_name()}.parquet"
        if rows := write_parquet(self.sql, query, self._folder / name):
            pieces.files[self.position] = [(name, rows)]
        self._inputs[dataset.name] = pieces
        return self.read(dataset)

    def route(self, dataset: Dataset, query: str, position: str, *, lazy: bool = False) -> None:
        pieces = self.outputs[dataset.name] = Pieces(self._columns(query))
        folder = self._folder / f"{dataset.name}-{files.unique_name()}"
        for target, path, rows in write_partitioned(self.sql, query, position, folder):
            pieces.files.setdefault(target, []).append((str(path.relative_to(self._folder)), rows))

    def stage(self, table: Table, query: str, *, is_sorted: bool = False) -> str:
        with in_order(self.sql) if is_sorted else nullcontext():
            rows = self.keep(
                Dataset(table.name), table.conformed(query) if is_sorted else table.sorted(query)
            )
        for name, _ in self.outputs[table.name].files.get(self.position, ()):
            files.sync(self._folder / name)
        return rows

    def _columns(self, query: str) -> dict[str, str]:
        columns = column_types(self.sql, query)
        if wide := [name for name, kind in columns.items() if "HUGEINT" in kind]:
            raise TypeError(f"Parquet would round the 128-bit integers in {', '.join(wide)}. Cast them.")
        return columns
