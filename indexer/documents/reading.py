"""Read chosen pages from the segments, one part at a time, so that memory stays flat."""

from collections.abc import Iterator, Sequence

import msgspec

from crawler.store.segment import PART_TABLES, Part
from crawler.store.sql import Connection, hold, scan
from indexer.documents.page import Page

_decode_fields = msgspec.json.Decoder(dict[str, str]).decode


def read_pages(sql: Connection, parts: Sequence[Part], chosen: str) -> Iterator[tuple[Page, str]]:
    """Yield each page with its fingerprint. `chosen` gives `url`, `number`, `inlinks` and `fingerprint`."""
    sql.execute("SET preserve_insertion_order = true")  # so that a part's rows lie together
    hold(
        sql,
        "reading",
        f"""SELECT visited.*, number, inlinks, fingerprint
        FROM ({chosen}) JOIN visited USING (url) WHERE part IS NOT NULL ORDER BY part""",
    )
    hold(
        sql,
        "reading_anchors",
        "SELECT part, anchors.* FROM anchors JOIN reading USING (number) ORDER BY part",
    )
    sql.execute("SET preserve_insertion_order = false")
    for (position,) in sql.execute("SELECT DISTINCT part FROM reading ORDER BY part").fetchall():
        part = parts[position]
        rows = sql.execute(_part_query(part, position)).fetchall()
        # A join would copy every text twice more.
        stored = sql.execute(f"SELECT url, parsed_at, text FROM {_table(part, 'parse_text')}").fetchall()
        texts = {(url, parsed_at): text for url, parsed_at, text in stored}
        # A merged part may hold one parse twice.
        for *plain, anchors, headings, metadata, seed, parsed_at, fingerprint in {
            row[0]: row for row in rows
        }.values():
            page = Page(*plain)
            page.text = texts[page.url, parsed_at]
            page.anchors, page.headings = sorted(_lines(anchors)), _lines(headings)
            page.metadata = _decode_fields(metadata or "{}")
            if seed:
                page.seed_metadata = {name: str(value) for name, value in msgspec.json.decode(seed).items()}
            yield page, fingerprint


def _part_query(part: Part, position: int) -> str:
    """The columns follow `Page`. Lists and maps travel as one string each, which is much faster to fetch."""
    return f"""
        SELECT
            url, fetched_at, segment, digest, size, coalesce(last_modified, ''), access, score,
            data.problem, inlinks, title, content_type, language, date, noarchive,
            anchors, array_to_string(headings, chr(10)),
            to_json(data.metadata), reading.metadata, parsed_at, fingerprint
        FROM {_table(part, "parse_data")} AS data JOIN reading USING (url, parsed_at)
        LEFT JOIN (
            SELECT number, string_agg(anchor, chr(10)) AS anchors FROM reading_anchors
            WHERE part = {position} GROUP BY ALL
        ) USING (number)
        WHERE reading.part = {position}
    """


def _table(part: Part, name: str) -> str:
    return scan([part.table(name)], PART_TABLES[name])


def _lines(text: str | None) -> list[str]:
    return text.split("\n") if text else []
