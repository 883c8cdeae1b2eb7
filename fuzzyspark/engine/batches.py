"""From Arrow batches to NumPy matrices and back. Runs on the workers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fuzzyspark.core.categories import codes_of
from fuzzyspark.core.record import Array

CHUNK_CELLS = 2**19  # numbers handled at once (4 MB), however wide or sparse the rows of a batch are


def floats(values: pa.Array) -> Array:
    """A column of doubles with NaN for null."""
    return values.to_numpy(zero_copy_only=False).astype(np.float64, copy=False)


def _lengths(lists: pa.Array) -> Array:
    """The length of each list; -1 for null."""
    return lists.value_lengths().fill_null(-1).to_numpy()


@dataclass(frozen=True)
class FeatureBatches:
    """Reads the columns made by `columns.feature_columns`."""

    width: int
    categorical: Sequence[int] = ()

    def chunks(self, batch: Mapping[str, pa.Array]) -> Iterator[dict[str, pa.Array]]:
        step = max(1, CHUNK_CELLS // self.width)
        for start in range(0, len(batch["values"]), step):
            yield {name: column.slice(start, step) for name, column in batch.items()}

    def chunks_of(self, batches: Iterable[pa.RecordBatch]) -> Iterator[dict[str, pa.Array]]:
        for batch in batches:
            yield from self.chunks(dict(zip(batch.schema.names, batch.columns, strict=True)))

    def matrix(self, chunk: Mapping[str, pa.Array]) -> tuple[Array, Array]:
        """Rows (n, width), all NaN where null, and which rows have another length and were not read."""
        lengths, values = _lengths(chunk["values"]), floats(chunk["values"].flatten())
        sizes = chunk["size"].to_numpy() if "size" in chunk else np.full(len(lengths), -1)
        sparse = sizes >= 0
        dense = ~sparse & (lengths == self.width)
        if dense.all():
            return self._with_codes(values.reshape(-1, self.width), chunk), ~dense
        wrong = np.where(sparse, sizes != self.width, ~dense & (lengths >= 0))
        owner = np.repeat(np.arange(len(lengths)), np.maximum(lengths, 0))
        x = np.zeros((len(lengths), self.width))
        x[lengths < 0] = np.nan
        x[dense] = values[dense[owner]].reshape(-1, self.width)
        if sparse.any():
            stored = sparse[owner]
            fits = ~wrong[owner[stored]]
            x[owner[stored][fits], chunk["indices"].flatten().to_numpy()[fits]] = values[stored][fits]
        return x, wrong

    def _with_codes(self, x: Array, chunk: Mapping[str, pa.Array]) -> Array:
        x = x.copy() if self.categorical else x
        for j in self.categorical:
            column = chunk[f"category{j}"].dictionary_encode(null_encoding="encode")
            x[:, j] = codes_of(column.dictionary.to_pylist())[column.indices.to_numpy()]
        return x


def with_nulls(values: Array, bad: Array) -> pa.Array:
    """A column with `values` (one each, or a list each) for the usable rows and null for the `bad` ones and NaN."""
    if values.ndim == 1:
        column = pa.array(values, from_pandas=True)
    else:
        offsets = np.arange(len(values) + 1, dtype=np.int32) * values.shape[1]
        column = pa.ListArray.from_arrays(
            offsets, values.ravel(), mask=pa.array(np.isnan(values[:, 0])) if np.isnan(values[:, 0]).any() else None
        )
    return column.take(pa.array(np.cumsum(~bad) - 1, mask=bad)) if bad.any() else column


def to_binary(table: Array, rows_each: int) -> pa.Array:
    """A row-major float64 table cut into binary values, without a copy."""
    offsets = np.append(np.arange(0, len(table), rows_each), len(table)).astype(np.int32) * (8 * table.shape[1])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(np.ascontiguousarray(table))]
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)


def from_binary(blocks: pa.Array, width: int) -> Array:
    """The table that `blocks` hold, without a copy."""
    _, offsets, data = blocks.buffers()
    kind = np.int64 if pa.types.is_large_binary(blocks.type) else np.int32
    edges = np.frombuffer(offsets, kind, blocks.offset + len(blocks) + 1)[blocks.offset :]
    table = np.frombuffer(data or b"", np.float64, (edges[-1] - edges[0]) // 8, edges[0])
    return table.reshape(-1, width)
