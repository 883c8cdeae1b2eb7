"""Squared Euclidean distance, whose center is the mean."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from fuzzyspark.core.cmeans.geometry.base import Geometry
from fuzzyspark.core.numerics.distances import squared_distances
from fuzzyspark.core.numerics.groups import mean_of
from fuzzyspark.core.rows import Array
from fuzzyspark.core.sums import Sums


@dataclass(frozen=True, eq=False)
class Residuals(Sums):
    residuals: Array  # sum q (x - v), about the current centers v; (k, p)


@dataclass(frozen=True, eq=False)
class Euclidean(Geometry, tag="Euclidean"):
    """D = |R (x - v)|^2. The fixed `norm` R is absent, a weight for each feature (p,), or a map (p, r)."""

    norm: Array | None = None

    cost_per_square: ClassVar[float] = 1.0

    @property
    def fixed_norm(self) -> Array | None:
        return self.norm

    @cached_property
    def _mapped_centers(self) -> Array:
        return self.mapped(self.centers)

    def dissimilarity(self, x: Array) -> Array:
        return squared_distances(self._mapped_centers, self.mapped(x))

    def sums(self, x: Array, q: Array, d: Array, weights: Array) -> Residuals:
        residuals = (q @ x).astype(np.float64, copy=False)
        residuals -= weights[:, None] * self.centers
        return Residuals(residuals)

    def update(self, sums: Residuals, weights: Array) -> Euclidean:
        return replace(self, centers=self.centers + mean_of(sums.residuals, weights))

    def rebase(self, sums: Residuals, weights: Array, origin: Array) -> Residuals:
        return Residuals(sums.residuals + weights[:, None] * (origin - self.centers))
