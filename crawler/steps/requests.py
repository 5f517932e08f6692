"""Serve the requests of `recrawl` and `remove`, in whichever process holds the crawldb's lock."""

import time
from collections.abc import Container

from crawler.config import Config
from crawler.errors import CobnutError
from crawler.steps.apply_settings import changing_crawldb
from crawler.steps.invertlinks import invertlinks
from crawler.steps.purge import purge
from crawler.steps.updatedb import updatedb
from crawler.store.crawldb import CrawlDb
from crawler.store.files import is_locked
from crawler.store.layout import CrawlDir
from crawler.store.linkdb import LinkDb
from crawler.store.requests import APPLY, PURGE, add_request, close_requests, open_requests
from crawler.store.segment import Segment
from crawler.store.sql import connect

_POLL = 0.05


def request_and_wait(crawl: CrawlDir, config: Config, kind: str, subject: str = "") -> None:
    """Return once the request is served: by a running crawl or, if the crawldb is free, by this process."""
    subject = add_request(crawl, kind, subject)
    while subject in open_requests(crawl, kind):
        if is_locked(crawl.crawldb):
            time.sleep(_POLL)
            continue
        try:
            with changing_crawldb(crawl.crawldb, config) as db:
                serve_requests(db, config)
        except CobnutError:
            if not is_locked(crawl.crawldb):  # Otherwise another process took the lock first.
                raise


def serve_requests(db: CrawlDb, config: Config, *, in_use: Container[str] = ()) -> None:
    """`in_use` names the segments that are being fetched into."""
    crawl = db.crawl
    names, purges = open_requests(crawl, APPLY), open_requests(crawl, PURGE)
    if not names and not purges:
        return
    segments = [Segment(crawl.segments / name) for name in names if Segment.exists(crawl.segments / name)]
    for segment in segments:
        updatedb(db, segment, config, defer_scores=True)
        db.commit()
    with connect(config) as sql, LinkDb.writing(crawl.linkdb, sql, create=True) as linkdb:
        invertlinks(linkdb, segments, config)
        if purges:
            purge(db, linkdb, in_use=in_use)
    close_requests(crawl, APPLY, names)
    close_requests(crawl, PURGE, purges)
