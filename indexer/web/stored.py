"""Read the crawl's folder on a visitor's behalf. Where there is no such folder, the answer is `None`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from crawler.config import Config
from crawler.records import Content
from crawler.store.crawldb import CrawlDb
from crawler.store.layout import CrawlDir
from crawler.store.linkdb import LinkDb
from crawler.store.part_reader import read_content
from crawler.store.segment import parts_of, segments_in
from crawler.store.sql import Connection, connect, hold, literal, literals, rows
from indexer.document import Document

_SHOWN_INLINKS = 500


@dataclass(frozen=True, slots=True)
class Inlinks:
    pages: int
    #: The first few, each with its `source` and that page's `anchors`.
    shown: list[dict[str, Any]]


@contextmanager
def open_crawl(crawl: CrawlDir, config: Config, labels: frozenset[str]) -> Iterator[Connection]:
    """Define the crawldb's views, `visible` with the rows that these labels may see, and `hidden_origins`.

    Only content carries a label. A URL that has none yet is hidden if it is on a site with hidden pages, or
    was found on one: its address alone can tell a secret.
    """
    with connect(config) as sql:
        CrawlDb(crawl.crawldb, sql)
        held = literals(["", *labels])
        sql.execute("CREATE MACRO origin(url) AS regexp_extract(url, '^[^/]*//[^/]*')")
        hold(sql, "hidden_origins", f"SELECT DISTINCT origin(url) FROM pages WHERE access NOT IN ({held})")
        sql.execute(f"""
            CREATE TEMP VIEW visible AS FROM crawldb
            WHERE coalesce(access, '') IN ({held}) AND (
                parsed_at IS NOT NULL
                OR origin(url) NOT IN (FROM hidden_origins)
                AND origin(coalesce(via, url)) NOT IN (FROM hidden_origins)
            )
        """)
        yield sql


def read_response(crawl: CrawlDir, config: Config, document: Document) -> Content | None:
    segments = segments_in(crawl.segments)
    # After a merge of segments, the one that the document names is gone.
    named = [segment for segment in segments if segment.name == document.segment]
    with connect(config) as sql:
        return read_content(sql, parts_of(named or segments), document.url, document.tstamp)


def read_inlinks(
    crawl: CrawlDir, config: Config, document: Document, labels: frozenset[str]
) -> Inlinks | None:
    if not (CrawlDb.exists(crawl.crawldb) and LinkDb.exists(crawl.linkdb)):
        return None
    with open_crawl(crawl, config, labels) as sql:
        LinkDb(crawl.linkdb, sql)
        found = rows(
            sql,
            f"""
            SELECT
                source,
                coalesce(list(DISTINCT anchor ORDER BY anchor) FILTER (anchor != ''), []) AS anchors,
                count(*) OVER () AS pages
            FROM linkdb SEMI JOIN visible ON visible.url = source
            WHERE target = {literal(document.url)}
            GROUP BY source ORDER BY source LIMIT {_SHOWN_INLINKS}
            """,
        )
    return Inlinks(found[0]["pages"], found) if found else None
