"""Ingesting a table, and the result: its encoding, its sample, and sums over all of its rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, TypeVar

import pyarrow as pa
from pyspark.sql import DataFrame

from fuzzyspark.core.preprocessing.categories import sorted_levels
from fuzzyspark.core.preprocessing.encoding import Encoding
from fuzzyspark.core.preprocessing.validation import Features
from fuzzyspark.core.rows import Array, Rows, add
from fuzzyspark.engine import columns, progress
from fuzzyspark.engine.batches import CHUNK_CELLS
from fuzzyspark.engine.ingest.blocks import Blocks
from fuzzyspark.engine.ingest.cached_blocks import CachedBlocks
from fuzzyspark.engine.ingest.features import features_of
from fuzzyspark.engine.ingest.file_blocks import FileBlocks
from fuzzyspark.engine.ingest.packing import Packer
from fuzzyspark.engine.ingest.report import RowReport, check_report
from fuzzyspark.engine.ingest.sampling import fetch_sample, sample_size_for
from fuzzyspark.engine.ingest.sources import BatchSource, InputTable, source_of
from fuzzyspark.engine.ingest.spec import InputSpec
from fuzzyspark.engine.ingest.unencoded import UnencodedTable, adopt_encoding, learn_encoding
from fuzzyspark.engine.ingest.validation import RowValidator
from fuzzyspark.engine.parquet.source import ParquetSource, by_fastest_reader
from fuzzyspark.engine.workers import explain_worker_failures

T = TypeVar("T")


_PREVIEW_ROWS = 2048  # the bound on `Dataset.raw_preview`
_ENCODED_CELLS = 2 * CHUNK_CELLS  # encoded at once; categories widen the rows, so a chunk may have to be cut again


@dataclass(eq=False, repr=False)
class Dataset:
    """An ingested table, as a `core.rows.Source` of encoded rows. The driver holds at most the sample.

    It comes from `ingest` or `ingest_as`, and can be used until their `with` block ends.
    """

    encoding: Encoding
    report: RowReport
    sample: Rows  # encoded
    unencoded_sample: Rows  # with logarithms taken and missing values filled, but in the features' own units
    raw_preview: Array  # (n, p): a few rows of the sample as they were packed, with their repeats left in
    is_full_table: bool  # whether the sample is the entire table
    variance: Array  # of each numeric feature over the entire table, in encoded units
    reader: str  # "native" or "spark"
    _table: UnencodedTable
    _passes: int = 0

    @property
    def partition_rows(self) -> list[int]:
        """The rows in each of the input's partitions, valid or not."""
        return self._table.blocks.partition_rows

    def aggregate(self, mapper: Callable[[Rows], T], merge: Callable[[T, T], T] = add) -> T:
        """One pass: `mapper` of each chunk of encoded rows, combined by `merge` in a fixed order."""
        if self.is_full_table:
            return mapper(self.sample)
        self._passes += 1
        progress.report(f"Pass {self._passes} over the table")
        return self._table.fold(partial(map_encoded, self.encoding, mapper, merge), merge)

    def map(self, function: Callable[[Rows], Iterator[pa.RecordBatch]], schema: str) -> DataFrame:
        """A lazy table of what `function` yields for each chunk of encoded rows."""
        encoding = self.encoding  # so that the workers are not sent `self`

        def on_encoded(rows: Rows) -> Iterator[pa.RecordBatch]:
            return function(encoding.encode_rows(rows))

        return self._table.blocks.map(self._table.after_steps(on_encoded), schema)


