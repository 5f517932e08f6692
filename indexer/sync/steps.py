"""Name the steps of the cycle that were skipped before indexing."""

from collections.abc import Iterator, Sequence

from crawler.errors import InputError
from crawler.store.linkdb import LinkDb
from crawler.store.segment import Segment, part_rows
from crawler.store.sql import value
from indexer.sync.source import Source


def require_steps(source: Source, named: Sequence[Segment]) -> None:
    """Raise `InputError` if a segment that was asked for by name is not ready."""
    if complaint := next(_unready(source, named), None):
        raise InputError(complaint)


def skipped_steps(source: Source) -> list[str]:
    """Tell what the index goes without. In a crawl that has not ended, these steps are still to come."""
    if source.is_unfinished:
        return []
    known = source.crawldb.manifest.parts
    segments = dict.fromkeys(part.segment for part in source.parts if part.name not in known)
    remarks = list(_unready(source, [Segment(path) for path in segments]))
    if {part.name for part in source.parts} & known - source.linkdb.manifest.parts:
        lacking = "lacks some segments" if LinkDb.exists(source.linkdb.path) else "does not exist"
        remarks.append(f"{source.linkdb.path} {lacking}, so anchors are missing. Run `cobnut invertlinks`.")
    return remarks


def _unready(source: Source, segments: Sequence[Segment]) -> Iterator[str]:
    db = source.crawldb
    for segment in segments:
        path, parts = segment.path, segment.parts()
        if not parts and segment.fetchlists():
            yield f"{path} is not fetched. Run `cobnut fetch {path}` first."
        # A merged segment has parts that the crawldb has never seen, and yet no news for it.
        elif unseen := [part for part in parts if part.name not in db.manifest.parts]:
            is_unparsed = value(
                db.sql,
                f"""
                SELECT bool_or(new.outcome = 'success' AND new.parsed_at = 0)
                FROM (
                    FROM {part_rows(unseen, "crawl_fetch")}
                    QUALIFY row_number() OVER (PARTITION BY url ORDER BY fetched_at DESC, parsed_at DESC) = 1
                ) AS new
                LEFT JOIN pages USING (url)
                WHERE new.fetched_at > coalesce(attempted_at, 0)
                    OR new.fetched_at = attempted_at AND new.revision > pages.revision
                """,
            )
            if is_unparsed:
                yield f"{path} is not parsed. Run `cobnut parse {path}`, then `cobnut updatedb`."
            elif is_unparsed is not None:
                yield f"The crawldb lacks the pages of {path}. Run `cobnut updatedb {db.path} {path}` first."
