"""Hand Python lists to DuckDB as Arrow arrays, which is far faster than binding them as parameters."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

from arro3.core import Array, DataType, list_array

_TYPES = {
    "VARCHAR": DataType.large_string(),
    "BIGINT": DataType.int64(),
    "INTEGER": DataType.int32(),
    "DOUBLE": DataType.float64(),
    "BOOLEAN": DataType.bool(),
}
_MAP = "MAP(VARCHAR, VARCHAR)"


def as_column(name: str, kind: str, values: Sequence[Any]) -> tuple[dict[str, Array], str]:
    """Return arrays by name, and the SQL expression that makes a column of type `kind` from them."""
    if kind == _MAP:  # arro3 cannot build a map
        keys, items = _array(values, "VARCHAR[]"), _array([it.values() for it in values], "VARCHAR[]")
        return {f"{name}_keys": keys, f"{name}_values": items}, f"map({name}_keys, {name}_values)"
    return {name: _array(values, kind)}, name


def _array(values: Sequence[Any], kind: str) -> Array:
    if not kind.endswith("[]"):
        return Array(values, _TYPES[kind])
    offsets = Array(list(accumulate(map(len, values), initial=0)), DataType.int32())
    return list_array(offsets, _array(list(chain.from_iterable(values)), kind.removesuffix("[]")))
