"""What a coordinator tells its Dask workers, and the fingerprints that they compare. No secrets."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata, resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, Self

from crawler.config import Config
from crawler.config.persistent import SECRET_NAME
from crawler.config.plugins import enabled, load
from crawler.config.scrapy_settings import SCRAPY_NAMES
from crawler.config.sharing import SHARED_SETTINGS, setting_entries
from crawler.config.values import defaults
from crawler.tasks.probes import Probe
from settings import crawl, elasticsearch, index, recrawl, search, urls

#: The key in a config for what `with_checked_workers` was given.
CHECKS = "DASK_CHECKS"
#: The environment variables with which a process logs in to an index.
INDEX_LOGIN = ("ELASTICSEARCH_API_KEY", "ELASTICSEARCH_USERNAME", "ELASTICSEARCH_PASSWORD")
#: The chains of plugins that tasks run.
CHAINS = ("URL_NORMALIZERS", "URL_FILTERS", "INDEXING_FILTERS")
#: The settings that tasks take from the coordinator. The others are each worker's own.
SENT_SETTINGS = SHARED_SETTINGS | {
    *(
        name
        for it in (crawl, elasticsearch, index, recrawl, search, urls)
        for name in vars(it)
        if name.isupper()
    ),
    *("DOWNLOAD_HANDLERS", "RENDER_URLS", "LOGINS", "TLS_CLIENT_CERTIFICATES"),
}

_PACKAGES = ("crawler", "indexer", "settings")
_RULE_FILE = re.compile(r"(regex-normalize\.xml|(crawl|regex)-urlfilter\.txt|crawl-urltype-.+\.txt)(\.txt)?")


@dataclass(frozen=True, slots=True)
class Setup:
    settings: dict[str, Any]
    fingerprints: dict[str, str]
    probes: tuple[Probe, ...]
    needs_index_login: bool
    working_folder: Path

    @classmethod
    def of(cls, config: Config, probes: tuple[Probe, ...]) -> Self:
        indexes = config.get(CHECKS, {}).get("indexes") and config["INDEX_URL"]
        needs_login = bool(indexes) and has_index_login()
        return cls(_sent(config), fingerprints(config), probes, needs_login, Path.cwd())


def has_index_login() -> bool:
    return any(map(os.environ.get, INDEX_LOGIN))


def _sent(config: Config) -> dict[str, Any]:
    sent = {name: config[name] for name in SENT_SETTINGS}
    # Steps need to know only which sites have a login, and their access labels.
    sent["LOGINS"] = {origin: {"label": it.get("label")} for origin, it in config["LOGINS"].items()}
    sent["TLS_CLIENT_CERTIFICATES"] = dict.fromkeys(config["TLS_CLIENT_CERTIFICATES"], "")
    # Such an address may contain a password. A task that opens it gets an error, not the embedded index.
    if re.search("[@?#]", sent["INDEX_URL"]):
        sent["INDEX_URL"] = f"{sent['INDEX_URL'].partition(':')[0]}://@"
    for name in ("CONF_DIR", "URL_FILTER_FILE", "URL_REWRITE_FILE"):
        sent[name] = sent[name] and str(Path(sent[name]).absolute())
    return sent


@cache
def release() -> tuple[str, str]:
    """Return Cobnut's version, which is empty if it is not installed as a package, and its code's digest."""
    version = ""
    with suppress(metadata.PackageNotFoundError):
        version = metadata.version("cobnut")
    return version, _digest(b"".join(code for it in _PACKAGES for code in _sources(resources.files(it))))


def _sources(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.endswith(".py"):
            yield entry.read_bytes()
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _sources(entry)


def fingerprints(config: Config) -> dict[str, str]:
    """Name each plugin, rule file and plugin setting that affects results, with a digest of its content."""
    found = dict.fromkeys(setting_entries(config, *CHAINS), "")
    conf = Path(config["CONF_DIR"])
    for file in conf.iterdir() if conf.is_dir() else ():
        if name := _RULE_FILE.fullmatch(file.name.lower()):
            found[f"the rule file {name[1]}"] = _digest_of_file(file)
    if config["URL_REWRITE_FILE"] and Path(config["URL_REWRITE_FILE"]).is_file():
        found["the rule file regex-normalize.xml"] = _digest_of_file(Path(config["URL_REWRITE_FILE"]))
    paths = [config["SCORER"], *(path for chain in CHAINS for path in enabled(chain, config))]
    if plugins := [path for path in paths if path and path.partition(".")[0] not in _PACKAGES]:
        found |= {f"the plugin {path}": _digest_of_plugin(path) for path in plugins}
        known = {*defaults(), *SCRAPY_NAMES, CHECKS}
        for setting in config.keys() - known:
            if not setting.startswith("PLAYWRIGHT_"):
                found[f"the setting {setting}"] = _digest_of_setting(setting, repr(config[setting]))
    return found


def _digest_of_plugin(path: str) -> str:
    file = Path(getattr(sys.modules[load(path).__module__], "__file__", None) or "")
    return _digest_of_file(file) if file.is_file() else ""


def _digest_of_setting(name: str, value: str) -> str:
    """Secrets may differ between machines. The digest is too short to reveal one with an odd name."""
    return "" if SECRET_NAME.search(name) or "@" in value else _digest(value.encode())[:4]


def _digest_of_file(file: Path) -> str:
    return _digest(file.read_bytes().replace(b"\r\n", b"\n"))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
