"""Feed a running crawl from a Redis key, as with scrapy-redis's `RedisSpider`."""

import asyncio
import json
import logging
import math
from collections.abc import Collection
from time import monotonic
from typing import Any

from redis import RedisError, ResponseError
from scrapy.crawler import Crawler
from scrapy_redis.spiders import RedisMixin

from crawler.cluster.connection import RedisAddress, is_temporary
from crawler.config import Config
from crawler.errors import InputError
from crawler.frontier.base import Job
from crawler.frontier.feeder import FetchPlan
from crawler.records import Task
from crawler.seeds.reader import Seed
from crawler.steps.inject import inject
from crawler.store.crawldb import CrawlDb
from crawler.terminal import printable
from crawler.urls.normalize import Normalizer
from crawler.urls.policy import UrlPolicy

logger = logging.getLogger(__name__)

_POLL = 0.2
_BATCH = 50_000


class StartUrls(RedisMixin):
    """scrapy-redis reads the key and its JSON. The URLs then become seeds, where it would make requests."""

    redis_batch_size = _BATCH
    logger = logger

    def __init__(self, crawler: Crawler, config: Config) -> None:
        self.name = crawler.spidercls.name
        try:
            self.setup_redis(crawler)
            b"a".decode(self.redis_encoding, "ignore")
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"REDIS_START_URLS_KEY, REDIS_ENCODING or REDIS_PARAMS is wrong: {error}"
            ) from None
        # Use our connection, which also has COBNUT_REDIS_PASSWORD and TLS_CA_FILE.
        self.server.connection_pool = RedisAddress(config).client().connection_pool
        self._config, self._normalizer = config, Normalizer.from_settings(config)
        self._is_readable = True

    def spider_idle(self) -> None:
        """The plan reads the key instead."""

    def inject_into(self, db: CrawlDb) -> None:
        if not (entries := self._call(self.fetch_data, _BATCH)):
            return
        policy = UrlPolicy(db.manifest.rules, self._config)
        seeds = []
        for entry in entries:
            try:
                seeds.append(self._seed(entry, policy))
            except ValueError as error:
                logger.warning("An entry of %s is left out: %s.", self.redis_key, printable(str(error)))
        if seeds:
            inject(db, seeds, self._config)
            db.commit()

    async def wait(self) -> bool:
        """Wait for an entry for up to MAX_IDLE_TIME_BEFORE_CLOSE. Return whether there is one."""
        patience = self._config["MAX_IDLE_TIME_BEFORE_CLOSE"]
        deadline = monotonic() + (0 if patience is None else patience or math.inf)
        while not await asyncio.to_thread(self._call, self.count_size):
            if not self._is_readable or monotonic() >= deadline:
                return False
            await asyncio.sleep(_POLL)
        return True

    def _call(self, function: Any, *args: Any) -> Any:
        try:
            return function(self.redis_key, *args) if self._is_readable else None
        except RedisError as error:
            # The heartbeat reports an outage, and decides how long to wait for its end.
            if isinstance(error, ResponseError) and not is_temporary(error):
                self._is_readable = False
                logger.warning("The crawl takes no URLs from %s: %s", self.redis_key, error)
            return None

    def _seed(self, entry: bytes, policy: UrlPolicy) -> Seed:
        text, meta = entry.decode(self.redis_encoding).strip(), {}
        if text.startswith("{"):
            try:
                # Without a URL, scrapy-redis would log a second warning, with colour codes.
                has_url = json.loads(text).get("url") is not None
                request = self.make_request_from_data(entry) if has_url else None
            except (ValueError, TypeError, AttributeError, RecursionError):
                request = None
            if not request:
                raise ValueError('it is not JSON such as {"url": "https://example.com/", "meta": {}}')
            if request.method != "GET":
                raise ValueError("a crawl sends only GET requests")
            text, meta = request.url, request.meta
        if not (url := self._normalizer.normalize(text)):
            raise ValueError(f"it {self._normalizer.problem(text)}")
        if rejection := policy.rejection(url):
            raise ValueError(f"{url} is ruled out: {rejection}")
        return Seed(url, metadata={str(name): str(value) for name, value in meta.items()})


class FedPlan:
    """A plan that injects the waiting start URLs each time before it chooses."""

    def __init__(self, plan: FetchPlan, start_urls: StartUrls, db: CrawlDb) -> None:
        self._plan, self._start_urls, self._db = plan, start_urls, db

    @property
    def deadline(self) -> float:
        return self._plan.deadline

    def job(self) -> Job:
        return self._plan.job()

    def next_tasks(self, pending: Collection[Task]) -> list[Task]:
        self._start_urls.inject_into(self._db)
        return self._plan.next_tasks(pending)
