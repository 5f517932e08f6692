"""Write pages as Markdown files, or as JSON lines of sections."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from pathlib import Path
from threading import Thread
from typing import IO, TypeVar

import msgspec

from crawler.config import Config
from crawler.errors import CobnutError
from crawler.tasks.machine import cores
from indexer.markdown.convert import Converter
from indexer.markdown.names import file_name
from indexer.markdown.page import section_json
from indexer.markdown.reader import Source

Result = TypeVar("Result")

_PAGES_PER_TASK = 100
_MAX_PROCESSES = 8


def write_files(sources: Iterable[Source], folder: Path, config: Config) -> int:
    """Write a file for each page, and return how many there are."""
    return sum(_in_processes(_write_files, sources, config, folder))


def write_lines(sources: Iterable[Source], stream: IO[bytes], config: Config) -> int:
    """Write a line for each section, and return the number of pages."""
    pages = 0
    for count, lines in _in_processes(_lines, sources, config):
        stream.write(lines)
        pages += count
    return pages


def _write_files(sources: list[Source], config: Config, folder: Path) -> int:
    converter = Converter(config)
    for source in sources:
        page = converter.convert(*source)
        # A JSON string is also a YAML string, so no title can end the front matter.
        facts = "".join(f"{name}: {_yaml(value)}\n" for name, value in page.facts().items() if value)
        path = folder / file_name(page.url)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(f"---\n{facts}---\n\n{page.markdown}\n".encode())
    return len(sources)


def _yaml(text: str) -> str:
    quoted = msgspec.json.encode(text).decode()
    return "".join(it if it.isprintable() else f"\\U{ord(it):08x}" for it in quoted)


def _lines(sources: list[Source], config: Config) -> tuple[int, bytes]:
    converter = Converter(config)
    pages = (converter.convert(*source) for source in sources)
    lines = (page.facts() | section_json(section) for page in pages for section in page.sections)
    return len(sources), msgspec.json.Encoder().encode_lines(lines)


def _in_processes(
    task: Callable[..., Result], sources: Iterable[Source], *arguments: object
) -> Iterator[Result]:
    """Yield the task's result for each batch of sources, in order. Only a few batches are held at a time."""
    rest = iter(sources)
    batches = iter(lambda: list(islice(rest, _PAGES_PER_TASK)), [])
    first = list(islice(batches, 2))
    if len(first) < 2:  # not worth starting processes for
        yield from (task(batch, *arguments) for batch in first)
        return
    size = min(cores(), _MAX_PROCESSES)
    # This process has the index's and DuckDB's threads, so forking is not safe.
    pool = ProcessPoolExecutor(size, multiprocessing.get_context("spawn"), _follow_parent)
    running: deque[Future[Result]] = deque()
    try:
        for batch in chain(first, batches):
            running.append(pool.submit(task, batch, *arguments))
            if len(running) > 4 * size:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except BrokenProcessPool:
        raise CobnutError("A process that converted pages ended early, perhaps for lack of memory.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and exit if the parent is killed."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=exit_with_parent, daemon=True).start()
