"""Weighted rows, and the source that a fit reads them from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
T = TypeVar("T")

MAX_NARROW_FEATURES = 64  # a longer row repays NumPy's cost for starting a loop over it


@dataclass(frozen=True)
class Rows:
    """Features `x` (n, p), positive weights `w` (n,), and what else is known of each row, `labels` (n, t)."""

    x: Array
    w: Array
    labels: Array

    @staticmethod
    def of(x: Array, w: Array | None = None, labels: Array | None = None) -> Rows:
        """By default, each row weighs 1 and has no labels."""
        if w is None:
            w = np.ones(len(x))
        if labels is None:
            labels = np.empty((len(x), 0))
        return Rows(x, w, labels)

    @staticmethod
    def join(parts: Sequence[Rows]) -> Rows:
        return Rows(
            np.concatenate([part.x for part in parts]),
            np.concatenate([part.w for part in parts]),
            np.concatenate([part.labels for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.w)

    def __getitem__(self, index: Any) -> Rows:
        return Rows(self.x[index], self.w[index], self.labels[index])

    def tiles(self, size: int) -> Iterator[Rows]:
        """Consecutive views of at most `size` rows, for work whose temporary arrays should stay small."""
        for start in range(0, len(self), size):
            yield self[start : start + size]

    def for_many_steps(self) -> Rows:
        """The same rows; if they are narrow, stored feature by feature, along which NumPy then runs much faster."""
        if self.x.shape[1] > MAX_NARROW_FEATURES:
            return self
        return Rows(np.asfortranarray(self.x), self.w, self.labels)

    def mean(self) -> Array:
        return self.w @ self.x / self.w.sum()

    def merged(self) -> Rows:
        """The distinct rows with their summed weights, in an order that depends on their values alone."""
        if len(self) < 2:
            return self
        table = np.hstack([self.x, self.labels], dtype=np.float64)
        table += 0.0  # which turns -0.0 into 0.0
        order = np.argsort(table[:, 0])
        first_column_has_ties = (np.diff(table[order, 0]) == 0).any()
        if first_column_has_ties:
            order = _lexicographic_order(table)
        table = table[order]
        differs_from_previous = (table[1:] != table[:-1]).any(axis=1)
        del table  # a wide sample is large
        run_starts = np.flatnonzero(np.r_[True, differs_from_previous])
        kept = order[run_starts]
        return Rows(self.x[kept], np.add.reduceat(self.w[order], run_starts), self.labels[kept])


def _lexicographic_order(table: Array) -> Array:
    """As `np.lexsort` from the first column on, but one sort however wide the rows are."""
    bits = np.ascontiguousarray(table).view(np.int64)
    # With its sign bit flipped, or every bit if it is negative, a number's big-endian bytes sort as it does.
    sign_bit = np.int64(-(2**63))
    keys = bits >> 63
    keys |= sign_bit
    keys ^= bits
    keys = keys.astype(">i8")
    row_as_bytes = f"V{8 * table.shape[1]}"
    return np.argsort(keys.view(row_as_bytes).ravel(), kind="stable")


def first_distinct(limit: int, rows: Rows) -> Rows:
    """The distinct rows, or if there are more than `limit`, one more than that. `merge_distinct` joins two such."""
    return rows.merged()[: limit + 1]


def merge_distinct(limit: int, a: Rows, b: Rows) -> Rows:
    return first_distinct(limit, Rows.join([a, b]))


def add(a: Any, b: Any) -> Any:
    """The sum of two arrays, or of two equally shaped dicts or lists of them."""
    if isinstance(a, dict):
        return {key: add(value, b[key]) for key, value in a.items()}
    if isinstance(a, list):
        return [add(x, y) for x, y in zip(a, b, strict=True)]
    return a + b


class Source(Protocol):
    """A table that can be summed over, with a weighted sample of it at hand."""

    @property
    def sample(self) -> Rows: ...

    @property
    def is_full_table(self) -> bool:
        """Whether the sample is the entire table."""

    @property
    def variance(self) -> Array:
        """Of each numeric feature, over the entire table; exactly zero for a constant one."""

    def aggregate(self, mapper: Callable[[Rows], T], merge: Callable[[T, T], T] = add) -> T:
        """One pass: `mapper` of each block of rows, combined by `merge` in a fixed order."""


@dataclass(frozen=True)
class ArraySource:
    """Rows in memory, as a source. `sample` is `rows` itself or a sample of them."""

    rows: Rows
    sample: Rows

    @property
    def is_full_table(self) -> bool:
        return self.sample is self.rows

    @property
    def variance(self) -> Array:
        shifted = self.rows.x - self.rows.x[0]  # so that a constant feature is exactly zero
        mean = np.average(shifted, axis=0, weights=self.rows.w)
        return np.average((shifted - mean) ** 2, axis=0, weights=self.rows.w)

    def aggregate(self, mapper: Callable[[Rows], T], merge: Callable[[T, T], T] = add) -> T:
        return mapper(self.rows)
