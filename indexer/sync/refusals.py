"""Remember the pages that a filter dropped or the index rejected, so that they are not built again.

A refusal holds for as long as the page's `build_key` stays the same.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

import duckdb

from crawler.store import files
from crawler.store.sql import Connection, hold, hold_rows, literal, scan, write_parquet
from indexer.documents.builder import Refusal
from indexer.documents.reasons import Reason

_COLUMNS = dict.fromkeys(("url", "reason", "detail"), "VARCHAR")


def load_refusals(sql: Connection, path: Path | None) -> None:
    """A file that is damaged is passed over, since its pages can be tried again."""
    hold(sql, "refusals", f"FROM {scan([], _COLUMNS | {'build_key': 'VARCHAR'})}")
    if path and path.is_file():
        with suppress(duckdb.Error):
            hold(sql, "refusals", f"FROM {scan([path], {})} SEMI JOIN visited USING (url, build_key)")


def add_refusals(sql: Connection, refusals: Sequence[Refusal]) -> None:
    """An index that rejects a page would reject its duplicates too, so they are not tried one by one."""
    hold_rows(sql, "new_refusals", _COLUMNS, map(astuple, refusals))
    sql.execute(f"""
        INSERT INTO refusals BY NAME
        SELECT DISTINCT ON (url) url, refused.reason, refused.detail, build_key
        FROM (
            FROM new_refusals
            UNION ALL
            SELECT duplicates.url, reason, detail
            FROM new_refusals JOIN duplicates ON target = new_refusals.url
            WHERE reason = {literal(Reason.REJECTED)}
        ) AS refused
        JOIN visited USING (url) ANTI JOIN refusals USING (url)
    """)


def save_refusals(sql: Connection, path: Path) -> None:
    """A filter that raised is asked again by the next sync, since the cause may pass."""
    draft = files.draft_of(path)
    if write_parquet(sql, f"FROM refusals WHERE reason <> {literal(Reason.FILTER_FAILED)}", draft):
        files.publish(draft, path)
    else:
        draft.unlink()
        path.unlink(missing_ok=True)
