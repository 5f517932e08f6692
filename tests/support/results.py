"""Read what a crawl left behind, without the cost of starting a program."""

from contextlib import closing
from urllib.parse import urlsplit

from crawler.config.load import load_config
from crawler.store.crawldb import CrawlDb
from crawler.store.sql import connect, rows
from indexer.backends import open_backend


def path_of(url):
    parts = urlsplit(url)
    return parts.path + (f"?{parts.query}" if parts.query else "")


def crawldb_of(crawl, key=path_of):
    """Return the crawldb's rows by path."""
    with connect(load_config()) as sql:
        CrawlDb(crawl / "crawldb", sql)
        return {key(row["url"]): row for row in rows(sql, "FROM crawldb")}


def documents_of(crawl, key=path_of):
    """Return the embedded index's documents by path."""
    with closing(open_backend(crawl / "index", load_config())) as backend:
        return {key(document.url): document for document in backend.documents()}


def essence_of(crawl):
    """What two crawls of one site must agree on, however they came about."""
    states = {
        url: (row["status"], row["depth"], row["score"], row["digest"])
        for url, row in crawldb_of(crawl, key=str).items()
    }
    documents = {
        url: (document.title, document.content, document.anchor, document.boost)
        for url, document in documents_of(crawl, key=str).items()
    }
    return states, documents
