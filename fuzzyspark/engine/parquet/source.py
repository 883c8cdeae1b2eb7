"""A plain scan of Parquet files, as a source of input batches."""

from __future__ import annotations

import logging
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import pyarrow as pa
from pyspark.sql import DataFrame

from fuzzyspark.core.preprocessing.validation import Features
from fuzzyspark.engine.batches import rows_per_chunk
from fuzzyspark.engine.fields import Field, numbered
from fuzzyspark.engine.ingest.sources import BatchSource, InputTable, ReadPartition, ReadPlan, source_of
from fuzzyspark.engine.ingest.spec import InputSpec
from fuzzyspark.engine.parquet.errors import Declined, FileChanged
from fuzzyspark.engine.parquet.files import Decoder, Piece, Split, confirm_unchanged
from fuzzyspark.engine.parquet.inputs import InputLayout, input_fields
from fuzzyspark.engine.parquet.plan import Scan, plain_scan
from fuzzyspark.engine.parquet.tasks import Tasks, even_tasks

T = TypeVar("T")

log = logging.getLogger(__name__)

_CHUNKS_PER_BATCH = 4  # more would spread pyarrow's cost for each column further, and leave the processor's cache


def by_fastest_reader(table: InputTable, spec: InputSpec, features: Features, work: Callable[[BatchSource], T]) -> T:
    """What `work` makes of the table: read natively, or by Spark if that is declined at any point."""
    if not isinstance(table, BatchSource):
        try:
            return work(ParquetSource(table, spec, features))
        except Declined as reason:
            log.debug("Spark reads the table: %s", reason)
    return work(source_of(table))


def decoder_for(df: DataFrame, fields: Sequence[Field], mode: str, width: int) -> tuple[Scan, Decoder]:
    """How to decode these fields of `df`, among which are `width` features. Raises `Declined`."""
    scan = None if mode == "never" else plain_scan(numbered(df, fields), any_scheme=mode == "always")
    if scan is None:
        raise Declined("it is no plain scan of Parquet files")
    decoder = Decoder(scan.columns, _CHUNKS_PER_BATCH * rows_per_chunk(width))
    assert decoder.types  # which declines an unusual one before any task runs
    return scan, decoder


def confirm_readable(partitions: Sequence[Sequence[Split]], troubles: Sequence[Exception]) -> None:
    """Raise for the first of the `troubles` that tasks have reported.

    If the driver still sees a file as it was listed, then it has not changed: the workers see another one.
    """
    splits = {split.uri: split for splits in partitions for split in splits} if troubles else {}
    for trouble in troubles:
        if isinstance(trouble, FileChanged):
            with suppress(pa.ArrowException, OSError):
                confirm_unchanged(splits[trouble.uri])
    if troubles:
        raise Declined(str(troubles[0]))


class ParquetSource(BatchSource):
    """The columns that `spec` names, decoded by the tasks. Raises `Declined`, here or after the first reading."""

    def __init__(self, df: DataFrame, spec: InputSpec, features: Features) -> None:
        self._df = df
        fields, self._layout = input_fields(df, spec, features)
        self.scan, self._decoder = decoder_for(df, fields, spec.native_read, len(features.names))

    @property
    def frame(self) -> DataFrame:
        return self._df

    def plan(self, spec: InputSpec, features: Features) -> ReadPlan:
        """The first reading, in Spark's own partitions. A task that meets trouble reports it, and stops."""
        plan = self.plan_for(range(len(self.scan.partitions)))
        return replace(plan, read=partial(_reporting_trouble, plan.read))

    def confirm(self, findings: list[Any]) -> None:
        confirm_readable(self.scan.partitions, findings)

    # In a later reading, trouble fails the task, so that Spark tries it again.

    def plan_for(self, wanted: Container[int]) -> ReadPlan:
        """A reading in Spark's own partitions, in which only the `wanted` ones have rows."""
        partitions = enumerate(self.scan.partitions)
        return self._plan_of(Tasks([[Piece(splits)] if i in wanted else [] for i, splits in partitions]), self._decoder)

    def even_plan(self, rows: Sequence[int], task_count: int, k: int) -> tuple[ReadPlan, int]:
        """A reading in about `task_count` even tasks, and their number. The other arguments are `even_tasks`'."""
        tasks = even_tasks(self.scan.partitions, rows, task_count, self.scan.cores, k)
        return self._plan_of(tasks, replace(self._decoder, verifies=False)), len(tasks)

    def _plan_of(self, tasks: Tasks, decoder: Decoder) -> ReadPlan:
        return ReadPlan(tasks.frame(self._df.sparkSession), partial(_read, tasks, decoder, self._layout))


def _read(
    tasks: Tasks, decoder: Decoder, layout: InputLayout, partition: Iterable[pa.RecordBatch], _: Callable[[Any], None]
) -> Iterator[pa.RecordBatch]:
    return map(layout.batch, tasks.own_batches(decoder, partition))


def _reporting_trouble(
    read: ReadPartition,
    partition: Iterable[pa.RecordBatch],
    add_finding: Callable[[Any], None],
) -> Iterator[pa.RecordBatch]:
    try:
        yield from read(partition, add_finding)
    except (Declined, FileChanged) as trouble:
        add_finding(trouble)
