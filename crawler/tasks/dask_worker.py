"""What runs in a Dask worker's own process. It passes each task on to a child process.

That keeps a task's memory out of reach of Dask's memory manager, lets the worker's threads use a core each,
and lets a task be killed.
"""

import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import Any
from weakref import WeakValueDictionary

from distributed import Reschedule, get_worker
from distributed.core import Status

from crawler.tasks import dask_checks
from crawler.tasks.dask_setup import release
from crawler.tasks.outcome import Outcome
from crawler.tasks.pool import Pool

_MOST_PROCESSES = 1024  # The worker's number of threads is the real limit.
_IDLE_SECONDS = 10
_POLL_SECONDS = 0.2

#: Each coordinator gets new processes, so none has an old plugin loaded. An idle pool disappears.
_pools: WeakValueDictionary[str, Pool] = WeakValueDictionary()
_running: dict[str, tuple[Pool, Future[bytes]]] = {}


def check(coordinator: str, their_release: tuple[str, str], setup: bytes) -> bytes:
    """Return the `Outcome` of `dask_checks.check`. Every release must accept these arguments."""
    return _other_release(their_release) or _submit(coordinator, dask_checks.check, setup)[1].result()


def run(coordinator: str, their_release: tuple[str, str], setup: bytes, key: str, call: bytes) -> bytes:
    """Return the `Outcome` of a task."""
    if refusal := _other_release(their_release):
        return refusal
    worker = get_worker()
    pool, future = _running[key] = _submit(coordinator, dask_checks.run_checked, setup, call)
    try:
        # Dask cannot stop a running task. It marks it as cancelled, as when the coordinator is killed.
        while not wait([future], _POLL_SECONDS).done:
            state = getattr(worker.state.tasks.get(key), "state", "cancelled")
            if state == "cancelled" or worker.status in (Status.closing, Status.closed):
                pool.abandon([future])
                raise Reschedule
        return future.result()
    finally:
        _running.pop(key, None)


def abandon(keys: Sequence[str]) -> None:
    for pool, future in filter(None, map(_running.get, keys)):
        pool.abandon([future])


def _submit(coordinator: str, function: Callable[..., Any], *arguments: bytes) -> tuple[Pool, Future[bytes]]:
    pool = _pools.setdefault(coordinator, Pool(_MOST_PROCESSES, _IDLE_SECONDS))
    return pool, pool.submit(pickle.dumps({}), pickle.dumps((function, arguments)))


def _other_release(theirs: tuple[str, str]) -> bytes | None:
    (version, code), (their_version, their_code) = release(), theirs
    if code == their_code and (version == their_version or not (version and their_version)):
        return None
    fault = (
        f"it has Cobnut {version} (code {code}), not {their_version} (code {their_code}); "
        "install the same on both, and restart it"
    )
    return pickle.dumps(Outcome(error=dask_checks.UnfitWorkerError(fault)))
