"""The crawldb, linkdb and segments that a step's arguments name."""

from pathlib import Path

from crawler.store.layout import CrawlDir


def crawldb_at(path: Path) -> Path:
    """Where a crawldb is asked for, the folder of its crawl will do."""
    inner = CrawlDir(path).crawldb
    return inner if inner.is_dir() else path


def linkdb_at(path: Path) -> Path:
    inner = CrawlDir(path).linkdb
    return inner if inner.is_dir() else path
