"""Which clusters each row is compared with: all k of them, or only its nearest few.

An array *over pairs* has shape (c, n), with a column for each of n rows. Code that goes through a `Pairs` to reach the
clusters is the same for both kinds.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from fuzzyspark.core.numerics.distances import row_products
from fuzzyspark.core.rows import Array


@dataclass(frozen=True)
class Pairs:
    """Every row with every cluster, in the clusters' order."""

    k: int

    def dense(self, values: Array) -> Array:
        """`values` over the pairs, as (k, n) with zeros for the others."""
        return values

    def matrix(self, values: Array) -> Any:
        """As `dense`, but only good for multiplying: `matrix(q) @ x` is each cluster's weighted sum of the rows."""
        return values

    def totals(self, values: Array) -> Array:
        """Each cluster's sum (k,) of `values` over the pairs."""
        return (values @ np.ones(values.shape[1], values.dtype)).astype(np.float64)

    def product_totals(self, a: Array, b: Array) -> Array:
        """`totals(a * b)`."""
        return row_products(a, b).astype(np.float64)

    def clusters_at(self, places: Array) -> Array:
        """The clusters at these `places` (n,) or (any, n) in each row's column. Noise stays -1."""
        return places


@dataclass(frozen=True)
class NearestPairs(Pairs):
    """Each row with its nearest clusters."""

    clusters: Array  # (c, n)

    def dense(self, values: Array) -> Array:
        dense = np.zeros((self.k, values.shape[1]))
        np.put_along_axis(dense, self.clusters, values, axis=0)
        return dense

    def matrix(self, values: Array) -> Any:
        from scipy.sparse import csc_array  # here, so that the workers of a small fit need not load it

        count, n = values.shape
        return csc_array((values.T.ravel(), self.clusters.T.ravel(), count * np.arange(n + 1)), shape=(self.k, n))

    def totals(self, values: Array) -> Array:
        return np.bincount(self.clusters.ravel(), values.ravel(), self.k)

    def product_totals(self, a: Array, b: Array) -> Array:
        return self.totals(a * b)

    def clusters_at(self, places: Array) -> Array:
        return np.where(places < 0, -1, self.clusters[places, np.arange(self.clusters.shape[1])])
