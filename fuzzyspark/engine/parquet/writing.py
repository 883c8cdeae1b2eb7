"""Scoring and writing in one task. For a plain scan that task also reads, so that no value passes through the JVM.

Each attempt of a task writes a file under a name of its own, and reports it when it is whole. Spark passes on the
report of one attempt only, so whoever keeps just the reported files has every row once.
"""

from __future__ import annotations

import operator
import uuid
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import types as T

from fuzzyspark.core.preprocessing.validation import LARGEST
from fuzzyspark.engine.batches import WEIGHT, floats, rechunked
from fuzzyspark.engine.counting import Count, Counts
from fuzzyspark.engine.fields import Field, numbered
from fuzzyspark.engine.ingest.dataset import Dataset
from fuzzyspark.engine.ingest.spec import InputSpec
from fuzzyspark.engine.parquet.column_types import arrow_type, conformed
from fuzzyspark.engine.parquet.errors import Declined, FileChanged
from fuzzyspark.engine.parquet.file_format import FileFormat
from fuzzyspark.engine.parquet.files import Split
from fuzzyspark.engine.parquet.inputs import InputLayout, input_fields
from fuzzyspark.engine.parquet.source import confirm_readable, decoder_for
from fuzzyspark.engine.parquet.tasks import even_tasks
from fuzzyspark.engine.partials import PARTIAL, gather, reduced
from fuzzyspark.engine.scoring import ScoringReader, list_cells, output_type, score_batches
from fuzzyspark.engine.workers import mapped, partition_id

_ROW_GROUP_BYTES = 2**26  # before compression; a worker holds one row group
_SCORED_CELLS = 2**21  # memberships that are taken at once
_MIN_FILE_ROWS = 2**16  # a partition is not cut for the sake of idle cores into files smaller than this
_REPORT_BYTES = 2**16  # about what one task reports
# Up to here, starting Spark's own writer costs more than handing every column to Python.
_SMALL_TABLE_ROWS = 100_000

_ReadColumns = Callable[[Iterable[pa.RecordBatch]], Iterator[list[pa.Array]]]


class WrittenFile(NamedTuple):
    name: str
    size: int
    counts: Counts  # by prediction, as `counting.count_by` gives them


class Destination(NamedTuple):
    folder: str  # a local one that exists, as Hadoop names it
    carried: Collection[str]  # the columns of the input that are written too
    varied: Collection[str]  # the columns whose values hardly repeat, and so get no dictionary


