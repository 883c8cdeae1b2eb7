"""The ingest's task: pack a partition's valid rows into binary blocks, sample them, and report on them.

All results are rows of one table, so that one Spark job makes them and one cache can keep them. Each row fills one of
these columns:

    block    consecutive rows of the partition
    ranked   consecutive rows of the partition's sample, best first, each followed by its importance and priority
    head     the same, for the driver to take at once, which may spare it a Spark job
    report   the partition's pickled `RowReport`

A row's `id` holds the partition in its high bits. The low bits hold the position of the first row that it contains,
in the partition or in the sample.
"""

from __future__ import annotations

import pickle
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
import pyarrow as pa

from fuzzyspark.core.numerics.distances import squared_lengths
from fuzzyspark.core.numerics.moments import Moments
from fuzzyspark.core.numerics.sampling import Reservoir
from fuzzyspark.core.rows import Array
from fuzzyspark.engine.batches import DOUBLE_BYTES
from fuzzyspark.engine.compatibility import BLOCK_BYTES
from fuzzyspark.engine.ingest.binary import narrowed, to_binary, to_blocks
from fuzzyspark.engine.ingest.report import RowReport
from fuzzyspark.engine.ingest.sources import ReadPartition
from fuzzyspark.engine.ingest.validation import RowValidator
from fuzzyspark.engine.workers import partition_id

SCHEMA = "id long, block binary, report binary, ranked binary, head binary"
POSITION_BITS = 40  # the low bits of an id: room for 10^12 rows in each of 8 million partitions
RANK_COLUMNS = 2  # the importance and the priority that follow a ranked row

# A partition does not know its share of the sample, so it keeps the largest of three guesses at it.
# Larger guesses take more cache; a guess that is too small leaves the sample short of this partition's rows.
_ROWS_PER_RANKED_ROW = 8  # an eighth of its rows
_EVEN_SHARES_RANKED = 4  # four times its share, if the partitions up to this one were equal and the only ones
_MIN_RANKED_ROWS = 32

# The driver fetches ranked rows in whole pieces. Large pieces are fewer, but waste more where a partition is asked
# for few rows, as one among many is.
_EARLY_PARTITIONS = 100
_EARLY_PIECE_BYTES = 8 * BLOCK_BYTES

# The first few partitions send their ranked rows to the driver unasked, if those are few.
_SENDING_PARTITIONS = 16
_SMALL_PARTITION_BYTES = 2**18


@dataclass(frozen=True)
class Packer:
    """Maps the batches of a partition to rows of `SCHEMA`."""

    read: ReadPartition
    validator: RowValidator
    standardise: bool  # whether the sample measures distances in standard deviations
    sample_size: int  # of the whole table's sample
    seed: int
    singles: int = 0  # the leading columns of a table that are cached as float32
    # For an input that needs no cache: the rows of its sample that each partition sends. It then keeps nothing.
    head_counts: Mapping[int, int] | None = None
    # Makes the plan unique. Spark shares one cache among equal plans, and would release ours when another fit ends.
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def pack(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        partition = partition_id()
        capacity = self.sample_size if self.head_counts is None else self.head_counts.get(partition, 0)
        reservoir = Reservoir(min(capacity, self.sample_size), np.random.default_rng([self.seed, partition]))
        report = RowReport()
        findings: list[object] = []

        for table, chunk_report in self.validator.tables(self.read(batches, findings.append)):
            first_position = report.packed
            report += chunk_report
            if len(table) and report.moments:
                rows = self.validator.unpack(table)
                reservoir.offer(table, rows.w, self._squared_distances(rows.x, report.moments))
                if self.head_counts is None:
                    blocks, rows_each = to_blocks(narrowed(table, self.singles))
                    yield _packed_rows("block", blocks, partition, first_position, rows_each)

        if report.packed:
            yield self._ranked_rows(reservoir, partition, report.packed)
        report.findings = findings
        yield _packed_rows("report", pa.array([pickle.dumps(report)]), partition)

    def ranked_count(self, partition: int, row_count: int) -> int:
        """The most that a partition gives to the sample: as much as the driver is likely to ask for."""
        known_partitions = partition + 1
        guess = max(
            row_count // _ROWS_PER_RANKED_ROW,
            _EVEN_SHARES_RANKED * self.sample_size // known_partitions,
            _MIN_RANKED_ROWS,
        )
        return min(guess, self.sample_size)

    def _squared_distances(self, x: Array, moments: Moments) -> Array:
        """From each row of `x` (n, p) to the mean so far, over the numeric features. Missing values add nothing."""
        deviations = self.validator.features.numbers(x) - moments.mean
        if self.standardise:
            deviations *= moments.precision**0.5
        if self.validator.impute:
            deviations = np.nan_to_num(deviations, copy=False)
        return squared_lengths(deviations)

    def _ranked_rows(self, reservoir: Reservoir, partition: int, row_count: int) -> pa.RecordBatch:
        ranked = reservoir.ranked(self.ranked_count(partition, row_count))
        piece_bytes = _EARLY_PIECE_BYTES if partition < _EARLY_PARTITIONS else BLOCK_BYTES
        rows_each = max(1, piece_bytes // (DOUBLE_BYTES * self.validator.width))
        is_small = partition < _SENDING_PARTITIONS and ranked.nbytes <= _SMALL_PARTITION_BYTES
        column = "head" if is_small or self.head_counts is not None else "ranked"
        return _packed_rows(column, to_binary(ranked, rows_each), partition, rows_each=rows_each)


def partition_of(row_id: int) -> int:
    return row_id >> POSITION_BITS


def ranked_tables(pieces: Sequence[tuple[int, bytes]], width: int) -> dict[int, Array]:
    """Each partition's ranked rows (n, width + 2), from pieces of them with their ids."""
    tables = {}
    for partition, own in groupby(sorted(pieces), lambda piece: partition_of(piece[0])):
        data = b"".join(values for _, values in own)
        tables[partition] = np.frombuffer(data).reshape(-1, width + RANK_COLUMNS)
    return tables


def _packed_rows(
    column: str, values: pa.Array, partition: int, first_position: int = 0, rows_each: int = 1
) -> pa.RecordBatch:
    """Rows of `SCHEMA` that hold `values` in `column`. Each of the values contains `rows_each` rows of a table."""
    count = len(values)
    columns = {
        "id": (partition << POSITION_BITS) + first_position + rows_each * np.arange(count),
        "block": pa.repeat(b"", count),  # empty rather than null, which spares each pass a filter
        "report": pa.nulls(count, pa.binary()),
        "ranked": pa.nulls(count, pa.binary()),
        "head": pa.nulls(count, pa.binary()),
    }
    columns[column] = values
    return pa.record_batch(columns)
