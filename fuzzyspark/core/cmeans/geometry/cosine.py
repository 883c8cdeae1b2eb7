"""Cosine distance between unit rows; correlation is the same once each row has lost its own mean."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from fuzzyspark.core.cmeans.geometry.base import Geometry, RowTotals
from fuzzyspark.core.numerics.center_search import CenterSearch
from fuzzyspark.core.numerics.distances import squared_distances, unit_rows
from fuzzyspark.core.rows import Array


@dataclass(frozen=True, eq=False)
class Cosine(Geometry, tag="Cosine"):
    """D = 1 - x.v, whose center is the direction of the weighted sum (Dhillon and Modha 2001)."""

    distance_is_cost: ClassVar[bool] = True
    cost_per_square: ClassVar[float] = 0.5  # between unit vectors, |x - v|^2 = 2 (1 - x.v)

    def dissimilarity(self, x: Array) -> Array:
        d = squared_distances(unit_rows(self.centers), x)
        d *= self.cost_per_square
        return d

    @cached_property
    def _search(self) -> CenterSearch:
        return CenterSearch(unit_rows(self.centers))  # which momentum may have carried off the sphere

    def sums(self, x: Array, q: Array, d: Array, weights: Array) -> RowTotals:
        return RowTotals(q @ x)

    def update(self, sums: RowTotals, weights: Array) -> Cosine:
        has_direction = sums.totals.any(axis=1, keepdims=True)
        return self.with_centers(np.where(has_direction, sums.totals, self.centers))

    def with_centers(self, centers: Array) -> Cosine:
        return replace(self, centers=unit_rows(centers))
