"""Plans decide what to fetch next: one segment, one topN level at a time, or each URL once it is known."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic

from crawler.config import Config
from crawler.cycle.pagination import PaginationFastPath
from crawler.cycle.sampling import ViewSampler
from crawler.frontier.base import Job
from crawler.records import Task
from crawler.steps.discover import filter_urls, lower_depths
from crawler.steps.external import may_follow
from crawler.steps.generate import fetchable, first_visits, new_segment, pick
from crawler.steps.missing_content import pages_without_content
from crawler.steps.readiness import fetches_of
from crawler.steps.traps import TrapCheck, mark_traps, pages_between_checks
from crawler.steps.updatedb import updatedb
from crawler.store.choices import crawl_of
from crawler.store.crawldb import CrawlDb
from crawler.store.part_reader import read_tasks
from crawler.store.removals import read_removals
from crawler.store.runs import RunRecord
from crawler.store.segment import Segment, fetchlist_rows, parts_of, segments_in
from crawler.store.sql import Connection, TempTable, temp_table, temp_table_from_lists, value
from crawler.urls.policy import UrlPolicy

# Each host may have this many tasks even in a full frontier, so that no host waits for another.
_HOST_FLOOR = 50


class FetchlistPlan:
    """The URLs of a segment that have no record yet, alternating between hosts, highest score first."""

    def __init__(self, sql: Connection, segment: Segment, job: Job, config: Config) -> None:
        self.segment, self._sql, self._job, self._config = segment, sql, job, config
        self.deadline = monotonic() + (config["LEVEL_TIME_LIMIT"] or math.inf)
        self._read_fetchlists()

    def _read_fetchlists(self) -> None:
        self._given = 0
        self._unfetched = temp_table(
            self._sql,
            "unfetched_tasks",
            f"""
            SELECT *, row_number() OVER (ORDER BY turn, host) AS position FROM (
                SELECT *, row_number() OVER (PARTITION BY host ORDER BY score DESC, url) AS turn
                FROM {fetchlist_rows([self.segment])} AS listed
                ANTI JOIN {fetches_of(self.segment)} AS fetched USING (url)
                WHERE NOT {read_removals(crawl_of([self.segment.path])).condition()}
            )
            """,
        )

    def job(self) -> Job:
        return self._job

    def next_tasks(self, pending: Collection[Task]) -> list[Task]:
        if self._given == self._unfetched.rows or monotonic() > self.deadline:
            return []
        end = self._given + self._config["FRONTIER_SIZE"] - len(pending)
        query = f"FROM {self._unfetched} WHERE position > {self._given} AND position <= {end}"
        tasks = read_tasks(self._sql, query, self.segment.name)
        self._given += len(tasks)
        return tasks


class SegmentFetchPlan(FetchlistPlan):
    """Fetch a segment's fetchlist, then the redirect targets and sitemaps that it revealed."""

    def next_tasks(self, pending: Collection[Task]) -> list[Task]:
        tasks = super().next_tasks(pending)
        if tasks or pending or monotonic() > self.deadline or not self._add_fetchlist():
            return tasks
        self._read_fetchlists()
        return super().next_tasks(pending)

    def _add_fetchlist(self) -> bool:
        sql, config, fetches = self._sql, self._config, fetches_of(self.segment)
        # A segment from `freegen` is for the listed URLs only, not for whole sites.
        sitemaps = config["SITEMAPS_ENABLED"] and bool(self.segment.manifest.crawl)
        links = f"""(
            SELECT url AS source, redirect AS target, depth, hops + 1 AS hops, 0 AS score FROM {fetches}
            WHERE redirect != '' AND hops < {config["REDIRECT_MAX_TIMES"]}
            UNION ALL
            SELECT url, unnest(sitemaps), 1, 0, {config["SCORE_INJECTED"]} FROM {fetches} WHERE {sitemaps}
        )"""
        policy = UrlPolicy(self._job.rules, config)
        followed = may_follow(sql, links, policy.external_links, is_redirect="hops > 0")
        query = f"""
            SELECT url, min(depth) AS depth, min(hops) AS hops, max(score) AS score
            FROM (SELECT target AS url, depth, hops, score FROM {links} WHERE {followed})
            ANTI JOIN {fetches} AS fetched USING (url) GROUP BY url
        """
        revealed = temp_table(sql, "revealed_urls", query)
        rejected = filter_urls(sql, f"SELECT url FROM {revealed}", policy)
        if any_accepted := revealed.rows > rejected.rows:
            self.segment.add_fetchlist(sql, first_visits(f"FROM {revealed} ANTI JOIN {rejected} USING (url)"))
        return any_accepted


