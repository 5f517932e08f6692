"""A worker on scrapy-redis as it ships: `python -m tests.benchmarks.stock_redis REDIS THREADS OUTPUT`."""

import os
import sys

from scrapy import Request, Spider, signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import DontCloseSpider


class Stock(Spider):
    """It begins when its input closes, queues the URLs that it read there, and runs until it is stopped."""

    name = "stock"

    async def start(self):
        self.crawler.signals.connect(self.stay, signals.spider_idle)
        print("ready", flush=True)
        for url in sys.stdin:
            self.crawler.engine.crawl(Request(url.strip()))
        return
        yield

    def stay(self):
        raise DontCloseSpider

    def parse(self, response):
        response.css("title::text").get()
        os.write(self.output, f"{response.url}\n".encode())


if __name__ == "__main__":
    redis, threads, output = sys.argv[1:]
    settings = {
        "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
        "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter",
        "SCHEDULER_PERSIST": True,
        "REDIS_URL": redis,
        "CONCURRENT_REQUESTS": int(threads),
        "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
        "DOWNLOAD_DELAY": 0,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "LOG_LEVEL": "ERROR",
    }
    process = AsyncCrawlerProcess(settings)
    process.crawl(Stock, output=os.open(output, os.O_WRONLY | os.O_APPEND))
    process.start()
