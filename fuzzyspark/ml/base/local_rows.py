"""The rows that `predict` is given, in whatever form, as a table in a model's order; and the form of its answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fuzzyspark.core.errors import InputError, listed
from fuzzyspark.core.rows import Array
from fuzzyspark.engine.columns import FeatureSource
from fuzzyspark.engine.compatibility import is_spark


def in_feature_order(rows: Any, source: FeatureSource, names: Sequence[str]) -> tuple[Any, bool]:
    """Something that NumPy takes as (n, p) or (p,), and whether it was one row.

    Values that have names are taken by name: those of the model's `source` columns, or of the features in its vector.
    """
    if is_spark(rows):
        raise InputError("predict scores rows in memory. For a Spark DataFrame, use transform.")
    if (record := _as_record(rows)) is not None:
        is_one_row = not _holds_columns(record, source)
        return _by_name(pd.DataFrame([record] if is_one_row else record), source, names), is_one_row
    if (table := _as_table(rows)) is not None:
        return _by_name(table, source, names), False
    values = _as_numbers(rows)
    if isinstance(values, pd.Series | list | tuple):
        values = [_as_numbers(value) for value in values]
        return values, bool(values) and np.ndim(values[0]) == 0
    return values, np.ndim(values) < 2


def for_users(values: Array, is_invalid: Array, is_one_row: bool) -> Any:
    """An output of the valid rows, with NaN for the others; for one row, its value alone."""
    if is_invalid.any():
        of_valid = values
        values = np.full((len(is_invalid), *values.shape[1:]), np.nan)
        values[~is_invalid] = of_valid
    if not is_one_row:
        return values
    return values[0] if values.ndim > 1 else values[0].item()


def _as_record(row: Any) -> Mapping[Any, Any] | None:
    """The fields of a dict, a `Row`, a named tuple, or a Series that is indexed by names."""
    if isinstance(row, Mapping):
        return dict(row)
    if isinstance(row, pd.Series):
        is_named = row.index.inferred_type in ("string", "mixed-integer", "mixed")
        return row.to_dict() if is_named and row.index.is_unique else None
    if isinstance(row, np.void):
        return dict(zip(row.dtype.names or (), row.tolist(), strict=True))
    if not isinstance(row, tuple):
        return None
    fields = getattr(row, "__fields__", None) or getattr(row, "_fields", None)
    return None if fields is None else dict(zip(fields, row, strict=True))


def _holds_columns(record: Mapping[Any, Any], source: FeatureSource) -> bool:
    """Whether a dict is of whole columns, as in {"x": [1, 2], "y": [3, 4]}."""
    if isinstance(source, str) and source in record:
        vectors = _as_numbers(record[source])
        if np.ndim(vectors) == 0 or len(vectors) == 0:
            return False
        first = _as_numbers(next(iter(vectors)))
        return np.ndim(first) > 0
    return all(isinstance(value, list | tuple | np.ndarray | pd.Series) for value in record.values())


def _as_table(rows: Any) -> pd.DataFrame | None:
    if isinstance(rows, pd.DataFrame):
        return rows
    if isinstance(rows, pa.Table | pa.RecordBatch):
        return rows.to_pandas()
    if isinstance(rows, np.ndarray):
        return pd.DataFrame(rows) if rows.dtype.names else None
    if isinstance(rows, list | tuple) and rows and _as_record(rows[0]) is not None:
        return pd.DataFrame([_as_record(row) for row in rows])
    return None


def _as_numbers(value: Any) -> Any:
    return value.toArray() if hasattr(value, "toArray") else value


def _by_name(table: pd.DataFrame, source: FeatureSource, names: Sequence[str]) -> Any:
    table = _with_fields(table, [source] if isinstance(source, str) else source)
    if isinstance(source, str) and (position := _position(source, table)) is not None:
        return _stacked(table.iloc[:, position], len(names))
    wanted = names if isinstance(source, str) else source
    positions = [_position(name, table) for name in wanted]
    absent = [name for name, position in zip(wanted, positions, strict=True) if position is None]
    if not absent:
        table = table.iloc[:, positions]
    elif not isinstance(source, str) or len(absent) < len(wanted):
        raise InputError(f"The rows lack the feature columns {listed(absent)}. They have: {listed([*table.columns])}.")
    # Else the vector's entries have no names that could be matched, and so the table's order is all there is.
    return table


def _with_fields(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """With a column for each of `names`, such as `pos.x`, that is a field in a column of dicts or Rows."""
    for name in names:
        root, *path = name.split(".")
        if path and _position(name, table) is None and (position := _position(root, table)) is not None:
            table = table.assign(**{name: [reduce(_field, path, value) for value in table.iloc[:, position]]})
    return table


def _field(struct: Any, name: str) -> Any:
    """A null struct has nulls for fields."""
    fields = {str(key).lower(): value for key, value in (_as_record(struct) or {}).items()}
    return fields.get(name.lower())


def _position(name: str, table: pd.DataFrame) -> int | None:
    """As for a Spark table, letter case decides only between columns that differ in nothing else."""
    if name in table.columns and table.columns.is_unique:
        return table.columns.get_loc(name)
    positions = [j for j, column in enumerate(table.columns) if str(column).lower() == name.lower()]
    if len(positions) > 1:
        raise InputError(f"The rows have {len(positions)} columns named '{name}'. Rename or drop all but one.")
    return positions[0] if positions else None


def _stacked(vectors: pd.Series, width: int) -> Any:
    """A null vector is a row of missing values."""
    rows = [np.full(width, np.nan) if pd.isna(vector) is True else _as_numbers(vector) for vector in vectors]
    return rows or np.empty((0, width))
