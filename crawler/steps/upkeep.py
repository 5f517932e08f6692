"""Bring a crawldb in line with the settings, before a step changes it."""

import secrets

from crawler.config import Config
from crawler.steps.refilter import apply_rules
from crawler.store.crawldb import CrawlDb
from crawler.urls.rules import Rules, choose_rules


def adopt_settings(db: CrawlDb, config: Config, rules: Rules | None = None, *, force: bool = False) -> None:
    """Without `rules`, the remembered ones hold, with the filter file as it is now. The caller commits."""
    db.manifest.id = config["CRAWL_ID"] or db.manifest.id or secrets.token_hex(8)
    # A step that is run from a folder with no settings must not undo the remembered intervals.
    if config["FETCH_INTERVALS"]:
        db.set_fetch_intervals(config["FETCH_INTERVALS"])
    apply_rules(db, rules or choose_rules(db.manifest.rules, config=config), config, force=force)
