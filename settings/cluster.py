"""Many machines."""

#: The Redis through which a crawl shares its fetching with workers (`--redis`). Empty: one process does it.
REDIS_URL = ""
