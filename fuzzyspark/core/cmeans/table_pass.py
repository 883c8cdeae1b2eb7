"""One pass over the table, which compares some models."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add

import numpy as np

from fuzzyspark.core.cmeans.model import Clusters, ClusterSums
from fuzzyspark.core.passes import Query, Steps
from fuzzyspark.core.rows import Array, Rows
from fuzzyspark.core.sums import Sums

_WORST_ROWS = 256  # more would show more rare groups, but every partition sends this many to the driver


@dataclass(frozen=True)
class WorstRows:
    """The rows that a model fits worst. Adding two keeps the worst of both."""

    rows: Rows
    losses: Array  # each row's loss times its weight

    @staticmethod
    def of(rows: Rows, losses: Array) -> WorstRows:
        kept = np.argpartition(-losses, min(_WORST_ROWS, len(losses) - 1))[:_WORST_ROWS]
        return WorstRows(rows[kept], losses[kept])

    def __add__(self, other: WorstRows) -> WorstRows:
        return WorstRows.of(Rows.join([self.rows, other.rows]), np.r_[self.losses, other.losses])


@dataclass(frozen=True, eq=False)
class TableSums(Sums):
    """What a pass tells of one model."""

    clusters: ClusterSums
    sizes: Array  # the weight of the rows that each cluster wins; (k,)
    noise_size: float  # the weight of the rows that none wins
    worst: WorstRows | None = None  # on request


def best_on_table(models: list[Clusters], keep_worst: bool = False) -> Steps[tuple[Clusters, TableSums]]:
    """In one pass: the model of lowest cost, the first of any ties, and its sums."""
    sums: list[TableSums] = yield Query(partial(_sums_of_each, models, keep_worst))
    best = min(range(len(models)), key=lambda i: sums[i].clusters.cost)
    return models[best], sums[best]


def _sums_of_each(models: list[Clusters], keep_worst: bool, rows: Rows) -> list[TableSums]:
    return [_sums_of(model, keep_worst, rows) for model in models]


def _sums_of(model: Clusters, keep_worst: bool, rows: Rows) -> TableSums:
    losses = []

    def sums_of_tile(tile: Rows) -> TableSums:
        assigned = model.assign(tile)
        losses.append(assigned.assignment.loss)
        sums = model.tile_sums(tile, assigned)
        if model.rule.hard and not model.rule.noise:
            return TableSums(sums, sizes=sums.weights, noise_size=0.0)
        winners = assigned.pairs.clusters_at(model.rule.winners(assigned.d))
        sizes = np.bincount(winners + 1, tile.w, model.k + 1)  # noise first
        return TableSums(sums, sizes[1:], noise_size=sizes[0])

    total = reduce(add, map(sums_of_tile, rows.tiles(model.tile)))
    if not keep_worst:
        return total
    return replace(total, worst=WorstRows.of(rows, np.concatenate(losses) * rows.w))
