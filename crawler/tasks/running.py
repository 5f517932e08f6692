"""Choose where tasks run, and return their results in order."""

import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from contextlib import suppress
from importlib import import_module
from itertools import chain, islice
from typing import Any, TypeVar

from crawler.config import Config
from crawler.config.plugins import EXTENSION_POINTS
from crawler.tasks import machine
from crawler.tasks.outcome import unpack

Result = TypeVar("Result")

_LOOK_AHEAD = 4  # tasks for each slot, so that one slow task does not leave the other slots idle
_TASK_MEGABYTES = 1024
#: A task's own tasks run in its process.
_IN_A_TASK = {"TASK_PROCESSES": 1, "DASK_ADDRESS": ""}


def run_tasks(
    config: Config,
    function: Callable[..., Result],
    arguments: Iterable[tuple[Any, ...]],
    *,
    local: bool = False,
) -> Generator[Result, None, None]:
    """Yield `function(config, *args)` for each `args`, in order. Nothing runs until the first is asked for.

    The function must be at a module's top level, and arguments and results must be picklable. A single task
    runs in this process. With `local`, tasks never go to Dask. An error in a task is raised here. That, or
    closing the generator, stops the other tasks.
    """
    rest = iter(arguments)
    first = list(islice(rest, 2))
    size = slots(config, local=local) if len(first) > 1 else 1
    if size == 1:
        yield from (function(config, *args) for args in chain(first, rest))
        return
    from crawler.tasks.pool import shared_pool

    pool, settings = shared_pool(size), _pickled(config)
    calls = (pickle.dumps((function, args)) for args in chain(first, rest))
    pending: deque[Future[bytes]] = deque()
    logged: set[tuple[str, int, str]] = set()
    try:
        while True:
            for call in islice(calls, _LOOK_AHEAD * size - len(pending)):
                pending.append(pool.submit(settings, call))
            if not pending:
                return
            result = unpack(pending[0].result(), logged)
            pending.popleft()
            yield result
    finally:
        pool.abandon(pending)


def slots(config: Config, *, local: bool = False) -> int:
    """Return how many tasks run at once."""
    # Another process cannot import a plugin that is defined in the user's script.
    if any("__main__" in str(config[name]) for name in EXTENSION_POINTS):
        return 1
    given: int = config["TASK_PROCESSES"]
    return given or max(1, min(machine.cores(), machine.megabytes() // _TASK_MEGABYTES))


def start_pool(config: Config, *modules: str) -> None:
    """Start this machine's task processes and have them import these modules. It returns at once."""
    if (size := slots(config, local=True)) > 1:
        from crawler.tasks.pool import shared_pool

        for _ in range(size):
            shared_pool(size).submit(pickle.dumps({}), pickle.dumps((_import, modules)))


def _import(config: Config, *modules: str) -> None:
    for module in modules:
        import_module(module)


def _pickled(config: Config) -> bytes:
    """Pickle the settings for a task. Those of other Scrapy components may hold objects that cannot be."""
    portable = {}
    for name, value in config.items():
        with suppress(pickle.PicklingError, TypeError, AttributeError):
            if b"__main__" not in pickle.dumps(value) or isinstance(value, str):
                portable[name] = value
    return pickle.dumps(portable | _IN_A_TASK)
