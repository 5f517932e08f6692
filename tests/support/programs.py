"""Run our programs as a user would, and find the servers that tests need."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT.parent / "shared" / "samples"
BIN = Path(sys.executable).parent

needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the public test files are not here")


def missing(what):
    """Skip the test on a developer's machine; fail it in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def find_program(name):
    return shutil.which(name, path=f"{BIN}:{os.environ.get('PATH', '')}:/usr/sbin") or missing(name)


def free_port():
    """Stay below the ports of outgoing connections, which could take one before a slow server binds it."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", 15_000 + secrets.randbelow(17_000)))
            return probe.getsockname()[1]


class Program:
    """Calling it runs it to the end in a scratch folder, and checks the exit status unless that is None."""

    def __init__(self, name, cwd):
        self.command = [str(BIN / name)]
        self.cwd = cwd
        self.env = os.environ | {"PYTHONPATH": str(ROOT), "SCRAPY_SETTINGS_MODULE": "settings"}

    def start(self, *args, **options):
        defaults = {"cwd": self.cwd, "env": self.env, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*self.command, *map(str, args)], text=True, **(defaults | options))

    def __call__(self, *args, status=0):
        command = [*self.command, *map(str, args)]
        result = subprocess.run(
            command, cwd=self.cwd, env=self.env, capture_output=True, text=True, timeout=240
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert status in (None, result.returncode), (
            f"exit {result.returncode}\n{result.stdout}\n{result.stderr}"
        )
        return result

    def json(self, *args, status=0):
        return json.loads(self(*args, "--json", status=status).stdout)
