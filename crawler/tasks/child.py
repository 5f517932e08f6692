"""The main loop of a task process. It replies to each request with an `Outcome`."""

import logging
import os
import pickle
import signal
import sys
import tempfile
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

from crawler.tasks.outcome import Outcome

_MOST_MESSAGES = 1000  # for one task


class _Messages(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.kept: list[tuple[str, int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        if len(self.kept) < _MOST_MESSAGES:
            self.kept.append((record.name, record.levelno, self.format(record)))


def serve(channel: Connection) -> None:
    messages = _Messages()
    logging.basicConfig(handlers=[messages], format="%(message)s", level=logging.INFO)
    logging.captureWarnings(True)
    while True:
        channel.send_bytes(_answer(channel.recv_bytes(), messages))


def _answer(request: bytes, messages: _Messages) -> bytes:
    messages.kept.clear()
    try:
        folder, sys.path[:], environment, settings, call = pickle.loads(request)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        function, arguments = pickle.loads(call)
        result = function(pickle.loads(settings), *arguments)
        return pickle.dumps(Outcome(result, None, tuple(messages.kept)))
    except Exception as error:
        return pickle.dumps(Outcome(None, _portable(error), tuple(messages.kept)))


def _portable(error: Exception) -> Exception:
    """Return the error with its traceback as a note, or a stand-in if pickling would break it."""
    note = "In a task process:\n" + "".join(traceback.format_exception(error))
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    copy.add_note(note)
    return copy


if __name__ == "__main__":
    # A service manager signals every process. A crawl that is shutting down still has steps to finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    tempfile.tempdir = sys.argv[2]
    with suppress(ConnectionError, EOFError):  # the parent has exited
        serve(Connection(int(sys.argv[1])))
