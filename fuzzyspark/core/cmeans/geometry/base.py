"""What the loop asks of a geometry."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np

from fuzzyspark.core.numerics.center_search import CenterSearch
from fuzzyspark.core.numerics.distances import smallest_in_rows
from fuzzyspark.core.numerics.pairs import NearestPairs
from fuzzyspark.core.rows import Array
from fuzzyspark.core.serialization import Record
from fuzzyspark.core.sums import Sums

G = TypeVar("G", bound="Geometry")

# A tile's arrays should stay in the processor's cache, yet be long enough to repay NumPy's cost for each call.
_TILE_DISSIMILARITIES = 80_000  # cells of a (k, n) array
_TILE_FEATURES = 2**17  # cells of an (n, p) array
_MIN_TILE_ROWS = 256
MAX_TILE_ROWS = 8192

# A search has a cost for each row, which by a rough count pays from k = 128 on narrow rows, and 16 on wide ones.
_MIN_SEARCH_K = 16
_MIN_SEARCH_WORK = 4096
_FEW_NEAREST = 16  # or one in this many centers. Each of the nearest costs as much as that many products
OVERHEAD_IN_FEATURES = 30  # stands for the work on each distance that does not grow with the features
_MAX_SEARCHED_CELLS = 2**23  # of rows, at once: 64 MB


def rows_per_search(k: int, p: int) -> int:
    """How many rows to sum at once, where each meets only its nearest centers: enough to repay sums (k, p)."""
    return max(1, min(max(k, MAX_TILE_ROWS), _MAX_SEARCHED_CELLS // p))


@dataclass(frozen=True, eq=False)
class Geometry(Record):
    """k prototypes, a dissimilarity D to them, and the update that minimises `sum q D`.

    A subclass gives `dissimilarity`, `sums` and `update`. The last two agree on a `Sums` class of their own.
    Arrays over clusters and rows have shape (k, n), so that work across clusters runs along whole rows.
    """

    centers: Array  # (k, p)

    per_cluster: ClassVar[tuple[str, ...]] = ("centers",)  # fields with an entry for each cluster
    extrapolated: ClassVar[tuple[str, ...]] = ("centers",)  # fields that the loop's momentum may carry ahead
    distance_is_cost: ClassVar[bool] = False  # whether users know D itself as the distance, and not its root
    shaped: ClassVar[bool] = False  # whether clusters can differ in more than their centers
    # D over the squared distance under `fixed_norm`, if that is constant. `sums` must then take a sparse `q`.
    cost_per_square: ClassVar[float | None] = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_search"}  # quicker built than sent

    def dissimilarity(self, x: Array) -> Array:
        """D (k, n) for rows `x` (n, p), in a new array."""
        raise NotImplementedError

    def nearest(self, x: Array, count: int) -> tuple[NearestPairs, Array]:
        """The `count` nearest clusters of rows `x` (n, p), and D (count, n) to them. Of a tie, the first."""
        if self.searches_for(count):
            assert self.cost_per_square
            clusters, squares = self._search.nearest(self.mapped(x), count)
            return NearestPairs(len(self.centers), clusters), self.cost_per_square * squares
        clusters, d = smallest_in_rows(self.dissimilarity(x).T.copy(), count)
        return NearestPairs(len(self.centers), clusters.T), d.T

    def searches_for(self, count: int) -> bool:
        """Whether `nearest` is quicker than `dissimilarity`, and does without an entry for every cluster."""
        k, p = self.centers.shape
        is_large = k >= _MIN_SEARCH_K and k * (p + OVERHEAD_IN_FEATURES) >= _MIN_SEARCH_WORK
        are_few = count <= max(_FEW_NEAREST, k // _FEW_NEAREST)
        return is_large and are_few and self.cost_per_square is not None

    @cached_property
    def _search(self) -> CenterSearch:
        return CenterSearch(self.mapped(self.centers))

    def mapped(self, x: Array) -> Array:
        """Rows under the `fixed_norm`."""
        norm = self.fixed_norm
        if norm is None:
            return x
        return x * norm if norm.ndim == 1 else x @ norm

    def sums(self, x: Array, q: Array, d: Array, weights: Array) -> Sums:
        """What `update` needs from rows `x` (n, p).

        `q` (k, n) holds their weighted memberships, `d` (k, n) their dissimilarities, and `weights` (k,) the sums of q.
        """
        raise NotImplementedError

    def update(self: G, sums: Any, weights: Array) -> G:
        """The prototypes for this class's own `sums`. A cluster whose weight is zero keeps its prototype."""
        raise NotImplementedError

    def rebase(self, sums: Any, weights: Array, origin: Array) -> Sums:
        """Sums that were taken about the centers `origin` (k, p), as if they were taken about ours."""
        return sums

    @property
    def degree(self) -> float:
        """D grows as this power of a length."""
        return 2.0

    @property
    def cost_at_centers(self) -> Array:
        """D at each cluster's own center (k,)."""
        return np.zeros(len(self.centers))

    @property
    def fixed_norm(self) -> Array | None:
        """The linear map, as `Euclidean` takes it, under which plain distances best match ours."""
        return None

    @property
    def tile(self) -> int:
        """How many rows to compare with every cluster at once."""
        k, p = self.centers.shape
        rows = min(_TILE_DISSIMILARITIES // k, _TILE_FEATURES // p)
        return int(np.clip(rows, _MIN_TILE_ROWS, MAX_TILE_ROWS))

    def length(self, d: Array, clusters: Array) -> Array:
        """Dissimilarities `d` (n,) to `clusters` (n,), as lengths."""
        return np.maximum(d - self.cost_at_centers[clusters], 0.0) ** (1 / self.degree)

    def distance(self, d: Array, clusters: Array) -> Array:
        """Dissimilarities `d` (n,) to `clusters` (n,), as the distances that users see."""
        return d if self.distance_is_cost else self.length(d, clusters)

    def cost_at(self, distance: float) -> float:
        """The dissimilarity at a distance that a user gives."""
        return distance if self.distance_is_cost else distance**self.degree

    def for_scoring(self: G) -> G:
        """Without whatever only a fit needs."""
        return self

    def with_centers(self: G, centers: Array) -> G:
        return replace(self, centers=centers)


@dataclass(frozen=True, eq=False)
class RowTotals(Sums):
    """The sums of a geometry that needs only a weighted sum of the rows."""

    totals: Array  # (k, p)
