"""Export the responses of segments as one WARC file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from crawler.config import Config
from crawler.dumps.records import append_records
from crawler.dumps.segment import parse_fields, segment_filter
from crawler.dumps.selection import Dump, DumpOptions
from crawler.records import Outcome, Record
from crawler.store import warc
from crawler.store.outputs import new_folder
from crawler.store.record_lookup import chosen_by_part
from crawler.store.segment import Segment, define_part_views
from crawler.store.sql import connect

_FILE = "part-00000.warc.gz"


@dataclass(frozen=True, slots=True)
class WarcOptions:
    only_successful: bool = False
    parse_data: bool = False
    parse_text: bool = False


def export_warc(
    segments: Sequence[Segment], out: Path, config: Config, options: DumpOptions, wanted: WarcOptions
) -> Dump:
    count, hides_urls = 0, False
    outcome = f"outcome = '{Outcome.SUCCESS}'" if wanted.only_successful else "true"
    pack, with_parses = partial(_packed, wanted), wanted.parse_data or wanted.parse_text
    with new_folder(out) as draft:
        (draft / _FILE).touch()
        for segment in segments:
            with connect(config) as sql:
                parts, selection = segment.parts(), segment_filter(sql, segment, options)
                hides_urls |= selection.hides_urls
                define_part_views(sql, parts)
                shown = f"{selection.condition} AND {selection.allows('redirect')}"
                stored = f"FROM records WHERE warc_length > 0 AND {outcome} AND {shown}"
                chosen = chosen_by_part(sql, parts, stored, note="NULL", order="part")
                count += append_records(config, chosen, draft / _FILE, pack, with_parses=with_parses)
    return Dump(out / _FILE, count, hides_urls)


def _packed(wanted: WarcOptions, _number: int, _note: object, record: Record) -> bytes:
    fetch = record.fetch
    assert record.content
    packed = warc.pack(record.content, fetch.fetched_at)
    if record.parse:
        fields = parse_fields(record.parse)
        text = fields.pop("text")
        if wanted.parse_data:
            packed += warc.pack_text(fetch, "metadata", "application/json", json.dumps(fields))
        if wanted.parse_text:
            packed += warc.pack_text(fetch, "conversion", "text/plain; charset=utf-8", text)
    return packed
