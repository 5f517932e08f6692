"""Read chosen pages from the segments, one part at a time, so that memory stays flat."""

from collections.abc import Iterator, Mapping

import msgspec

from crawler.store.segment import Part, part_rows
from crawler.store.sql import Connection, in_order, temp_table
from indexer.documents.page import Page

#: The columns of the visited pages that `read_pages` needs.
FROM_VISITED = """
    part, url, parsed_at, fetched_at, segment, digest, size, last_modified, access, score, metadata AS seed
"""

_decode_page = msgspec.json.Decoder(Page).decode
# A part that an older version wrote has no sections.
_SECTIONS = ", ".join(
    f"section_{name} := coalesce(section_{name}, [])" for name in ("starts", "levels", "titles", "anchors")
)


def pages_to_read(chosen: str, visited: str) -> str:
    """Return a query of pages, from one of `url`, `number`, `inlinks`, `fingerprint` and `context`."""
    return f"""
        SELECT {FROM_VISITED}, number, inlinks, fingerprint, context
        FROM (SELECT url, number, inlinks, fingerprint, context FROM ({chosen})) JOIN {visited} USING (url)
        WHERE part IS NOT NULL
    """


def anchors_by_part(pages: str, anchors: str) -> str:
    return (
        f"SELECT part, number, anchor FROM {anchors} JOIN (SELECT number, part FROM ({pages})) USING (number)"
    )


def read_pages(
    sql: Connection, pages: str, anchors: str, parts: Mapping[int, Part]
) -> Iterator[tuple[Page, str]]:
    """Yield each page with its fingerprint. The queries are from `pages_to_read` and `anchors_by_part`."""
    with in_order(sql):  # so that a part's rows lie together
        pages = temp_table(sql, "pages_to_read", f"FROM ({pages}) ORDER BY part")
        anchors = temp_table(sql, "anchors_to_read", f"FROM ({anchors}) ORDER BY part")
    for (position,) in sql.execute(f"SELECT DISTINCT part FROM {pages} ORDER BY part").fetchall():
        in_part = f"WHERE part = {position}"
        yield from _read_part(sql, parts[position], f"FROM {pages} {in_part}", f"FROM {anchors} {in_part}")
    sql.execute(f"DROP TABLE {pages}; DROP TABLE {anchors}")


def _read_part(sql: Connection, part: Part, pages: str, anchors: str) -> Iterator[tuple[Page, str]]:
    """Each cell is slow to fetch into Python, so all fields but the text come as one JSON cell."""
    wanted = f"({pages}) AS wanted"
    stored = f"{part_rows([part], 'parse_text')} SEMI JOIN {wanted} USING (url, parsed_at)"
    found = sql.execute(f"SELECT url, text, coalesce(aside, '') FROM {stored}").fetchall()
    texts = {url: (text, aside) for url, text, aside in found}
    rows = sql.execute(f"""
        SELECT fingerprint, seed, context, to_json(struct_pack(
            url, fetched_at, segment, digest, size, last_modified := coalesce(last_modified, ''), access,
            score := score::DOUBLE, problem, inlinks, title, content_type, language, date, noarchive,
            headings, anchors := coalesce(anchors, []), metadata := coalesce(metadata, MAP {{}}),
            is_listing := coalesce(is_listing, false), edited := coalesce(edited, []), {_SECTIONS}
        ))
        FROM {part_rows([part], "parse_data")} JOIN {wanted} USING (url, parsed_at)
        LEFT JOIN (SELECT number, list(anchor) AS anchors {anchors} GROUP BY ALL) USING (number)
    """).fetchall()
    for fingerprint, seed, context, encoded in rows:
        page = _decode_page(encoded)
        if page.url in texts:  # a merged part may hold one parse twice
            page.text, page.aside = texts.pop(page.url)
            page.anchors.sort()
            if context:
                for name, value in msgspec.json.decode(context).items():
                    setattr(page, name, value)
            if seed:
                page.seed_metadata = {name: str(value) for name, value in msgspec.json.decode(seed).items()}
            yield page, fingerprint
