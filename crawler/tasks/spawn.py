"""Start child processes without forking, and make sure that they end with their parent."""

import os
import socket
import subprocess
import sys

# Without these, glibc returns each tree's memory to the kernel, and page-faults it in for the next one.
_MALLOC = {"MALLOC_TRIM_THRESHOLD_": str(32 << 20), "MALLOC_MMAP_THRESHOLD_": str(4 << 20)}


def start_module(module: str, channel: socket.socket, *arguments: str) -> "subprocess.Popen[bytes]":
    """Run a module in a new interpreter, which inherits no locks or threads.

    It gets this process's import path, which under scrapyd includes the project's egg.
    """
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, str(channel.fileno()), *arguments],
        env=_MALLOC | os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        pass_fds=[channel.fileno()],
        process_group=0,
    )


def start_watchdog(group: int) -> "subprocess.Popen[bytes]":
    """Start a shell that kills a process group when this process ends, which closes the shell's input.

    A child cannot do that for itself, since it may be stuck in C code that lets no other thread run.
    """
    script = f"trap '' HUP INT TERM; read -r line; kill -s KILL -- -{group}"
    return subprocess.Popen(
        ["/bin/sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=group
    )
