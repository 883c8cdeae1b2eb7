"""The validity indices: a function for each, and the table `INDICES`. docs/validity.md has their ranges and flaws."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from fuzzyspark.core.cmeans.api import Fuzzy, Gaussian
from fuzzyspark.core.numerics.distances import squared_lengths
from fuzzyspark.core.numerics.groups import mean_of
from fuzzyspark.core.rows import Array
from fuzzyspark.core.validity.statistics import Statistics, Undefined, distances_to_others, taken
from fuzzyspark.core.validity.sums import Needs, SilhouetteSums


def _ratio(numerator: float, denominator: float) -> float:
    """Infinity if only the denominator is zero."""
    if denominator != 0:
        return numerator / denominator
    if numerator != 0:
        return np.inf
    raise Undefined("it is zero over zero")


# From the memberships alone.


def partition_coefficient(stats: Statistics) -> float:
    """The mean over the rows of the summed u^2 (Bezdek 1974)."""
    return stats.fuzzy.squared_memberships / stats.weight


def modified_partition_coefficient(stats: Statistics) -> float:
    """The partition coefficient, stretched to run from 0 to 1 for any k (Dave 1996)."""
    stats.require_two_clusters()
    return (stats.k * stats.fuzzy.squared_memberships / stats.weight - 1) / (stats.k - 1)


def partition_entropy(stats: Statistics) -> float:
    """The mean over the rows of the summed -u ln u (Bezdek 1975)."""
    return taken(stats.first.entropy) / stats.weight


def normalized_partition_entropy(stats: Statistics) -> float:
    stats.require_two_clusters()
    return partition_entropy(stats) / np.log(stats.k)


# Compactness against separation.


def fukuyama_sugeno(stats: Statistics) -> float:
    """The cost within the clusters, less that between them (Fukuyama and Sugeno 1989)."""
    return stats.fuzzy.costs.sum() - stats.fuzzy.weights @ stats.centers_to_mean


def xie_beni(stats: Statistics) -> float:
    """The mean cost, over the squared distance of the closest centers (Xie and Beni 1991)."""
    return _ratio(stats.fuzzy.costs.sum(), stats.weight * stats.closest_centers)


def kwon(stats: Statistics) -> float:
    """As Xie and Beni's, from the total cost plus a penalty that keeps it from falling with k (Kwon 1998)."""
    return _ratio(stats.fuzzy.costs.sum() + stats.centers_to_mean.mean(), stats.closest_centers)


def pbmf(stats: Statistics) -> float:
    """(E_1 D / (k E_k))^2 (Pakhira et al. 2004).

    E_1 sums the distances to the mean, E_k those to the centers, and D is the distance of the farthest centers.
    """
    gain = _ratio(stats.second.distance_to_mean, stats.k * taken(stats.first.root_cost))
    return gain**2 * stats.farthest_centers


def _compactness(stats: Statistics) -> float:
    """The sum over the clusters of their cost over their fuzzy size."""
    stats.require_two_clusters()
    sizes = stats.fuzzy.sizes
    if not sizes.all():
        raise Undefined("a cluster has no weight")
    return float((stats.fuzzy.costs / sizes).sum())


def zahid_ratio(stats: Statistics) -> float:
    """The centers' mean squared distance from the mean, over the compactness."""
    return _ratio(stats.centers_to_mean.mean(), _compactness(stats))


def zahid(stats: Statistics) -> float:
    """That ratio, less one of the clusters' fuzzy intersections to their union (Zahid, Limouri and Essaid 1999)."""
    geometric_ratio = zahid_ratio(stats)
    overlaps = taken(stats.first.overlaps)
    intersection = mean_of(overlaps.squared_intersections.ravel(), overlaps.intersections.ravel()).sum()
    union = overlaps.squared_union / overlaps.union
    return geometric_ratio - float(intersection / union)


def cwb_separation(stats: Statistics) -> float:
    """The term Dis of Rezaee, Lelieveldt and Reiber (1998), whose index is alpha Scat + Dis."""
    if stats.closest_centers == 0:
        return np.inf
    closeness = sum((1 / np.sqrt(d).sum(axis=1)).sum() for _, d in distances_to_others(stats.centers))
    return float(np.sqrt(stats.farthest_centers / stats.closest_centers) * closeness)


