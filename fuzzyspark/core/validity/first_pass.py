"""The first pass: the sums that need nothing but the clustering itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from fuzzyspark.core.rows import Array, Rows, add
from fuzzyspark.core.validity.clustering import Clustering, Tile, TileAssignment, tiles
from fuzzyspark.core.validity.silhouette import of_nearest_other_cluster, of_own_cluster, silhouette_sums
from fuzzyspark.core.validity.sums import (
    SECOND_PASS,
    FirstPassSums,
    FuzzySums,
    HardSums,
    MomentSums,
    Needs,
    OverlapSums,
)

_TINY = 1e-300  # under a logarithm, so that 0 ln 0 comes out as 0


def first_pass(clusterings: Sequence[Clustering], needs: Needs, rows: Rows) -> list[FirstPassSums]:
    """The sums for each of `clusterings`, which have one fixed norm."""
    needs &= ~SECOND_PASS
    return reduce(add, map(partial(_tile_sums, clusterings, needs), tiles(rows, clusterings, needs)))


def _tile_sums(clusterings: Sequence[Clustering], needs: Needs, tile: Tile) -> list[FirstPassSums]:
    # The clusterings' w u lie in one array, one below the other, so that one product gives all of their moments.
    ends = np.cumsum([clustering.pairs_per_row(needs) for clustering in clusterings])
    stacked_wu = np.empty((ends[-1], len(tile.rows)))
    all_sums = []
    for clustering, wu in zip(clusterings, np.split(stacked_wu, ends[:-1]), strict=True):
        assignment = clustering.assign(tile, needs)
        np.multiply(assignment.memberships, assignment.weights, out=wu)
        all_sums.append(_sums_without_moments(tile, assignment, wu, clustering.is_hard, needs))
    if Needs.MOMENTS not in needs:
        return all_sums

    p = tile.z.shape[1]
    terms = tile.products if Needs.COVARIANCES in needs else tile.squares
    tables = np.split(stacked_wu @ terms.T, ends[:-1])
    moments = [MomentSums(first=table[:, 1 : 1 + p], second=table[:, 1 + p :]) for table in tables]
    return [replace(sums, moments=own) for sums, own in zip(all_sums, moments, strict=True)]


def _sums_without_moments(
    tile: Tile, assignment: TileAssignment, wu: Array, is_hard: bool, needs: Needs
) -> FirstPassSums:
    """For one clustering. `wu` (c, n) is its memberships times the weights."""
    pairs = assignment.pairs
    own_distances = of_own_cluster(assignment.distances, assignment.one_hot)
    fuzzy = root_cost = entropy = overlaps = silhouette = None
    if Needs.FUZZY in needs:
        wum = wu if is_hard else assignment.weighted_memberships * assignment.weights
        fuzzy = FuzzySums(
            sizes=pairs.totals(wu),
            total=wu.sum(axis=0) @ tile.z,
            weights=pairs.totals(wum),
            costs=pairs.product_totals(wum, assignment.distances),
            squared_memberships=np.float64(np.vdot(wu, assignment.memberships)),
        )
        if Needs.ROOT_COST in needs:
            root_cost = np.vdot(wum, np.sqrt(assignment.distances))
    if Needs.ENTROPY in needs:
        entropy = 0.0 if is_hard else -float(np.vdot(wu, np.log(assignment.memberships + _TINY)))
    if Needs.OVERLAPS in needs:
        overlaps = _overlap_sums(assignment.memberships, assignment.weights, is_hard)
    if Needs.SIMPLIFIED_SILHOUETTE in needs:
        other_distances = of_nearest_other_cluster(assignment.distances, assignment.one_hot)
        silhouette = silhouette_sums(np.sqrt(own_distances), np.sqrt(other_distances), assignment, is_hard)

    return FirstPassSums(
        total_weight=tile.rows.w.sum(),
        loss=0.0 if assignment.loss is None else float(assignment.loss @ tile.rows.w),
        hard=_hard_sums(tile, assignment, own_distances),
        fuzzy=fuzzy,
        root_cost=root_cost,
        entropy=entropy,
        overlaps=overlaps,
        simplified_silhouette=silhouette,
    )


def _hard_sums(tile: Tile, assignment: TileAssignment, own_distances: Array) -> HardSums:
    weights = assignment.pairs.matrix(assignment.one_hot * tile.rows.w)
    return HardSums(weights=weights @ np.ones(len(tile.z)), totals=weights @ tile.z, costs=weights @ own_distances)


def _overlap_sums(u: Array, w: Array, is_hard: bool) -> OverlapSums:
    """For memberships `u` (k, n) and weights `w` (n,)."""
    k = len(u)
    intersections = np.zeros((k, k))
    squared_intersections = np.zeros((k, k))
    if not is_hard:  # hard clusters do not intersect
        for i in range(k - 1):
            minima = np.minimum(u[i], u[i + 1 :])
            intersections[i, i + 1 :] = minima @ w
            np.square(minima, out=minima)
            squared_intersections[i, i + 1 :] = minima @ w
    maxima = u.max(axis=0)
    return OverlapSums(intersections, squared_intersections, union=maxima @ w, squared_union=maxima**2 @ w)
