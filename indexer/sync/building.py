"""Build the documents of chosen pages: in this process if they are few, and otherwise in tasks."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from math import ceil
from pathlib import Path
from typing import Any

from crawler.config import Config
from crawler.errors import CobnutError
from crawler.store import files
from crawler.store.segment import Part
from crawler.store.sql import Connection, connect
from crawler.tasks import run_tasks, slots
from indexer.backends.batches import Batches, Result
from indexer.document import Document
from indexer.documents.builder import DocumentBuilder, Refusal
from indexer.documents.page import Page
from indexer.documents.reading import anchors_by_part, read_pages
from indexer.sync.by_part import sort_by_part
from indexer.sync.plan import Plan

# Work is counted in bytes of response, of which a core does about 50 million a second.
_WORK_PER_PAGE, _MOST_WORK_PER_PAGE = 5_000, 2_000_000
_LEAST_WORK_PER_TASK, _MOST_WORK_PER_TASK = 30_000_000, 250_000_000


class Building:
    """The documents of `pages`, a query as `read_pages` takes. Refusals are added to `refusals`."""

    def __init__(self, plan: Plan, pages: str, refusals: list[Refusal]) -> None:
        self.plan, self.pages, self.refusals = plan, pages, refusals
        self.anchors = anchors_by_part(pages, plan.anchor_texts)

    def here(self) -> Iterator[Document]:
        plan = self.plan
        pages = read_pages(plan.sql, self.pages, self.anchors, dict(enumerate(plan.source.parts)))
        return _built(pages, plan.builder, plan.crawl_id, self.refusals)

    @contextmanager
    def anywhere(self, rest: Iterable[Document] = ()) -> Iterator[Iterable[Document]]:
        """Give the documents and then `rest`, as `Batches` if they are worth several tasks.

        The pages must be those of `plan.outgoing`.
        """
        work = f"sum(least(size + {_WORK_PER_PAGE}, {_MOST_WORK_PER_PAGE}))"
        by_part = f"SELECT part, count(*), {work} FROM ({self.pages}) GROUP BY part ORDER BY part"
        batches = divide(self.plan.sql.execute(by_part).fetchall(), self.plan.config)
        if len(batches) < 2:
            yield chain(self.here(), rest)
            return
        with files.scratch(self.plan.target.cache_folder) as scratch:
            yield _PageBatches(self, batches, scratch, rest)


def divide(parts: Sequence[tuple[int, int, int]], config: Config) -> list[list[int]]:
    """Divide parts, each given as its position, pages and work, into batches of about equal work."""
    total = sum(work for _, _, work in parts)
    count = max(1, ceil(sum(pages for _, pages, _ in parts) / config["PARTITION_SIZE"]))
    if total >= 2 * _LEAST_WORK_PER_TASK:
        at_once = slots(config)
        even = at_once * ceil(total / (at_once * _MOST_WORK_PER_TASK))  # so that no slot idles at the end
        count = max(count, min(even, total // _LEAST_WORK_PER_TASK))
    batches: dict[int, list[int]] = {}
    done = 0
    for position, _, work in parts:
        batches.setdefault((done + work // 2) * count // total, []).append(position)
        done += work
    return list(batches.values())


@dataclass(frozen=True, slots=True)
class _Batch:
    #: Relations over files.
    pages: str
    anchors: str
    parts: Mapping[int, Part]
    crawl: str
    #: The version that the indexing filters must have, if the task may run on another machine.
    version: str | None


class _PageBatches(Batches):
    def __init__(
        self, building: Building, batches: list[list[int]], scratch: Path, rest: Iterable[Document]
    ) -> None:
        self._building, self._batches, self.scratch, self.rest = building, batches, scratch, rest

    def __iter__(self) -> Iterator[Document]:
        return chain(self._building.here(), self.rest)

    def map(self, function: Callable[..., Result], *arguments: Any) -> Generator[Result, None, None]:
        plan = self._building.plan
        pages, anchors = sort_by_part(plan.job, len(plan.source.parts), self.scratch)
        parts = [Part(it.segment.absolute(), it.name) for it in plan.source.parts]
        version = plan.builder.version if plan.config["DASK_ADDRESS"] else None
        batches = (
            _Batch(pages, anchors, {it: parts[it] for it in positions}, plan.crawl_id, version)
            for positions in self._batches
        )
        with closing(run_tasks(plan.config, _task, ((it, function, arguments) for it in batches))) as results:
            for result, refusals in results:
                self._building.refusals += refusals
                yield result


def _task(
    config: Config, batch: _Batch, function: Callable[..., Result], arguments: tuple[Any, ...]
) -> tuple[Result, list[Refusal]]:
    builder = DocumentBuilder.from_settings(config)
    if batch.version not in (None, builder.version):
        raise CobnutError(
            "A Dask worker's indexing filters differ from those here. It needs the same plugins, and the "
            "same files in CONF_DIR."
        )
    refusals: list[Refusal] = []
    with connect(config, for_task=True) as sql:
        documents = _built(_read(sql, batch), builder, batch.crawl, refusals)
        return function(config, documents, *arguments), refusals


def _read(sql: Connection, batch: _Batch) -> Iterator[tuple[Page, str]]:
    own = f"WHERE part BETWEEN {min(batch.parts)} AND {max(batch.parts)}"
    pages, anchors = (f"FROM {it} {own}" for it in (batch.pages, batch.anchors))
    return read_pages(sql, pages, anchors, batch.parts)


def _built(
    pages: Iterable[tuple[Page, str]], builder: DocumentBuilder, crawl: str, refusals: list[Refusal]
) -> Iterator[Document]:
    for page, fingerprint in pages:
        result = builder.build(page, crawl, fingerprint)
        if isinstance(result, Refusal):
            refusals.append(result)
        else:
            yield result
