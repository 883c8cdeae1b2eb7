"""From Arrow batches to NumPy matrices and back. Runs on the workers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from fuzzyspark.core.preprocessing.categories import codes_of
from fuzzyspark.core.rows import Array

DOUBLE_BYTES = 8
CHUNK_CELLS = 2**19  # numbers handled at once (4 MB), however wide or sparse the rows of a batch are

# Chunks are joined for the sake of large sums, and of a search that groups the rows by cell.
_JOINED_BYTES_PER_SUM_BYTE = 8
_MAX_JOINED_BYTES = 2**25

# The columns of an input batch, which `ingest.sources` describes.
VALUES = "values"
WEIGHT = "weight"
LABELS = "labels"

# A sparse vector crosses to Python as one list: this mark, its size, its indices, its values.
# No valid feature is so large.
SPARSE = -1.234567891234567e308
SPARSE_HEADER = 2  # the mark and the size

Chunk = Mapping[str, pa.Array]  # consecutive rows of a batch, by column


def category_column(position: int) -> str:
    """The column of an input batch that holds the categorical feature at this position."""
    return f"category{position}"


def rows_per_chunk(width: int) -> int:
    return max(1, CHUNK_CELLS // width)


def rechunked(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.RecordBatch]:
    """The same rows in batches of this many; the last may be shorter. Only one that spans two of them is copied."""
    pending: list[pa.RecordBatch] = []
    lacking = rows
    for batch in batches:
        while len(batch) >= lacking:
            yield _joined([*pending, batch.slice(0, lacking)])
            batch = batch.slice(lacking)
            pending = []
            lacking = rows
        if len(batch):
            pending.append(batch)
            lacking -= len(batch)
    if pending:
        yield _joined(pending)


def _joined(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    if len(batches) == 1:
        return batches[0]
    columns = zip(*(batch.columns for batch in batches), strict=True)
    return pa.record_batch([pa.concat_arrays(parts) for parts in columns], batches[0].schema.names)


def floats(values: pa.Array) -> Array:
    """A column of doubles with NaN for null."""
    return values.to_numpy(zero_copy_only=False).astype(np.float64, copy=False)


def cut_at_changes(batch: pa.RecordBatch, *keys: Array) -> Iterator[pa.RecordBatch]:
    """The batch, cut wherever one of the keys (n,) differs from the row before. An empty batch gives nothing."""
    if not len(batch):
        return
    changes = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    cuts = 1 + np.flatnonzero(changes)
    for start, end in pairwise([0, *cuts, len(batch)]):
        yield batch.slice(start, end - start)


@dataclass(frozen=True)
class FeatureBatches:
    """Reads the features of input batches, as `columns.feature_columns` selects them."""

    width: int
    categorical: Sequence[int] = ()
    levels: Sequence[Sequence[Any]] = ()  # of each categorical feature, where a model knows them

    def chunks_of(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Chunk]:
        """The batches, cut so that no chunk's matrix exceeds `CHUNK_CELLS`."""
        step = rows_per_chunk(self.width)
        for batch in batches:
            columns = dict(zip(batch.schema.names, batch.columns, strict=True))
            for start in range(0, len(batch), step):
                yield {name: column.slice(start, step) for name, column in columns.items()}

    def matrix(self, chunk: Chunk) -> tuple[Array, Array]:
        """The rows (n, width), and which of them (n,) have another length and were not read.

        A null row is all NaN. The matrix may be a view of the chunk, and may lie in memory column by column.
        """
        if pa.types.is_struct(chunk[VALUES].type):
            columns = pa.RecordBatch.from_struct_array(chunk[VALUES])
            x = columns.to_tensor(null_to_nan=True, row_major=False).to_numpy()
            return self._with_category_codes(x, chunk), np.zeros(len(x), dtype=bool)
        lengths = chunk[VALUES].value_lengths().fill_null(-1).to_numpy()
        values = floats(chunk[VALUES].flatten())
        is_rectangular = (lengths == self.width).all()
        if is_rectangular and not (values[:: self.width] == SPARSE).any():
            x = self._with_category_codes(values.reshape(-1, self.width), chunk)
            return x, np.zeros(len(lengths), dtype=bool)
        return _ragged_matrix(values, lengths, self.width)  # from a vector or an array, which has no categories

    def _with_category_codes(self, x: Array, chunk: Chunk) -> Array:
        if not self.categorical:
            return x
        x = x.copy(order="K")
        for j, levels in zip_longest(self.categorical, self.levels):
            column = chunk[category_column(j)].dictionary_encode(null_encoding="encode")
            codes = codes_of(column.dictionary.to_pylist(), levels or ())
            x[:, j] = codes[column.indices.to_numpy()]
        return x


