"""A clustering as the validity indices see it: distances, memberships and hard labels, a tile of rows at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fuzzyspark.core.cmeans.api import Clusters, Euclidean, Rule
from fuzzyspark.core.numerics.distances import Basis
from fuzzyspark.core.numerics.pairs import Pairs
from fuzzyspark.core.rows import Array, Rows
from fuzzyspark.core.validity.sums import Needs

# With covariances a tile holds some p^2 products for each row, so wide rows get shorter tiles.
_MAX_TILE_PRODUCTS = 2**21  # 16 MB
_MIN_TILE_ROWS = 8  # shorter tiles would save memory, but spend their time in Python

# These measure each row against clusters that it does not belong to, or have a sum for every pair of features.
_NEED_EVERY_CLUSTER = Needs.OVERLAPS | Needs.MOMENTS | Needs.SQUARED_SILHOUETTE


class Tile:
    """Some rows, and as `z` (n, p) their points in the space where the indices are taken.

    All clusterings share it, so that one matrix product gives the moments of all their clusters.
    """

    def __init__(self, rows: Rows, space: Euclidean) -> None:
        self.rows = rows
        self.z = space.mapped(rows.x)

    @cached_property
    def _basis(self) -> Basis:
        return Basis(self.z)

    def distances(self, centers: Array) -> Array:
        """Squared, to `centers` (k, p): (k, n)."""
        return self._basis.distances(centers)

    @cached_property
    def squares(self) -> Array:
        """For each row 1, z and z^2: (1 + 2 p, n)."""
        one_and_z = self._basis.basis[:-1]
        return np.vstack([one_and_z, one_and_z[1:] ** 2])

    @cached_property
    def products(self) -> Array:
        """For each row 1, z, and the upper triangle of z z^T: (1 + p + p (p + 1) / 2, n)."""
        n, p = self.z.shape
        terms = np.empty((1 + p + p * (p + 1) // 2, n))
        terms[: 1 + p] = self._basis.basis[:-1]
        features = terms[1 : 1 + p]
        start = 1 + p
        for j in range(p):
            end = start + p - j
            np.multiply(features[j:], features[j], out=terms[start:end])
            start = end
        return terms


class TileAssignment(NamedTuple):
    """How one clustering assigns the rows of one tile. Several fields may be the same array."""

    pairs: Pairs
    distances: Array  # (c, n): squared and Euclidean, to the centers
    memberships: Array  # (c, n): u, scaled to sum to 1
    weighted_memberships: Array  # (c, n): u^m
    weights: Array  # (n,): w, lowered for a row whose memberships summed to less than 1
    one_hot: Array  # (c, n): the hard labels; all zero for noise
    loss: Array | None  # (n,): the model's own, if there is a model


@dataclass(frozen=True)
class Clustering:
    """What is evaluated: a model, or else hard labels, which the rows then carry in their first column of labels."""

    space: Euclidean  # the centers, and the fixed norm that distances are taken in
    model: Clusters | None = None

    @property
    def is_hard(self) -> bool:
        return self.model is None or self.model.rule.hard

    @cached_property
    def centers(self) -> Array:
        """In the space where the indices are taken: (k, p)."""
        return self.space.mapped(self.space.centers)

    def searches(self, needs: Needs) -> bool:
        """Whether each row need meet only its nearest clusters."""
        return self.model is not None and self.model.searches and not needs & _NEED_EVERY_CLUSTER

    def pairs_per_row(self, needs: Needs) -> int:
        """How many clusters `assign` compares a row with."""
        if self.model and self.searches(needs):
            return max(2, self.model.reach)  # the second is the silhouette's
        return len(self.centers)

    def assign(self, tile: Tile, needs: Needs) -> TileAssignment:
        model = self.model
        if model is None:
            return _assign_by_labels(tile.rows, tile.distances(self.centers))
        geometry = model.geometry
        if self.searches(needs):
            assert geometry.cost_per_square
            pairs, d = geometry.nearest(tile.rows.x, self.pairs_per_row(needs))
            return _assign_by_rule(model.rule, tile.rows, pairs, d / geometry.cost_per_square, d)
        distances = tile.distances(self.centers)
        d = distances if isinstance(geometry, Euclidean) else geometry.dissimilarity(tile.rows.x)
        return _assign_by_rule(model.rule, tile.rows, Pairs(model.k), distances, d)


def _assign_by_labels(rows: Rows, distances: Array) -> TileAssignment:
    clusters = np.arange(len(distances))
    one_hot = (rows.labels[:, 0] == clusters[:, None]).astype(float)
    weights = rows.w * one_hot.sum(axis=0)  # zero for noise
    return TileAssignment(Pairs(len(clusters)), distances, one_hot, one_hot, weights, one_hot, loss=None)


def _assign_by_rule(rule: Rule, rows: Rows, pairs: Pairs, distances: Array, dissimilarities: Array) -> TileAssignment:
    no_supervision = rows.labels[:, :0]
    assignment = rule.assign(dissimilarities, no_supervision)
    u = assignment.memberships
    if rule.hard:
        return TileAssignment(pairs, distances, u, u, rows.w, u, assignment.loss)

    one_hot = rule.one_hot(dissimilarities)
    if rule.normalised:
        return TileAssignment(pairs, distances, u, assignment.weighted_memberships, rows.w, one_hot, assignment.loss)

    # The formulas assume memberships that sum to 1. So they are rescaled, and the row counts by their sum.
    total = u.sum(axis=0)
    u = u / np.where(total > 0, total, 1.0)
    weights = rows.w * np.minimum(total, 1.0)
    m = getattr(rule, "m", 1)  # not every rule has a fuzzifier
    return TileAssignment(pairs, distances, u, u**m, weights, one_hot, assignment.loss)


def tiles(rows: Rows, clusterings: Sequence[Clustering], needs: Needs) -> Iterator[Tile]:
    """`rows` in tiles that suit all of `clusterings`, which have one fixed norm."""
    size = min(_tile_rows(clustering, needs) for clustering in clusterings)
    if Needs.COVARIANCES in needs:
        p = rows.x.shape[1]
        size = min(size, max(_MIN_TILE_ROWS, _MAX_TILE_PRODUCTS // p**2))
    for part in rows.tiles(size):
        yield Tile(part, clusterings[0].space)


def _tile_rows(clustering: Clustering, needs: Needs) -> int:
    if clustering.model and clustering.searches(needs):
        return clustering.model.tile
    return clustering.space.tile
