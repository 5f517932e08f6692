"""What the two dashboards show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from indexer.backends.elastic.server import Json


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    chart: Literal["metric", "pie", "histogram", "table"]
    #: How many of these fit side by side.
    across: int
    metrics: Sequence[Json]
    buckets: Sequence[Json] = ()
    #: In Lucene's syntax.
    query: str = ""


def _aggregation(kind: str, label: str, field: str = "", **params: Any) -> Json:
    return {"type": kind, "params": {"customLabel": label, **({"field": field} if field else {}), **params}}


def _top(label: str, field: str, size: int = 10, *, by: str = "1", order: str = "desc") -> Json:
    """`by` is the number of a metric, or `_key`."""
    return _aggregation("terms", label, field, size=size, orderBy=by, order=order)


def _over_time(label: str, field: str, interval: str) -> Json:
    return _aggregation("date_histogram", label, field, interval=interval, min_doc_count=1)


_PAGES, _URLS = _aggregation("count", "Pages"), _aggregation("count", "URLs")
_IS_URL, _IS_FAILING = "kind:url", "kind:url AND is_failing:true"

CONTENT = (
    Panel(
        "Totals",
        "metric",
        1,
        [
            _PAGES,
            _aggregation("cardinality", "Hosts", "host"),
            _aggregation("sum", "Size", "size"),
            _aggregation("max", "Newest content", "tstamp"),
        ],
    ),
    Panel("File types", "pie", 3, [_PAGES], [_top("File type", "filetype")]),
    Panel("Languages", "pie", 3, [_PAGES], [_top("Language", "lang")]),
    Panel("Categories", "pie", 3, [_PAGES], [_top("Category", "type")]),
    Panel("When pages last changed", "histogram", 2, [_PAGES], [_over_time("Year", "date", "y")]),
    Panel("When content was fetched", "histogram", 2, [_PAGES], [_over_time("Day", "tstamp", "d")]),
    Panel("Hosts", "table", 3, [_PAGES, _aggregation("sum", "Size", "size")], [_top("Host", "host", 100)]),
    Panel("Most linked", "table", 3, [_aggregation("max", "Inlinks", "inlinks")], [_top("URL", "url", 100)]),
    Panel("Commonest titles", "table", 3, [_PAGES], [_top("Title", "title.keyword", 100)]),
)

_RUN_TOTALS = {
    "fetched": "Fetched",
    "unchanged": "Unchanged",
    "failed": "Failed",
    "indexed": "Indexed",
    "seconds": "Seconds",
    "exit_status": "Exit status",
}

HEALTH = (
    Panel(
        "Totals",
        "metric",
        2,
        [
            _URLS,
            _aggregation("cardinality", "Hosts", "host"),
            _aggregation("avg", "Mean response time (ms)", "elapsed_ms"),
        ],
        query=_IS_URL,
    ),
    Panel("Failing", "metric", 2, [_URLS, _aggregation("cardinality", "Hosts", "host")], query=_IS_FAILING),
    Panel("Status", "pie", 3, [_URLS], [_top("Status", "status")], _IS_URL),
    Panel("Depth", "histogram", 3, [_URLS], [_top("Depth", "depth", 30, by="_key", order="asc")], _IS_URL),
    Panel("Last attempts", "histogram", 3, [_URLS], [_over_time("Day", "attempted_at", "d")], _IS_URL),
    Panel(
        "Hosts, longest without a good fetch first",
        "table",
        2,
        [
            _aggregation("max", "Last good fetch", "succeeded_at"),
            _aggregation("max", "Last attempt", "attempted_at"),
            _aggregation("avg", "Mean response time (ms)", "elapsed_ms"),
            _URLS,
        ],
        [_top("Host", "host", 100, order="asc")],
        _IS_URL,
    ),
    Panel(
        "Runs",
        "table",
        2,
        [_aggregation("max", label, field) for field, label in _RUN_TOTALS.items()],
        [_top("Started", "started_at", 50, by="_key"), _top("Crawl", "crawl", 5)],
        "kind:run",
    ),
    Panel("Reasons", "table", 3, [_URLS], [_top("Reason", "reason", 100)], _IS_URL),
    Panel(
        "Failing URLs",
        "table",
        3,
        [_aggregation("max", "Last attempt", "attempted_at")],
        [_top("URL", "url", 100), _top("Outcome", "outcome", 1)],
        _IS_FAILING,
    ),
    Panel(
        "Slowest URLs",
        "table",
        3,
        [_aggregation("max", "Response time (ms)", "elapsed_ms")],
        [_top("URL", "url", 100)],
        "kind:url AND elapsed_ms:[0 TO *]",
    ),
)
