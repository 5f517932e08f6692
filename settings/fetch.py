"""Fetching."""

#: Least seconds between the end of one response from a host and the next request to it (`-delay`).
DOWNLOAD_DELAY = 1.0

#: Requests at once to one host, when it has no delay (`--per-host`). With a delay it is always one.
CONCURRENT_REQUESTS_PER_DOMAIN = 8

#: Requests at once over all hosts (`-threads`).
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

#: Whether to read robots.txt and keep to it. Turn it off only for sites of your own.
ROBOTSTXT_OBEY = True

#: Further names to look for in robots.txt, in order, when it has no group for AGENT_NAME.
ROBOTSTXT_AGENTS: list[str] = []

#: Most seconds of Crawl-delay to wait. A host that asks for more is deferred, never asked sooner.
CRAWL_DELAY_MAX = 60.0

#: Whether to keep the cookies that a site sets, for the length of a run, and send them back to it.
COOKIES_ENABLED = True

#: Most bytes of a body, after decompression; 0 for no limit. A larger file is findable by name only.
DOWNLOAD_MAXSIZE = 64 * 1024 * 1024

#: Most seconds for one request, from connecting to the last byte.
DOWNLOAD_TIMEOUT = 180.0

#: Seconds that a server gets to begin its answer. Each 16 kB that it sends earns it one more,
#: so a large file on a slow line arrives, and a response that drips does not hold the host for long.
DOWNLOAD_PATIENCE = 20.0

#: Further tries after a broken connection or a status in RETRY_HTTP_CODES. A time-out gets at most one.
RETRY_TIMES = 2

#: Statuses that are worth another try.
RETRY_HTTP_CODES = [408, 429, 500, 502, 503, 504, 522, 524]

#: Seconds to leave a host alone after a 429, a 503 or a failed robots.txt. It doubles with each try.
RETRY_BACKOFF = 1.0

#: Most seconds of Retry-After to wait for. A host that asks for more is deferred until then.
RETRY_AFTER_MAX = 120.0

#: Seconds for which the URLs of a host that is down are deferred without a request.
HOST_DOWN_INTERVAL = 300.0

#: Most redirects to follow within one fetch.
REDIRECT_MAX_TIMES = 10

#: Whether to recognise error pages that are sent with status 200.
SOFT_404_ENABLED = True

#: Networks that may be reached besides public addresses and the seeds' own, such as ["10.0.0.0/8"].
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

#: Regular expressions for the URLs to render in Chromium. Needs the extra `cobnut[render]`.
RENDER_URLS: list[str] = []

#: Most seconds to wait for a page's scripts to stop loading things. What is there by then is kept.
RENDER_TIMEOUT = 20.0

#: Pages in the browser at once. Each takes some 100 MB.
RENDER_CONCURRENCY = 4

#: Options for Playwright's `launch`, such as `executable_path`, over the ones that we choose.
PLAYWRIGHT_LAUNCH_OPTIONS: dict[str, object] = {}

#: Your own downloader middlewares, as import path -> priority.
DOWNLOADER_MIDDLEWARES: dict[str, int | None] = {}

#: The built-in downloader middlewares. They take the place of Scrapy's.
DOWNLOADER_MIDDLEWARES_BASE = {
    "crawler.fetch.policy.PolicyMiddleware": 50,
    "crawler.fetch.robots.RobotsMiddleware": 100,
    "crawler.fetch.soft404.Soft404Middleware": 200,
    "crawler.fetch.conditional.ConditionalMiddleware": 300,
    "crawler.fetch.redirects.RedirectMiddleware": 600,
    "crawler.fetch.optional.RenderMiddleware": 620,
    "crawler.fetch.optional.LoginMiddleware": 650,
    "crawler.fetch.retry.RetryMiddleware": 700,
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
