"""What a sync reads: a crawldb, perhaps a linkdb, and segments."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from crawler.store.crawldb import CrawlDb
from crawler.store.database import Database, DatabaseManifest
from crawler.store.files import read_manifest
from crawler.store.layout import CrawlDir
from crawler.store.linkdb import LinkDb
from crawler.store.segment import Part, Segment, parts_of, segments_in
from crawler.store.sql import Connection


@dataclass(frozen=True, slots=True)
class Source:
    crawldb: CrawlDb
    linkdb: LinkDb
    parts: Sequence[Part]
    #: No segment is read, by choice, so that a sync can only delete.
    only_deletes: bool = False

    @classmethod
    def open(
        cls,
        sql: Connection,
        crawl: CrawlDir,
        *,
        crawldb: Path | None = None,
        linkdb: Path | None = None,
        segments: Sequence[Segment] | None = None,
    ) -> Self:
        """Define the views on `sql`. What is not named is the crawl's own, whose linkdb may be missing."""
        # The parts are listed last, so that a running crawl has committed all that the crawldb points to.
        return cls(
            CrawlDb(crawldb or crawl.crawldb, sql),
            LinkDb(linkdb or crawl.linkdb, sql, create=linkdb is None),
            parts_of(segments_in(crawl.segments) if segments is None else segments),
            only_deletes=segments == [],
        )

    @property
    def is_outdated(self) -> bool:
        return any(version_of(db.path) != db.manifest.version for db in (self.crawldb, self.linkdb))

    @property
    def is_unfinished(self) -> bool:
        """Tell whether a crawl is running, or was interrupted."""
        run = self.crawldb.manifest.run
        return run is not None and not run.finished_at


def version_of(database: Path) -> int:
    """Return how often a crawldb or linkdb was committed, which is 0 if it does not exist."""
    manifest = database / "manifest.json"
    return read_manifest(manifest, DatabaseManifest).version if Database.exists(database) else 0
