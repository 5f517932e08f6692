"""A job runs a step in stages, each of which is a function of one partition.

With one partition, a stage runs on the caller's connection and its rows stay in temporary tables. With
several, each task has its own connection, perhaps on another machine, and rows pass through files. A task may
run twice, so it writes under new names, and only the files of the result that came back are ever read.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from crawler.config import Config
from crawler.store import files
from crawler.store.database import Database, Snapshot, Staged
from crawler.store.partitions import WHOLE, Partition
from crawler.store.sql import Connection, connect, write_parquet
from crawler.store.table import Table
from crawler.store.task import Dataset, FileTask, Pieces, SoleTask
from crawler.tasks import run_tasks

Result = TypeVar("Result")

#: This many links take the memory of one URL.
LINKS_PER_ROW = 2


@contextmanager
def open_job(
    config: Config,
    on: Database[Any] | Connection,
    partitions: Sequence[Partition],
    *,
    also: Sequence[Database[Any]] = (),
    folder: Path | None = None,
) -> Iterator["Job"]:
    """Start a job whose tasks can open the database `on`, and those in `also`.

    Its files go in `folder`, which every worker must see. That defaults to the first database's folder.
    """
    sql, databases = (on.sql, [on, *also]) if isinstance(on, Database) else (on, list(also))
    if len(partitions) == 1:
        task = SoleTask(config, sql, databases)
        yield _SoleJob(task)
        task.drop_tables()
    else:
        with files.scratch(folder or databases[0].path) as scratch:
            yield _FileJob(config, sql, partitions, databases, scratch)


def partitions_of(
    db: Database[Any], table: Table, config: Config, *, whole_origins: bool = False
) -> list[Partition]:
    """Return the partitions for a job that reads all of a table. Links are narrow, so more of them fit."""
    size = config["PARTITION_SIZE"] * (LINKS_PER_ROW if "target" in table.columns else 1)
    return db.partitions(table, size, whole_origins=whole_origins)


class Job:
    #: The coordinator's connection.
    sql: Connection
    partitions: Sequence[Partition]

    def map(
        self, stage: Callable[..., Result], *args: Any, only: Sequence[int] | None = None
    ) -> list[Result]:
        """Call `stage(task, *args)` for each partition. The arguments and results must be small.

        `only` gives the positions of the partitions, if not all are needed.
        """
        return list(self.each(stage, *args, only=only))

    def each(
        self, stage: Callable[..., Result], *args: Any, only: Sequence[int] | None = None
    ) -> Generator[Result, None, None]:
        """Like `map`, but yield each result when it is ready. Closing the generator stops the tasks."""
        raise NotImplementedError

    def deal(self, stage: Callable[..., Any], items: Sequence[Any], *args: Any, tasks: int = 0) -> None:
        """Call `stage(task, some_items, *args)` in at most so many `tasks`. Each item goes to one of them."""
        raise NotImplementedError

    def read(self, dataset: Dataset | Table) -> str:
        """Return a relation of all partitions' rows."""
        raise NotImplementedError

    def count(self, dataset: Dataset | Table) -> int:
        """Return the number of rows in all partitions, which is 0 if no task wrote the dataset."""
        raise NotImplementedError

    def send(self, dataset: Dataset, query: str, *, to: str) -> None:
        """Like `Task.send`, for rows that the coordinator worked out."""
        raise NotImplementedError

    def drop(self, *datasets: Dataset) -> None:
        """Free the space of datasets that no later stage reads."""
        raise NotImplementedError

    def add(self, db: Database[Any], table: Table) -> int:
        """Add the staged rows as one layer, and return their number. The caller commits."""
        raise NotImplementedError

    def replace(self, db: Database[Any], table: Table) -> None:
        """Make the staged rows the whole table. The caller commits."""
        raise NotImplementedError


class _SoleJob(Job):
    def __init__(self, task: SoleTask) -> None:
        self._task, self.sql, self.partitions = task, task.sql, [WHOLE]

    def each(
        self, stage: Callable[..., Result], *args: Any, only: Sequence[int] | None = None
    ) -> Generator[Result, None, None]:
        if only is None or only:
            yield stage(self._task, *args)

    def deal(self, stage: Callable[..., Any], items: Sequence[Any], *args: Any, tasks: int = 0) -> None:
        stage(self._task, items, *args)

    def read(self, dataset: Dataset | Table) -> str:
        return self._task.read(dataset)

    def count(self, dataset: Dataset | Table) -> int:
        return self._task.count(dataset)

    def send(self, dataset: Dataset, query: str, *, to: str) -> None:
        self._task.send(dataset, query, to=to)

    def drop(self, *datasets: Dataset) -> None:
        self._task.drop_tables(datasets)

    def add(self, db: Database[Any], table: Table) -> int:
        if count := self.count(table):
            db.add_staged(Staged(table, self.read(table), count, []))
        return count

    def replace(self, db: Database[Any], table: Table) -> None:
        db.replace(table, f"FROM {self.read(table)}")


