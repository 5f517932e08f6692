"""The crawldb: every known URL and its state.

The view `url_states` joins the tables into one row per URL, with the access label that the page was fetched
under. The view `crawldb` has the same columns, but with the label that applies now.
"""

import os
from collections.abc import Iterable, Mapping
from enum import StrEnum
from pathlib import Path

from crawler import clock
from crawler.records import ANSWERS, FAILURES, NO_ANSWERS
from crawler.store.database import Database, DatabaseManifest, DataFile
from crawler.store.labels import with_labels
from crawler.store.layout import CrawlDir
from crawler.store.removals import REMOVAL, REMOVAL_REASON, read_removals
from crawler.store.runs import RunRecord
from crawler.store.segment import Segment
from crawler.store.shortlist import LastTrapCheck, Shortlist
from crawler.store.sql import check_pattern, literal, literals, scan
from crawler.store.table import Table
from crawler.urls.rules import Rules

#: Fixed point, so that sums are exact and do not depend on their order.
SCORE = "DECIMAL(18, 10)"
MAX_SCORE = 99_999_999

HAS_ANSWER = f"outcome IN ({literals(ANSWERS)})"
HAS_NO_ANSWER = f"outcome IN ({literals(NO_ANSWERS)})"
HAS_FAILED = f"outcome IN ({literals(FAILURES)})"
#: `denied_at` of a row in `pages`, also for one that was stored before that column existed.
DENIED_AT = "coalesce(denied_at, if(outcome = 'access_denied', attempted_at, NULL))"


class Status(StrEnum):
    """Nutch's statuses, in the order of its numbers."""

    UNFETCHED = "db_unfetched"
    FETCHED = "db_fetched"
    GONE = "db_gone"
    REDIR_TEMP = "db_redir_temp"
    REDIR_PERM = "db_redir_perm"


_SEED_COLUMNS = {
    "seed_score": SCORE,
    "seed_interval": "BIGINT",
    "seed_fixed": "BOOLEAN",
    "metadata": "VARCHAR",
}

#: What links and seed lists say about a URL. New rows are appended without reading the old ones.
URLS = Table(
    "urls",
    key="url",
    columns={
        "url": "VARCHAR",
        "host": "VARCHAR",
        "depth": "INTEGER",  # seeds have 1
        "via": "VARCHAR",  # the page that links here on a shortest path
        "hops": "INTEGER",  # consecutive redirects that led here
        "score": SCORE,
        "cash": SCORE,  # the score that the page shares among its links
        "is_sitemap": "BOOLEAN",
        "injected_at": "BIGINT",
        **_SEED_COLUMNS,
    },
    merges={
        "host": "any_value(host)",
        "depth": "min(depth)",
        "via": "(min((depth, via)) FILTER (depth IS NOT NULL))[2]",
        "hops": "min(hops)",
        "score": f"least(coalesce(sum(score), 0), {MAX_SCORE})",
        "cash": f"least(coalesce(sum(cash), 0), {MAX_SCORE})",
        "is_sitemap": "bool_or(is_sitemap)",
        "injected_at": "max(injected_at)",
        **{name: f"arg_max_null({name}, injected_at)" for name in _SEED_COLUMNS},
    },
)

#: The last good content. `url` and `parsed_at` together identify its record in the segments.
CONTENT_COLUMNS = {
    "parsed_at": "BIGINT",
    "revision": "INTEGER",
    "fetched_at": "BIGINT",
    "segment": "VARCHAR",
    "digest": "VARCHAR",
    "size": "BIGINT",
    "etag": "VARCHAR",
    "last_modified": "VARCHAR",
    "robots_header": "VARCHAR",
    "access": "VARCHAR",
    "canonical": "VARCHAR",
    "noindex": "BOOLEAN",
    "nofollow": "BOOLEAN",
    "is_feed": "BOOLEAN",
    "text_digest": "VARCHAR",
    "links_digest": "VARCHAR",
    "problem": "VARCHAR",
    "needs_rendering": "BOOLEAN",
    "lists_pages": "BOOLEAN",  # it is a sitemap
}

#: The results of fetching a URL: the last attempt and, separately, the last good content.
PAGES = Table(
    "pages",
    key="url",
    columns={
        "url": "VARCHAR",
        "status": "VARCHAR",
        "outcome": "VARCHAR",
        "reason": "VARCHAR",
        "http_status": "INTEGER",
        "elapsed_ms": "INTEGER",
        "redirect": "VARCHAR",
        "attempted_at": "BIGINT",
        "succeeded_at": "BIGINT",
        "run": "BIGINT",
        "round_at": "BIGINT",  # start of the run, or of the `fetch` command, that made the last attempt
        "denied_at": "BIGINT",  # since when access has been denied; later failures do not clear it
        "noindex_at": "BIGINT",  # since when the page has said noindex
        "retries": "INTEGER",
        "retry_after": "BIGINT",  # seconds; overrides the interval if it is shorter
        "fetch_interval": "BIGINT",  # seconds
        "linked_depth": "INTEGER",  # its depth when it last passed a depth on to its links
        **CONTENT_COLUMNS,
    },
)

