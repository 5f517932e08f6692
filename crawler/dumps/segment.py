"""Count, look up or dump a segment's records."""

import csv
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

from w3lib.encoding import html_to_unicode

from crawler import clock
from crawler.config import Config
from crawler.dumps.formats import Format, as_time, safe_cell
from crawler.dumps.records import append_records
from crawler.dumps.selection import Dump, DumpFilter, DumpOptions, spellings
from crawler.records import Content, Parse, Record
from crawler.store.choices import crawl_of
from crawler.store.outputs import new_folder
from crawler.store.record_lookup import chosen_by_part, read_chosen
from crawler.store.segment import Part, Segment, define_part_views, fetchlist_rows, part_rows
from crawler.store.sql import Connection, connect, literals, rows, stream, temp_table
from crawler.terminal import printable

Entry = dict[str, Any]

#: The heading and fields of each block of Nutch's dump. The option `-noNAME` leaves one out.
BLOCKS = {
    "content": ("Content", ("headers", "content")),
    "generate": ("Crawl Generate", ("depth", "score")),
    "fetch": (
        "Crawl Fetch",
        ("outcome", "fetched_at", "http_status", "reason", "redirect", "size", "digest"),
    ),
    "parse": ("Crawl Parse", ("parsed_at", "revision", "bad_links")),
    "parsedata": (
        "ParseData",
        ("status", "title", "content_type", "language", "noindex", "outlinks", "metadata"),
    ),
    "parsetext": ("ParseText", ("text",)),
}


def count_records(segment: Segment, config: Config) -> Entry:
    """`fetched` counts URLs with any outcome. Most values are None until something has been fetched."""
    query = f"""
        SELECT
            (SELECT count(DISTINCT url) FROM {fetchlist_rows([segment])}) AS generated,
            {as_time("min(fetched_at)")} AS fetcher_start, {as_time("max(fetched_at)")} AS fetcher_end,
            nullif(count(DISTINCT url), 0) AS fetched,
            if(count(*) > 0, count(DISTINCT url) FILTER (parsed_at > 0), NULL) AS parsed
        FROM {part_rows(segment.parts(), "crawl_fetch")}
    """
    with connect(config) as sql:
        return {"name": segment.name, **rows(sql, query)[0]}


def read_entry(segment: Segment, url: str, config: Config, blocks: Collection[str] = BLOCKS) -> Entry | None:
    with connect(config) as sql:
        parts = segment.parts()
        fetched, unfetched = _queries(sql, segment, parts, f"url IN ({literals(spellings(url, config))})")
        for task, record in read_chosen(sql, parts, fetched, note="task", order="part"):
            return _entry(task, record, blocks)
        return next(_unfetched_entries(sql, unfetched, blocks), None)


def dump_segment(
    segment: Segment, out: Path, config: Config, options: DumpOptions, blocks: Collection[str] = BLOCKS
) -> Dump:
    """Write an entry for each URL: the fetched ones in stored order, then those only in the fetchlist."""
    form, parts = options.format, segment.parts()
    with connect(config) as sql:
        selection = segment_filter(sql, segment, options)
        fetched, unfetched = _queries(sql, segment, parts, selection.condition)
        with new_folder(out) as draft:
            path = form.file_in(draft, "dump")
            path.write_bytes(_csv_line(_fields_of(blocks)).encode() if form is Format.CSV else b"")
            chosen = chosen_by_part(sql, parts, fetched, note="task", order="part")
            encode = partial(_encode_record, form, list(blocks))
            count = append_records(config, chosen, path, encode, with_parses=True)
            with path.open("ab") as file:
                for entry in _unfetched_entries(sql, unfetched, blocks):
                    file.write(_encode(form, blocks, count, entry))
                    count += 1
    return Dump(form.file_in(out, "dump"), count, selection.hides_urls)


def segment_filter(sql: Connection, segment: Segment, options: DumpOptions) -> DumpFilter:
    labelled = f"SELECT url FROM {part_rows(segment.parts(), 'crawl_fetch')} WHERE access != ''"
    return DumpFilter(sql, crawl_of([segment.path.resolve()]).crawldb, options, labelled)


