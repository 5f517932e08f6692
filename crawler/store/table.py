"""A table as layers of Parquet files, oldest first, that are merged when read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from crawler.store.sql import Columns, scan


@dataclass(frozen=True)
class Table:
    """If `merges` is set, rows with the same key are combined by those aggregates, which must be
    associative and commutative. Otherwise a layer's rows replace all older rows with their key.
    """

    name: str
    key: str
    columns: Columns
    merges: Mapping[str, str] = field(default_factory=dict)
    #: A row in which this column is NULL is a tombstone: it only deletes the older rows of its key.
    required: str = ""

    @property
    def by_url(self) -> bool:
        """Whether its key is a URL. Other tables are small, and whole in every partition."""
        return self.columns[self.key] == "VARCHAR"

    def conformed(self, query: str) -> str:
        """Cast a query's rows to the table's columns, with NULL for those that it lacks."""
        casts = ", ".join(f"{name}::{kind} AS {name}" for name, kind in self.columns.items())
        return f"SELECT {casts} FROM (FROM {scan([], self.columns)} UNION ALL BY NAME FROM ({query}))"

    def sorted(self, query: str) -> str:
        """Return a query's rows as they are stored: by key, so that a look-up or a partition reads little."""
        return f"FROM ({self.conformed(query)}) ORDER BY {self.key}"

    def combined(self, query: str) -> str:
        """Aggregate the rows of each key into one."""
        aggregates = ", ".join(
            f"({self.merges.get(name, name)})::{kind} AS {name}" for name, kind in self.columns.items()
        )
        return f"SELECT {aggregates} FROM ({query}) AS facts GROUP BY facts.{self.key}"

    def merged(self, layers: Sequence[str], *, whole: bool, within: str = "true") -> str:
        """Return the query that merges relations, `within` a condition on the key.

        `whole` means that there are no older layers, so tombstones can be dropped.
        """
        if within != "true":
            layers = [f"(FROM {layer} WHERE {within})" for layer in layers]
        oldest, *newer = layers
        newer_rows = " UNION ALL ".join(f"FROM {layer}" for layer in newer)
        if not newer:
            query = f"FROM {oldest}"
        elif self.merges:
            # Most keys are only in the oldest and largest layer, and need no aggregation.
            touched = f"FROM {oldest} SEMI JOIN ({newer_rows}) USING ({self.key}) UNION ALL {newer_rows}"
            query = f"{self._unreplaced(oldest, newer)} UNION ALL {self.combined(touched)}"
        else:
            query = " UNION ALL ".join(
                self._unreplaced(layer, layers[position + 1 :]) for position, layer in enumerate(layers)
            )
        return f"FROM ({query}) WHERE {self.required} IS NOT NULL" if whole and self.required else query

    def _unreplaced(self, layer: str, newer: Sequence[str]) -> str:
        if not newer:
            return f"FROM {layer}"
        keys = " UNION ".join(f"SELECT DISTINCT {self.key} FROM {relation}" for relation in newer)
        # DuckDB expects one row from an ANTI JOIN, and would hash this whole table in the next join.
        return f"FROM {layer} WHERE {self.key} NOT IN ({keys})"
