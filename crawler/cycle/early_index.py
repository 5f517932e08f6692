"""Make a first crawl searchable while it runs, by syncing the index now and then in another process.

The process takes its memory with it when it ends, and does not compete with fetching for the interpreter.
"""

import asyncio
import logging
import os
import socket
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from time import monotonic, process_time

import msgspec

from crawler.config import Config
from crawler.config.plugins import build
from crawler.cycle.indexing import MidwayIndexer
from crawler.parsers.wire import LENGTH, frame
from crawler.store.crawldb import PAGES, CrawlDb
from crawler.store.layout import CrawlDir
from crawler.tasks.spawn import start_module

logger = logging.getLogger(__name__)

#: Seconds before the first sync. A shorter crawl pays nothing.
_FIRST_AFTER = 6.0
#: A crawl of this many pages a second needs the CPU, so it is not indexed while it may end soon.
_FAST = 100
#: Seconds from the start of fetching.
_SOON = 30.0
#: After a sync, wait this many times the CPU time that it took.
_WAIT_PER_COST = 30
_POLL = 0.2

#: Returns how many URLs have been fetched, and how many are pending.
Counts = Callable[[], tuple[int, int]]


@asynccontextmanager
async def indexing_early(db: CrawlDb, config: Config, counts: Counts) -> AsyncIterator[None]:
    """On leaving, a sync in progress may finish. If the crawl is being stopped, it is killed."""
    ending = asyncio.Event()
    syncing = asyncio.create_task(_sync_until(ending, db, config, counts))
    try:
        yield
        ending.set()
        await syncing
    finally:
        syncing.cancel()


def may_end_soon(seconds: float, fetched: int, pending: int) -> bool:
    """Return whether a crawl is fast, and at that pace would run out of pending URLs soon after its start."""
    return fetched >= _FAST * seconds and seconds * (fetched + pending) / fetched < _SOON


async def _sync_until(ending: asyncio.Event, db: CrawlDb, config: Config, counts: Counts) -> None:
    wait, synced, started = _FIRST_AFTER, 0, monotonic()
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(ending.wait(), wait)
        if ending.is_set():
            return
        wait, began, size = _POLL, monotonic(), db.size(PAGES)
        if size != synced and not may_end_soon(began - started, *counts()):
            cost = await _sync(db.crawl, config)
            wait, synced = _WAIT_PER_COST * (cost or monotonic() - began), size


async def _sync(crawl: CrawlDir, config: Config) -> float | None:
    """Return the CPU seconds that it took, or None if it failed. The run's last sync reports any error."""
    ours, theirs = socket.socketpair()
    with theirs:
        process = start_module(__name__, theirs, str(crawl.path))
    reader, writer = await asyncio.open_unix_connection(sock=ours)
    try:
        writer.write(frame(dict(config)))
        answer = (await reader.read()).decode()
        return float(answer)
    except (ValueError, ConnectionError) as error:
        logger.info("The index could not be updated during the crawl: %s", error)
        return None
    finally:
        writer.close()
        with process:
            process.kill()


def _exit_with_parent() -> None:
    """The parent never writes to our input, so reading ends when the parent does."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with socket.socket(fileno=int(sys.argv[1])) as channel, channel.makefile("rb") as received:
        try:
            [length] = LENGTH.unpack(received.read(LENGTH.size))
            config = msgspec.msgpack.decode(received.read(length))
            logging.disable()  # The run's last sync says it all again.
            if isinstance(indexer := build(config["INDEXER"], config), MidwayIndexer):
                indexer.sync_midway(CrawlDir(Path(sys.argv[2])))
            answer = str(process_time())
        except Exception as error:
            answer = str(error)
        with suppress(ConnectionError):
            channel.sendall(answer.encode(errors="replace"))


if __name__ == "__main__":
    main()
