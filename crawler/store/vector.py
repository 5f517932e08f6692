"""Values for numbered rows, which every task of a job can look up at a cost that follows its own work.

A join would read all partitions' values in every task, and a shuffle would write partitions-squared files.
Here each partition has one uncompressed Arrow file, which other tasks map into memory and index.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crawler.store import files
from crawler.store.job import Job
from crawler.store.sql import temp_table
from crawler.store.task import Dataset, Task

_VALUES = Dataset("vector_values")
_BATCH = 1_000_000


@dataclass(slots=True)
class Vector:
    """Each partition's rows have an `id`, which counts from 0 with no gaps."""

    folder: Path
    #: The current file of each partition, by position. A sole task uses a temporary table.
    names: dict[int, str] = field(default_factory=dict)

    def write(self, task: Task, query: str) -> tuple[dict[int, str], str]:
        """Store this partition's next rows. Return what the coordinator passes to `update`, and the rows."""
        if task.is_sole:
            return {}, task.keep(_VALUES, query)
        import pyarrow

        rows = task.sql.sql(f"FROM ({query}) ORDER BY id").to_arrow_table().combine_chunks()
        name = files.unique_name()
        with pyarrow.ipc.new_file(str(self.folder / name), rows.schema) as file:
            file.write_table(rows)
        return {task.position: name}, _as_relation(task, "new_values", rows)

    def update(self, written: Iterable[dict[int, str]]) -> None:
        for names in written:
            for position in names.keys() & self.names.keys():
                (self.folder / self.names[position]).unlink()
            self.names |= names

    def read(self, task: Task) -> str:
        """Return a relation of this partition's rows."""
        if task.is_sole:
            return task.read(_VALUES)
        return _as_relation(task, "own_values", self._mapped(task.position))

    def sum_along(self, task: Task, edges: str, column: str, amount: str) -> str:
        """Return a relation of each edge target's `id` and `flow`, the sum of `amount` over its edges.

        `edges` is a query of a dataset, with `target`, and the `part` and id of the `source`. The expression
        `amount` may use its columns, and this `column` of the source's row.
        """

        def sums(rows: str) -> str:
            return f"SELECT target AS id, sum({amount}) AS flow FROM {rows} GROUP BY target"

        if task.is_sole:
            values = f"(SELECT id, {column} FROM {self.read(task)})"
            return f"({sums(f'({edges}) JOIN {values} ON id = source')})"
        no_rows = f"(FROM ({edges}), (SELECT {column} FROM {self.read(task)}) LIMIT 0)"
        partial = temp_table(task.sql, "partial_sums", sums(no_rows))
        with task.sql.cursor() as reader:
            for batch in reader.sql(edges).to_arrow_reader(_BATCH):
                rows = _as_relation(task, "edge_values", self._with_values(batch, column))
                task.sql.execute(f"INSERT INTO {partial} {sums(rows)}")
        return f"(SELECT id, sum(flow) AS flow FROM {partial} GROUP BY id)"

    def _with_values(self, edges: Any, column: str) -> Any:
        """Only one file is mapped at a time, so that memory does not grow with the number of partitions."""
        import pyarrow

        edges, values, start = edges.sort_by("part"), [], 0
        for run in edges["part"].value_counts().to_pylist():
            sources = edges["source"].slice(start, run["counts"])
            values += self._mapped(run["values"])[column].take(sources).chunks
            start += run["counts"]
        return pyarrow.table(edges.append_column(column, pyarrow.concat_arrays(values)))

    def _mapped(self, position: int) -> Any:
        import pyarrow

        with pyarrow.memory_map(str(self.folder / self.names[position])) as file:
            return pyarrow.ipc.open_file(file).read_all()


@contextmanager
def open_vector(job: Job, folder: Path) -> Iterator[Vector]:
    """Yield an empty vector. Its files go in `folder`, which every worker must see."""
    if len(job.partitions) == 1:
        yield Vector(folder)
    else:
        with files.scratch(folder) as scratch:
            yield Vector(scratch)


def _as_relation(task: Task, name: str, rows: Any) -> str:
    task.sql.register(name, rows)
    return name
