"""Tasks for tests. Other processes must be able to import them."""

import logging
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from crawler.errors import InputError
from crawler.tasks import run_tasks

_SCRIPT = """
import sys
from pathlib import Path
from crawler.config.load import defaults
from crawler.tasks import run_tasks
from tests.support.tasks import wait_for
config = defaults() | {"TASK_PROCESSES": 2, "DASK_ADDRESS": sys.argv[2]}
try:
    list(run_tasks(config, wait_for, [(Path(sys.argv[1]), n) for n in range(9)]))
except KeyboardInterrupt:
    sys.exit(130)
"""


def echo(config, value, seconds=0):
    time.sleep(seconds)
    return value


def pid(config):
    return os.getpid()


def setting(config, name):
    return config.get(name)


def surroundings(config, variable):
    return Path.cwd(), os.environ.get(variable)


def nested(config):
    return set(run_tasks(config, pid, [(), ()])) == {os.getpid()}


def warn(config, text):
    logging.getLogger("crawler.example").warning("%s", text)


class TwoPartError(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} {second}")


def fail(config, kind):
    raise {"input": InputError("wrong seed"), "bug": KeyError("k"), "odd": TwoPartError("a", "b")}[kind]


def die(config, marks, times):
    """Kill this process in the first `times` attempts."""
    with marks.open("a") as file:
        file.write("x")
    if len(marks.read_text()) <= times:
        os.kill(os.getpid(), signal.SIGKILL)
    return "survived"


def wait_for(config, folder, name):
    """Write this process's id to a file, and wait until there is a file `go`."""
    (folder / f"{name}-{os.getpid()}.pid").touch()
    while not (folder / "go").exists():
        time.sleep(0.02)
    return name


def waiting_processes(folder, count):
    """Wait until that many processes are in `wait_for`, and return their ids."""
    deadline = time.monotonic() + 30
    while len(files := list(folder.glob("*.pid"))) < count:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return [int(file.stem.rpartition("-")[2]) for file in files]


def use_memory(config, megabytes):
    block = b"x" * (megabytes << 20)
    time.sleep(1)  # Dask's memory manager looks ten times a second.
    return len(block) >> 20


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def stopped_script(folder, stop, dask_address=""):
    """Signal a script while two of its tasks run. Wait for them to end, and return its status and errors."""
    (folder / "script.py").write_text(_SCRIPT)
    with subprocess.Popen(
        [sys.executable, folder / "script.py", folder, dask_address],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "TMPDIR": str(folder)},
        cwd=folder,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as script:
        try:
            running = waiting_processes(folder, 2)
        finally:
            script.send_signal(stop)
        errors = script.communicate(timeout=60)[1]
    eventually(lambda: all(map(has_ended, running)))
    return script.returncode, errors
