"""A spider that also feeds the frontier from a plan."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, TypeVar

from crawler.frontier.base import Supply
from crawler.frontier.feeder import Feeder, Plan
from crawler.frontier.local import LocalFrontier
from crawler.spiders.fetching import FetchingSpider

Value = TypeVar("Value")


class CoordinatingSpider(FetchingSpider):
    """The steps block, so they run one after another in a thread of their own."""

    supply: Supply

    def prepare(self, **arguments: Any) -> None:
        self.frontier = self.supply = LocalFrontier(
            per_host=self.config["CONCURRENT_REQUESTS_PER_DOMAIN"], on_job=self.take_job
        )
        self.feeder: Feeder | None = None
        #: Closed when the last step has ended, so that no lock is given up under a running step.
        self.resources = ExitStack()
        self._steps = ThreadPoolExecutor(1, thread_name_prefix="steps")

    async def step(self, function: Callable[..., Value], *args: Any) -> Value:
        return await asyncio.get_running_loop().run_in_executor(self._steps, function, *args)

    async def fetch_all(self, plan: Plan) -> None:
        self.phase = "fetching"
        self.feeder = Feeder(plan, self.supply, self.step)
        await self.feeder.run()
        await self.parsers.close()

    def has_task(self, url: str) -> bool:
        return super().has_task(url) or bool(self.feeder and url in self.feeder.in_hand)

    async def closed(self, reason: str) -> None:
        await super().closed(reason)
        await self.step(self.resources.close)
        self._steps.shutdown()
