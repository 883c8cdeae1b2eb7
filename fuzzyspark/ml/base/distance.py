"""What the estimators whose distance can be chosen share."""

from __future__ import annotations

from dataclasses import replace

from fuzzyspark.core.cmeans.geometry.bins import MIN_BINS
from fuzzyspark.core.cmeans.geometry.metric import PLAIN_MEASURES, Metric
from fuzzyspark.core.cmeans.workload import MAX_K
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.preprocessing.categories import AUTO
from fuzzyspark.core.preprocessing.validation import Features
from fuzzyspark.core.rows import Array
from fuzzyspark.engine.ingest.dataset import Dataset
from fuzzyspark.engine.ingest.spec import InputSpec
from fuzzyspark.ml.base.estimator import M
from fuzzyspark.ml.base.iterative import IterativeEstimator
from fuzzyspark.ml.base.memory import LARGE_DRIVER_BYTES, Footprint
from fuzzyspark.ml.params.shared import DistanceParams


class DistanceEstimator(DistanceParams, IterativeEstimator[M]):
    """An estimator whose distance can be chosen."""

    def _input_spec(self) -> InputSpec:
        measure = self.getDistanceMeasure()
        domain = measure if measure in ("cosine", "correlation", "dice", "haversine") else None
        categorical = self.getCategoricalCols() or ()
        return replace(
            super()._input_spec(),
            categorical=AUTO if categorical == AUTO else tuple(categorical),
            domain=domain,
            may_start_on_table=self._weighs_work and not categorical and self._beyond_plain_c_means() is None,
        )

    def _beyond_plain_c_means(self) -> str | None:
        """A param, if any, whose value makes the fit compare every row with every cluster."""
        for name in ("noise", "noiseDistance", "supervisionCol", "featureWeights", "learnFeatureWeights"):
            if self._value(name):
                return name
        if self.getDistanceMeasure() not in PLAIN_MEASURES:
            return "distanceMeasure"
        return "initMode" if self._value("initMode") != "search" else None

    def _check(self, features: Features) -> None:
        super()._check(features)
        self._check_measure(features)
        self._check_categories(features)
        self._check_many_clusters(features)
        if self._value("learnFeatureWeights"):
            self._refuse("featureWeights", reason="with learnFeatureWeights")
        self._feature_weights(features)

    def _check_measure(self, features: Features) -> None:
        measure = self.getDistanceMeasure()
        reason = f"with distanceMeasure='{measure}'"
        if measure != "minkowski":
            self._refuse("minkowskiP", reason=reason)
        if measure != "euclidean":
            self._refuse("categoricalWeight", "featureWeights", "learnFeatureWeights", reason=reason)
        if measure in ("mahalanobis", "correlation", "haversine") and features.categorical:
            self._refuse("categoricalCols", reason=reason)
        if measure == "correlation" and len(features.names) < 2:
            raise InputError("distanceMeasure='correlation' compares a row's features, and needs at least two.")

    def _check_categories(self, features: Features) -> None:
        if features.categorical:
            self._refuse("learnFeatureWeights", reason="with categoricalCols")
        else:
            self._refuse("categoricalWeight", reason="without categoricalCols")
        if both := [features.names[j] for j in features.logged if j in features.categorical]:
            raise InputError(f"logCols names {both}, which are categoricalCols. Only numbers take a logarithm.")

    def _check_many_clusters(self, features: Features) -> None:
        param = "categoricalCols" if features.categorical else self._beyond_plain_c_means()
        if self._k() > MAX_K and param:
            raise InputError(
                f"With {param}={self._value(param)!r}, k must be at most {MAX_K:,}. More clusters need the usual "
                f"start, no further option, and one of the distances {', '.join(PLAIN_MEASURES)}."
            )

    def _footprint(self, p: int) -> Footprint:
        measure = self.getDistanceMeasure()
        if measure == "mahalanobis":
            return Footprint(p * p, remedy="Use fewer features, or another distance.")
        if measure in ("manhattan", "minkowski"):
            return Footprint(self._k() * p * MIN_BINS, remedy="Lower k, use fewer features, or another distance.")
        if self._k() > MAX_K:
            return Footprint(self._k() * p, limit=LARGE_DRIVER_BYTES)
        return super()._footprint(p)

    def _feature_weights(self, features: Features) -> tuple[float, ...] | None:
        """The given weights, of the numbers and then of the categories."""
        weights, names = self._value("featureWeights"), features.names
        if weights is None:
            return None
        if isinstance(weights, dict):
            if unknown := sorted(weights.keys() - set(names)):
                raise InputError(f"featureWeights names {unknown}, which are not among the features {names[:40]}.")
            weights = [weights.get(name, 1.0) for name in names]
        if len(weights) != len(names) or not any(weights):
            raise InputError(f"featureWeights needs {len(names)} values, one for each feature, and not all zero.")
        return tuple(weights[j] for j in features.numeric + features.categorical)

    def _metric(self, data: Dataset) -> Metric:
        encoding = data.encoding
        return Metric(
            name=self.getDistanceMeasure(),
            power=self.getMinkowskiP(),
            weights=self._feature_weights(encoding.features),
            learn_weights=bool(self._value("learnFeatureWeights")),
            edges=tuple(encoding.edges) if encoding.levels else (),
            mismatch=self.getCategoricalWeight() or _usual_categorical_weight(data.variance),
        )


def _usual_categorical_weight(variances: Array) -> float:
    """Half the numeric features' mean variance, so that it scales with the cost of the numbers."""
    return float(variances.mean() / 2) if variances.any() else 1.0
