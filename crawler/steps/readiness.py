"""How far a segment has come."""

from crawler.store.segment import Segment, fetchlist_rows, part_rows
from crawler.store.sql import Connection, value

UNPARSED = "outcome = 'success' AND parsed_at = 0"


def fetches_of(segment: Segment) -> str:
    return part_rows(segment.parts(), "crawl_fetch")


def not_fetched(segment: Segment) -> str:
    return f"{segment.path} is not fetched. Run `cobnut fetch {segment.path}` first."


def not_parsed(segment: Segment) -> str:
    return f"{segment.path} is fetched but not parsed. Run `cobnut parse {segment.path}` first."


def missing_step(sql: Connection, segment: Segment) -> str | None:
    """Tell what must be run before a segment can be folded in, if anything."""
    if not segment.parts():
        return not_fetched(segment)
    if value(sql, f"SELECT bool_or({UNPARSED}) FROM {fetches_of(segment)}"):
        return not_parsed(segment)
    return None


def count_unfetched(sql: Connection, segment: Segment) -> int:
    unfetched = (
        f"{fetchlist_rows([segment])} AS listed ANTI JOIN {fetches_of(segment)} AS fetched USING (url)"
    )
    return int(value(sql, f"SELECT count(DISTINCT url) FROM {unfetched}"))
