"""Hold back the URLs that may be views of a page, and let through the samples that show whether they are."""

from collections.abc import Collection
from time import monotonic

from crawler import clock
from crawler.config import Config
from crawler.steps.discover import HOST
from crawler.steps.schedule import DAY
from crawler.steps.views import define_macros, judge_views
from crawler.store.crawldb import EXCLUDED, PAGES, CrawlDb
from crawler.store.runs import RunRecord
from crawler.store.segment import parts_of, segments_in
from crawler.store.sql import TempTable, map_urls, temp_table, temp_table_from_lists, value
from crawler.urls.patterns import TimedPattern, any_matches

#: Each view is requested once in this many days, so a page that was taken for one is only postponed.
_CYCLE = 28
#: While other hosts are being fetched, reviews take at most one part in this many of the time.
_REVIEW_SHARE = 10


class ViewSampler:
    """A host's held URLs are reviewed only when all its others are fetched, so timing changes no verdict."""

    def __init__(self, db: CrawlDb, run: RunRecord, config: Config) -> None:
        """Release the views whose day has come. The caller commits."""
        self._db, self._sql = db, db.sql
        self._patterns = [TimedPattern(it, "VIEWS_EXEMPT") for it in config["VIEWS_EXEMPT"]]
        self._next_review = 0.0
        define_macros(db.sql)
        known = f"SELECT url, {HOST} AS host, false AS is_released FROM excluded WHERE cause = 'view'"
        #: `url`, `host` and `is_released`.
        self.held = temp_table(db.sql, "held_views", known)
        self._cleared = temp_table(db.sql, "cleared_views", f"SELECT url FROM {self.held} LIMIT 0")
        self._hosts_with_held: set[str] = set()
        if self.held.rows:
            self._hosts_with_held = self._hosts_of(self.held)
            today = run.started_at // clock.DAY
            last_day = value(db.sql, f"SELECT max(started_at) // {clock.DAY} FROM runs") or today
            days_ago = f"({today} - (hash(local_part(url)) % {_CYCLE})::INTEGER) % {_CYCLE}"
            self._release(f"SELECT url FROM {self.held} WHERE {days_ago} < {today - last_day}")
            self._release(self._exempt(self.held))
            self._release(
                f"SELECT url FROM urls SEMI JOIN {self.held} USING (url) WHERE injected_at IS NOT NULL"
            )
        self._unreviewed = set(self._hosts_with_held)

    def hold(self, picked: TempTable) -> int:
        """Take the possible views out of `picked(url, host, via, is_new)`, and return their number."""
        if not picked.rows:
            return 0
        suspects = temp_table(
            self._sql,
            "picked_views",
            f"""SELECT url, host, false AS is_released FROM {picked} ANTI JOIN {self.held} USING (url)
            WHERE if(is_new, is_about(url, via), false)""",
        )
        if self._hosts_with_held or suspects.rows:
            self._unreviewed |= self._hosts_of(picked)
        if suspects.rows:
            self._hosts_with_held |= self._hosts_of(suspects)
            self._sql.execute(f"INSERT INTO {self.held} FROM {suspects}")
            picked.rows -= value(self._sql, f"DELETE FROM {picked} WHERE url IN (SELECT url FROM {suspects})")
        return suspects.rows

    def review(self, picked: TempTable, pending_hosts: Collection[str]) -> bool:
        """Review the hosts that have nothing else to fetch. Return True if there were any; then commit."""
        idle = (self._unreviewed & self._hosts_with_held).difference(pending_hosts)
        if not idle or ((picked.rows or pending_hosts) and monotonic() < self._next_review):
            return False
        if not (idle := idle - self._hosts_of(picked)):
            return False
        began = monotonic()
        self._unreviewed -= idle
        self._review(temp_table_from_lists(self._sql, "idle_hosts", {"host": "VARCHAR"}, list(idle)))
        self._next_review = began + _REVIEW_SHARE * (monotonic() - began)
        return True

    def _review(self, hosts: TempTable) -> None:
        db = self._db
        waiting = temp_table(
            self._sql,
            "waiting_views",
            f"""SELECT url FROM {self.held} SEMI JOIN {hosts} USING (host)
            WHERE NOT is_released AND url NOT IN (SELECT url FROM excluded WHERE cause != 'view')""",
        )
        parts = parts_of(segments_in(db.crawl.segments))
        verdicts = judge_views(self._sql, hosts, waiting, self._cleared, parts)
        wanted = f"FROM {waiting} ANTI JOIN (FROM {verdicts} WHERE NOT is_wanted) USING (url)"
        self._release(f"{wanted} UNION ({self._exempt(waiting)})")
        if not db.is_empty(EXCLUDED) or value(self._sql, f"SELECT count(reason) FROM {verdicts}"):
            self._record(verdicts, waiting)
        # A host needs no further review once all its possible views have turned out to be pages.
        undecided = f"""(
            SELECT host FROM {self.held} WHERE NOT is_released
            UNION ALL SELECT {HOST} FROM {verdicts} WHERE NOT has_content
        )"""
        self._hosts_with_held -= self._hosts_of(f"{hosts} ANTI JOIN {undecided} USING (host)")

    def _record(self, verdicts: TempTable, waiting: TempTable) -> None:
        """Exclude the views that were not fetched, and slow down the refetching of those that were."""
        changes = f"""
            SELECT url, 'view' AS cause, new.reason
            FROM {verdicts} AS new SEMI JOIN {waiting} USING (url) LEFT JOIN excluded AS old USING (url)
            WHERE new.reason IS DISTINCT FROM old.reason
                AND url IN (SELECT url FROM {self.held} WHERE NOT is_released)
        """
        self._db.add(EXCLUDED, changes)
        samples = f"(SELECT url FROM {verdicts} WHERE is_sample AND reason IS NOT NULL)"
        slowed = f"""
            SELECT * REPLACE ({_CYCLE * DAY} AS fetch_interval, NULL AS retry_after)
            FROM pages SEMI JOIN {samples} USING (url)
            WHERE (fetch_interval < {_CYCLE * DAY} OR retry_after > 0)
                AND url NOT IN ({self._exempt(samples)})
        """
        self._db.add(PAGES, slowed)

    def _release(self, urls: str) -> None:
        if (released := temp_table(self._sql, "released_views", urls)).rows:
            self._sql.execute(f"UPDATE {self.held} SET is_released = true WHERE url IN (FROM {released})")
            if not self._db.is_empty(EXCLUDED):
                views = f"SELECT url FROM excluded SEMI JOIN {released} USING (url) WHERE cause = 'view'"
                self._db.add(EXCLUDED, views)

    def _exempt(self, urls: str) -> str:
        if not self._patterns:
            return f"SELECT url FROM {urls} LIMIT 0"

        def exempt(batch: list[str]) -> dict[str, str | None]:
            return {url: "exempt" for url in batch if any_matches(self._patterns, url)}

        found = map_urls(self._sql, "exempt_views", "reason", f"SELECT url FROM {urls}", exempt)
        return f"SELECT url FROM {found}"

    def _hosts_of(self, relation: str) -> set[str]:
        return {host for (host,) in self._sql.execute(f"SELECT DISTINCT host FROM {relation}").fetchall()}
