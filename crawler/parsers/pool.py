"""A pool of parser processes. It keeps parsing out of the fetch loop, and limits a crash to one page.

Ordinary pages are pipelined to a process, many at a time. A large document gets a process to itself. If a
page turns out to be slow, the pages queued behind it move to other processes. Processes start when work is
waiting, and extra ones exit when idle.
"""

import asyncio
import signal
from collections import deque

from crawler.config import Config
from crawler.errors import CobnutError
from crawler.parsers.fields import failed_parse
from crawler.parsers.process import ParseJob, ParserProcess
from crawler.parsers.registry import check_settings
from crawler.parsers.wire import frame
from crawler.records import Content, Parse
from crawler.tasks.machine import cores

WINDOW = 96  # maximum pages in flight to one process
LONG_TEXT, LONG_DOCUMENT = 4 << 20, 200_000  # bytes; larger bodies may take over 0.1 s to parse

# Timeouts count event loop ticks, so that a busy loop or a suspended machine does not cause one.
TICK = 0.1
STALL_TICKS = 5
IDLE_TICKS = 100
START_TICKS = 1200


class ParserPool:
    def __init__(self, config: Config) -> None:
        check_settings(config)
        self._settings = frame(dict(config))
        self._size: int = max(0, config["PARSER_PROCESSES"]) or min(cores(), 8)
        self._timeout: float = config["PARSER_TIMEOUT"]
        self._memory: int = config["PARSER_MEMORY_MB"]
        self._processes: list[ParserProcess] = []
        self._quick: deque[ParseJob] = deque()
        self._long: deque[ParseJob] = deque()
        self._clock: asyncio.TimerHandle | None = None
        self._failure: CobnutError | None = None

    def start(self) -> None:
        """Start the first process without waiting for it. The event loop must be running."""
        if self._clock is None:
            self._clock = asyncio.get_running_loop().call_later(TICK, self._tick)
            self._spawn()

    async def parse(self, content: Content) -> Parse:
        """Raises `CobnutError` only if no process can start. Other failures go in the result's `problem`."""
        if self._failure:
            raise self._failure
        self.start()
        job = ParseJob(content, asyncio.get_running_loop().create_future())
        (self._long if _looks_long(content) else self._quick).append(job)
        self._dispatch()
        return await job.result

    async def close(self) -> None:
        """End the processes. Calls of `parse` that are still waiting are cancelled."""
        processes = self._processes.copy()
        for job in self._stop():
            job.result.cancel()
        for process in processes:
            await process.closed()

    def _stop(self) -> list[ParseJob]:
        if self._clock is not None:
            self._clock.cancel()
            self._clock = None
        jobs = [*self._quick, *self._long, *(job for process in self._processes for job in process.jobs)]
        self._quick.clear()
        self._long.clear()
        while self._processes:
            self._end(self._processes[0])
        return [job for job in jobs if not job.result.done()]

    def _spawn(self) -> None:
        try:
            self._processes.append(
                ParserProcess(self._settings, on_answer=self._answered, on_exit=self._died)
            )
        except OSError as error:
            self._give_up(str(error))

    def _end(self, process: ParserProcess) -> int:
        self._processes.remove(process)
        return process.kill()

    def _give_up(self, cause: str) -> None:
        self._failure = CobnutError(f"A parser process could not start: {cause}.")
        for job in self._stop():
            job.result.set_exception(self._failure)

    def _dispatch(self) -> None:
        free = [process for process in self._processes if process.ready and not process.slow]
        while self._long and self._has_room_for_long():
            idle = next((process for process in reversed(free) if not process.jobs), None)
            if idle is None:
                break
            free.remove(idle)
            idle.slow = True
            idle.send(self._long.popleft())
        del free[self._size :]  # more processes than cores would not be faster
        while self._quick and free:
            process = min(free, key=lambda process: len(process.jobs))
            if len(process.jobs) >= WINDOW:
                break
            process.send(self._quick.popleft())

    def _has_room_for_long(self) -> bool:
        return sum(process.slow for process in self._processes) < self._size

    def _answered(self, process: ParserProcess) -> None:
        if process.retiring:
            self._end(process)
        process.slow = False
        if self._quick or self._long:
            self._dispatch()

    def _died(self, process: ParserProcess) -> None:
        status = self._end(process)
        cause = (status < 0 and signal.strsignal(-status)) or f"exit status {status}"
        if not process.ready:
            self._give_up(cause)
        elif process.jobs:
            # Retry once, since an earlier page or something external may have caused the crash.
            process.jobs[0].crashes += 1
            if process.jobs[0].crashes > 1:
                _fail(
                    process.jobs.popleft(),
                    f"the parser crashed ({cause}): the file is broken, or needs more than"
                    f" {self._memory:,} MB (PARSER_MEMORY_MB)",
                )
            self._quick.extendleft(reversed(process.jobs))

    def _tick(self) -> None:
        self._clock = asyncio.get_running_loop().call_later(TICK, self._tick)
        for process in self._processes.copy():
            process.ticks += 1
            if process.ready:
                self._watch(process)
            elif process.ticks > START_TICKS:
                self._give_up("it did not answer")
                return
        self._dispatch()
        if self._needs_another():
            self._spawn()

    def _watch(self, process: ParserProcess) -> None:
        if not process.jobs:
            if process.ticks > IDLE_TICKS and len(self._processes) > 1:
                self._end(process)
            return
        overdue = (process.ticks - 1) * TICK >= self._timeout
        if overdue or process.ticks > STALL_TICKS:
            process.slow = True
            while len(process.jobs) > 1:
                process.retiring = True
                self._quick.appendleft(process.jobs.pop())
        if overdue:
            self._end(process)
            _fail(process.jobs[0], f"past a limit: parsing took over {self._timeout:g} s (PARSER_TIMEOUT)")

    def _needs_another(self) -> bool:
        processes = self._processes
        if len(processes) >= 2 * self._size + 2 or not all(process.ready for process in processes):
            return False
        if self._quick and sum(not process.slow for process in processes) < self._size:
            return True
        return bool(self._long) and self._has_room_for_long()


def _looks_long(content: Content) -> bool:
    is_text = content.content_type.startswith(("text/", "application/xhtml"))
    return len(content.body) > (LONG_TEXT if is_text else LONG_DOCUMENT)


def _fail(job: ParseJob, problem: str) -> None:
    if not job.result.done():
        job.result.set_result(failed_parse(job.content, problem))
