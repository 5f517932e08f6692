"""Start one parser process and communicate with it."""

import asyncio
import os
import signal
import socket
import subprocess
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import msgspec

from crawler.parsers.fields import failed_parse
from crawler.parsers.wire import LENGTH, frame
from crawler.records import Content, Parse
from crawler.tasks.spawn import start_module, start_watchdog

_SOCKET_BUFFER = 4 << 20  # bytes; buffered pages keep the parser working while the event loop is busy
_decoder = msgspec.msgpack.Decoder(Parse)


@dataclass(slots=True)
class ParseJob:
    content: Content
    result: asyncio.Future[Parse]
    crashes: int = 0


class ParserProcess(asyncio.Protocol):
    """Replies come in order, so `jobs[0]` is the job being parsed, and the likely cause of a crash."""

    def __init__(
        self,
        settings: bytearray,
        *,
        on_answer: Callable[["ParserProcess"], None],
        on_exit: Callable[["ParserProcess"], None],
    ) -> None:
        self.jobs: deque[ParseJob] = deque()
        self.ready = False
        self.ticks = 0  # pool ticks since its last reply, or since it was given work while idle
        self.slow = False  # it is running one long job, with nothing queued behind it
        self.retiring = False  # its queued jobs were reassigned, so it is killed after the current one
        self._settings = settings
        self._on_answer, self._on_exit = on_answer, on_exit
        self._received = bytearray()
        self._outgoing: list[bytearray] = []
        self._transport: asyncio.Transport | None = None

        self._socket, theirs = socket.socketpair()
        with theirs:
            for end in (self._socket, theirs):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
            self._process = start_module("crawler.parsers.worker", theirs)
        self._watchdog = start_watchdog(self._process.pid)
        loop = asyncio.get_running_loop()
        self._connecting = loop.create_task(loop.create_unix_connection(lambda: self, sock=self._socket))

    def send(self, job: ParseJob) -> None:
        if not self.jobs:
            self.ticks = 0
        self.jobs.append(job)
        if not self._outgoing:
            asyncio.get_running_loop().call_soon(self._flush)
        self._outgoing.append(frame(job.content))

    def _flush(self) -> None:
        """Send all pages from one event loop iteration in one write, so the process wakes only once."""
        frames, self._outgoing = self._outgoing, []
        if self._transport is not None and not self._transport.is_closing():
            self._transport.writelines(frames)

    def kill(self) -> int:
        """Kill the process and its children, and return its exit status. No more callbacks are made."""
        self._on_answer = self._on_exit = lambda _: None
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
        self._watchdog.communicate()
        if self._transport is not None:
            self._transport.abort()
        return self._process.returncode

    async def closed(self) -> None:
        await self._connecting
        await asyncio.sleep(0)  # the transport closes in the next loop iteration

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if self._process.returncode is None:
            self._transport.write(self._settings)
        else:
            self._transport.abort()

    def data_received(self, data: bytes) -> None:
        received = self._received
        received += data
        answered = False
        while len(received) >= LENGTH.size:
            end = LENGTH.size + LENGTH.unpack_from(received)[0]
            if len(received) < end:
                break
            if not self.ready:
                self.ready = True
            elif self.jobs and not (job := self.jobs.popleft()).result.done():
                job.result.set_result(_decode(received, end, job.content))
            del received[:end]
            answered = True
        if answered:
            self.ticks = 0
            self._on_answer(self)

    def connection_lost(self, exc: Exception | None) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)  # let it exit by itself, so that its exit status shows the cause
        self._on_exit(self)


def _decode(received: bytearray, end: int, content: Content) -> Parse:
    try:
        return _decoder.decode(memoryview(received)[LENGTH.size : end])
    except msgspec.DecodeError as error:
        return failed_parse(content, f"the parser gave a malformed result: {error}")
