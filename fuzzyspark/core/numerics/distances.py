"""Euclidean distances from many rows to many centers, exact even far from the origin.

The expanded square |x|^2 - 2 x.v + |v|^2 takes one matrix product, but its terms cancel where a row lies close to a
center. Those few entries are computed again from the differences.
"""

from __future__ import annotations

import numpy as np

from fuzzyspark.core.rows import Array

# Below this share of |x|^2, the expanded square has lost more than six of its sixteen digits.
CANCELLATION_SHARE = 1e-6

_SINGLE_CANCELLATION_SHARE = 1e-4  # in float32, which only rough steps use: four of its seven digits

_MIN_BASIS_ROWS = 256  # with fewer, setting up a `Basis` costs more than it saves
_PAIRS_AT_ONCE = 4096  # bounds the memory of the differences, (pairs, p), when most rows lie on a center
_MAX_SCANS = 24  # of a row for its smallest entries, beyond which one partial sort is quicker


def squared_lengths(x: Array) -> Array:
    """|x|^2 (n,) of rows (n, p)."""
    return np.einsum("ij,ij->i", x, x)


def row_products(a: Array, b: Array) -> Array:
    """The dot product (k,) of each long row of `a` (k, n) with that of `b`; twice as fast as `einsum`."""
    return (a[:, None, :] @ b[:, :, None]).ravel()


def unit_rows(x: Array) -> Array:
    """Rows of length one; zero rows stay zero."""
    lengths = np.sqrt(squared_lengths(x))
    return x / np.where(lengths > 0, lengths, 1.0)[:, None]


def nearest(d: Array, smallest: Array | None = None) -> Array:
    """`d.argmin(axis=0)` for distances (k, n), several times as fast. `smallest` is `d.min(axis=0)`, if known."""
    if smallest is None:
        smallest = d.min(axis=0)
    # NumPy's `max` down the columns is quick where its `argmin` is not. So each column's minima are marked with a
    # number that falls from k - 1 to 0, and the largest mark belongs to the first of them.
    last = len(d) - 1
    countdown = np.arange(last, -1, -1, dtype=np.min_scalar_type(len(d)))
    marks = (d == smallest) * countdown[:, None]
    return last - marks.max(axis=0).astype(np.intp)


def smallest_in_rows(table: Array, count: int) -> tuple[Array, Array]:
    """The positions and the values (n, count) of the smallest entries in each row of `table`, which is overwritten.

    They come in rising order, and of a tie the first comes first.
    """
    if count > _MAX_SCANS:
        return _smallest_by_sorting(table, count)
    rows = np.arange(len(table))
    positions = np.empty((len(table), count), np.intp)
    values = np.empty((len(table), count), table.dtype)
    for rank in range(count):
        positions[:, rank] = best = table.argmin(axis=1)
        values[:, rank] = table[rows, best]
        table[rows, best] = np.inf
    return positions, values


def _smallest_by_sorting(table: Array, count: int) -> tuple[Array, Array]:
    positions = np.sort(np.argpartition(table, count - 1, axis=1)[:, :count], axis=1)
    values = np.take_along_axis(table, positions, axis=1)
    is_tied_at_the_end = (table <= values.max(axis=1, keepdims=True)).sum(axis=1) > count
    for row in np.flatnonzero(is_tied_at_the_end):  # where the partial sort has taken any of the tie
        positions[row] = np.argsort(table[row], kind="stable")[:count]
        values[row] = table[row, positions[row]]
    order = np.argsort(values, axis=1, kind="stable")
    return np.take_along_axis(positions, order, axis=1), np.take_along_axis(values, order, axis=1)


def squared_distances(centers: Array, x: Array, lengths: Array | None = None) -> Array:
    """|x - v|^2 (k, n) between `centers` (k, p) and rows (n, p). `lengths` is `squared_lengths(x)`, if known."""
    centers = centers.astype(x.dtype) if x.dtype == np.float32 else centers
    if lengths is None:
        if x.shape[1] < len(centers) and len(x) >= _MIN_BASIS_ROWS:  # then copying the rows costs less than two sums
            return Basis(x).distances(centers)
        lengths = squared_lengths(x)
    d = (-2 * centers) @ x.T
    d += squared_lengths(centers)[:, None]
    d += lengths
    _recompute_cancelled(d, centers, x, lengths)
    return d


def _recompute_cancelled(d: Array, centers: Array, x: Array, lengths: Array) -> None:
    """Replace, in place, the entries of the expanded square `d` (k, n) that have lost too many digits."""
    threshold = lengths * (_SINGLE_CANCELLATION_SHARE if d.dtype == np.float32 else CANCELLATION_SHARE)
    is_near_a_center = d.min(axis=0) <= threshold
    if not is_near_a_center.any():
        return
    near_rows = np.flatnonzero(is_near_a_center)
    pair_clusters, among_near_rows = np.nonzero(d[:, near_rows] <= threshold[near_rows])
    for start in range(0, len(pair_clusters), _PAIRS_AT_ONCE):
        pairs = slice(start, start + _PAIRS_AT_ONCE)
        clusters = pair_clusters[pairs]
        rows = near_rows[among_near_rows[pairs]]
        d[clusters, rows] = squared_lengths(x[rows] - centers[clusters])


class Basis:
    """Rows `z` (n, p), laid out so that their distances to any set of centers are one matrix product.

    `basis` (p + 2, n) has the column (1, z, |z|^2) for each row. Building it pays when many sets of centers follow.
    """

    def __init__(self, z: Array) -> None:
        self.z = z
        self.basis: Array = np.empty((z.shape[1] + 2, len(z)), np.float32 if z.dtype == np.float32 else np.float64)
        self.basis[0] = 1.0
        self.basis[1:-1] = z.T
        self.lengths = np.einsum("ij,ij->j", self.basis[1:-1], self.basis[1:-1], out=self.basis[-1])

    def distances(self, centers: Array) -> Array:
        """The squared distances (k, n) to `centers` (k, p)."""
        d = self._expanded_square(centers)
        _recompute_cancelled(d, centers, self.z, self.lengths)
        return d

    def nearest(self, centers: Array) -> Array:
        """The position (n,) of each row's nearest center."""
        d = self._expanded_square(centers)
        smallest = d.min(axis=0)
        if (smallest <= self.lengths * CANCELLATION_SHARE).any():
            _recompute_cancelled(d, centers, self.z, self.lengths)
            return nearest(d)
        return nearest(d, smallest)

    def _expanded_square(self, centers: Array) -> Array:
        coefficients = np.ones((len(centers), len(self.basis)), self.basis.dtype)
        coefficients[:, 0] = squared_lengths(centers)
        np.multiply(centers, -2, out=coefficients[:, 1:-1])
        return coefficients @ self.basis
