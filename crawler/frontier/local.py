"""The frontier of a crawl in one process."""

import asyncio
import heapq
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic

from crawler.frontier.base import Job
from crawler.records import Task


@dataclass(slots=True)
class _Host:
    waiting: deque[Task] = field(default_factory=deque)
    turns: int = 1
    active: int = 0
    not_before: float = 0.0
    in_line: bool = False


class LocalFrontier:
    """A `Frontier`, and the heart of a `Supply`. Hosts stand in one line, by the time of their next turn."""

    def __init__(self, *, per_host: int, on_job: Callable[[Job], None], keeps_up: Callable[[], bool]) -> None:
        """`keeps_up` tells whether pages are parsed as fast as they come. If not, more hosts gain nothing."""
        self.wake: Callable[[], None] = lambda: None
        self._per_host = per_host
        self._on_job, self._keeps_up = on_job, keeps_up
        self._hosts: dict[str, _Host] = {}
        self._line: list[tuple[float, str]] = []
        self._waiting = 0
        self._alarm: asyncio.TimerHandle | None = None
        self._acknowledged: list[str] = []
        self._has_acknowledged = asyncio.Event()
        self._has_room = False
        self._dry_since_ack = self._dry_since_push = False

    def lease(self) -> Task | None:
        now = monotonic()
        while self._line and self._line[0][0] <= now:
            name = heapq.heappop(self._line)[1]
            host = self._hosts[name]
            host.in_line = False
            if host.not_before > now:
                self._line_up(name, host)
            elif host.waiting and host.active < host.turns:
                host.active += 1
                self._waiting -= 1
                self._has_room = False
                self._line_up(name, host)
                return host.waiting.popleft()
            elif not host.waiting and not host.active:
                del self._hosts[name]
        self._has_room = True
        self._set_alarm(now)
        return None

    def pause(self, host: str, seconds: float) -> float:
        state, now = self._hosts[host], monotonic()
        state.not_before = max(state.not_before, now + seconds)
        return state.not_before - now

    def release(self, task: Task, delay: float | None) -> None:
        host = self._hosts[task.host]
        host.active -= 1
        if delay is not None:
            host.turns = 1 if delay else self._per_host
            self.pause(task.host, delay)
        if not host.waiting:
            self._dry_since_ack = self._dry_since_push = True
        self._line_up(task.host, host)

    def ack(self, tasks: Sequence[Task]) -> None:
        self.report_done([task.url for task in tasks])
        self._dry_since_ack = False

    def report_done(self, urls: Sequence[str]) -> None:
        """Make `collect` return these."""
        self._acknowledged += urls
        self._has_acknowledged.set()

    def is_drained(self) -> bool:
        return not self._waiting

    def ran_dry(self) -> bool:
        return self._dry_since_ack and self._has_room and self._keeps_up()

    async def push(self, job: Job, tasks: Sequence[Task]) -> None:
        self._on_job(job)
        for task in tasks:
            host = self._hosts.get(task.host) or self._hosts.setdefault(task.host, _Host())
            host.waiting.append(task)
            self._line_up(task.host, host)
        self._waiting += len(tasks)
        # A host whose pages are fetched but not yet durable may still have links to give.
        self._dry_since_push = self._dry_since_ack
        self.wake()

    async def collect(self, timeout: float) -> list[str]:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._has_acknowledged.wait(), timeout)
        self._has_acknowledged.clear()
        urls, self._acknowledged = self._acknowledged, []
        return urls

    async def withdraw(self) -> list[str]:
        urls = [task.url for host in self._hosts.values() for task in host.waiting]
        for host in self._hosts.values():
            host.waiting.clear()
        self._waiting = 0
        self.wake()
        return urls

    def is_hungry(self) -> bool:
        return self._dry_since_push and self._has_room and self._keeps_up()

    def _line_up(self, name: str, host: _Host) -> None:
        if not host.in_line:
            host.in_line = True
            heapq.heappush(self._line, (max(host.not_before, monotonic()), name))

    def _set_alarm(self, now: float) -> None:
        if self._alarm:
            self._alarm.cancel()
        if self._line:
            # The loop's timers are whole milliseconds, and may ring just early.
            self._alarm = asyncio.get_running_loop().call_later(self._line[0][0] - now + 0.001, self.wake)
