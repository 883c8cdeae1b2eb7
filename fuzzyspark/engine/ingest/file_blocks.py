"""Rows that stay in their Parquet files. Decoding those again is quicker than a trip through Spark's cache."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, Row

from fuzzyspark.core.rows import Array, Rows
from fuzzyspark.engine.ingest.blocks import Blocks, PassPlan
from fuzzyspark.engine.ingest.packing import SCHEMA, Packer, ranked_tables
from fuzzyspark.engine.ingest.sources import ReadPartition, ReadPlan
from fuzzyspark.engine.ingest.validation import RowValidator
from fuzzyspark.engine.parquet.source import ParquetSource
from fuzzyspark.engine.workers import mapped

# With its report, a partition sends what it will probably be asked for: this many times its share of the sample, going
# by its bytes. One that is asked for more, since its rows lie far out, is read again.
_SPARE_SHARE = 1.3
_SPARE_ROWS = 16

_MIN_TASK_BYTES = 2**22  # of rows, times k. A task with less is mostly overhead


class FileBlocks(Blocks):
    """Making one runs the Spark job that reads the files for the first time."""

    def __init__(self, source: ParquetSource, partitions: DataFrame, packer: Packer) -> None:
        self._source = source
        partition_bytes = [sum(split.length for split in splits) for splits in source.scan.partitions]
        rows_per_byte = _SPARE_SHARE * packer.sample_size / max(1, sum(partition_bytes))
        heads = {partition: int(rows_per_byte * size) + _SPARE_ROWS for partition, size in enumerate(partition_bytes)}
        packer = replace(packer, head_counts=heads)
        super().__init__(packer, _packed(partitions, packer))
        self._passes = self._passes_by(source.plan_for(heads), len(heads))

    def _balance(self, k: int) -> None:
        worthwhile_tasks = math.ceil(self._bytes_of(self.report) * max(k, 2) / _MIN_TASK_BYTES)
        wanted_tasks = min(self._needed_tasks(self._source.scan.cores), worthwhile_tasks)
        self._passes = self._passes_by(*self._source.even_plan(self.partition_rows, wanted_tasks, k))

    def _passes_by(self, plan: ReadPlan, task_count: int) -> PassPlan:
        return PassPlan(plan.partitions, partial(_tables, plan.read, self.validator), task_count)

    def _fetch_ranked(self, quotas: dict[int, int]) -> dict[int, Array]:
        plan = self._source.plan_for(quotas)
        packer = replace(self.packer, read=plan.read, head_counts=quotas)
        pieces = [(row.id, row.head) for row in _packed(plan.partitions, packer) if row.head is not None]
        return ranked_tables(pieces, self.validator.width)

    def _fetch_all(self) -> Rows:
        self.balance(k=1)
        parts: list[Rows] = self.fold(_as_list, operator.add)
        return Rows.join(parts)


def _packed(partitions: DataFrame, packer: Packer) -> list[Row]:
    return mapped(partitions, packer.pack, SCHEMA).collect()


def _tables(read: ReadPartition, validator: RowValidator, batches: Iterable[pa.RecordBatch]) -> Iterator[Array]:
    findings: list[object] = []
    return validator.valid_tables(read(batches, findings.append))


def _as_list(rows: Rows) -> list[Rows]:
    return [rows]
