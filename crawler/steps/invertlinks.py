"""Invertlinks: add the segments' links to the linkdb."""

from collections.abc import Sequence
from pathlib import Path

from crawler import clock
from crawler.config import Config
from crawler.steps import Warn
from crawler.steps.readiness import ready_segments
from crawler.steps.states import CLEARING
from crawler.store.linkdb import LINKDB, SOURCES, LinkDb
from crawler.store.part_job import LINKS_PER_SENDER, RECORDS_PER_SENDER, job_on_parts, new_parts, senders
from crawler.store.segment import Part, Segment, part_rows, parts_of
from crawler.store.sql import connect, joins_as_written, temp_table
from crawler.store.task import Dataset, Task

_RECORDS, _LINKS = Dataset("records"), Dataset("links")


def run_invertlinks(path: Path, segments: Sequence[Segment], config: Config, warn: Warn) -> int:
    """Apply segments to a linkdb, creating it if needed. Return how many pages were updated."""
    with connect(config) as sql:
        ready = ready_segments(sql, segments, warn)
        with LinkDb.writing(path, sql, create=True) as db:
            return invertlinks(db, ready, config)


def invertlinks(db: LinkDb, segments: Sequence[Segment], config: Config) -> int:
    """Replace the links of each page that has a newer record in the segments. Return how many there are."""
    if not (parts := new_parts(db, parts_of(segments))):
        return 0
    with job_on_parts(config, db, parts) as job:
        job.deal(_send_records, parts, tasks=senders(job, config, RECORDS_PER_SENDER))
        job.deal(_send_links, parts, tasks=senders(job, config, LINKS_PER_SENDER))
        job.map(_stage_links, clock.now())
        job.drop(_RECORDS, _LINKS)
        job.add(db, LINKDB)
        count = job.add(db, SOURCES)
    db.manifest.parts.update(part.name for part in parts)
    db.commit()
    return count


def _send_records(task: Task, parts: Sequence[Part]) -> None:
    records = f"""
        SELECT url, parsed_at, part, fetched_at, revision FROM {part_rows(parts, "crawl_fetch")}
        WHERE parsed_at > 0 OR outcome IN ({CLEARING})
    """
    task.send(_RECORDS, records, to="url", lazy=True)


def _send_links(task: Task, parts: Sequence[Part]) -> None:
    links = f"SELECT url, parsed_at, part, targets, anchors FROM {part_rows(parts, 'crawl_parse')}"
    task.send(_LINKS, links, to="url", lazy=True)


def _stage_links(task: Task, now: int) -> None:
    db = task.open(LinkDb)
    newest_first = "fetched_at DESC, revision DESC, part DESC"
    sources = temp_table(
        task.sql,
        "new_sources",
        f"""
        SELECT url, parsed_at, part, fetched_at + revision AS seen_at, old.source IS NOT NULL AS was_seen
        FROM (
            FROM {task.read(_RECORDS)}
            QUALIFY row_number() OVER (PARTITION BY url ORDER BY {newest_first}) = 1
        )
        LEFT JOIN link_sources AS old ON old.source = url
        WHERE fetched_at + revision > coalesce(old.seen_at, 0)
            -- The clock was ahead when the old links were seen.
            OR old.seen_at > {now} AND fetched_at + revision != old.seen_at
        """,
    )
    task.stage(SOURCES, f"SELECT url AS source, seen_at FROM {sources}")
    # A page that is still gone changes nothing, and the next sync can tell so from the files' names.
    gone = temp_table(
        task.sql, "gone_sources", f"SELECT url AS source FROM {sources} WHERE was_seen AND parsed_at = 0"
    )
    replaced = f"SELECT url FROM {sources} WHERE was_seen AND parsed_at > 0"
    if gone.rows:
        replaced += f" UNION SELECT source FROM ({db.look_up(LINKDB, gone)})"
    # Sorting the pages costs far less than sorting their links.
    links = f"""
        SELECT url AS source, unnest(targets) AS target, unnest(anchors) AS anchor FROM (
            SELECT url, targets, anchors
            FROM {task.read(_LINKS)} SEMI JOIN {sources} USING (url, parsed_at, part)
            UNION ALL SELECT url, [NULL], [NULL] FROM ({replaced})
            ORDER BY url
        )
    """
    with joins_as_written(task.sql):
        task.stage(LINKDB, links, is_sorted=True)
