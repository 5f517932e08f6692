"""The work for `generate` that reads a whole crawldb: the check for traps, and the shortlist.

In a large crawl it is done only after enough has changed, and by the step that made the change.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from crawler import clock
from crawler.config import Config
from crawler.steps.shortlist import update_shortlist
from crawler.steps.traps import mark_traps
from crawler.store.crawldb import EXCLUDED, PAGES, URLS, CrawlDb
from crawler.store.segment import parts_of, segments_in
from crawler.store.shortlist import LastTrapCheck
from crawler.store.sql import drop_temp_tables, value

#: Up to this many URLs, every `generate` checks. It is not PARTITION_SIZE, which must change no result.
_ALWAYS_CHECKED = 2_000_000
_UPDATES_BETWEEN_CHECKS = 10


@contextmanager
def with_upkeep(db: CrawlDb, config: Config) -> Iterator[None]:
    """Prepare for `generate` after the block, which must commit. An interruption then loses none of its work.

    A small change to a crawldb that has no shortlist, such as one that only `crawl` uses, prepares nothing.
    """
    before, had_shortlist = dict(db.manifest.tables), db.manifest.shortlist is not None
    yield
    manifest, size, changes = db.manifest, db.size(URLS), db.count_changes(before)
    if not changes or not (db.is_large(config["PARTITION_SIZE"]) or size > _ALWAYS_CHECKED):
        return
    last, is_big_change = manifest.last_trap_check, changes > size // 20
    prepared = (manifest.shortlist, last)
    drop_temp_tables(db.sql)
    if last and before.get(PAGES.name) != manifest.tables.get(PAGES.name):
        manifest.last_trap_check = replace(last, updates=last.updates + 1)
    if (last or is_big_change) and size > _ALWAYS_CHECKED:
        check_for_traps(db, db.path / last.segments if last else db.crawl.segments, config)
    if (had_shortlist or is_big_change) and not manifest.scores_stale:
        update_shortlist(db, config, clock.now())
    if prepared != (manifest.shortlist, manifest.last_trap_check):
        db.commit()


def check_for_traps(db: CrawlDb, segments: Path, config: Config, *, at_end: bool = False) -> bool:
    """Run `mark_traps` if it is time to, and return whether it changed anything. The caller commits.

    `at_end` means that nothing is due. Any change is then enough, if the check could release some URLs.
    """
    last, urls, pages = db.manifest.last_trap_check, db.size(URLS), db.size(PAGES)
    settings = repr([config[name] for name in ("TRAP_PATIENCE", "TRAP_EXEMPT", "HOST_PAGE_BUDGET")])
    new = LastTrapCheck(db.segment_key(segments), settings + db.manifest.policy, urls, pages)
    if urls <= _ALWAYS_CHECKED:
        is_time, db.manifest.last_trap_check = not at_end, None
    elif not last or last.inputs != new.inputs or (pages and last.segments != new.segments):
        is_time = True
    elif at_end:
        held = f"SELECT count(*) FROM {db.layers(EXCLUDED)} WHERE cause IN ('trap', 'budget')"
        is_time = last != new and value(db.sql, held) > 0
    else:
        is_time = (
            last.updates >= _UPDATES_BETWEEN_CHECKS
            or abs(urls - last.urls) > urls // 5
            or abs(pages - last.pages) > urls // 100
        )
        db.manifest.last_trap_check = replace(last, segments=new.segments)
    if is_time and urls > _ALWAYS_CHECKED:
        db.manifest.last_trap_check = new
    return is_time and mark_traps(db, parts_of(segments_in(segments)), config).changed
