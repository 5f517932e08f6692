"""Choose which command-line settings a crawl remembers, and remove the secrets from their values."""

import re
from pathlib import Path
from typing import Any

from crawler.config import Config
from crawler.config.load import defaults, is_path
from settings import cluster, elasticsearch, engine

_FOR_ONE_RUN = {
    # Logging, feeds, and how the work is spread over processes and machines.
    *(vars(engine).keys() - {"ITEM_PIPELINES", "SPIDER_MIDDLEWARES"}),
    *vars(cluster),
    *(vars(elasticsearch).keys() - {"ELASTICSEARCH_SHARDS", "ELASTICSEARCH_HEALTH"}),
    *("CONCURRENT_REQUESTS", "FETCHER_PROCESSES", "PARSER_PROCESSES", "RENDER_CONCURRENCY"),
    *("FRONTIER_SIZE", "PART_MAX_AGE", "SQL_MEMORY", "LEVEL_TIME_LIMIT", "INDEXER", "SEARCH_DIR"),
    "PARTITION_SIZE",
    # These are stored separately.
    *("CONF_DIR", "CRAWL_ID", "URL_FILTER_FILE"),
    # These disable a safeguard or give more people access, so they must be given explicitly each time.
    *("INDEX_CONFIRM_DELETES", "INDEX_HOLD_SHARE", "INDEX_HOLD_COUNT"),
    *("WEB_LABELS", "WEB_OPERATORS", "WEB_TRUSTED_PROXIES", "WEB_ALLOWED_ORIGINS"),
}
#: Tables with user-defined keys, where any entry might be a credential.
_FREE_FORM = {"DEFAULT_REQUEST_HEADERS", "PLAYWRIGHT_LAUNCH_OPTIONS"}
SECRET_NAME = re.compile(r"pass|pwd|secret|token|key|auth|cookie|session|pin|otp|^env$", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"^((?:\w+://)?[^:/@]*):(?!//).*@")


def persistent_settings(given: Config) -> dict[str, Any]:
    """Return the settings to store. Those of other components may be secret, and are omitted."""
    known = defaults()
    kept = {name: value for name, value in given.items() if name in known and name not in _FOR_ONE_RUN}
    if re.search("[@?]", kept.get("INDEX_URL", "")):
        del kept["INDEX_URL"]
    return {name: _storable(name, value) for name, value in kept.items()}


def _storable(name: str, value: Any) -> Any:
    if name == "PROXY_URL":
        return _PASSWORD_IN_URL.sub(r"\1@", value)
    if name == "LOGINS":
        return {
            origin: {key: _without_secrets(item) for key, item in login.items()}
            for origin, login in value.items()
        }
    if name == "SEMANTIC_MODEL" and value and Path(value).is_dir():  # and not a name on the hub
        return str(Path(value).absolute())
    if name in _FREE_FORM:
        return _without_secrets(value)
    is_relative_to_cwd = is_path(name, value) and name != "TLS_CA_FILE"  # which is relative to conf/
    return str(Path(value).expanduser().absolute()) if is_relative_to_cwd else value


def _without_secrets(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: _without_secrets(item) for key, item in value.items() if not SECRET_NAME.search(key)}
