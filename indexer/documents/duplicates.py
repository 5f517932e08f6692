"""Find the pages that have the same bytes or the same text, in whichever partitions they are."""

from crawler.steps.discover import HOST
from crawler.store.job import Job
from crawler.store.sql import map_urls
from crawler.store.task import Dataset, Task
from crawler.urls.domains import domain_of

#: The `url` of each duplicate, and the `target` that it is folded into.
DUPLICATES = Dataset("duplicates")
_BODIES = Dataset("bodies")
_CONTENTS = Dataset("contents")


def group_of(host: str, group: str) -> str:
    """Return what two pages must share, besides their content, to be duplicates under DEDUP_GROUP."""
    return "" if group == "none" else domain_of(host) if group == "domain" else host


def find_duplicates(job: Job, candidates: Dataset, folded: Dataset, group: str) -> None:
    """Write `DUPLICATES`, from the candidates that are not `folded` already."""
    job.map(_spread_by_bytes, candidates, folded, group)
    job.map(_spread_by_text)
    job.map(_send_duplicates)
    job.drop(_BODIES, _CONTENTS)


def _spread_by_bytes(task: Task, candidates: Dataset, folded: Dataset, group: str) -> None:
    pages = f"{task.read(candidates)} ANTI JOIN {task.read(folded)} USING (url) WHERE digest <> ''"
    site = "''"
    if group != "none":
        hosts = f"SELECT {HOST} FROM {pages}"
        sites = map_urls(
            task.sql, "host_sites", "site", hosts, lambda some: {it: group_of(it, group) for it in some}
        )
        site = f"(SELECT site FROM {sites} AS sites (host, site) WHERE host = {HOST})"
    columns = f"digest, text_digest, access, rank, indexable, reason IS NULL AS may_stay, {site} AS site"
    task.spread(_BODIES, f"SELECT {columns} FROM {pages}", by="digest", lazy=True)


def _spread_by_text(task: Task) -> None:
    """Pages with the same bytes are duplicates even if their texts differ, so they get one text digest."""
    bodies = task.read(_BODIES)
    contents = f"""
        WITH texts AS (
            SELECT digest, max(text_digest) AS shared_text FROM {bodies}
            GROUP BY digest HAVING min(text_digest) <> shared_text
        )
        SELECT
            coalesce(shared_text, nullif(text_digest, ''), digest) || site AS content, access, rank, may_stay
        FROM {bodies} LEFT JOIN texts USING (digest) WHERE indexable
    """
    task.spread(_CONTENTS, contents, by="content")


def _send_duplicates(task: Task) -> None:
    contents = task.read(_CONTENTS)
    duplicates = f"""
        WITH copies AS MATERIALIZED (
            FROM {contents}
            SEMI JOIN (SELECT content FROM {contents} GROUP BY ALL HAVING count(*) > 1) USING (content)
        )
        SELECT rank.url AS url, target FROM copies JOIN (
            SELECT content, access, (min(rank) FILTER (may_stay)).url AS target FROM copies GROUP BY ALL
        ) USING (content, access)
        WHERE rank.url <> target
    """
    task.send(DUPLICATES, duplicates, to="url")