@dataclass(frozen=True, slots=True)
class _Assignment:
    position: int
    partitions: Sequence[Partition]
    scratch: Path
    snapshots: Sequence[Snapshot]
    inputs: dict[str, Pieces]


class _FileJob(Job):
    def __init__(
        self,
        config: Config,
        sql: Connection,
        partitions: Sequence[Partition],
        databases: Sequence[Database[Any]],
        scratch: Path,
    ) -> None:
        self._config, self.sql, self.partitions = config, sql, partitions
        self._databases, self._scratch = databases, scratch
        self._datasets: dict[str, Pieces] = {}

    def each(
        self, stage: Callable[..., Result], *args: Any, only: Sequence[int] | None = None
    ) -> Generator[Result, None, None]:
        positions = range(len(self.partitions)) if only is None else only
        return self._run(stage, dict.fromkeys(positions, args))

    def deal(self, stage: Callable[..., Any], items: Sequence[Any], *args: Any, tasks: int = 0) -> None:
        count = max(1, min(tasks or len(items), len(items), len(self.partitions)))
        list(self._run(stage, {position: (items[position::count], *args) for position in range(count)}))

    def _run(self, stage: Callable[..., Result], calls: dict[int, Any]) -> Generator[Result, None, None]:
        snapshots = [db.snapshot(self._scratch) for db in self._databases]
        arguments = (
            (_Assignment(it, self.partitions, self._scratch, snapshots, self._inputs(it)), stage, args)
            for it, args in calls.items()
        )
        written = dict[str, Pieces]()
        for result, outputs in run_tasks(self._config, _run_stage, arguments):
            for name, pieces in outputs.items():
                written.setdefault(name, Pieces(pieces.columns)).extend(pieces)
            yield result
        self._record(written)

    def read(self, dataset: Dataset | Table) -> str:
        return self._datasets[dataset.name].relation(self._scratch)

    def count(self, dataset: Dataset | Table) -> int:
        return self._datasets[dataset.name].rows if dataset.name in self._datasets else 0

    def send(self, dataset: Dataset, query: str, *, to: str) -> None:
        task = FileTask(self._config, self.sql, 0, self.partitions, self._scratch, (), {})
        task.send(dataset, query, to=to)
        self._record(task.outputs)

    def drop(self, *datasets: Dataset) -> None:
        for dataset in datasets:
            if pieces := self._datasets.pop(dataset.name, None):
                pieces.delete(self._scratch)

    def add(self, db: Database[Any], table: Table) -> int:
        staged = self._adopt(db, table)
        db.add_staged(staged, self._write_all)
        return staged.count

    def replace(self, db: Database[Any], table: Table) -> None:
        db.replace_staged(self._adopt(db, table))

    def _inputs(self, position: int) -> dict[str, Pieces]:
        return {name: pieces.only(position) for name, pieces in self._datasets.items()}

    def _record(self, written: dict[str, Pieces]) -> None:
        self.drop(*map(Dataset, written))
        self._datasets |= written

    def _adopt(self, db: Database[Any], table: Table) -> Staged:
        pieces = self._datasets.pop(table.name, Pieces({}))
        written = (
            (self._scratch / name, rows, self.partitions[position])
            for position, some in sorted(pieces.files.items())
            for name, rows in some
        )
        return db.adopt(table, written)

    def _write_all(self, queries: Sequence[str]) -> Iterator[tuple[Path, int]]:
        return run_tasks(self._config, _write, [(query, self._scratch) for query in queries])


def _run_stage(
    config: Config, given: _Assignment, stage: Callable[..., Result], args: Sequence[Any]
) -> tuple[Result, dict[str, Pieces]]:
    with connect(config, for_task=True) as sql:
        task = FileTask(
            config, sql, given.position, given.partitions, given.scratch, given.snapshots, given.inputs
        )
        return stage(task, *args), task.outputs


def _write(config: Config, query: str, folder: Path) -> tuple[Path, int]:
    path = folder / f"{files.unique_name()}.parquet"
    with connect(config, for_task=True) as sql:
        count = write_parquet(sql, query, path)
    files.sync(path)
    return path, count
