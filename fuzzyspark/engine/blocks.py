"""The ingested table: cached blocks of rows, and map and reduce over them."""

from __future__ import annotations

import logging
import math
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial, reduce
from itertools import chain, groupby
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel, TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.core.errors import InputError
from fuzzyspark.core.rows import Rows
from fuzzyspark.core.sampling import top
from fuzzyspark.engine.batches import CHUNK_CELLS
from fuzzyspark.engine.binary import from_blocks
from fuzzyspark.engine.packing import SCHEMA, Packer, Report
from fuzzyspark.engine.workers import explained, mapped

T = TypeVar("T")
Mapper = Callable[[Rows], T]

log = logging.getLogger(__name__)

PARTIAL = "part long, value binary"
_TASK_BYTES = 2**28  # a task's share of the blocks; each task has a fixed cost
_SPLIT_BYTES = 2**26  # a partition whose bytes times k are below this is not worth a shuffle to split
_DRIVER_BYTES = 2**26  # partial results that the driver takes at once


def cached(df: DataFrame, cleanup: ExitStack) -> DataFrame:
    """`df`, cached until `cleanup` closes, on platforms that allow it."""
    try:
        # Serialised, the cache lies in 1 MB chunks, for each of which the JVM may set aside twice that.
        df = df.persist(StorageLevel.MEMORY_AND_DISK_DESER)
    except PySparkException as refusal:
        log.info("Running without a cache: %s", refusal)
    else:
        cleanup.callback(df.unpersist)
    return df


def count_cores(df: DataFrame) -> int:
    """Spark's default parallelism, which the DataFrame API shows only in how it splits a range."""
    last = df.sparkSession.range(2**16).select("id", F.spark_partition_id()).tail(1)
    return last[0][1] + 1


