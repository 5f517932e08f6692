"""Report what is missing or damaged in a crawl."""

from collections.abc import Iterator

from crawler.reports.wording import counted
from crawler.steps.missing_content import pages_without_content
from crawler.store.crawldb import CrawlDb
from crawler.store.integrity import check_database, check_segments
from crawler.store.layout import CrawlDir
from crawler.store.segment import parts_of, segments_in
from crawler.store.sql import Connection

_EXAMPLES = 3


def damaged_files(sql: Connection, crawl: CrawlDir) -> Iterator[str]:
    yield from check_database(sql, crawl.crawldb)
    yield from check_database(sql, crawl.linkdb)
    yield from check_segments(sql, crawl.segments)


def lost_content(db: CrawlDb, crawl: CrawlDir) -> Iterator[str]:
    """Yield a message if the crawldb points to content that is in no segment."""
    if (lost := pages_without_content(db, parts_of(segments_in(crawl.segments)))).rows:
        pages = sample(db.sql, lost, "page")
        # With the same -topN, each refresh would choose the same best pages.
        top_n = " and a -topN large enough for all pages" if db.manifest.run and db.manifest.run.top_n else ""
        yield f"No segment has the content of {pages}. Restore the segments, or crawl with --refresh{top_n}."


def sample(sql: Connection, urls: str, noun: str) -> str:
    """Describe a non-empty relation by its number of rows and its first few URLs."""
    found = sql.execute(f"SELECT url, count(*) OVER () FROM {urls} ORDER BY url LIMIT {_EXAMPLES}").fetchall()
    count = found[0][1]
    names = [url for url, _ in found] + ["..."] * (count > len(found))
    return f"{counted(count, noun)} ({', '.join(names)})"