def write_scored(
    df: DataFrame,
    spec: InputSpec,
    reader: ScoringReader,
    outputs: Mapping[str, str],
    data: Dataset,
    destination: Destination,
) -> list[WrittenFile]:
    """Write the rows that were ingested as `data`, with `outputs` (output to column name). Raises `Declined`."""
    is_small = data.report.rows <= _SMALL_TABLE_ROWS
    if spec.native_read == "never" or "prediction" not in outputs or not (data.reader == "native" or is_small):
        raise Declined("only a plain scan or a small table gains by it")
    features = reader.scorer.encoding.features
    inputs, layout = input_fields(df, spec, features)
    carried = [field for field in df.schema if field.name in destination.carried]
    fields = [*inputs, *(Field((field.name,), field.dataType, {}) for field in carried)]
    schema = T.StructType([*carried, *(T.StructField(name, output_type(output)) for output, name in outputs.items())])
    file_format = FileFormat.of(df, schema, destination.varied)

    batch_rows = max(1, _SCORED_CELLS // max(1, list_cells(reader.scorer, outputs)))
    if data.reader == "native":
        shape = reader.scorer.clusters.k, len(features.names)
        reading = _from_files(df, fields, spec, shape, data.partition_rows, batch_rows)
    else:
        reading = _from_spark(df, fields, batch_rows)
    writer = _Writer(reading.read, len(inputs), layout, reader, list(outputs), file_format, destination.folder)
    reports = mapped(reading.partitions, writer.run, PARTIAL)
    results: list[Any] = gather(reports, operator.add, len(data.partition_rows), _REPORT_BYTES)
    confirm_readable(reading.splits, [result for result in results if isinstance(result, Exception)])
    return results


class _Reading(NamedTuple):
    partitions: DataFrame
    read: _ReadColumns
    splits: Sequence[Sequence[Split]]


def _from_files(
    df: DataFrame,
    fields: list[Field],
    spec: InputSpec,
    shape: tuple[int, int],
    partition_rows: Sequence[int],
    batch_rows: int,
) -> _Reading:
    """For a model whose centers have this `shape`."""
    k, width = shape
    scan, decoder = decoder_for(df, fields, spec.native_read, width)
    if len(scan.partitions) != len(partition_rows):
        raise Declined("Spark has split the files in another way")
    task_count = max(len(partition_rows), min(scan.cores, sum(partition_rows) // _MIN_FILE_ROWS))
    tasks = even_tasks(scan.partitions, partition_rows, task_count, scan.cores, k)
    decoder = replace(decoder, batch_rows=min(decoder.batch_rows, batch_rows))
    return _Reading(tasks.frame(df.sparkSession), partial(tasks.own_batches, decoder), scan.partitions)


def _from_spark(df: DataFrame, fields: list[Field], batch_rows: int) -> _Reading:
    types = [arrow_type(field.dataType) for field in fields]
    if any(kind.num_fields for kind in types):
        raise Declined("not every release of Spark hands nested columns to Python")

    def read(partition: Iterable[pa.RecordBatch]) -> Iterator[list[pa.Array]]:
        for batch in rechunked(partition, min(batch_rows, _MIN_FILE_ROWS)):
            yield [conformed(values, kind) for values, kind in zip(batch.columns, types, strict=True)]

    return _Reading(numbered(df, fields), read, splits=[])


@dataclass(frozen=True)
class _Writer:
    """The task. `read` gives the model's inputs, and then the columns that are carried along."""

    read: _ReadColumns
    input_count: int
    layout: InputLayout
    reader: ScoringReader
    outputs: list[str]
    file_format: FileFormat
    folder: str

    def run(self, partition: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        result: WrittenFile | Exception
        try:
            result = self._write(partition)
        except (Declined, FileChanged) as trouble:
            result = trouble
        except (pa.ArrowException, OSError) as error:  # as where this machine does not have the folder
            result = Declined(f"pyarrow cannot write to '{self.folder}': {error}")
        deque(partition, maxlen=0)  # what trouble has left unread
        return reduced(iter([[result]]), operator.add)

    def _write(self, partition: Iterable[pa.RecordBatch]) -> WrittenFile:
        name = f"part-{partition_id():05}-{uuid.uuid4()}{self.file_format.ending}"
        path = f"{self.folder.removeprefix('file:')}/{name}"
        counts: Counts = {}
        with pa.OSFile(path, "wb") as stream:
            with self.file_format.writer(stream) as file:
                for row_group in _row_groups(self._scored(partition, counts)):
                    file.write_table(row_group, row_group_size=len(row_group))
            size = stream.tell()
        return WrittenFile(name, size, counts)

    def _scored(self, partition: Iterable[pa.RecordBatch], counts: Counts) -> Iterator[pa.RecordBatch]:
        """The rows to write, which are added to `counts`."""
        schema = self.file_format.schema
        output_types = schema.types[-len(self.outputs) :]
        for arrays in self.read(partition):
            inputs = self.layout.batch(arrays[: self.input_count])
            (scores,) = rechunked(score_batches(self.reader, self.outputs, [inputs]), len(inputs))
            _count(inputs, scores, counts)
            outputs = [values.cast(kind) for values, kind in zip(scores.columns, output_types, strict=True)]
            yield pa.record_batch([*arrays[self.input_count :], *outputs], schema)


def _count(inputs: pa.RecordBatch, scores: pa.RecordBatch, counts: Counts) -> None:
    lowest = -2  # stands for null; noise is -1
    predictions = scores["prediction"].fill_null(lowest).to_numpy() - lowest
    rows = np.bincount(predictions)
    weights = rows.astype(float)
    if WEIGHT in inputs.schema.names:
        w = floats(inputs[WEIGHT])
        weights = np.bincount(predictions, np.where((w >= 0) & (w <= LARGEST), w, 0.0))
    for position in np.flatnonzero(rows).tolist():
        key = (position + lowest if position else None,)
        counts[key] = counts.get(key, Count(0, 0.0)).plus(Count(int(rows[position]), float(weights[position])))


def _row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    pending: list[pa.RecordBatch] = []
    pending_bytes = 0
    for batch in batches:
        pending.append(batch)
        pending_bytes += batch.nbytes
        if pending_bytes >= _ROW_GROUP_BYTES:
            yield pa.Table.from_batches(pending)
            pending = []
            pending_bytes = 0
    if pending:
        yield pa.Table.from_batches(pending)
