"""Find the documents whose text a sync would take out of the index, by whatever means."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from operator import itemgetter
from typing import Any
from urllib.parse import unquote

from crawler.store.job import Job
from crawler.store.pending import REMOVED
from crawler.store.segment import Part
from crawler.store.sql import (
    Connection,
    TempTable,
    literal,
    literals,
    stream,
    temp_table,
    temp_table_from_rows,
)
from crawler.store.task import Dataset, Task
from indexer.document import Document
from indexer.documents.dedup import DOCUMENTS, INDEXED, VERDICTS
from indexer.documents.reasons import HARMLESS, Reason
from indexer.documents.texts import COMPARED, page_texts
from indexer.documents.visited import VISITED
from indexer.sync import comparison
from indexer.sync.comparison import Revision, Text, Words

_REMOVED = Dataset("removed_in_bulk")
_CHANGED = Dataset("changed_pages")

#: The pages of a host that are compared with each other at once, which bounds the memory.
_BATCH = 2_000
_URLS = {"url": "VARCHAR"}
#: A page with one of these reasons still has a text that can be compared, its own or its survivor's.
_COMPARABLE = literals((Reason.NOINDEX, Reason.DUPLICATE, Reason.CANONICAL, Reason.MOVED))
_FROM_PARSING = literals((Reason.NOINDEX, Reason.DUPLICATE, Reason.CANONICAL, Reason.SITEMAP))


@dataclass(frozen=True, slots=True)
class Effects:
    """What a sync would do to the texts in an index."""

    job: Job
    #: `url`, `fingerprint` and `is_new` of what the index holds.
    indexed: str
    #: The index's list of pending mass changes.
    pending: str
    parts: Sequence[Part]
    #: Returns the index's version of a page.
    indexed_document: Callable[[str], Document | None]

    @property
    def sql(self) -> Connection:
        return self.job.sql

    @property
    def visited(self) -> str:
        return self.job.read(VISITED)

    def changes(self) -> TempTable:
        """Return the pages that would leave the index or get other text, and those of a pending change.

        `reason` is NULL for new text under the same URL, and NOTICE if that text is no real page's.
        `lives_on` says that the old text, or a real successor to it, stays findable.
        """
        changed = self._changed()
        if not changed.rows:
            return changed
        rewritten, lost, notices = self._compare_texts(changed)
        moved = self._moved(changed, lost)
        return temp_table(
            self.sql,
            "changes",
            f"""
            WITH
                old AS MATERIALIZED (
                    SELECT * REPLACE (
                        if(url IN (FROM {lost}), {literal(Reason.NOTICE)}, reason) AS reason,
                        url NOT IN (FROM {lost}) AND (lives_on OR url IN (FROM {moved})) AS lives_on
                    )
                    FROM {changed} WHERE reason IS NOT NULL
                        OR url IN (FROM {rewritten} UNION ALL SELECT url FROM {self.pending})
                ),
                -- A new page that several lost pages lead to is suspect, even if they have no text left.
                stand_ins AS (
                    SELECT survivor AS url FROM old
                    WHERE NOT lives_on AND survivor NOT IN (SELECT url FROM {self.indexed} WHERE NOT is_new)
                    GROUP BY survivor HAVING count(survivor) > 1
                )
            FROM old
            UNION ALL BY NAME
            SELECT
                url, {literal(Reason.NOTICE)} AS reason, false AS is_indexed, false AS was_removed,
                false AS lives_on
            FROM (FROM {notices} UNION FROM stand_ins) ANTI JOIN {changed} USING (url)
            """,
        )

    def _changed(self) -> TempTable:
        """Tasks find the changed pages. Whether a text lives on may depend on other partitions."""
        job = self.job
        removed = f"SELECT url FROM {self.pending} WHERE action = '{REMOVED}'"
        job.send(_REMOVED, removed, to="url")
        if not (job.count(INDEXED) or job.count(_REMOVED)) or not sum(job.map(_keep_changed)):
            return temp_table_from_rows(self.sql, "changed", _URLS, ())
        changed = job.read(_CHANGED)
        kept = f"""
            SELECT content_key FROM {job.read(DOCUMENTS)}
            SEMI JOIN (FROM {changed} WHERE NOT lives_on) ON content_key = old_key
        """
        return temp_table(
            self.sql,
            "changed",
            f"""
            SELECT * EXCLUDE (old_key) REPLACE (
                lives_on
                    OR survivor IS NOT NULL AND count(*) OVER (PARTITION BY survivor) = 1
                    OR coalesce(old_key IN ({kept}), false) AS lives_on
            )
            FROM {changed}
            """,
        )

    def _compare_texts(self, changed: str) -> tuple[TempTable, TempTable, TempTable]:
        """Return the pages that were more than edited, those of them that lost their text, and the new pages
        that show the same notice. Long texts are compared only when several of them look alike.
        """
        candidates = f"""(
            FROM {changed} WHERE (reason IS NULL OR reason IN ({_COMPARABLE}))
                AND (successor != url OR NOT has_same_content)
                AND NOT (is_reparsed AND reason = {literal(Reason.NOINDEX)})
        )"""
        successors = f"(FROM {self.visited} WHERE url IN (SELECT successor FROM {candidates}))"
        texts = page_texts(self.sql, "new_texts", successors, self.parts)
        pairs = f"""
            SELECT host, page.url, is_indexed, new.title, text
            FROM {candidates} AS page JOIN {self.visited} USING (url)
            JOIN {texts} AS new ON new.url = successor
            QUALIFY is_whole OR count(*) OVER (PARTITION BY host, new.title) > 1
                OR count(*) OVER (PARTITION BY host, text[1000:2000]) > 1
            ORDER BY host, hash(page.url)
        """
        rewritten: list[tuple[str]] = []
        lost: list[tuple[str]] = []
        notices: dict[str, Words] = defaultdict(frozenset)
        for host, batch in _batches(stream(self.sql, pairs)):
            revisions = (
                Revision(url, self._old(url) if is_indexed else None, Text(*new))
                for url, is_indexed, *new in batch
            )
            large = [it for it in revisions if not comparison.is_edit(it)]
            rewritten += ((it.url,) for it in large)
            emptied = comparison.lost_texts(large)
            lost += ((it.url,) for it in emptied)
            if len(emptied) > 1:
                notices[host] |= comparison.notice_words(emptied)
                # A page that never had words of its own, such as a list of links, is known by the notice.
                lost += ((it.url,) for it in large if comparison.is_notice(it.url, it.new, notices[host]))
        return (
            temp_table_from_rows(self.sql, "rewritten", _URLS, rewritten),
            temp_table_from_rows(self.sql, "lost_texts", _URLS, lost),
            temp_table_from_rows(self.sql, "new_notices", _URLS, self._new_notices(notices)),
        )

    def _new_notices(self, notices: dict[str, Words]) -> list[tuple[str]]:
        return [
            (url,)
            for host, url, title, text in (self._added_texts(literals(notices)) if notices else ())
            if comparison.is_notice(url, Text(title, text), notices[host])
        ]

    def _moved(self, changed: str, lost: str) -> TempTable:
        """Return the pages that are gone while their text has appeared under a new URL, as in a redesign."""
        gone = f"""
            FROM {changed} AS page JOIN {self.visited} USING (url) ANTI JOIN {lost} USING (url)
            WHERE is_indexed AND NOT lives_on
                AND page.reason IN ({literals((Reason.NOT_FOUND, Reason.MOVED))})
        """
        moved: list[tuple[str]] = []
        hosts = f"SELECT host {gone} GROUP BY host HAVING count(*) > 1"
        urls = defaultdict(list)
        for host, url in stream(self.sql, f"SELECT host, url {gone} AND host IN ({hosts})"):
            urls[host].append(url)
        for host, rows in _batches(self._added_texts(hosts)) if urls else ():
            added = [Text(title, text) for _, title, text in rows]
            for start in range(0, len(urls[host]), _BATCH):
                batch = urls[host][start : start + _BATCH]
                old = {url: text for url in batch if (text := self._old(url))}
                moved += ((url,) for url in comparison.moved_texts(old, added))
        return temp_table_from_rows(self.sql, "moved_texts", _URLS, moved)

    def _added_texts(self, hosts: str) -> Iterator[tuple[Any, ...]]:
        """Yield host, URL, title and text of the documents that are new on some hosts."""
        added = f"""(
            FROM {self.job.read(DOCUMENTS)} WHERE host IN ({hosts})
                AND url NOT IN (SELECT url FROM {self.indexed} WHERE NOT is_new)
        )"""
        texts = page_texts(self.sql, "added_texts", added, self.parts)
        with_hosts = f"{texts} JOIN (SELECT url, host FROM {added}) USING (url)"
        return stream(self.sql, f"SELECT host, url, title, text FROM {with_hosts} ORDER BY host")

    def _old(self, url: str) -> Text | None:
        if not (document := self.indexed_document(url)):
            return None
        # A page with no title has its file's name in the index.
        is_untitled = unquote(url.partition("?")[0]).rstrip("/").endswith(f"/{document.title}")
        return Text("" if is_untitled else document.title, document.content[:COMPARED])


def _keep_changed(task: Task) -> int:
    task.keep(
        _CHANGED,
        f"""
        SELECT
            url, verdict.reason, verdict.detail, survivor, old.url IS NOT NULL AS is_indexed,
            old.url IS NULL AS was_removed, fingerprint[:16] AS old_key,
            if(verdict.reason = {literal(Reason.MOVED)}, survivor, url) AS successor,
            coalesce(starts_with(fingerprint, content_key), false) AS has_same_content,
            coalesce(contains(earlier_keys, old_key), false) AS is_reparsed,
            verdict.reason IS NULL
                -- The user's rules or a newer parser did this, and the response is still stored.
                OR verdict.reason = {literal(Reason.SITE_RULE)}
                OR is_reparsed AND verdict.reason IN ({_FROM_PARSING})
                OR has_same_content AND verdict.reason = {literal(Reason.DUPLICATE)} AS lives_on
        FROM {task.read(VERDICTS)} AS verdict JOIN {task.read(VISITED)} USING (url)
        LEFT JOIN {task.read(INDEXED)} AS old USING (url)
        WHERE (old.url IS NOT NULL OR url IN (FROM {task.read(_REMOVED)}))
            AND if(
                verdict.reason IS NULL,
                NOT has_same_content AND NOT is_reparsed,
                verdict.reason NOT IN ({literals(HARMLESS)})
            )
        """,
    )
    return task.count(_CHANGED)


def _batches(rows: Iterator[tuple[Any, ...]]) -> Iterator[tuple[str, list[tuple[Any, ...]]]]:
    """Group rows by their first column, the host, and leave that column out."""
    for host, group in groupby(rows, itemgetter(0)):
        while batch := [row[1:] for row in islice(group, _BATCH)]:
            yield host, batch
