"""The small part of a DBSCAN model, which the driver holds: its boxes, and what each box's components became."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fuzzyspark.core.dbscan.boxes import Boxes
from fuzzyspark.core.dbscan.local import connected
from fuzzyspark.core.model import Labelling
from fuzzyspark.core.neighbours import Neighbours
from fuzzyspark.core.record import Array
from fuzzyspark.core.rows import Rows
from fuzzyspark.core.search import group_means


@dataclass(frozen=True, eq=False)
class Density(Labelling):
    boxes: Boxes
    eps: float  # between encoded rows
    norm: float
    starts: Array  # where each box's components begin in `ids`
    ids: Array  # the cluster of each component
    means: Array

    @property
    def centers(self) -> Array:
        return self.means

    def clusters_of(self, box: int, cores: Array) -> Array:
        return self.ids[self.starts[box] + cores[:, -1].astype(np.intp)]

    def label(self, box: int, cores: Array, x: Array) -> tuple[Array, Array]:
        """For rows in `box`, the cluster of the nearest of its `cores` within eps, or -1; and which rows are core."""
        if not len(cores):
            return np.full(len(x), -1), np.zeros(len(x), dtype=bool)
        # Cores are in order, so most rows of the fitted table find themselves without a tree.
        at = np.minimum(np.searchsorted(cores[:, 0], x[:, 0]), len(cores) - 1)
        d, others = np.zeros(len(x)), np.flatnonzero((cores[at, :-1] != x).any(axis=1))
        d[others], at[others] = Neighbours(cores[:, :-1], self.norm).nearest(x[others], self.eps)
        return np.r_[self.clusters_of(box, cores), -1][at], d == 0


def join(
    boxes: Boxes, totals: dict[int, Array], pairs: Array, eps: float, norm: float, p: int
) -> tuple[Density, Array]:
    """The model and its clusters' sizes, from each box's `Piece.totals` and the `links` between components.

    Clusters are numbered by falling size, then by smallest core point.
    """
    each = [totals.get(box, np.empty((0, 2 * p + 1))) for box in range(len(boxes))]
    starts, table, pairs = np.cumsum([0, *map(len, each)]), np.vstack(each), pairs.astype(np.intp)
    if not len(table):
        return Density(boxes, eps, norm, starts, np.empty(0, dtype=int), np.empty((0, p))), np.empty(0)
    groups = connected(len(table), starts[pairs[:, 0]] + pairs[:, 1], starts[pairs[:, 2]] + pairs[:, 3])
    held = table[:, 0] > 0
    means, sizes = group_means(Rows.of(table[held, 1 : p + 1], table[held, 0]), groups[held], groups.max() + 1)
    smallest = np.unique(groups[np.lexsort(table[:, :p:-1].T)], return_index=True)[1]
    order = np.lexsort([smallest, -np.round(sizes / sizes.sum(), 13)])
    return Density(boxes, eps, norm, starts, np.argsort(order)[groups], means[order]), sizes[order]
