"""Gather the versions, translations and near-copies of a page into one group, which is shown as one hit."""

from collections.abc import Sequence

from crawler.store.job import Job
from crawler.store.segment import Part
from crawler.store.sql import Connection, TempTable, temp_table, value
from indexer.documents.dedup import DOCUMENTS, RANK
from indexer.documents.near_copies import near_copies
from indexer.documents.translations import apparent_translations, declared_translations
from indexer.documents.versions import VERSIONS

#: Real groups are joined in two or three rounds. A longer chain of pages is left as several groups.
_MOST_ROUNDS = 8


def find_groups(job: Job, parts: Sequence[Part]) -> str:
    """Return a query of `url`, `group_id` and `is_current`. One member in each language is current.

    Tasks find the pages that may be in a group, and the coordinator joins them up.
    """
    sql, documents, versions = job.sql, job.read(DOCUMENTS), job.read(VERSIONS)
    members = _members(
        sql,
        documents,
        f"SELECT url, key FROM {versions}",
        declared_translations(job, parts),
        apparent_translations(job),
    )
    # Comparing texts costs more, so it is only for the pages that are not in a group yet.
    if alike := near_copies(job, members, parts):
        members = _members(sql, documents, f"SELECT url, key FROM {members}", alike)
    if not members.rows:
        return f"SELECT url, key AS group_id, true AS is_current FROM {members}"
    return f"""
        SELECT
            url, md5(leader)[:16] AS group_id,
            row_number() OVER (PARTITION BY leader, language ORDER BY {RANK}) = 1 AS is_current
        FROM {_leaders(sql, members)} JOIN {documents} USING (url)
        LEFT JOIN (SELECT url, age FROM {versions}) USING (url)
    """


def _members(sql: Connection, documents: str, *queries: str) -> TempTable:
    """Keep the rows `(url, key)` whose key several documents share. A key never spans two access labels."""
    rows = " UNION ALL ".join(
        f"SELECT *, {kind} AS kind FROM ({query})" for kind, query in enumerate(queries) if query
    )
    return temp_table(
        sql,
        "group_members",
        f"""
        FROM (
            SELECT DISTINCT url, md5(concat_ws(chr(10), kind, key, access)) AS key
            FROM ({rows}) JOIN {documents} USING (url)
        )
        QUALIFY count(*) OVER (PARTITION BY key) > 1
        """,
    )


def _leaders(sql: Connection, members: str) -> TempTable:
    """Give each member the least URL that it is connected to through shared keys."""
    leaders = temp_table(
        sql, "group_leaders", f"SELECT DISTINCT url, url AS leader, true AS is_new FROM {members}"
    )
    for _ in range(_MOST_ROUNDS):
        joined = f"{members} JOIN {leaders} USING (url)"
        temp_table(
            sql,
            leaders,
            f"""
            SELECT url, min(least) AS leader, min(least) != min(old) AS is_new
            FROM (SELECT url, leader AS old, min(leader) OVER (PARTITION BY key) AS least FROM {joined})
            GROUP BY url
            """,
        )
        if not value(sql, f"SELECT bool_or(is_new) FROM {leaders}"):
            break
    return leaders
