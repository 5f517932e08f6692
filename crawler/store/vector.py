"""Values for numbered rows, which every task of a job can look up at a cost that follows its own work.

A join would read all partitions' values in every task, and a shuffle would write partitions-squared files.
Here each partition also stores its amounts as bare 64-bit integers, which other tasks map into memory.
"""

import mmap
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from arro3.core import Array, ChunkedArray, RecordBatch, RecordBatchReader, Table

from crawler.store import files
from crawler.store.crawldb import SCORE
from crawler.store.job import Job
from crawler.store.sql import Connection, column_types, registered, scan, temp_table, write_parquet
from crawler.store.task import Dataset, Task

_VALUES = Dataset("vector_values")
_ROWS = "rows.parquet"
#: The types of amounts, each with the expressions that turn it into a BIGINT and back.
_AMOUNTS = {
    "BIGINT": ("{}", "{}"),
    SCORE.replace(" ", ""): ("({}::DECIMAL(38, 10) * 10000000000)::BIGINT", "{}::DECIMAL(18) * .0000000001"),
}


@dataclass(slots=True)
class Vector:
    """Each partition's rows have an `id`, which counts from 0 with no gaps."""

    folder: Path
    #: The current subfolder of each partition, by position. A sole task uses a temporary table.
    names: dict[int, str] = field(default_factory=dict)

    def write(self, task: Task, query: str) -> tuple[dict[int, str], str]:
        """Store this partition's next rows. Return what the coordinator passes to `update`, and the rows."""
        if task.is_sole:
            return {}, task.keep(_VALUES, query)
        folder = self.folder / files.unique_name()
        folder.mkdir()
        write_parquet(task.sql, query, folder / _ROWS)
        rows = _rows_in(folder)
        for column, kind in column_types(task.sql, f"FROM {rows}").items():
            if kind in _AMOUNTS:
                integers = task.sql.sql(f"SELECT {_AMOUNTS[kind][0].format(column)} FROM {rows} ORDER BY id")
                with (folder / column).open("wb") as file:
                    for chunk in Table.from_arrow(integers).column(0).chunks:
                        file.write(chunk.buffer())  # type: ignore[attr-defined]
        return {task.position: folder.name}, rows

    def update(self, written: Iterable[dict[int, str]]) -> None:
        for names in written:
            for position in names.keys() & self.names.keys():
                shutil.rmtree(self.folder / self.names[position])
            self.names |= names

    def read(self, task: Task) -> str:
        """Return a relation of this partition's rows."""
        return task.read(_VALUES) if task.is_sole else _rows_in(self.folder / self.names[task.position])

    def sum_along(self, task: Task, edges: str, column: str, amount: str) -> str:
        """Return a relation of each edge target's `id` and `flow`, the sum of `amount` over its edges.

        `edges` is a query of a dataset, with `target`, and the `part` and id of the `source`. The expression
        `amount` may use its columns, and this `column` of the source's row.
        """

        def sums(rows: str) -> str:
            return f"SELECT target AS id, sum({amount}) AS flow FROM {rows} GROUP BY target"

        sql, values = task.sql, f"(SELECT id, {column} FROM {self.read(task)})"
        if task.is_sole:
            return f"({sums(f'({edges}) JOIN {values} ON id = source')})"
        partial = temp_table(sql, "partial_sums", sums(f"(FROM ({edges}), {values} LIMIT 0)"))
        as_amount = _AMOUNTS[column_types(sql, f"FROM {values}")[column]][1].format("source_value")
        with sql.cursor() as reader:
            for batch in RecordBatchReader.from_arrow(reader.sql(edges)):
                with registered(sql, self._with_values(sql, batch, column)) as rows:
                    sql.execute(
                        f"INSERT INTO {partial} {sums(f'(SELECT *, {as_amount} AS {column} FROM {rows})')}"
                    )
        return f"(SELECT id, sum(flow) AS flow FROM {partial} GROUP BY id)"

    def _with_values(self, sql: Connection, batch: RecordBatch, column: str) -> Table:
        """Only one file is mapped at a time, so that memory does not grow with the number of partitions."""
        with registered(sql, Table.from_batches([batch])) as rows:
            edges = Table.from_arrow(sql.sql(f"FROM {rows} ORDER BY part")).combine_chunks()
            runs = sql.execute(f"SELECT part, count(*) FROM {rows} GROUP BY part ORDER BY part").fetchall()
        sources, values, start = edges["source"].chunk(0), [], 0
        for position, count in runs:
            values.append(
                _mapped(self.folder / self.names[position] / column).take(sources.slice(start, count))
            )
            start += count
        return edges.append_column("source_value", ChunkedArray(ChunkedArray(values).combine_chunks()))


@contextmanager
def open_vector(job: Job, folder: Path) -> Iterator[Vector]:
    """Yield an empty vector. Its files go in `folder`, which every worker must see."""
    if len(job.partitions) == 1:
        yield Vector(folder)
    else:
        with files.scratch(folder) as scratch:
            yield Vector(scratch)


def _rows_in(folder: Path) -> str:
    return f"(FROM {scan([folder / _ROWS], {})})"


def _mapped(path: Path) -> Array:
    with path.open("rb") as file:
        return Array.from_buffer(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)).cast("q"))
