"""Write the outgoing pages and their anchors to files in the order of their parts.

A task that builds documents reads a few parts, so it then finds its rows in one stretch of the files.
"""

from pathlib import Path

from crawler.store.job import Job
from crawler.store.sql import in_order, scan, write_parquet
from crawler.store.task import Dataset, Task
from indexer.documents.anchors import ANCHOR_TEXTS
from indexer.documents.reading import anchors_by_part
from indexer.sync.outgoing import OUTGOING

_PAGES = Dataset("pages_by_part")
_ANCHORS = Dataset("anchors_by_part")


def sort_by_part(job: Job, part_count: int, scratch: Path) -> list[str]:
    """Return two relations for `read_pages`, which any task can read."""
    job.map(_route, part_count)
    if len(job.partitions) > 1:
        job.map(_sort)
        return [job.read(_PAGES), job.read(_ANCHORS)]
    paths = {it: scratch / f"{it.name}.parquet" for it in (_PAGES, _ANCHORS)}
    with in_order(job.sql):
        for dataset, path in paths.items():
            write_parquet(job.sql, f"FROM {job.read(dataset)} ORDER BY part", path)
    return [scan([path], {}) for path in paths.values()]


def _route(task: Task, part_count: int) -> None:
    pages, position = f"FROM {task.read(OUTGOING)}", f"part * {len(task.partitions)} // {part_count}"
    task.route(_PAGES, pages, position, lazy=True)
    task.route(_ANCHORS, anchors_by_part(pages, task.read(ANCHOR_TEXTS)), position, lazy=True)


def _sort(task: Task) -> None:
    with in_order(task.sql):
        for dataset in (_PAGES, _ANCHORS):
            task.keep(dataset, f"FROM {task.read(dataset)} ORDER BY part")
