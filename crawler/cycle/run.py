"""One run of `crawl`: begin or resume it, plan its fetching, and finish with links, scores and the index."""

import logging
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Self

from crawler import clock
from crawler.config import Config
from crawler.config.plugins import build
from crawler.cycle.indexing import IndexerProtocol, IndexReport, MidwayIndexer
from crawler.cycle.plans import LevelPlan, StreamPlan
from crawler.cycle.summary import Summary, summarize
from crawler.errors import InputError
from crawler.frontier.feeder import FetchPlan
from crawler.seeds.reader import Seed, read_seeds
from crawler.steps.apply_settings import configured_labels
from crawler.steps.compact import compact
from crawler.steps.discover import HOST
from crawler.steps.due import due_condition
from crawler.steps.inject import inject
from crawler.steps.invertlinks import invertlinks
from crawler.steps.purge import purge
from crawler.steps.refilter import apply_rules
from crawler.steps.reparse import reparse_outdated
from crawler.steps.requests import serve_requests
from crawler.steps.schedule import shorten_intervals
from crawler.steps.scoring import rescore
from crawler.steps.seed_lists import accepted_seeds
from crawler.steps.updatedb import updatedb
from crawler.store.choices import is_another_users, read_choices, surviving_id, surviving_rules, write_choices
from crawler.store.crawldb import RUNS, URLS, CrawlDb
from crawler.store.layout import CrawlDir
from crawler.store.linkdb import LinkDb
from crawler.store.remembered import remember_run, remember_step
from crawler.store.runs import NO_LIMIT, RunRecord
from crawler.store.segment import segments_in
from crawler.store.sql import connect, drop_temp_tables, temp_table_from_lists, value
from crawler.urls.normalize import Normalizer
from crawler.urls.parts import host_of
from crawler.urls.policy import UrlPolicy
from crawler.urls.rules import Rules, Scope, choose_rules, spans_the_web

logger = logging.getLogger(__name__)

#: The default depth of a whole-web crawl, and of one with topN.
LIMITED_DEPTH = 5
#: In a crawl with no depth limit, the depth of a page known only from the index, until a link is found.
_UNLINKED_DEPTH = 100
_RESUME_REFRESH_WITHIN = clock.DAY // 2
_POLITENESS = ("DOWNLOAD_DELAY", "ROBOTSTXT_OBEY")


@dataclass(frozen=True, slots=True)
class CrawlOptions:
    seeds: list[str]
    crawl: CrawlDir
    #: If depth or topN is not given, the remembered value is used.
    depth: int | None = None
    top_n: int = 0
    add_days: int = 0
    refresh: bool = False
    scope: Scope | None = None
    filter_file: Path | None = None
    #: The settings on the command line, for the crawl to remember.
    settings: Config = field(default_factory=dict)


