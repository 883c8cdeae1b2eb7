"""From decoded columns to input batches: what `engine.columns` has Spark do, for the usual types."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import types as T

from fuzzyspark.core.preprocessing.validation import Features
from fuzzyspark.engine.batches import LABELS, SPARSE, SPARSE_HEADER, VALUES, WEIGHT, category_column, floats
from fuzzyspark.engine.columns import SPARSE_VECTOR_TYPE, is_list, is_number, is_vector, time_kind
from fuzzyspark.engine.fields import Field, find, find_all
from fuzzyspark.engine.ingest.spec import InputSpec
from fuzzyspark.engine.parquet.errors import Declined

_MICROSECONDS_PER_DAY = 864e8
_PLAIN_CATEGORIES = (T.IntegralType, T.BooleanType, T.DoubleType, T.StringType)  # which Spark hands over as they are


@dataclass(frozen=True)
class InputLayout:
    """Which decoded column is what. The features come first, and then the `others`."""

    is_one_list: bool  # whether the features are one vector or array
    categorical: Sequence[int]
    others: Sequence[str]  # their names in an input batch

    def batch(self, arrays: Sequence[pa.Array]) -> pa.RecordBatch:
        feature_count = len(arrays) - len(self.others)
        columns = {VALUES: _as_lists(arrays[0]) if self.is_one_list else self._as_struct(arrays[:feature_count])}
        for j in self.categorical:
            columns[category_column(j)] = arrays[j]
        for name, values in zip(self.others, arrays[feature_count:], strict=True):
            columns[name] = _as_lists(values) if pa.types.is_list(values.type) else _as_doubles(values)
        return pa.record_batch(columns)

    def _as_struct(self, features: Sequence[pa.Array]) -> pa.Array:
        fields = [
            pa.repeat(0.0, len(values)) if j in self.categorical else _as_doubles(values)
            for j, values in enumerate(features)
        ]
        return pa.StructArray.from_arrays(fields, [""] * len(fields))


def input_fields(df: DataFrame, spec: InputSpec, features: Features) -> tuple[list[Field], InputLayout]:
    """The fields to decode for `spec`, and what they are. Raises `Declined` for any that Spark must convert."""
    if isinstance(spec.source, str):
        fields = [find(df, spec.source)]
        are_plain = [is_list(fields[0].dataType)]
    else:
        fields = find_all(df, spec.source)
        are_plain = [_is_plain_feature(field.dataType, features, j) for j, field in enumerate(fields)]

    others = {}
    if spec.weight:
        others[WEIGHT] = weight = find(df, spec.weight)
        are_plain.append(is_number(weight.dataType))
    if spec.labels:
        others[LABELS] = labels = find(df, spec.labels.column)
        are_plain.append(is_number(labels.dataType) or (is_list(labels.dataType) and not is_vector(labels.dataType)))
    if not all(are_plain):
        raise Declined("a column needs converting")
    return [*fields, *others.values()], InputLayout(isinstance(spec.source, str), features.categorical, list(others))


def _is_plain_feature(kind: T.DataType, features: Features, position: int) -> bool:
    if position in features.categorical:
        return isinstance(kind, _PLAIN_CATEGORIES)
    if position in features.time_kinds:
        return time_kind(kind) == features.time_kinds[position]
    return is_number(kind)


def _as_doubles(values: pa.Array) -> pa.Array:
    """Numbers as doubles, and times as days since 1970."""
    kind = values.type
    if kind == pa.float64():
        return values
    if pa.types.is_timestamp(kind):
        return pc.divide(_as_doubles(values.view(pa.int64())), _MICROSECONDS_PER_DAY)
    if pa.types.is_date(kind):
        values = values.view(pa.int32())
    if pa.types.is_decimal(kind):
        values = values.cast(pa.string())  # Arrow's own cast does not always give the nearest double, as Spark's does
    return values.cast(pa.float64(), safe=False)


def _as_lists(values: pa.Array) -> pa.Array:
    """Arrays or vectors as lists of floats or doubles."""
    if pa.types.is_struct(values.type):
        return _vectors_as_lists(values)
    if values.type.value_type in (pa.float32(), pa.float64()):
        return values
    offsets = pc.subtract(values.offsets, values.offsets[0])
    numbers = values.values[values.offsets[0].as_py() : values.offsets[-1].as_py()]
    return pa.ListArray.from_arrays(offsets, _as_doubles(numbers), mask=values.is_null())


def _vectors_as_lists(vectors: pa.StructArray) -> pa.Array:
    """A sparse vector takes the form that `batches.SPARSE` describes."""
    kinds, sizes, indices, values = vectors.flatten()
    is_sparse = floats(kinds) == SPARSE_VECTOR_TYPE
    if not is_sparse.any():
        return values.cast(pa.list_(pa.float64()))

    # Each row is three runs: its header, its indices and its values. In a dense row the first two are empty.
    headers = np.column_stack([np.full(len(sizes), SPARSE), floats(sizes)])[is_sparse]
    run_lengths = np.column_stack([SPARSE_HEADER * is_sparse, _lengths(indices), _lengths(values)])
    run_of_cell = np.repeat(np.tile(np.arange(3, dtype=np.int8), len(vectors)), run_lengths.ravel())
    cells = np.empty(len(run_of_cell))
    for run, numbers in enumerate([headers.ravel(), floats(indices.flatten()), floats(values.flatten())]):
        cells[run_of_cell == run] = numbers
    offsets = np.r_[0, np.cumsum(run_lengths.sum(axis=1))].astype(np.int32)
    return pa.ListArray.from_arrays(offsets, cells, mask=vectors.is_null())


def _lengths(lists: pa.Array) -> np.ndarray:
    return lists.value_lengths().fill_null(0).to_numpy()
