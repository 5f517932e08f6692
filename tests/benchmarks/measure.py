"""Time a whole command, with the CPU and memory of all its processes."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

from tests.support.programs import ROOT

_SAMPLE_INTERVAL = 0.25


@dataclass
class Measured:
    seconds: float
    cpu_seconds: float
    megabytes: float
    stdout: str
    #: The peak of the largest single process.
    largest_megabytes: float


def measure(command, cwd, statuses=(0,)):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "SCRAPY_SETTINGS_MODULE": "settings"}
    peak, ended = [0], threading.Event()
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd, env=environment, stdout=stdout, stderr=stderr
        )
        threading.Thread(target=_watch_memory, args=(psutil.Process(process.pid), peak, ended)).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        ended.set()
        stdout.seek(0), stderr.seek(0)
        if os.waitstatus_to_exitcode(status) not in statuses:
            sys.exit(f"{command} failed:\n{stderr.read()}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Measured(seconds, cpu_seconds, peak[0] / 1e6, stdout.read(), usage.ru_maxrss * 1024 / 1e6)


def _watch_memory(process, peak, ended):
    while not ended.wait(_SAMPLE_INTERVAL):
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak[0] = max(peak[0], sum(member.memory_info().rss for member in family))
