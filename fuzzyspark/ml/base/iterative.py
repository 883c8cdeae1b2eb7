"""What the estimators that run the loop share: from params to an algorithm, and from its fit to a model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fuzzyspark.core.cmeans.algorithms.cmeans import CMeans
from fuzzyspark.core.cmeans.fit import fit_all
from fuzzyspark.core.cmeans.init.initial_centers import MODES_THAT_ESTIMATE_K
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.preprocessing.encoding import Encoding
from fuzzyspark.core.preprocessing.validation import Features, InvalidCounts, describe
from fuzzyspark.core.rows import Array, Rows
from fuzzyspark.engine.ingest.dataset import Dataset
from fuzzyspark.ml.base.estimator import ClusteringEstimator, M
from fuzzyspark.ml.base.memory import Footprint
from fuzzyspark.ml.params.shared import IterationParams

if TYPE_CHECKING:
    from typing_extensions import Self


class IterativeEstimator(IterationParams, ClusteringEstimator[M]):
    """A subclass names its model class and turns its params into an algorithm."""

    _weighs_work: ClassVar[bool] = False  # whether a costly fit stops sooner, unless `tol` is set
    _previous_centers: Array | None = None  # raw, for a refit to start from. They may be too many for a param

    def _algorithm(self, data: Dataset, **shared: Any) -> CMeans:
        """`shared` holds the fields that every algorithm has, such as `k` and `tol`."""
        raise NotImplementedError

    @classmethod
    def _fit_all(cls, estimators: Sequence[Any], data: Dataset, sweep: bool = False) -> list[M]:
        fits = fit_all([estimator._algorithm_for(data) for estimator in estimators], data, one_m=sweep)
        return [estimator._model_from(fit, data) for estimator, fit in zip(estimators, fits, strict=True)]

    def _algorithm_for(self, data: Dataset) -> CMeans:
        return self._algorithm(
            data,
            k=None if self._estimates_k() else self._k(),
            init=self._value("initMode") or "search",
            centers=self._initial_centers(data.encoding),
            seed=self._seed(),
            continues=self._previous_centers is not None,
            tol=self.getTol(),
            weighs_work=self._weighs_work and not self.isSet("tol"),
            max_passes=self.getMaxIter(),
        )

    def _starting_from(self, centers: Array, encoding: Encoding) -> Self | None:
        if not self.hasParam("initialCenters") or self._value("supervisionCol") or self._k() != len(centers):
            return None
        warm = self.copy().setParams(k=len(centers), initialCenters=None, initMode=None)
        warm._previous_centers = centers
        try:
            warm._initial_centers(encoding)
        except InputError:  # they coincide, or this distance does not allow them
            return None
        return warm

    def _improves_its_start(self, data: Dataset) -> bool:
        return self._algorithm_for(data).starts_on_executors(data)

    def _k(self) -> int:
        """The number of clusters; if the start estimates it, the least."""
        centers = self._value("initialCenters")
        return len(centers) if centers and not self.isSet("k") else self._value("k")

    def _estimates_k(self) -> bool:
        return self._value("initMode") in MODES_THAT_ESTIMATE_K and not self.isSet("k")

    def _footprint(self, p: int) -> Footprint:
        return Footprint(self._k() * p)

    def _check(self, features: Features) -> None:
        centers = self._value("initialCenters")
        if not centers:
            return
        if (len(centers), len(centers[0])) != (self._k(), len(features.names)):
            raise InputError(
                f"initialCenters has {len(centers)} rows of {len(centers[0])} values, but k={self._k()} and "
                f"there are {len(features.names)} features. Give one row for each cluster."
            )
        if self._value("initMode") != "search":
            raise InputError("Both initMode and initialCenters say how to start. Set only one.")

    def _per_cluster(self, name: str) -> Array | None:
        """A param that has a value for each cluster."""
        values = self._value(name)
        if not values:
            return None
        if self._estimates_k() or len(values) != self._k():
            raise InputError(f"{name} has {len(values)} values, but needs one for each cluster. Set k to match.")
        return np.array(values)

    def _initial_centers(self, encoding: Encoding) -> Array | None:
        """The given centers (k, p), encoded."""
        given = self._value("initialCenters") or self._previous_centers
        if given is None or not len(given):
            return None
        invalid_counts: InvalidCounts = Counter()
        x, is_invalid = encoding.features.validate(encoding.raw(given, "initialCenters"), False, invalid_counts)
        if is_invalid.any():
            raise InputError(f"initialCenters cannot be used: {describe(invalid_counts)}.")
        centers = encoding.encode(x)
        if len(Rows.of(centers).merged()) < len(centers):
            raise InputError("initialCenters has duplicate rows, which would never separate. Give distinct centers.")
        return centers
