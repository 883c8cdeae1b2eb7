"""Choosing k."""

from __future__ import annotations

import warnings
from contextlib import AbstractContextManager
from typing import Any, ClassVar

import pandas as pd
from pyspark.ml import Estimator, Model
from pyspark.sql import DataFrame

from fuzzyspark.core.errors import ClusteringWarning, InputError
from fuzzyspark.core.validity.evaluate import best_position
from fuzzyspark.core.validity.indices import INDICES
from fuzzyspark.engine.dataset import Dataset
from fuzzyspark.ml.cmeans import FuzzyCMeans
from fuzzyspark.ml.converters import Kind, choice, each, integer
from fuzzyspark.ml.estimator import ClusteringEstimator, ingest_for
from fuzzyspark.ml.model import ClusteringModel, judge
from fuzzyspark.ml.params import MAX_K, Configurable, Setting
from fuzzyspark.ml.persistence import Saveable
from fuzzyspark.ml.shaped import GaussianMixture


def _has_k(value: Any) -> ClusteringEstimator:
    if not isinstance(value, ClusteringEstimator) or not value.hasParam("k"):
        raise ValueError("it must be one of fuzzyspark's estimators that have a param k")
    return value


class KSelectorParams(Configurable):
    estimator = Setting(Kind("object", _has_k), "the estimator whose k is chosen. Unless set, FuzzyCMeans()")
    kValues = Setting(each(integer(1, MAX_K)), "the numbers of clusters to try", list(range(2, 11)))
    metricName = Setting(choice(*INDICES), "the index that chooses k. Unless set, calinskiHarabasz; for mixtures, bic")


class KSelectorModel(KSelectorParams, Saveable, Model):
    """The models of a sweep over k. `transform` is that of the best."""

    _fitted: ClassVar[bool] = True

    @property
    def bestK(self) -> int:
        return self._state["bestK"]

    @property
    def bestModel(self) -> ClusteringModel:
        return self.modelFor(self.bestK)

    def modelFor(self, k: int) -> ClusteringModel:
        tried = [row["k"] for row in self._state["metrics"]]
        if k not in tried:
            raise InputError(f"k={k} was not fitted. The sweep has k = {tried}.")
        return self._state["models"][tried.index(k)]

    @property
    def metrics(self) -> pd.DataFrame:
        """A row for each k: `k`, `trainingCost`, and every index."""
        rows = self._state["metrics"]
        return pd.DataFrame(rows, index=[row["k"] for row in rows]).astype(float).astype({"k": int})

    @property
    def choices(self) -> dict[str, int | None]:
        """The k that each index would choose; None for one that is undefined throughout."""
        return dict(self._state["choices"])

    @property
    def reasons(self) -> dict[int, dict[str, str]]:
        """For each k, why its undefined indices are so."""
        return {
            row["k"]: dict(found) for row, found in zip(self._state["metrics"], self._state["reasons"], strict=True)
        }

    @property
    def warnings(self) -> list[str]:
        return list(self._state["warnings"])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self.bestModel.transform(dataset)


class KSelector(KSelectorParams, Saveable, Estimator):
    """Fits every k in shared passes over one ingest, with one `m` for all, and keeps the best by an index."""

    def _fit(self, dataset: DataFrame) -> KSelectorModel:
        with self._ingest(dataset) as data:
            model = self._fit_on(data)
        for note in model.warnings:
            warnings.warn(note, ClusteringWarning, stacklevel=3)
        return model

    def _estimators(self) -> list[ClusteringEstimator]:
        estimator = self._value("estimator") or FuzzyCMeans()
        estimator._refuse("initialCenters supervisionCol volumes eta distanceThreshold", "to a sweep over k")
        return [estimator.copy().setK(k) for k in sorted(set(self._value("kValues")))]

    def _ingest(self, df: DataFrame) -> AbstractContextManager[Dataset]:
        return ingest_for(self._estimators(), df)

    def _fit_on(self, data: Dataset) -> KSelectorModel:
        estimators = self._estimators()
        decider = self._value("metricName") or (
            "bic" if isinstance(estimators[0], GaussianMixture) else "calinskiHarabasz"
        )
        models = estimators[0]._fit_all(estimators, data, sweep=True)
        ks = [estimator.getK() for estimator in estimators]
        found = judge(models, data.aggregate, also=decider)
        choices = {}
        for name in (name for name in found[0] if name in INDICES):
            values = [indices[name] for indices in found]
            if name in ("aic", "bic"):  # a collapsed component buys likelihood for nothing
                sound = [
                    float("nan") if getattr(m.summary, "collapsedClusters", None) else v
                    for m, v in zip(models, values, strict=True)
                ]
                values = values if best_position(name, sound) is None else sound
            at = best_position(name, values)
            choices[name] = None if at is None else ks[at]
        if (best := choices[decider]) is None:
            raise InputError(
                f"{decider} is undefined for every k: {found[-1].reasons[decider]}. Choose another metricName."
            )
        notes = models[ks.index(best)].summary.warnings
        if len(ks) > 1 and best in (ks[0], ks[-1]) and best > 1:
            remedy = "The table may hold just one cluster." if best == 2 == ks[0] else "Try a wider range."
            notes.append(f"{decider} chose k={best}, at an end of the range {ks[0]} to {ks[-1]}. {remedy}")
        result = self._copyValues(KSelectorModel())
        result._setDefault(metricName=decider)
        rows = [
            {"k": k, "trainingCost": m.summary.trainingCost, **f} for k, m, f in zip(ks, models, found, strict=True)
        ]
        result._state = {"models": models, "bestK": best, "metrics": rows, "choices": choices, "warnings": notes}
        result._state["reasons"] = [indices.reasons for indices in found]
        return result
