"""Fetch through the real middlewares and protocols, in the test's own process."""

import asyncio
from dataclasses import dataclass

import uvloop

from crawler.config.load import load_config
from crawler.fetch.standalone import Fetcher
from crawler.records import Content, Fetch, Task
from crawler.urls.parts import host_of
from crawler.urls.roots import root_of
from crawler.urls.rules import Rules


@dataclass
class Result:
    fetches: list[Fetch]
    content: Content | None

    def __getattr__(self, name):
        """The facts of the last fetch."""
        return getattr(self.fetches[-1], name)

    def story(self):
        return [("/" + fetch.url.split("/", 3)[3], fetch.outcome) for fetch in self.fetches]


class Session:
    """One run's worth of state: robots.txt, cookies and logins last until `close`."""

    def __init__(self, *seeds, rules=None, known=(), **settings):
        config = load_config(overrides={"DOWNLOAD_DELAY": 0, "RETRY_BACKOFF": 0.01} | settings)
        self.fetcher = Fetcher(rules or Rules(roots=tuple(map(root_of, seeds))), config, known)
        self._runner = asyncio.Runner(loop_factory=uvloop.new_event_loop)
        self.run = self._runner.run
        self.run(self.fetcher.__aenter__())

    def __call__(self, url, **facts):
        return self.run(self._fetch(url, **facts))

    def many(self, urls, at_once=8):
        turns = asyncio.Semaphore(at_once)

        async def one(url):
            async with turns:
                return await self._fetch(url)

        async def every():
            return await asyncio.gather(*map(one, urls))

        return self.run(every())

    def close(self):
        self.run(self.fetcher.__aexit__())
        self._runner.close()

    async def _fetch(self, url, depth=2, **facts):
        return Result(*await self.fetcher.fetch(Task(url, host_of(url), depth, **facts)))
