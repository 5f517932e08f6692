"""Run a spider to its end, from our own commands or from `scrapy crawl`."""

import gc
from argparse import Namespace
from collections.abc import Mapping
from typing import Any

from scrapy.commands import crawl
from scrapy.crawler import Crawler

# Pages leave few reference cycles, and by default Python would look for them every few responses.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def run_to_end(process: Any, crawler: Crawler, arguments: Mapping[str, Any]) -> Any:
    """Return the closed spider, or raise the error that made it fail."""
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    gc.enable()
    crawling = process.crawl(crawler, **arguments)
    process.start()
    gc.freeze()  # Otherwise the interpreter searches all that is left for cycles, several times, as it exits.
    spider: Any = crawler.spider
    if crawling.done() and not crawling.cancelled() and (error := crawling.exception()):
        raise error
    if spider.error:
        raise spider.error
    return spider


class CrawlCommand(crawl.Command):
    """Scrapy's `crawl` command, with public names for the private methods that a subclass needs."""

    def run_spider(self, name: str, opts: Namespace) -> None:
        super()._run_crawler(name, opts)

    def create_crawler(self, name: str) -> Crawler:
        return self._create_crawler(name)

    def _run_crawler(self, spidercls: Any, opts: Namespace) -> None:
        self.run_spider(spidercls, opts)