class Blocks:
    """Reads `columns` once. The cache is released when `cleanup` closes."""

    def __init__(self, columns: DataFrame, packer: Packer, cleanup: ExitStack) -> None:
        self._packer, self._cleanup = packer, cleanup
        self._packed = cached(mapped(columns, packer.__call__, SCHEMA), cleanup)
        with explained():
            found = sorted(self._packed.where("report is not null").select("id", "report").collect())
        self._reports = {row.id >> 40: pickle.loads(row.report) for row in found}
        reports = list(self._reports.values())
        self.report: Report = sum(reports, Report())
        self._bytes = [8 * packer.width * report.packed for report in reports]
        self._blocks = self._packed.select("id", "block")
        self._tasks = len(reports)

    def collect(self) -> Rows:
        blocks = [row[0] for row in self._few(self._blocks).select("block").collect()]
        return Rows.join(list(_chunks(self._packer, [pa.record_batch({"block": pa.array(blocks, pa.large_binary())})])))

    def _few(self, df: DataFrame) -> DataFrame:
        """For fetching a little from each partition, where a task for each would cost more than the reading."""
        return df.coalesce(math.ceil(self._tasks / 16)) if self._tasks > 32 else df

    def sample(self, size: int) -> Rows:
        """A weighted sample. A partition gives rows half by its weight, half by its part in the variance."""
        whole = self.report.moments
        assert whole is not None
        scale = whole.precision if self._packer.standardise else np.ones(len(whole.mean))
        parts = {part: report for part, report in self._reports.items() if report.packed}
        weight = np.array([report.weight for report in parts.values()])
        scatter = np.array(
            [(m.scatter + m.weight * (m.mean - whole.mean) ** 2) @ scale for m in (r.moments for r in parts.values())]
        )
        shares = weight / weight.sum() + (scatter / scatter.sum() if scatter.any() else weight / weight.sum())
        quotas = dict(zip(parts, np.ceil(size * shares / 2).astype(int).tolist(), strict=True))

        listed = ",".join(str(quotas.get(part, 0)) for part in range(max(parts) + 1))
        quota = F.split(F.lit(listed), ",").cast("array<long>")[F.shiftright("id", 40).cast("int")]
        wanted = self._few(self._packed.where("ranked is not null").where(F.col("id") % 2**40 <= quota))
        samples = []
        for part, pieces in groupby(sorted(wanted.select("id", "ranked").collect()), lambda row: row.id >> 40):
            ranked = np.frombuffer(b"".join(piece.ranked for piece in pieces)).reshape(-1, self._packer.width + 2)
            table, boost = top(ranked, quotas[part], len(ranked) == parts[part].packed)
            rows = self._packer.unpack(table)
            samples.append(Rows(rows.x, rows.w * boost, rows.labels))
        return Rows.join(samples)

    def balance(self, k: int) -> None:
        """Arrange for passes with k clusters to run as few, even tasks, with one for every core."""
        cores, total = count_cores(self._blocks), sum(self._bytes)
        tasks = cores * math.ceil(total / _TASK_BYTES / cores)
        least = _SPLIT_BYTES / max(k, 2)
        if max(self._bytes) > max(1.6 * total / cores, least):
            self._tasks = min(tasks, math.ceil(4 * total / least))
            spread = self._blocks.repartition(self._tasks, "id").sortWithinPartitions("id")
            self._blocks = cached(spread, self._cleanup)
            self._blocks.count()
            if self._packed.is_cached:
                self._packed.unpersist()
        elif self._tasks > 3 * tasks:
            self._blocks, self._tasks = self._blocks.coalesce(tasks), tasks

    def map(self, function: Mapper[Iterator[pa.RecordBatch]], schema: str) -> DataFrame:
        packer = self._packer
        blocks = self._blocks.select("block")
        return mapped(blocks, lambda batches: chain.from_iterable(map(function, _chunks(packer, batches))), schema)

    def fold(self, mapper: Mapper[T], merge: Callable[[T, T], T], example: Rows | None = None) -> T:
        """One pass. Mapping an `example` shows the size of a partial result, and so how many can be fetched."""
        parts = mapped(self._blocks.select("block"), partial(_map, self._packer, mapper, merge), PARTIAL)
        size = len(pickle.dumps(mapper(example))) if example is not None and self._tasks > 2 else 0
        return gather(parts, merge, self._tasks, max(size, 2**18))


def gather(parts: DataFrame, merge: Callable[[T, T], T], count: int, size: int) -> T:
    """The merge of `count` partial results of `size` bytes, with middle stages while they are too much to fetch."""
    while count > max(2, _DRIVER_BYTES // size):
        count = math.ceil(count / 64)
        parts = parts.repartition(count, "part").sortWithinPartitions("part")
        parts = mapped(parts, partial(_combine, merge), PARTIAL)
    with explained():
        found = sorted(parts.collect(), key=lambda row: row.part)
    if not found:
        raise InputError("There are no rows to work on: the table is empty.")
    return reduce(merge, (pickle.loads(row.value) for row in found))


def _chunks(packer: Packer, batches: Iterable[pa.RecordBatch]) -> Iterator[Rows]:
    for batch in filter(len, batches):
        yield from map(packer.unpack, from_blocks(batch.column("block"), packer.width, CHUNK_CELLS))


def _map(
    packer: Packer, mapper: Mapper[T], merge: Callable[[T, T], T], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    return reduced(map(mapper, _chunks(packer, batches)), merge)


def _combine(merge: Callable[[T, T], T], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    return reduced((pickle.loads(value.as_py()) for batch in batches for value in batch.column("value")), merge)


def reduced(results: Iterator[Any], merge: Callable[[Any, Any], Any]) -> Iterator[pa.RecordBatch]:
    context = TaskContext.get()
    for first in results:  # at most once, since `reduce` takes the rest; an empty partition says nothing
        value = pickle.dumps(reduce(merge, results, first))
        yield pa.record_batch({"part": [context.partitionId() if context else 0], "value": [value]})