#: Each page's distinct targets. `cost` is the depth that a link adds: 0 for a redirect or a listed sitemap.
LINKS = Table(
    "links",
    key="source",
    required="target",
    columns={
        "source": "VARCHAR",
        "target": "VARCHAR",
        "count": "INTEGER",
        "cost": "TINYINT",
        "accepted": "BOOLEAN",
    },
)

#: The newest `lastmod` that a sitemap gave, and when we learned of the change.
LASTMODS = Table(
    "lastmods", key="url", columns={"url": "VARCHAR", "lastmod": "BIGINT", "changed_at": "BIGINT"}
)

#: Known URLs that must not be fetched. `cause` is "filter", "trap", "view", "budget" or "spelling". Their
#: rows in the other tables are kept.
EXCLUDED = Table(
    "excluded",
    key="url",
    required="reason",
    columns={"url": "VARCHAR", "cause": "VARCHAR", "reason": "VARCHAR"},
)

#: The tables that `url_states` joins.
STATE_TABLES = (URLS, PAGES, LASTMODS, EXCLUDED)

#: The totals of each finished run.
RUNS = Table(
    "runs",
    key="started_at",
    columns=dict.fromkeys(
        (
            "started_at",
            "finished_at",
            "fetched",
            "unchanged",
            "failed",
            "skipped",
            "bytes",
            "indexed",
            "exit_status",
        ),
        "BIGINT",
    ),
)


class CrawlDbManifest(DatabaseManifest, kw_only=True):
    id: str = ""
    rules: Rules = Rules()
    #: The fingerprint of the rules under which `links.accepted` and `excluded` were decided.
    policy: str = ""
    fetch_intervals: dict[str, int] = {}
    #: The access label of each origin that has a login. None for an origin whose login was removed.
    labels: dict[str, str | None] = {}
    #: When each open segment (generated, but not yet applied) was made, by its path from the crawldb.
    fetchlists: dict[str, int] = {}
    run: RunRecord | None = None
    #: Links have changed since the scores were computed.
    scores_stale: bool = False
    #: The import path of the scorer that `linkrank` chose. It overrides the setting SCORER.
    scorer: str = ""
    #: The fingerprint of the parsers and site rules that the stored pages were last brought up to date with.
    parsers: str = ""
    #: Only a large crawldb has these two.
    shortlist: Shortlist | None = None
    last_trap_check: LastTrapCheck | None = None


