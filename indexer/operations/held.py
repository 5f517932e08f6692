"""Confirm the mass changes that wait for it."""

from hashlib import sha256

from crawler.config import Config
from crawler.errors import InputError
from crawler.store.actions import log_action
from crawler.store.layout import CrawlDir
from crawler.store.pending import pending_rows
from crawler.store.sql import Connection, connect, stream
from indexer.sync.plan import Plan
from indexer.sync.run import sync
from indexer.sync.source import Source
from indexer.sync.target import open_target


def digest_of(sql: Connection, pending: str) -> str:
    """Identify the pages of a relation like `pending_rows`, so that a confirmation covers only those."""
    digest = sha256()
    for (url,) in stream(sql, f"SELECT DISTINCT url FROM {pending} ORDER BY url"):
        digest.update(f"{url}\n".encode())
    return digest.hexdigest()[:16]


def confirm_held(crawl: CrawlDir, config: Config, reviewed: str, *, by: str) -> int:
    """Apply the changes, if they are still those with the digest `reviewed`. Return how many there were."""
    with open_target(crawl, config) as target, target.lock(), connect(config) as sql:
        source = Source.open(sql, crawl)
        if source.is_unfinished:
            raise InputError("A run has not finished, and may change this list. Confirm after it ends.")
        with Plan(source, target, config) as plan:
            listed = f"(FROM {plan.work_out().decisions} WHERE is_listed)"
        is_reviewed = (
            reviewed == digest_of(sql, listed) == digest_of(sql, pending_rows([target.pending_file]))
        )
        count = len(sql.execute(f"SELECT url FROM {listed}").fetchall())
        sync(source, target, {**config, "INDEX_CONFIRM_DELETES": is_reviewed})
    if not is_reviewed:
        raise InputError(
            "The list has changed since you opened it, so nothing was confirmed. Review it again."
        )
    log_action(crawl, by, "confirm held changes")
    return count
