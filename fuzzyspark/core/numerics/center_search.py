"""Each row's few nearest centers, among very many, by products in float32.

The products only nominate. Their rounding has a bound, and a row whose nominees it could have changed is compared again
in float64. So the answer is right at any scale, however far from the origin the rows lie.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fuzzyspark.core.numerics.distances import smallest_in_rows, squared_distances, squared_lengths
from fuzzyspark.core.numerics.groups import group_means, members
from fuzzyspark.core.rows import Array, Rows

if TYPE_CHECKING:
    from scipy.spatial import cKDTree

_SINGLE_ROUNDING = 2.0**-24
_ROUNDINGS_BESIDE_THE_SUM = 6  # of the two operands, their squared lengths, and the sum of those
_UNDERFLOW = 1e-30  # in squared units: below this, float32 may have lost whole terms
_ORIGIN_CENTERS = 256  # the origin need only lie amid the centers, so the medians of about this many will do

# A product's result should stay in the processor's cache, and have rows enough to repay packing the centers.
_BLOCK_CENTERS = 2048
_BLOCK_CELLS = 2**19
_MIN_BLOCK_ROWS = 512
_DIFFERENCE_CELLS = 2**15  # of rows less their centers, at once
_DOUBLE_CELLS = 2**22  # of float64 distances, at once

# With few features and many centers, a k-d tree is quicker than any product.
_MAX_TREE_FEATURES = 6
_MIN_TREE_CENTERS = 2048
_TREE_ROUNDING = 1e-12

# The rough search. On sentence embeddings, 4 cells held the nearest center for 93% of the rows, and 8 for 98%.
_PROBED_CELLS = 6
_CELL_STEPS = 4
_FARTHEST_SHARE = 0.04  # of the rows are searched exactly. Where groups lie apart, those are the ones that went astray
_MIN_CELLS_WORK = 2**18  # centers times features, below which grouping the rows by cell costs more than it saves
_ROUGH_ERROR = 0.02  # of a row's last distance; one that rounding may change by more is searched exactly


class Nearest(NamedTuple):
    """For each of n rows its c nearest centers, nearest first. Of a tie, the lower position comes first."""

    positions: Array  # (c, n)
    squared_distances: Array  # (c, n)


class _Nominees(NamedTuple):
    positions: Array  # (n, c), nearest first
    squared_distances: Array  # (n, c)
    error: Array  # (n,): a bound on that of the distances


class CenterSearch:
    """An index of `centers` (k, p). It takes half their memory, and never holds a distance for every pair."""

    def __init__(self, centers: Array) -> None:
        self.centers = centers
        self._origin = np.median(centers[:: 1 + len(centers) // _ORIGIN_CENTERS], axis=0)
        extent = np.maximum(centers.max(axis=0) - self._origin, self._origin - centers.min(axis=0)).max()
        self._unit = float(extent) or 1.0

    def nearest(self, x: Array, count: int) -> Nearest:
        """The truly nearest centers of rows `x` (n, p), and their distances in float64. `count` is at most k."""
        if count == len(self.centers) or not len(x):
            return self._with_distances(x, np.tile(np.arange(count), (len(x), 1)))
        nominees = self._nominees(x, count + 1)
        with np.errstate(invalid="ignore"):
            gap = nominees.squared_distances[:, -1] - nominees.squared_distances[:, -2]
        in_doubt = np.flatnonzero(~(gap > 2 * nominees.error))  # so written that an overflow is in doubt too
        positions = nominees.positions[:, :count]
        positions[in_doubt] = self._nearest_in_float64(x[in_doubt], count)
        return self._with_distances(x, positions)

    def roughly_nearest(self, x: Array, count: int) -> Nearest:
        """As `nearest`, for steps that an exact one will follow. A few rows get a center that is not quite their
        nearest, and the distances have few digits."""
        by_cells = self.centers.size >= _MIN_CELLS_WORK and not self._suits_a_tree
        positions, d, error = self._nominees_in_cells(x, count) if by_cells else self._nominees(x, count)
        is_in_doubt = ~(np.isfinite(error) & (error < _ROUGH_ERROR * d[:, -1]))
        if by_cells:
            is_in_doubt[np.argsort(-d[:, 0])[: int(_FARTHEST_SHARE * len(x))]] = True
        in_doubt = np.flatnonzero(is_in_doubt)
        found = Nearest(positions.T, np.maximum(d.T, 0.0))
        found.positions[:, in_doubt], found.squared_distances[:, in_doubt] = self.nearest(x[in_doubt], count)
        return found

    # Nominating

    def _nominees(self, x: Array, count: int) -> _Nominees:
        if self._suits_a_tree:
            distances, positions = self._tree.query(x, range(1, count + 1))
            return _Nominees(positions, distances**2, _TREE_ROUNDING * distances[:, -1] ** 2)
        rows = self._as_single(x)
        return self._from_scores(rows, *_best_scores(rows, self._coefficients, count))

    def _nominees_in_cells(self, x: Array, count: int) -> _Nominees:
        """Only from the cells that lie nearest to each row, as in an inverted file."""
        rows = self._as_single(x)
        cell_coefficients, cells = self._cells
        probes = min(_PROBED_CELLS, len(cells))
        probed, _ = _best_scores(rows, cell_coefficients, probes)

        positions = np.zeros((probed.size, count), np.intp)
        scores = np.full((probed.size, count), np.inf, np.float32)
        for cell, visits in members(probed.ravel()):
            own = cells[cell]
            found = min(count, len(own))
            best, scores[visits, :found] = _best_scores(rows[visits // probes], self._coefficients[own], found)
            positions[visits, :found] = own[best]
        by_row = (len(x), probes * count)
        return self._from_scores(rows, *_best_of(positions.reshape(by_row), scores.reshape(by_row), count))

    def _from_scores(self, rows: Array, positions: Array, scores: Array) -> _Nominees:
        with np.errstate(over="ignore", invalid="ignore"):
            lengths = squared_lengths(rows[:, :-1]).astype(np.float64)
            d = scores + lengths[:, None]
            # The rounding is in proportion to (|x| + |v|)^2, and no center that matters is longer than |x| + |x - v|.
            magnitude = (2 * np.sqrt(lengths) + np.sqrt(np.abs(d[:, -1]))) ** 2
            error = (rows.shape[1] + _ROUNDINGS_BESIDE_THE_SUM) * _SINGLE_ROUNDING * magnitude + _UNDERFLOW
            return _Nominees(positions, d * self._unit**2, error * self._unit**2)

    def _as_single(self, x: Array) -> Array:
        """Rows (n, p + 1) in float32: measured from our origin in our unit, and followed by a 1."""
        rows = np.ones((len(x), x.shape[1] + 1), np.float32)
        with np.errstate(over="ignore"):
            for part in _slices(len(x), _DIFFERENCE_CELLS // x.shape[1]):
                shifted = x[part] - self._origin
                shifted *= 1 / self._unit
                rows[part, :-1] = shifted
        return rows

    @cached_property
    def _coefficients(self) -> Array:
        return self._coefficients_of(self.centers)

    def _coefficients_of(self, centers: Array) -> Array:
        """(k, p + 1), whose product with a row of `_as_single` is a *score*: the squared distance less |x|^2."""
        coefficients = self._as_single(centers)
        coefficients[:, -1] = squared_lengths(coefficients[:, :-1])
        coefficients[:, :-1] *= -2
        return coefficients

    @cached_property
    def _cells(self) -> tuple[Array, list[Array]]:
        """About sqrt(k) groups of centers, by k-means: the coefficients of their means, and each one's positions."""
        means = self.centers[:: math.isqrt(len(self.centers))]
        singles = self._as_single(self.centers)
        for _ in range(_CELL_STEPS):
            labels = _best_scores(singles, self._coefficients_of(means), 1)[0][:, 0]
            means, sizes = group_means(Rows.of(self.centers), labels, len(means))
            means = means[sizes > 0]
        return self._coefficients_of(means), [own for _, own in members(labels)]

    @property
    def _suits_a_tree(self) -> bool:
        k, p = self.centers.shape
        return p <= _MAX_TREE_FEATURES and k >= _MIN_TREE_CENTERS

    @cached_property
    def _tree(self) -> cKDTree:
        from scipy.spatial import cKDTree  # here, since few fits need it

        return cKDTree(self.centers)

    # In float64

    def _nearest_in_float64(self, x: Array, count: int) -> Array:
        """The positions (n, count), from the distances to all centers."""
        positions = np.empty((len(x), count), np.intp)
        for part in _slices(len(x), _DOUBLE_CELLS // len(self.centers)):
            positions[part], _ = smallest_in_rows(squared_distances(self.centers, x[part]).T.copy(), count)
        return positions

    def _with_distances(self, x: Array, positions: Array) -> Nearest:
        """For centers at `positions` (n, c), in any order."""
        positions = np.sort(positions, axis=1)
        d = np.empty(positions.shape)
        for part in _slices(len(x), _DIFFERENCE_CELLS // (positions.shape[1] * x.shape[1])):
            differences = self.centers[positions[part]]
            differences -= x[part, None]
            np.einsum("ncp,ncp->nc", differences, differences, out=d[part])
        if positions.shape[1] > 1:
            order = np.argsort(d, axis=1, kind="stable")
            positions = np.take_along_axis(positions, order, axis=1)
            d = np.take_along_axis(d, order, axis=1)
        return Nearest(np.ascontiguousarray(positions.T), np.ascontiguousarray(d.T))


def _slices(length: int, step: int) -> list[slice]:
    step = max(1, step)
    return [slice(start, start + step) for start in range(0, length, step)]


def _best_scores(rows: Array, coefficients: Array, count: int) -> tuple[Array, Array]:
    """The positions and the scores (n, count) of each row's lowest, from one block of products at a time."""
    positions = np.empty((len(rows), count), np.intp)
    scores = np.empty((len(rows), count), np.float32)
    blocks = _slices(len(coefficients), _BLOCK_CENTERS)
    for part in _slices(len(rows), max(_MIN_BLOCK_ROWS, _BLOCK_CELLS // len(coefficients))):
        found = [_best_in_block(rows[part], coefficients, block, count) for block in blocks]
        if len(found) == 1:
            positions[part], scores[part] = found[0]
        else:
            all_positions, all_scores = map(np.hstack, zip(*found, strict=True))
            positions[part], scores[part] = _best_of(all_positions, all_scores, count)
    return positions, scores


def _best_in_block(rows: Array, coefficients: Array, block: slice, count: int) -> tuple[Array, Array]:
    with np.errstate(over="ignore", invalid="ignore"):
        products = rows @ coefficients[block].T
    positions, scores = smallest_in_rows(products, min(count, products.shape[1]))
    return block.start + positions, scores


def _best_of(positions: Array, scores: Array, count: int) -> tuple[Array, Array]:
    """Of each row's candidates (n, any), the `count` that have the lowest scores."""
    best, best_scores = smallest_in_rows(scores, count)
    return np.take_along_axis(positions, best, axis=1), best_scores