class CrawlDb(Database[CrawlDbManifest]):
    KIND = "crawldb"
    TABLES = (URLS, PAGES, LINKS, LASTMODS, EXCLUDED, RUNS)
    HOW_TO_MAKE = "Make one with `cobnut crawl` or `cobnut inject`, or name the right folder."
    MANIFEST = CrawlDbManifest
    _joined_views = ""

    @property
    def crawl(self) -> CrawlDir:
        return CrawlDir(self.path.resolve().parent)

    def open_segments(self, since: int = 0) -> list[Segment]:
        """Return the segments that were generated after a time and have not been applied yet."""
        keys = (key for key, generated_at in self.manifest.fetchlists.items() if generated_at > since)
        paths = (Path(os.path.normpath(self.path.resolve() / key)) for key in keys)
        return [Segment(path) for path in paths if Segment.exists(path)]

    def close_segment(self, segment: Segment) -> None:
        """Allow the URLs that a segment did not fetch to be generated again. The caller commits."""
        self.manifest.fetchlists.pop(self.segment_key(segment.path), None)

    def segment_key(self, segment: Path) -> str:
        return os.path.relpath(segment.resolve(), self.path.resolve())

    def set_fetch_intervals(self, intervals: Mapping[str, int]) -> None:
        """Remember the setting FETCH_INTERVALS, so that every reader sees the same due times."""
        for pattern in intervals:
            check_pattern(self.sql, pattern, "FETCH_INTERVALS")
        self.manifest.fetch_intervals = dict(intervals)
        self.define_views([])

    def set_labels(self, labels: Mapping[str, str]) -> bool:
        """Remember the labels of LOGINS, so that all readers agree. Return whether they changed."""
        before, self.manifest.labels = self.manifest.labels, {**dict.fromkeys(self.manifest.labels), **labels}
        if changed := before != self.manifest.labels:
            self.define_views([])
        return changed

    def is_large(self, partition_size: int) -> bool:
        """Return whether choosing URLs is worth tasks and a shortlist. A smaller crawldb is read whole."""
        return self.size(URLS) > 2 * partition_size

    def files(self) -> set[str]:
        return super().files() | (self.manifest.shortlist.files() if self.manifest.shortlist else set())

    def commit(self) -> None:
        # An outdated shortlist must not keep large superseded files on the disk.
        if (listed := self.manifest.shortlist) and self.count_changes(listed.basis) > self.size(URLS) // 10:
            self.manifest.shortlist = None
        # The shortlist's files are disposable, so they may have been deleted.
        self._committed -= {it for it in self._committed - self.files() if not (self.path / it).exists()}
        super().commit()

    def changes(self, table: Table, basis: Mapping[str, list[DataFile]]) -> tuple[str, str]:
        """Return the rows of the files that a table has lost and gained. All other keys are as in `basis`."""
        gone, added = ([self.path / it.file for it in some] for some in self._changed_files(table, basis))
        return scan(gone, table.columns), scan(added, table.columns)

    def count_changes(self, basis: Mapping[str, list[DataFile]]) -> int:
        """Return about how many rows of `url_states` may differ from those of `basis`."""
        changed = (self._changed_files(table, basis) for table in STATE_TABLES)
        return sum(max(sum(it.rows for it in some) for some in pair) for pair in changed)

    def states_of(self, keys: str | None = None) -> str:
        """Return `url_states` without the marks of removed URLs, for all URLs or those in a sorted table."""
        tables = (f"({self.look_up(table, keys)})" if keys else table.name for table in STATE_TABLES)
        return f"({self._states(*tables)})"

    def _changed_files(
        self, table: Table, basis: Mapping[str, list[DataFile]]
    ) -> tuple[set[DataFile], set[DataFile]]:
        old, new = set(basis.get(table.name, [])), set(self.manifest.tables.get(table.name, []))
        return old - new, new - old

    def _exclusions(self) -> str:
        """Return the table `excluded` together with the removed URLs, which are listed in their own file."""
        removals = read_removals(self.crawl)
        if not removals.entries:
            return "excluded"
        return f"""(
            FROM excluded WHERE NOT {removals.condition()} UNION ALL BY NAME
            SELECT DISTINCT url, '{REMOVAL}' AS cause, {literal(REMOVAL_REASON)} AS reason
            FROM {self.layers(URLS)} WHERE {removals.condition()}
        )"""

    def define_views(self, tables: Iterable[Table]) -> None:
        super().define_views(tables)
        states = self._states("urls", "pages", "lastmods", self._exclusions())
        views = f"""
            CREATE OR REPLACE VIEW url_states AS {states};
            CREATE OR REPLACE VIEW crawldb AS {with_labels("url_states", self.manifest.labels)}
        """
        # A view finds the views that it reads by name, so it follows their changes.
        if views != self._joined_views:
            self.sql.execute(views)
            self._joined_views = views

    def _states(self, urls: str, pages: str, lastmods: str, excluded: str) -> str:
        ruled = "".join(
            f"CASE WHEN regexp_matches(url, {literal(pattern)}) THEN {int(seconds)} END, "
            for pattern, seconds in self.manifest.fetch_intervals.items()
        )
        return f"""
            SELECT
                url, host, depth, via, hops, score::DOUBLE AS score, metadata, injected_at,
                coalesce(is_sitemap, false) OR coalesce(lists_pages, false) AS is_sitemap,
                if(cause IS NULL, coalesce(status, '{Status.UNFETCHED}'), '{Status.GONE}') AS status,
                coalesce(excluded.reason, pages.reason, '') AS reason,
                cause AS excluded_by,
                coalesce(retries, 0) AS retries,
                coalesce(if(seed_fixed, seed_interval, NULL), {ruled} fetch_interval, seed_interval)
                    AS interval_seconds,
                CASE
                    WHEN attempted_at IS NULL THEN 0
                    WHEN changed_at > attempted_at THEN attempted_at
                    ELSE attempted_at + {clock.SECOND} * least(retry_after, interval_seconds)
                END AS due_at,
                if(cause IS NULL, parsed_at, NULL) AS parsed_at,
                {DENIED_AT} AS denied_at,
                pages.* EXCLUDE (
                    url, status, reason, retries, retry_after, fetch_interval, lists_pages, parsed_at,
                    denied_at
                )
            FROM {urls} AS urls
            LEFT JOIN {pages} AS pages USING (url)
            LEFT JOIN {lastmods} AS lastmods USING (url)
            LEFT JOIN {excluded} AS excluded USING (url)
        """
