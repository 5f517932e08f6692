"""Follow a crawl as it runs."""

import time
from collections.abc import Iterator
from pathlib import Path

from indexer.sync.source import version_of

_POLL_SECONDS = 0.5


def commits(crawldb: Path, linkdb: Path) -> Iterator[None]:
    """Yield once the crawldb exists, and then whenever either database has changed. It never ends."""
    seen = None
    while True:
        started = time.monotonic()
        versions = version_of(crawldb), version_of(linkdb)
        if versions[0] and versions != seen:
            seen = versions
            yield
        # Resting as long as the work took leaves a large crawl at least half of the machine.
        time.sleep(max(_POLL_SECONDS, time.monotonic() - started))
