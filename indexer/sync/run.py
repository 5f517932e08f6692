"""Execute a sync's plan: send documents, replan if any are refused, and delete last."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import chain

from crawler.config import Config
from crawler.store.files import remove_abandoned_scratch
from crawler.store.pending import HELD, REMOVED, write_pending
from crawler.store.remembered import remember_step
from crawler.store.sql import literal, stream, temp_table
from indexer.backends.base import Rejected
from indexer.document import Document, document_id
from indexer.documents.builder import Refusal
from indexer.documents.reading import pages_to_read
from indexer.documents.reasons import Reason
from indexer.sync import checkpoint
from indexer.sync.building import Building
from indexer.sync.plan import Plan
from indexer.sync.refusals import add_refusals, save_refusals
from indexer.sync.removals import apply_removals
from indexer.sync.report import SyncReport, report_on
from indexer.sync.source import Source
from indexer.sync.target import HealthWriter, Target


def sync(
    source: Source,
    target: Target,
    config: Config,
    *,
    rebuild: bool = False,
    midway: bool = False,
    urgent: Collection[str] = (),
    preview: bool = False,
) -> SyncReport:
    """Make the index match the source. The caller must have taken `target.lock()`.

    A `preview` sends only a share of the documents, and leaves the rest to a later sync.
    """
    with Plan(source, target, config, midway=midway, urgent=urgent) as plan:
        removed = apply_removals(plan)
        remember_step(target.crawl, config, with_logins=True)
        report = None if rebuild else checkpoint.load(plan)
        if report is None:
            checkpoint.clear(plan)
            plan.work_out(afresh=rebuild)
            if preview:
                plan.limit_to_preview()
            report = _Execution(plan, in_tasks=not preview).execute(rebuild=rebuild)
            if not preview:
                checkpoint.save(plan, report)
    if isinstance(target.backend, HealthWriter):
        target.backend.write_health(plan.crawl_id, plan.sql)
    report.deleted += removed
    return report


def dry_run(plan: Plan) -> None:
    """Run the indexing filters on what a plan would send, and revise it for the pages that they drop."""
    _Execution(plan, in_tasks=False).dry_run()


class _Execution:
    def __init__(self, plan: Plan, *, in_tasks: bool) -> None:
        self._plan, self._sql, self._backend = plan, plan.sql, plan.target.backend
        self._refusals: list[Refusal] = []
        self._recorded = 0
        self._in_tasks = in_tasks and getattr(type(self._backend), "takes_batches", False)

    def execute(self, *, rebuild: bool) -> SyncReport:
        plan = self._plan
        remove_abandoned_scratch(plan.target.cache_folder)
        sent = self._send(rebuild=rebuild)
        self._relabel()
        save_refusals(self._sql, plan.refusals, plan.target.refusals_file)
        self._list_mass_changes()
        return report_on(plan, sent, self._delete(), self._refusals)

    def dry_run(self) -> None:
        while self._run_filters(f"FROM {self._plan.outgoing}"):
            self._replan()

    def _send(self, *, rebuild: bool) -> int:
        plan = self._plan
        # Only for counting, so hashes of the URLs will do, and take far less memory.
        sent = temp_table(self._sql, "sent", f"SELECT hash(url) FROM {plan.outgoing} LIMIT 0")
        while rebuild or plan.outgoing.rows:
            refused_before = len(self._refusals)
            with self._outgoing(self._kept_documents() if rebuild else ()) as documents:
                if rebuild:
                    self._record_refusals(self._backend.rebuild(plan.crawl_id, documents))
                    self._drop_rejected()
                else:
                    self._record_refusals(self._backend.apply(documents, ()))
            rebuild = False
            self._record_sent(sent)
            if len(self._refusals) == refused_before:
                break
            self._replan()
        return plan.count(f"(SELECT DISTINCT * FROM {sent})")

    def _relabel(self) -> None:
        """Give the current access label to documents that stay in the index in an old version."""
        plan = self._plan
        stale = f"""
            SELECT url, page.access FROM {plan.indexed} JOIN crawldb AS page USING (url)
            LEFT JOIN {plan.visited} USING (url) ANTI JOIN {plan.deletions} USING (url)
            WHERE page.access != '' AND NOT coalesce(starts_with(fingerprint, content_key), false)
        """
        if plan.source.crawldb.manifest.labels and (labels := self._sql.execute(stale).fetchall()):
            documents = ((plan.indexed_document(url), label) for url, label in labels)
            # The asterisk changes the fingerprint, so that a later sync builds the document again.
            changed = (
                replace(it, access=label, fingerprint=f"{it.fingerprint}*")
                for it, label in documents
                if it and it.access != label
            )
            self._backend.apply(changed, ())

    def _list_mass_changes(self) -> None:
        plan = self._plan
        listed = f"""(
            SELECT
                * REPLACE (if(action = 'hold' AND is_indexed, '{HELD}', '{REMOVED}') AS action),
                {literal(plan.target.name)} AS "index"
            FROM {plan.decisions} WHERE is_listed
        )"""
        write_pending(self._sql, plan.target.pending_file, listed)

    def _delete(self) -> int:
        plan = self._plan
        count = plan.count(plan.deletions)
        if count or not plan.count(plan.indexed):  # Create even an empty index, so that searches work.
            urls = stream(self._sql, f"SELECT url FROM {plan.deletions}")
            self._backend.apply((), (document_id(plan.crawl_id, url) for (url,) in urls))
            self._sql.execute(f"DELETE FROM {plan.indexed} WHERE url IN (SELECT url FROM {plan.deletions})")
        return count

    def _outgoing(self, rest: Iterable[Document]) -> AbstractContextManager[Iterable[Document]]:
        building = Building(self._plan, f"FROM {self._plan.outgoing}", self._refusals)
        return building.anywhere(rest) if self._in_tasks else nullcontext(chain(building.here(), rest))

    def _building(self, chosen: str) -> Building:
        return Building(self._plan, pages_to_read(chosen, self._plan.visited), self._refusals)

    def _kept_documents(self) -> Iterator[Document]:
        """Yield the old index's documents that were not built again, and may not be deleted yet."""
        plan = self._plan
        self._record_refusals(())
        kept = f"""
            SELECT url FROM {plan.indexed} ANTI JOIN {plan.deletions} USING (url)
            ANTI JOIN (FROM {plan.outgoing} ANTI JOIN {plan.refusals} USING (url)) USING (url)
        """
        yield from filter(None, (plan.indexed_document(url) for (url,) in stream(self._sql, kept)))

    def _drop_rejected(self) -> None:
        """Remove from `indexed` the documents whose old version the rebuilt index rejected as well."""
        for refusal in self._refusals:
            if refusal.reason is Reason.REJECTED and not self._plan.indexed_document(refusal.url):
                self._sql.execute(f"DELETE FROM {self._plan.indexed} WHERE url = {literal(refusal.url)}")

    def _record_sent(self, sent: str) -> None:
        plan = self._plan
        accepted = (
            f"(SELECT url, fingerprint, is_new FROM {plan.outgoing} ANTI JOIN {plan.refusals} USING (url))"
        )
        self._sql.execute(f"""
            INSERT INTO {sent} SELECT hash(url) FROM {accepted};
            UPDATE {plan.indexed} AS old SET fingerprint = new.fingerprint
                FROM {accepted} AS new WHERE new.url = old.url AND NOT new.is_new;
            INSERT INTO {plan.indexed} BY NAME FROM {accepted} WHERE is_new
        """)

    def _record_refusals(self, rejected: Iterable[Rejected]) -> bool:
        """Add the new refusals to the plan's table, and return whether there were any."""
        plan = self._plan
        self._refusals += (Refusal(it.url, Reason.REJECTED, it.reason) for it in rejected)
        new, self._recorded = self._refusals[self._recorded :], len(self._refusals)
        if new:
            add_refusals(self._sql, plan.refusals, new, plan.visited, plan.verdicts)
        return bool(new)

    def _run_filters(self, chosen: str) -> bool:
        """Run the filters over pages without sending them, and return whether any were refused."""
        for _ in self._building(chosen).here():
            pass
        return self._record_refusals(())

    def _replan(self) -> None:
        plan = self._plan
        # The duplicates of a refused page would replace it one per round, so filter them all now.
        self._run_filters(f"""
            SELECT url, number, '' AS fingerprint, 0 AS inlinks, NULL::VARCHAR AS context
            FROM {plan.verdicts} ANTI JOIN {plan.refusals} USING (url)
            WHERE indexable AND survivor IN (SELECT url FROM {plan.refusals})
        """)
        plan.revise()
