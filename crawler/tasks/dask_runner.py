"""The coordinator's side of Dask. It connects for each batch of tasks, so a crawl outlives a scheduler."""

import asyncio
import logging
import pickle
import re
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import dask
from dask.utils import parse_timedelta
from distributed import Client, Future, KilledWorker

from crawler.config import Config
from crawler.errors import CobnutError, InputError
from crawler.tasks import dask_worker
from crawler.tasks.dask_checks import UnfitWorkerError
from crawler.tasks.dask_setup import CHECKS, Setup, release
from crawler.tasks.outcome import Outcome
from crawler.tasks.probes import Probe, placed_in

logger = logging.getLogger(__name__)

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}")
_POLL_SECONDS = 1.0
_COORDINATOR = secrets.token_hex(8)
_task_numbers = count()


class _Client(Client):
    def start(self, **options: Any) -> None:
        """Limit the handshake too, which would wait for ever on a server that is not Dask."""
        super().start(**options, callback_timeout=options["timeout"] + _POLL_SECONDS)

    def __del__(self) -> None:
        """Dask's own hangs at exit on a client that never connected, and then prints a traceback."""


class _Call:
    """Unpickling this calls the function. Dask is given `pickle.loads`, so its scheduler needs no Cobnut."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


@contextmanager
def connected(config: Config, *, check: bool) -> Iterator["DaskRunner"]:
    """Connect, and wait for a worker. With `check`, raise an error that names each worker that is unfit."""
    address = config["DASK_ADDRESS"].strip().rstrip("/")
    if not _ADDRESS.fullmatch(address):
        raise InputError("--dask (DASK_ADDRESS) must look like tcp://host:8786 or tls://host:8786.")
    # Dask logs tracebacks for the faults that are reported here.
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    for name in ("distributed.client", "tornado.general"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    patience = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    client = _connect(address, patience)
    try:
        with placed_in(map(Path, config.get(CHECKS, {}).get("folders", ()))) as probes:
            runner = DaskRunner(client, address, patience, config, probes)
            runner.wait_for_workers()
            if check:
                runner.check_workers()
            yield runner
    finally:
        with suppress(OSError):
            client.close(timeout=_POLL_SECONDS)


def _connect(address: str, patience: float) -> Client:
    try:
        return _Client(address, timeout=patience, set_as_default=False, name="cobnut")
    except Exception as error:  # Dask raises many kinds for a wrong port or wrong TLS settings.
        cause = error.__cause__ or error
        advice = "Check the address, and that `dask scheduler` is running."
        if address.startswith("tls:"):
            advice += (
                " TLS needs distributed.comm.tls.ca-file, client.cert and client.key in Dask's settings."
            )
        raise CobnutError(
            f"Cannot connect to the Dask scheduler at {address} ({str(cause) or 'no answer'}). {advice}"
        ) from error


class DaskRunner:
    def __init__(
        self, client: Client, address: str, patience: float, config: Config, probes: tuple[Probe, ...]
    ) -> None:
        self._client, self._address, self._patience, self._probes = client, address, patience, probes
        self._common = (_COORDINATOR, release(), pickle.dumps(Setup.of(config, probes)))
        self._counted_at = 0.0
        self.slots = 0

    def wait_for_workers(self) -> None:
        began, warned = time.monotonic(), False
        while not (threads := self._count_threads()):
            waited = time.monotonic() - began
            if waited > self._patience:
                raise CobnutError(
                    f"The Dask scheduler at {self._address} has had no workers for {self._patience:g} s. "
                    f"Start some with `dask worker {self._address}`, and run this again."
                )
            if waited > _POLL_SECONDS and not warned:
                logger.warning("Waiting up to %g s for a Dask worker.", self._patience)
                warned = True
            time.sleep(0.1)
        self.slots, self._counted_at = threads, time.monotonic()

    def check_workers(self) -> None:
        try:
            answers = self._on_each_worker(dask_worker.check, *self._common, timeout=4 * self._patience)
        except TimeoutError:
            raise CobnutError(
                f"A worker of the Dask scheduler at {self._address} did not answer. Is one frozen?"
            ) from None
        except (OSError, CancelledError) as error:
            raise self._lost() from error
        faults = {worker: fault for worker, answer in answers.items() if (fault := self._fault(answer))}
        if faults:
            with self._reporting_loss():
                known = self._ask("identity", n_workers=-1)["workers"]
            names = {worker: known.get(worker, {}).get("name", worker) for worker in faults}
            lines = (
                f"  {worker}{'' if names[worker] == worker else f' ({names[worker]})'}: {fault}."
                for worker, fault in sorted(faults.items())
            )
            raise CobnutError("\n".join(["These Dask workers cannot take part. Fix or stop them:", *lines]))

    def submit(self, call: bytes) -> "Future[bytes]":
        number = next(_task_numbers)
        key = f"cobnut-{_COORDINATOR}{number:016x}"
        task = pickle.dumps(_Call(dask_worker.run, *self._common, key, call))
        with self._reporting_loss():
            return self._client.submit(pickle.loads, task, key=key, priority=-number)

    def wait(self, future: "Future[bytes]") -> bytes:
        while True:
            if time.monotonic() > self._counted_at + _POLL_SECONDS:
                self.wait_for_workers()
            with self._reporting_loss(), suppress(TimeoutError):
                return self._reply(future)

    def abandon(self, futures: Sequence["Future[bytes]"]) -> None:
        if futures and self._client.status == "running":
            with suppress(OSError, CancelledError):
                self._client.cancel(list(futures))
                self._on_each_worker(dask_worker.abandon, [future.key for future in futures], timeout=5)

    def _reply(self, future: "Future[bytes]") -> bytes:
        try:
            reply: bytes = future.result(timeout=self._patience if future.done() else _POLL_SECONDS)
        except KilledWorker as error:
            raise CobnutError(
                f"Several Dask workers died while they ran one task, lastly {error.last_worker.address}. "
                "If memory ran out, start them with fewer threads: each needs 1 GB."
            ) from error
        except (ImportError, AttributeError):
            self.check_workers()  # This names a late worker that lacks Cobnut.
            raise
        if isinstance(fault := _outcome(reply).error, UnfitWorkerError):
            self.check_workers()
            raise CobnutError(f"A Dask worker that has left since could not take part: {fault}.")
        return reply

    def _fault(self, answer: bytes | Exception) -> str | None:
        if isinstance(answer, OSError):  # It has gone. If it comes back, its first task checks it.
            return None
        if isinstance(answer, ImportError | AttributeError):
            return (
                f"it has no Cobnut, or another version ({answer}); install the same on both, and restart it"
            )
        outcome = Outcome(error=answer) if isinstance(answer, Exception) else _outcome(answer)
        if outcome.error:
            return str(outcome.error).rstrip(".")
        for probe in self._probes:
            if not probe.shows(outcome.result):
                return f"the coordinator cannot read what it writes in {probe.folder}"
        return None

    def _on_each_worker(
        self, function: Callable[..., Any], *arguments: Any, timeout: float
    ) -> dict[str, Any]:
        call = pickle.dumps(_Call(function, *arguments))
        run = self._client.run  # In a thread, so that the worker keeps sending heartbeats.
        return dict(run(asyncio.to_thread, pickle.loads, call, on_error="return", callback_timeout=timeout))

    def _count_threads(self) -> int:
        with self._reporting_loss():
            return sum(self._ask("ncores").values())

    def _ask(self, operation: str, **options: Any) -> Any:
        method = getattr(self._client.scheduler, operation)
        return self._client.sync(method, callback_timeout=self._patience, **options)

    @contextmanager
    def _reporting_loss(self) -> Iterator[None]:
        if self._client.status != "running":
            raise self._lost()
        try:
            yield
        except (OSError, CancelledError) as error:
            raise self._lost() from error

    def _lost(self) -> CobnutError:
        return CobnutError(
            f"Lost the Dask scheduler at {self._address}. The step was not committed. "
            "Run the same command again when the scheduler is back."
        )


def _outcome(reply: bytes) -> Outcome:
    outcome: Outcome = pickle.loads(reply)
    return outcome
