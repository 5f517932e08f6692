"""How Scrapy is wired."""

#: Names the project to Scrapy and scrapyd.
BOT_NAME = "cobnut"

#: Where Scrapy finds spiders.
SPIDER_MODULES = ["crawler.spiders"]

#: Has our `scrapy crawl`, which reports errors and exits as `cobnut` does.
COMMANDS_MODULE = "crawler.commands.for_scrapy"

#: Lets a spider of your own run in this project as it would in any other.
ADDONS = {"crawler.spiders.ordinary.OrdinarySpiders": 0}

#: The fastest event loop.
ASYNCIO_EVENT_LOOP = "uvloop.Loop"

#: Takes requests from the frontier.
SCHEDULER = "crawler.frontier.scheduler.FrontierScheduler"

#: Has no slots or delays of its own, since the frontier owns politeness.
DOWNLOADER = "crawler.frontier.downloader.FrontierDownloader"

#: Your own item pipelines, as `{import path: priority}`. They see each page before it is stored.
ITEM_PIPELINES: dict[str, int | None] = {}

#: Writes the segments, after every other pipeline.
ITEM_PIPELINES_BASE = {"crawler.pipelines.SegmentPipeline": 10_000}

#: Your own spider middlewares, as `{import path: priority}`.
SPIDER_MIDDLEWARES: dict[str, int | None] = {}

#: None of Scrapy's are needed: links never become requests, and every status is recorded.
SPIDER_MIDDLEWARES_BASE: dict[str, int | None] = {}

#: Your own extensions, as `{import path: priority}`.
EXTENSIONS: dict[str, int | None] = {}

#: The built-in extensions. Scrapy's telnet console and remote control are left out, since they run code.
EXTENSIONS_BASE = {
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
    "crawler.cycle.progress.Progress": 0,
}

#: A feed adds to its file, as `-o` does, unless it says otherwise or `-O` names it.
FEED_MODE = "append"

#: Feed formats, as `{name: import path}`, over Scrapy's. Ours give well-formed XML, and CSV with no formulas.
FEED_EXPORTERS = {"xml": "crawler.dumps.feeds.XmlFeed", "csv": "crawler.dumps.feeds.CsvFeed"}

#: Off, since it runs code.
TELNETCONSOLE_ENABLED = False

#: Off, since it runs code.
REMOTE_CONTROL_ENABLED = False

#: A response gives one item at most, and Scrapy starts a task for each that it allows.
CONCURRENT_ITEMS = 1

#: Bytes of responses that may wait for a parser before fetching pauses.
RESPONSE_MAX_ACTIVE_SIZE = 32 * 2**20

#: Scrapy's check reads the source of each callback, and ours are sound.
WARN_ON_GENERATOR_RETURN_VALUE = False

#: The least level that is logged. `cobnut` takes WARNING unless you set it; DEBUG logs each page.
LOG_LEVEL = "INFO"

#: Keeps the text of pages out of the log.
LOG_FORMATTER = "crawler.spiders.logs.BriefLogFormatter"

#: Seconds between lines of progress, where stderr is no terminal. 0: no progress at all.
PROGRESS_INTERVAL = 5.0
