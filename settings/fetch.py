"""Fetching."""

#: Least seconds between the end of one response from a host and the next request to it (`-delay`).
DOWNLOAD_DELAY = 1.0

#: Requests at once to one host, when it has no delay (`--per-host`). With a delay it is always one.
CONCURRENT_REQUESTS_PER_DOMAIN = 8

#: Requests at once over all hosts (`-threads`).
CONCURRENT_REQUESTS = 128
