"""A pool of task processes. Each is served by a thread, starts at its first task, and ends when idle."""

import atexit
import os
import pickle
import shutil
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from queue import Empty, SimpleQueue
from weakref import WeakSet

from crawler.errors import CobnutError
from crawler.tasks.spawn import start_module, start_watchdog

_ATTEMPTS = 3
_pools: "WeakSet[Pool]" = WeakSet()


class _TaskProcess:
    def __init__(self) -> None:
        # A killed process cannot remove its temporary files, and DuckDB's may be large.
        self._temporary = tempfile.mkdtemp(prefix="cobnut-task-")
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self._process = start_module("crawler.tasks.child", theirs, self._temporary)
            self._channel = Connection(ours.detach())
        self._watchdog = start_watchdog(self._process.pid)

    def ask(self, request: bytes) -> bytes:
        self._channel.send_bytes(request)
        return self._channel.recv_bytes()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> int:
        """End the process, and return its exit status."""
        self.kill()
        self._process.communicate()
        self._watchdog.communicate()
        self._channel.close()
        shutil.rmtree(self._temporary, ignore_errors=True)
        return self._process.returncode


class Pool:
    def __init__(self, size: int, idle_seconds: float = 120) -> None:
        self._size, self._idle_seconds = size, idle_seconds
        self._lock = threading.Lock()
        self._queue: SimpleQueue[tuple[Future[bytes], bytes] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        #: The tasks that are wanted and not finished, with the process of each that is running.
        self._wanted: dict[Future[bytes], _TaskProcess | None] = {}
        _pools.add(self)

    def submit(self, settings: bytes, call: bytes) -> Future[bytes]:
        """Queue a pickled function and arguments. The future's result is a pickled `Outcome`."""
        # These may have changed since the process started, and a task must behave as it would here.
        surroundings = (Path.cwd(), list(map(os.path.abspath, sys.path)), dict(os.environ))
        future: Future[bytes] = Future()
        with self._lock:
            self._wanted[future] = None
            self._queue.put((future, pickle.dumps((*surroundings, settings, call))))
            if len(self._threads) < min(self._size, len(self._wanted)):
                self._threads.append(threading.Thread(target=self._serve, name="tasks", daemon=True))
                self._threads[-1].start()
        return future

    def abandon(self, futures: Sequence[Future[bytes]]) -> None:
        """Cancel or kill these tasks. When this returns, none of them can write anything more."""
        with self._lock:
            running = [future for future in futures if not future.cancel()]
            for future in futures:
                if process := self._wanted.pop(future, None):
                    process.kill()
        wait(running)

    def close(self) -> None:
        """End the processes. A later task starts new ones."""
        self.abandon(list(self._wanted))
        with self._lock:
            threads, self._threads = self._threads, []
            for _ in threads:
                self._queue.put(None)
        for thread in threads:
            thread.join()

    def _serve(self) -> None:
        process = None
        while task := self._next_task():
            if task[0].set_running_or_notify_cancel():
                process = self._run(*task, process)
        if process:
            process.close()

    def _next_task(self) -> tuple[Future[bytes], bytes] | None:
        """Return None when this thread should end."""
        while True:
            try:
                return self._queue.get(timeout=self._idle_seconds)
            except Empty:
                with self._lock:
                    if self._queue.empty() and threading.current_thread() in self._threads:
                        self._threads.remove(threading.current_thread())
                        return None

    def _run(
        self, future: Future[bytes], request: bytes, process: _TaskProcess | None
    ) -> _TaskProcess | None:
        """Resolve the future, and return the process for the next task."""
        status = 0
        try:
            for _ in range(_ATTEMPTS):
                process = process or _TaskProcess()
                with self._lock:
                    if future not in self._wanted:
                        break
                    self._wanted[future] = process
                with suppress(EOFError, OSError):
                    reply = process.ask(request)
                    with self._lock:
                        self._wanted.pop(future, None)
                    future.set_result(reply)
                    return process
                with self._lock:
                    if wanted := future in self._wanted:
                        self._wanted[future] = None
                status, process = process.close(), None
                if not wanted:
                    break
            failure = _keeps_dying(status)
        except OSError as error:
            failure = CobnutError(f"Cannot start a task process: {error}. Lower the setting TASK_PROCESSES.")
        with self._lock:
            self._wanted.pop(future, None)
        future.set_exception(failure)
        return process


def _keeps_dying(status: int) -> CobnutError:
    how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    advice = " If memory ran out, lower the setting TASK_PROCESSES." if status == -signal.SIGKILL else ""
    return CobnutError(f"A task was tried {_ATTEMPTS} times, and its process {how}.{advice}")


@cache
def shared_pool(size: int) -> Pool:
    return Pool(size)


@atexit.register
def close_pools() -> None:
    for pool in list(_pools):
        pool.close()


def _forget_pools() -> None:
    _pools.clear()
    shared_pool.cache_clear()


os.register_at_fork(after_in_child=_forget_pools)  # A forked process has none of the threads.
