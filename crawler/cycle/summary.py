"""The summary of a run: its totals, why URLs failed or were skipped, and its exit status."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from crawler import clock
from crawler.config import Config
from crawler.config.plugins import enabled
from crawler.cycle.hints import robots_hints
from crawler.cycle.indexing import IndexReport
from crawler.errors import Exit
from crawler.records import FAILURES, Outcome
from crawler.reports.hosts import host_health
from crawler.reports.totals import run_totals
from crawler.reports.wording import counted
from crawler.steps.discover import HOST
from crawler.store.crawldb import CrawlDb
from crawler.store.runs import RunRecord
from crawler.store.sql import literal, map_urls, rows, temp_table, value
from crawler.store.url_labels import labelled_urls
from crawler.urls.actions import DESTRUCTIVE, is_action_url
from crawler.urls.external import EXTERNAL
from crawler.urls.policy import ACTS, UrlPolicy

_REASON_TEXTS = {"noindex": "marked noindex, or a folder's listing"}
_MAX_REASONS = 8
_MAX_HOSTS = 10


@dataclass(frozen=True, slots=True)
class ReasonCount:
    reason: str
    count: int
    example: str = ""


@dataclass(slots=True)
class Summary:
    fetched: int = 0
    unchanged: int = 0
    redirected: int = 0
    failed: int = 0
    skipped: int = 0
    bytes: int = 0
    seconds: float = 0.0
    #: None if the crawl has no indexer.
    indexed: int | None = None
    duplicates: int = 0
    sent: int = 0
    deleted: int = 0
    #: Under "failed", "skipped", "incomplete" and "not indexed", the most frequent first.
    reasons: dict[str, list[ReasonCount]] = field(default_factory=dict)
    attention: list[str] = field(default_factory=list)
    #: Advice that does not change the exit status.
    hints: list[str] = field(default_factory=list)
    #: Set if the run left nothing to search.
    error: str = ""
    status: Exit = Exit.DONE
    is_refresh: bool = False

    def add_reason(self, heading: str, reason: ReasonCount) -> None:
        if reason.count:
            self.reasons.setdefault(heading, []).append(reason)

    def conclude(self, report: IndexReport | None, run: RunRecord) -> None:
        self.seconds = round((run.finished_at - run.started_at) / clock.SECOND, 1)
        if report:
            self.indexed, self.duplicates = report.indexed, report.duplicates
            self.sent, self.deleted = report.sent, report.deleted
            self.attention += report.attention
            for reason, count in Counter(report.left_out).most_common():
                self.add_reason("not indexed", ReasonCount(_REASON_TEXTS.get(reason, reason), count))
        if self.indexed or (report and report.pending):
            self.error = ""
        elif report and not self.error:
            causes = [
                reason for heading in ("not indexed", "skipped") for reason in self.reasons.get(heading, [])
            ]
            self.error = (
                f"Nothing is in the index: {causes[0].reason if causes else 'no page could be indexed'}."
            )
        if self.error:
            # Drop the warnings about hosts, since the error already gives that cause.
            self.attention = list(report.attention) if report else []
        self.status = Exit.FAILED if self.error else Exit.NEEDS_ATTENTION if self.attention else Exit.DONE

    def totals(self, run: RunRecord) -> dict[str, int]:
        """Return the row for the table `runs`."""
        counts = {
            name: getattr(self, name) or 0
            for name in ("fetched", "unchanged", "failed", "skipped", "bytes", "indexed")
        }
        return counts | {
            "started_at": run.started_at,
            "finished_at": run.finished_at,
            "exit_status": int(self.status),
        }

    def text(self) -> str:
        done = f"Crawled {_size(self.bytes)}" if self.bytes else "Finished"
        lines = [f"{done} in {max(self.seconds, 0.1):,.1f} s."]
        if self.indexed and not (self.fetched or self.attention or self.is_refresh):
            lines.append("Nothing new was fetched. To check pages that are not yet due, add --refresh.")
        counts = {
            "fetched": self.fetched,
            "unchanged": self.unchanged or None,
            "redirected": self.redirected or None,
            "failed": self.failed,
            "skipped": self.skipped,
            "incomplete": self.count("incomplete"),
            "not indexed": self.count("not indexed"),
            "duplicates": self.duplicates,
            "deleted": self.deleted or None,
            "indexed": self.indexed,
        }
        for heading, count in counts.items():
            if count is not None:
                lines.append(f"  {heading:<12}{count:>9,}")
            reasons = self.reasons.get(heading, [])
            for reason in reasons[:_MAX_REASONS]:
                example = f" ({reason.example})" if reason.example else ""
                lines.append(f"  {'':<12}{reason.count:>12,}  {reason.reason}{example}")
            if rest := sum(reason.count for reason in reasons[_MAX_REASONS:]):
                lines.append(f"  {'':<12}{rest:>12,}  for other reasons, which --json lists")
        return "\n".join([*lines, *self.hints])

    def count(self, heading: str) -> int | None:
        return sum(reason.count for reason in self.reasons.get(heading, [])) or None


def _size(size: int) -> str:
    if size < 1000:
        return counted(size, "byte")
    return f"{size / 1e3:.1f} kB" if size < 999_950 else f"{size / 1e6:,.1f} MB"


def summarize(db: CrawlDb, run: RunRecord, config: Config) -> Summary:
    """Summarize the whole run, including what it did before any interruption."""
    totals: dict[str, Any] = run_totals(db.sql, run.started_at)
    summary = Summary(**totals, is_refresh=run.refresh)
    # A summary ends up in logs, so only public URLs are used as examples.
    public = f"SELECT url FROM {labelled_urls(db.sql)} WHERE labels = []" if db.manifest.labels else ""
    _add_attempted(summary, db, run, public)
    _add_unattempted(summary, db, run, public)
    _add_rejected(summary, db, config, public)
    for reasons in summary.reasons.values():
        reasons.sort(key=lambda reason: (-reason.count, reason.reason))
    summary.skipped = summary.count("skipped") or 0
    _check_seed_hosts(summary, db, run, config)
    _check_budgets(summary, db)
    summary.hints = robots_hints(db, public)
    if not value(db.sql, "SELECT 1 FROM crawldb WHERE parsed_at IS NOT NULL LIMIT 1"):
        summary.error = f"Nothing could be fetched. {_first_cause(db, config)}."
    return summary


def _is_public(column: str, public: str) -> str:
    return f"{column} IN ({public})" if public else "true"


def _example(public: str) -> str:
    return f"coalesce(min(url) FILTER ({_is_public('url', public)}), '')"


def _add_attempted(summary: Summary, db: CrawlDb, run: RunRecord, public: str) -> None:
    attempts = f"""
        SELECT
            outcome, count(*) AS count, {_example(public)} AS url,
            if(reason = '' AND needs_rendering, 'looks empty without JavaScript; see RENDER_URLS', reason)
                AS why
        FROM pages WHERE run = {run.started_at}
            AND outcome NOT IN ('not_modified', 'redirect_perm', 'redirect_temp')
        GROUP BY outcome, why
    """
    for row in rows(db.sql, attempts):
        reason = ReasonCount(row["why"], row["count"], row["url"])
        if row["outcome"] != Outcome.SUCCESS:
            summary.add_reason("failed" if row["outcome"] in FAILURES else "skipped", reason)
        elif reason.reason:
            summary.add_reason("incomplete", reason)


def _add_unattempted(summary: Summary, db: CrawlDb, run: RunRecord, public: str) -> None:
    unattempted = f"""
        SELECT
            CASE
                WHEN excluded_by = 'view' THEN 'views of other pages, such as edit forms; see VIEWS_EXEMPT'
                WHEN excluded_by IS NOT NULL THEN reason
                WHEN depth > {run.depth} THEN 'beyond the depth of {run.depth}; raise -depth'
                ELSE 'left for a later run, by topN, a limit on time or pages, or too many redirects in a row'
            END AS reason,
            count(*) AS count, {_example(public)} AS example
        FROM url_states WHERE excluded_by IS NOT NULL OR attempted_at IS NULL AND NOT is_sitemap GROUP BY 1
    """
    for row in rows(db.sql, unattempted):
        summary.add_reason("skipped", ReasonCount(**row))


def _add_rejected(summary: Summary, db: CrawlDb, config: Config, public: str) -> None:
    rejected = temp_table(
        db.sql,
        "rejected_targets",
        f"""SELECT target, bool_or({_is_public("source", public)}) AS is_public
        FROM links ANTI JOIN excluded ON url = target WHERE NOT accepted GROUP BY target""",
    )
    # Few rejected links can be action links. Filter them in SQL first, since the Python test is slower.
    suspects = f"SELECT target FROM {rejected} WHERE regexp_matches(target, '(?i)[?]|{DESTRUCTIVE}')"
    acting = map_urls(
        db.sql, "acting", "reason", suspects, lambda urls: dict.fromkeys(filter(is_action_url, urls), ACTS)
    )
    plugins = "".join(f" or by {path.rpartition('.')[2]}" for path in enabled("URL_FILTERS", config))
    otherwise = literal(f"outside the scope, or rejected by the URL filter{plugins}")
    by_reason = f"""
        SELECT
            coalesce(reason, {otherwise}) AS reason,
            count(*) AS count, coalesce(min(target) FILTER (is_public), '') AS example
        FROM {rejected} LEFT JOIN {acting} ON url = target GROUP BY 1
    """
    for row in rows(db.sql, by_reason):
        summary.add_reason("skipped", ReasonCount(**row))


def _check_seed_hosts(summary: Summary, db: CrawlDb, run: RunRecord, config: Config) -> None:
    down = f"""
        SELECT host, reason FROM ({host_health(db, config)})
        WHERE state = 'failing' AND has_seed AND last_attempt >= {run.started_at}
        ORDER BY host
    """
    hosts = rows(db.sql, down)
    summary.attention += [
        f"{row['host'] or 'The folder'} is down or failing: {row['reason']}. Its documents stay as they were."
        for row in hosts[:_MAX_HOSTS]
    ]
    if len(hosts) > _MAX_HOSTS:
        summary.attention.append(
            f"{len(hosts) - _MAX_HOSTS} more hosts are down or failing. `cobnut status` lists them."
        )


def _check_budgets(summary: Summary, db: CrawlDb) -> None:
    over_budget = f"""
        SELECT {HOST} AS host, count(*) AS count, min(reason) AS reason FROM excluded WHERE cause = 'budget'
        GROUP BY ALL ORDER BY count DESC, host LIMIT {_MAX_HOSTS}
    """
    summary.attention += [
        f"{row['host'] or 'The folder'} has {counted(row['count'], 'URL')} left unfetched: {row['reason']}."
        for row in rows(db.sql, over_budget)
    ]


def _first_cause(db: CrawlDb, config: Config) -> str:
    nearest = (
        "SELECT url, reason, redirect FROM crawldb ORDER BY attempted_at IS NULL, redirect != '', depth, url"
    )
    [row] = rows(db.sql, f"{nearest} LIMIT 1")
    if row["redirect"]:
        policy = UrlPolicy(db.manifest.rules, config)
        is_followed = policy.external_links.allows(row["url"], row["redirect"], is_redirect=True)
        rejection = policy.rejection(row["redirect"]) if is_followed else EXTERNAL
        return f"{row['url']} redirects to {row['redirect']}: {rejection or 'that leads to no page'}"
    return f"{row['url']}: {row['reason']}"
