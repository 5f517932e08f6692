"""Recognise the versions of a page by their URLs, as in `/1.0/backup` and `/latest/backup`."""

from crawler.store.job import Job
from crawler.store.sql import literals, scan
from crawler.store.task import Dataset, Task
from indexer.documents.visited import VISITED

#: The `url`, `key` and `age` of the pages in folders that are named like versions. The versions of one page
#: share a key. `age` is 0 in a site's current version, and higher in the others.
VERSIONS = Dataset("versions")
_IN_FOLDERS = Dataset("versioned")
_ENTRIES = Dataset("version_entries")

#: Names for the version that readers should see, best first.
_CURRENT = ("stable", "current", "latest")
_UNRELEASED = ("dev", "devel", "main", "master", "next", "nightly", "beta")
_NUMBERED = r"v?\d{1,4}(?:\.(?:\d{1,4}|x)){1,2}|v\d{1,3}"
# A bare number is more often a record's, so it counts only beside a clearer version.
_SEGMENT = rf"/({_NUMBERED}|\d{{1,2}}|{'|'.join(_CURRENT + _UNRELEASED)})/"


def find_versions(job: Job) -> None:
    """Write `VERSIONS`, from `VISITED`."""
    job.map(_spread_by_root)
    if job.count(_IN_FOLDERS):
        job.map(_rank_versions)
    else:
        none = scan([], {"url": "VARCHAR", "age": "BIGINT", "key": "VARCHAR"})
        job.send(VERSIONS, f"FROM {none}", to="url")


def _spread_by_root(task: Task) -> None:
    visited, pattern = task.read(VISITED), f"'^(.*?){_SEGMENT}(.*)', ['root', 'name', 'rest']"
    entries = f"""
        SELECT unnest(regexp_extract(redirect, {pattern})) FROM {visited}
        WHERE is_seed AND redirect IS NOT NULL
    """
    task.spread(_ENTRIES, entries, by="root", lazy=True)
    in_folders = f"""
        SELECT url, title, unnest(regexp_extract(url, {pattern}))
        FROM {visited} WHERE parsed_at IS NOT NULL AND regexp_matches(url, '{_SEGMENT}')
    """
    task.spread(_IN_FOLDERS, in_folders, by="root")


def _rank_versions(task: Task) -> None:
    in_folders = task.read(_IN_FOLDERS)
    task.send(
        VERSIONS,
        rf"""
        WITH
            entries AS (SELECT root || '/' || name || '/' FROM {task.read(_ENTRIES)}),
            folders AS (
                SELECT
                    root, name, count(*) AS pages, regexp_full_match(name, '{_NUMBERED}') AS is_numbered,
                    list_position([{literals(_CURRENT)}], name) AS preference,
                    [it::INTEGER FOR it IN regexp_extract_all(name, '\d+')] AS numbers,
                    root || '/' || name || '/' IN (FROM entries) AS is_entry
                FROM {in_folders} GROUP BY root, name
            ),
            ranked AS (
                SELECT
                    root, name,
                    row_number() OVER (
                        PARTITION BY root ORDER BY is_entry DESC, preference NULLS LAST, numbers DESC, name
                    ) - 1 AS age,
                    bool_or(is_numbered) OVER site AND count(preference) OVER site > 0 AS is_certain,
                    max(pages) OVER site > 1 AS is_tree
                FROM folders WINDOW site AS (PARTITION BY root)
                QUALIFY count(*) OVER site > 1 AND bool_or(is_numbered OR preference IS NOT NULL) OVER site
            )
        SELECT
            url, age,
            -- Without both a number and a name such as "latest", the titles must agree too.
            concat_ws(' ', root, rest, CASE
                WHEN is_certain THEN ''
                WHEN is_tree AND rest != ''
                    THEN regexp_replace(replace(title, name, ''), '[\d.]*\.\d+', '', 'g')
                ELSE title
            END) AS key
        FROM {in_folders} JOIN ranked USING (root, name)
        """,
        to="url",
    )
