"""`scrapy crawl site`, which is also `cobnut crawl`: from seeds to a searchable index."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from scrapy.crawler import Crawler

from crawler.cycle.early_index import indexing_early
from crawler.cycle.requests import serving_requests
from crawler.cycle.run import CrawlOptions, Run
from crawler.cycle.summary import Summary
from crawler.errors import Exit, InputError
from crawler.spiders.arguments import TRUTHS, apply_remembered, named, one_of, seeds_in, whole_number
from crawler.spiders.coordinator import CoordinatingSpider
from crawler.store.layout import CrawlDir
from crawler.store.sql import plain_errors
from crawler.tasks import with_checked_workers
from crawler.urls.rules import Scope


class SiteSpider(CoordinatingSpider):
    name = "site"
    arguments = ("seeds", "dir", "depth", "topn", "adddays", "refresh", "scope", "filter")
    setting_arguments = CoordinatingSpider.setting_arguments | {"index": "INDEX_URL", "dask": "DASK_ADDRESS"}

    summary: Summary | None = None
    _run: Run | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **given: Any) -> Self:
        given = named(given, ("conf", *cls.arguments, *cls.setting_arguments), cls.name)
        crawl = CrawlDir(Path(given.get("dir", "crawl")))
        settings = apply_remembered(crawler.settings, crawl, given, cls.setting_arguments)
        spider = super().from_crawler(crawler, *args, **given)
        spider.options = replace(spider.options, settings=settings)
        return spider

    def prepare(self, **given: Any) -> None:
        self.options = CrawlOptions(
            seeds=seeds_in(given.get("seeds", [])),
            crawl=CrawlDir(Path(given.get("dir", "crawl"))),
            depth=whole_number(given, "depth", least=1),
            top_n=whole_number(given, "topn", least=1) or 0,
            add_days=whole_number(given, "adddays", least=0) or 0,
            refresh=one_of(given, "refresh", TRUTHS) or False,
            scope=one_of(given, "scope", {scope.value: scope for scope in Scope}),
            filter_file=Path(given["filter"]) if given.get("filter") else None,
        )
        self.coordinate(self.options.crawl.segments)

    async def work(self) -> Exit:
        self.parsers.start()
        check_workers = partial(with_checked_workers, indexes=bool(self.config["INDEXER"]))
        self.config = await self.step(check_workers, self.config, [self.options.crawl.path])
        self._run = run = await self.step(Run.begin, self.options, self.config, self.resources)
        early = indexing_early(run.db, self.config, self._counts) if run.indexes_early else nullcontext()
        async with early, serving_requests(self.step, run.db, self.config):
            with run.record.timing("fetch"):
                await self._fetch(run)
        return await self._finish(run.finish)

    def _counts(self) -> tuple[int, int]:
        return self.outcomes.total(), len(self.feeder.pending) if self.feeder else 0

    async def _fetch(self, run: Run) -> None:
        plan = await self.step(run.plan)
        if not self.config["REDIS_URL"]:
            return await self.fetch_all(plan)
        from crawler.cluster.start_urls import FedPlan, StartUrls

        start_urls = StartUrls(self.crawler, self.config)
        return await self.fetch_all(FedPlan(plan, start_urls, run.db), wait_for_more=start_urls.wait)

    async def after_fetching(self, reason: str) -> None:
        """A limit such as CLOSESPIDER_PAGECOUNT ends the run, and what was fetched is indexed."""
        if self._run and isinstance(self.error, InputError):
            await self.step(self._run.restore_settings)
        elif self._run and self.phase == "fetching" and reason.startswith("closespider_"):
            with plain_errors():
                self.status = await self._finish(self._run.finish_early)

    async def _finish(self, finish: Callable[[], Summary]) -> Exit:
        self.phase = "indexing"
        self.summary = await self.step(finish)
        return self.summary.status
