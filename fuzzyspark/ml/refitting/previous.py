"""The model that a refit carries on from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from pyspark.sql import DataFrame

from fuzzyspark.core.diagnostics.drift import between_fits
from fuzzyspark.core.diagnostics.labelled_sample import LabelledSample
from fuzzyspark.core.diagnostics.matching import lasting_ids, match
from fuzzyspark.core.fitted.numbering import Numbering
from fuzzyspark.core.preprocessing.categories import AUTO
from fuzzyspark.core.preprocessing.encoding import Encoding
from fuzzyspark.core.preprocessing.names import plain
from fuzzyspark.core.preprocessing.validation import Features
from fuzzyspark.core.rows import Array
from fuzzyspark.engine.columns import feature_names
from fuzzyspark.engine.ingest.features import features_of, other_features
from fuzzyspark.ml.base.model import ClusteringModel, as_previous
from fuzzyspark.ml.refitting import columns
from fuzzyspark.ml.refitting.inheritance import Values, inherited_params

if TYPE_CHECKING:
    from fuzzyspark.ml.base.estimator import ClusteringEstimator

E = TypeVar("E", bound="ClusteringEstimator[Any]")

_NAME_THE_FEATURES = {"featuresCol", "featuresCols", "memberCols"}


@dataclass(frozen=True)
class Previous:
    """With `refresh` only its ids, its start and its ways of reading carry on, and no value that came from its data."""

    model: ClusteringModel
    refresh: bool = False

    @staticmethod
    def of(model: object, refresh: bool) -> Previous:
        """From what a user has passed."""
        return Previous(as_previous(model), refresh)

    # Before the fit

    def inherited(self, heir: type[ClusteringEstimator[Any]], given: Values) -> dict[str, Any]:
        return inherited_params(self.model, heir, given, self.refresh)

    def bequeath(self, estimator: E) -> E:
        """A copy of `estimator` that has this model's params and features wherever it sets none."""
        heir = estimator.copy()
        if not _given_params(heir).keys() & _NAME_THE_FEATURES:
            heir.setParams(**columns.source_params(self.model, heir))
        inherited = self.inherited(type(heir), _given_params(heir))
        for name, value in inherited.items():
            if name in ("logCols", "categoricalCols") and value != AUTO:
                value = columns.respelt(value, heir.getFeaturesCols() or [])
            heir.setParams(**{name: value or None})
        self.line_up(heir)
        return heir

    def line_up(self, estimator: ClusteringEstimator[Any]) -> None:
        """Put the estimator's features in this model's order."""
        columns.put_in_order(estimator, self.model.featureNames)

    def encoding_for(self, estimator: ClusteringEstimator[Any]) -> Encoding | None:
        """Whose fill values the new fit keeps, and whose units if it scales alike."""
        if self.refresh:
            return None
        if estimator.getScaling() == self.model.getScaling():
            return self._encoding
        return replace(self._encoding, unit=None)

    def check_columns(self, estimator: ClusteringEstimator[Any], df: DataFrame) -> None:
        """As `check`, without a look at the rows. Which text holds categories is left for the ingest to find."""
        spec = estimator._input_spec()
        if spec.categorical == AUTO:
            self.check(Features(feature_names(df, spec.source), [], self._encoding.features.categorical))
        else:
            self.check(features_of(df, spec))

    def check(self, features: Features) -> None:
        """Refuse other features than this model's, in which its clusters have no place."""
        own = self._encoding.features
        has_same_names = list(map(plain, features.names)) == list(map(plain, own.names))
        if not has_same_names or list(features.categorical) != list(own.categorical):
            raise other_features(own)

    @property
    def centers(self) -> Array:
        """By position, as raw rows."""
        return self._encoding.decode(self.model._scorer.clusters.centers)

    @property
    def _encoding(self) -> Encoding:
        return self.model._scorer.encoding

    # After the fit

    def renumber(self, model: ClusteringModel, sample: LabelledSample) -> LabelledSample:
        """Give the clusters of `model` the ids of their matches or new ones. Returns its `sample` with those ids."""
        old_centers = self._centers_beside(sample)
        has_classes_for_ids = model._value("supervisionCol")
        ids = np.arange(model.summary.k) if has_classes_for_ids else self._matched_ids(sample, old_centers)
        last_centers = self.model._scorer.centers()
        retired_ids = np.setdiff1d(np.arange(len(last_centers)), ids)
        numbering = Numbering(ids, last_centers[retired_ids].tolist())
        model._renumber(numbering)

        sample = replace(sample, scorer=model._scorer, labels=numbering.of(sample.labels))
        drift = between_fits(sample, self.model._scorer.ids, old_centers, self.model._sizes, model._sizes)
        model._state["driftFromPrevious"] = drift.table.to_dict("list")
        return sample

    def _centers_beside(self, sample: LabelledSample) -> Array:
        """This model's centers in the space of the sample's `rows`."""
        encoding = sample.scorer.encoding
        has_clusters = self.model.summary.k > 0
        raw = encoding.raw(self.centers, "The previous centers") if has_clusters else sample.raw[:0]
        return sample.to_model_space(encoding.features.log(raw))

    def _matched_ids(self, sample: LabelledSample, old_centers: Array) -> Array:
        scorer = self.model._scorer
        old_labels = self.model._labels(scorer.encoding.recoded(sample.raw, sample.scorer.encoding))
        labels = scorer.positions(old_labels), sample.labels
        matches = match(sample.rows, *labels, old_centers, sample.centers, is_sample=not sample.is_full_table)
        return lasting_ids(matches, scorer.ids, first_unused=len(scorer.centers()))


def _given_params(estimator: ClusteringEstimator[Any]) -> Values:
    return {name: estimator._value(name) for name in estimator.settings() if estimator.isSet(name)}
