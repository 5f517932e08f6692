"""The `sitemap` step: fetch sitemaps into a segment of their own, and apply it to the crawldb."""

import asyncio
import shutil
from collections import defaultdict
from collections.abc import Iterable
from contextlib import AsyncExitStack
from pathlib import Path
from zlib import crc32

from crawler.config import Config
from crawler.fetch.items import records_of
from crawler.fetch.standalone import Fetcher
from crawler.parsers.pool import ParserPool
from crawler.records import Outcome, Record, Task
from crawler.seeds.reader import read_batches
from crawler.steps import Warn
from crawler.steps.apply_settings import apply_settings, changing_crawldb, starting_crawldb
from crawler.steps.inject import add_seeds
from crawler.steps.invertlinks import run_invertlinks
from crawler.steps.parse import attach_parse
from crawler.steps.seed_lists import load_seeds
from crawler.steps.updatedb import updatedb
from crawler.store.crawldb import CrawlDb
from crawler.store.hostdb import read_origins
from crawler.store.part_writer import PartWriter
from crawler.store.removals import read_removals
from crawler.store.segment import Segment, SegmentManifest
from crawler.store.sql import connect, temp_table_from_lists, value
from crawler.urls.normalize import Normalizer
from crawler.urls.parts import host_of
from crawler.urls.policy import UrlPolicy
from crawler.urls.rules import choose_rules

#: How many redirects and sitemap indexes in a row are followed. The rest stay due for `generate`.
_MAX_ROUNDS = 10
_COUNT_PAGES = "SELECT count(*) FROM url_states WHERE NOT is_sitemap"


def run_sitemap(
    path: Path, listed: str | None, hostdb: Path | None, config: Config, warn: Warn, *, threads: int
) -> tuple[int, int]:
    """Return how many sitemaps were read and how many URLs are new. `listed` is read like seeds."""
    with connect(config) as sql:
        origins = read_origins(hostdb, sql) if hostdb else []
        rules, given = choose_rules(CrawlDb(path, sql, create=True).manifest.rules, config=config), []
        if listed:
            batches = read_batches([listed], Normalizer.from_settings(config))
            seeds, rules = load_seeds(sql, batches, rules, config, warn)
            given = [url for (url,) in sql.execute(f"SELECT url FROM {seeds}").fetchall()]
        with starting_crawldb(path, sql, config) as db:
            apply_settings(db, config, rules)

    draft = Segment.draft(db.crawl.segments, SegmentManifest(rules=rules, crawl=db.manifest.id))
    try:
        reader = _SitemapReader(db, draft, config, warn)
        asyncio.run(reader.read_all(given, origins, threads))
        if not draft.parts():
            return 0, 0
        segment = draft.publish(draft.next_name())
    finally:
        shutil.rmtree(draft.path, ignore_errors=True)

    with changing_crawldb(path, config) as db:
        before = value(db.sql, _COUNT_PAGES)
        roots = temp_table_from_lists(db.sql, "root_sitemaps", {"url": "VARCHAR"}, sorted(reader.roots))
        add_seeds(db, f"(SELECT url, true AS is_sitemap, NULL AS seed_score FROM {roots})", config)
        updatedb(db, segment, config)
        added = value(db.sql, _COUNT_PAGES) - before
    # Nutch's scripts invert only the segments that they generate.
    run_invertlinks(db.crawl.linkdb, [segment], config, warn)
    return reader.count, max(added, 0)


class _SitemapReader:
    def __init__(self, db: CrawlDb, segment: Segment, config: Config, warn: Warn) -> None:
        self._rules, self._segment, self._config, self._warn = db.manifest.rules, segment, config, warn
        self._policy, self._removals = UrlPolicy(self._rules, config), read_removals(db.crawl)
        self._writer, self._parsers = PartWriter(segment.path), ParserPool(config)
        self._seen: set[str] = set()
        self._queue: list[Task] = []
        #: The sitemaps that the user or a robots.txt named, or that were found at /sitemap.xml.
        self.roots: set[str] = set()
        self.count = 0

    async def read_all(self, given: list[str], origins: list[str], threads: int) -> None:
        self.roots.update(given)
        self._enqueue(given)
        guesses = set(self._enqueue(f"{origin}/sitemap.xml" for origin in origins))
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._parsers.close)
            self._parsers.start()
            fetchers: dict[int, Fetcher] = {}
            for _ in range(_MAX_ROUNDS):
                # A host always has the same fetcher, which keeps its delay and its robots.txt.
                shares = defaultdict(list)
                for task in self._queue:
                    shares[crc32(task.host.encode()) % threads].append(task)
                self._queue = []
                for number in shares.keys() - fetchers.keys():
                    fetchers[number] = await stack.enter_async_context(Fetcher(self._rules, self._config))
                await asyncio.gather(
                    *(self._read(fetchers[n], tasks, guesses) for n, tasks in shares.items())
                )
        self._commit()

    async def _read(self, fetcher: Fetcher, tasks: list[Task], guesses: set[str]) -> None:
        for task in tasks:
            fetches, content = await fetcher.fetch(task)
            records = records_of(task, fetches)
            last = records[-1]
            last.content = content
            if content:
                attach_parse(last, await self._parsers.parse(content))
            named, fetches[0].sitemaps = fetches[0].sitemaps, []
            is_sitemap = bool(last.parse and last.parse.is_sitemap)
            if task.url in guesses:
                # Asking for /sitemap.xml has also read the site's robots.txt.
                self.roots.update(self._enqueue(self._allowed(task.url, named)))
                if not is_sitemap and task.url not in named:
                    continue
                self.roots.add(task.url)
            self._store(records)

    def _store(self, records: list[Record]) -> None:
        fetch, parse = records[-1].fetch, records[-1].parse
        if parse and parse.targets + parse.sitemaps:
            self.count += 1
            self._enqueue(self._allowed(fetch.url, parse.sitemaps))
        elif fetch.redirect and self._policy.external_links.allows(
            fetch.url, fetch.redirect, is_redirect=True
        ):
            self._enqueue([fetch.redirect], hops=fetch.hops + 1)
        else:
            reason = fetch.reason if fetch.outcome is not Outcome.SUCCESS else parse and parse.problem
            self._warn(f"The sitemap {fetch.url} gave no URLs{f': {reason}' if reason else ''}.")
        for record in records:
            self._writer.add(record)
        if self._writer.is_full:
            self._commit()

    def _allowed(self, source: str, targets: list[str]) -> list[str]:
        return [target for target in targets if self._policy.external_links.allows(source, target)]

    def _enqueue(self, urls: Iterable[str], hops: int = 0) -> list[str]:
        """Return the URLs that were queued."""
        new = [url for url in dict.fromkeys(urls) if url not in self._seen]
        new = [url for url in new if self._policy.accepts(url) and not self._removals.covering(url)]
        self._seen.update(new)
        self._queue += (Task(url, host_of(url), hops=hops) for url in new)
        return new

    def _commit(self) -> None:
        if len(self._writer):
            self._writer.commit()
            self._writer = PartWriter(self._segment.path)