@dataclass
class _RunPlan:
    db: CrawlDb
    run: RunRecord
    segments: Path
    config: Config
    depth: int
    #: A condition on the crawldb's rows.
    due: str
    _pages: int = field(default=0, init=False)
    _pages_at_check: int = field(default=0, init=False)
    _next_trap_check: int = field(default=0, init=False)
    _last_trap_check: TrapCheck = field(default=TrapCheck(), init=False)
    _lost: str | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._views = ViewSampler(self.db, self.run, self.config)

    def job(self) -> Job:
        return Job(self.db.manifest.rules, requeues_redirects=True)

    def _within(self, depth: int) -> str:
        """A sitemap is worth fetching only if the pages that it lists are within the depth."""
        return f"({self.due}) AND depth <= {depth} AND NOT (is_sitemap AND depth >= {self.depth})"

    def _watch_for_traps(self) -> bool:
        """Check for traps if it is time to. Return whether the crawldb changed. The caller commits."""
        if self._pages < self._next_trap_check:
            return False
        self._pages_at_check = self._pages
        self._next_trap_check = self._pages + pages_between_checks(
            self.db, self._pages, self._last_trap_check
        )
        self._last_trap_check = mark_traps(self.db, parts_of(segments_in(self.segments)), self.config)
        return self._last_trap_check.changed

    def _settle_depths(self) -> bool:
        """Pass on every depth that has fallen. Return whether the crawldb changed. The caller commits."""
        changed = False
        while lower_depths(self.db):
            changed = True
        return changed

    def _refetch_lost_content(self, picked: TempTable) -> None:
        """Drop the validators of picked pages whose segment is gone, since a 304 would restore nothing."""
        if self._lost is None:
            parts = parts_of(segments_in(self.segments))
            any_missing = self.db.manifest.parts.difference(part.name for part in parts)
            self._lost = pages_without_content(self.db, parts) if any_missing else ""
        if self._lost:
            cleared = "etag = '', last_modified = '', digest = ''"
            self.db.sql.execute(f"UPDATE {picked} SET {cleared} WHERE url IN (FROM {self._lost})")


@dataclass
class LevelPlan(_RunPlan):
    """With topN, each level waits for the one before, since its best pages are unknown until then."""

    top_n: int
    _current: FetchlistPlan | None = None

    @property
    def deadline(self) -> float:
        return self._current.deadline if self._current else math.inf

    def next_tasks(self, pending: Collection[Task]) -> list[Task]:
        while True:
            if self._current:
                if (tasks := self._current.next_tasks(pending)) or pending:
                    return tasks
                with self.run.timing("updatedb"):
                    self._pages += updatedb(self.db, self._current.segment, self.config)
                self.db.close_segment(self._current.segment)
                self.db.commit()
            segment = self._open_segment() or self._next_segment()
            self._current = FetchlistPlan(self.db.sql, segment, self.job(), self.config) if segment else None
            if not self._current:
                return []

    def _open_segment(self) -> Segment | None:
        return next((segment for segment in self.db.open_segments() if segment.name in self.run.levels), None)

    def _next_segment(self) -> Segment | None:
        sql = self.db.sql
        self._settle_depths()
        self._watch_for_traps()
        levels = (level for name, level in self.run.levels.items() if Segment.exists(self.segments / name))
        level = max(levels, default=0)
        # A redirect's target takes the place of its source, and a sitemap is no page: neither uses up topN.
        redirected = f"url IN (SELECT redirect FROM pages WHERE run = {self.run.started_at})"
        extras = fetchable(f"{self._within(level)} AND (is_sitemap OR {redirected})", self.config)
        if not (picked := temp_table(sql, "next_fetchlist", f"FROM {extras}")).rows:
            nearest = value(sql, f"SELECT min(depth) FROM {fetchable(self._within(self.depth), self.config)}")
            if nearest is None or level >= self.depth:
                return None
            level = max(level + 1, nearest)
            pages = fetchable(f"{self._within(level)} AND NOT is_sitemap", self.config)
            picked = pick(sql, f"FROM {pages}", self.top_n, self.config)
        self._refetch_lost_content(picked)
        return new_segment(self.db, self.segments, [f"FROM {picked}"], level=level)


