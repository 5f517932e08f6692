"""The difference between the documents that a crawl calls for and those that an index holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self

from crawler.config import Config
from crawler.store.sql import hold, hold_rows, literal, stream, value
from crawler.urls.parts import host_of
from indexer.documents.anchors import collect_anchors
from indexer.documents.choice import choose, gather
from indexer.documents.reasons import Reason
from indexer.sync.conf import builder_for
from indexer.sync.holds import decide_deletions
from indexer.sync.refusals import load_refusals
from indexer.sync.source import Source
from indexer.sync.target import Target

Action = Literal["add", "update", "delete", "hold", "postpone"]

_HELD_COLUMNS = {"url": "VARCHAR", "host": "VARCHAR", "fingerprint": "VARCHAR", "is_new": "BOOLEAN"}


@dataclass(frozen=True, slots=True)
class Change:
    action: Action
    url: str
    #: For a deletion: why, and the surviving document or the crawl's own words.
    reason: str = ""
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Verdict:
    #: None if the URL should be a document.
    reason: Reason | None
    #: The crawl's own words, the filter that dropped the page, or the index's complaint.
    detail: str = ""
    #: The document that stands for the URL: itself, the duplicate that won, or where its chain ends.
    survivor: str | None = None
    is_indexed: bool = False
    #: What the next sync would do with it.
    action: Action | None = None


class Plan:
    """Making one writes nothing and reads no text. It lives in temporary tables on the source's connection.

    `held` is what the index holds. After `work_out`, `verdicts` judges each visited URL, `outgoing` is to be
    sent and `deletions` to be deleted.
    """

    def __init__(self, source: Source, target: Target, config: Config, *, midway: bool = False) -> None:
        """`midway`: the crawl has not ended, so most deletions wait."""
        self.source, self.target, self.sql = source, target, source.crawldb.sql
        self.crawl_id = source.crawldb.manifest.id
        self.builder = builder_for(target, config)
        self.config, self._midway = config, midway
        held = ((it.url, host_of(it.url), it.fingerprint, False) for it in target.backend.held(self.crawl_id))
        hold_rows(self.sql, "held", _HELD_COLUMNS, held)

    def work_out(self, *, afresh: bool = False) -> Self:
        """`afresh` plans to send every document, even those that were refused."""
        gather(self.sql, self.source.parts, self.builder.version)
        load_refusals(self.sql, None if afresh else self.target.refusals_file)
        self.revise(send_all=afresh)
        return self

    def revise(self, *, send_all: bool = False) -> None:
        """Work the difference out from `held` and `refusals` as they are now."""
        choose(self.sql)
        collect_anchors(self.sql, self.config["INDEX_MAX_ANCHORS"])
        hold(
            self.sql,
            "outgoing",
            f"""
            SELECT wanted.*, held.url IS NULL AS is_new FROM (
                SELECT
                    url, number, coalesce(inlinks, 0) AS inlinks,
                    content_key || md5(concat_ws(' ', build_key, anchors_key, length(bin(inlinks))))[:16]
                        AS fingerprint
                FROM verdicts JOIN visited USING (url) LEFT JOIN linked USING (number)
                WHERE verdicts.reason IS NULL AND part IS NOT NULL
            ) AS wanted LEFT JOIN held USING (url)
            WHERE {send_all} OR wanted.fingerprint IS DISTINCT FROM held.fingerprint
            """,
        )
        decide_deletions(self.sql, self.config, self.target.held_file, midway=self._midway)

    def count(self, rows: str) -> int:
        """Count the rows of a table, which may have a WHERE."""
        return int(value(self.sql, f"SELECT count(*) FROM {rows}"))

    def changes(self) -> Iterator[Change]:
        """Yield what a sync would do, by action and URL. An indexing filter may yet drop a new page."""
        return (Change(*row) for row in stream(self.sql, f"{_CHANGES} ORDER BY action, url"))

    def verdict(self, url: str) -> Verdict:
        where = f"WHERE url = {literal(url)}"
        row = self.sql.execute(f"SELECT reason, detail, survivor FROM verdicts {where}").fetchone()
        unvisited = Reason.NO_CONTENT if row or self.count(f"crawldb {where}") else Reason.UNKNOWN
        reason, detail, survivor = row or (unvisited, "", None)
        action = value(self.sql, f"SELECT action FROM ({_CHANGES}) {where}")
        return Verdict(reason and Reason(reason), detail, survivor, self.count(f"held {where}") > 0, action)


_CHANGES = """
    SELECT if(is_new, 'add', 'update') AS action, url, '' AS reason, '' AS detail FROM outgoing
    UNION ALL SELECT action, url, reason, detail FROM deletions
"""
