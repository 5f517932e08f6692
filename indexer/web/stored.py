"""Read a hit's response and inlinks from the crawl's folder. `None` means that it has none."""

from dataclasses import dataclass
from typing import Any

from crawler.config import Config
from crawler.records import Content
from crawler.store.crawldb import CrawlDb
from crawler.store.layout import CrawlDir
from crawler.store.linkdb import LinkDb
from crawler.store.part_reader import read_content
from crawler.store.segment import define_part_views, parts_of, segments_in
from crawler.store.sql import connect, literal, literals, rows, value
from indexer.document import Document

_SHOWN_INLINKS = 500


@dataclass(frozen=True, slots=True)
class Inlinks:
    pages: int
    #: The first few, each with its `source` and that page's `anchors`.
    shown: list[dict[str, Any]]


def read_response(crawl: CrawlDir, config: Config, document: Document) -> Content | None:
    parts = parts_of(segments_in(crawl.segments))
    with connect(config) as sql:
        if content := read_content(sql, parts, document.url, document.tstamp):
            return content
        # A document is not sent again for a new fetch of the same bytes, and the old fetch may be reclaimed.
        define_part_views(sql, parts)
        again = value(
            sql,
            f"""SELECT max(fetched_at) FROM crawl_fetch WHERE warc_length > 0 AND digest != ''
            AND (url, digest, access) = ({literals([document.url, document.digest, document.access])})""",
        )
        return read_content(sql, parts, document.url, again) if again else None


def read_inlinks(
    crawl: CrawlDir, config: Config, document: Document, labels: frozenset[str]
) -> Inlinks | None:
    if not (CrawlDb.exists(crawl.crawldb) and LinkDb.exists(crawl.linkdb)):
        return None
    held = literals(["", *labels])
    with connect(config) as sql:
        CrawlDb(crawl.crawldb, sql)
        LinkDb(crawl.linkdb, sql)
        found = rows(
            sql,
            f"""
            SELECT
                source,
                coalesce(list(DISTINCT anchor ORDER BY anchor) FILTER (anchor != ''), []) AS anchors,
                count(*) OVER () AS pages
            FROM linkdb
            SEMI JOIN (FROM pages WHERE access IN ({held}) AND NOT noindex) ON url = source
            WHERE target = {literal(document.url)}
            GROUP BY source ORDER BY source LIMIT {_SHOWN_INLINKS}
            """,
        )
    return Inlinks(found[0]["pages"], found) if found else None
