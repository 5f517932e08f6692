"""Write records as one part of a segment."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import accumulate
from operator import attrgetter
from pathlib import Path
from typing import Any

from crawler.records import Fetch, Parse, Record
from crawler.store import files, warc
from crawler.store.segment import PART_TABLES, Part, PartManifest
from crawler.store.sql import write_lists

_FETCH_FIELDS = {field.name for field in fields(Fetch)}
_PARSE_FIELDS = {field.name for field in fields(Parse)}

# A part is kept in memory until it is committed.
_MAX_RECORDS = 2_000
_MAX_BYTES = 24 * 2**20
_BYTES_PER_LINK = 160
_MAX_DICTIONARY = 50_000


class PartWriter:
    """Collects records with no I/O, so that the event loop can add them and a thread can commit."""

    def __init__(self, segment: Path, *, name: str = "") -> None:
        """Give the segment's `name` if `segment` is a staging folder with a different name."""
        self.part = Part(segment, files.unique_name())
        self._segment_name = name or segment.resolve().name
        self._records: list[Record] = []
        self._responses: list[bytes] = []
        self._content_lengths: list[int] = []
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._records)

    @property
    def is_full(self) -> bool:
        return len(self._records) >= _MAX_RECORDS or self._bytes >= _MAX_BYTES

    def add(self, record: Record) -> None:
        response = warc.pack(record.content, record.fetch.fetched_at) if record.content else b""
        self._content_lengths.append(len(response))
        if not response and record.fetch.redirect and record.fetch.http_status:
            # Written for other WARC readers. `warc_length` stays 0, so we never read it as content.
            response = warc.pack_redirect(record.fetch)
        self._responses.append(response)
        self._records.append(Record(record.fetch, None, record.parse, record.parsed_at, record.revision))
        self._bytes += len(response)
        if record.parse:
            self._bytes += len(record.parse.text) + _BYTES_PER_LINK * len(record.parse.targets)

    def commit(self) -> Part:
        """Write the part durably. The manifest is written last, and makes the part visible."""
        part = self.part
        for file in (*part.files(), part.manifest):
            file.parent.mkdir(parents=True, exist_ok=True)
        part.warc.write_bytes(b"".join(self._responses))
        parsed = [record for record in self._records if record.parse]
        # Links repeat from page to page. A dictionary costs time for its whole size, however little is used.
        dictionary = min(_MAX_DICTIONARY, sum(len(it.parse.targets) for it in parsed if it.parse))
        for table, columns in PART_TABLES.items():
            records = self._records if table == "crawl_fetch" else parsed
            lists = [self._column(table, name, records) for name in columns]
            write_lists(
                part.table(table), columns, lists, dictionary=dictionary if table == "crawl_parse" else 0
            )
        for file in part.files():
            files.sync(file)
            files.sync(file.parent)
        sizes = {str(file.relative_to(part.segment)): file.stat().st_size for file in part.files()}
        files.write_manifest(part.manifest, PartManifest(records=len(self), sizes=sizes))
        return part

    def _column(self, table: str, name: str, records: Sequence[Record]) -> list[Any]:
        match name:
            case "segment":
                return [self._segment_name] * len(records)
            case "part":
                return [self.part.name] * len(records)
            case "warc_length":
                return self._content_lengths
            case "warc_offset":
                return list(accumulate(map(len, self._responses), initial=0))[:-1]
        if table != "crawl_fetch" and name in _PARSE_FIELDS:
            name = f"parse.{name}"
        elif name in _FETCH_FIELDS:
            name = f"fetch.{name}"
        return list(map(attrgetter(name), records))


def filled_parts(segment: Path, records: Iterable[Record]) -> Iterator[PartWriter]:
    """Distribute records over as many parts as needed. The caller commits each part."""
    writer = PartWriter(segment)
    for record in records:
        writer.add(record)
        if writer.is_full:
            yield writer
            writer = PartWriter(segment)
    if writer:
        yield writer
