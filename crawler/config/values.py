"""Check a setting's type and range. The type comes from its annotation, or else from its default."""

import json
import logging
import math
import re
import sys
from collections.abc import Mapping
from functools import cache
from typing import Any, get_args, get_origin

import settings
from crawler.errors import InputError

#: Settings that must be above 0, since 0 would stop all work. Other numbers must not be negative.
POSITIVE = frozenset(
    {
        "CONCURRENT_REQUESTS",
        "CONCURRENT_REQUESTS_PER_DOMAIN",
        "URL_MAX_LENGTH",
        "FRONTIER_SIZE",
        "PART_MAX_AGE",
        "SQL_MEMORY",
        "PARTITION_SIZE",
        "ELASTICSEARCH_TIMEOUT",
        "ELASTICSEARCH_SHARDS",
        "ELASTICSEARCH_BULK_THREADS",
        "WEB_MAX_HITS",
        "DOWNLOAD_TIMEOUT",
        "DOWNLOAD_PATIENCE",
        "PARSER_TIMEOUT",
        "PARSER_MEMORY_MB",
        "PARSER_MAX_LINKS",
        "PARSER_MAX_NESTING",
        "PARSER_MAX_TAGS",
        "SEARCH_MAX_QUERY_LENGTH",
        "SEARCH_MAX_DEPTH",
        "SEARCH_SNIPPET_LENGTH",
    }
)

_CHOICES = {"DEDUP_GROUP": ("none", "host", "domain"), "IGNORE_EXTERNAL_LINKS_MODE": ("byHost", "byDomain")}
_LARGEST = 2**53
# A comma that is escaped or in brackets belongs to a regular expression, as in `[0-9]{1,3}`.
_LIST_ITEM = re.compile(r"(?:\\.|\[[^][]*\]|\{[^{}]*\}|\([^()]*\)|[^,])+")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_IN_WORDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number, such as 0.5",
    int | None: "a whole number",
    float | None: "a number, such as 0.5",
    str: "text in quotes",
}


def defaults() -> dict[str, Any]:
    return {name: value for name, value in vars(settings).items() if name.isupper()}


def checked(name: str, value: Any, where: str) -> Any:
    """Convert the value to its setting's type, parsing a string from `-s`. Raises `InputError`."""
    import msgspec

    kind = _type_of(name)
    if name == "LOG_LEVEL" and (value := str(value).upper()) not in logging.getLevelNamesMapping():
        raise InputError(f"{where}: {name} must be one of DEBUG, INFO, WARNING, ERROR and CRITICAL.")
    if name in _CHOICES:
        return _choice(name, value, where)
    if isinstance(value, str):
        value = _from_text(value, kind)
    if name == "SITE_RULES":
        from crawler.config.site_rules import checked_rules

        return checked_rules(value, where)
    if isinstance(value, Mapping) and kind in (dict[str, int | None], dict[str, str | None]):
        # TOML has no null, so `false` disables a component.
        value = {key: None if item is False else item for key, item in value.items()}
    try:
        value = msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        # The message omits the value, which may be a secret.
        if kind in _IN_WORDS:
            raise InputError(f"{where}: {name} must be {_IN_WORDS[kind]}.") from error
        shape = {dict: "a table (JSON after -s)", list: "a list"}.get(get_origin(kind), "another value")
        # TOML reads `my.Filter = 1` as a nested table.
        cause = "Put a name that has dots in quotes" if "got `object` - at" in str(error) else error
        raise InputError(f"{where}: {name} must be {shape}. {cause}.") from error
    if type(value) in (int, float):
        _check_range(name, value, where)
    return value


def _choice(name: str, value: Any, where: str) -> str:
    for choice in _CHOICES[name]:
        if choice.lower() == str(value).strip().lower():
            return choice
    raise InputError(f"{where}: {name} must be {' or '.join(_CHOICES[name])}.")


def _check_range(name: str, value: float, where: str) -> None:
    if not abs(value) < _LARGEST or math.isnan(value):
        raise InputError(f"{where}: {name} is out of range.")
    if name.endswith("_SHARE") and value > 1:
        raise InputError(f"{where}: {name} is a share from 0 to 1, such as 0.2, not {value:g}.")
    if name in POSITIVE and value <= 0:
        raise InputError(f"{where}: {name} must be more than 0, not {value}.")
    if value < 0 <= (getattr(settings, name) or 0):
        raise InputError(f"{where}: {name} must be 0 or more, not {value}.")


def _from_text(text: str, kind: Any) -> Any:
    if kind is str or (get_origin(kind) not in (list, dict) and str in get_args(kind)):
        return text
    word = text.strip()
    if kind is bool:
        return _TRUTH.get(word.lower(), word)
    if get_origin(kind) is list and not word.startswith("["):
        return [item.strip() for item in _LIST_ITEM.findall(word) if item.strip()]
    for parse in (json.loads, float):
        try:
            return parse(word)
        except ValueError:
            continue
    return text


def _type_of(name: str) -> Any:
    if name in _annotations():
        return _annotations()[name]
    default = getattr(settings, name)
    if isinstance(default, dict):
        return dict[str, _item_type(default.values()) | None]  # type: ignore[misc]
    if isinstance(default, list | tuple):
        return list[_item_type(default)]  # type: ignore[misc]
    return Any if default is None else type(default)


def _item_type(items: Any) -> Any:
    kinds = {type(item) for item in items if item is not None}
    return kinds.pop() if len(kinds) == 1 else Any


@cache
def _annotations() -> dict[str, Any]:
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("settings.")]
    return {name: kind for module in modules for name, kind in getattr(module, "__annotations__", {}).items()}