def cwb_scattering(stats: Statistics) -> float:
    """Their term Scat: the mean length of the clusters' vectors of variances, over that of all rows."""
    moments = stats.moments
    v = stats.centers
    variances = (stats.sums_of_squares - 2 * moments.first * v + stats.fuzzy.sizes[:, None] * v**2) / stats.weight
    return _ratio(np.linalg.norm(variances, axis=1).mean(), float(np.linalg.norm(stats.variance)))


def tsekouras(stats: Statistics) -> float:
    """The compactness, over a fuzzy separation of the centers and the mean (Tsekouras and Sarimveis 2004)."""
    compactness = _compactness(stats)
    # The separation is the cost of c-means at m = 2, where each of these points has the others for its centers.
    points = np.vstack([stats.centers, stats.mean])
    separation = sum(Fuzzy(2.0).assign(d.T.copy(), np.empty(0)).loss.sum() for _, d in distances_to_others(points))
    return _ratio(compactness, float(separation))


# Volume and density (Gath and Geva 1989).


def _log_volumes(stats: Statistics) -> Array:
    """For each cluster (k,). Its volume is the root of its covariance's determinant."""
    if stats.covariances is None:
        raise Undefined("a cluster's covariance is singular")
    _, log_determinants = np.linalg.slogdet(stats.covariances)
    return log_determinants / 2


def _central_weights(stats: Statistics) -> Array:
    """NaN if the covariances were singular before the second pass, which for hard labels are found separately."""
    weights = stats.second.central_weights
    return np.full(stats.k, np.nan) if weights is None else weights


def fuzzy_hypervolume(stats: Statistics) -> float:
    """The sum of the clusters' volumes."""
    volume = float(np.exp(_log_volumes(stats)).sum())
    if not 0 < volume < np.inf:
        raise Undefined("the volume is beyond the range of floating point; scale the features")
    return volume


def partition_density(stats: Statistics) -> float:
    """The weight near the centers, over the hypervolume."""
    return 1 / fuzzy_hypervolume(stats) * _central_weights(stats).sum()


def average_partition_density(stats: Statistics) -> float:
    """The mean over the clusters of the weight near the center, over the volume."""
    fuzzy_hypervolume(stats)  # which raises if the volumes are undefined
    densities = np.exp(-_log_volumes(stats)) * _central_weights(stats)
    return densities.mean()


# From the hard labels.


def _mean_silhouette(stats: Statistics, sums: SilhouetteSums) -> float:
    stats.require_two_hard_clusters()
    if sums.weight == 0:
        raise Undefined("no row prefers one cluster")
    return sums.total / sums.weight


def simplified_silhouette(stats: Statistics) -> float:
    """The silhouette, by distances to the centers."""
    return _mean_silhouette(stats, taken(stats.first.simplified_silhouette))


def squared_silhouette(stats: Statistics) -> float:
    """The silhouette, by mean squared distances to the clusters' rows."""
    return _mean_silhouette(stats, taken(stats.second.squared_silhouette))


def calinski_harabasz(stats: Statistics) -> float:
    """The variance between the clusters, over that within them (Calinski and Harabasz 1974)."""
    stats.require_two_hard_clusters()
    sizes = stats.hard_sizes
    k = np.count_nonzero(sizes)
    n = sizes.sum()
    if n <= k:
        raise Undefined("there are no more rows than clusters")
    mean = sizes @ stats.hard_means / n
    between = sizes @ squared_lengths(stats.hard_means - mean)
    within = stats.hard_scatters.sum()
    return _ratio(between / (k - 1), within / (n - k))


def davies_bouldin(stats: Statistics) -> float:
    """The mean over the clusters of their worst ratio of two radii to a distance (Davies and Bouldin 1979)."""
    stats.require_two_hard_clusters()
    has_rows = stats.hard_sizes > 0
    means = stats.hard_means[has_rows]
    radii = mean_of(stats.second.distances_to_means, stats.hard_sizes)[has_rows]
    positions = np.arange(len(means))
    worst_ratios = []
    for some, distances in distances_to_others(means):
        if not distances.all():
            return np.inf
        is_other = positions[some, None] != positions
        summed_radii = np.add.outer(radii[some], radii)[is_other].reshape(distances.shape)
        worst_ratios.append((summed_radii / np.sqrt(distances)).max(axis=1))
    return float(np.concatenate(worst_ratios).mean())


