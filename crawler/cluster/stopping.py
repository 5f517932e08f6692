"""Hear Ctrl-C and SIGTERM while a worker is between crawls, when Scrapy's handlers have no loop to stop."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# The only trace that a signal leaves at once is that Scrapy moves on to one of these handlers.
_AFTER_A_SIGNAL = ("_signal_fast_shutdown", "_signal_kill")


@contextmanager
def noting_stops() -> Iterator[list[int]]:
    """Yield a list that is not empty once a signal has come, also before. Scrapy gets it afterwards."""
    received: list[int] = []
    earlier = [signal.signal(number, lambda number, _: received.append(number)) for number in _SIGNALS]
    was_stopping = any(map(_has_heard, earlier))
    try:
        yield [signal.SIGTERM] if was_stopping else received
    finally:
        for number, handler in zip(_SIGNALS, earlier, strict=True):
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


def take_back_signals() -> bool:
    """From now on a signal ends the process. Return whether Scrapy has had one."""
    earlier = [signal.signal(number, signal.SIG_DFL) for number in _SIGNALS]
    return any(map(_has_heard, earlier))


def _has_heard(handler: object) -> bool:
    return getattr(handler, "__name__", "").startswith(_AFTER_A_SIGNAL)
