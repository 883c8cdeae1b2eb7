"""Which validity indices apply to some models, and their values."""

from __future__ import annotations

from collections.abc import Sequence

from fuzzyspark.core.cmeans.model import Clusters
from fuzzyspark.core.fitted.scorer import Scorer
from fuzzyspark.core.validity.choice import affordable_indices, choose_indices
from fuzzyspark.core.validity.evaluate import Aggregate, Indices, evaluate_labels, evaluate_models


def evaluate_all(
    scorers: Sequence[Scorer],
    aggregate: Aggregate,
    metrics: Sequence[str] | None = None,
    alpha: float | None = None,
    also: Sequence[str] = (),
) -> list[Indices]:
    """Indices for models of one kind and encoding, whose rows `aggregate` sums over. `also` add to the defaults."""
    names = index_names(scorers, metrics, alpha, also)
    with_centers = [scorer.clusters for scorer in scorers if isinstance(scorer.clusters, Clusters)]
    if with_centers:
        return evaluate_models(with_centers, names, aggregate, alpha)
    return [evaluate_labels(scorer.clusters.predictions, names, aggregate, alpha) for scorer in scorers]


def index_names(
    scorers: Sequence[Scorer], metrics: Sequence[str] | None, alpha: float | None, also: Sequence[str] = ()
) -> list[str]:
    """The indices that `evaluate_all` takes."""
    encoding, first = scorers[0].encoding, scorers[0].clusters
    k = max(scorer.clusters.k for scorer in scorers)
    width = encoding.edges[-1]
    is_hard = not isinstance(first, Clusters) or first.rule.hard
    has_singular_covariances = bool(encoding.levels) or encoding.features.domain == "haversine"
    is_sweep = isinstance(first, Clusters) and len(scorers) > 1  # which finds cwb's alpha itself
    names = choose_indices(metrics, k, width, is_hard, not has_singular_covariances, alpha is not None or is_sweep)
    also = checked_names(also, k, width)
    if isinstance(first, Clusters):
        names = affordable_indices(names, k, are_asked_for=metrics is not None)
        also = affordable_indices(also, k, are_asked_for=True)
    return names + [name for name in also if name not in names]


def checked_names(names: Sequence[str], k: int, width: int) -> list[str]:
    """`names`, once they are known to be indices that are within the limits for k clusters of `width` features."""
    return choose_indices(names, k, width, True, True, True)


def label_index_names(metrics: Sequence[str] | None, k: int, width: int, alpha: float | None) -> list[str]:
    """As `index_names`, for hard labels."""
    return choose_indices(metrics, k, width, True, True, alpha is not None)