def _fields_of(blocks: Collection[str]) -> list[str]:
    return ["url", *(name for block in blocks for name in BLOCKS[block][1])]


def _queries(sql: Connection, segment: Segment, parts: Sequence[Part], condition: str) -> tuple[str, str]:
    """Return queries of the fetched URLs and of those only in the fetchlist, each with its `task`."""
    define_part_views(sql, parts)
    tasks = "SELECT url, {'depth': min(depth), 'score': max(score)} AS task"
    listed = temp_table(
        sql, "listed", f"{tasks} FROM {fetchlist_rows([segment])} WHERE {condition} GROUP BY url"
    )
    return (
        f"FROM (FROM records WHERE {condition}) LEFT JOIN {listed} USING (url)",
        f"FROM {listed} ANTI JOIN crawl_fetch USING (url) ORDER BY url",
    )


def _entry(task: Entry | None, record: Record, blocks: Collection[str]) -> Entry:
    entry = (task or {}) | _record_fields(record)
    if record.content and "content" in blocks:
        entry |= _content_fields(record.content)
    return {name: entry[name] for name in _fields_of(blocks) if name in entry}


def _unfetched_entries(sql: Connection, unfetched: str, blocks: Collection[str]) -> Iterator[Entry]:
    if "generate" in blocks:
        for url, task in stream(sql, unfetched):
            yield {"url": url, **task}


def _encode_record(
    form: Format, blocks: Collection[str], number: int, task: Entry | None, record: Record
) -> bytes:
    return _encode(form, blocks, number, _entry(task, record, blocks))


def _encode(form: Format, blocks: Collection[str], number: int, entry: Entry) -> bytes:
    if form is Format.CSV:
        return _csv_line(safe_cell(entry.get(name, "")) for name in _fields_of(blocks)).encode()
    if form is Format.JSON:
        return f"{json.dumps(entry, ensure_ascii=False)}\n".encode()
    text = as_text(entry).replace("\r\n", "\n")
    return printable(f"Recno:: {number}\nURL:: {entry['url']}\n\n{text}").encode()


def _csv_line(cells: Iterable[object]) -> str:
    csv.writer(line := StringIO()).writerow(cells)
    return line.getvalue()


def as_text(entry: Entry) -> str:
    blocks = (
        "\n".join([f"{heading}::", *(_line(name, entry[name]) for name in names if entry[name] != "")])
        for heading, names in BLOCKS.values()
        if names[0] in entry
    )
    return "".join(f"{block}\n\n" for block in blocks)


def _line(name: str, value: Any) -> str:
    match name:
        case "text":
            return str(value)
        case "content" | "headers":
            return f"{name.capitalize()}:\n{value}"
        case "outlinks":
            links = (f"  outlink: toUrl: {link['url']} anchor: {link['anchor']}" for link in value)
            return "\n".join([f"Outlinks: {len(value)}", *links])
        case "metadata":
            value = " ".join(f"{key}={text}" for key, text in value.items())
    return f"{name.replace('_', ' ').capitalize()}: {' '.join(str(value).split())}"


def _record_fields(record: Record) -> Entry:
    fetch = record.fetch
    entry = {name: getattr(fetch, name) for name in _fields_of(["fetch"])}
    entry["fetched_at"] = clock.as_text(fetch.fetched_at)
    if record.parse:
        entry |= {"parsed_at": clock.as_text(record.parsed_at), "revision": record.revision}
        entry |= parse_fields(record.parse)
    return entry


def parse_fields(parse: Parse) -> Entry:
    same = ("bad_links", "title", "content_type", "language", "noindex", "metadata", "text")
    return {name: getattr(parse, name) for name in same} | {
        "status": parse.problem or "success",
        "outlinks": [
            {"url": url, "anchor": anchor} for url, anchor in zip(parse.targets, parse.anchors, strict=True)
        ],
    }


def _content_fields(content: Content) -> Entry:
    _, text = html_to_unicode(content.content_type, content.body)
    return {
        "headers": "\n".join(content.headers.decode("latin-1").splitlines()),
        "content": f"({len(content.body):,} bytes that are not text)" if "\0" in text else text,
    }
