"""Build a `Config`.

Later sources override earlier ones: defaults, installed plugins, `nutch-site.xml`, `cobnut.toml`, overrides.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawler.config import Config, Entry
from crawler.config.folder import find_in
from crawler.config.names import setting_name, without_effect
from crawler.config.nutch import HADOOP_PREFIXES, PROPERTIES, is_property, read_site_file, with_pairs_joined
from crawler.config.nutch_limits import LIMITS
from crawler.config.plugins import SCRAPY_COMPONENTS, enabled, installed_settings, load
from crawler.config.tomlfile import read_toml
from crawler.config.values import checked, defaults
from crawler.errors import InputError

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

__all__ = [
    "command_line_settings",
    "config_of",
    "defaults",
    "file_settings",
    "is_path",
    "load_config",
    "user_settings",
    "warn_once",
]

logger = logging.getLogger(__name__)

_COMMAND_LINE = "the command line"
_PATH_SUFFIXES = ("_FILE", "_DIR")


def load_config(conf: Path | None = None, overrides: Mapping[str, Any] | None = None) -> Config:
    """Return every setting. `conf` defaults to `./conf`, which need not exist."""
    return defaults() | user_settings(conf, overrides)


def user_settings(conf: Path | None = None, overrides: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Return `CONF_DIR` and the checked settings from the user and plugins. Tables include the defaults."""
    overrides = overrides or {}
    if conf is not None and conf.is_file():
        raise InputError(f"{conf} is a file. Name the folder that contains it, as in --conf {conf.parent}")
    if conf is not None and not conf.is_dir():
        raise InputError(f"There is no folder {conf}. `cobnut init --conf {conf}` makes one.")
    conf = conf or Path(overrides.get("CONF_DIR", defaults()["CONF_DIR"]))
    if not find_in(conf, "cobnut.toml") and Path("cobnut.toml").is_file():
        warn_once("./cobnut.toml is not read. Move it into conf/, or give `--conf .`")
    given = _merged([*installed_settings(), *file_settings(conf), *command_line_settings(overrides)])
    for message in without_effect(given):
        warn_once(message)
    return given | {"CONF_DIR": str(conf.absolute())}


def file_settings(conf: Path) -> list[tuple[str, Any]]:
    """Return the names and checked values in a conf folder's files. Tables are not merged with defaults."""
    return [
        (name, str(conf.absolute() / Path(value).expanduser()) if is_path(name, value) else value)
        for name, value in _settings_in(_entries_in(conf))
    ]


def command_line_settings(overrides: Mapping[str, Any], where: str = _COMMAND_LINE) -> list[tuple[str, Any]]:
    """Return the standard names and checked values of command-line settings, such as those of `-s`."""
    return list(_settings_in((name, value, where) for name, value in overrides.items()))


def config_of(scrapy_settings: "BaseSettings") -> Config:
    """Return a running crawler's settings as checked, plain values. Scrapy's own defaults are left out."""
    known = defaults()
    entries = []
    for name in map(str, scrapy_settings):
        priority = scrapy_settings.getpriority(name)
        value = _plain(scrapy_settings[name])
        if not priority or (name in known and value == known[name]):
            continue
        entries.append((name, value, "Scrapy's settings"))
    config = known | _merged([*installed_settings(), *_settings_in(entries)])
    for setting in SCRAPY_COMPONENTS:
        for path in enabled(setting, config):
            if path in scrapy_settings.getdict(setting):  # Skip components that were given as classes.
                load(path)  # Report a wrong path here, since Scrapy would print a traceback.
    return config


def _entries_in(conf: Path) -> Iterator[Entry]:
    if path := find_in(conf, "nutch-site.xml"):
        yield from read_site_file(path)
    if path := find_in(conf, "cobnut.toml"):
        yield from read_toml(path)


def _settings_in(entries: Iterable[Entry]) -> Iterator[tuple[str, Any]]:
    known = defaults()
    ignored = []
    for written, value, where in with_pairs_joined(entries):
        if meaning := PROPERTIES.get(written):
            yield meaning.setting, checked(meaning.setting, meaning.value_of(value), f"{where} ({written})")
        elif is_property(written, where) and written.upper() not in known:
            # A limit is not ignored: it is either harmless, or stops the crawl.
            if not written.startswith(HADOOP_PREFIXES) and written not in LIMITS:
                ignored.append(written)
        else:
            name = setting_name(written, where)
            yield name, checked(name, value, where) if name in known else value
    if ignored:
        warn_once(f"These Nutch properties are not supported and are ignored: {', '.join(ignored)}")


@cache
def warn_once(message: str) -> None:
    logger.warning("%s", message)


def _merged(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    known = defaults()
    merged: dict[str, Any] = {}
    for name, value in pairs:
        below = merged.get(name, known.get(name))
        merged[name] = below | value if isinstance(below, dict) and isinstance(value, dict) else value
    return merged


def is_path(name: str, value: Any) -> bool:
    return name.endswith(_PATH_SUFFIXES) and isinstance(value, str) and value != "" and "://" not in value


def _plain(value: Any) -> Any:
    """Convert Scrapy's nested settings to dicts, and classes to their import paths."""
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, type):
        return f"{value.__module__}.{value.__qualname__}"
    return str(value) if isinstance(value, Path) else value