def _deviance_and_parameters(stats: Statistics) -> tuple[float, int]:
    """-2 ln L, and the number of free parameters.

    A mixture has its own likelihood. Any other clustering counts as round Gaussians of one variance, with hard labels.
    """
    if stats.model is not None and isinstance(stats.model.geometry, Gaussian):
        return stats.first.loss, stats.model.geometry.free_parameters
    if not stats.hard_scatters.any():
        raise Undefined("every row sits on its cluster's mean")
    n = stats.hard_sizes.sum()
    sizes = stats.hard_sizes[stats.hard_sizes > 0]
    deviance_per_value = np.log(2 * np.pi * stats.hard_scatters.sum() / (n * stats.p)) + 1
    deviance_of_labels = -2 * sizes @ np.log(sizes / n)
    return n * stats.p * deviance_per_value + deviance_of_labels, len(sizes) * (stats.p + 1)


def aic(stats: Statistics) -> float:
    deviance, parameters = _deviance_and_parameters(stats)
    return deviance + parameters * 2


def bic(stats: Statistics) -> float:
    deviance, parameters = _deviance_and_parameters(stats)
    return deviance + parameters * np.log(stats.hard_sizes.sum())


@dataclass(frozen=True)
class Index:
    value: Callable[[Statistics], float]  # raises `Undefined` if there is none
    needs: Needs
    larger_is_better: bool
    fuzzy_only: bool = False  # constant on a hard partition


_ENTROPY = Needs.FUZZY | Needs.ENTROPY
_SEPARATION = Needs.FUZZY | Needs.ALL_CENTER_PAIRS
_VOLUME = Needs.FUZZY | Needs.MOMENTS | Needs.COVARIANCES
_DENSITY = _VOLUME | Needs.CENTRAL_WEIGHTS

INDICES = {
    "partitionCoefficient": Index(partition_coefficient, Needs.FUZZY, larger_is_better=True, fuzzy_only=True),
    "modifiedPartitionCoefficient": Index(
        modified_partition_coefficient, Needs.FUZZY, larger_is_better=True, fuzzy_only=True
    ),
    "partitionEntropy": Index(partition_entropy, _ENTROPY, larger_is_better=False, fuzzy_only=True),
    "normalizedPartitionEntropy": Index(
        normalized_partition_entropy, _ENTROPY, larger_is_better=False, fuzzy_only=True
    ),
    "fukuyamaSugeno": Index(fukuyama_sugeno, Needs.FUZZY, larger_is_better=False),
    "xieBeni": Index(xie_beni, Needs.FUZZY, larger_is_better=False),
    "kwon": Index(kwon, Needs.FUZZY, larger_is_better=False),
    "pbmf": Index(pbmf, _SEPARATION | Needs.ROOT_COST | Needs.DISTANCE_TO_MEAN, larger_is_better=True),
    "zahid": Index(zahid, Needs.FUZZY | Needs.OVERLAPS, larger_is_better=True),
    "zahidRatio": Index(zahid_ratio, Needs.FUZZY, larger_is_better=True),
    # `evaluate` adds alpha times the scattering.
    "cwb": Index(cwb_separation, _SEPARATION | Needs.MOMENTS, larger_is_better=False),
    "tsekouras": Index(tsekouras, _SEPARATION, larger_is_better=False),
    "fuzzyHypervolume": Index(fuzzy_hypervolume, _VOLUME, larger_is_better=False),
    "partitionDensity": Index(partition_density, _DENSITY, larger_is_better=True),
    "averagePartitionDensity": Index(average_partition_density, _DENSITY, larger_is_better=True),
    "simplifiedSilhouette": Index(simplified_silhouette, Needs.SIMPLIFIED_SILHOUETTE, larger_is_better=True),
    "squaredSilhouette": Index(squared_silhouette, Needs.SQUARED_SILHOUETTE, larger_is_better=True),
    "calinskiHarabasz": Index(calinski_harabasz, Needs.NOTHING, larger_is_better=True),
    "daviesBouldin": Index(davies_bouldin, Needs.DISTANCES_TO_MEANS | Needs.ALL_CENTER_PAIRS, larger_is_better=False),
    "aic": Index(aic, Needs.NOTHING, larger_is_better=False),
    "bic": Index(bic, Needs.NOTHING, larger_is_better=False),
}


def needs_of(names: Iterable[str]) -> Needs:
    """What these indices need together."""
    needs = Needs.NOTHING
    for name in names:
        needs |= INDICES[name].needs
    return needs
