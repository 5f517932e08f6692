"""The report's conclusion: why a URL is or is not indexed, and what would change that."""

from dataclasses import dataclass
from shlex import quote

from crawler.records import ANSWERS, Outcome
from crawler.reports.runs import RunState
from crawler.reports.wording import when
from crawler.store.removals import Removal
from indexer.documents.reasons import Reason
from indexer.sync.plan import Verdict
from indexer.why.facts import Row

_REFRESH = "then run `cobnut recrawl URL`."
_NOW = "`cobnut recrawl URL` fetches it now."
_OUTCOME_ADVICE = {
    Outcome.NOT_FOUND: f"Fix the links to it. Or put the page back, {_REFRESH}",
    Outcome.ROBOTS_DENIED: f"Allow it in the site's robots.txt, {_REFRESH}",
    Outcome.ACCESS_DENIED: f"Give the crawler access, or add the site to LOGINS, {_REFRESH}",
    Outcome.FAILED: "Later runs try again. `cobnut parsechecker URL` tries it now.",
    Outcome.DEFERRED: "The next run tries again. `cobnut status` shows how its host is doing.",
}
_REASON_ADVICE = {
    Reason.NOINDEX: f"Remove noindex from the page, {_REFRESH} Or set ignore_noindex in SITE_RULES.",
    Reason.SITE_RULE: "Change that rule, then run `cobnut index`.",
    Reason.DENIED: "Give the crawler access, or add the site to LOGINS. Each run tries it again.",
    Reason.NOTICE: "Each run tries it again, so it returns when the site is fixed.",
    Reason.DUPLICATE: "Nothing, unless the two should differ. Searches find the other page instead, "
    "which is the current version, or has the higher score or the shorter URL.",
    Reason.CANONICAL: f"If it is a distinct page, fix its canonical link, {_REFRESH}",
    Reason.DROPPED: "Change that filter in INDEXING_FILTERS, then run `cobnut index`.",
    Reason.FILTER_FAILED: "Fix that filter, then run `cobnut index`.",
    Reason.NO_SEGMENT: "Put the segment back. `cobnut verify` shows what else is missing.",
}


@dataclass(frozen=True, slots=True)
class Cause:
    #: A clause that can follow a colon.
    text: str
    advice: str = ""


@dataclass(frozen=True, slots=True)
class RunFacts:
    """The current or last run. 0 means no limit."""

    state: RunState | None = None
    depth: int = 0
    top_n: int = 0


def cause_of_absence(row: Row, verdict: Verdict, survivor: str, run: RunFacts) -> Cause | None:
    """Return why a known URL should not be indexed, or None. `survivor` is the page that replaces it."""
    if verdict.reason is None:
        return None
    if row["excluded_by"]:
        return ruled_out(row["reason"])
    if not row["attempted_at"]:
        if run.depth and row["depth"] > run.depth:
            return Cause(
                f"it is at depth {row['depth']}, beyond the crawl's depth of {run.depth}",
                f"Crawl with -depth {row['depth']}, or make it a seed.",
            )
        return Cause("it waits to be fetched", _waiting_advice(run))
    if not row["parsed_at"]:
        if row["redirect"]:
            return Cause(f"it redirects to {survivor}")
        return Cause(row["reason"], _OUTCOME_ADVICE.get(row["outcome"], ""))
    texts = {
        Reason.NOINDEX: "it says noindex",
        Reason.DENIED: f"access is denied ({row['reason']}), so it is hidden, and its content is kept",
        Reason.NOTICE: "it now shows a notice or an empty page, as others on its host do",
        Reason.MOVED: f"it redirects to {survivor}, as other pages do",
        Reason.SITEMAP: "it is a sitemap or a feed, which only lists pages",
        Reason.SITE_RULE: "a rule in SITE_RULES says index = false",
        Reason.DUPLICATE: f"it is a duplicate of {survivor}, which has the same bytes or the same text",
        Reason.CANONICAL: f"its canonical link leads to {survivor}",
    }
    detail = f" ({verdict.detail})" if verdict.detail else ""
    return Cause(
        texts.get(verdict.reason, f"{verdict.reason}{detail}"), _REASON_ADVICE.get(verdict.reason, "")
    )


def _waiting_advice(run: RunFacts) -> str:
    if run.state is RunState.RUNNING:
        if run.top_n:
            return f"A run is in progress, which fetches the best {run.top_n:,} pages of each level. {_NOW}"
        return f"Nothing: a run is in progress, and will reach it. {_NOW}"
    if run.state is RunState.INTERRUPTED:
        return f"The last run was interrupted. Run `cobnut crawl` to resume it. {_NOW}"
    if run.top_n:
        return (
            f"Each run fetches only the best {run.top_n:,} pages of a level (-topN), so crawl again. {_NOW}"
        )
    return f"Crawl again. {_NOW}"


def removed(entry: Removal, url: str, *, sees_all: bool) -> Cause:
    """The page that a copy was removed with may be hidden from this user."""
    how, undo = "", url
    if entry.is_prefix and entry.names(url):
        how, undo = f", with everything that begins with {entry.url}", entry.url
    elif not entry.names(url):
        how = f", as a copy of {entry.url if sees_all else 'another page'}"
    return Cause(
        f"it was {'removed and erased' if entry.purge else 'removed'} on {when(entry.removed_at)}{how}",
        f"To bring it back, run `cobnut remove --undo {quote(undo)}`.",
    )


def ruled_out(rejection: str) -> Cause:
    """Split a rejection into its cause and the advice that follows its last semicolon."""
    cause, semicolon, remedy = rejection.rpartition("; ")
    return Cause(cause, f"{remedy[0].upper()}{remedy[1:]}.") if semicolon else Cause(rejection)


def conclude(verdict: Verdict, cause: Cause | None, row: Row | None, run: RunFacts) -> Cause:
    if cause is None:
        sync = (
            "Nothing: the run in progress indexes it."
            if run.state is RunState.RUNNING
            else "Run `cobnut index`."
        )
        if not verdict.is_indexed:
            return Cause("Not in the index yet, although it is fetched.", sync)
        if verdict.action == "update":
            return Cause("In the index, in an older version.", sync)
        if row and row["outcome"] not in ANSWERS:
            return Cause(
                f"In the index, with its last good content. The last attempt gave: {row['reason']}.",
                _OUTCOME_ADVICE.get(row["outcome"], ""),
            )
        return Cause("In the index.")
    if not verdict.is_indexed:
        return Cause(f"Not in the index: {cause.text}.", cause.advice)
    if verdict.action == "hold":
        confirm = "If it should be deleted, crawl with --confirm-deletes."
        return Cause(
            f"In the index, but its deletion is held: {cause.text}.", f"{cause.advice} {confirm}".strip()
        )
    if verdict.action:
        return Cause(f"In the index until the next sync: {cause.text}.", cause.advice)
    return Cause(f"In the index from an earlier crawl, and kept although: {cause.text}.", cause.advice)
