"""A real Dask scheduler and workers, as subprocesses that use only loopback addresses."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.programs import ROOT, free_port

# Given a host, Dask does not look for its own address by connecting to an outside one. The hook makes sure.
_DASK = """
import sys
def loopback_only(event, arguments):
    if event in ("socket.connect", "socket.bind") and isinstance(address := arguments[1], tuple):
        if address[0] != "127.0.0.1":
            print("NOT LOOPBACK", address, file=sys.stderr, flush=True)
            raise PermissionError(address)
sys.addaudithook(loopback_only)
from dask.__main__ import main
main()
"""


class DaskCluster:
    """Use it as a context manager. `env` is added to the environment of each of its processes."""

    def __init__(self, folder, *, env=None, protocol="tcp"):
        self.folder, self.port, self.protocol = Path(folder), free_port(), protocol
        self.address = f"{protocol}://127.0.0.1:{self.port}"
        self.env = (
            os.environ | {"PYTHONPATH": str(ROOT), "DASK_TEMPORARY_DIRECTORY": str(folder)} | (env or {})
        )
        self.scheduler, self.workers = None, {}

    def __enter__(self):
        self.start_scheduler()
        return self

    def __exit__(self, *_):
        for process in (*self.workers.values(), self.scheduler):
            kill(process)
        for log in self.folder.glob("*/log"):
            assert "NOT LOOPBACK" not in log.read_text(), log

    def start_scheduler(self, env=None):
        arguments = ("scheduler", "--port", self.port, "--protocol", self.protocol)
        self.scheduler = self._start("scheduler", arguments, env, ready="Scheduler at")

    def add_worker(self, name, *, threads=1, env=None, core=None, options=("--no-nanny",)):
        """Start a worker in the folder of that name, and wait until it has joined."""
        arguments = ("worker", self.address, "--name", name, "--nthreads", threads, *options)
        self.workers[name] = self._start(name, arguments, env, ready="Registered to", core=core)
        return self.workers[name]

    def remove_worker(self, name):
        """Kill a worker, and wait until the scheduler has noticed."""
        removals = self.log("scheduler").count("Remove worker")
        kill(self.workers.pop(name))
        while self.scheduler.poll() is None and self.log("scheduler").count("Remove worker") == removals:
            time.sleep(0.02)

    def log(self, name):
        return (self.folder / name / "log").read_text()

    def _start(self, name, arguments, env, *, ready, core=None):
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        pinned = () if core is None else ("taskset", "-c", core)
        command = [*pinned, sys.executable, "-c", _DASK, *arguments, *loopback]
        with (self.folder / name / "log").open("w") as log:
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=self.folder / name,
                env=self.env | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + 120
        while ready not in self.log(name):
            if process.poll() is not None or time.monotonic() > deadline:
                kill(process)
                raise RuntimeError(f"Dask's {name} did not start:\n{self.log(name)}")
            time.sleep(0.05)
        return process


def kill(process):
    """Kill a process, and the worker that it runs if it is a nanny. Task processes must end by themselves."""
    if process.poll() is None:
        children = psutil.Process(process.pid).children()
        process.kill()
        process.wait()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                if "multiprocessing" in " ".join(child.cmdline()):
                    child.kill()
