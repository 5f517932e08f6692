"""Carry a plan out: send documents, plan again around those that are refused, and delete last."""

from collections.abc import Iterable, Iterator
from itertools import chain

from crawler.config import Config
from crawler.store.sql import hold, literal, stream
from indexer.backends.base import Rejected
from indexer.document import Document, document_id
from indexer.documents.builder import Refusal
from indexer.documents.reading import read_pages
from indexer.documents.reasons import Reason
from indexer.sync.conf import remember_conf
from indexer.sync.holds import list_held
from indexer.sync.plan import Plan
from indexer.sync.refusals import add_refusals, save_refusals
from indexer.sync.report import SyncReport, report_on
from indexer.sync.settled import forget, recall, remember
from indexer.sync.source import Source
from indexer.sync.target import Target


def sync(
    source: Source, target: Target, config: Config, *, rebuild: bool = False, midway: bool = False
) -> SyncReport:
    """Make the index hold what the source holds. The caller has `target.turn()`."""
    plan = Plan(source, target, config, midway=midway)
    remember_conf(target, config)
    report = None if rebuild else recall(plan)
    if report is None:
        forget(plan)
        report = _carry_out(plan.work_out(afresh=rebuild), rebuild=rebuild)
        remember(plan, report)
    if write_health := getattr(target.backend, "write_health", None):
        write_health(plan.crawl_id, plan.sql)
    return report


def _carry_out(plan: Plan, *, rebuild: bool) -> SyncReport:
    target = plan.target
    report = _Sending(plan).send(rebuild=rebuild)
    save_refusals(plan.sql, target.refusals_file)
    list_held(plan.sql, target.held_file, target.name, report.held)
    if report.deleted or not report.indexed:  # an empty index is made too, so that it can be searched
        target.backend.apply((), _ids(plan, "deletions WHERE action = 'delete'"))
        plan.sql.execute("DELETE FROM held WHERE url IN (SELECT url FROM deletions WHERE action = 'delete')")
    return report


def rehearse(plan: Plan) -> None:
    """Run the indexing filters over what a plan would send, so that it shows what they would drop."""
    _Sending(plan).rehearse()


def _ids(plan: Plan, rows: str) -> Iterator[str]:
    return (document_id(plan.crawl_id, url) for (url,) in stream(plan.sql, f"SELECT url FROM {rows}"))


class _Sending:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._sql, self._backend = plan, plan.sql, plan.target.backend
        self._refusals: list[Refusal] = []
        self._noted = 0

    def send(self, *, rebuild: bool) -> SyncReport:
        plan = self._plan
        hold(self._sql, "sent", "SELECT url FROM outgoing LIMIT 0")
        while rebuild or plan.count("outgoing"):
            documents, refused_before = self._built("FROM outgoing"), len(self._refusals)
            if rebuild:
                self._note(self._backend.rebuild(plan.crawl_id, chain(documents, self._carried())))
                self._forget_lost()
            else:
                self._note(self._backend.apply(documents, ()))
            rebuild = False
            self._record_sent()
            if len(self._refusals) == refused_before:
                break
            self._replan()
        return report_on(plan, plan.count("(SELECT DISTINCT url FROM sent)"), self._refusals)

    def rehearse(self) -> None:
        while self._screen("FROM outgoing"):
            self._replan()

    def _built(self, chosen: str) -> Iterator[Document]:
        plan = self._plan
        for page, fingerprint in read_pages(self._sql, plan.source.parts, chosen):
            result = plan.builder.build(page, plan.crawl_id, fingerprint)
            if isinstance(result, Refusal):
                self._refusals.append(result)
            else:
                yield result

    def _carried(self) -> Iterator[Document]:
        """Yield the old index's documents that were not built again, and may not be deleted yet."""
        self._note(())
        kept = """held ANTI JOIN (FROM outgoing ANTI JOIN refusals USING (url)) USING (url)
            ANTI JOIN (FROM deletions WHERE action = 'delete') USING (url)"""
        for id in _ids(self._plan, kept):
            if document := self._backend.get(id):
                yield document

    def _forget_lost(self) -> None:
        """A new index may reject a document's old version too."""
        for refusal in self._refusals:
            id = document_id(self._plan.crawl_id, refusal.url)
            if refusal.reason is Reason.REJECTED and not self._backend.get(id):
                self._sql.execute(f"DELETE FROM held WHERE url = {literal(refusal.url)}")

    def _record_sent(self) -> None:
        accepted = "SELECT url, fingerprint, is_new FROM outgoing ANTI JOIN refusals USING (url)"
        hold(self._sql, "accepted", accepted)
        self._sql.execute("""
            INSERT INTO sent SELECT url FROM accepted;
            UPDATE held SET fingerprint = accepted.fingerprint FROM accepted WHERE accepted.url = held.url;
            INSERT INTO held BY NAME FROM accepted WHERE is_new;
            DROP TABLE accepted
        """)

    def _note(self, rejected: Iterable[Rejected]) -> bool:
        """Put the new refusals in their table, and tell whether there were any."""
        self._refusals += (Refusal(it.url, Reason.REJECTED, it.reason) for it in rejected)
        new, self._noted = self._refusals[self._noted :], len(self._refusals)
        if new:
            add_refusals(self._sql, new)
        return bool(new)

    def _screen(self, chosen: str) -> bool:
        """Run the filters over pages without sending them, and tell whether any were refused."""
        for _ in self._built(chosen):
            pass
        return self._note(())

    def _replan(self) -> None:
        # The pages that were folded into a refused one come up next. Trying them all now spares a round each.
        self._screen("""
            SELECT url, number, '' AS fingerprint, 0 AS inlinks
            FROM verdicts ANTI JOIN refusals USING (url)
            WHERE indexable AND survivor IN (SELECT url FROM refusals)
        """)
        self._plan.revise()
