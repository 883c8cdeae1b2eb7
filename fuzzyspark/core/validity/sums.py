"""The sums behind the validity indices. Each is over the rows, and one that no chosen index needs is None."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Flag, auto

from fuzzyspark.core.rows import Array
from fuzzyspark.core.sums import Sums


class Needs(Flag):
    """The sums that an index is made from, beside the `HardSums`, which are always taken."""

    NOTHING = 0

    FUZZY = auto()  # the `FuzzySums`
    MOMENTS = auto()  # the `MomentSums`
    COVARIANCES = auto()  # second moments of all pairs of features
    ROOT_COST = auto()
    ENTROPY = auto()
    OVERLAPS = auto()
    SIMPLIFIED_SILHOUETTE = auto()

    DISTANCE_TO_MEAN = auto()
    DISTANCES_TO_MEANS = auto()
    CENTRAL_WEIGHTS = auto()
    SQUARED_SILHOUETTE = auto()

    ALL_CENTER_PAIRS = auto()  # no sum, but the driver's time for every pair of clusters


SECOND_PASS = Needs.DISTANCE_TO_MEAN | Needs.DISTANCES_TO_MEANS | Needs.CENTRAL_WEIGHTS | Needs.SQUARED_SILHOUETTE


@dataclass(frozen=True, eq=False)
class HardSums(Sums):
    """Over the rows that each cluster wins. Noise rows are in none."""

    weights: Array  # (k,): w
    totals: Array  # (k, p): w x
    costs: Array  # (k,): w |x - v|^2


@dataclass(frozen=True, eq=False)
class MomentSums(Sums):
    """Each cluster's moments about the origin, weighted by membership."""

    first: Array  # (k, p): w u x
    second: Array  # (k, p): w u x^2; or with COVARIANCES (k, p (p + 1) / 2), the upper triangle of w u x x^T


@dataclass(frozen=True, eq=False)
class FuzzySums(Sums):
    """Of the memberships and their powers."""

    sizes: Array  # (k,): w u
    total: Array  # (p,): w u x, over all clusters
    weights: Array  # (k,): w u^m
    costs: Array  # (k,): w u^m |x - v|^2
    squared_memberships: float  # w u^2, over all clusters


@dataclass(frozen=True, eq=False)
class OverlapSums(Sums):
    """Fuzzy intersections and unions of clusters, for Zahid's index."""

    intersections: Array  # (k, k): w min(u_i, u_j), above the diagonal
    squared_intersections: Array  # (k, k): w min(u_i, u_j)^2, likewise
    union: float  # w max(u)
    squared_union: float  # w max(u)^2


@dataclass(frozen=True, eq=False)
class SilhouetteSums(Sums):
    """Each row is weighted by w times the gap between its two largest memberships."""

    total: float  # of the rows' silhouettes
    weight: float


@dataclass(frozen=True, eq=False)
class FirstPassSums(Sums):
    total_weight: float  # w, noise included
    loss: float  # the model's own objective; zero if there is no model
    hard: HardSums
    moments: MomentSums | None = None
    fuzzy: FuzzySums | None = None
    root_cost: float | None = None  # w u^m |x - v|, over all clusters
    entropy: float | None = None  # -w u ln u, over all clusters
    overlaps: OverlapSums | None = None
    simplified_silhouette: SilhouetteSums | None = None


@dataclass(frozen=True, eq=False)
class SecondPassSums(Sums):
    """Those that measure from something which only the first pass gives."""

    distance_to_mean: float  # w |x - the mean of all rows|
    distances_to_means: Array  # (k,): w |x - the mean of its hard cluster|
    central_weights: Array | None  # (k,): w u, over the rows within a Mahalanobis distance of 1 from v
    squared_silhouette: SilhouetteSums | None
