"""A geometry times a rule: the map and the reduce of every iterative algorithm."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import NamedTuple, TypeVar

import numpy as np

from fuzzyspark.core.cmeans.geometry.base import Geometry, rows_per_search
from fuzzyspark.core.cmeans.geometry.euclidean import Euclidean
from fuzzyspark.core.cmeans.rules import Assignment, Fuzzy, Hard, Rule
from fuzzyspark.core.errors import InvalidModel
from fuzzyspark.core.fitted.cluster_model import ClusterModel
from fuzzyspark.core.numerics.distances import nearest, smallest_in_rows
from fuzzyspark.core.numerics.groups import mean_of
from fuzzyspark.core.numerics.pairs import Pairs
from fuzzyspark.core.rows import Array, Rows
from fuzzyspark.core.sums import Sums

Part = TypeVar("Part", bound=Geometry | Rule)

_CENTERS_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class ClusterSums(Sums):
    """All that one step needs to know of the rows."""

    weights: Array  # each cluster's sum of q; (k,)
    within_costs: Array  # each cluster's sum of q D; (k,)
    cost: float  # the objective J
    geometry: Sums  # what the geometry's update needs
    rule: Sums | None  # what the rule's update needs


class Assigned(NamedTuple):
    """Some rows under a model. The arrays are over the `pairs`."""

    pairs: Pairs
    d: Array
    assignment: Assignment

    @property
    def memberships(self) -> Array:
        """In every cluster: (k, n)."""
        return self.pairs.dense(self.assignment.memberships)


@dataclass(frozen=True, eq=False)
class Clusters(ClusterModel, tag="Clusters"):
    """A c-means model. One textbook step is `model.update(model.sums(rows))`: an E-step, and then an M-step."""

    geometry: Geometry
    rule: Rule

    # One step

    @property
    def searches(self) -> bool:
        """Whether a row meets only the clusters that it can belong to, so that k may be very large."""
        return self.reach < self.k and not self.rule.noise and self.geometry.searches_for(self.reach)

    def compare(self, x: Array) -> tuple[Pairs, Array]:
        """The clusters that matter to rows `x` (n, p), and the dissimilarities to them."""
        if self.searches:
            return self.geometry.nearest(x, self.reach)
        return Pairs(self.k), self.geometry.dissimilarity(x)

    def assign(self, tile: Rows) -> Assigned:
        pairs, d = self.compare(tile.x)
        return Assigned(pairs, d, self.rule.assign(d, tile.labels))

    def tile_sums(self, tile: Rows, assigned: Assigned) -> ClusterSums:
        pairs, d, assignment = assigned
        q = assignment.times_weights(tile.w)
        weights = pairs.totals(q)
        return ClusterSums(
            weights=weights,
            within_costs=pairs.product_totals(q, d),
            cost=float(assignment.loss @ tile.w),
            geometry=self.geometry.sums(tile.x, pairs.matrix(q), d, weights),
            rule=self.rule.sums(assignment, tile.w),
        )

    def sums(self, rows: Rows, tile_rows: int | None = None) -> ClusterSums:
        """The map: the sums of any number of rows."""
        return reduce(add, (self.tile_sums(tile, self.assign(tile)) for tile in rows.tiles(tile_rows or self.tile)))

    def sums_under(self, guide: Clusters, rows: Rows) -> ClusterSums:
        """The sums that this model's update needs, under the memberships that `guide` gives."""

        def tile_sums(tile: Rows) -> ClusterSums:
            d = guide.geometry.dissimilarity(tile.x)
            return self.tile_sums(tile, Assigned(Pairs(self.k), d, guide.rule.assign(d, tile.labels)))

        return reduce(add, map(tile_sums, rows.tiles(self.geometry.tile)))

    def update(self, sums: ClusterSums) -> Clusters:
        """The reduce: the textbook update for these sums. Corrected sums may raise `InvalidModel`."""
        if (sums.weights < 0).any():
            raise InvalidModel("a cluster has negative weight")
        geometry = self.geometry.update(sums.geometry, sums.weights)
        rule = self.rule.update(sums.rule, sums.weights)
        return Clusters(geometry, rule)

    def update_under(self, guide: Clusters, rows: Rows) -> Clusters:
        """This model, updated once under the memberships that `guide` gives."""
        return self.update(self.sums_under(guide, rows))

    def rebase(self, sums: ClusterSums, origin: Array) -> ClusterSums:
        """Sums that were taken about the centers `origin` (k, p), fit for this model's update."""
        return replace(sums, geometry=self.geometry.rebase(sums.geometry, sums.weights, origin))

    # Other models from this one

    def with_centers(self, centers: Array) -> Clusters:
        return Clusters(self.geometry.with_centers(centers), self.rule)

    def take(self, order: Array) -> Clusters:
        """The clusters numbered in `order`, renumbered from 0."""
        return Clusters(_take(self.geometry, order), _take(self.rule, order))

    # Distances and sizes

    def closest(self, x: Array) -> tuple[Array, Array]:
        """Each row's cluster (n,) by dissimilarity alone, and that dissimilarity (n,)."""
        if self.geometry.searches_for(1):
            clusters_found, d = self.nearest(x, 1)
            return clusters_found[0], d[0]
        clusters = []
        costs = []
        for tile in Rows.of(x).tiles(self.tile):
            d = self.geometry.dissimilarity(tile.x)
            costs.append(d.min(axis=0))
            clusters.append(nearest(d, costs[-1]))
        return np.concatenate(clusters), np.concatenate(costs)

    def nearest(self, x: Array, count: int) -> tuple[Array, Array]:
        """As `closest`, for each row's `count` nearest clusters: (count, n) each."""
        geometry = self.geometry
        tile_rows = rows_per_search(*self.centers.shape) if geometry.searches_for(count) else geometry.tile
        found = [geometry.nearest(tile.x, count) for tile in Rows.of(x).tiles(tile_rows)]
        return np.hstack([pairs.clusters for pairs, _ in found]), np.hstack([d for _, d in found])

    def scatter(self, sums: ClusterSums) -> float:
        """The size against which a change of the objective is large or small. Unlike J, it is never negative."""
        return float(sums.within_costs.sum() - sums.weights @ self.geometry.cost_at_centers)

    def radii(self, sums: ClusterSums) -> Array:
        """The distance (k,) of each cluster's typical row from its center."""
        return self.geometry.length(mean_of(sums.within_costs, sums.weights), np.arange(self.k))

    def center_distances(self, centers: Array | None = None) -> Array:
        """Distances (k, c) from each of our prototypes to each of `centers` (c, p), by default our own."""
        d = self.geometry.dissimilarity(self.centers if centers is None else centers)
        clusters = np.repeat(np.arange(self.k), d.shape[1])
        return self.geometry.length(d.ravel(), clusters).reshape(d.shape)

    def distances_to_own(self, centers: Array) -> Array:
        """The diagonal (k,) of `center_distances`, for `centers` (k, p), without the rest."""
        if self.k <= _CENTERS_AT_ONCE:
            return self.center_distances(centers).diagonal()
        groups = np.array_split(np.arange(self.k), math.ceil(self.k / _CENTERS_AT_ONCE))
        return np.concatenate([self.take(group).distances_to_own(centers[group]) for group in groups])

    # What every `ClusterModel` gives

    @property
    def centers(self) -> Array:
        return self.geometry.centers

    @property
    def reach(self) -> int:
        return min(self.rule.reach or self.k, self.k)

    @property
    def tile(self) -> int:
        return rows_per_search(*self.centers.shape) if self.searches else self.geometry.tile

    @property
    def adapts_to_units(self) -> bool:
        if isinstance(self.geometry, Euclidean) and self.geometry.norm is not None:
            return bool(np.ptp(self.geometry.norm))
        return self.geometry.shaped

    def mapped(self, x: Array) -> Array:
        return self.geometry.mapped(x)

    def outputs(self, tile: Rows, wanted: Sequence[str]) -> dict[str, Array]:
        is_soft = bool(set(wanted) - {"prediction", "distance"})
        if is_soft or not isinstance(self.rule, Fuzzy) or not self.geometry.searches_for(1):
            pairs, d = self.compare(tile.x)
        else:  # the largest membership is in the nearest cluster
            pairs, d = self.geometry.nearest(tile.x, 1)
        winners = self.rule.winners(d)
        outputs: dict[str, Array] = {"prediction": pairs.clusters_at(winners).astype(np.int32)}
        if "distance" in wanted:
            places = winners
            if self.rule.noise:  # a noise row's distance is that to the nearest real cluster
                places = np.where(winners < 0, nearest(d), winners)
            outputs["distance"] = self.geometry.distance(d[places, np.arange(len(tile))], pairs.clusters_at(places))
        if is_soft:
            outputs |= self._soft_outputs(Assigned(pairs, d, self.rule.assign(d, tile.labels)), wanted)
        return outputs

    def _soft_outputs(self, assigned: Assigned, wanted: Sequence[str]) -> dict[str, Array]:
        pairs, d, assignment = assigned
        outputs = {"confidence": assignment.memberships.max(axis=0)}
        outputs["logDensity"] = assignment.loss / -2  # has a meaning only for a mixture
        if assignment.typicalities is not None:
            outputs["typicality"] = assignment.typicalities.T
        if "membership" in wanted:
            outputs["membership"] = np.ascontiguousarray(assigned.memberships.T)
        if "topClusters" in wanted or "topMemberships" in wanted:
            places, _ = smallest_in_rows(d.T.copy(), self.reach)
            outputs["topClusters"] = np.ascontiguousarray(pairs.clusters_at(places.T).T, dtype=np.int32)
            outputs["topMemberships"] = np.take_along_axis(assignment.memberships.T, places, axis=1)
        return outputs


def k_means_at(centers: Array, norm: Array | None = None) -> Clusters:
    """Hard Euclidean clusters at `centers` (k, p), under a fixed `norm` as `Euclidean` takes it."""
    return Clusters(Euclidean(centers, norm), Hard())


def _take(part: Part, order: Array) -> Part:
    """A geometry or a rule for the clusters numbered in `order`."""
    changes = {}
    for name in part.per_cluster:
        value = getattr(part, name)
        if value is not None:
            changes[name] = value[order]
    return replace(part, **changes)
