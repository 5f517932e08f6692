"""Update an index from a crawl: once, as a dry run, or continuously. `index` and `clean` call these."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from crawler.config import Config
from crawler.errors import CobnutError
from crawler.steps import refilter
from crawler.steps.apply_settings import configured_labels
from crawler.steps.reparse import needs_reparse, reparse_outdated
from crawler.store.commits import watch_commits
from crawler.store.crawldb import CrawlDb
from crawler.store.layout import CrawlDir
from crawler.store.segment import Segment
from crawler.store.sql import Connection, connect
from crawler.urls.policy import UrlPolicy
from crawler.urls.rules import choose_rules
from indexer.sync.plan import Change, Plan
from indexer.sync.report import SyncReport
from indexer.sync.run import dry_run, sync
from indexer.sync.source import Source, require_steps, skipped_steps
from indexer.sync.target import Target, open_target

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class SyncPaths:
    """What to sync. None stands for the crawl's own. With `segments=[]` a sync only deletes, like `clean`."""

    crawl: CrawlDir
    index: Path | None = None
    crawldb: Path | None = None
    linkdb: Path | None = None
    segments: list[Segment] | None = None

    def source(self, sql: Connection) -> Source:
        return Source.open(sql, self.crawl, crawldb=self.crawldb, linkdb=self.linkdb, segments=self.segments)

    def target(self, config: Config) -> AbstractContextManager[Target]:
        return open_target(self.crawl, config, self.index)


def update_index(
    paths: SyncPaths, config: Config, *, filter_file: Path | None = None, rebuild: bool = False
) -> SyncReport:
    """Sync once. `filter_file` replaces the crawl's URL rules, for later runs too."""
    with paths.target(config) as target, connect(config) as sql:
        source = _checked_source(paths, target, sql)
        rules = choose_rules(source.crawldb.manifest.rules, filter_file=filter_file, config=config)
        _check_server(target, config)
        with target.lock():
            db, warnings = source.crawldb, []
            has_new_labels = db.set_labels(configured_labels(config))
            if has_new_labels or UrlPolicy(rules, config).fingerprint != db.manifest.policy:
                warnings = _apply_rules(db.path, filter_file, config)
            warnings += _reparse(paths, source, config)
            # Another sync may have sent a newer state while we waited for the lock. Do not undo it.
            source = paths.source(sql) if source.is_outdated else source
            report = sync(source, target, config, rebuild=rebuild, midway=source.is_unfinished)
        report.remarks += warnings + skipped_steps(source)
    if not report.indexed and not report.pending and not source.only_deletes:
        report.attention.append("The index has no page of this crawl. `cobnut status` shows what happened.")
    return report


def preview_update(
    paths: SyncPaths, config: Config, *, filter_file: Path | None = None, rebuild: bool = False
) -> Iterator[Change]:
    """Yield the changes that `update_index` would make, and write nothing."""
    with paths.target(config) as target, connect(config) as sql:
        source = _checked_source(paths, target, sql)
        rules = choose_rules(source.crawldb.manifest.rules, filter_file=filter_file, config=config)
        if _may_reparse(paths, source) and needs_reparse(source.crawldb, config):
            logger.warning("The parsers or SITE_RULES changed. A dry run does not parse the pages again.")
        refilter.preview(source.crawldb, rules, config)
        with Plan(source, target, config, midway=source.is_unfinished, previewed=True) as plan:
            plan.work_out(afresh=rebuild)
            dry_run(plan)
            yield from plan.changes()


def watch_crawl(paths: SyncPaths, config: Config) -> Iterator[SyncReport]:
    """Sync after each commit of a running crawl, and yield the report. This never ends."""
    with paths.target(config) as target:
        _check_server(target, config)
        for _ in watch_commits(paths.crawldb or paths.crawl.crawldb, paths.linkdb or paths.crawl.linkdb):
            with target.lock(), connect(config) as sql:
                source = paths.source(sql)
                report = sync(source, target, config, midway=source.is_unfinished)
            yield report


def _checked_source(paths: SyncPaths, target: Target, sql: Connection) -> Source:
    if paths.segments == []:
        target.backend.describe()  # Raises for a missing or damaged index, which a sync would replace.
    source = paths.source(sql)
    require_steps(source, paths.segments or ())
    return source


def _check_server(target: Target, config: Config) -> None:
    """Fail at once on a wrong address. A sync would wait for the server to come back."""
    if config["INDEX_URL"]:
        target.backend.check()


def _may_reparse(paths: SyncPaths, source: Source) -> bool:
    """A user who names the segments runs the steps one by one, `parse` among them."""
    return paths.segments is None and source.crawldb.crawl.path == paths.crawl.path.resolve()


def _reparse(paths: SyncPaths, source: Source, config: Config) -> list[str]:
    """Parse outdated pages again. Return a warning if the crawldb is locked or read-only."""
    if not _may_reparse(paths, source) or not needs_reparse(source.crawldb, config):
        return []
    is_writer = False
    try:
        with connect(config) as sql, CrawlDb.writing(source.crawldb.path, sql) as db:
            is_writer = True
            reparse_outdated(db, config)
    except (CobnutError, OSError) as error:
        if is_writer:
            raise
        return [f"The parsers or SITE_RULES have changed, but the pages cannot be parsed again now. {error}"]
    return []


def _apply_rules(crawldb: Path, filter_file: Path | None, config: Config) -> list[str]:
    """Record the current URL rules and labels. Return a warning if the crawldb is locked or read-only."""
    is_writer = False
    try:
        with connect(config) as sql, CrawlDb.writing(crawldb, sql) as db:
            is_writer = True
            rules = choose_rules(db.manifest.rules, filter_file=filter_file, config=config)
            refilter.apply_rules(db, rules, config)
            db.set_labels(configured_labels(config))
            db.commit()
    except (CobnutError, PermissionError) as error:
        if is_writer or filter_file:
            raise
        return [f"The URL rules or the logins have changed, but the crawldb cannot record that now. {error}"]
    return []
