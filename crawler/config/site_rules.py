"""The setting SITE_RULES: how to read, index and fetch the pages whose URLs match a pattern."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Self

import msgspec

from crawler.config import Config
from crawler.errors import InputError


class SiteRule(msgspec.Struct, frozen=True, omit_defaults=True):
    """What the rules say about one URL. The defaults change nothing."""

    content: str = ""  # a CSS selector for the page's own text
    title: str = ""  # a CSS selector for its title
    drop: str = ""  # a CSS selector for what to leave out of the text
    index: bool = True  # false: follow the page's links, but keep it out of the index
    ignore_noindex: bool = False
    ignore_nofollow: bool = False
    boost: float = 1.0  # multiplies the page's score in searches
    delay: float | None = None  # seconds between requests to the page's host


NO_RULE = SiteRule()

SELECTORS = ("content", "title", "drop")
_RANGES = {"boost": (0.001, 1000), "delay": (0, 3600)}


class SiteRules:
    """Where several patterns match, a later value overrides an earlier one, and all `drop`s apply."""

    def __init__(self, table: Mapping[str, Mapping[str, Any]]) -> None:
        """`table` is the result of `checked_rules`."""
        self._rules = [(re.compile(pattern), values) for pattern, values in table.items()]

    @classmethod
    def from_settings(cls, config: Config) -> Self:
        return cls(config["SITE_RULES"])

    def __bool__(self) -> bool:
        return bool(self._rules)

    def sets(self, key: str) -> bool:
        return any(key in values for _, values in self._rules)

    def patterns_for(self, url: str) -> list[str]:
        return [pattern.pattern for pattern, _ in self._rules if pattern.search(url)]

    def rule_for(self, url: str) -> SiteRule:
        if not (matching := [values for pattern, values in self._rules if pattern.search(url)]):
            return NO_RULE
        merged = {name: value for values in matching for name, value in values.items()}
        merged["drop"] = ", ".join(values["drop"] for values in matching if values.get("drop"))
        return SiteRule(**merged)


def checked_rules(table: Any, where: str) -> dict[str, dict[str, Any]]:
    """Return the setting with each list of selectors joined into one. Raises `InputError`."""
    if not isinstance(table, Mapping) or not all(isinstance(it, Mapping) for it in table.values()):
        raise InputError(
            f"{where}: SITE_RULES needs a table for each URL pattern."
            r" Begin each with a line such as [SITE_RULES.'^https://wiki\.example\.com/']"
        )
    checked = {}
    for pattern, values in table.items():
        try:
            _check_pattern(pattern)
            checked[pattern] = {name: _checked_value(name, value) for name, value in values.items()}
        except ValueError as error:
            # The line in `where` is that of the first rule, so the pattern tells which one is meant.
            raise InputError(
                f"{where.partition(', line ')[0]}: in SITE_RULES for `{pattern}`, {error}"
            ) from None
    return checked


def _check_pattern(pattern: str) -> None:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"the pattern is not a regular expression: {error}.") from None
    if re.search(r"/\*[/.]|\w\?\w+=", pattern):
        raise ValueError(
            r"the pattern is a regular expression: write .* for any text, and \? for a question mark."
        )
    if not pattern.isascii() or re.search(r"\s", pattern):
        raise ValueError("the pattern cannot match. URLs have %20 for a space, and %C3%A9 for é.")


def _checked_value(name: str, value: Any) -> Any:
    names = SiteRule.__struct_fields__
    if isinstance(value, Mapping):
        raise ValueError(f"`{name}` is a table. Put a pattern that has dots in single quotes.")
    if name not in names:
        near = get_close_matches(name.lower(), names, n=1, cutoff=0.85)
        hint = f"Did you mean `{near[0]}`?" if near else f"The keys are {', '.join(names)}."
        raise ValueError(f"there is no key `{name}`. {hint}")
    if name in SELECTORS:
        return _checked_selector(name, value)
    if name in _RANGES:
        low, high = _RANGES[name]
        if type(value) not in (int, float) or not low <= value <= high:
            raise ValueError(f"`{name}` must be a number from {low} to {high}, without quotes.")
        return float(value)
    if not isinstance(value, bool):
        raise ValueError(f"`{name}` must be true or false, without quotes.")
    return value


def _checked_selector(name: str, value: Any) -> str:
    import turbohtml

    selectors = value if isinstance(value, list) else [value]
    if not all(isinstance(it, str) for it in selectors):
        raise ValueError(f'`{name}` must be a CSS selector in quotes, such as "#main", or a list of them.')
    selectors = [it.strip() for it in selectors if it.strip()]
    for selector in selectors:
        try:
            # CSS closes a bracket that is left open at the end, but another selector may follow this one.
            turbohtml.parse("").select(f"{selector}, a")
        except (ValueError, RecursionError):
            raise ValueError(f"`{name}` is not a CSS selector: `{selector}`.") from None
    return ", ".join(selectors)