def map_encoded(encoding: Encoding, mapper: Callable[[Rows], T], merge: Callable[[T, T], T], rows: Rows) -> T:
    """`mapper` of these rows once they are encoded, a bounded number of them at a time."""
    encoded_width = encoding.edges[-1]
    if not encoding.levels:
        return mapper(encoding.encode_rows(rows))
    tiles = rows.tiles(_ENCODED_CELLS // encoded_width)
    return reduce(merge, (mapper(encoding.encode_rows(tile)) for tile in tiles))


@contextmanager
def ingest(table: InputTable, spec: InputSpec, k: int, check: Callable[[Features], None]) -> Iterator[Dataset]:
    """Read a table for fits of up to `k` clusters, and learn its encoding.

    `check` may refuse the features before any pass. The cache is released when the `with` block ends.
    """
    df = source_of(table).frame
    features = features_of(df, spec)
    check(features)
    with ExitStack() as cleanup, explain_worker_failures():
        blocks = _read(table, spec, RowValidator.of(spec, features, levels=()), k, cleanup)
        levels = [sorted_levels(blocks.report.levels[j]) for j in features.categorical]
        unencoded = _with_sample(blocks, spec, levels, k)
        preview = _preview(unencoded.sample)
        rounding = columns.rounding(df, spec.source, len(features.names))
        encoding = learn_encoding(unencoded, spec, levels, rounding)
        yield _encoded_dataset(unencoded, encoding, preview)


@contextmanager
def ingest_as(table: InputTable, spec: InputSpec, encoding: Encoding) -> Iterator[Dataset]:
    """As `ingest`, in the encoding of a fitted model."""
    k = 1  # nothing will be fitted
    validator = RowValidator.of(spec, encoding.features, encoding.levels)
    with ExitStack() as cleanup, explain_worker_failures():
        blocks = _read(table, spec, validator, k, cleanup)
        unencoded = _with_sample(blocks, spec, encoding.levels, k)
        preview = _preview(unencoded.sample)
        adopt_encoding(unencoded, spec, encoding)
        yield _encoded_dataset(unencoded, encoding, preview)


def _read(table: InputTable, spec: InputSpec, validator: RowValidator, k: int, cleanup: ExitStack) -> Blocks:
    """Read the rows for the first time, and refuse a table that cannot be used."""
    features = validator.features
    sample_size = sample_size_for(spec, len(features.names), k)
    are_unchanged = not features.logged and not features.categorical
    singles = len(features.names) if are_unchanged and columns.are_single(source_of(table).frame, spec.source) else 0

    def read_from(source: BatchSource) -> Blocks:
        plan = source.plan(spec, features)
        packer = Packer(plan.read, validator, spec.is_scaled, sample_size, spec.seed, singles)
        if isinstance(source, ParquetSource):
            blocks: Blocks = FileBlocks(source, plan.partitions, packer)
        else:
            blocks = CachedBlocks(plan.partitions, packer, cleanup)
        source.confirm(blocks.report.findings)
        return blocks

    blocks = by_fastest_reader(table, spec, features, read_from)
    progress.report(f"Read {blocks.report.rows:,} rows")
    check_report(blocks.report, spec, features)
    return blocks


def _with_sample(blocks: Blocks, spec: InputSpec, levels: Sequence[Sequence[Any]], k: int) -> UnencodedTable:
    """Bring a small table to the driver whole. Of a larger one fetch a sample, and ready its blocks for passes."""
    features = blocks.validator.features
    # Each level becomes a column, and each categorical feature has one more for the levels that are unknown.
    encoded_width = len(features.numeric) + sum(len(feature_levels) + 1 for feature_levels in levels)
    columns.check_width(encoded_width, "features once each category is one")
    sample_size = sample_size_for(spec, encoded_width, k)

    is_full_table = blocks.report.packed <= sample_size
    if is_full_table:
        sample = blocks.collect()
    else:
        sample = fetch_sample(blocks, sample_size, spec.is_scaled)
        blocks.balance(k)
    assert blocks.report.moments is not None
    return UnencodedTable(blocks, features, blocks.report.moments, sample, is_full_table, sample_size, k)


def _preview(sample: Rows) -> Array:
    step = 1 + len(sample) // _PREVIEW_ROWS
    return sample.x[::step].copy()


def _encoded_dataset(table: UnencodedTable, encoding: Encoding, preview: Array) -> Dataset:
    sample = encoding.encode_rows(table.sample)
    if encoding.features.domain:  # rows of one direction are now equal
        sample = sample.merged()
    kind = "distinct" if table.is_full_table else "sampled"
    progress.report(f"Holding {len(table.sample):,} {kind} rows on the driver")
    return Dataset(
        encoding=encoding,
        report=table.blocks.report,
        sample=sample,
        unencoded_sample=table.sample,
        raw_preview=preview,
        is_full_table=table.is_full_table,
        variance=table.moments.variance * encoding.factor**2,
        reader="native" if isinstance(table.blocks, FileBlocks) else "spark",
        _table=table,
    )
