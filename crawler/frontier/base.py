"""The frontier's two sides: a coordinator supplies tasks, and fetchers lease them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from crawler.records import Task
from crawler.urls.rules import Rules


@dataclass(frozen=True, slots=True)
class Job:
    """What a fetcher must know besides its tasks."""

    rules: Rules
    #: A coordinator queues the targets of redirects, so a fetcher need not follow permanent ones.
    requeues_redirects: bool = False
    parsing: bool = True


class Frontier(Protocol):
    """The fetcher's side, which owns politeness. No call blocks.

    A task is leased together with a turn at its host. The turn passes on when the response ends, and the
    lease lasts until the result is durable. A host has one turn until a release tells its delay.
    """

    #: Set by the scheduler. The frontier calls it when `lease` may have something again.
    wake: Callable[[], None]

    def lease(self) -> Task | None: ...

    def pause(self, host: str, seconds: float) -> float:
        """Give no turn at the host for this long. Return how long it is paused, by this call or another."""

    def release(self, task: Task, delay: float | None) -> None:
        """Pass the turn on after `delay` seconds. None: nothing was sent, so nothing is learned."""

    def ack(self, tasks: Sequence[Task]) -> None: ...

    def is_drained(self) -> bool:
        """No task waits for a turn, so only what is fetched already can bring more."""

    def ran_dry(self) -> bool:
        """Since the last `ack`, a host has run out of tasks, and there is room to fetch more."""


class Supply(Protocol):
    """The coordinator's side."""

    async def push(self, job: Job, tasks: Sequence[Task]) -> None: ...

    async def collect(self, timeout: float) -> list[str]:
        """Return the URLs that were acknowledged since the last call, waiting that long for the first."""

    async def withdraw(self) -> list[str]:
        """Take back the tasks that nobody has leased, and return their URLs."""

    async def close(self) -> None: ...

    def is_hungry(self) -> bool:
        """Since the last `push`, a host has run out of tasks, and there is room to fetch more."""
