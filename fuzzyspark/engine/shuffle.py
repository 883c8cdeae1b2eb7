"""Sending float64 tables to numbered boxes, and working on one box at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from fuzzyspark.core.record import Array
from fuzzyspark.engine.workers import mapped

PARCELS = "box int, kind int, piece int, data binary"

Parcel = tuple[int, int, Array]  # a box, a kind of table, and rows of it

_PIECE_CELLS = 2**14  # Spark 3.5 bounds a batch by its rows alone


def to_batches(parcels: Iterable[Parcel]) -> Iterator[pa.RecordBatch]:
    """Rows of `PARCELS`. Each `data` holds its table's width, then some whole rows of it, as little-endian doubles."""
    types = {"box": pa.int32(), "kind": pa.int32(), "piece": pa.int32(), "data": pa.binary()}
    for box, kind, table in parcels:
        step = max(1, _PIECE_CELLS // table.shape[1])
        pieces = [np.r_[table.shape[1], table[at : at + step].ravel()] for at in range(0, len(table), step)]
        if n := len(pieces):
            data = [piece.astype("<f8", copy=False).tobytes() for piece in pieces]
            yield pa.record_batch([[box] * n, [kind] * n, list(range(n)), data], schema=pa.schema(types))


def to_table(pieces: Iterable[bytes]) -> Array:
    values = (np.frombuffer(piece, "<f8") for piece in pieces)
    return np.vstack([found[1:].reshape(-1, int(found[0])) for found in values])


def by_box(
    parcels: DataFrame,
    boxes: int,
    work: Callable[[int, dict[int, Array]], Iterator[pa.RecordBatch]],
    schema: str = PARCELS,
) -> DataFrame:
    """`work` of each box and its tables by kind. A worker holds one box at a time."""
    ordered = parcels.repartition(math.ceil(boxes / 2), "box").sortWithinPartitions("box", "kind", "piece")
    return mapped(ordered, partial(_each_box, work), schema)


def _each_box(
    work: Callable[[int, dict[int, Array]], Iterator[pa.RecordBatch]], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    rows = (row for batch in batches for row in batch.to_pylist())
    for box, parcels in groupby(rows, lambda row: row["box"]):
        kinds = groupby(parcels, lambda row: row["kind"])
        yield from work(box, {kind: to_table(row["data"] for row in pieces) for kind, pieces in kinds})
