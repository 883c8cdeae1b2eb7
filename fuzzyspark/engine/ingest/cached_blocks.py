"""Rows that Spark has read, kept in its cache as binary blocks."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.core.rows import Array, Rows
from fuzzyspark.engine.batches import CHUNK_CELLS
from fuzzyspark.engine.caching import cached
from fuzzyspark.engine.ingest.binary import from_blocks, narrowed_width, widened
from fuzzyspark.engine.ingest.blocks import Blocks, PassPlan
from fuzzyspark.engine.ingest.fingerprint import Fingerprint
from fuzzyspark.engine.ingest.packing import POSITION_BITS, SCHEMA, Packer, ranked_tables
from fuzzyspark.engine.workers import mapped

_SPLIT_BYTES = 2**26  # a partition whose bytes times k are below this is not worth a shuffle to split
_UNEVEN = 1.6  # times a core's even share, beyond which the largest partition is split
_PIECES_PER_SPLIT = 4  # a split makes no task smaller than a quarter of the least that is worth splitting
_SPARE_TASKS = 3  # times the tasks that are needed, up to which merging them saves next to nothing

# Fetching a little from each of many partitions: a task for each would cost more than the reading.
_MANY_TASKS = 32
_PARTITIONS_PER_FETCH = 16

_RANGE_TO_COUNT_CORES = 2**16  # more rows than there are cores, so that no partition of the range is empty


class CachedBlocks(Blocks):
    """Making one runs the Spark job that reads the input. The blocks stay cached until `cleanup` closes."""

    def __init__(self, partitions: DataFrame, packer: Packer, cleanup: ExitStack) -> None:
        self._packed = cached(mapped(partitions, packer.pack, SCHEMA), cleanup)
        self._cleanup = cleanup
        sent = self._packed.where("report IS NOT NULL OR head IS NOT NULL").selectExpr("id", "report", "head").collect()
        super().__init__(packer, sent)
        read = partial(_tables, self.validator.width, packer.singles)
        self._passes = PassPlan(self._packed.select("block"), read, len(self.partition_reports))

    def _balance(self, k: int) -> None:
        largest_bytes = max(map(self._bytes_of, self.partition_reports.values()))
        total_bytes = self._bytes_of(self.report)
        task_count = self._passes.task_count
        worth_splitting = _SPLIT_BYTES / max(k, 2)
        if largest_bytes <= worth_splitting and task_count <= _SPARE_TASKS:
            return  # however many cores there are, which would take a Spark job to count

        cores = _count_cores(self._packed)
        needed_tasks = self._needed_tasks(cores)
        is_uneven = largest_bytes > _UNEVEN * total_bytes / cores
        if is_uneven and largest_bytes > worth_splitting:
            self._shuffle_into(min(needed_tasks, math.ceil(_PIECES_PER_SPLIT * total_bytes / worth_splitting)))
        elif task_count > _SPARE_TASKS * needed_tasks:
            self._passes = PassPlan(self._passes.tasks.coalesce(needed_tasks), self._passes.read, needed_tasks)

    def _shuffle_into(self, task_count: int) -> None:
        """Spread the blocks evenly, and cache them so in place of the first cache."""
        shuffled = self._packed.select("id", "block").repartition(task_count, "id").sortWithinPartitions("id")
        shuffled = cached(shuffled, self._cleanup)
        shuffled.count()  # fills the new cache while the old one is still there
        self._passes = PassPlan(shuffled.select("block"), self._passes.read, task_count)
        if self._packed.is_cached:
            self._packed.unpersist()

    def _fetch_ranked(self, quotas: dict[int, int]) -> dict[int, Array]:
        quota_list = ",".join(str(quotas.get(partition, -1)) for partition in range(max(quotas) + 1))
        partition_sql = f"INT(shiftright(id, {POSITION_BITS}))"
        position_sql = f"id % {2**POSITION_BITS}"
        # `get` gives null for the partitions after the last that has rows, where an index would fail in ANSI mode.
        quota_sql = f"get(CAST(split('{quota_list}', ',') AS ARRAY<BIGINT>), {partition_sql})"
        wanted = self._packed.where(f"ranked IS NOT NULL AND {position_sql} <= {quota_sql}")
        return ranked_tables(self._in_few_tasks(wanted).selectExpr("id", "ranked").collect(), self.validator.width)

    def _fetch_all(self) -> Rows:
        blocks = [row.block for row in self._in_few_tasks(self._passes.tasks).collect()]
        tables = list(self._passes.read([pa.record_batch({"block": pa.array(blocks, pa.large_binary())})]))
        self.report.fingerprint.confirm(sum(map(Fingerprint.of, tables), Fingerprint()))
        return Rows.join([self.validator.unpack(table) for table in tables])

    def _in_few_tasks(self, df: DataFrame) -> DataFrame:
        """`df`, which has a few rows from each partition, ready to be collected."""
        if len(self.partition_reports) <= _MANY_TASKS:
            return df
        return df.coalesce(math.ceil(len(self.partition_reports) / _PARTITIONS_PER_FETCH))


def _count_cores(df: DataFrame) -> int:
    """Spark's default parallelism, which the DataFrame API shows only in how it splits a range."""
    numbers = df.sparkSession.range(_RANGE_TO_COUNT_CORES).select("id", F.spark_partition_id())
    _, last_partition = numbers.tail(1)[0]
    return last_partition + 1


def _tables(width: int, singles: int, batches: Iterable[pa.RecordBatch]) -> Iterator[Array]:
    """The rows in batches of blocks, as tables (n, width) of about a chunk each."""
    for batch in batches:
        if len(batch):
            for words in from_blocks(batch.column("block"), narrowed_width(width, singles), CHUNK_CELLS):
                yield widened(words, singles)