@dataclass
class StreamPlan(_RunPlan):
    """Without topN, a due URL joins the frontier as soon as the part that links to it is committed."""

    deadline: float = math.inf
    _segment: Segment | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._fast_path = PaginationFastPath(self.db, self.depth, self.config)

    def next_tasks(self, pending: Collection[Task]) -> list[Task]:
        may_skip_updatedb = not pending and self._pages + len(self._fast_path.given) < self._next_trap_check
        if self._segment and may_skip_updatedb and (tasks := self._fast_path.tasks(self._segment)):
            return tasks
        with self.run.timing("updatedb"):
            updated = updatedb(self.db, self._segment, self.config, defer_scores=True) if self._segment else 0
        self._pages += updated
        if self._watch_for_traps() or updated:
            self.db.commit()
        picked = self._pick_without_views(pending)
        if not picked.rows and not pending and self._pages > self._pages_at_check:
            # The last pages may have cleared a suspected trap, and the result must not depend on timing.
            self._next_trap_check = 0
            if self._watch_for_traps():
                self.db.commit()
                picked = self._pick_without_views(pending)
        self._fast_path.after_updatedb(self._segment, picked.rows + len(pending))
        if not picked.rows:
            return []
        self._refetch_lost_content(picked)
        self._segment = self._segment or new_segment(self.db, self.segments, [], level=0)
        self._segment.add_fetchlist(self.db.sql, f"FROM {picked}")
        return read_tasks(self.db.sql, f"FROM {picked}", self._segment.name)

    def _pick_without_views(self, pending: Collection[Task]) -> TempTable:
        pending_hosts = {task.host for task in pending}
        query, are_depths_settled = self._pick_query(pending), False
        while True:
            picked = temp_table(self.db.sql, "next_fetchlist", query)
            # Other URLs may take the places of those that were held.
            was_limited = picked.rows + len(pending) >= self.config["FRONTIER_SIZE"]
            if self._views.hold(picked) and was_limited:
                continue
            changed = False
            if not (picked.rows or are_depths_settled):
                changed, are_depths_settled = self._settle_depths(), True
            if not (changed or self._views.review(picked, pending_hosts)):
                return picked
            self.db.commit()

    def _pick_query(self, pending: Collection[Task]) -> str:
        sql, size, used = self.db.sql, self.config["FRONTIER_SIZE"], len(pending)
        urls = temp_table_from_lists(sql, "queued_urls", {"url": "VARCHAR"}, [it.url for it in pending])
        counts, columns = Counter(it.host for it in pending), {"host": "VARCHAR", "tasks": "INTEGER"}
        hosts = temp_table_from_lists(sql, "queued_hosts", columns, list(counts), list(counts.values()))
        is_new = "attempted_at IS NULL AND injected_at IS NULL AS is_new"
        return f"""
            FROM (
                SELECT
                    *, coalesce(tasks, 0) + row_number() OVER (PARTITION BY host ORDER BY depth, url) AS turn
                FROM {fetchable(self._within(self.depth), self.config, "via", is_new)}
                LEFT JOIN {hosts} USING (host) ANTI JOIN {urls} USING (url)
                WHERE url NOT IN (SELECT url FROM {self._views.held} WHERE NOT is_released)
                ORDER BY turn, host LIMIT {max(0, 2 * size - used)}
            )
            QUALIFY turn <= {_HOST_FLOOR} OR row_number() OVER (ORDER BY turn, host) <= {size - used}
        """
