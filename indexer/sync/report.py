"""Tell what a sync did, and what someone should look at."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from crawler.cycle.indexing import IndexReport
from crawler.store.sql import literal
from indexer.documents.builder import Refusal
from indexer.documents.reasons import Reason
from indexer.sync.plan import Plan

_EXAMPLES = 10


@dataclass(slots=True)
class SyncReport(IndexReport):
    #: Deletions that wait for confirmation.
    held: int = 0
    #: Worth knowing, with nothing to mend.
    remarks: list[str] = field(default_factory=list)


def report_on(plan: Plan, sent: int, refusals: Sequence[Refusal]) -> SyncReport:
    """`plan` has been carried out, and `refusals` are the new ones."""
    counts = (
        "SELECT reason, count(*) FROM verdicts WHERE has_content AND reason <> '' GROUP BY ALL ORDER BY ALL"
    )
    left_out = dict(plan.sql.execute(counts).fetchall())
    left_out.pop(Reason.NO_SEGMENT, None)  # a remark tells of these
    deleted = plan.count("deletions WHERE action = 'delete'")
    held = plan.count("deletions WHERE action = 'hold'")
    return SyncReport(
        indexed=plan.count("held") - deleted,
        sent=sent,
        deleted=deleted,
        duplicates=left_out.pop(Reason.DUPLICATE, 0) + left_out.pop(Reason.CANONICAL, 0),
        left_out=left_out,
        attention=([_held(plan, held)] if held else []) + _failures(refusals),
        held=held,
        remarks=_remarks(plan),
    )


def _held(plan: Plan, count: int) -> str:
    held = "FROM deletions WHERE action = 'hold'"
    hosts = plan.sql.execute(
        f"SELECT host, count(*), documents {held} GROUP BY ALL ORDER BY 2 DESC, 1 LIMIT {_EXAMPLES}"
    ).fetchall()
    pages = plan.sql.execute(f"SELECT url, reason {held} ORDER BY url LIMIT {_EXAMPLES}").fetchall()
    shares = ", ".join(f"{lost:,} of the {total:,} on {host or 'file:'}" for host, lost, total in hosts)
    return "\n".join(
        [
            f"The deletion of {count:,} documents is held ({shares}). They stay searchable.",
            *(f"  {url}: {reason}" for url, reason in pages),
            f"All are listed in {plan.target.held_file}.",
            "If they should go, run again with --confirm-deletes.",
        ]
    )


def _failures(refusals: Sequence[Refusal]) -> list[str]:
    failed = [refusal for refusal in refusals if refusal.reason is not Reason.DROPPED]
    lines = [f"{refusal.url}: {refusal.reason}: {refusal.detail}" for refusal in failed[:_EXAMPLES]]
    if more := failed[_EXAMPLES:]:
        lines.append(f"{len(more):,} more pages could not be indexed. `cobnut why URL` tells of each.")
    return lines


def _remarks(plan: Plan) -> list[str]:
    unconfirmed = f"(FROM verdicts WHERE reason IS DISTINCT FROM {literal(Reason.NO_CONTENT)})"
    counted = {
        "Pages whose segment is missing or was not named, and which are left as they are": (
            f"visited WHERE reason IS NULL AND part IS NULL AND NOT {plan.source.only_deletes}"
        ),
        "Documents that stay although the crawldb has no content for them": (
            f"held ANTI JOIN {unconfirmed} USING (url)"
        ),
        "Deletions that wait for the crawl's end, or for --confirm-deletes": (
            "deletions WHERE action = 'postpone'"
        ),
    }
    return [f"{text}: {count:,}." for text, rows in counted.items() if (count := plan.count(rows))]
