"""Fuzzy c-means."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from fuzzyspark.core.cmeans.algorithms.cmeans import CMeans
from fuzzyspark.core.cmeans.algorithms.supervised import SupervisedCMeans
from fuzzyspark.core.cmeans.model import Clusters
from fuzzyspark.core.cmeans.rules import Fuzzy
from fuzzyspark.core.cmeans.workload import MAX_K
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.fitted.scorer import Scorer
from fuzzyspark.core.preprocessing.validation import Features
from fuzzyspark.core.rows import Array
from fuzzyspark.engine.ingest.dataset import Dataset
from fuzzyspark.engine.ingest.spec import InputSpec
from fuzzyspark.engine.ingest.supervision import SupervisionReader
from fuzzyspark.engine.scoring import TOP_OUTPUTS
from fuzzyspark.ml.base.distance import DistanceEstimator
from fuzzyspark.ml.base.model import ClusteringModel
from fuzzyspark.ml.base.summary import ClusteringSummary, SummaryOf
from fuzzyspark.ml.params import signatures
from fuzzyspark.ml.params.converters import FLAG, TEXT, each, integer, number
from fuzzyspark.ml.params.settings import Output, Setting
from fuzzyspark.ml.params.shared import DistanceParams, FuzzyParams, ManyCenterParams, NoiseParams

_USUAL_TOP_N = 8
_MAX_TOP_N_OF_MANY = 100  # with more, a search for the nearest would be no quicker than taking every distance


class FuzzyCMeansParams(signatures.FuzzyCMeansParams, ManyCenterParams, FuzzyParams, DistanceParams, NoiseParams):
    m = Setting(number(1), "the fuzzifier, above 1; larger is fuzzier. Unless set, chosen from the data", scoring=True)
    topN = Setting(
        integer(1, MAX_K),
        f"how many of its nearest clusters a row belongs to. Unless set, all; beyond k = {MAX_K:,}, {_USUAL_TOP_N}",
        scoring=True,
    )
    topClustersCol = Output("the ids of the row's topN clusters, nearest first", "topClusters")
    topMembershipsCol = Output("the row's memberships in those", "topMemberships")
    supervisionCol = Setting(TEXT, "a column with, for some rows, a cluster id or an array of soft targets")
    supervisionWeight = Setting(number(0), "how firmly labels hold. Unless set, all weight over the labelled weight")
    featureWeights = Setting(
        each(number(0, inclusive=True), named=True), "a factor for each feature, in order or by name"
    )
    learnFeatureWeights = Setting(FLAG, "whether to learn the feature weights from the data", False)

    def _top_n(self, k: int) -> int | None:
        """For a model of k clusters; None if a row belongs to all."""
        top_n = self.getTopN()
        if k <= MAX_K:
            return top_n
        if top_n and top_n > _MAX_TOP_N_OF_MANY:
            raise InputError(f"topN must be at most {_MAX_TOP_N_OF_MANY} with more than {MAX_K:,} clusters. Lower it.")
        return top_n or _USUAL_TOP_N

    def _cluster_count(self) -> int:
        raise NotImplementedError

    def _outputs(self) -> dict[str, str]:
        """The two outputs of `topN` take the place of `membership`. One that the user has named is always on."""
        k = self._cluster_count()
        if k > MAX_K:
            self._refuse("membershipCol", reason=f"with more than {MAX_K:,} clusters, where topMemberships serves")
        replaced = ("membership",) if self._top_n(k) else TOP_OUTPUTS
        outputs = super()._outputs().items()
        return {output: name for output, name in outputs if output not in replaced or self.isSet(f"{output}Col")}


class FuzzyCMeansSummary(ClusteringSummary):
    """What a `FuzzyCMeans` fit reports, beside the values of every `ClusteringSummary`.

    Attributes
    ----------
    m : float
        The fuzzifier, given or chosen.
    noiseDistance, noiseSize : float or None
        With a noise cluster, its distance and the summed weight of its rows.
    categoricalWeight : float or None
        With categories, the cost of a differing one.
    featureWeights : dict of str to float, or None
        The given or learned weight of each feature.
    supervisionWeight : float or None
        With `supervisionCol`, how firmly the labels held.

    Examples
    --------
    >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
    >>> model = fs.FuzzyCMeans(k=2, m=2, featuresCols=["x", "y"]).fit(df)
    >>> model.summary.m
    2.0
    """

    trainingCost: float
    m: float
    noiseDistance: float | None = None
    noiseSize: float | None = None
    categoricalWeight: float | None = None
    featureWeights: dict[str, float] | None = None
    supervisionWeight: float | None = None


class FuzzyCMeansModel(FuzzyCMeansParams, ClusteringModel):
    """A fitted `FuzzyCMeans`.

    Examples
    --------
    >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
    >>> model = fs.FuzzyCMeans(k=2, m=2, featuresCols=["x", "y"]).fit(df)
    >>> model.predictMembership([5, 1]).round(2)
    array([0.5, 0.5])
    """

    summary = SummaryOf(FuzzyCMeansSummary)

    def predictTop(self, rows: Any) -> tuple[Array, Array]:
        """The `topN` nearest clusters of one row or of many, and the memberships in them, without Spark.

        Parameters
        ----------
        rows : array (n, p) or (p,), table, Series, Row, dict, or a list of rows
            As for `predict`.

        Returns
        -------
        tuple of two numpy.ndarray (n, topN), or (topN,) for one row
            The ids, nearest first, and the memberships, which sum to 1. Without `topN`, of all k clusters.

        Examples
        --------
        >>> df = spark.createDataFrame([(0,), (0,), (0,), (10,), (10,), (30,)], ["x"])
        >>> model = fs.FuzzyCMeans(k=3, m=2, topN=2, featuresCols=["x"]).fit(df)
        >>> ids, memberships = model.predictTop([15])
        >>> ids.tolist(), memberships.round(2).tolist()
        ([1, 0], [0.9, 0.1])
        """
        ids, memberships = self._scores(rows, TOP_OUTPUTS)
        return ids, memberships

    def _cluster_count(self) -> int:
        return self._state["scorer"].clusters.k

    @property
    def _scorer(self) -> Scorer:
        """With the `m` and `topN` that are set now, which need not be those of the fit."""
        scorer = super()._scorer
        clusters = scorer.clusters
        assert isinstance(clusters, Clusters) and isinstance(clusters.rule, Fuzzy)
        rule = replace(clusters.rule, m=self.getM() or clusters.rule.m, top=self._top_n(clusters.k))
        return replace(scorer, clusters=Clusters(clusters.geometry, rule))


class FuzzyCMeans(signatures.FuzzyCMeans, FuzzyCMeansParams, DistanceEstimator[FuzzyCMeansModel]):
    """Fuzzy c-means (Dunn 1973; Bezdek 1981): each row belongs to every cluster by degrees that sum to 1.

    Minimises `sum w u^m D`. Unless `m` is set it is chosen from the data, since at the customary 2 the
    centers fall onto the overall mean once there are many features.

    Examples
    --------
    >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
    >>> model = fs.FuzzyCMeans(k=2, m=2, featuresCols=["x", "y"]).fit(df)
    >>> [round(u, 2) for u in model.transform(df).first().membership]
    [0.99, 0.01]
    """

    _model = FuzzyCMeansModel
    _weighs_work = True

    def _cluster_count(self) -> int:
        return self._k()

    def _input_spec(self) -> InputSpec:
        column = self.getSupervisionCol()
        return replace(super()._input_spec(), labels=SupervisionReader(column, self._k()) if column else None)

    def _check(self, features: Features) -> None:
        super()._check(features)
        self._noise()
        if not self.getSupervisionCol():
            self._refuse("supervisionWeight", reason="without supervisionCol")
        elif self.getTopN():
            self._refuse("topN", reason="with supervisionCol")
        elif self.getM() not in (None, 2):
            raise InputError(f"supervisionCol works only at m=2, but m={self._value('m')}. Leave m unset.")
        elif self.getInitMode() != "search":
            self._refuse("initMode", reason="with supervisionCol, whose classes say where the clusters start")

    def _algorithm(self, data: Dataset, **shared: Any) -> CMeans:
        shared |= self._noise() | {"metric": self._metric(data)}
        if self.getSupervisionCol():
            return SupervisedCMeans(m=2.0, alpha=self.getSupervisionWeight(), **shared)
        return CMeans(m=self.getM(), top=self._top_n(self._k()), **shared)
