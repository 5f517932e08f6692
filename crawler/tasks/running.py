"""Choose where tasks run, and return their results in order."""

import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from crawler.config import Config
from crawler.config.plugins import EXTENSION_POINTS
from crawler.errors import InputError
from crawler.tasks import machine
from crawler.tasks.outcome import IN_A_TASK, unpack

if TYPE_CHECKING:
    from concurrent.futures import Future

Result = TypeVar("Result")

_LOOK_AHEAD = 4  # tasks for each slot, so that one slow task does not leave the other slots idle
_TASK_MEGABYTES = 1024


class _Runner(Protocol):
    slots: int

    def submit(self, call: bytes) -> Any:
        """Start a pickled function and its arguments, and return a future."""

    def wait(self, future: Any) -> bytes:
        """Return the task's pickled `Outcome`."""

    def abandon(self, futures: Sequence[Any]) -> None: ...


class _LocalRunner:
    def __init__(self, config: Config) -> None:
        from crawler.tasks.pool import shared_pool

        self.slots = slots(config, local=True)
        self._pool, self._settings = shared_pool(self.slots), _pickled(config)

    def submit(self, call: bytes) -> "Future[bytes]":
        return self._pool.submit(self._settings, call)

    def wait(self, future: "Future[bytes]") -> bytes:
        return future.result()

    def abandon(self, futures: Sequence["Future[bytes]"]) -> None:
        self._pool.abandon(futures)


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
    on_dask = config["DASK_ADDRESS"] and not local
    if len(first) < 2 or (not on_dask and slots(config, local=True) == 1):
        yield from (function(config, *args) for args in chain(first, rest))
        return
    calls = (pickle.dumps((function, args)) for args in chain(first, rest))
    pending: deque[Any] = deque()
    logged: set[tuple[str, int, str]] = set()
    with _dask_runner(config) if on_dask else nullcontext(_LocalRunner(config)) as runner:
        try:
            while True:
                for call in islice(calls, max(0, _LOOK_AHEAD * runner.slots - len(pending))):
                    pending.append(runner.submit(call))
                if not pending:
                    return
                result = unpack(runner.wait(pending[0]), logged)
                pending.popleft()
                yield result
        finally:
            runner.abandon(pending)


def slots(config: Config, *, local: bool = False) -> int:
    """Return how many tasks run at once."""
    if config["DASK_ADDRESS"] and not local:
        with _dask_runner(config) as runner:
            return runner.slots
    # Another process cannot import a plugin that is defined in the user's script.
    if any("__main__" in str(config[name]) for name in EXTENSION_POINTS):
        return 1
    given: int = config["TASK_PROCESSES"]
    return given or max(1, min(machine.cores(), machine.megabytes() // _TASK_MEGABYTES))


def with_checked_workers(config: Config, folders: Iterable[Path], *, indexes: bool = False) -> Config:
    """Check any Dask workers now, and return a config whose tasks check the workers that join later.

    They must see these folders and, with `indexes`, be able to log in to the index.
    """
    if not config["DASK_ADDRESS"]:
        return config
    from crawler.tasks.dask_setup import CHECKS

    paths = sorted({str(folder.absolute()) for folder in folders})
    config = {**config, CHECKS: {"folders": paths, "indexes": indexes}}
    with _dask_runner(config, check=True):
        return config


def _dask_runner(config: Config, *, check: bool = False) -> AbstractContextManager[_Runner]:
    try:
        from crawler.tasks.dask_runner import connected
    except ImportError as error:
        raise InputError(
            f"Dask is not installed ({error}). Install Cobnut with the extra `dask`, "
            "or run `pip install distributed`."
        ) from error
    return connected(config, check=check)


def _pickled(config: Config) -> bytes:
    """Pickle the settings for a task. Those of other Scrapy components may hold objects that cannot be."""
    portable = {}
    for name, value in config.items():
        with suppress(pickle.PicklingError, TypeError, AttributeError):
            if b"__main__" not in pickle.dumps(value) or isinstance(value, str):
                portable[name] = value
    return pickle.dumps(portable | IN_A_TASK)
