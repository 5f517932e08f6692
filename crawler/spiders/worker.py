"""`scrapy crawl worker`, which is also `cobnut worker`: fetch and parse for one crawl in Redis."""

import asyncio
import logging
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import msgspec

from crawler.cluster.stopping import StopSignal
from crawler.config.load import config_of
from crawler.errors import Exit, InputError
from crawler.fetch.active_rules import ActiveRules
from crawler.parsers.pool import ParserPool
from crawler.spiders.redis_base import RedisSpider
from crawler.store.layout import CrawlDir

if TYPE_CHECKING:
    from crawler.cluster.joining import Membership

logger = logging.getLogger(__name__)


class WorkerSpider(RedisSpider):
    name = "worker"
    arguments = ("dir",)
    setting_arguments = {"threads": "CONCURRENT_REQUESTS", "redis": "REDIS_URL"}

    #: None if the worker joined no crawl.
    membership: "Membership | None" = None

    def __init__(self, name: str | None = None) -> None:
        # Do this first, so that a signal during the rest of the setup is recorded.
        self.stop_signal = StopSignal()
        super().__init__(name)

    def prepare(self, **given: Any) -> None:
        """Wait here for a crawl, since Scrapy needs its settings before it builds any component."""
        from crawler.cluster.connection import RedisAddress
        from crawler.cluster.joining import join

        if not self.config["REDIS_URL"]:
            raise InputError("Name the crawl's Redis: --redis redis://host:6379, or -a redis= for Scrapy.")
        # Report invalid plugins or URL rules now, and not only when a crawl appears.
        ActiveRules(self.config)
        ParserPool(self.config)
        self._address = RedisAddress(self.config)
        self._scratch = TemporaryDirectory(prefix="cobnut-worker-")
        segments = CrawlDir(Path(given["dir"])).segments if given.get("dir") else None
        # The slowest import. Do it now, so that the worker starts at once when a crawl appears.
        import_module("aiohttp")
        self.membership = join(
            self._address, self.config, segments, Path(self._scratch.name), self.stop_signal
        )
        if self.membership:
            self._adopt_settings(self.membership)
            self.connect_to_redis(self.membership.sink, is_coordinator=False)
        else:
            self.connect_locally(Path(self._scratch.name))

    async def work(self) -> Exit:
        from crawler.cluster.joining import announce
        from crawler.cluster.queue import LeaseQueue

        if self.membership and self.shared:
            announce(f"Working for the crawl {self.membership.crawl} as {self.shared.name}.", self.config)
            self.phase = "fetching"
            self.parsers.start()
            self._is_over = asyncio.Event()
            self.shared.on_spec, self.shared.on_end = self._on_spec, self._is_over.set
            self.shared.open(LeaseQueue(self._address, self.membership.crawl))
            await self._is_over.wait()
            self.shared.wind_down()
        return Exit.INTERRUPTED if self.stop_signal.received else Exit.DONE

    async def closed(self, reason: str) -> None:
        await super().closed(reason)
        if self.shared and self.shared.queue is not None:
            await self.shared.close()
            await self.shared.queue.server.aclose()
        self._scratch.cleanup()

    def _adopt_settings(self, membership: "Membership") -> None:
        rewrites = Path(self._scratch.name, "regex-normalize.xml")
        rewrites.write_text(membership.spec.rewrites, "utf-8")
        taken = membership.spec.worker_settings(self.config) | {"URL_REWRITE_FILE": str(rewrites)}
        self.crawler.settings.setdict(taken, priority="cmdline")
        self.config = config_of(self.crawler.settings)

    def _on_spec(self, text: str) -> None:
        from crawler.cluster.job_spec import JobSpec

        assert self.membership and self.shared
        spec, first = JobSpec.loads(text), self.membership.spec
        self.take_job(spec.worker_job())
        if msgspec.structs.replace(spec, job=first.job) != first:
            logger.warning("The crawl was restarted with different settings, so this worker is leaving it.")
            self.shared.wind_down()
            self._is_over.set()
