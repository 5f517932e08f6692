"""`scrapy crawl segment`, which is also `cobnut fetch`: fetch what a segment's fetchlist still lacks."""

from pathlib import Path
from typing import Any

from crawler.cycle.onward import OnwardPlan
from crawler.errors import Exit, InputError
from crawler.frontier.base import Job
from crawler.spiders.arguments import TRUTHS, one_of
from crawler.spiders.coordinating import CoordinatingSpider
from crawler.store.files import locked
from crawler.store.segment import Segment
from crawler.store.sql import connect


class SegmentSpider(CoordinatingSpider):
    name = "segment"
    arguments = ("segment", "parsing")

    def prepare(self, **given: Any) -> None:
        super().prepare()
        if "segment" not in given:
            raise InputError("Name the segment to fetch: -a segment=DIR")
        self.segment = Segment(Path(given["segment"]))
        self.segments = self.segment.path.resolve().parent
        self._parsing_wanted = one_of(given, "parsing", TRUTHS) is not False

    async def work(self) -> Exit:
        await self.fetch_all(await self.step(self._plan))
        return Exit.DONE

    def _plan(self) -> OnwardPlan:
        self.resources.enter_context(locked(self.segment.path))
        sql = self.resources.enter_context(connect(self.config))
        job = Job(self.segment.manifest.rules, parsing=self._parsing_wanted)
        return OnwardPlan(sql, self.segment, job, self.config)
