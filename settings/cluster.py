"""Crawling on several cores and machines."""

#: The processes that run the partitions of a step, and prepare documents. 0: one for each core, but no more
#: than one for each GB of memory. 1: everything runs in the command's own process.
TASK_PROCESSES = 0

#: The Dask scheduler whose workers run those tasks instead (`--dask`), as tcp://host:8786 or tls://host:8786.
DASK_ADDRESS = ""

#: The Redis through which a crawl shares its fetching with workers (`--redis`), as redis://host:port/db, or
#: rediss:// for TLS. The password is read from the environment variable COBNUT_REDIS_PASSWORD, unless the
#: address has one. Empty: the crawl runs on this machine only.
REDIS_URL = ""

#: Seconds for which Redis may be unavailable before a crawl or a worker gives up. Nothing is lost either way.
REDIS_PATIENCE = 300.0

#: Seconds without a heartbeat after which a worker counts as dead, and its URLs go to others. At least 1.
CLUSTER_LEASE = 20.0

#: Whether the coordinator fetches too, so that a crawl needs no worker. It always reads file: URLs itself.
CLUSTER_COORDINATOR_FETCHES = True

#: Where workers with no shared disk upload their parts, as s3://bucket/folder. Each machine takes the
#: endpoint and the keys from its own AWS_ environment variables. Empty: workers write to the crawl's folder.
CLUSTER_BUCKET = ""

#: Seconds that a worker waits for a crawl to begin before it exits. 0: no limit.
WORKER_WAIT = 0.0

#: scrapy-redis's way to name the server. It is used if `REDIS_URL` is not given.
REDIS_HOST = ""

#: The port of `REDIS_HOST`. 0: 6379.
REDIS_PORT = 0

#: The number of the database, if the address has none.
REDIS_DB = 0

#: More options of the connection: `password`, `username`, `db`, `ssl`, `ssl_...` and `socket_...`.
REDIS_PARAMS: dict[str, object] = {}

#: The encoding of the start URLs.
REDIS_ENCODING = "utf-8"

#: The list that feeds URLs to a running crawl. `%(name)s` is the spider's name, `site`.
REDIS_START_URLS_KEY = "%(name)s:start_urls"

#: The start URLs are a set, filled with SADD.
REDIS_START_URLS_AS_SET = False

#: The start URLs are a sorted set, filled with ZADD.
REDIS_START_URLS_AS_ZSET = False

#: Seconds that a crawl with nothing to fetch waits for start URLs. 0: until it is stopped. Not set: no wait.
MAX_IDLE_TIME_BEFORE_CLOSE: int | None = None

#: The list that scrapy-redis's `RedisPipeline` appends pages to. `%(spider)s` is `site` in every process.
REDIS_ITEMS_KEY = "%(spider)s:items"

#: The import path of a function that turns an item into text for `RedisPipeline`. Empty: JSON.
REDIS_ITEMS_SERIALIZER = ""

#: Whether `RedisPipeline` also sends the pages that need an access label.
REDIS_ITEMS_ALL_PAGES = False

#: The hash in which scrapy-redis's `RedisStatsCollector` adds up the counts of all processes.
STATS_KEY = "%(spider)s:stats"
