"""Carry a plan out: send documents, plan again around those that are refused, and delete last."""

from collections.abc import Iterable, Iterator
from itertools import chain

from crawler.config import Config
from crawler.store.sql import hold
from indexer.backends.base import Rejected
from indexer.document import Document
from indexer.documents.builder import Refusal
from indexer.documents.reading import read_pages
from indexer.documents.reasons import Reason
from indexer.sync.conf import remember_conf
from indexer.sync.holds import list_held
from indexer.sync.plan import Plan, stream
from indexer.sync.refusals import add_refusals, save_refusals
from indexer.sync.report import SyncReport, report_on
from indexer.sync.source import Source
from indexer.sync.target import Target


def sync(
    source: Source, target: Target, config: Config, *, rebuild: bool = False, midway: bool = False
) -> SyncReport:
    """Make the index hold what the source holds. The caller has `target.turn()`."""
    plan = Plan(source, target, config, afresh=rebuild, midway=midway)
    remember_conf(target, config)
    report = _Sending(plan).send(rebuild=rebuild)
    save_refusals(plan.sql, target.refusals_file)
    if report.held:
        list_held(plan.sql, target.held_file, target.name, report.held)
    if report.deleted or not report.indexed:  # an empty index is made too, so that it can be searched
        doomed = stream(plan.sql, "SELECT id FROM deletions WHERE action = 'delete'")
        target.backend.apply((), (id for (id,) in doomed))
    if not report.held:
        list_held(plan.sql, target.held_file, target.name, 0)
    if write_health := getattr(target.backend, "write_health", None):
        write_health(plan.crawl_id, plan.sql)
    return report


def rehearse(plan: Plan) -> None:
    """Run the indexing filters over what a plan would send, so that it shows what they would drop."""
    _Sending(plan).rehearse()


class _Sending:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._sql, self._backend = plan, plan.sql, plan.target.backend
        self._refusals: list[Refusal] = []
        self._noted = 0

    def send(self, *, rebuild: bool) -> SyncReport:
        plan = self._plan
        hold(self._sql, "sent", "SELECT url FROM outgoing LIMIT 0")
        while rebuild or plan.count("outgoing"):
            documents = self._built("FROM outgoing")
            if rebuild:
                self._note(self._backend.rebuild(plan.crawl_id, chain(documents, self._carried())))
            else:
                self._note(self._backend.apply(documents, ()))
            rebuild = False
            if not self._record_sent():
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
        kept = """SELECT id FROM held ANTI JOIN (FROM outgoing ANTI JOIN refusals USING (url)) USING (url)
            ANTI JOIN (FROM deletions WHERE action = 'delete') USING (url)"""
        for (id,) in stream(self._sql, kept):
            if document := self._backend.get(id):
                yield document
