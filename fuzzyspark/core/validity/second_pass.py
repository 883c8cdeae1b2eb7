"""The second pass: the sums that measure from the clusters' means and covariances."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from fuzzyspark.core.numerics.distances import squared_lengths
from fuzzyspark.core.numerics.pairs import NearestPairs
from fuzzyspark.core.rows import Array, Rows, add
from fuzzyspark.core.validity.clustering import Clustering, Tile, TileAssignment, tiles
from fuzzyspark.core.validity.silhouette import FAR, of_nearest_other_cluster, of_own_cluster, silhouette_sums
from fuzzyspark.core.validity.sums import Needs, SecondPassSums, SilhouetteSums


class ClusterSummary(NamedTuple):
    """What the second pass must know of one clustering beforehand."""

    mean: Array  # (p,): of all rows
    means: Array  # (k, p): of the hard clusters, as are the next two
    sizes: Array  # (k,)
    scatters: Array  # (k,): the sums of squares about the means
    mahalanobis: Array | None  # (k, terms): the `mahalanobis_coefficients`; None if not needed, or singular


def second_pass(
    clusterings: Sequence[Clustering], summaries: Sequence[ClusterSummary], needs: Needs, rows: Rows
) -> list[SecondPassSums]:
    """The sums for each of `clusterings`, which have one fixed norm."""
    return reduce(add, map(partial(_tile_sums, clusterings, summaries, needs), tiles(rows, clusterings, needs)))


def _tile_sums(
    clusterings: Sequence[Clustering], summaries: Sequence[ClusterSummary], needs: Needs, tile: Tile
) -> list[SecondPassSums]:
    central_masks = _central_masks(summaries, tile)
    return [
        _clustering_sums(clustering, summary, is_central, needs, tile)
        for clustering, summary, is_central in zip(clusterings, summaries, central_masks, strict=True)
    ]


def _central_masks(summaries: Sequence[ClusterSummary], tile: Tile) -> list[Array | None]:
    """For each clustering that has the coefficients, which rows (k, n) are within a Mahalanobis distance of 1."""
    coefficients = [summary.mahalanobis for summary in summaries if summary.mahalanobis is not None]
    if not coefficients:
        return [None] * len(summaries)
    is_central = np.vstack(coefficients) @ tile.products < 1  # one product for all clusterings
    ends = np.cumsum([len(table) for table in coefficients])
    masks = iter(np.split(is_central, ends[:-1]))
    return [None if summary.mahalanobis is None else next(masks) for summary in summaries]


def _clustering_sums(
    clustering: Clustering, summary: ClusterSummary, is_central: Array | None, needs: Needs, tile: Tile
) -> SecondPassSums:
    assignment = clustering.assign(tile, needs)
    pairs = assignment.pairs
    central_weights = silhouette = None
    if isinstance(pairs, NearestPairs):  # whose first is a row's own
        to_own_mean = squared_lengths(tile.z - summary.means[pairs.clusters[0]])
        to_overall_mean = squared_lengths(tile.z - summary.mean)
    else:
        distances = tile.distances(np.vstack([summary.means, summary.mean]))
        to_means = distances[:-1]
        to_overall_mean = distances[-1]
        to_own_mean = of_own_cluster(to_means, assignment.one_hot)
        if is_central is not None:
            central_weights = (assignment.memberships * is_central) @ assignment.weights
        if Needs.SQUARED_SILHOUETTE in needs:
            silhouette = _squared_silhouette(to_means, to_own_mean, summary, assignment, clustering.is_hard)
    return SecondPassSums(
        distance_to_mean=np.sqrt(to_overall_mean) @ assignment.weights,
        distances_to_means=pairs.matrix(assignment.one_hot) @ (np.sqrt(to_own_mean) * tile.rows.w),
        central_weights=central_weights,
        squared_silhouette=silhouette,
    )


def _squared_silhouette(
    to_means: Array, to_own_mean: Array, summary: ClusterSummary, assignment: TileAssignment, is_hard: bool
) -> SilhouetteSums:
    """From the squared distances `to_means` (k, n), which are overwritten, and `to_own_mean` (n,).

    The mean squared distance to a cluster's rows is the squared distance to its mean, plus its variance.
    """
    sizes = summary.sizes
    variances = np.divide(summary.scatters, sizes, out=np.zeros(len(sizes)), where=sizes > 0)
    to_means += np.where(sizes > 0, variances, FAR)[:, None]  # an empty cluster is never the nearest
    b = of_nearest_other_cluster(to_means, assignment.one_hot)

    # The mean within a row's own cluster leaves out the row itself.
    corrections = np.divide(sizes, sizes - 1, out=np.zeros(len(sizes)), where=sizes > 1)
    own_variance, own_correction = np.array([variances, corrections]) @ assignment.one_hot
    a = (to_own_mean + own_variance) * own_correction
    if not own_correction.all():
        a = np.where(own_correction > 0, a, b)  # a row that is alone in its cluster has a silhouette of 0
    return silhouette_sums(a, b, assignment, is_hard)
