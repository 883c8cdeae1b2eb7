"""Fitting from the previous centers, beside a fresh fit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fuzzyspark.core.cmeans.model import Clusters
from fuzzyspark.core.rows import Rows
from fuzzyspark.engine.ingest.dataset import Dataset
from fuzzyspark.ml.base.model import ClusteringModel
from fuzzyspark.ml.refitting.previous import Previous

if TYPE_CHECKING:
    from fuzzyspark.ml.base.estimator import ClusteringEstimator

# Moving to another optimum changes what the ids mean, so it must gain this share of the scatter,
_WORTHWHILE_GAIN = 0.05
# or, where there are so many clusters that it is less, this share of one cluster's.
_WORTHWHILE_GAIN_OF_A_CLUSTER = 0.2

_SHAPE_THE_OBJECTIVE = ("m", "temperature", "noiseDistance", "eta")


def fit_fresh_and_warm(
    estimators: Sequence[ClusteringEstimator[Any]], data: Dataset, previous: Previous, is_sweep: bool
) -> tuple[list[ClusteringModel], ClusteringModel | None]:
    """A model for each estimator, and the one among them, if any, that started from the previous centers.

    The estimator that has the previous k is fitted both ways, in the same passes, unless the work is large.
    """
    fit_all = estimators[0]._fit_all
    centers = previous.centers
    for position, estimator in enumerate(estimators):
        if warm := estimator._starting_from(centers, data.encoding):
            if warm._improves_its_start(data):
                models = fit_all([*estimators[:position], warm, *estimators[position + 1 :]], data, sweep=is_sweep)
                return models, models[position]
            *models, continued = fit_all([*estimators, warm], data, sweep=True)
            if _is_clearly_better(models[position], continued, data.sample):
                return models, None
            models[position] = continued
            return models, continued
    return fit_all(estimators, data, sweep=is_sweep), None


def _is_clearly_better(fresh: ClusteringModel, warm: ClusteringModel, sample: Rows) -> bool:
    clusters = _clusters_of(warm)
    if _objective_of(fresh) == _objective_of(warm):
        fresh_cost = vars(fresh.summary)["trainingCost"]
        warm_cost = vars(warm.summary)["trainingCost"]
        scatter = clusters.scatter(clusters.sums(sample))
    else:
        fresh_cost = _hard_cost(_clusters_of(fresh), sample, clusters.rule.noise)
        warm_cost = _hard_cost(clusters, sample, clusters.rule.noise)
        scatter = warm_cost
    margin = min(_WORTHWHILE_GAIN, _WORTHWHILE_GAIN_OF_A_CLUSTER / clusters.k)
    return bool(fresh_cost < warm_cost - margin * scatter)


def _objective_of(model: ClusteringModel) -> list[Any]:
    """Costs can be compared only between fits that agree on these."""
    return [getattr(model.summary, name, None) for name in _SHAPE_THE_OBJECTIVE]


def _hard_cost(clusters: Clusters, sample: Rows, noise_cost: float | None) -> float:
    _, costs = clusters.closest(sample.x)
    return float(sample.w @ np.minimum(costs, noise_cost or np.inf))


def _clusters_of(model: ClusteringModel) -> Clusters:
    clusters = model._scorer.clusters
    assert isinstance(clusters, Clusters)
    return clusters
