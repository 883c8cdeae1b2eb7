"""Sums over a table that is read at most twice, for which a cache would cost more than it saves."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar, cast

import pyarrow as pa

from fuzzyspark.core.preprocessing.encoding import Encoding
from fuzzyspark.core.rows import Array, Rows, add
from fuzzyspark.core.validity.evaluate import Aggregate
from fuzzyspark.engine.batches import joined_tables, rows_per_sum
from fuzzyspark.engine.ingest.dataset import ingest_as, map_encoded
from fuzzyspark.engine.ingest.fingerprint import TableChanged
from fuzzyspark.engine.ingest.report import RowReport, check_report
from fuzzyspark.engine.ingest.sources import BatchSource, InputTable, ReadPartition
from fuzzyspark.engine.ingest.spec import InputSpec
from fuzzyspark.engine.ingest.validation import RowValidator
from fuzzyspark.engine.parquet.source import by_fastest_reader
from fuzzyspark.engine.partials import PARTIAL, Audited, gather, merge_audited, reduced
from fuzzyspark.engine.shipping import shipped
from fuzzyspark.engine.workers import mapped

T = TypeVar("T")

# The DataFrame API does not tell how many partitions a table has, and so whether their sums need a middle stage.
_SMALL_SUMS_BYTES = 2**17  # the driver can take this much from each of thousands of partitions
_MANY_PARTITIONS = 1024  # assumed for larger sums


def scan(
    table: InputTable, spec: InputSpec, encoding: Encoding, sums_bytes: int, compute: Callable[[Aggregate], T]
) -> tuple[T, RowReport]:
    """What `compute` makes of passes over the rows in this encoding, and a report on those rows.

    `sums_bytes` is about the size of one partition's sums. A table that turns out to give other rows each time is
    ingested after all, so that the result is right for one evaluation of it.
    """

    def uncached(source: BatchSource) -> tuple[T, RowReport]:
        passes = _UncachedPasses(source, spec, encoding, sums_bytes)
        result = compute(passes.aggregate)
        return result, passes.report or RowReport()

    try:
        return by_fastest_reader(table, spec, encoding.features, uncached)
    except TableChanged:
        with ingest_as(table, spec, encoding) as data:
            return compute(data.aggregate), data.report


class _UncachedPasses:
    """Passes that each read and validate the source anew."""

    def __init__(self, source: BatchSource, spec: InputSpec, encoding: Encoding, sums_bytes: int) -> None:
        self._source = source
        self._spec = spec
        self._encoding = encoding
        self._sums_bytes = sums_bytes
        self._plan = source.plan(spec, encoding.features)
        self._validator = RowValidator.of(spec, encoding.features, encoding.levels)
        self.report: RowReport | None = None  # of the last pass

    def aggregate(self, mapper: Callable[[Rows], T], merge: Callable[[T, T], T] = add) -> T:
        """As `Dataset.aggregate`. Raises `TableChanged` if the pass before saw other rows."""
        on_unencoded = partial(map_encoded, self._encoding, mapper, merge)
        task = partial(_scan_partition, self._plan.read, self._validator, self._sums_bytes, on_unencoded, merge)
        partition_count = _MANY_PARTITIONS if self._sums_bytes > _SMALL_SUMS_BYTES else 1
        with shipped(self._plan.partitions, task) as sent:
            partials = mapped(self._plan.partitions, sent, PARTIAL)
            total: Audited[RowReport, T] = gather(
                partials, partial(merge_audited, merge), partition_count, self._sums_bytes
            )
        self._accept(total.audit)
        return cast(T, total.result)

    def _accept(self, report: RowReport) -> None:
        self._source.confirm(report.findings)
        check_report(report, self._spec, self._encoding.features)
        if self.report is not None:
            self.report.fingerprint.confirm(report.fingerprint)
        self.report = report


def _scan_partition(
    read: ReadPartition,
    validator: RowValidator,
    sums_bytes: int,
    mapper: Callable[[Rows], T],
    merge: Callable[[T, T], T],
    batches: Iterable[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    findings: list[object] = []
    report = RowReport()

    def tables() -> Iterator[Array]:
        nonlocal report
        for table, chunk_report in validator.tables(read(batches, findings.append), statistics=False):
            report += chunk_report
            if len(table):
                yield table

    def results() -> Iterator[Audited[RowReport, T]]:
        for table in joined_tables(tables(), rows_per_sum(sums_bytes, validator.width)):
            yield Audited(RowReport(), mapper(validator.unpack(table)))
        yield Audited(replace(report, findings=findings), None)  # a partition without rows answers too

    return reduced(results(), partial(merge_audited, merge))
