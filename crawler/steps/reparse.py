"""Parse stored responses again when the parsers, or the rules for their site, have changed.

Each part is replaced in one step and then applied like any other, so an interrupted job loses at most a part.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from time import monotonic

from crawler.config import Config
from crawler.parsers.keys import ParserKeys
from crawler.steps.invertlinks import invertlinks
from crawler.steps.parse import PartParser, retire_replaced
from crawler.steps.scoring import rescore
from crawler.steps.updatedb import updatedb
from crawler.store.crawldb import CrawlDb
from crawler.store.files import locked
from crawler.store.linkdb import LinkDb
from crawler.store.segment import Part, Segment, part_rows, parts_of, segments_in
from crawler.store.sql import TempTable, connect, literal, map_urls, temp_table

logger = logging.getLogger(__name__)

_PROGRESS_SECONDS = 10
_UNFINISHED = "unfinished"


def needs_reparse(db: CrawlDb, config: Config) -> bool:
    """Tell whether `reparse_outdated` has work to do. This takes no lock."""
    keys = ParserKeys(config)
    if db.manifest.parsers == keys.fingerprint:
        return False
    parts = parts_of(_applied(db, segments_in(db.crawl.segments)))
    return db.manifest.parsers == _UNFINISHED or _outdated(db, parts, keys).rows > 0


def reparse_outdated(db: CrawlDb, config: Config) -> None:
    """Bring the crawl's pages up to date, with their scores and links, and commit."""
    keys = ParserKeys(config)
    if db.manifest.parsers == keys.fingerprint:
        return
    everything = segments_in(db.crawl.segments)
    if segments := _applied(db, everything):
        was_interrupted, db.manifest.parsers = db.manifest.parsers == _UNFINISHED, _UNFINISHED
        db.commit()
        for segment in segments if was_interrupted else ():
            if any(part.name not in db.manifest.parts for part in segment.parts()):
                with locked(segment.path):
                    retire_replaced(segment)
                    _apply(db, segment, config)
        if (outdated := _outdated(db, parts_of(segments), keys)).rows:
            asyncio.run(_reparse(db, segments, outdated, config))
        if outdated.rows or was_interrupted:
            _update_links(db, segments, config)
    db.manifest.parsers = keys.fingerprint if len(segments) == len(everything) else ""
    db.commit()


def _applied(db: CrawlDb, segments: Sequence[Segment]) -> list[Segment]:
    """Return the segments whose fetches are all in the crawldb. The others are still another step's work."""
    known = {name.partition("_")[0] for name in db.manifest.parts}
    return [it for it in segments if all(part.name.partition("_")[0] in known for part in it.parts())]


def _outdated(db: CrawlDb, parts: Sequence[Part], keys: ParserKeys) -> TempTable:
    """Return the current records that have a stored response, and another key or an unread scan."""
    parses = f"SELECT url, parsed_at, part, parser_key FROM {part_rows(parts, 'parse_data')}"
    expected = literal(keys.common)
    if not keys.common:
        wanted = map_urls(
            db.sql,
            "parser_keys",
            "wanted",
            f"SELECT url FROM ({parses})",
            lambda urls: {url: keys.key_for(url) for url in urls},
        )
        parses, expected = f"{parses} JOIN {wanted} USING (url)", "wanted"
    parses += f" WHERE parser_key IS DISTINCT FROM {expected}"
    if keys.ocr:
        parses += " OR starts_with(problem, 'scanned')"
    stored = f"(FROM {part_rows(parts, 'crawl_fetch')} WHERE warc_length > 0)"
    return temp_table(
        db.sql,
        "outdated_parses",
        f"""
        FROM ({parses}) SEMI JOIN pages USING (url, parsed_at) SEMI JOIN {stored} USING (url, parsed_at, part)
        ORDER BY part
        """,
    )


async def _reparse(db: CrawlDb, segments: Sequence[Segment], outdated: TempTable, config: Config) -> None:
    logger.warning(
        "Stored pages to parse again, since the parsers or SITE_RULES changed: %s.", f"{outdated.rows:,}"
    )
    names = {name for (name,) in db.sql.execute(f"SELECT DISTINCT part FROM {outdated}").fetchall()}
    by_segment: dict[Path, list[Part]] = defaultdict(list)
    for part in parts_of(segments):
        if part.name in names:
            by_segment[part.segment].append(part)
    parser, reported_at = PartParser(db.sql, config), monotonic()
    try:
        for path, parts in by_segment.items():
            with locked(path):
                for part in parts:
                    keys = f"SELECT url, parsed_at FROM {outdated} WHERE part = {literal(part.name)}"
                    await parser.reparse(part, only=set(db.sql.execute(keys).fetchall()))
                    if monotonic() - reported_at > _PROGRESS_SECONDS:
                        logger.warning("Parsed %s of %s.", f"{parser.parsed:,}", f"{outdated.rows:,}")
                        reported_at = monotonic()
                _apply(db, Segment(path), config)
    finally:
        await parser.close()
    if parser.edited:
        logger.warning(
            "Pages that keep their title or text until they next change, since an item pipeline may have "
            "edited it: %s.",
            f"{parser.edited:,}",
        )


def _apply(db: CrawlDb, segment: Segment, config: Config) -> None:
    updatedb(db, segment, config, defer_scores=bool(segment.manifest.run))
    db.commit()
    segment.sweep()


def _update_links(db: CrawlDb, segments: Sequence[Segment], config: Config) -> None:
    if db.manifest.scores_stale:
        rescore(db, config)
    if LinkDb.exists(db.crawl.linkdb):
        with connect(config) as sql, LinkDb.writing(db.crawl.linkdb, sql) as linkdb:
            invertlinks(linkdb, segments, config)
