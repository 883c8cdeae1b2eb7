"""The table between its packing and its encoding, and how the encoding is learned from it."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from fuzzyspark.core.cmeans.workload import MAX_K
from fuzzyspark.core.numerics.moments import Moments
from fuzzyspark.core.preprocessing import scaling
from fuzzyspark.core.preprocessing.constants import Constants
from fuzzyspark.core.preprocessing.encoding import Encoding
from fuzzyspark.core.preprocessing.validation import Features
from fuzzyspark.core.rows import Array, Rows, first_distinct, merge_distinct
from fuzzyspark.engine.ingest.blocks import Blocks
from fuzzyspark.engine.ingest.spec import InputSpec

T = TypeVar("T")

Step = Callable[[Array], Array]  # maps features (n, p) to features (n, p)

_DISTINCT_ROWS_PER_CLUSTER = 2  # with fewer in the sample, a pass looks for the rare rows that it may have missed


@dataclass(eq=False)
class UnencodedTable:
    """The valid rows, in their own units. A step, such as filling missing values, applies to sample and passes alike.

    The blocks never change: each pass applies the steps anew.
    """

    blocks: Blocks
    features: Features
    moments: Moments  # of the numeric features, after the steps
    sample: Rows  # after the steps
    is_full_table: bool  # whether the sample is the entire table
    sample_size: int  # the bound on the sample's rows
    k: int  # the largest number of clusters that will be fitted
    _steps: list[Step] = field(default_factory=list)

    def after_steps(self, function: Callable[[Rows], T]) -> Callable[[Rows], T]:
        """`function`, for rows that come straight from the blocks."""
        return partial(_apply_steps, tuple(self._steps), function)

    def fold(self, mapper: Callable[[Rows], T], merge: Callable[[T, T], T]) -> T:
        """One pass over the blocks, after the steps."""
        return self.blocks.fold(self.after_steps(mapper), merge, example=self.sample[:1])

    def numeric_columns(self) -> scaling.Numbers:
        """The numeric features as they now stand, for `scaling` to take statistics of."""
        report = self.blocks.report
        mean_weight = report.weight / report.packed
        return scaling.Numbers(self._aggregate_numbers, self.moments, min(1.0, mean_weight))

    def _aggregate_numbers(self, mapper: Callable[[Rows], T], merge: Callable[[T, T], T]) -> T:
        on_numbers = partial(_map_numbers, self.features, mapper)
        if self.is_full_table:
            return on_numbers(self.sample)
        return self.fold(on_numbers, merge)

    def _add_step(self, step: Step) -> None:
        self._steps.append(step)
        self.sample = replace(self.sample, x=step(self.sample.x))

    def log_skewed_features(self) -> None:
        """Take the logarithm of the features that are skewed in the sample."""
        before = self.features
        self.features = scaling.with_skewed_logged(before, self.sample)
        if self.features.logged != before.logged:
            self._add_step(self.features.logging_beyond(before).log)
            self.moments = self._aggregate_numbers(scaling.moments_skipping_missing, operator.add)

    def fill_missing(self, fill: Array) -> None:
        """Replace each numeric feature's missing values by its entry in `fill`."""
        self._add_step(partial(self.features.filled, fill=fill))
        missing_weight = np.maximum(self.blocks.report.weight - self.moments.weight, 0)
        no_scatter = 0 * fill
        self.moments += Moments(missing_weight, fill, no_scatter)

    def merge_equal_rows(self) -> None:
        """Make the sample's rows distinct, and see that it has enough of them for k clusters if the table does."""
        self.sample = self.sample.merged()
        # Beyond `MAX_K` the start reads the table, and so misses no row. The sample need only hold k.
        wanted_rows = max(self.k, _DISTINCT_ROWS_PER_CLUSTER * min(self.k, MAX_K))
        if not self.is_full_table and len(self.sample) < wanted_rows:
            self._fetch_distinct_rows()
        if self.is_full_table:
            # Summed again, in an order that no partitioning changes.
            self.moments = Moments.of(self.features.numbers(self.sample.x), self.sample.w)

    def _fetch_distinct_rows(self) -> None:
        """Take all of the table's distinct rows as the sample if they are few, and else add some of them to it."""
        limit = self.sample_size
        if len(self.sample) < self.k:
            limit = max(limit, _DISTINCT_ROWS_PER_CLUSTER * self.k)
        distinct = self.blocks.fold(self.after_steps(partial(first_distinct, limit)), partial(merge_distinct, limit))
        self.is_full_table = len(distinct) <= limit
        if self.is_full_table:
            self.sample = distinct
        else:
            self.sample = Rows.join([self.sample, distinct]).merged()

    def snap_constants(self, constants: Constants) -> None:
        """Give one value to each feature that is constant but for rounding."""
        self._add_step(constants.snapped)
        self.sample = self.sample.merged()
        self.moments = constants.without_rounding(self.features, self.moments)


def _apply_steps(steps: tuple[Step, ...], function: Callable[[Rows], T], rows: Rows) -> T:
    for step in steps:
        rows = replace(rows, x=step(rows.x))
    return function(rows)


def _map_numbers(features: Features, mapper: Callable[[Rows], T], rows: Rows) -> T:
    return mapper(Rows.of(features.numbers(rows.x), rows.w))


def learn_encoding(table: UnencodedTable, spec: InputSpec, levels: list[list[Any]], rounding: Array) -> Encoding:
    """Choose logarithms, fill values and units, and add to `table` the steps that they call for.

    `levels` are those of each categorical feature, and `rounding` (p,) is as `columns.rounding` gives it.
    Units and fill values are those of `spec.earlier`, if that took the same logarithms.
    """
    if spec.scaling == "auto" and not spec.keeps_logs:
        table.log_skewed_features()
    earlier = None
    if spec.earlier and spec.earlier.features.logs_as(table.features):
        earlier = spec.earlier

    fill = None
    if spec.imputes and table.features.numeric:
        fill = _fill_values(table, earlier)
        table.fill_missing(fill)
    table.merge_equal_rows()

    constants = Constants.of(table.features, table.moments, rounding)
    if constants:
        table.snap_constants(constants)
    unit = scaling.units(spec.scaling, table.numeric_columns())
    return Encoding.of(table.features, table.sample, unit, fill, levels, constants).in_units_of(earlier)


def adopt_encoding(table: UnencodedTable, spec: InputSpec, encoding: Encoding) -> None:
    """Add to `table` the steps that a fitted model's encoding calls for."""
    if spec.imputes and encoding.fill is not None:
        table.fill_missing(encoding.fill)
    table.merge_equal_rows()


def _fill_values(table: UnencodedTable, earlier: Encoding | None) -> Array:
    if earlier and earlier.fill is not None:
        return earlier.fill
    return scaling.medians(table.features, table.numeric_columns())
