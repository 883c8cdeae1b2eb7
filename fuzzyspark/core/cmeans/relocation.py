"""Moving a center that wins no rows to where it is needed most."""

from __future__ import annotations

import numpy as np

from fuzzyspark.core.cmeans.model import Clusters, ClusterSums
from fuzzyspark.core.rows import Array, Rows

# Each relocation measures all rows. Beyond this many rows times centers in all, several centers move at a time.
_MAX_DISTANCES = 2**30


def relocate_empty(model: Clusters, sums: ClusterSums, rows: Rows) -> Clusters:
    """Each cluster that has no weight in `sums` takes the costliest of `rows`, if the rule can leave it none."""
    if not model.rule.hard and model.reach == model.k:
        return model
    return _relocate(model, np.flatnonzero(sums.weights == 0), rows)


def relocate_duplicates(model: Clusters, rows: Rows) -> Clusters:
    """Each center that equals an earlier one takes the costliest of `rows`."""
    equals_earlier = np.tril(model.center_distances() == 0, -1).any(axis=1)
    return _relocate(model, np.flatnonzero(equals_earlier), rows)


def _relocate(model: Clusters, clusters: Array, rows: Rows) -> Clusters:
    """Move these centers to the rows that the model fits worst, if it fits any less than perfectly."""
    if not len(clusters):
        return model
    affordable = max(1, _MAX_DISTANCES // (len(rows) * model.k))
    for group in np.array_split(clusters, min(len(clusters), affordable)):
        _, costs = model.closest(rows.x)
        worst = np.argsort(-costs, kind="stable")[: len(group)]
        worst = worst[costs[worst] > 0]
        centers = model.centers.copy()
        centers[group[: len(worst)]] = rows.x[worst]
        model = model.with_centers(centers)
    return model
