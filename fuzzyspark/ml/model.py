"""What all our fitted models share: `transform`, scoring without Spark, and the summary."""

from __future__ import annotations

import copy
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pyspark.ml import Model
from pyspark.sql import DataFrame

from fuzzyspark.core.errors import InputError
from fuzzyspark.core.record import Array
from fuzzyspark.core.scorer import Scorer
from fuzzyspark.engine.scoring import transform
from fuzzyspark.ml.params import TableParams
from fuzzyspark.ml.persistence import Saveable


class ClusteringSummary(SimpleNamespace):
    """`k`, `trainingCost`, `clusterSizes`, `numPasses`, `converged`, `warnings`, and values such as `m`."""


class ClusteringModel(TableParams, Saveable, Model):
    """A fitted clustering. `ClusteringModel.load` opens a saved model of any algorithm."""

    _fitted: ClassVar[bool] = True
    hasSummary = True

    @property
    def _scorer(self) -> Scorer:
        return self._state["scorer"]

    @property
    def summary(self) -> ClusteringSummary:
        return ClusteringSummary(**copy.deepcopy(self._state["summary"]))

    @property
    def featureNames(self) -> list[str]:
        return list(self._scorer.encoding.features.names)

    @property
    def numFeatures(self) -> int:
        return len(self.featureNames)

    def clusterCenters(self) -> list[Array]:
        """The center of each cluster, in the columns' own units."""
        return list(self._scorer.encoding.decode(self._scorer.clusters.centers))

    def predict(self, rows: Any) -> Any:
        """The cluster of each row of an array (n, p), or of one row. Needs no Spark.

        Under `handleInvalid="keep"`, an array with invalid rows gives floats, with NaN for those rows.
        """
        return self._score(rows, "prediction")

    def predictMembership(self, rows: Any) -> Any:
        """The memberships (n, k) of the rows of an array (n, p), or (k,) of one row. Needs no Spark."""
        return self._score(rows, "membership")

    def _score(self, rows: Any, output: str) -> Any:
        if isinstance(rows, DataFrame):
            raise InputError("predict scores rows in memory. For a Spark DataFrame, use transform.")
        if isinstance(rows, pd.DataFrame) and not isinstance(self._source(), str):
            if absent := [name for name in self._source() if name not in rows.columns]:
                raise InputError(f"The rows lack the feature columns {absent}.")
            rows = rows[list(self._checked_source())]
        elif hasattr(rows, "toArray"):
            rows = rows.toArray()
        x = self._scorer.encoding.raw(rows, "The rows to score")
        found, bad = self._scorer.score(x, [output], self._handle_invalid())
        values = found[output]
        if bad.any():
            values = np.full((len(bad), *values.shape[1:]), np.nan)
            values[~bad] = found[output]
        if len(x) != 1 or np.ndim(rows) > 1:
            return values
        return values[0] if values.ndim > 1 else values[0].item()

    def _handle_invalid(self) -> str:
        mode = self._value("handleInvalid")
        if mode == "impute" and self._scorer.encoding.fill is None:
            raise InputError("This model holds no medians to impute. Fit it with handleInvalid='impute'.")
        return mode

    def _checked_source(self) -> str | tuple[str, ...]:
        source = self._source()
        if not isinstance(source, str) and len(source) != self.numFeatures:
            raise InputError(f"featuresCols names {len(source)} columns, but the model has {self.numFeatures}.")
        # The same columns in another order are still the same features.
        same = not isinstance(source, str) and set(source) == set(self.featureNames)
        return tuple(self.featureNames) if same else source

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return transform(dataset, self._scorer, self._checked_source(), self._outputs(), self._handle_invalid(), {})

    def __repr__(self) -> str:
        if self._state is None:
            return self.uid
        return f"{type(self).__name__}: uid={self.uid}, k={self.summary.k}, numFeatures={self.numFeatures}"
