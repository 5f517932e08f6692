"""Fetch on several cores of one machine, by sharding hosts over the coordinator and its subprocesses.

Each host stays in one process, together with its delay, robots.txt, cookies and connections.
"""

import asyncio
import socket
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import Popen
from typing import Any, TypeVar
from zlib import crc32

import msgspec

from crawler.config import Config
from crawler.config.load import defaults
from crawler.errors import CobnutError
from crawler.fetch.delay import usual_delay
from crawler.frontier.base import Job
from crawler.frontier.local import LocalFrontier
from crawler.parsers.wire import LENGTH, frame
from crawler.records import Outcome, Task
from crawler.tasks.machine import cores
from crawler.tasks.spawn import start_module

Message = TypeVar("Message")

# One fetcher keeps about one core busy with parsing, and the steps need some CPU time too.
_CORES_PER_FETCHER = 2
_MAX_FETCHERS = 8
# Pages a second that one process fetches comfortably.
_RATE_PER_FETCHER = 500
# A user who changes one of these relies on a single process: for a total, a file or a component's state.
_SINGLE_PROCESS_SETTINGS = (
    *("CONCURRENT_REQUESTS", "FEEDS", "ITEM_PIPELINES", "SPIDER_MIDDLEWARES", "DOWNLOADER_MIDDLEWARES"),
    *("EXTENSIONS", "ADDONS", "LOG_FILE", "RENDER_URLS"),
)


class TaskBatch(msgspec.Struct):
    """From the coordinator to a subprocess."""

    job: Job | None = None
    tasks: list[Task] = []
    withdraw: bool = False


class BatchProgress(msgspec.Struct):
    """From a subprocess to the coordinator."""

    #: The URLs whose results are durable, or that were withdrawn.
    done: list[str] = []
    outcomes: dict[Outcome, int] = {}
    needs_tasks: bool = False
    error: str = ""


async def read_messages(stream: asyncio.StreamReader, kind: type[Message]) -> AsyncIterator[Message]:
    """Yield messages until the other process closes the connection or dies."""
    decoder: Any = msgspec.msgpack.Decoder(kind)
    try:
        while True:
            [length] = LENGTH.unpack(await stream.readexactly(LENGTH.size))
            yield decoder.decode(await stream.readexactly(length))
    except (asyncio.IncompleteReadError, ConnectionError):
        return


def pool_size(config: Config) -> int:
    """Return how many processes may fetch, including the coordinator."""
    if config["FETCHER_PROCESSES"]:
        return int(config["FETCHER_PROCESSES"])
    usual = defaults()
    if any(config.get(name) and config[name] != usual.get(name) for name in _SINGLE_PROCESS_SETTINGS):
        return 1
    if any(name.startswith("CLOSESPIDER_") for name in config):
        return 1
    return max(1, min(cores() // _CORES_PER_FETCHER, _MAX_FETCHERS))


@dataclass(slots=True)
class _Child:
    process: Popen[bytes]
    writer: asyncio.StreamWriter
    listener: asyncio.Task[None] = field(init=False)
    needs_tasks: bool = False
    is_closing: bool = False

    def send(self, batch: TaskBatch) -> None:
        if not self.writer.is_closing():
            self.writer.write(frame(batch))

    async def close(self) -> None:
        self.is_closing = True
        if not self.writer.is_closing():
            self.writer.write_eof()
        await asyncio.to_thread(self.process.wait)
        self.writer.close()


class FetcherPool:
    """A `FrontierProducer`. Shard 0 is `own`; the others get a subprocess when they first have a task."""

    def __init__(
        self,
        config: Config,
        segments: Path,
        own: LocalFrontier,
        *,
        program: str,
        outcomes: Counter[Outcome],
        on_error: Callable[[BaseException], None],
    ) -> None:
        """`program` is the module that a subprocess runs. Its outcomes are added to `outcomes`."""
        self._config, self._segments, self._own, self._program = config, segments, own, program
        self._outcomes, self._on_error = outcomes, on_error
        self._size = pool_size(config)
        self._hosts_each = max(1, int(_RATE_PER_FETCHER * usual_delay(config)))
        self._shards: dict[str, int] = {}
        self._children: dict[int, _Child] = {}

    async def push(self, job: Job, tasks: Sequence[Task]) -> None:
        by_shard: defaultdict[int, list[Task]] = defaultdict(list)
        for task in tasks:
            by_shard[self._shard_of(task.host)].append(task)
        await self._own.push(job, by_shard.pop(0, []))
        for shard in by_shard.keys() - self._children.keys():
            self._children[shard] = await self._start_child()
        for shard, child in self._children.items():
            child.send(TaskBatch(job, by_shard[shard]))

    async def collect(self, timeout: float) -> list[str]:
        return await self._own.collect(timeout)

    async def withdraw(self) -> list[str]:
        for child in self._children.values():
            child.send(TaskBatch(withdraw=True))
        return await self._own.withdraw()

    def needs_tasks(self) -> bool:
        return self._own.needs_tasks() or any(child.needs_tasks for child in self._children.values())

    async def close(self) -> None:
        """Let each process finish its requests and commit their results."""
        await asyncio.gather(*(child.close() for child in self._children.values()))

    def _shard_of(self, host: str) -> int:
        """The first hosts fill one process after another. Later ones are hashed, to bound memory."""
        if host not in self._shards:
            if len(self._shards) >= self._hosts_each * self._size * _MAX_FETCHERS:
                return crc32(host.encode()) % self._size
            self._shards[host] = len(self._shards) // self._hosts_each % self._size
        return self._shards[host]

    async def _start_child(self) -> _Child:
        ours, theirs = socket.socketpair()
        with theirs:
            process = start_module(self._program, theirs, str(self._segments))
        reader, writer = await asyncio.open_unix_connection(sock=ours)
        parsers = self._config["PARSER_PROCESSES"] or max(1, 2 * cores() // self._size - 1)
        writer.write(frame({**self._config, "PARSER_PROCESSES": parsers, "PROGRESS_INTERVAL": 0}))
        child = _Child(process, writer)
        child.listener = asyncio.create_task(self._listen(child, reader))
        return child

    async def _listen(self, child: _Child, reader: asyncio.StreamReader) -> None:
        async for progress in read_messages(reader, BatchProgress):
            child.needs_tasks = progress.needs_tasks
            self._outcomes.update(progress.outcomes)
            if progress.done:
                self._own.report_done(progress.done)
            if progress.error:
                self._on_error(CobnutError(progress.error))
        if not child.is_closing:
            self._on_error(
                CobnutError("A fetching process has died. Run the same command again to carry on.")
            )
