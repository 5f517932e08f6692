"""Take pages out of every index and keep them out, or bring them back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from crawler import clock
from crawler.config import Config
from crawler.errors import InputError
from crawler.reports.wording import counted
from crawler.steps.requests import request_and_wait
from crawler.store.actions import log_action
from crawler.store.crawldb import CrawlDb
from crawler.store.layout import CrawlDir
from crawler.store.pending import pending_lists, pending_rows
from crawler.store.removals import Removal, Removals, changing_removals
from crawler.store.requests import PURGE
from crawler.store.segment import part_rows
from crawler.store.sql import connect, count_rows
from indexer.operations.indexes import sync_now, with_each_index
from indexer.operations.urls import stored_urls
from indexer.semantic import require_extra
from indexer.sync.plan import Plan
from indexer.sync.removals import CONTENT_DIGESTS
from indexer.sync.source import Source
from indexer.sync.target import Target, open_target

_LISTED_COPIES = 20


@dataclass(slots=True)
class RemovalReport:
    urls: list[str]
    #: The known URLs that were removed or brought back, apart from the copies.
    pages: int = 0
    copies: list[str] = field(default_factory=list)
    #: What was done, as a sentence.
    summary: str = ""
    attention: list[str] = field(default_factory=list)

    def text(self) -> str:
        lines = [self.summary, *(f"  copy: {url}" for url in self.copies[:_LISTED_COPIES])]
        if more := len(self.copies[_LISTED_COPIES:]):
            lines.append(f"  and {more:,} more, which --json lists")
        return "\n".join(lines)


def remove(
    urls: Sequence[str],
    crawl: CrawlDir,
    config: Config,
    *,
    by: str,
    prefix: bool = False,
    purge: bool = False,
) -> RemovalReport:
    """With `prefix`, each URL stands for all that begin with it. `by` names the operator, for the log."""
    with connect(config) as sql:
        source = Source.open(sql, crawl)
        report = RemovalReport(stored_urls(sql, urls, config))
        new = [_with_copies(Removal(url, clock.now(), prefix, purge), source, config) for url in report.urls]
        with changing_removals(crawl) as removals:
            entries = [_add(removals, entry) for entry in new]
        _count(report, source.crawldb, entries)
    log_action(
        crawl, by, "purge" if purge else "remove", [f"{url}*" if prefix else url for url in report.urls]
    )

    def update(target: Target) -> None:
        sync_now(target, config)
        if purge and "://" not in target.name:
            _rewrite_index(target)
        if purge and target.vectors_folder.exists():
            _erase_vectors(target, config)

    report.attention += with_each_index(crawl, config, update)
    if purge:
        request_and_wait(crawl, config, PURGE)
    what = f"{'Removed and erased' if purge else 'Removed'} {_pages(report)}."
    report.summary = f"{what} Later runs leave {'it' if report.pages == 1 else 'them'} out."
    if not report.pages:
        report.summary = "Nothing was removed."
        report.attention.append(
            "The crawl knows no such URL, so check the spelling. If it is found later, it is left out."
        )
    return report


def undo_removal(urls: Sequence[str], crawl: CrawlDir, config: Config, *, by: str) -> RemovalReport:
    """Each URL is one that was removed, a removed prefix, or a copy that was removed with another page."""
    with connect(config) as sql:
        db = CrawlDb(crawl.crawldb, sql)
        report = RemovalReport(stored_urls(sql, urls, config))
        with changing_removals(crawl) as removals:
            undone = [entry for url in report.urls for entry in _take_back(removals, url)]
        _count(report, db, undone)
    log_action(crawl, by, "undo removal", report.urls)
    report.attention += with_each_index(crawl, config, lambda target: sync_now(target, config))
    report.summary = f"Brought back {_pages(report)}."
    if any(entry.purge for entry in undone):
        report.summary += " Erased pages return when a run or `cobnut recrawl` fetches them."
    for url in report.urls:
        if other := removals.covering(url):
            report.attention.append(f"{url} stays out, because of the removal of {other.url}")
    return report


def _with_copies(entry: Removal, source: Source, config: Config) -> Removal:
    db, named = source.crawldb, Removals(entries=[entry]).condition()
    digests, held = CONTENT_DIGESTS, f"SELECT url FROM {pending_rows(pending_lists(db.crawl))}"
    # A held page may now show a notice, as unrelated pages do. The index has one of its earlier versions.
    own = f"""
        SELECT digest FROM {digests} WHERE {named}
        UNION SELECT digest FROM {part_rows(source.parts, "crawl_fetch")}
            WHERE {named} AND url IN ({held}) AND digest != '' AND size > 0
        EXCEPT SELECT digest FROM {digests} WHERE url IN ({held})
    """
    entry.digests = {digest for (digest,) in db.sql.execute(own).fetchall()}
    same = f"SELECT url FROM {digests} WHERE digest IN ({own}) AND NOT {named}"
    entry.copies = {url for (url,) in db.sql.execute(same).fetchall()} | _folded(entry, source, config)
    return entry


def _folded(entry: Removal, source: Source, config: Config) -> set[str]:
    """Return the pages that share a document with the removed ones because of a canonical link."""
    sql, removal = source.crawldb.sql, Removals(entries=[entry])
    named = removal.condition()
    canonicals = f"pages WHERE canonical NOT IN ('', url) AND ({named} OR {removal.condition('canonical')})"
    if not count_rows(sql, canonicals):
        return set()
    # The verdicts do not depend on the index, so this needs no server.
    with (
        open_target(source.crawldb.crawl, {**config, "INDEX_URL": ""}) as target,
        Plan(source, target, config) as plan,
    ):
        pages = f"{plan.work_out().verdicts} WHERE has_content"
        survivors = f"SELECT survivor FROM {pages} AND {named}"
        folded = f"SELECT url FROM {pages} AND NOT {named} AND survivor IN ({survivors})"
        return {url for (url,) in sql.execute(folded).fetchall()}


def _add(removals: Removals, new: Removal) -> Removal:
    for entry in removals.entries:
        if (entry.url, entry.is_prefix) == (new.url, new.is_prefix):
            entry.purge |= new.purge
            entry.digests |= new.digests
            entry.copies |= new.copies - entry.spared
            return entry
    removals.entries.append(new)
    return new


def _take_back(removals: Removals, url: str) -> list[Removal]:
    if own := [entry for entry in removals.entries if entry.url == url]:
        removals.entries = [entry for entry in removals.entries if entry.url != url]
        return own
    if originals := [entry for entry in removals.entries if url in entry.copies]:
        for entry in originals:
            entry.copies.remove(url)
            entry.spared.add(url)
        return [Removal(url, 0, purge=any(entry.purge for entry in originals))]
    if prefix := removals.covering(url):
        raise InputError(f"{url} was removed with the prefix {prefix.url} . Undo the removal of that prefix.")
    raise InputError(f"{url} is not removed. `cobnut remove --list` shows what is.")


def _count(report: RemovalReport, db: CrawlDb, entries: Sequence[Removal]) -> None:
    named = Removals(entries=[Removal(it.url, 0, it.is_prefix) for it in entries])
    report.pages = count_rows(db.sql, f"urls WHERE {named.condition()}")
    report.copies = sorted({url for it in entries for url in it.copies if not named.covering(url)})


def _pages(report: RemovalReport) -> str:
    copies = f" and {len(report.copies):,} {'copy' if len(report.copies) == 1 else 'copies'}"
    return counted(report.pages, "page") + (copies if report.copies else "")


def _rewrite_index(target: Target) -> None:
    """Tantivy only marks a document as deleted, so the others are copied to new files."""
    crawl_id = CrawlDb.read_manifest(target.crawl.crawldb).id
    target.backend.rebuild(crawl_id, (it for it in target.backend.documents() if it.crawl == crawl_id))


def _erase_vectors(target: Target, config: Config) -> None:
    require_extra()
    from indexer.semantic.update import erase_vectors

    crawl_id = CrawlDb.read_manifest(target.crawl.crawldb).id
    config = {**config, "INDEX_URL": target.name if "://" in target.name else ""}
    erase_vectors(target.backend, crawl_id, target.vectors_folder, config)