def _ragged_matrix(values: Array, lengths: Array, width: int) -> tuple[Array, Array]:
    """As `FeatureBatches.matrix`, for lists of which some are null, sparse or of another length.

    `values` holds the lists end to end, and `lengths` (n,) the length of each, which is -1 for null.
    """
    is_null = lengths < 0
    stored = np.maximum(lengths, 0)
    starts = np.cumsum(stored) - stored
    padded = np.r_[values, np.zeros(SPARSE_HEADER)]  # so that a header can be read at every start
    is_sparse = (lengths >= SPARSE_HEADER) & (padded[starts] == SPARSE)
    sizes = np.where(is_sparse, padded[starts + 1], lengths)
    wrong_length = ~is_null & (sizes != width)

    x = np.zeros((len(lengths), width))
    x[is_null] = np.nan
    is_dense = ~is_sparse & (lengths == width)
    x[is_dense] = values[np.repeat(is_dense, stored)].reshape(-1, width)
    entry_counts = np.where(is_sparse & ~wrong_length, (lengths - SPARSE_HEADER) // 2, 0)
    _fill_sparse_rows(x, values, starts + SPARSE_HEADER, entry_counts)
    return x, wrong_length


def _fill_sparse_rows(x: Array, values: Array, starts: Array, counts: Array) -> None:
    """Write sparse rows into `x`. From `starts[i]` on, `values` has `counts[i]` indices, then as many numbers."""
    row_of_entry = np.repeat(np.arange(len(x)), counts)
    entries_before = np.cumsum(counts) - counts
    index_positions = (starts - entries_before)[row_of_entry] + np.arange(len(row_of_entry))
    value_positions = index_positions + counts[row_of_entry]
    x[row_of_entry, values[index_positions].astype(np.intp)] = values[value_positions]


def as_lists(matrix: Array, is_null: Array | None = None) -> pa.Array:
    """A column with a list for each row of `matrix` (n, width), or null where `is_null` (n,) says so."""
    offsets = np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1]
    mask = None
    if is_null is not None and is_null.any():
        mask = pa.array(is_null)
    return pa.ListArray.from_arrays(offsets, matrix.ravel(), mask=mask)


def with_nulls(values: Array, invalid: Array) -> pa.Array:
    """A column with null for the `invalid` rows (n,), and `values` for the others in turn.

    `values` is (valid,), or (valid, k) for a column of lists. NaN becomes null too.
    """
    if values.ndim == 1:
        column = pa.array(values, from_pandas=True)
    else:
        column = as_lists(values, is_null=np.isnan(values[:, 0]))
    if not invalid.any():
        return column
    position_among_valid = np.cumsum(~invalid) - 1
    return column.take(pa.array(position_among_valid, mask=invalid))


def rows_per_sum(sums_bytes: int, width: int) -> int:
    """How many rows to map at once, so that making and adding their sums costs less than reading them."""
    return min(_JOINED_BYTES_PER_SUM_BYTE * sums_bytes, _MAX_JOINED_BYTES) // (DOUBLE_BYTES * width)


def joined_tables(tables: Iterable[Array], rows: int) -> Iterator[Array]:
    """The same rows, in tables (n, width) of at least this many; the last may be shorter."""
    pending: list[Array] = []
    for table in tables:
        pending.append(table)
        if sum(map(len, pending)) >= rows:
            yield _emptied_into_one(pending)
    if pending:
        yield _emptied_into_one(pending)


def _emptied_into_one(tables: list[Array]) -> Array:
    table = tables[0] if len(tables) == 1 else np.concatenate(tables)
    tables.clear()
    return table
