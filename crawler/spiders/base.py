"""The base of our spiders: turn a task into a request, parse the response, and pass on the result."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any, Self, cast

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.config import Config
from crawler.config.load import config_of
from crawler.errors import CobnutError, Exit
from crawler.fetch.active_rules import ActiveRules
from crawler.fetch.delay import usual_delay
from crawler.fetch.items import Result, records_of
from crawler.fetch.outcome import from_failure, from_response
from crawler.frontier.base import Frontier, Job
from crawler.frontier.local import LocalFrontier
from crawler.frontier.turns import Turns
from crawler.parsers.pool import ParserPool
from crawler.pipelines import LocalSink, PartSink, SegmentPipeline
from crawler.records import Outcome, Task
from crawler.spiders.arguments import apply_conf, named
from crawler.steps.parse import attach_parse
from crawler.store.sql import plain_errors
from crawler.urls.rules import Rules

# Fetching pauses when this many pages wait for a parser, and resumes only when far fewer do. Requests then go
# out in batches, which costs less than waking up for each one.
_MAX_PARSING, _RESUME_BELOW = 256, 160


class FetchingSpider(Spider):
    """A subclass calls `connect` from `prepare`. Its `work` then runs while pages are fetched."""

    #: The `-a` arguments that it accepts, and those that are shorthand for a setting.
    arguments: tuple[str, ...] = ()
    setting_arguments = {
        "delay": "DOWNLOAD_DELAY",
        "threads": "CONCURRENT_REQUESTS",
        "perhost": "CONCURRENT_REQUESTS_PER_DOMAIN",
        "redis": "REDIS_URL",
    }

    config: Config
    parsers: ParserPool
    frontier: Frontier
    turns: Turns
    pipeline: SegmentPipeline

    def __init__(self, name: str | None = None) -> None:
        super().__init__(name)
        self.job = Job(Rules())
        self.outcomes: Counter[Outcome] = Counter()
        self.phase = "starting"
        self.status = Exit.INTERRUPTED
        self.error: BaseException | None = None
        self._parsing = self._parsing_bytes = 0
        self._waits_for_parsers = False

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **given: Any) -> Self:
        given = named(given, ("conf", *cls.arguments, *cls.setting_arguments), cls.name)
        conf = given.pop("conf", None)
        overrides = {
            setting: given.pop(name) for name, setting in cls.setting_arguments.items() if name in given
        }
        apply_conf(crawler.settings, Path(conf) if conf else None, overrides)
        spider = super().from_crawler(crawler, *args)
        spider.config = config_of(crawler.settings)
        spider.prepare(**given)
        return spider

    def prepare(self, **arguments: Any) -> None:
        """Check the arguments. Scrapy's settings can still be changed."""
        raise NotImplementedError

    def connect(self, frontier: Frontier, sink: PartSink) -> None:
        """Build the parts that Scrapy's components use. The settings that they read must be final."""
        config = self.config
        self.frontier, self.parsers = frontier, ParserPool(config)
        self.turns = Turns(frontier, delay=usual_delay(config))
        self.pipeline = SegmentPipeline(
            frontier, sink, max_age=config["PART_MAX_AGE"], outcomes=self.outcomes, on_error=self.fail
        )
        self._active = ActiveRules.from_crawler(self.crawler)
        self._active.has_task = self.has_task

    def connect_locally(self, segments: Path) -> LocalFrontier:
        frontier = LocalFrontier(
            per_host=self.config["CONCURRENT_REQUESTS_PER_DOMAIN"],
            on_job=self.take_job,
            keeps_up=lambda: self._parsing < _MAX_PARSING // 4,
        )
        self.connect(frontier, LocalSink(segments))
        return frontier

    async def work(self) -> Exit:
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        try:
            with plain_errors():
                self.status = await self.work()
        except Exception as error:
            self.error = self.error or error
            raise CloseSpider("failed", error=True) from None
        return
        yield

    async def closed(self, reason: str) -> None:
        await self.parsers.close()

    def fail(self, error: BaseException) -> None:
        """Stop the crawl. Tasks that are not yet durable stay open for the next run."""
        if not self.error:
            self.error = error
            self._closing = asyncio.create_task(
                self.crawler.engine.close_spider_async(reason="failed", error=True)
            )

    def take_job(self, job: Job) -> None:
        self.job = job
        self._active.update(job.rules)
        self._active.probes_sitemaps = job.requeues_redirects

    def has_task(self, url: str) -> bool:
        return self.job.requeues_redirects

    def request_for(self, task: Task) -> Request:
        self.pipeline.unwritten[id(task)] = task
        meta = {"visit": self.turns.begin(task), "verbatim_url": True}
        return Request(task.url, self.on_response, errback=self._on_failure, meta=meta, dont_filter=True)

    def is_backed_up(self) -> bool:
        self._waits_for_parsers = self._parsing >= (
            _RESUME_BELOW if self._waits_for_parsers else _MAX_PARSING
        )
        return (
            self._waits_for_parsers
            or self._parsing_bytes >= self.config["RESPONSE_MAX_ACTIVE_SIZE"]
            or self.pipeline.is_backed_up
        )

    def on_idle(self) -> None:
        """No request is in progress, so clean up after any that a user's component lost."""
        if not self.error:
            self.turns.end_all()
            self.pipeline.write_lost()
            if self.frontier.is_drained():
                self.pipeline.commit_soon()

    async def on_response(self, response: Response) -> list[Any]:
        if result := await self._result_of(response):
            if result[1][-1].fetch.outcome is Outcome.SUCCESS:
                return [self.pipeline.items.send(*result)]
            self.pipeline.write(*result)
        return []

    async def store(self, response: Response) -> bool:
        """Like `on_response`, but write the result directly. Return whether there would be an item."""
        if result := await self._result_of(response):
            self.pipeline.write(*result)
        return result is not None and result[1][-1].fetch.outcome is Outcome.SUCCESS

    async def _result_of(self, response: Response) -> Result | None:
        task = response.meta["visit"].task
        fetches, content = from_response(response)
        records = records_of(task, fetches)
        records[-1].content = content
        if content and self.job.parsing:
            self._parsing += 1
            self._parsing_bytes += len(content.body)
            try:
                attach_parse(records[-1], await self.parsers.parse(content))
            except CobnutError as error:
                self.fail(error)
                return None
            finally:
                self._parsing -= 1
                self._parsing_bytes -= len(content.body)
        return task, records

    def _on_failure(self, failure: Failure) -> None:
        request: Request = failure.request  # type: ignore[attr-defined]
        task = request.meta["visit"].task
        self.pipeline.write(task, records_of(task, from_failure(request, cast(BaseException, failure.value))))
