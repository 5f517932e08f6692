"""Find the documents that are missing from the index, or whose fingerprint has changed."""

from collections.abc import Sequence

from crawler.store.job import Job
from crawler.store.segment import Part
from crawler.store.sql import count_rows, literal
from crawler.store.task import Dataset, Task
from indexer.documents.anchors import collect_anchors, send_links
from indexer.documents.context import send_context, site_context
from indexer.documents.dedup import INDEXED, VERDICTS
from indexer.documents.reading import FROM_VISITED
from indexer.documents.reasons import Reason
from indexer.documents.visited import VISITED

#: The pages to send, as `read_pages` takes them. Their `ANCHOR_TEXTS` are in the same partition.
OUTGOING = Dataset("outgoing")
_WITHHELD = Dataset("withheld")


def find_outgoing(job: Job, decisions: str, parts: Sequence[Part], *, send_all: bool) -> int:
    """Write `OUTGOING` and `ANCHOR_TEXTS`. Count the indexed documents with no content in the crawldb."""
    job.send(_WITHHELD, f"SELECT url FROM {decisions} WHERE action != 'apply'", to="url")
    send_context(job, parts)
    send_links(job)
    return sum(job.map(_keep_outgoing, send_all))


def _keep_outgoing(task: Task, send_all: bool) -> int:
    anchors = collect_anchors(task, task.config["INDEX_MAX_ANCHORS"])
    verdicts, indexed = task.read(VERDICTS), task.read(INDEXED)
    task.keep(
        OUTGOING,
        f"""
        SELECT wanted.*, old.url IS NULL AS is_new FROM (
            SELECT
                {FROM_VISITED}, number, coalesce(inlinks, 0) AS inlinks, context,
                content_key || md5(concat_ws(' ', build_key, anchors_key, length(bin(inlinks)), context))[:16]
                    AS fingerprint
            FROM (SELECT url, number FROM {verdicts} WHERE reason IS NULL)
            JOIN {task.read(VISITED)} USING (url)
            LEFT JOIN {anchors} USING (number) LEFT JOIN ({site_context(task)}) USING (url)
            WHERE part IS NOT NULL AND url NOT IN (FROM {task.read(_WITHHELD)})
        ) AS wanted LEFT JOIN {indexed} AS old USING (url)
        WHERE {send_all} OR wanted.fingerprint IS DISTINCT FROM old.fingerprint
        """,
    )
    known = f"(FROM {verdicts} WHERE reason IS DISTINCT FROM {literal(Reason.NO_CONTENT)})"
    return count_rows(task.sql, f"{indexed} ANTI JOIN {known} USING (url)") if task.count(INDEXED) else 0
