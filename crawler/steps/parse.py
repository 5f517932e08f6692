"""Parse: add a parse to a record, either while fetching or later from a stored segment."""

import asyncio
from collections.abc import Container
from dataclasses import replace

from crawler import clock
from crawler.config import Config
from crawler.config.plugins import enabled
from crawler.config.site_rules import SiteRules
from crawler.errors import InputError
from crawler.parsers.keys import ParserKeys
from crawler.parsers.pool import ParserPool
from crawler.parsers.succession import successor
from crawler.records import Outcome, Parse, Record
from crawler.steps.readiness import UNPARSED, fetches_of, not_fetched
from crawler.store.files import locked
from crawler.store.part_reader import read_records
from crawler.store.part_writer import PartWriter
from crawler.store.segment import Part, Segment
from crawler.store.sql import Connection, connect

# Limits on the responses that are sent to the parser pool at once.
_MOST_PAGES = 256
_MOST_BYTES = 32 * 2**20


def attach_parse(record: Record, parse: Parse) -> None:
    """Add the parse to the record. A page with a meta refresh becomes a redirect instead, as in Nutch."""
    fetch = record.fetch
    if parse.refresh and parse.refresh != fetch.url:
        fetch.outcome, fetch.redirect, fetch.reason = Outcome.REDIRECT_PERM, parse.refresh, "meta refresh"
    else:
        record.parse, record.parsed_at = parse, clock.now()


def run_parse(segment: Segment, config: Config) -> tuple[int, int]:
    """Parse the unparsed parts or, if there are none, all parts again.

    Return how many pages were parsed, and how many of them gave a new result.
    """
    with connect(config) as sql:
        return asyncio.run(_parse_segment(sql, segment, config))


async def _parse_segment(sql: Connection, segment: Segment, config: Config) -> tuple[int, int]:
    if not segment.parts():
        raise InputError(not_fetched(segment))
    parser = PartParser(sql, config)
    with locked(segment.path):
        retire_replaced(segment)
        unparsed = sql.execute(f"SELECT DISTINCT part FROM {fetches_of(segment)} WHERE {UNPARSED}").fetchall()
        try:
            for part in [Part(segment.path, name) for (name,) in sorted(unparsed)] or segment.parts():
                await parser.reparse(part)
        finally:
            await parser.close()
        segment.sweep()
    return parser.parsed, parser.changed


class PartParser:
    def __init__(self, sql: Connection, config: Config) -> None:
        self._sql, self._pool = sql, ParserPool(config)
        self._keys, self._rules = ParserKeys(config), SiteRules.from_settings(config)
        self._has_pipelines = any(enabled(it, config) for it in ("ITEM_PIPELINES", "SPIDER_MIDDLEWARES"))
        #: Counts of the pages parsed, those with a new result, and those that kept an edited title or text.
        self.parsed = self.changed = self.edited = 0
        self._replaced = 0

    async def close(self) -> None:
        await self._pool.close()

    async def reparse(self, part: Part, only: Container[tuple[str, int]] | None = None) -> None:
        """Replace the part with a newly parsed one, unless nothing changed.

        `only` has the URL and `parsed_at` of the records to parse. The others are copied.
        """
        writer, replaced_before = PartWriter(part.segment), self._replaced
        writer.part = part.successor()
        batch: list[Record] = []
        size = 0
        for record in read_records(self._sql, part):
            batch.append(record)
            size += record.fetch.size
            if len(batch) == _MOST_PAGES or size > _MOST_BYTES:
                await self._add(batch, only, writer)
                batch, size = [], 0
        await self._add(batch, only, writer)
        if self._replaced > replaced_before:
            writer.commit()
            part.retire()

    async def _add(
        self, batch: list[Record], only: Container[tuple[str, int]] | None, writer: PartWriter
    ) -> None:
        for record in await asyncio.gather(*(self._parsed(it, only) for it in batch)):
            writer.add(record)

    async def _parsed(self, old: Record, only: Container[tuple[str, int]] | None) -> Record:
        if only is not None and (old.fetch.url, old.parsed_at) not in only:
            return old
        if old.fetch.outcome is not Outcome.SUCCESS or (old.parse and not old.content):
            return old
        parse = await self._new_parse(old)
        self.parsed += 1
        if parse == old.parse:
            return old
        self._replaced += 1
        if old.parse and parse == replace(old.parse, parser_key=parse.parser_key):
            return replace(old, parse=parse)  # with the same revision, so that it is not indexed again
        self.changed += 1
        new = Record(replace(old.fetch), old.content, revision=old.revision + bool(old.parse))
        attach_parse(new, parse)
        if old.parse and new.parse:
            # Keep the crawldb's reference valid, so that indexing before the next updatedb finds the page.
            new.parsed_at = old.parsed_at
        return new

    async def _new_parse(self, old: Record) -> Parse:
        if not old.content:  # An item pipeline dropped the response, so the page stays out of the index.
            return Parse(noindex=True)
        parse = await self._pool.parse(old.content)
        parse.parser_key = self._keys.key_for(old.fetch.url)  # A parser that crashed could not set it.
        if old.parse:
            may_index = self._rules.rule_for(old.fetch.url).ignore_noindex
            parse = successor(
                old.parse, parse, old.content, has_pipelines=self._has_pipelines, may_index=may_index
            )
            self.edited += not {"title", "text"}.isdisjoint(parse.edited)
        return parse


def retire_replaced(segment: Segment) -> None:
    """Finish the work of a parse that was killed between writing a part and retiring the old one."""
    parts = set(segment.parts())
    for part in parts:
        if part.successor() in parts:
            part.retire()
