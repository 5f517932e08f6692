"""CPU time of fetching a page with all our middlewares, beside a bare aiohttp request and an MD5."""

import asyncio
import time
from argparse import ArgumentParser
from hashlib import md5
from pathlib import Path

import aiohttp
import uvloop

from crawler.config.load import load_config
from crawler.fetch.standalone import Fetcher
from crawler.records import Outcome, Task
from crawler.urls.parts import host_of
from crawler.urls.rules import Rules
from tests.benchmarks.manuals import MAIN, QUICK, folder_of, serving

AT_ONCE = 16


async def milliseconds(fetch, urls):
    waiting = iter(urls)

    async def work():
        for url in waiting:
            await fetch(url)

    start = time.process_time()
    await asyncio.gather(*(work() for _ in range(AT_ONCE)))
    return (time.process_time() - start) / len(urls) * 1000


async def bare(urls):
    async def fetch(url):
        async with session.get(url) as response:
            md5(await response.read()).hexdigest()

    async with aiohttp.ClientSession() as session:
        return await milliseconds(fetch, urls)


async def ours(homes, urls):
    lost = []

    async def fetch(url):
        fetches, _ = await fetcher.fetch(Task(url, host_of(url), depth=2))
        lost.extend(fetch for fetch in fetches if fetch.outcome is Outcome.NOT_FOUND)

    async with Fetcher(Rules(roots=tuple(homes)), load_config(overrides={"DOWNLOAD_DELAY": 0})) as fetcher:
        return await milliseconds(fetch, urls), len(lost)


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--pages", type=int, help="at most this many of each manual")
    args = parser.parse_args()
    names = QUICK if args.quick else MAIN
    with serving(names) as homes:
        urls = [
            home + path.relative_to(folder).as_posix()
            for home, folder in zip(homes, map(folder_of, names), strict=True)
            for path in sorted(filter(Path.is_file, folder.rglob("*.html")))[: args.pages]
        ]
        floor, (cost, lost) = uvloop.run(bare(urls)), uvloop.run(ours(homes, urls))
    print(f"{len(urls):,} pages, {lost} of them taken for missing")
    print(f"aiohttp and MD5  {floor:.3f} ms a page")
    print(f"Cobnut           {cost:.3f} ms a page, {cost / floor:.2f} times that")


if __name__ == "__main__":
    main()
