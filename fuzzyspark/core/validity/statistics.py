"""From the sums of the two passes to the quantities that the indices are written in."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np

from fuzzyspark.core.numerics.center_search import CenterSearch
from fuzzyspark.core.numerics.distances import squared_distances, squared_lengths
from fuzzyspark.core.numerics.groups import mean_of
from fuzzyspark.core.rows import Array
from fuzzyspark.core.validity.clustering import Clustering
from fuzzyspark.core.validity.covariances import are_nonsingular, mahalanobis_coefficients
from fuzzyspark.core.validity.second_pass import ClusterSummary
from fuzzyspark.core.validity.sums import FirstPassSums, FuzzySums, MomentSums, Needs, SecondPassSums

T = TypeVar("T")

_MIN_RELATIVE_VARIANCE = 1e-13  # of the squared mean; less may be mere rounding, and the feature counts as constant
_DISTANCES_AT_ONCE = 2**22  # between centers


class Undefined(Exception):
    """An index has no value; the message is the reason."""


def taken(sums: T | None) -> T:
    """`sums`, which a pass has taken if the index declares that it needs them."""
    assert sums is not None, "an index uses sums that are not among its needs"
    return sums


def distances_to_others(points: Array) -> Iterator[tuple[slice, Array]]:
    """Some of `points` (m, p) at a time, with their squared distances (some, m - 1) to each of the others."""
    positions = np.arange(len(points))
    step = max(1, _DISTANCES_AT_ONCE // len(points))
    for start in range(0, len(points), step):
        some = slice(start, start + step)
        is_other = positions[some, None] != positions
        yield some, squared_distances(points, points[some]).T[is_other].reshape(len(is_other), -1)


class Statistics:
    """Of one clustering, in the space where the indices are taken."""

    def __init__(self, clustering: Clustering, first: FirstPassSums, second: SecondPassSums | None = None) -> None:
        self.model = clustering.model
        self.centers = clustering.centers
        self.k, self.p = self.centers.shape
        self.first = first
        self._second = second

        hard = first.hard
        shifts = mean_of(hard.totals - hard.weights[:, None] * self.centers, hard.weights)
        self.hard_sizes = hard.weights  # (k,)
        self.hard_means = self.centers + shifts  # (k, p)
        self.hard_scatters = np.maximum(hard.costs - hard.weights * squared_lengths(shifts), 0.0)  # (k,): about those

    @property
    def second(self) -> SecondPassSums:
        return taken(self._second)

    @property
    def moments(self) -> MomentSums:
        return taken(self.first.moments)

    @property
    def fuzzy(self) -> FuzzySums:
        return taken(self.first.fuzzy)

    def for_second_pass(self, needs: Needs) -> ClusterSummary:
        mahalanobis = None
        if Needs.CENTRAL_WEIGHTS in needs and self.covariances is not None:
            mahalanobis = mahalanobis_coefficients(self.covariances, self.centers, self._varying_features)
        # Without the fuzzy sums no index measures from the mean, and any point will do.
        mean = self.mean if Needs.FUZZY in needs else self.centers[0]
        return ClusterSummary(mean, self.hard_means, self.hard_sizes, self.hard_scatters, mahalanobis)

    def require_two_clusters(self) -> None:
        if self.k < 2:
            raise Undefined("there is only one cluster")

    def require_two_hard_clusters(self) -> None:
        if np.count_nonzero(self.hard_sizes) < 2:
            raise Undefined("fewer than two clusters hold rows")

    @cached_property
    def closest_centers(self) -> float:
        """The smallest squared distance between two centers."""
        self.require_two_clusters()
        itself_and_nearest = CenterSearch(self.centers).nearest(self.centers, 2).squared_distances
        return float(itself_and_nearest[1].min())

    @cached_property
    def farthest_centers(self) -> float:
        """The largest."""
        self.require_two_clusters()
        return float(max(distances.max() for _, distances in distances_to_others(self.centers)))

    # The rest weighs each row by its memberships.

    @cached_property
    def weight(self) -> float:
        """Of all rows."""
        return float(self.fuzzy.sizes.sum())

    @cached_property
    def mean(self) -> Array:
        """Of all rows: (p,)."""
        return self.fuzzy.total / (self.weight or 1.0)

    @cached_property
    def variance(self) -> Array:
        """Of all rows: (p,)."""
        mean_squares = self.sums_of_squares.sum(axis=0) / (self.weight or 1.0)
        return np.maximum(mean_squares - self.mean**2, 0.0)

    @property
    def centers_to_mean(self) -> Array:
        """The squared distance (k,) from each center to the mean of all rows."""
        return squared_lengths(self.centers - self.mean)

    @cached_property
    def sums_of_squares(self) -> Array:
        """Each cluster's sum of w u x^2: (k, p)."""
        second = self.moments.second
        if second.shape[1] == self.p:
            return second
        i, j = np.triu_indices(self.p)
        return second[:, i == j]

    @cached_property
    def _varying_features(self) -> Array:
        return np.flatnonzero(self.variance > _MIN_RELATIVE_VARIANCE * self.mean**2)

    @cached_property
    def covariances(self) -> Array | None:
        """Each cluster's about its center, (k, q, q) for the q features that vary. None if any is singular."""
        sizes = self.fuzzy.sizes
        upper_triangles = mean_of(self.moments.second, sizes)
        i, j = np.triu_indices(self.p)
        second = np.zeros((self.k, self.p, self.p))
        second[:, i, j] = upper_triangles
        second[:, j, i] = upper_triangles

        # E (x - v)(x - v)^T = E x x^T - C - C^T, where C = (E x - v / 2) v^T.
        means = mean_of(self.moments.first, sizes)
        cross = (means - self.centers / 2)[:, :, None] * self.centers[:, None]
        covariances = second - cross - cross.transpose(0, 2, 1)

        features = self._varying_features
        covariances = covariances[:, features[:, None], features]
        mean_squares = mean_of(self.sums_of_squares, sizes)[:, features]
        return covariances if are_nonsingular(covariances, mean_squares) else None
