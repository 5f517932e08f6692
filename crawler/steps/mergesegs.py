"""Mergesegs: copy each URL's current records unchanged, so that a crawldb's references to them stay valid."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path

from crawler.config import Config
from crawler.errors import InputError
from crawler.steps.prune import filter_without_scope
from crawler.steps.states import CLEARING
from crawler.store import files
from crawler.store.outputs import new_folder
from crawler.store.part_writer import filled_parts
from crawler.store.record_lookup import read_chosen
from crawler.store.segment import (
    Part,
    Segment,
    SegmentManifest,
    fetchlist_rows,
    latest_fetches,
    part_rows,
    parts_of,
)
from crawler.store.sql import (
    Connection,
    connect,
    drop_temp_tables,
    in_order,
    scan,
    temp_table,
    value,
    write_parquet,
)
from crawler.tasks import run_tasks
from crawler.urls.rules import with_injected

#: Copying a record is as much work as a step does on this many URLs.
_URLS_PER_RECORD = 50


def run_mergesegs(
    output: Path, inputs: Sequence[Segment], config: Config, *, slice_size: int = 0, refilter: bool = False
) -> tuple[list[Path], int]:
    """Merge segments into new ones in a new folder. Return their paths, and how many URLs they have."""
    parts, listed = parts_of(inputs), f"(FROM {fetchlist_rows(inputs)})"
    rules = with_injected(inputs[-1].manifest.rules, (p for it in inputs for p in it.manifest.rules.injected))
    manifest = SegmentManifest(rules=rules, crawl=inputs[-1].manifest.crawl)
    with connect(config) as sql, new_folder(output) as folder:
        kept = temp_table(sql, "kept_records", _current_records(part_rows(parts, "crawl_fetch")))
        urls = f"SELECT url, part FROM {kept} UNION ALL SELECT url, NULL FROM {listed}"
        if refilter:
            rejected = filter_without_scope(sql, f"SELECT url FROM ({urls})", config)
            urls = f"FROM ({urls}) ANTI JOIN {rejected} USING (url)"
        # Slices follow the order of the parts, so that each part is read about once.
        number = f"(row_number() OVER (ORDER BY min(part), url) - 1) // {slice_size}" if slice_size else "0"
        slices = temp_table(sql, "slices", f"SELECT url, {number} AS slice FROM ({urls}) GROUP BY url")
        if not slices.rows:
            raise InputError("No URL remains, so no segment was made.")
        segments = _new_segments(sql, listed, slices, folder, manifest)
        _copy_all(sql, f"{kept} JOIN {slices} USING (url)", parts, segments, config)
    return [output / segment.name for segment in segments], slices.rows


def _copy_all(
    sql: Connection, chosen: str, parts: Sequence[Part], segments: Sequence[Segment], config: Config
) -> None:
    """Copy the `chosen` records to the segments of their slices. Each task takes some consecutive parts."""
    size = max(1, config["PARTITION_SIZE"] // _URLS_PER_RECORD)
    before = "sum(count(*)) OVER (ORDER BY slice, part) - count(*)"
    counted = (
        f"SELECT slice, part, (({before}) // {size})::BIGINT AS batch FROM {chosen} GROUP BY slice, part"
    )
    batches = temp_table(sql, "record_batches", counted)
    by_name = {part.name: Part(part.segment.absolute(), part.name) for part in parts}
    listed = f"SELECT batch, list(DISTINCT part), list(DISTINCT slice) FROM {batches} GROUP BY 1 ORDER BY 1"
    with files.scratch(segments[0].path.parent) as scratch:
        plan = scratch / "records.parquet"
        write_parquet(sql, f"FROM {chosen} JOIN {batches} USING (slice, part) ORDER BY batch", plan)
        arguments = [
            (
                f"FROM {scan([plan], {})} WHERE batch = {batch}",
                [by_name[name] for name in names],
                {position: segments[position].name for position in positions},
                scratch,
            )
            for batch, names, positions in sql.execute(listed).fetchall()
        ]
        drop_temp_tables(sql)
        with closing(run_tasks(config, _copy, arguments)) as results:
            for position, part in chain.from_iterable(results):
                moved = Part(segments[position].path, part.name)
                for old, new in zip(
                    (*part.files(), part.manifest), (*moved.files(), moved.manifest), strict=True
                ):
                    files.publish(old, new)


def _copy(
    config: Config, chosen: str, parts: Sequence[Part], segment_names: Mapping[int, str], staging: Path
) -> list[tuple[int, Part]]:
    """Write new parts, and return each with its slice. They are only staged, since a task may run twice."""
    written = []
    with connect(config, for_task=True) as sql:
        for position, name in sorted(segment_names.items()):
            records = read_chosen(
                sql, parts, f"FROM ({chosen}) WHERE slice = {position}", note="0", order="part"
            )
            writers = filled_parts(staging / name, (record for _, record in records))
            written += [(position, writer.commit()) for writer in writers]
    return written


def _current_records(fetches: str) -> str:
    """Select each URL's latest record, and its last good content unless a later outcome cleared that."""
    return f"""
        SELECT url, part, fetched_at, parsed_at FROM {latest_fetches(fetches)}
        UNION
        SELECT url, newest.* FROM (
            SELECT url, arg_max({{'part': part, 'fetched_at': fetched_at, 'parsed_at': parsed_at}},
                (fetched_at, revision, part)) AS newest
            FROM {fetches} WHERE parsed_at > 0 OR outcome IN ({CLEARING}) GROUP BY url
        )
        WHERE newest.parsed_at > 0
    """


def _new_segments(
    sql: Connection, listed: str, slices: str, folder: Path, manifest: SegmentManifest
) -> list[Segment]:
    """Create a segment for each slice, with its share of the `listed` fetchlist rows."""
    by_slice = f"FROM (SELECT DISTINCT ON (url) * FROM {listed}) JOIN {slices} USING (url) ORDER BY slice"
    with in_order(sql):
        sliced = temp_table(sql, "sliced_fetchlists", by_slice)
    segments = []
    for position in range(value(sql, f"SELECT max(slice) + 1 FROM {slices}")):
        draft = Segment.draft(folder, manifest)
        draft.add_fetchlist(sql, f"FROM {sliced} WHERE slice = {position}")
        segments.append(draft.publish(draft.next_name()))
    drop_temp_tables(sql, sliced)
    return segments
