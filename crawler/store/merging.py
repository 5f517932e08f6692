"""Read several databases at once."""

from collections.abc import Sequence
from typing import Any

from crawler.store.database import Database
from crawler.store.table import Table


def side_by_side(databases: Sequence[Database[Any]], table: Table, within: str = "true") -> str:
    """Return one relation with a table's rows from each database, whose position is the column `input`."""
    views = (db.query(table, within) for db in databases)
    selects = (f"SELECT *, {position} AS input FROM ({view})" for position, view in enumerate(views))
    return f"({' UNION ALL '.join(selects)})"
