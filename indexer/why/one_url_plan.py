"""Work out what a sync would do with one URL, without planning for the whole crawl."""

from contextlib import suppress
from dataclasses import replace

from crawler.config import Config
from crawler.config.site_rules import SiteRules
from crawler.store.job import open_job
from crawler.store.partitions import WHOLE
from crawler.store.sql import Connection, count_rows, literal, literals, temp_table_from_rows
from indexer.backends.base import NoIndexError
from indexer.document import document_id
from indexer.documents.builder import DocumentBuilder
from indexer.documents.dedup import select_documents
from indexer.documents.reasons import HARMLESS, Reason
from indexer.documents.versions import find_versions
from indexer.documents.visited import visited_pages
from indexer.sync.plan import Plan, Verdict
from indexer.sync.refusals import load_refusals
from indexer.sync.source import Source
from indexer.sync.target import Target

# Each related URL costs one look-up in the index. Beyond this many, listing the whole index is faster.
_MAX_RELATED = 100


def plan_one_url(url: str, source: Source, target: Target, config: Config) -> Verdict:
    """Only new content counts as an update; new anchors or a new score do not."""
    if not target.pending_file.exists() and (related := _related_urls(source.crawldb.sql, url)):
        verdict = _plan_among(related, url, source, target, config)
        # Whether a deletion is held depends on the other deletions, which needs the full plan.
        if not verdict.is_indexed or verdict.reason in (None, *HARMLESS):
            return verdict
    with Plan(source, target, config, midway=source.is_unfinished) as plan:
        return plan.work_out().verdict(url)


def _related_urls(sql: Connection, url: str) -> set[str]:
    """Return the URLs connected to one by duplicates, redirects and canonicals, or none if too many."""
    found, new = set[str](), {url}
    while new and len(found | new) <= _MAX_RELATED:
        found |= new
        theirs = f"FROM pages WHERE url IN ({literals(new)})"
        query = f"""SELECT unnest([canonical, redirect]) {theirs}
            UNION SELECT url FROM pages WHERE digest IN (SELECT nullif(digest, '') {theirs})
            UNION SELECT url FROM pages WHERE text_digest IN (SELECT nullif(text_digest, '') {theirs})
            UNION SELECT url FROM pages WHERE canonical IN (SELECT nullif(canonical, '') {theirs})"""
        new = {it for (it,) in sql.execute(query).fetchall() if it} - found
    return set() if new else found


def _plan_among(urls: set[str], url: str, source: Source, target: Target, config: Config) -> Verdict:
    sql, crawl = source.crawldb.sql, source.crawldb.manifest.id
    fingerprints = {}
    with suppress(NoIndexError):
        documents = (target.backend.get(document_id(crawl, it)) for it in urls)
        fingerprints = {it.url: it.fingerprint for it in documents if it}
    indexed = temp_table_from_rows(
        sql, "indexed", {"url": "VARCHAR", "fingerprint": "VARCHAR"}, fingerprints.items()
    )
    related = f"(FROM crawldb WHERE url IN ({literals(urls)}))"
    version, rules = DocumentBuilder.from_settings(config).version, SiteRules.from_settings(config)
    with open_job(config, source.crawldb, [WHOLE]) as job:
        visited = visited_pages(job, source.parts, version, rules, related)
        find_versions(job)
        refusals = load_refusals(sql, target.refusals_file, visited)
        verdicts = select_documents(job, refusals, indexed, source.parts, config["DEDUP_GROUP"])
        found = sql.execute(f"""
            SELECT verdict.reason, verdict.detail, survivor, starts_with(fingerprint, content_key)
            FROM {verdicts} AS verdict JOIN {visited} USING (url) LEFT JOIN {indexed} USING (url)
            WHERE url = {literal(url)}
        """).fetchone()
    if not found:
        is_known = count_rows(sql, f"urls WHERE url = {literal(url)}")
        return Verdict(Reason.NO_CONTENT if is_known else Reason.UNKNOWN, is_indexed=url in fingerprints)
    reason, detail, survivor, is_current = found
    verdict = Verdict(reason and Reason(reason), detail, survivor, url in fingerprints)
    return (
        verdict
        if reason or is_current
        else replace(verdict, action="update" if url in fingerprints else "add")
    )
