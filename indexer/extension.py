"""The indexer's interface to the crawler, which loads it through the setting INDEXER."""

import logging
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Self

from crawler.config import Config
from crawler.cycle.indexing import IndexReport
from crawler.store.crawldb import CrawlDb
from crawler.store.layout import CrawlDir
from crawler.store.sql import connect
from indexer.documents.builder import DocumentBuilder
from indexer.semantic import require_extra
from indexer.sync.run import sync
from indexer.sync.source import Source
from indexer.sync.target import HealthWriter, open_target

logger = logging.getLogger(__name__)


class Indexer:
    def __init__(self, config: Config) -> None:
        self._config = config

    @classmethod
    def from_settings(cls, config: Config) -> Self:
        return cls(config)

    def check(self, crawl: CrawlDir) -> None:
        if self._config["SEMANTIC_MODEL"]:
            require_extra()
        with open_target(crawl, self._config) as target:
            DocumentBuilder.from_settings(self._config)
            with target.lock() if target.cache_folder.is_dir() else nullcontext():
                target.backend.check()

    def urls(self, crawl: CrawlDir, crawl_id: str) -> Iterator[str]:
        with open_target(crawl, self._config) as target:
            yield from (document.url for document in target.backend.held(crawl_id))

    def sync(self, crawl: CrawlDir) -> IndexReport:
        with open_target(crawl, self._config) as target, target.lock(), connect(self._config) as sql:
            report = sync(Source.open(sql, crawl), target, self._config)
        for remark in report.remarks:
            logger.info(remark)
        return report

    def sync_midway(self, crawl: CrawlDir) -> None:
        with open_target(crawl, self._config) as target, target.lock(), connect(self._config) as sql:
            sync(Source.open(sql, crawl), target, self._config, midway=True, preview=True)

    def report_health(self, crawl: CrawlDir) -> None:
        """Send the crawl's health again, now that the run's totals are recorded."""
        with open_target(crawl, self._config) as target:
            if isinstance(target.backend, HealthWriter):
                with target.lock(), connect(self._config) as sql:
                    target.backend.write_health(CrawlDb(crawl.crawldb, sql).manifest.id, sql)
