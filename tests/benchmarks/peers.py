"""The crawlers that we compare with, as their users would first write them. Neither builds an index.

Run as `python -m tests.benchmarks.peers scrapy|crawlee OUTPUT DEPTH SEED...`. The seeds have depth 1.
"""

import asyncio
import json
import logging
import sys
from pathlib import Path
from urllib.parse import urlsplit

AT_ONCE = 64


def page_of(url, selector):
    return {
        "url": url,
        "title": selector.css("title::text").get(),
        "text": " ".join(selector.css("body ::text").getall()),
    }


def plain_scrapy(output, depth, seeds):
    from scrapy import Spider
    from scrapy.crawler import CrawlerProcess
    from scrapy.http import HtmlResponse
    from scrapy.linkextractors import LinkExtractor

    class Plain(Spider):
        name = "plain"
        start_urls = seeds
        allowed_domains = tuple(urlsplit(seed).hostname for seed in seeds)  # also stops a meta refresh
        links = LinkExtractor(allow_domains=[urlsplit(seed).netloc for seed in seeds])

        def parse(self, response):
            if isinstance(response, HtmlResponse):
                yield page_of(response.url, response)
                yield from response.follow_all(self.links.extract_links(response))

    process = CrawlerProcess(
        {
            "FEEDS": {output: {"format": "jsonlines"}},
            "CONCURRENT_REQUESTS": AT_ONCE,
            "CONCURRENT_REQUESTS_PER_DOMAIN": AT_ONCE,
            "DEPTH_LIMIT": depth - 1,
            "LOG_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
        }
    )
    process.crawl(Plain)
    process.start()


async def crawlee(output, depth, seeds):
    from crawlee import ConcurrencySettings
    from crawlee.crawlers import ParselCrawler
    from crawlee.storage_clients import MemoryStorageClient

    crawler = ParselCrawler(
        concurrency_settings=ConcurrencySettings(desired_concurrency=AT_ONCE, max_concurrency=AT_ONCE),
        storage_client=MemoryStorageClient(),
        configure_logging=False,
        max_request_retries=0,
        max_crawl_depth=depth - 1,
    )
    logging.disable()
    with Path(output).open("w") as lines:

        @crawler.router.default_handler
        async def handle(context):
            if "html" in context.http_response.headers.get("content-type", ""):
                print(json.dumps(page_of(context.request.url, context.selector)), file=lines)
                await context.enqueue_links(strategy="same-origin")

        await crawler.run(seeds)


if __name__ == "__main__":
    peer, output, depth, *seeds = sys.argv[1:]
    if peer == "scrapy":
        plain_scrapy(output, int(depth), seeds)
    else:
        asyncio.run(crawlee(output, int(depth), seeds))
