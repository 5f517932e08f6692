"""Open a crawldb for a step, and apply the current settings to it."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crawler.config import Config
from crawler.errors import InputError
from crawler.steps.refilter import apply_rules
from crawler.steps.upkeep import with_upkeep
from crawler.store.choices import crawl_of, surviving_id
from crawler.store.crawldb import CrawlDb
from crawler.store.layout import CrawlDir
from crawler.store.remembered import remember_step
from crawler.store.sql import Connection, connect
from crawler.urls.access_labels import origin_label
from crawler.urls.origins import configured_origin
from crawler.urls.rules import Rules, choose_rules


def run_admin(path: Path, config: Config) -> None:
    """Create an empty crawldb."""
    if CrawlDb.exists(path):
        raise InputError(f"{path} holds a database already, which is left as it is. Name a new folder.")
    rules = choose_rules(None, config=config)
    with connect(config) as sql, starting_crawldb(path, sql, config) as db:
        apply_settings(db, config, rules)


@contextmanager
def changing_crawldb(path: Path, config: Config) -> Iterator[CrawlDb]:
    """Open an existing crawldb as its only writer, and commit unless the block raises."""
    with connect(config) as sql, CrawlDb.writing(path, sql) as db, with_upkeep(db, config):
        yield db
        db.commit()
        remember_step(crawl_of([db.path]), config)


@contextmanager
def starting_crawldb(path: Path, sql: Connection, config: Config) -> Iterator[CrawlDb]:
    """Like `changing_crawldb`, but create it if needed. One that replaces a lost crawldb inherits its id."""
    crawl = CrawlDir(path.absolute().parent)
    with CrawlDb.writing(path, sql, create=True) as db, with_upkeep(db, config):
        if not db.manifest.id and crawl.crawldb == path.absolute():
            db.manifest.id = surviving_id(crawl)
        yield db
        db.commit()
        remember_step(crawl, config)


def apply_settings(db: CrawlDb, config: Config, rules: Rules | None = None) -> None:
    """`rules` defaults to the remembered rules, with the filter file read again. The caller commits."""
    db.manifest.id = config["CRAWL_ID"] or db.manifest.id or secrets.token_hex(8)
    # A step that is run from a folder with no settings must not undo the remembered intervals.
    if config["FETCH_INTERVALS"]:
        db.set_fetch_intervals(config["FETCH_INTERVALS"])
    db.set_labels(configured_labels(config))
    apply_rules(db, rules or choose_rules(db.manifest.rules, config=config), config)


def configured_labels(config: Config) -> dict[str, str]:
    """Return the access label of each origin with a login or a client certificate. No secret is read."""
    labels = {}
    for setting in ("TLS_CLIENT_CERTIFICATES", "LOGINS"):
        for written, entry in config[setting].items():
            origin = configured_origin(setting, written)
            label = entry.get("label") if setting == "LOGINS" else None
            labels[origin] = origin_label(origin, label)
    return labels
