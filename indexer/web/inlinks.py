"""Read a hit's inlinks from the crawl's folder."""

from dataclasses import dataclass
from typing import Any

from crawler.config import Config
from crawler.store.crawldb import CrawlDb
from crawler.store.layout import CrawlDir
from crawler.store.linkdb import LinkDb
from crawler.store.sql import connect, literal, literals, rows
from indexer.document import Document, document_id
from indexer.labels import allows
from indexer.search import Searcher

_SHOWN_INLINKS = 500
_CHECKED_INLINKS = 5_000


@dataclass(frozen=True, slots=True)
class Inlinks:
    pages: int
    #: The first few, each with its `source` and that page's `anchors`.
    shown: list[dict[str, Any]]


def read_inlinks(
    crawl: CrawlDir, config: Config, searcher: Searcher, document: Document, labels: frozenset[str]
) -> Inlinks | None:
    """A linking page must be visible in both the index and the crawldb, since either may be out of date.

    Links to the page's duplicates, and to URLs that redirect to it, count too. `None` means no links.
    """
    if not (CrawlDb.exists(crawl.crawldb) and LinkDb.exists(crawl.linkdb)):
        return None
    with connect(config) as sql:
        CrawlDb(crawl.crawldb, sql)
        LinkDb(crawl.linkdb, sql)
        found = rows(
            sql,
            f"""
            SELECT
                source, coalesce(list(DISTINCT anchor ORDER BY anchor) FILTER (anchor != ''), []) AS anchors
            FROM linkdb
            SEMI JOIN (FROM crawldb WHERE {allows(labels, "[access]")} AND NOT noindex) ON url = source
            WHERE target IN ({literals([document.url, *document.aliases])})
            AND source != {literal(document.url)}
            GROUP BY source ORDER BY source LIMIT {_CHECKED_INLINKS}
            """,
        )
    by_id = {document_id(document.crawl, row["source"]): row for row in found}
    indexed = searcher.visible_ids(by_id, labels=labels)
    shown = [row for id, row in by_id.items() if id in indexed]
    pages = max(len(shown), document.inlinks) if len(found) == _CHECKED_INLINKS else len(shown)
    return Inlinks(pages, shown[:_SHOWN_INLINKS]) if shown else None
