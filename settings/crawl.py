"""The crawl cycle."""

#: Identifies the crawl's documents in a shared index. Empty: generated in the first run and remembered.
CRAWL_ID = ""

#: The score of a seed whose line gives none.
SCORE_INJECTED = 1.0

#: The class that computes scores from the link graph, at the end of a crawl without topN.
SCORER = "crawler.steps.opic.Opic"

#: Seconds until a page is first fetched again. Not set: a day in `crawl`, and 30 days in the step commands.
FETCH_INTERVAL: int | None = None

#: The interval halves when a page has changed and grows by half when it has not.
FETCH_INTERVAL_ADAPTIVE = True

#: The shortest adaptive interval, in seconds: 12 hours, so that a nightly run sees every change.
FETCH_INTERVAL_MIN = 43_200

#: The longest adaptive interval, in seconds. Not set: a week in `crawl`, and 90 days in the step commands.
FETCH_INTERVAL_MAX: int | None = None

#: Fixed intervals, as `{regular expression: seconds}`. The first that matches a URL decides.
FETCH_INTERVALS: dict[str, int] = {}

#: How many runs in a row a URL with no stored content may fail before it counts as gone.
FETCH_MAX_RETRIES = 3

#: Follow the sitemaps that a seed's robots.txt names. If it names none, `crawl` tries /sitemap.xml.
SITEMAPS_ENABLED = True

#: Follow no link from one site to another, whatever the scope and the filter file allow.
IGNORE_EXTERNAL_LINKS = False

#: What a site is for `IGNORE_EXTERNAL_LINKS`: "byHost", or "byDomain" for a registered domain.
IGNORE_EXTERNAL_LINKS_MODE = "byHost"

#: Whether `IGNORE_EXTERNAL_LINKS` applies to redirects too.
IGNORE_EXTERNAL_REDIRECTS = True

#: Most URLs of one host in a fetchlist or a topN level. 0: no limit.
GENERATE_MAX_PER_HOST = 0

#: Most URLs of one registered domain in a fetchlist or a topN level. 0: no limit.
GENERATE_MAX_PER_DOMAIN = 0

#: Seconds after which the URLs of an unfetched fetchlist are due again: 7 days.
GENERATE_LEASE = 604_800

#: Seconds that one topN level, or one `fetch`, may take. URLs that it did not reach stay due. 0: no limit.
LEVEL_TIME_LIMIT = 0.0

#: Most URLs in the frontier at once. The rest wait on disk, which bounds memory.
FRONTIER_SIZE = 50_000

#: Processes that fetch, each for its own hosts. 0: one for two cores, up to 8, started as hosts need them;
#: but only one if you set `-threads`, a feed, a log file, a CLOSESPIDER limit or a component of your own.
FETCHER_PROCESSES = 0

#: Most seconds between commits of a segment part, and so the most fetching that a crash can lose.
PART_MAX_AGE = 5.0

#: Most links to one URL that the linkdb keeps when linkdbs are merged. 0: all.
MAX_INLINKS = 10_000

#: Megabytes that SQL steps (generate, updatedb, invertlinks, dedup) may use before they spill to disk.
SQL_MEMORY = 1024

#: About how many URLs one task of a step works on. A step with less work runs whole, in one process.
PARTITION_SIZE = 1_000_000

#: The class that updates the index at the end of `crawl`. Empty: crawl without indexing.
INDEXER = "indexer.extension.Indexer"
