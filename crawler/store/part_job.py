"""Start a job on the records of some parts, which are in no order of URL."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from crawler.config import Config
from crawler.store.database import Database
from crawler.store.job import LINKS_PER_ROW, Job, open_job
from crawler.store.partitions import cut
from crawler.store.segment import Part, part_rows
from crawler.tasks import slots

#: A page's row takes the memory of this many links.
_LINKS_PER_PAGE = 8
#: How many partitions' worth of records, or of their links, one task can send. Fewer write fewer files.
RECORDS_PER_SENDER, LINKS_PER_SENDER = 8, 2


def job_on_parts(config: Config, db: Database[Any], parts: Sequence[Part]) -> AbstractContextManager[Job]:
    """Return a job whose partitions have similar shares of the parts' pages and links."""
    weighted = f"""
        SELECT url, {_LINKS_PER_PAGE} FROM {part_rows(parts, "crawl_fetch")}
        UNION ALL SELECT url, len(counts) FROM {part_rows(parts, "crawl_parse")}
    """
    return open_job(config, db, cut(db.sql, weighted, config["PARTITION_SIZE"] * LINKS_PER_ROW))


def senders(job: Job, config: Config, partitions_each: int) -> int:
    count = len(job.partitions)
    return 1 if count == 1 else max(2 * slots(config), count // partitions_each)


def new_parts(db: Database[Any], parts: Sequence[Part]) -> list[Part]:
    """Return the parts that a database has not applied, with paths that a task on any machine can open."""
    return [Part(it.segment.absolute(), it.name) for it in parts if it.name not in db.manifest.parts]
