"""Read chosen pages from the segments, one part at a time, so that memory stays flat."""

from collections.abc import Iterator, Sequence

import msgspec

from crawler.store.segment import Part, part_rows
from crawler.store.sql import Connection, hold
from indexer.documents.page import Page

_decode_page = msgspec.json.Decoder(Page).decode


def read_pages(sql: Connection, parts: Sequence[Part], chosen: str) -> Iterator[tuple[Page, str]]:
    """Yield each page with its fingerprint. `chosen` gives `url`, `number`, `inlinks` and `fingerprint`."""
    sql.execute("SET preserve_insertion_order = true")  # so that a part's rows lie together
    hold(
        sql,
        "reading",
        f"""
        SELECT
            part, url, parsed_at, fetched_at, segment, digest, size, last_modified, access, score,
            metadata AS seed, number, inlinks, fingerprint
        FROM ({chosen}) JOIN visited USING (url) WHERE part IS NOT NULL ORDER BY part
        """,
    )
    hold(
        sql,
        "reading_anchors",
        "SELECT part, anchors.* FROM anchors JOIN reading USING (number) ORDER BY part",
    )
    sql.execute("SET preserve_insertion_order = false")
    for (position,) in sql.execute("SELECT DISTINCT part FROM reading ORDER BY part").fetchall():
        yield from _read_part(sql, parts[position], position)
    sql.execute("DROP TABLE reading; DROP TABLE reading_anchors")


def _read_part(sql: Connection, part: Part, position: int) -> Iterator[tuple[Page, str]]:
    """Cells are slow to fetch, so all but a page's text travels as one, in JSON."""
    wanted = f"(FROM reading WHERE part = {position}) AS wanted"
    stored = f"{part_rows([part], 'parse_text')} SEMI JOIN {wanted} USING (url, parsed_at)"
    texts = dict(sql.execute(f"SELECT url, text FROM {stored}").fetchall())
    rows = sql.execute(f"""
        SELECT fingerprint, seed, to_json(struct_pack(
            url, fetched_at, segment, digest, size, last_modified := coalesce(last_modified, ''), access,
            score := score::DOUBLE, problem, inlinks, title, content_type, language, date, noarchive,
            headings, anchors := coalesce(anchors, []), metadata := coalesce(metadata, MAP {{}})
        ))
        FROM {part_rows([part], "parse_data")} JOIN {wanted} USING (url, parsed_at)
        LEFT JOIN (
            SELECT number, list(anchor) AS anchors FROM reading_anchors WHERE part = {position} GROUP BY ALL
        ) USING (number)
    """).fetchall()
    for fingerprint, seed, encoded in rows:
        page = _decode_page(encoded)
        if page.url in texts:  # a merged part may hold one parse twice
            page.text = texts.pop(page.url)
            page.anchors.sort()
            if seed:
                page.seed_metadata = {name: str(value) for name, value in msgspec.json.decode(seed).items()}
            yield page, fingerprint
