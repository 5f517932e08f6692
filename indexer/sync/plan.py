"""The difference between the documents that a crawl calls for and those that an index holds."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

from crawler.config import Config
from crawler.config.site_rules import SiteRules
from crawler.steps.apply_settings import configured_labels
from crawler.store.crawldb import EXCLUDED, PAGES, URLS
from crawler.store.job import Job, open_job
from crawler.store.linkdb import LINKDB
from crawler.store.partitions import Partition
from crawler.store.pending import pending_rows
from crawler.store.sql import (
    TempTable,
    count_rows,
    literal,
    literals,
    stream,
    temp_table,
    temp_table_from_rows,
    value,
)
from indexer.document import Document, document_id
from indexer.documents.anchors import ANCHOR_TEXTS
from indexer.documents.builder import DocumentBuilder
from indexer.documents.dedup import select_documents
from indexer.documents.reasons import HARMLESS, Reason
from indexer.documents.versions import find_versions
from indexer.documents.visited import visited_pages
from indexer.sync.guard import decide
from indexer.sync.losses import Effects
from indexer.sync.outgoing import OUTGOING, find_outgoing
from indexer.sync.refusals import load_refusals
from indexer.sync.source import Source
from indexer.sync.target import Target

Action = Literal["add", "update", "delete", "hold", "postpone"]

#: How many rows of PARTITION_SIZE each counts as. Most URLs and links are only read, and take no memory.
_PAGE_WEIGHT, _URL_WEIGHT, _LINK_WEIGHT = 4, 0.25, 0.1
_FIRST_PREVIEW = 300
_INDEXED_COLUMNS = {"url": "VARCHAR", "fingerprint": "VARCHAR", "is_new": "BOOLEAN"}


@dataclass(frozen=True, slots=True)
class Change:
    action: Action
    url: str
    #: Why the page would lose its document, and the surviving document or the crawl's own words.
    reason: str = ""
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Verdict:
    #: None if the URL should be a document.
    reason: Reason | None
    #: The crawl's own words, the filter that dropped the page, or the index's complaint.
    detail: str = ""
    #: The document that takes the URL's place: itself, the duplicate that won, or where its chain ends.
    survivor: str | None = None
    is_indexed: bool = False
    #: What the next sync would do with it.
    action: Action | None = None


class Plan(ExitStack):
    """Making a plan changes nothing. While it is open, its attributes are relations on `sql`.

    `indexed` is what the index holds. After `work_out`, `verdicts` judges each `visited` URL, `decisions`
    has the guard's word on each change, `outgoing` is to be sent and `deletions` to be deleted.
    """

    def __init__(
        self,
        source: Source,
        target: Target,
        config: Config,
        *,
        midway: bool = False,
        urgent: Collection[str] = (),
        previewed: bool = False,
    ) -> None:
        """`midway`: the crawl has not ended, so most deletions wait, except those of the `urgent` URLs.

        `previewed`: the view `crawldb` may show URL rules that are not stored.
        """
        super().__init__()
        self.source, self.target, self.sql = source, target, source.crawldb.sql
        self.crawl_id = source.crawldb.manifest.id
        self.builder = DocumentBuilder.from_settings(config)
        self.config, self._midway, self._urgent, self._previewed = config, midway, urgent, previewed
        source.crawldb.set_labels(configured_labels(config))
        listed = ((it.url, it.fingerprint, False) for it in target.backend.held(self.crawl_id))
        self.indexed = temp_table_from_rows(self.sql, "indexed", _INDEXED_COLUMNS, listed)

    @cached_property
    def job(self) -> Job:
        db, linkdb = self.source.crawldb, self.source.linkdb
        job = open_job(self.config, db, self._partitions(), also=[linkdb], folder=db.crawl.path)
        return self.enter_context(job)

    @cached_property
    def visited(self) -> str:
        # A page may inherit its access label from any other, so labels cannot be worked out by partition.
        needs_whole_view = self._previewed or self.source.crawldb.manifest.labels
        states = "crawldb" if needs_whole_view and len(self.job.partitions) > 1 else None
        rules = SiteRules.from_settings(self.config)
        return visited_pages(self.job, self.source.parts, self.builder.version, rules, states)

    def work_out(self, *, afresh: bool = False) -> Self:
        """`afresh` plans to send every document, even those that were refused."""
        visited = self.visited
        find_versions(self.job)
        self.refusals = load_refusals(self.sql, None if afresh else self.target.refusals_file, visited)
        self.revise(send_all=afresh)
        return self

    def revise(self, *, send_all: bool = False) -> None:
        """Work the difference out from `indexed` and `refusals` as they are now."""
        sql, job, visited, indexed, parts = self.sql, self.job, self.visited, self.indexed, self.source.parts
        self.verdicts = select_documents(job, self.refusals, indexed, parts, self.config["DEDUP_GROUP"])
        pending = pending_rows([self.target.pending_file])
        changes = Effects(job, indexed, pending, parts, self.indexed_document).changes()
        self.decisions = decide(
            sql, changes, visited, indexed, pending, self.config, midway=self._midway, urgent=self._urgent
        )
        unwanted = f"(FROM {self.verdicts} WHERE reason NOT IN ({literals(HARMLESS)}))"
        self.deletions = temp_table(
            sql,
            "deletions",
            f"FROM {self.decisions} SEMI JOIN {unwanted} USING (url) WHERE action = 'apply' AND is_indexed",
        )
        #: How many of the index's documents the crawldb has no content for.
        self.unconfirmed = find_outgoing(job, self.decisions, parts, send_all=send_all)
        self.anchor_texts = job.read(ANCHOR_TEXTS)

    @property
    def outgoing(self) -> TempTable:
        rows = TempTable(self.job.read(OUTGOING))
        rows.rows = self.job.count(OUTGOING)
        return rows

    def limit_to_preview(self) -> None:
        """Send at most as many documents as the index has, new ones with short URLs first.

        Nearly all are sent again with their anchors at the end, which would slow a fast crawl down.
        """
        most = max(_FIRST_PREVIEW, self.indexed.rows)
        first = f"FROM {self.outgoing} ORDER BY NOT is_new, length(url), url LIMIT {most}"
        self.job.send(OUTGOING, first, to="url")

    def _partitions(self) -> list[Partition]:
        db = self.source.crawldb
        pages = db.size(PAGES)
        weight = max(
            _PAGE_WEIGHT * (pages + db.size(EXCLUDED)),
            _URL_WEIGHT * db.size(URLS),
            _LINK_WEIGHT * self.source.linkdb.size(LINKDB),
            1,
        )
        return db.partitions(PAGES, max(1, int(self.config["PARTITION_SIZE"] * pages / weight)))

    def indexed_document(self, url: str) -> Document | None:
        return self.target.backend.get(document_id(self.crawl_id, url))

    def count(self, relation: str) -> int:
        return count_rows(self.sql, relation)

    def changes(self) -> Iterator[Change]:
        """Yield what a sync would do, by action and URL. An indexing filter may yet drop a new page."""
        return (Change(*row) for row in stream(self.sql, f"FROM {self._changes()} ORDER BY action, url"))

    def verdict(self, url: str) -> Verdict:
        where = f"WHERE url = {literal(url)}"
        row = self.sql.execute(f"SELECT reason, detail, survivor FROM {self.verdicts} {where}").fetchone()
        unvisited = Reason.NO_CONTENT if row or self.count(f"urls {where}") else Reason.UNKNOWN
        reason, detail, survivor = row or (unvisited, "", None)
        reason = value(self.sql, f"SELECT reason FROM {self.decisions} {where} AND action = 'hold'") or reason
        action = value(self.sql, f"SELECT action FROM {self._changes()} {where}")
        is_indexed = self.count(f"{self.indexed} {where}") > 0
        return Verdict(reason and Reason(reason), detail, survivor, is_indexed, action)

    def _changes(self) -> str:
        return f"""(
            SELECT if(is_new, 'add', 'update') AS action, url, '' AS reason, '' AS detail FROM {self.outgoing}
            UNION ALL SELECT 'delete', url, reason, detail FROM {self.deletions}
            UNION ALL SELECT action, url, coalesce(reason, ''), detail
            FROM {self.decisions} WHERE action != 'apply'
        )"""
