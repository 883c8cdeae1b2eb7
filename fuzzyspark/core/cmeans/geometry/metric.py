"""From a distance's name and options to its geometry."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from fuzzyspark.core.cmeans.geometry.base import Geometry
from fuzzyspark.core.cmeans.geometry.bins import Bins
from fuzzyspark.core.cmeans.geometry.cosine import Cosine
from fuzzyspark.core.cmeans.geometry.dice import Dice
from fuzzyspark.core.cmeans.geometry.euclidean import Euclidean
from fuzzyspark.core.cmeans.geometry.feature_weights import learn_weights
from fuzzyspark.core.cmeans.geometry.great_circle import GreatCircle
from fuzzyspark.core.cmeans.geometry.minkowski import Minkowski
from fuzzyspark.core.cmeans.geometry.prototypes import Prototypes
from fuzzyspark.core.numerics.whitening import second_moments, whitening
from fuzzyspark.core.rows import Rows, Source

MEASURES = ("euclidean", "mahalanobis", "manhattan", "minkowski", "cosine", "correlation", "dice", "haversine")
PLAIN_MEASURES = ("euclidean", "cosine", "correlation")  # in proportion to the squared distance of encoded rows


@dataclass(frozen=True)
class Space:
    """A geometry that awaits its centers, and a Euclidean stand-in for it, in which initial centers are sought."""

    geometry: Geometry
    euclidean: Euclidean
    values: Mapping[str, Any] = field(default_factory=dict)  # for the summary, under their public names


@dataclass(frozen=True)
class Metric:
    """A distance as the user chose it: one of `MEASURES`, and its options."""

    name: str = "euclidean"
    power: float = 2.0  # of Minkowski distance
    weights: tuple[float, ...] | None = None  # of the numbers, then of the categories
    learn_weights: bool = False
    edges: tuple[int, ...] = ()  # of the one-hot blocks, if there are any
    mismatch: float = 1.0  # the cost of a differing category

    @property
    def is_plain(self) -> bool:
        """Whether D is in proportion to the squared distance between encoded rows."""
        return self.name in PLAIN_MEASURES and self.weights is None and not self.learn_weights and not self.edges

    def space(self, source: Source, k: int, seed: int) -> Space:
        """For up to k clusters. Mahalanobis distance takes one pass, for the covariance."""
        sample = source.sample
        placeholder = sample.x[:1]  # for the centers
        plain = Euclidean(placeholder)
        if self.name in ("cosine", "correlation"):
            return Space(Cosine(placeholder), plain)
        if self.name == "dice":
            return Space(Dice(placeholder), plain)
        if self.name == "haversine":
            return Space(GreatCircle(placeholder), plain)
        power = 1.0 if self.name == "manhattan" else self.power
        if self.name in ("manhattan", "minkowski") and power != 2:
            bins = Bins.of(sample, source.is_full_table, k)
            return Space(Minkowski(placeholder, power, bins), plain)
        if self.name == "mahalanobis":
            moments = source.aggregate(partial(second_moments, sample.mean()))
            whitened = Euclidean(placeholder, whitening(moments))
            return Space(whitened, whitened)
        return self._weighted_space(sample, seed)

    def _weighted_space(self, sample: Rows, seed: int) -> Space:
        """Euclidean distance, with any feature weights and categories."""
        placeholder = sample.x[:1]
        weights = None if self.weights is None else np.array(self.weights)
        if self.learn_weights:
            weights = learn_weights(sample, np.random.default_rng(seed))
        values: dict[str, Any] = {}
        if weights is not None:
            values["featureWeights"] = weights.tolist()
        if not self.edges or self.name != "euclidean":
            weighted = Euclidean(placeholder, weights)
            return Space(weighted, weighted, values)

        numbers = self.edges[0]
        if weights is None:
            categories = len(self.edges) - 1
            weights = np.ones(numbers + categories)
        mismatch = self.mismatch * weights[numbers:] ** 2
        geometry = Prototypes(placeholder, list(self.edges), weights[:numbers], mismatch)
        values["categoricalWeight"] = self.mismatch
        return Space(geometry, Euclidean(placeholder, geometry.fixed_norm), values)
