"""`scrapy crawl site`, which is also `cobnut crawl`: from seeds to a searchable index."""

import re
from pathlib import Path
from typing import Any

from crawler.cycle.run import CrawlOptions, Run
from crawler.cycle.summary import Summary
from crawler.errors import Exit, InputError
from crawler.spiders.coordinating import CoordinatingSpider
from crawler.store.layout import CrawlDir
from crawler.urls.rules import Scope

_TRUTHS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


class SiteSpider(CoordinatingSpider):
    name = "site"
    arguments = ("seeds", "dir", "depth", "topn", "adddays", "refresh", "scope", "filter")
    setting_arguments = {"index": "INDEX_URL", "redis": "REDIS_URL"}

    summary: Summary | None = None

    def prepare(self, **given: Any) -> None:
        super().prepare()
        self.options = CrawlOptions(
            seeds=_seeds(given.get("seeds", [])),
            crawl=CrawlDir(Path(given.get("dir", "crawl"))),
            depth=_whole_number(given, "depth", least=1),
            top_n=_whole_number(given, "topn", least=1) or 0,
            add_days=_whole_number(given, "adddays", least=0) or 0,
            refresh=_one_of(given, "refresh", _TRUTHS) or False,
            scope=_one_of(given, "scope", {scope.value: scope for scope in Scope}),
            filter_file=Path(given["filter"]) if given.get("filter") else None,
        )
        self.segments = self.options.crawl.segments

    async def work(self) -> Exit:
        self.parsers.start()
        run = await self.step(Run.begin, self.options, self.config, self.resources)
        await self.fetch_all(await self.step(run.plan))
        self.phase = "indexing"
        self.summary = await self.step(run.finish)
        return self.summary.status


def _seeds(given: str | list[str]) -> list[str]:
    """One argument can hold several seeds. A comma parts them only before a scheme, since URLs have commas."""
    if not isinstance(given, str):
        return given
    return [given] if _is_path(given) else re.split(r"\s*,\s*(?=[a-z]+://)|\s+", given.strip())


def _is_path(text: str) -> bool:
    return "://" not in text and Path(text).exists()


def _whole_number(given: dict[str, Any], name: str, *, least: int) -> int | None:
    if name not in given:
        return None
    text = str(given[name])
    if not re.fullmatch(r"[0-9]{1,15}", text) or int(text) < least:
        raise InputError(f"{name} must be a whole number from {least} up, not `{text}`.")
    return int(text)


def _one_of(given: dict[str, Any], name: str, choices: dict[str, Any]) -> Any:
    if name not in given:
        return None
    if (text := str(given[name]).lower()) not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not `{text}`.")
    return choices[text]
