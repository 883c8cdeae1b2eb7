"""The valid rows of an ingested table, wherever they are kept, and map and reduce over them."""

from __future__ import annotations

import math
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar, cast

import pyarrow as pa
from pyspark.sql import DataFrame, Row

from fuzzyspark.core.rows import Array, Rows
from fuzzyspark.engine.batches import DOUBLE_BYTES, joined_tables, rows_per_sum
from fuzzyspark.engine.ingest.fingerprint import Fingerprint
from fuzzyspark.engine.ingest.packing import RANK_COLUMNS, Packer, partition_of, ranked_tables
from fuzzyspark.engine.ingest.report import RowReport
from fuzzyspark.engine.ingest.validation import RowValidator
from fuzzyspark.engine.partials import PARTIAL, Audited, gather, merge_audited, reduced
from fuzzyspark.engine.shipping import shipped
from fuzzyspark.engine.workers import mapped

T = TypeVar("T")

# Each task has a fixed cost, so passes run as few tasks; but a task that is much larger than the rest idles cores.
_TASK_BYTES = 2**28  # a task's share of the rows
_TASK_BYTES_PER_MODEL_BYTE = 64  # or more than that, since each task is sent the model and sends back its sums
_MIN_PARTIAL_BYTES = 2**18  # assumed of a partial result, whose size an example row may understate

ReadTables = Callable[[Iterable[pa.RecordBatch]], Iterator[Array]]


class PassPlan(NamedTuple):
    """How a pass gets the rows: `read` makes tables (n, width) of each of the `task_count` partitions of `tasks`."""

    tasks: DataFrame
    read: ReadTables
    task_count: int


class Blocks(ABC):
    """What a `Packer` has read. Each later reading is compared with that one, and raises `TableChanged` if it differs.

    `sent` holds the rows of `packing.SCHEMA` that the tasks have meant for the driver.
    """

    _passes: PassPlan  # which a subclass sets
    _model_bytes = 0  # of the centers that passes are made for

    def __init__(self, packer: Packer, sent: Sequence[Row]) -> None:
        self.packer = packer
        self.validator = packer.validator
        reports = sorted((row.id, row.report) for row in sent if row.report is not None)
        self.partition_reports = {partition_of(row_id): pickle.loads(report) for row_id, report in reports}
        self.report: RowReport = sum(self.partition_reports.values(), RowReport())
        self._heads = ranked_tables([(row.id, row.head) for row in sent if row.head is not None], self.validator.width)

    @property
    def partition_rows(self) -> list[int]:
        """The rows that were read in each partition, valid or not."""
        return [report.rows for report in self.partition_reports.values()]

    def balance(self, k: int) -> None:
        """Arrange for passes with k clusters to run as few, even tasks, with one for every core."""
        self._model_bytes = DOUBLE_BYTES * self.validator.width * k
        self._balance(k)

    @abstractmethod
    def _balance(self, k: int) -> None:
        """Set the plan of the passes."""

    @abstractmethod
    def _fetch_ranked(self, quotas: dict[int, int]) -> dict[int, Array]:
        """As `ranked`, from the cluster."""

    @abstractmethod
    def _fetch_all(self) -> Rows:
        """As `collect`, from the cluster."""

    def ranked(self, quotas: dict[int, int]) -> dict[int, Array]:
        """For each partition, at least its quota of ranked rows and the row after it, or else all that it ranks.

        It can be asked only once, so that the driver need not keep them.
        """
        lacking = {}
        for partition, quota in quotas.items():
            row_count = self.partition_reports[partition].packed
            needed = min(quota + 1, self.packer.ranked_count(partition, row_count) + 1, row_count)
            if len(self._heads.get(partition, ())) < needed:
                lacking[partition] = quota
        heads, self._heads = self._heads, {}
        return heads | (self._fetch_ranked(lacking) if lacking else {})

    def collect(self) -> Rows:
        """All of the rows. Only for a table that is no larger than a sample."""
        if sum(map(len, self._heads.values())) < self.report.packed:
            return self._fetch_all()
        return Rows.join([self.validator.unpack(head[:, :-RANK_COLUMNS]) for head in self._heads.values()])

    def map(self, function: Callable[[Rows], Iterator[pa.RecordBatch]], schema: str) -> DataFrame:
        """A lazy table of what `function` yields for each chunk of rows."""
        return mapped(self._passes.tasks, partial(_map_partition, self._passes.read, self.validator, function), schema)

    def fold(self, mapper: Callable[[Rows], T], merge: Callable[[T, T], T], example: Rows | None = None) -> T:
        """One pass: `mapper` of each chunk of rows, combined by `merge`.

        Mapping an `example` shows the size of a partial result, and so how many the driver can fetch at once.
        """
        tasks, read, task_count = self._passes
        row_count = rows_per_sum(self._model_bytes, self.validator.width)
        partial_bytes = max(_MIN_PARTIAL_BYTES, 2 * self._model_bytes)
        if example is not None and task_count > 2:  # two need no middle stage, unless the model is huge
            partial_bytes = max(partial_bytes, len(pickle.dumps(mapper(example))))

        with shipped(tasks, partial(_fold_partition, read, row_count, self.validator, mapper, merge)) as task:
            partials = mapped(tasks, task, PARTIAL)
            total: Audited[Fingerprint, T] = gather(partials, partial(merge_audited, merge), task_count, partial_bytes)
        self.report.fingerprint.confirm(total.audit)
        return cast(T, total.result)

    def _bytes_of(self, report: RowReport) -> int:
        return DOUBLE_BYTES * self.validator.width * report.packed

    def _needed_tasks(self, cores: int) -> int:
        """As few as are of a bounded size, and equally many for each core."""
        task_bytes = max(_TASK_BYTES, _TASK_BYTES_PER_MODEL_BYTE * self._model_bytes)
        return cores * math.ceil(self._bytes_of(self.report) / task_bytes / cores)


def _map_partition(
    read: ReadTables,
    validator: RowValidator,
    function: Callable[[Rows], Iterator[pa.RecordBatch]],
    batches: Iterable[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    for table in read(batches):
        yield from function(validator.unpack(table))


def _fold_partition(
    read: ReadTables,
    row_count: int,
    validator: RowValidator,
    mapper: Callable[[Rows], T],
    merge: Callable[[T, T], T],
    batches: Iterable[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    def results() -> Iterator[Audited[Fingerprint, T]]:
        yield Audited(Fingerprint(), None)  # so that a partition without rows answers too
        for table in joined_tables(read(batches), row_count):
            yield Audited(Fingerprint.of(table), mapper(validator.unpack(table)))

    return reduced(results(), partial(merge_audited, merge))
