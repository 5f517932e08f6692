"""Rewrite URLs by the rules of Nutch's `regex-normalize.xml`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from crawler.config import Config
from crawler.config.folder import find_in
from crawler.config.xmlfile import read_records
from crawler.errors import InputError
from crawler.urls.patterns import TimedPattern

_GROUP_OR_ESCAPE = re.compile(r"\$(\d)|\\(.?)")


class RegexRewriter:
    def __init__(self, rules: Sequence[tuple[TimedPattern, str]]) -> None:
        self._rules = rules

    @classmethod
    def from_settings(cls, config: Config) -> Self:
        path = config["URL_REWRITE_FILE"] or find_in(Path(config["CONF_DIR"]), "regex-normalize.xml")
        records = read_records(Path(path), root="regex-normalize", record="regex") if path else ()
        return cls([_rule(*record) for record in records])

    def normalize(self, url: str) -> str:
        for pattern, template in self._rules:
            url = pattern.sub(template, url)
        return url


def _rule(where: str, fields: dict[str, str]) -> tuple[TimedPattern, str]:
    if not fields.get("pattern") or "substitution" not in fields:
        raise InputError(f"{where}: a <regex> needs a <pattern> and a <substitution>.")
    pattern = TimedPattern(fields["pattern"], where)

    def from_java(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[2].replace("\\", "\\\\")
        if int(found[1]) > pattern.groups:
            raise InputError(f"{where}: the substitution has {found[0]}, but the pattern has no such group.")
        return rf"\g<{found[1]}>"

    return pattern, _GROUP_OR_ESCAPE.sub(from_java, fields["substitution"])
