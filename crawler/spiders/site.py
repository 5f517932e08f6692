"""`scrapy crawl site`, which is also `cobnut crawl`: from seeds to a searchable index."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from crawler.cycle.run import CrawlOptions, Run
from crawler.cycle.summary import Summary
from crawler.errors import Exit, InputError
from crawler.spiders.coordinating import CoordinatingSpider
from crawler.store.layout import CrawlDir
from crawler.store.sql import plain_errors
from crawler.urls.rules import Scope

_TRUTHS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


class SiteSpider(CoordinatingSpider):
    name = "site"
    arguments = ("seeds", "dir", "depth", "topn", "adddays", "refresh", "scope", "filter")
    setting_arguments = CoordinatingSpider.setting_arguments | {"index": "INDEX_URL"}

    summary: Summary | None = None
    _run: Run | None = None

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
        self._run = run = await self.step(Run.begin, self.options, self.config, self.resources)
        await self.fetch_all(await self.step(run.plan))
        return await self._finish(run.finish)

    async def after_fetching(self, reason: str) -> None:
        """A limit such as CLOSESPIDER_PAGECOUNT ends the run, and what was fetched is indexed."""
        if self._run and self.phase == "fetching" and reason.startswith("closespider_"):
            with plain_errors():
                self.status = await self._finish(self._run.finish_early)

    async def _finish(self, finish: Callable[[], Summary]) -> Exit:
        self.phase = "indexing"
        self.summary = await self.step(finish)
        return self.summary.status


def _seeds(given: str | list[str]) -> list[str]:
    """One argument can hold several seeds. URLs have commas, so among them one parts only before a scheme."""
    if not isinstance(given, str):
        return given
    if _is_path(given):
        return [given]
    return re.split(r"\s*,\s*(?=[a-z]+://)|\s+" if "://" in given else r"[\s,]+", given.strip())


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
