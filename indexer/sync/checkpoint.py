"""Skip a sync if the crawl, the rules and the index have not changed since the last one."""

from dataclasses import replace
from hashlib import sha256

import msgspec

from crawler.store.crawldb import RUNS
from crawler.store.linkdb import LINKDB
from crawler.store.removals import read_removals
from crawler.store.sql import Connection, value
from indexer.documents.reasons import Reason
from indexer.sync.plan import Plan
from indexer.sync.report import SyncReport

#: A visit may change these while the page stays the same. They matter only for pages that have changed.
_OF_THE_VISIT = "outcome, detail, says_gone, attempted_at, round_at, denied_at, fetched_at, segment, part"


class _Checkpoint(msgspec.Struct):
    #: Digests of the crawl's file names, of what they say about its pages, and of every other input.
    files: str
    pages: str
    rest: str
    report: SyncReport


def load(plan: Plan) -> SyncReport | None:
    """Return what a sync would report, if it is known to have nothing to do."""
    try:
        last = msgspec.json.decode(plan.target.checkpoint_file.read_bytes(), type=_Checkpoint)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    if last.rest != _rest(plan):
        return None
    if last.files != _files(plan):
        # A refresh writes new files even if no page has changed. Labels also depend on unvisited URLs.
        if plan.source.crawldb.manifest.labels or last.pages != _pages(plan):
            return None
        last.files = _files(plan)
        plan.target.checkpoint_file.write_bytes(msgspec.json.encode(last))
    return last.report


def clear(plan: Plan) -> None:
    plan.target.checkpoint_file.unlink(missing_ok=True)


def save(plan: Plan, report: SyncReport) -> None:
    has_work_left = (
        plan.count(f"{plan.decisions} WHERE action != 'apply' OR is_listed")
        or Reason.FILTER_FAILED in report.left_out
    )
    if report.indexed and not has_work_left:
        quiet = replace(report, sent=0, deleted=0, attention=[])
        checkpoint = _Checkpoint(_files(plan), _pages(plan), _rest(plan), quiet)
        plan.target.checkpoint_file.write_bytes(msgspec.json.encode(checkpoint))


def _files(plan: Plan) -> str:
    """File names suffice, since files never change."""
    tables = {name: it for name, it in plan.source.crawldb.manifest.tables.items() if name != RUNS.name}
    return _digest(tables, [part.name for part in plan.source.parts])


def _pages(plan: Plan) -> str:
    columns = f"* EXCLUDE ({_OF_THE_VISIT}), part IS NULL AS is_missing"
    return _hash_rows(plan.sql, f"SELECT {columns} FROM {plan.visited}")


def _rest(plan: Plan) -> str:
    source = plan.source
    return _digest(
        source.crawldb.manifest.labels,
        source.linkdb.manifest.tables.get(LINKDB.name),
        source.only_deletes,
        plan.crawl_id,
        plan.builder.version,
        plan.config["INDEX_MAX_ANCHORS"],
        plan.config["DEDUP_GROUP"],
        [(pattern, values.get("index")) for pattern, values in plan.config["SITE_RULES"].items()],
        read_removals(source.crawldb.crawl).condition(),
        plan.target.refusals_file.exists(),
        _hash_rows(plan.sql, f"SELECT url, fingerprint FROM {plan.indexed}"),
    )


def _hash_rows(sql: Connection, query: str) -> str:
    """The inner hash combines columns by XOR. The outer one keeps changes to two rows from cancelling out."""
    return str(value(sql, f"SELECT sum(hash(hash(*COLUMNS(*)))) FROM ({query})"))


def _digest(*inputs: object) -> str:
    return sha256(repr(inputs).encode()).hexdigest()
