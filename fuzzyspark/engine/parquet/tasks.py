"""Sharing out the rows of a scan among tasks."""

from __future__ import annotations

import math
import pickle
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from fuzzyspark.engine.parquet.files import Decoder, Piece, Split
from fuzzyspark.engine.workers import partition_id

# A partition is cut only if it is this much larger than a task should be, since each piece decodes the start of its
# row group again.
_TOO_LARGE = 1.3
_MANY_CLUSTERS = 256  # from which a row's arithmetic outweighs its decoding, and so any cut pays


class Tasks:
    """The pieces that each task reads. A worker gets all of this, and unpickles only its own part."""

    def __init__(self, pieces: Sequence[Sequence[Piece]]) -> None:
        self._pickled = [pickle.dumps(own) for own in pieces]

    def __len__(self) -> int:
        return len(self._pickled)

    def frame(self, spark: SparkSession) -> DataFrame:
        """A table with a partition for each task."""
        return spark.range(len(self), numPartitions=len(self))

    def own_batches(self, decoder: Decoder, partition: Iterable[pa.RecordBatch]) -> Iterator[list[pa.Array]]:
        """On a worker: the rows of the task that runs over this `partition` of `frame`."""
        try:
            for piece in self.pieces(partition_id()):
                yield from decoder.batches(piece)
        finally:
            # Its one row is read last. TCP holds back the end of so short a stream for 40 ms, which by now have passed.
            deque(partition, maxlen=0)

    def pieces(self, task: int) -> Sequence[Piece]:
        return pickle.loads(self._pickled[task])


def even_tasks(partitions: Sequence[Sequence[Split]], rows: Sequence[int], count: int, cores: int, k: int = 1) -> Tasks:
    """About `count` tasks with equally many rows, in the table's order, for work with k clusters.

    `rows` has those of each partition.
    """
    task_rows = max(1, sum(rows)) / count
    tasks: dict[int, list[Piece]] = {}
    rows_before = 0
    for splits, partition_rows in zip(partitions, rows, strict=True):
        if k >= _MANY_CLUSTERS and partition_rows <= cores * task_rows:
            edges = _edges_of_tasks(rows_before, partition_rows, task_rows)
        else:
            edges = _equal_edges(partition_rows, task_rows, cores)
        for first, end in pairwise(edges):
            if first < end:
                middle = rows_before + (first + end) / 2
                tasks.setdefault(int(middle / task_rows), []).append(Piece(splits, first, end))
        rows_before += partition_rows
    return Tasks(list(tasks.values()))


def _equal_edges(partition_rows: int, task_rows: float, cores: int) -> list[int]:
    cuts = min(cores, math.ceil(partition_rows / task_rows)) if partition_rows > _TOO_LARGE * task_rows else 1
    return [partition_rows * cut // cuts for cut in range(cuts + 1)]


def _edges_of_tasks(rows_before: int, partition_rows: int, task_rows: float) -> list[int]:
    """A partition's ends, and the places in it where one task's share of the table ends."""
    tasks = range(math.ceil(rows_before / task_rows), math.ceil((rows_before + partition_rows) / task_rows))
    return [0, *(round(task * task_rows) - rows_before for task in tasks), partition_rows]