class Run:
    def __init__(
        self, options: CrawlOptions, config: Config, db: CrawlDb, indexer: IndexerProtocol | None
    ) -> None:
        self._options, self._config, self._db, self._indexer = options, config, db, indexer
        self._crawl = options.crawl
        self._earlier = read_choices(options.crawl)
        self._was_another_users = is_another_users(options.crawl)

    @classmethod
    def begin(cls, options: CrawlOptions, config: Config, resources: ExitStack) -> Self:
        """Check all input before anything is written, take the lock, and inject."""
        crawl = options.crawl
        seeds = list(read_seeds(options.seeds, Normalizer.from_settings(config)))
        is_new = not CrawlDb.exists(crawl.crawldb)
        if is_new and not options.seeds:
            raise InputError(
                f"Give a seed: a URL, or a file or folder of URLs. {crawl.path} holds no crawl yet."
            )
        sql = resources.enter_context(connect(config))
        remembered = CrawlDb(crawl.crawldb, sql, create=True)
        rules = choose_rules(
            surviving_rules(crawl) if remembered.is_empty(URLS) else remembered.manifest.rules,
            seeds=(seed.url for seed in seeds),
            scope=options.scope,
            filter_file=options.filter_file,
            config=config,
        )
        if options.seeds:
            seeds = list(accepted_seeds(seeds, UrlPolicy(rules, config), logger.warning))
        indexer = build(config["INDEXER"], config) if config["INDEXER"] else None
        if indexer:
            indexer.check(crawl)

        db = resources.enter_context(CrawlDb.writing(crawl.crawldb, sql, create=True))
        run = cls(options, config, db, indexer)
        run._open(seeds, rules)
        return run

    @property
    def db(self) -> CrawlDb:
        return self._db

    @property
    def record(self) -> RunRecord:
        return self._record

    @property
    def indexes_early(self) -> bool:
        return self._record.is_first and isinstance(self._indexer, MidwayIndexer)

    def plan(self) -> FetchPlan:
        options, record = self._options, self._record
        due = due_condition(self._db, self._config, add_days=options.add_days, run=record)
        due = f"run IS DISTINCT FROM {record.started_at} AND ({record.refresh} OR {due})"
        common = (self._db, record, self._crawl.segments, self._config, record.depth, due)
        return LevelPlan(*common, record.top_n) if record.top_n else StreamPlan(*common)

    def finish(self) -> Summary:
        db, record = self._db, self._record
        serve_requests(db, self._config)
        if db.manifest.scores_stale:
            with record.timing("score"):
                rescore(db, self._config)
            db.commit()
        drop_temp_tables(db.sql)
        with (
            record.timing("invertlinks"),
            connect(self._config) as sql,
            LinkDb.writing(self._crawl.linkdb, sql, create=True) as linkdb,
        ):
            invertlinks(linkdb, segments_in(self._crawl.segments), self._config)
        summary = summarize(db, record, self._config)
        drop_temp_tables(db.sql)
        with record.timing("index"):
            report = self._sync()
        with record.timing("compact"), LinkDb.writing(self._crawl.linkdb, db.sql) as linkdb:
            compact(db, linkdb, self._crawl, self._config, synced=report is not None)
            purge(db, linkdb)
        record.finished_at = clock.now()
        summary.conclude(report, record)
        totals = summary.totals(record)
        db.add(RUNS, "SELECT " + ", ".join(f"{number} AS {name}" for name, number in totals.items()))
        db.commit()
        if self._indexer:
            self._indexer.report_health(self._crawl)
        return summary

    def finish_early(self) -> Summary:
        self._apply_leftovers(self._record)
        return self.finish()

    def restore_settings(self) -> None:
        """Restore the earlier settings if a new one turns out to be wrong, so that later runs work."""
        if not self._was_another_users:
            choices = read_choices(self._crawl)
            choices.settings, choices.overridden = self._earlier.settings, self._earlier.overridden
            write_choices(self._crawl, choices)
            remember_step(self._crawl, self._config, with_logins=True)

    def _sync(self) -> IndexReport | None:
        if not self.indexes_early:
            return self._indexer.sync(self._crawl) if self._indexer else None
        # The index has only what this run sent early, some of which has since turned out to be copies or
        # error pages. Holding or counting their removal would make the result depend on timing.
        indexer = build(self._config["INDEXER"], {**self._config, "INDEX_CONFIRM_DELETES": True})
        report: IndexReport = indexer.sync(self._crawl)
        return replace(report, deleted=0)

    def _open(self, seeds: list[Seed], rules: Rules) -> None:
        db, manifest, options = self._db, self._db.manifest, self._options
        is_new = db.is_empty(URLS)
        self._warn_of_new_hosts(rules)
        manifest.id = (
            self._config["CRAWL_ID"]
            or manifest.id
            or surviving_id(self._crawl)
            or _id_for(self._crawl, rules)
        )
        db.set_fetch_intervals(self._config["FETCH_INTERVALS"])
        db.set_labels(configured_labels(self._config))
        apply_rules(db, rules, self._config)
        shorten_intervals(db, self._config)

        last = manifest.run
        resumes = last is not None and self._can_resume(last)
        depth, top_n = self._remember(last)
        depth = min(depth or (LIMITED_DEPTH if top_n or spans_the_web(rules) else NO_LIMIT), NO_LIMIT)
        if last and not last.finished_at and not (resumes and top_n):
            self._apply_leftovers(last)
        reparse_outdated(db, self._config)
        self._record = manifest.run = (
            last if last and resumes else RunRecord(clock.now(), refresh=options.refresh)
        )
        self._record.depth, self._record.top_n = depth, top_n

        inject(db, seeds, self._config)
        if is_new and self._indexer:
            urls = list(self._indexer.urls(self._crawl, manifest.id))
            self._record.is_first = not urls
            self._add_indexed_urls(urls, _UNLINKED_DEPTH if depth == NO_LIMIT else depth)
        db.commit()

    def _can_resume(self, last: RunRecord) -> bool:
        """Last night's interrupted refresh does not do for tonight's, since pages have changed meanwhile."""
        if last.finished_at or not self._options.refresh:
            return not last.finished_at
        stopped_at = value(self._db.sql, "SELECT max(attempted_at) FROM pages") or 0
        return last.refresh and clock.now() - max(stopped_at, last.started_at) < _RESUME_REFRESH_WITHIN

    def _remember(self, last: RunRecord | None) -> tuple[int, int]:
        """Store the user's choices, and return this run's depth and topN. 0 means the default."""
        options, choices = self._options, self._earlier
        # Cobnut 0.2.0 kept these two only with its last run.
        depth = choices.depth if choices.depth is not None else last.depth if last else 0
        top_n = choices.top_n if choices.top_n is not None else last.top_n if last else 0
        default_depth = LIMITED_DEPTH if top_n or spans_the_web(self._db.manifest.rules) else NO_LIMIT
        remember_run(
            self._crawl,
            self._config,
            options.settings,
            id=self._db.manifest.id,
            depth=options.depth
            if self._should_remember("-depth", options.depth, depth or default_depth)
            else depth,
            top_n=options.top_n
            if self._should_remember("-topN", options.top_n, top_n or NO_LIMIT)
            else top_n,
        )
        return options.depth or depth, options.top_n or top_n

    def _should_remember(self, option: str, given: int | None, usual: int) -> bool:
        """A quick run for a few seeds must not make later runs skip the rest of the crawl."""
        if given and given < usual and self._options.seeds and not self._db.is_empty(RUNS):
            logger.warning(
                "%s %d is for this run only. To lower it for later runs too, give it without seeds.",
                option,
                given,
            )
            return False
        return bool(given)

    def _warn_of_new_hosts(self, rules: Rules) -> None:
        """Politeness settings that suit the user's own servers may overload someone else's."""
        known = set(map(host_of, self._db.manifest.rules.roots))
        remembered = self._earlier.settings
        names = [name for name in _POLITENESS if name in remembered and name not in self._options.settings]
        if names and not known.issuperset(map(host_of, rules.roots)):
            values = ", ".join(f"{name}={self._config[name]}" for name in names)
            logger.warning("The new hosts are also crawled with the remembered %s.", values)

    def _apply_leftovers(self, interrupted: RunRecord) -> None:
        for segment in segments_in(self._crawl.segments):
            if segment.name in interrupted.levels:
                updatedb(self._db, segment, self._config, defer_scores=True)
                self._db.close_segment(segment)

    def _add_indexed_urls(self, urls: list[str], depth: int) -> None:
        """After a crawldb is lost, add its indexed URLs to be checked, but not followed past the depth."""
        if urls:
            indexed = temp_table_from_lists(self._db.sql, "urls_from_index", {"url": "VARCHAR"}, urls)
            self._db.add(URLS, f"SELECT url, {HOST} AS host, {depth} AS depth, 0 AS hops FROM {indexed}")


def _id_for(crawl: CrawlDir, rules: Rules) -> str:
    """The same command gives the same id, so a crawl can find its documents after losing its folder."""
    return sha256(repr((str(crawl.path.resolve()), rules.roots)).encode()).hexdigest()[:16]
