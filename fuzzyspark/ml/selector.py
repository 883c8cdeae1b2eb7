"""Choosing k."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from pyspark.ml import Estimator, Model
from pyspark.ml.param import Param
from pyspark.sql import DataFrame

from fuzzyspark.core.cmeans.workload import MAX_NEAREST_K
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.fitted.warnings import FitWarning, KAtAnEnd
from fuzzyspark.core.validity.evaluate import best_position
from fuzzyspark.core.validity.indices import INDICES
from fuzzyspark.engine.ingest.dataset import Dataset
from fuzzyspark.ml.base import best_k
from fuzzyspark.ml.base.estimator import ClusteringEstimator
from fuzzyspark.ml.base.evaluation import evaluate_all
from fuzzyspark.ml.base.fitting import Fitting
from fuzzyspark.ml.base.model import ClusteringModel
from fuzzyspark.ml.fuzzy_cmeans import FuzzyCMeans
from fuzzyspark.ml.gaussian_mixture import GaussianMixture
from fuzzyspark.ml.params import signatures
from fuzzyspark.ml.params.converters import Kind, choice, each, integer, number
from fuzzyspark.ml.params.settings import Configurable, Setting
from fuzzyspark.ml.refitting.previous import Previous
from fuzzyspark.ml.saving.persistence import Saveable

if TYPE_CHECKING:
    from typing_extensions import Self

_ROUNDING = 1e-9  # of a sum of weights


def _has_k(value: Any) -> ClusteringEstimator[Any]:
    if not isinstance(value, ClusteringEstimator) or not value.hasParam("k"):
        raise ValueError("it must be one of fuzzyspark's estimators that have a param k")
    return value


class KSelectorParams(signatures.KSelectorParams, Configurable):
    estimator = Setting(
        Kind("object", _has_k, "ClusteringEstimator[Any]"), "the estimator whose k is chosen. Unless set, FuzzyCMeans()"
    )
    kValues = Setting(each(integer(1, MAX_NEAREST_K)), "the numbers of clusters to try", list(range(2, 11)))
    metricName = Setting(choice(*INDICES), "the index that chooses k. Unless set, calinskiHarabasz; for mixtures, bic")
    minClusterRows = Setting(number(0, inclusive=True), "prefer a k whose clusters all have this many rows", 2.0)
    minClusterShare = Setting(number(0, inclusive=True), "prefer a k whose clusters all have this share", 0.0)

    def copy(self, extra: dict[Param, Any] | None = None) -> Self:
        """A copy with the `extra` values, which may also be for the params of its estimator."""
        duplicate = super().copy(extra)
        if estimator := duplicate.getEstimator():
            if extra and estimator.getParam("k") in extra:
                raise InputError("k does not apply to the estimator of a sweep. Give the selector kValues.")
            duplicate._assign(estimator=estimator.copy(extra))
        return duplicate


class KSelectorModel(KSelectorParams, Saveable, Model):
    """The models of a sweep over k. `transform` is that of the best.

    Examples
    --------
    >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
    >>> kmeans = fs.KMeans(featuresCols=["x", "y"])
    >>> sweep = fs.KSelector(estimator=kmeans, kValues=[1, 2, 3]).fit(df)
    >>> sweep.metrics.trainingCost.tolist()
    [104.0, 4.0, 2.0]
    """

    _is_fitted = True

    def copy(self, extra: dict[Param, Any] | None = None) -> Self:
        """A copy with the `extra` values, which may also be for the params of its models."""
        duplicate = super().copy(extra)
        duplicate._state = self._state | {"models": [model.copy(extra) for model in self._state["models"]]}
        return duplicate

    @property
    def bestK(self) -> int:
        """The k that `metricName` chose."""
        return self._state["bestK"]

    @property
    def bestModel(self) -> ClusteringModel:
        """The model that has `bestK` clusters."""
        return self.modelFor(self.bestK)

    def modelFor(self, k: int) -> ClusteringModel:
        """The model that was fitted for one k.

        Parameters
        ----------
        k : int
            One of `kValues`.

        Returns
        -------
        ClusteringModel
            Of the estimator's model class.

        Examples
        --------
        >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
        >>> kmeans = fs.KMeans(featuresCols=["x", "y"])
        >>> sweep = fs.KSelector(estimator=kmeans, kValues=[1, 2, 3]).fit(df)
        >>> sweep.modelFor(3).summary.clusterSizes
        [2, 1, 1]
        """
        if k not in self._ks:
            raise InputError(f"k={k} was not fitted. The sweep has k = {self._ks}.")
        return self._state["models"][self._ks.index(k)]

    @property
    def metrics(self) -> pd.DataFrame:
        """A row for each k: `k`, `trainingCost`, and every index."""
        return pd.DataFrame(self._state["metrics"], index=self._ks).astype(float).astype({"k": int})

    @property
    def choices(self) -> dict[str, int | None]:
        """The k that each index would choose; None for one that is undefined throughout."""
        return dict(self._state["choices"])

    @property
    def reasons(self) -> dict[int, dict[str, str]]:
        """For each k, why its undefined indices are so."""
        return {k: dict(reasons) for k, reasons in zip(self._ks, self._state["reasons"], strict=True)}

    @property
    def warnings(self) -> list[str]:
        """Those of the best model, and one if a better k may lie outside the range."""
        return self.bestModel.summary.warnings + [warning.text() for warning in self._at_an_end()]

    @property
    def _ks(self) -> list[int]:
        return [row["k"] for row in self._state["metrics"]]

    def _at_an_end(self) -> list[FitWarning]:
        """A warning if a better k may lie outside the range."""
        lowest, highest = self._ks[0], self._ks[-1]
        if lowest == highest or self.bestK not in (lowest, highest) or self.bestK == 1:
            return []
        return [KAtAnEnd(self.getOrDefault(self.metricName), self.bestK, lowest, highest)]

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self.bestModel.transform(dataset)


class KSelector(signatures.KSelector, KSelectorParams, Saveable, Estimator[KSelectorModel]):
    """Fits every k in shared passes over one ingest, with one `m` for all, and keeps the best by an index.

    Examples
    --------
    >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
    >>> kmeans = fs.KMeans(featuresCols=["x", "y"])
    >>> sweep = fs.KSelector(estimator=kmeans, kValues=[1, 2, 3]).fit(df)
    >>> sweep.bestK
    2
    """

    _takes_all_params = True

    def refit(self, dataset: DataFrame, previous: Model | None, refresh: bool = False) -> KSelectorModel:
        """Sweep so that the best model keeps the ids of `previous`, and its k unless another is clearly better.

        Parameters
        ----------
        dataset, previous, refresh
            As for an estimator's `refit`.

        Returns
        -------
        KSelectorModel
            Only its `bestModel` has the lasting ids.

        Examples
        --------
        >>> may = spark.createDataFrame([(0,), (1,), (2,), (10,), (11,)], ["x"])
        >>> june = may.union(spark.createDataFrame([(30,), (30,), (31,), (31,)], ["x"]))
        >>> selector = fs.KSelector(estimator=fs.KMeans(featuresCols=["x"]), kValues=[1, 2, 3, 4])
        >>> sweep = selector.refit(june, selector.fit(may))
        >>> sweep.bestModel.predict([[1], [10], [30]]).tolist()
        [0, 1, 2]
        """
        if previous is None:
            return self._fit(dataset)
        predecessor = Previous.of(previous, refresh)
        return self._swept(predecessor.bequeath(self._estimator()), dataset, predecessor)

    def _fit(self, dataset: DataFrame) -> KSelectorModel:
        return self._swept(self._estimator(), dataset, None)

    def _swept(self, estimator: ClusteringEstimator[Any], df: DataFrame, previous: Previous | None) -> KSelectorModel:
        sweep = Fitting(estimator, self, previous).run(df).sweep
        assert sweep is not None
        return sweep

    def _estimator(self) -> ClusteringEstimator[Any]:
        return self.getEstimator() or FuzzyCMeans()

    def _ks(self) -> list[int]:
        return sorted(set(self.getKValues()))

    def _at_each_k(self, estimator: ClusteringEstimator[Any]) -> list[ClusteringEstimator[Any]]:
        estimator._refuse(
            "initialCenters", "supervisionCol", "volumes", "eta", "distanceThreshold", reason="to a sweep over k"
        )
        return [estimator.copy().setParams(k=k) for k in self._ks()]

    def _deciding_index(self) -> str:
        usual = "bic" if isinstance(self.getEstimator(), GaussianMixture) else "calinskiHarabasz"
        return self.getMetricName() or usual

    def _chosen(
        self, models: list[ClusteringModel], data: Dataset, also: Sequence[str] = (), incumbent: int | None = None
    ) -> KSelectorModel:
        """Evaluate a model for each k, on the indices in `also` too. An `incumbent` k stays unless clearly beaten."""
        decider, ks = self._deciding_index(), self._ks()
        scorers = [model._scorer for model in models]
        indices = evaluate_all(scorers, data.aggregate, also=list(dict.fromkeys([decider, *also])))
        scores = {name: best_k.scores_of(name, models, indices) for name in indices[0] if name in INDICES}

        is_undersized = [self._is_undersized(model, data) for model in models]
        incumbent_position = ks.index(incumbent) if incumbent in ks else None
        best = best_k.preferred(decider, scores[decider], is_undersized, incumbent_position)
        if best is None:
            raise InputError(
                f"{decider} is undefined for every k: {indices[-1].reasons[decider]}. Choose another metricName."
            )

        positions = {name: best_position(name, values) for name, values in scores.items()}
        sweep = KSelectorModel()._with_params_of(self)
        sweep._setDefault(metricName=decider)
        sweep._state = {
            "models": models,
            "bestK": ks[best],
            "metrics": [
                {"k": k, "trainingCost": model.summary.trainingCost, **of_model}
                for k, model, of_model in zip(ks, models, indices, strict=True)
            ],
            "choices": {name: None if position is None else ks[position] for name, position in positions.items()},
            "reasons": [of_model.reasons for of_model in indices],
        }
        return sweep

    def _is_undersized(self, model: ClusteringModel, data: Dataset) -> bool:
        """Whether some cluster is too small. Weights whose mean is below 1 are shares, and are scaled up to that."""
        smallest = min(model.summary.clusterSizes)
        rows = smallest / min(1.0, data.report.weight / data.report.packed)
        share = smallest / data.report.weight
        return rows < self.getMinClusterRows() * (1 - _ROUNDING) or share < self.getMinClusterShare()
