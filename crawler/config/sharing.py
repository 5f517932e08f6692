"""What may be sent to a worker on another machine, and what the worker must have for itself."""

from crawler.config import Config

#: The settings that a worker takes from its coordinator. None names code, a file, a network or a secret.
SHARED_SETTINGS = frozenset(
    """
    AGENT_DESCRIPTION AGENT_EMAIL AGENT_NAME AGENT_URL USER_AGENT ROBOTSTXT_AGENTS ROBOTSTXT_OBEY
    DOWNLOAD_DELAY CRAWL_DELAY_MAX HOST_DOWN_INTERVAL RETRY_AFTER_MAX RETRY_BACKOFF RETRY_HTTP_CODES
    COOKIES_ENABLED DOWNLOAD_MAXSIZE DOWNLOAD_PATIENCE DOWNLOAD_TIMEOUT REDIRECT_MAX_TIMES SOFT_404_ENABLED
    RETRY_TIMES ARCHIVE_MAX_MB ARCHIVE_MAX_MEMBERS ARCHIVE_MAX_NESTING DEFAULT_LANGUAGE
    PARSER_MAX_LINKS PARSER_MAX_NESTING PARSER_MAX_TAGS PARSER_TIMEOUT OCR_LANGUAGES
    URL_ACTIONS_EXEMPT URL_DROP_PARAMETERS URL_MAX_LENGTH SITE_RULES SITEMAPS_ENABLED
    RENDER_TIMEOUT PART_MAX_AGE CLUSTER_LEASE
    """.split()  # noqa: SIM905
)
SHARED_HEADERS = ("accept", "accept-language")

# Never sent, but a worker that lacks one of the coordinator's entries gets different results.
_SAME_ENTRIES = ("PARSERS", "DOWNLOAD_HANDLERS", "URL_NORMALIZERS")
_SAME_KEYS = (
    *("URL_FILTERS", "ITEM_PIPELINES", "SPIDER_MIDDLEWARES", "DOWNLOADER_MIDDLEWARES", "PARSER_COMMANDS"),
    *("LOGINS", "TLS_CLIENT_CERTIFICATES", "HOST_ADDRESSES", "ALLOWED_NETWORKS", "RENDER_URLS"),
)


def required_plugins(config: Config) -> set[str]:
    """Name the plugins, logins and other local setup that fetching workers must share. No secrets."""
    found = setting_entries(config, *_SAME_ENTRIES) | setting_keys(config, *_SAME_KEYS)
    headers = {name.lower() for name in config["DEFAULT_REQUEST_HEADERS"]}.difference(SHARED_HEADERS)
    found |= {f"DEFAULT_REQUEST_HEADERS[{name}]" for name in headers}
    if not config["DOWNLOAD_VERIFY_CERTIFICATES"]:
        found.add("DOWNLOAD_VERIFY_CERTIFICATES=false")
    return found


def setting_entries(config: Config, *names: str) -> set[str]:
    return {f"{name}[{key}]={value}" for name in names for key, value in config[name].items()}


def setting_keys(config: Config, *names: str) -> set[str]:
    """Name the entries of these tables or lists, and mark those that are turned off."""
    found = set()
    for name in names:
        is_table = isinstance(entries := config[name], dict)
        found |= {f"{name}[{key}]{'=None' if is_table and entries[key] is None else ''}" for key in entries}
    return found
