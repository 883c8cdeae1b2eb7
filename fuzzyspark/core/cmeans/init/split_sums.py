"""The map of a round of splitting: for each cluster its mean, what its center is worth, and how it would best split.

A cluster splits along its longest axis. Each round takes one step of the power method towards that axis: every row has
an *offset* t along the axis so far, and the next axis is the sum of the rows' residuals, weighted by their offsets.

A new cluster has only a random axis, to which a row's distance from the center is added. That points the next axis at
any small group that lies far out, which in many dimensions the power method would take long to find.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import iadd
from typing import Any, NamedTuple

import numpy as np

from fuzzyspark.core.cmeans.geometry.base import rows_per_search
from fuzzyspark.core.numerics.center_search import CenterSearch
from fuzzyspark.core.numerics.distances import squared_lengths, unit_rows
from fuzzyspark.core.numerics.groups import mean_of
from fuzzyspark.core.numerics.pairs import NearestPairs
from fuzzyspark.core.rows import Array, Rows
from fuzzyspark.core.sums import Sums

_GATHERED_CELLS = 2**15  # of axes, at once: they should stay in the processor's cache
_MIN_OFFSET_VARIANCE = 1e-10  # of the offsets' mean square. Less may be mere rounding, between equal rows
_MAX_SKEW = 1e4  # that of one row among 10^8


@dataclass(frozen=True, eq=False)
class SplitSums(Sums):
    """Over the rows of each cluster."""

    weights: Array  # (k,): w
    costs: Array  # (k,): w D
    utilities: Array  # (k,): w times what D would rise by without this center
    offset_powers: Array  # (4, k): w t, w t^2, w t^3 and w t^4
    totals: Array  # (2 k, p): w x for each cluster, and then w t x for each

    def __iadd__(self, other: SplitSums) -> SplitSums:
        """In place, since the totals may take hundreds of megabytes."""
        for name in self.__dataclass_fields__:
            np.add(getattr(self, name), getattr(other, name), out=getattr(self, name))
        return self


class Splits(NamedTuple):
    """What a round has learned of each cluster."""

    means: Array  # (k, p)
    axes: Array  # (k, p): one standard deviation long
    gains: Array  # (k,): the scatter along the axis, which is about what a split gains
    skews: Array  # (k,): of the offsets
    bimodalities: Array  # (k,): 0 if the offsets are normal, and 1 if they have only two values

    def halves(self, clusters: Array) -> tuple[Array, Array]:
        """Two centers for each of `clusters`: the two points that have its offsets' mean, variance and skew."""
        half_skews = self.skews[clusters, None] / 2
        middles = self.means[clusters] + half_skews * self.axes[clusters]
        spreads = np.sqrt(1 + half_skews**2) * self.axes[clusters]
        return middles - spreads, middles + spreads


@dataclass(frozen=True, eq=False)
class SplittingCenters:
    """What a round sends to the rows."""

    centers: Array  # (k, p)
    axes: Array  # (k, p): of length one, in float32
    is_new: Array  # (k,): whether the axis is random
    on_sphere: bool = False  # whether rows and centers have length one

    @staticmethod
    def of(
        centers: Array,
        on_sphere: bool,
        rng: np.random.Generator,
        axes: Array | None = None,
        is_new: Array | None = None,
    ) -> SplittingCenters:
        """The clusters that are new, by default all, get a random axis in `axes`."""
        if axes is None or is_new is None:
            axes = np.empty(centers.shape, np.float32)
            is_new = np.ones(len(centers), dtype=bool)
        axes[is_new] = unit_rows(rng.normal(size=(1, centers.shape[1])))
        return SplittingCenters(unit_rows(centers) if on_sphere else centers, axes, is_new, on_sphere)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # each task builds its own search

    @property
    def k(self) -> int:
        return len(self.centers)

    @cached_property
    def search(self) -> CenterSearch:
        return CenterSearch(self.centers)

    def sums(self, rows: Rows) -> SplitSums:
        return reduce(iadd, map(self._tile_sums, rows.tiles(rows_per_search(*self.centers.shape))))

    def splits(self, sums: SplitSums) -> Splits:
        """A cluster without rows keeps its center, and one whose rows are all equal gains nothing."""
        weights = sums.weights
        means = np.where(weights[:, None] > 0, mean_of(sums.totals[: self.k], weights), self.centers)
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            mean, mean_square, mean_cube, mean_fourth = mean_of(sums.offset_powers.T, weights).T
            variances = mean_square - mean**2
            can_split = variances > _MIN_OFFSET_VARIANCE * mean_square
            deviations = np.sqrt(np.where(can_split, variances, np.inf))
            skews = np.nan_to_num((mean_cube - 3 * mean * variances - mean**3) / deviations**3)
            fourth_moments = mean_fourth - 4 * mean * mean_cube + 6 * mean**2 * mean_square - 3 * mean**4
            # The kurtosis exceeds the squared skew by 3 in a normal distribution, and by 1 at the least (Pearson 1916).
            bimodalities = np.clip(np.nan_to_num((3 + skews**2 - fourth_moments / deviations**4) / 2), 0.0, 1.0)

        axes = mean_of(sums.totals[self.k :], weights)
        axes -= mean[:, None] * means
        axes /= deviations[:, None]
        skews = np.clip(skews, -_MAX_SKEW, _MAX_SKEW)
        return Splits(means, axes, weights * squared_lengths(axes), skews, bimodalities)

    def _tile_sums(self, tile: Rows) -> SplitSums:
        clusters, d = self.search.roughly_nearest(tile.x, min(2, self.k))
        own = clusters[0]
        t = self._offsets(tile.x, own) + self.is_new[own] * np.sqrt(d[0])
        wt = tile.w * t
        with np.errstate(over="ignore"):
            squares = t * t
            powers = (wt, wt * t, wt * squares, wt * t * squares)
            offset_powers = [np.bincount(own, values, self.k) for values in powers]
        twice = NearestPairs(2 * self.k, np.array([own, self.k + own]))  # so that one product gives both totals
        return SplitSums(
            weights=np.bincount(own, tile.w, self.k),
            costs=np.bincount(own, tile.w * d[0], self.k),
            utilities=np.bincount(own, tile.w * (d[-1] - d[0]), self.k),
            offset_powers=np.array(offset_powers),
            totals=twice.matrix(np.array([tile.w, wt])) @ tile.x,
        )

    def _offsets(self, x: Array, own: Array) -> Array:
        """Of rows (n, p) from the centers of their `own` clusters (n,), along those clusters' axes."""
        step = max(1, _GATHERED_CELLS // x.shape[1])
        parts = [np.einsum("np,np->n", x[i : i + step], self.axes[own[i : i + step]]) for i in range(0, len(x), step)]
        return np.concatenate(parts) - self._center_offsets[own]

    @cached_property
    def _center_offsets(self) -> Array:
        return np.einsum("kp,kp->k", self.centers, self.axes)
