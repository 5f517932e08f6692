"""Fetching."""

#: Minimum seconds between the end of one response from a host and the next request to it (`-delay`).
#: Not set: 1 for a public host. A host at a private address gets a pause as long as its last response took.
DOWNLOAD_DELAY: float | None = None

#: Concurrent requests to one host that has no delay (`--per-host`). With a delay it is always one.
CONCURRENT_REQUESTS_PER_DOMAIN = 8

#: Concurrent requests over all hosts (`-threads`).
CONCURRENT_REQUESTS = 128

#: The crawler's name, in the User-Agent header and for robots.txt and X-Robots-Tag.
AGENT_NAME = "Cobnut"

#: A few words on what you crawl for, shown to site owners in the User-Agent header.
AGENT_DESCRIPTION = ""

#: A page that tells site owners about your crawler, shown in the User-Agent header.
AGENT_URL = ""

#: Where site owners can write to you, shown in the User-Agent header.
AGENT_EMAIL = ""

#: The whole User-Agent header, in place of the one built from the AGENT_ settings.
USER_AGENT = ""

#: Headers for every request, unless the request has its own. Credentials are refused: put them in LOGINS.
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}

#: Whether to obey robots.txt. Turn it off only for your own sites.
ROBOTSTXT_OBEY = True

#: Further names to look for in robots.txt, in order, when it has no group for AGENT_NAME.
ROBOTSTXT_AGENTS: list[str] = []

#: The longest Crawl-delay that is accepted, in seconds. The URLs of a host that asks for more are deferred.
CRAWL_DELAY_MAX = 60.0

#: Whether to keep the cookies that a site sets, for the length of a run, and send them back to it.
COOKIES_ENABLED = True

#: Maximum bytes of a body, after decompression; 0 for no limit. Only the name of a larger file is indexed.
DOWNLOAD_MAXSIZE = 64 * 1024 * 1024

#: Maximum seconds for one request, from connecting to the last byte.
DOWNLOAD_TIMEOUT = 180.0

#: Seconds that a server has to start its response. Each 16 kB received adds one second, so a large file
#: on a slow connection completes, while a response that trickles in times out early.
DOWNLOAD_PATIENCE = 20.0

#: Retries after a broken connection or a status in RETRY_HTTP_CODES. A timeout is retried at most once.
RETRY_TIMES = 2

#: HTTP statuses that are retried.
RETRY_HTTP_CODES = [408, 429, 500, 502, 503, 504, 522, 524]

#: Seconds to pause a host after a 429, a 503 or a failed robots.txt. It doubles with each retry.
RETRY_BACKOFF = 1.0

#: The longest Retry-After to wait for, in seconds. If a host asks for more, its URLs are deferred.
RETRY_AFTER_MAX = 120.0

#: Seconds for which the URLs of a host that is down are deferred without a request.
HOST_DOWN_INTERVAL = 300.0

#: Maximum redirects to follow within one fetch.
REDIRECT_MAX_TIMES = 10

#: Whether to recognise error pages that are sent with status 200.
SOFT_404_ENABLED = True

#: Networks that may be crawled besides public addresses and those of the seeds, such as ["10.0.0.0/8"].
ALLOWED_NETWORKS: list[str] = []

#: Host name -> IP address, looked up before DNS, as in /etc/hosts. The address guard still applies.
HOST_ADDRESSES: dict[str, str] = {}

#: Whether a server's TLS certificate must be valid. For a private CA, set TLS_CA_FILE instead.
DOWNLOAD_VERIFY_CERTIFICATES = True

#: A PEM file of certificate authorities to trust besides the system's. Relative to the conf folder.
TLS_CA_FILE = ""

#: Origin -> PEM file with a client certificate and its key. The key's passphrase, if it has one,
#: is read from the environment variable COBNUT_TLS_PASSPHRASE. Relative to the conf folder.
TLS_CLIENT_CERTIFICATES: dict[str, str] = {}

#: An HTTP proxy, as http://[user@]host:port. The password is read from the environment variable
#: COBNUT_PROXY_PASSWORD. The variables http_proxy and https_proxy are never used.
PROXY_URL = ""

#: Hosts, with their subdomains, to reach without the proxy.
PROXY_BYPASS: list[str] = []

#: Origin -> how to log in there. See docs/logins.md.
LOGINS: dict[str, dict[str, object]] = {}

#: Regular expressions for the URLs to render in Chromium. Needs the extra `render`.
RENDER_URLS: list[str] = []

#: Maximum seconds to wait for a page's scripts to finish loading. The page is then kept as it is.
RENDER_TIMEOUT = 20.0

#: Pages open in the browser at once. Each takes about 100 MB.
RENDER_CONCURRENCY = 4

#: Options for Playwright's `launch`, such as `executable_path`. They override our defaults.
PLAYWRIGHT_LAUNCH_OPTIONS: dict[str, object] = {}

#: Your own downloader middlewares, as import path -> priority.
DOWNLOADER_MIDDLEWARES: dict[str, int | None] = {}

#: The built-in downloader middlewares, which replace Scrapy's.
DOWNLOADER_MIDDLEWARES_BASE = {
    "crawler.fetch.policy.PolicyMiddleware": 50,
    "crawler.fetch.robots.RobotsMiddleware": 100,
    "crawler.fetch.sitemap_probe.SitemapProbeMiddleware": 150,
    "crawler.fetch.soft404.Soft404Middleware": 200,
    "crawler.fetch.conditional.ConditionalMiddleware": 300,
    "crawler.fetch.redirects.RedirectMiddleware": 600,
    "crawler.fetch.optional.RenderMiddleware": 620,
    "crawler.fetch.optional.LoginMiddleware": 650,
    "crawler.fetch.retry.RetryMiddleware": 700,
    "crawler.fetch.delay.DelayMiddleware": 950,
}

#: Protocols: URL scheme -> import path of a Scrapy download handler.
DOWNLOAD_HANDLERS: dict[str, str | None] = {
    "http": "crawler.fetch.protocols.http.HttpHandler",
    "https": "crawler.fetch.protocols.http.HttpHandler",
    "file": "crawler.fetch.protocols.file.FileHandler",
    "ftp": "crawler.fetch.protocols.ftp.FtpHandler",
    "ftps": None,
}

#: Scrapy's own handlers are left out, since they have no address guard.
DOWNLOAD_HANDLERS_BASE: dict[str, str] = {}
