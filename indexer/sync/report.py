"""Tell what a sync did, and what someone should look at."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from crawler.cycle.indexing import IndexReport
from crawler.reports.pending import describe_pending
from indexer.documents.builder import Refusal
from indexer.documents.reasons import Reason
from indexer.sync.plan import Plan

_EXAMPLES = 10


@dataclass(slots=True)
class SyncReport(IndexReport):
    #: Documents whose deletion or replacement waits for confirmation.
    held: int = 0
    #: Worth knowing, with nothing to mend.
    remarks: list[str] = field(default_factory=list)


def report_on(plan: Plan, sent: int, deleted: int, refusals: Sequence[Refusal]) -> SyncReport:
    """`plan` has been carried out, and `refusals` are the new ones."""
    # A held document is still in the index, so it is not left out.
    counts = f"""
        SELECT reason, count(*) FROM {plan.verdicts}
        WHERE has_content AND reason <> ''
            AND url NOT IN (SELECT url FROM {plan.decisions} WHERE action = 'hold')
        GROUP BY ALL ORDER BY ALL
    """
    left_out = dict(plan.sql.execute(counts).fetchall())
    left_out.pop(Reason.NO_SEGMENT, None)  # A remark tells of these.
    return SyncReport(
        indexed=plan.count(plan.indexed),
        sent=sent,
        deleted=deleted,
        duplicates=left_out.pop(Reason.DUPLICATE, 0) + left_out.pop(Reason.CANONICAL, 0),
        left_out=left_out,
        pending=plan.count(f"{plan.decisions} WHERE is_listed"),
        attention=describe_pending(plan.sql, plan.target.pending_file) + _failures(refusals),
        held=plan.count(f"{plan.decisions} WHERE action = 'hold' AND is_indexed"),
        remarks=_remarks(plan),
    )


def _failures(refusals: Sequence[Refusal]) -> list[str]:
    failed = [refusal for refusal in refusals if refusal.reason is not Reason.DROPPED]
    lines = [f"{refusal.url}: {refusal.reason}: {refusal.detail}" for refusal in failed[:_EXAMPLES]]
    if more := failed[_EXAMPLES:]:
        lines.append(f"{len(more):,} more pages could not be indexed. `cobnut why URL` tells of each.")
    return lines


def _remarks(plan: Plan) -> list[str]:
    lack_segments = f"{plan.visited} WHERE reason IS NULL AND part IS NULL AND NOT {plan.source.only_deletes}"
    counts = {
        "Pages whose segment is missing or was not named, and which are left as they are": (
            plan.count(lack_segments)
        ),
        "Documents that stay although the crawldb has no content for them": plan.unconfirmed,
        "Deletions and rewrites that wait for the crawl's end, or for --confirm-deletes": (
            plan.count(f"{plan.decisions} WHERE action = 'postpone'")
        ),
    }
    return [f"{text}: {count:,}." for text, count in counts.items() if count]
