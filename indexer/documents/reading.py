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
        rows = sql.execute(_part_query(parts[position], position)).fetchall()
        # A merged part may hold one parse twice.
        for *plain, anchors, headings, metadata, seed, fingerprint in {row[0]: row for row in rows}.values():
            page = Page(*plain)
            page.anchors, page.headings = sorted(_lines(anchors)), _lines(headings)
            page.metadata = _decode_fields(metadata or "{}")
            if seed:
                page.seed_metadata = {name: str(value) for name, value in msgspec.json.decode(seed).items()}
            yield page, fingerprint


def _part_query(part: Part, position: int) -> str:
    """The columns follow `Page`. Lists and maps travel as one string each, which is much faster to fetch."""
    data, text = (scan([part.table(name)], PART_TABLES[name]) for name in ("parse_data", "parse_text"))
    return f"""
        SELECT
            url, fetched_at, segment, digest, size, coalesce(last_modified, ''), access, score,
            data.problem, inlinks, title, text, content_type, language, date, noarchive,
            anchors, array_to_string(headings, chr(10)),
            to_json(data.metadata), reading.metadata, fingerprint
        FROM {text} JOIN reading USING (url, parsed_at) JOIN {data} AS data USING (url, parsed_at)
        LEFT JOIN (
            SELECT number, string_agg(anchor, chr(10)) AS anchors FROM reading_anchors
            WHERE part = {position} GROUP BY ALL
        ) USING (number)
        WHERE reading.part = {position}
    """


def _lines(text: str | None) -> list[str]:
    return text.split("\n") if text else []
