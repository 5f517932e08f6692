"""Find the pages whose content went with a segment that someone deleted."""

from collections.abc import Sequence

from crawler.store.crawldb import CrawlDb
from crawler.store.segment import Part, define_part_views
from crawler.store.sql import hold


def hold_lost(db: CrawlDb, parts: Sequence[Part]) -> int:
    """Fill the table `lost(url)` with the pages whose content none of the parts holds, and count them."""
    define_part_views(db.sql, parts)
    lost = "SELECT url FROM crawldb ANTI JOIN parse_data USING (url, parsed_at) WHERE parsed_at IS NOT NULL"
    return hold(db.sql, "lost", lost)
