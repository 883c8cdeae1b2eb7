"""K-means."""

from __future__ import annotations

from typing import Any

from fuzzyspark.core.cmeans.algorithms.cmeans import CMeans
from fuzzyspark.engine.ingest.dataset import Dataset
from fuzzyspark.ml.base.distance import DistanceEstimator
from fuzzyspark.ml.base.model import ClusteringModel
from fuzzyspark.ml.base.summary import ClusteringSummary, SummaryOf
from fuzzyspark.ml.params import signatures
from fuzzyspark.ml.params.shared import DistanceParams, ManyCenterParams


class KMeansSummary(ClusteringSummary):
    """What a `KMeans` fit reports, beside the values of every `ClusteringSummary`.

    Attributes
    ----------
    categoricalWeight : float or None
        With categories, the cost of a differing one.

    Examples
    --------
    >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
    >>> model = fs.KMeans(k=2, featuresCols=["x", "y"]).fit(df)
    >>> model.summary.trainingCost
    4.0
    """

    trainingCost: float
    categoricalWeight: float | None = None


class KMeansModel(ManyCenterParams, DistanceParams, ClusteringModel):
    """A fitted `KMeans`.

    Examples
    --------
    >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
    >>> model = fs.KMeans(k=2, featuresCols=["x", "y"]).fit(df)
    >>> model.predict([9, 1])
    1
    """

    summary = SummaryOf(KMeansSummary)


class KMeans(signatures.KMeans, ManyCenterParams, DistanceEstimator[KMeansModel]):
    """K-means, or hard c-means (Lloyd 1982): each row belongs to its nearest center. Minimises `sum w D`.

    The fastest algorithm here. It suits round clusters of similar spread.

    Examples
    --------
    >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
    >>> model = fs.KMeans(k=2, featuresCols=["x", "y"]).fit(df)
    >>> model.clusterCenters()
    [array([0., 1.]), array([10.,  1.])]
    """

    _model = KMeansModel
    _weighs_work = True

    def _algorithm(self, data: Dataset, **shared: Any) -> CMeans:
        return CMeans(m=1.0, metric=self._metric(data), **shared)
