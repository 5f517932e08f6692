"""The plan of `fetch`: a segment's fetchlist, and then what costs no round in `crawl` either."""

from collections.abc import Collection
from time import monotonic

from crawler.config import Config
from crawler.cycle.plans import FetchlistPlan
from crawler.frontier.base import Job
from crawler.records import Task
from crawler.steps.discover import judge
from crawler.steps.generate import first_visits
from crawler.store.segment import Segment, define_part_views
from crawler.store.sql import Connection, hold, value
from crawler.urls.policy import UrlPolicy


class OnwardPlan:
    """Redirects to other hosts, and the sitemaps in a seed's robots.txt, become further fetchlists."""

    def __init__(self, sql: Connection, segment: Segment, job: Job, config: Config) -> None:
        self._sql, self._segment, self._job, self._config = sql, segment, job, config
        self._listed = FetchlistPlan(sql, segment, job, config)
        self.deadline = self._listed.deadline

    def job(self) -> Job:
        return self._job

    def next_tasks(self, in_hand: Collection[Task]) -> list[Task]:
        tasks = self._listed.next_tasks(in_hand)
        if tasks or in_hand or monotonic() > self.deadline or not self._list_more():
            return tasks
        self._listed = FetchlistPlan(self._sql, self._segment, self._job, self._config)
        self._listed.deadline = self.deadline
        return self._listed.next_tasks(in_hand)

    def _list_more(self) -> bool:
        sql, config = self._sql, self._config
        define_part_views(sql, self._segment.parts())
        # A list from `freegen` asks for its own URLs, not for whole sites.
        sitemaps = config["SITEMAPS_ENABLED"] and bool(self._segment.manifest.crawl)
        hold(
            sql,
            "onward",
            f"""
            SELECT url, min(depth) AS depth, min(hops) AS hops, max(score) AS score FROM (
                SELECT redirect AS url, depth, hops + 1 AS hops, 0 AS score FROM crawl_fetch
                WHERE redirect != '' AND hops < {config["REDIRECT_MAX_TIMES"]}
                UNION ALL
                SELECT unnest(sitemaps), 1, 0, {config["SCORE_INJECTED"]} FROM crawl_fetch WHERE {sitemaps}
            )
            ANTI JOIN crawl_fetch USING (url) GROUP BY url
            """,
        )
        judge(sql, "SELECT url FROM onward", UrlPolicy(self._job.rules, config))
        accepted = "onward ANTI JOIN rejected USING (url)"
        if not value(sql, f"SELECT count(*) FROM {accepted}"):
            return False
        self._segment.add_fetchlist(sql, first_visits(f"FROM {accepted}"))
        return True
