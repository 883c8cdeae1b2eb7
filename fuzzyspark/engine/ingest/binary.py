"""Row-major float64 tables as Arrow binary values, which Spark caches and hands back far faster than rows.

A *block* is one such value, and holds whole rows. A plain block is just their doubles. A compressed block is a header
of three doubles, then the zstd data, padded to a multiple of eight bytes. The header holds infinity, with which no
valid row begins, and the sizes in bytes before and after the compression.

Features that came as float32 stay so: `narrowed` puts two of them in the place of each double.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from fuzzyspark.core.rows import Array
from fuzzyspark.engine.batches import DOUBLE_BYTES
from fuzzyspark.engine.compatibility import BLOCK_BYTES

_HEADER_CELLS = 3
_MAX_NONZERO_SHARE = 1 / 4  # of a table that is worth compressing
_COMPRESSED_BYTES_PER_NONZERO = 4  # a guess, which only sets how many rows go into a block


def narrowed_width(width: int, singles: int) -> int:
    return width - singles // 2


def narrowed(table: Array, singles: int) -> Array:
    """The table (n, width) with its first `singles` columns, whose values float32 holds exactly, in half the room."""
    pairs = singles // 2
    if not pairs:
        return table
    words = np.empty((len(table), table.shape[1] - pairs))
    words.view(np.float32)[:, : 2 * pairs] = table[:, : 2 * pairs]
    words[:, pairs:] = table[:, 2 * pairs :]
    return words


def widened(words: Array, singles: int) -> Array:
    """The inverse of `narrowed`."""
    pairs = singles // 2
    if not pairs:
        return words
    return np.concatenate([words.view(np.float32)[:, : 2 * pairs], words[:, pairs:]], axis=1, dtype=np.float64)


def to_blocks(table: Array) -> tuple[pa.Array, int]:
    """The table (n, width) in blocks, and the rows in each. Wide rows that are mostly zeros are compressed."""
    width = table.shape[1]
    if _is_wide(width):
        nonzeros = int(np.count_nonzero(table))
        if nonzeros <= _MAX_NONZERO_SHARE * table.size:
            return _compressed_blocks(table, nonzeros)
    rows_each = max(1, BLOCK_BYTES // (DOUBLE_BYTES * width))
    return to_binary(table, rows_each), rows_each


def to_binary(table: Array, rows_each: int) -> pa.Array:
    """The table cut into plain blocks of `rows_each` rows, without a copy."""
    row_edges = np.append(np.arange(0, len(table), rows_each), len(table))
    offsets = row_edges.astype(np.int32) * (DOUBLE_BYTES * table.shape[1])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(np.ascontiguousarray(table))]
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)


def from_blocks(blocks: pa.Array, width: int, cells: int) -> Iterator[Array]:
    """The table that `blocks` hold, in parts of about `cells` numbers; without a copy unless some are compressed."""
    numbers, edges = _as_doubles(blocks)
    if _is_wide(width) and _any_compressed(numbers, edges):
        yield from _decompressed_parts(numbers, edges, width, cells)
        return
    table = numbers[edges[0] :].reshape(-1, width)
    step = max(1, cells // width)
    for start in range(0, len(table), step):
        yield table[start : start + step]


def _is_wide(width: int) -> bool:
    """Whether one row is more than a block should hold."""
    return DOUBLE_BYTES * width > BLOCK_BYTES


def _compressed_blocks(table: Array, nonzeros: int) -> tuple[pa.Array, int]:
    expected_bytes = _COMPRESSED_BYTES_PER_NONZERO * nonzeros + len(table)  # and a byte for each row's zeros
    rows_each = max(1, BLOCK_BYTES * len(table) // expected_bytes)
    blocks = [_compress(table[start : start + rows_each]) for start in range(0, len(table), rows_each)]
    return pa.array(blocks), rows_each


def _compress(rows: Array) -> bytes:
    data = pa.compress(rows.tobytes(), "zstd", asbytes=True)
    header = np.array([np.inf, rows.nbytes, len(data)]).tobytes()
    padding = bytes(-len(data) % DOUBLE_BYTES)
    return header + data + padding


def _decompress(block: Array) -> Array:
    _, plain_bytes, compressed_bytes = block[:_HEADER_CELLS]
    data = block[_HEADER_CELLS:].tobytes()[: int(compressed_bytes)]
    return np.frombuffer(pa.decompress(data, int(plain_bytes), "zstd"))


def _as_doubles(blocks: pa.Array) -> tuple[Array, Array]:
    """A view of the column's whole buffer as doubles, and where in it each block starts and the last one ends."""
    _, offset_buffer, data_buffer = blocks.buffers()
    offset_type = np.int64 if pa.types.is_large_binary(blocks.type) else np.int32
    offsets: Array = np.frombuffer(offset_buffer, offset_type, blocks.offset + len(blocks) + 1)
    edges = offsets[blocks.offset :] // DOUBLE_BYTES  # a slice of a column shares the buffers of the whole
    return np.frombuffer(data_buffer or b"", np.float64, edges[-1]), edges


def _any_compressed(numbers: Array, edges: Array) -> bool:
    is_filled = np.diff(edges) > 0
    first_numbers = numbers[edges[:-1][is_filled]]
    return bool(np.isinf(first_numbers).any())


def _decompressed_parts(numbers: Array, edges: Array, width: int, cells: int) -> Iterator[Array]:
    pending: list[Array] = []
    pending_cells = 0
    for start, end in pairwise(edges):
        if start == end:
            continue
        block = numbers[start:end]
        if np.isinf(block[0]):
            block = _decompress(block)
        pending.append(block)
        pending_cells += len(block)
        if pending_cells >= cells:
            yield np.concatenate(pending).reshape(-1, width)
            pending = []
            pending_cells = 0
    if pending:
        yield np.concatenate(pending).reshape(-1, width)
