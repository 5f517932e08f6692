"""Check a crawl's files, and compare the crawl with its index. Nothing is changed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from crawler.config import Config
from crawler.errors import CobnutError, InputError
from crawler.reports.integrity import damaged_files, lost_content, sample
from crawler.store.layout import CrawlDir
from crawler.store.sql import connect, temp_table_from_rows, value
from indexer.backends.embedded.folder import contains_index
from indexer.document import document_id
from indexer.sync.plan import Plan
from indexer.sync.source import Source, skipped_steps
from indexer.sync.target import open_target


@dataclass(slots=True)
class Findings:
    documents: int | None = None
    #: What is missing or cannot be read.
    damage: list[str] = field(default_factory=list)
    #: How the index differs from the crawl.
    differences: list[str] = field(default_factory=list)


def verify(crawl: CrawlDir, config: Config, index: Path | None = None) -> Findings:
    """`index` is the folder of the embedded index, if not the default one."""
    folder = index or crawl.index
    with connect(config) as sql:
        found = Findings(damage=list(damaged_files(sql, crawl)))
        if found.damage:
            return found
        source = Source.open(sql, crawl)
        found.damage += lost_content(source.crawldb, crawl)
        found.differences += skipped_steps(source)
        try:
            with open_target(crawl, config, folder) as target:
                if not config["INDEX_URL"] and contains_index(folder):
                    target.backend.describe()  # Raises if damaged; a plan would see an empty index.
                with Plan(source, target, config) as plan:
                    plan.work_out()
                    found.documents = plan.indexed.rows
                    found.differences += [*_differences(plan), *_foreign_copies(plan)]
        except InputError:
            raise
        except CobnutError as error:
            found.damage.append(str(error))
    if found.differences and source.is_unfinished:
        found.differences.append("A run has not finished, so the index is expected to lag.")
    return found


def _differences(plan: Plan) -> Iterator[str]:
    differences = {
        f"{plan.outgoing} WHERE is_new": "The index lacks {}. Run `cobnut index`.",
        f"{plan.outgoing} WHERE NOT is_new": "The index has an older version of {}. Run `cobnut index`.",
        plan.deletions: "The index still has {} that should be deleted. Run `cobnut index`.",
        f"{plan.decisions} WHERE action = 'hold' AND is_indexed": (
            "The deletion or replacement of {} is held. To apply it, use --confirm-deletes."
        ),
        f"{plan.indexed} ANTI JOIN urls USING (url)": (
            "The crawldb does not know {} in the index. Give the URLs as seeds."
        ),
    }
    for urls, message in differences.items():
        if plan.count(urls):
            yield message.format(sample(plan.sql, urls, "document"))


def _foreign_copies(plan: Plan) -> Iterator[str]:
    """Report URLs that are also indexed under another crawl id. This crawl never updates those copies."""
    backend = plan.target.backend
    others = ((it.url, it.id) for it in backend.held(None) if it.id != document_id(plan.crawl_id, it.url))
    table = temp_table_from_rows(plan.sql, "others", {"url": "VARCHAR", "id": "VARCHAR"}, others)
    copies = f"{table} SEMI JOIN {plan.indexed} USING (url)"
    if (id := value(plan.sql, f"SELECT min(id) FROM {copies}")) and (other := backend.get(id)):
        remedy = (
            f"delete the documents whose field `crawl` is {other.crawl} on the server"
            if plan.config["INDEX_URL"]
            else "remove the index's folder and run `cobnut index`"
        )
        yield (
            f"The index has a second copy of {sample(plan.sql, copies, 'document')}, from another crawl id, "
            f"such as {other.crawl}. If that crawl no longer runs, {remedy}."
        )
