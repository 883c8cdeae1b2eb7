"""What all our estimators share: checking params, ingesting once, fitting in shared passes."""

from __future__ import annotations

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar

import numpy as np
from pyspark.ml import Estimator
from pyspark.sql import DataFrame

from fuzzyspark.core.encoding import Encoding
from fuzzyspark.core.errors import ClusteringWarning, InputError
from fuzzyspark.core.fit import CMeans, Fit, fit_all
from fuzzyspark.core.record import Array
from fuzzyspark.core.rows import Rows
from fuzzyspark.core.scorer import Scorer
from fuzzyspark.core.screening import Faults, Features, describe
from fuzzyspark.core.starts import ESTIMATING
from fuzzyspark.engine.dataset import Dataset, Input, ingest
from fuzzyspark.engine.scoring import check_outputs
from fuzzyspark.ml.model import ClusteringModel
from fuzzyspark.ml.params import CenterParams
from fuzzyspark.ml.persistence import Saveable

MAX_SUMS_BYTES = 2**28


class ClusteringEstimator(CenterParams, Saveable, Estimator):
    """A subclass names its model class and turns its params into a recipe."""

    _model: ClassVar[type[ClusteringModel]]

    def _recipe(self, data: Dataset, **shared: Any) -> CMeans:
        raise NotImplementedError

    def _fit(self, dataset: DataFrame) -> ClusteringModel:
        return _fit_together([self], dataset)[0]

    def fitMultiple(self, dataset: DataFrame, paramMaps: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        """A model for each param map. Those that read the table alike share one ingest and every pass."""
        return iter(list(enumerate(_fit_together([self.copy(params) for params in paramMaps], dataset))))

    def _input(self) -> Input:
        return Input(
            source=self._source(),
            weight=self._value("weightCol") or None,
            handle_invalid=self._value("handleInvalid"),
            standardise=self._value("scaling") == "standard",
            logged=tuple(self._value("logCols") or ()),
            sample_size=self._given("sampleSize"),
            seed=self._value("seed") % 2**64,
        )

    def _k(self) -> int:
        """The number of clusters; if the start estimates it, the least."""
        centers = self._value("initialCenters")
        return len(centers) if centers and not self.isSet("k") else self._value("k")

    def _estimates_k(self) -> bool:
        return self._value("initMode") in ESTIMATING and not self.isSet("k")

    def _per_cluster(self, name: str) -> Array | None:
        """A param that has a value for each cluster."""
        values = self._value(name)
        if values and (self._estimates_k() or len(values) != self._k()):
            raise InputError(f"{name} has {len(values)} values, but needs one for each cluster. Set k to match.")
        return np.array(values) if values else None

    def _check_sums(self, cells: int, remedy: str) -> None:
        if 8 * cells > MAX_SUMS_BYTES:
            raise InputError(
                f"The sums for k={self._k()} would take {8 * cells / 2**20:,.0f} MB, and the limit is "
                f"{MAX_SUMS_BYTES >> 20} MB. Lower k, use fewer features, or {remedy}."
            )

    def _check(self, features: Features) -> None:
        """Refuse params that do not fit these features or each other. Runs before any pass."""
        if centers := self._value("initialCenters"):
            if (len(centers), len(centers[0])) != (self._k(), len(features.names)):
                raise InputError(
                    f"initialCenters has {len(centers)} rows of {len(centers[0])} values, but k={self._k()} and "
                    f"there are {len(features.names)} features. Give one row for each cluster."
                )
            if self._value("initMode") != "search":
                raise InputError("Both initMode and initialCenters say how to start. Set only one.")

    def _initial_centers(self, encoding: Encoding) -> Array | None:
        if not self._value("initialCenters"):
            return None
        faults: Faults = Counter()
        raw = encoding.raw(self._value("initialCenters"), "initialCenters")
        x, bad = encoding.features.screen(raw, False, faults)
        if bad.any():
            raise InputError(f"initialCenters cannot be used: {describe(faults)}.")
        centers = encoding.encode(x)
        if len(Rows.of(centers).merged()) < len(centers):
            raise InputError("initialCenters has duplicate rows, which would never separate. Give distinct centers.")
        return centers

    def _recipe_for(self, data: Dataset) -> CMeans:
        return self._recipe(
            data,
            k=None if self._estimates_k() else self._k(),
            init=self._value("initMode"),
            centers=self._initial_centers(data.encoding),
            seed=self._input().seed,
            tol=self._value("tol"),
            max_passes=self._value("maxIter"),
        )

    def _model_from(self, fit: Fit, data: Dataset) -> ClusteringModel:
        whole_numbers = not self._value("weightCol") or (fit.sizes == fit.sizes.round()).all()
        summary = {
            "k": fit.model.k,
            "trainingCost": fit.cost,
            "clusterSizes": [round(size) if whole_numbers else size for size in fit.sizes.tolist()],
            "numPasses": fit.passes,
            "converged": bool(fit.converged),
            **fit.values,
            "warnings": fit.warnings,
        }
        if weights := summary.get("featureWeights"):
            features = data.encoding.features
            by_position = dict(zip(features.numeric + features.categorical, weights, strict=True))
            summary["featureWeights"] = {name: by_position[j] for j, name in enumerate(features.names)}
        model = self._copyValues(self._model())
        model._setDefault(**{name: value for name, value in summary.items() if model.hasParam(name)})
        model._state = {"scorer": Scorer(data.encoding, fit.model), "summary": summary}
        for warning in fit.warnings:
            warnings.warn(warning, ClusteringWarning, stacklevel=2)
        return model


def ingest_for(estimators: Sequence[ClusteringEstimator], df: DataFrame) -> AbstractContextManager[Dataset]:
    """The table as `estimators`, whose inputs are equal, read it."""

    def check(features: Features) -> None:
        for estimator in estimators:
            check_outputs(df, estimator._outputs())
            estimator._check(features)

    return ingest(df, estimators[0]._input(), max(estimator._k() for estimator in estimators), check)


def fit_on(estimators: Sequence[ClusteringEstimator], data: Dataset) -> list[ClusteringModel]:
    fits = fit_all([estimator._recipe_for(data) for estimator in estimators], data)
    return [estimator._model_from(fit, data) for estimator, fit in zip(estimators, fits, strict=True)]


def _fit_together(estimators: Sequence[ClusteringEstimator], df: DataFrame) -> list[ClusteringModel]:
    models: dict[ClusteringEstimator, ClusteringModel] = {}
    groups = defaultdict(list)
    for estimator in estimators:
        groups[estimator._input()].append(estimator)
    for group in groups.values():
        with ingest_for(group, df) as data:
            models.update(zip(group, fit_on(group, data), strict=True))
    return [models[estimator] for estimator in estimators]
