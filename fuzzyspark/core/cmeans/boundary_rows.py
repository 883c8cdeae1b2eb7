"""K-means' steps on rows in memory, without looking at the rows that cannot have changed sides.

A row's margin is how much farther its second nearest center lies than its nearest. Until some center has moved by half
of that, the row keeps its cluster (as in Hamerly 2010). So the rows of wide margin are summed once, and the steps that
follow take distances only for the others. The sums are still exactly those of all rows.

That bound is for the worst case. A search that need not follow Lloyd's very steps may go on well beyond it: a few rows
then change sides some steps late, and the cost still never rises.
"""

from __future__ import annotations

import numpy as np

from fuzzyspark.core.cmeans.geometry.euclidean import Euclidean, Residuals
from fuzzyspark.core.cmeans.model import Clusters, ClusterSums
from fuzzyspark.core.numerics.distances import nearest, squared_lengths
from fuzzyspark.core.numerics.pairs import NearestPairs
from fuzzyspark.core.rows import Array, Rows

_BOUNDARY_SHARE = 0.15  # of the rows. More would make each step dearer, and fewer would be chosen anew more often
_MIN_CELLS = 2**17  # rows times centers. With fewer, a step's time goes into Python
_SLACK = 4  # times the bound. On real tables this saved a third of the driver's time, at the same cost and passes
_MIN_STEPS = 2  # that a choice of rows must promise to last, since it costs more than a step


class BoundaryRows:
    """Rows that are split into those near a boundary and the settled ones, of which only the sums are kept."""

    def __init__(self, rows: Rows, is_exact: bool = True) -> None:
        self._rows = rows
        self._slack = 1 if is_exact else _SLACK
        self._last: Clusters | None = None
        self._split: tuple[Clusters, Rows, ClusterSums] | None = None  # made under, the boundary, the settled sums
        self._reach = np.inf  # how far a center may move before the rows are split anew

    @staticmethod
    def suit(model: Clusters, rows: Rows) -> bool:
        is_k_means = type(model.geometry) is Euclidean and model.rule.hard and not model.rule.noise
        return is_k_means and model.k > 1 and len(rows) * model.k >= _MIN_CELLS

    def sums(self, model: Clusters) -> ClusterSums:
        last = self._last
        self._last = model
        if self._split is None or _largest_move(self._split[0], model) >= self._reach:
            if last is None or _MIN_STEPS * _largest_move(last, model) >= self._reach:
                return model.sums(self._rows)  # the centers still move too fast
            self._split_under(model)
        assert self._split is not None
        origin, boundary, settled = self._split
        return model.sums(boundary) + _moved(settled, origin, model)

    def _split_under(self, model: Clusters) -> None:
        rows = self._rows
        parts = [_two_nearest(model, tile) for tile in rows.tiles(model.tile)]
        clusters, costs, second_costs = map(np.concatenate, zip(*parts, strict=True))
        margins = np.sqrt(second_costs) - np.sqrt(costs)
        rank = int(_BOUNDARY_SHARE * len(rows))
        widest = np.partition(margins, rank)[rank]
        is_settled = margins > widest

        w = rows.w * is_settled
        weights = np.bincount(clusters, w, model.k)
        within_costs = np.bincount(clusters, w * costs, model.k)
        residuals = _totals(rows.x, w, clusters, model.k) - weights[:, None] * model.centers
        settled = ClusterSums(weights, within_costs, float(within_costs.sum()), Residuals(residuals), rule=None)
        self._split = (model, rows[np.flatnonzero(~is_settled)].for_many_steps(), settled)
        self._reach = self._slack * widest / 2


def _two_nearest(model: Clusters, tile: Rows) -> tuple[Array, Array, Array]:
    """For each row (n,): its cluster, and its dissimilarities to that and to the next."""
    if model.searches:
        pairs, d = model.geometry.nearest(tile.x, 2)
        return pairs.clusters[0], d[0], d[1]
    d = model.geometry.dissimilarity(tile.x)
    costs = d.min(axis=0)
    clusters = nearest(d, costs)
    d[clusters, np.arange(len(tile))] = np.inf
    return clusters, costs, d.min(axis=0)


def _totals(x: Array, w: Array, clusters: Array, k: int) -> Array:
    """Each cluster's weighted sum (k, p) of the rows `x` (n, p)."""
    if x.flags.f_contiguous:
        return np.column_stack([np.bincount(clusters, w * column, k) for column in x.T])
    return NearestPairs(k, clusters[None]).matrix(w[None]) @ x


def _moved(sums: ClusterSums, origin: Clusters, model: Clusters) -> ClusterSums:
    """Sums that were taken under `origin`, for the same members about the centers of `model`."""
    geometry = model.geometry
    assert isinstance(geometry, Euclidean) and isinstance(sums.geometry, Residuals)
    moves = geometry.mapped(model.centers - origin.centers)
    along_residuals = (moves * geometry.mapped(sums.geometry.residuals)).sum(axis=1)
    within_costs = sums.within_costs - 2 * along_residuals + sums.weights * squared_lengths(moves)
    residuals = geometry.rebase(sums.geometry, sums.weights, origin.centers)
    return ClusterSums(sums.weights, within_costs, float(within_costs.sum()), residuals, rule=None)


def _largest_move(before: Clusters, after: Clusters) -> float:
    return float(np.sqrt(squared_lengths(after.mapped(after.centers - before.centers)).max()))
