"""Fuzzy and hard c-means."""

from __future__ import annotations

from typing import Any

from fuzzyspark.core.fit import CMeans
from fuzzyspark.ml.converters import number
from fuzzyspark.ml.estimator import ClusteringEstimator
from fuzzyspark.ml.model import ClusteringModel
from fuzzyspark.ml.params import CenterParams, Setting, SoftParams


class FuzzyCMeansParams(SoftParams):
    m = Setting(number(1), "the fuzzifier, above 1; larger is fuzzier. Unless set, chosen from the data")


class FuzzyCMeansModel(FuzzyCMeansParams, ClusteringModel):
    """A fitted `FuzzyCMeans`."""


class FuzzyCMeans(FuzzyCMeansParams, ClusteringEstimator):
    """Fuzzy c-means (Dunn 1973; Bezdek 1981): each row belongs to every cluster by degrees that sum to 1.

    Minimises `sum w u^m D`. Unless `m` is set it is chosen from the data, since at the customary 2 the
    centers fall onto the overall mean once there are many features.
    """

    _model = FuzzyCMeansModel

    def _recipe(self, **shared: Any) -> CMeans:
        return CMeans(m=self._value("m"), **shared)


class KMeansModel(CenterParams, ClusteringModel):
    """A fitted `KMeans`."""


class KMeans(ClusteringEstimator):
    """K-means, or hard c-means (Lloyd 1982): each row belongs to its nearest center. Minimises `sum w D`."""

    _model = KMeansModel

    def _recipe(self, **shared: Any) -> CMeans:
        return CMeans(m=1.0, **shared)
