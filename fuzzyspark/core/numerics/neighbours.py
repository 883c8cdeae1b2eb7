"""Exact nearest neighbours under a Minkowski norm."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from fuzzyspark.core.numerics.center_search import CenterSearch
from fuzzyspark.core.rows import Array

NORMS = {"manhattan": 1.0, "chebyshev": np.inf}  # the other distances become Euclidean once encoded

_MAX_TREE_FEATURES = 15  # beyond these a tree prunes little, and a matrix product is quicker
_LEAF_SIZE = 32  # larger leaves make a tree quicker to build, and leave more points to compare in each query
_BOUND_PADDING = 1e-9  # relative; SciPy's bound on the distance is strict, and ours is inclusive

_NEIGHBOURS_AT_ONCE = 2**20  # bounds the answer to one query, at 16 MB
_TIE_GROWTH = 4  # where all k neighbours tie, the next query asks for this many times as many


class Neighbours:
    """An index of `points` (n, p). A missing neighbour has distance infinity and position n."""

    def __init__(self, points: Array, norm: float = 2.0) -> None:
        from scipy.spatial import cKDTree  # here, so that other algorithms' workers need not load it

        self.points = points
        self.norm = norm
        self._tree = None
        is_brute_force = norm == 2 and points.shape[1] > _MAX_TREE_FEATURES and len(points) > 0
        if not is_brute_force:
            self._tree = cKDTree(points, leafsize=_LEAF_SIZE, balanced_tree=False, compact_nodes=False)

    def query(self, x: Array, k: int, reach: float = np.inf) -> tuple[Array, Array]:
        """The distances and positions (len(x), k) of the nearest points within `reach`, inclusive."""
        if self._tree is None:
            distances, positions = self._query_by_brute_force(x, k)
        else:
            padded_reach = reach * (1 + _BOUND_PADDING)
            distances, positions = self._tree.query(x, k, p=self.norm, distance_upper_bound=padded_reach)
            distances = distances.reshape(len(x), k)
            positions = positions.reshape(len(x), k)
        is_missing = (distances > reach) | np.isinf(distances)
        return np.where(is_missing, np.inf, distances), np.where(is_missing, len(self.points), positions)

    def nearest(self, x: Array, reach: float = np.inf) -> tuple[Array, Array]:
        """The distance and position (len(x),) of each row's nearest point within `reach`. Of a tie, the first."""
        distance = np.empty(len(x))
        position = np.empty(len(x), dtype=np.intp)
        pending = np.arange(len(x))
        k = 2  # the second neighbour shows whether there is a tie
        while len(pending):
            unresolved = []
            for rows in chunks(pending, k):
                distances, positions = self.query(x[rows], k, reach)
                is_nearest = distances == distances[:, :1]
                distance[rows] = distances[:, 0]
                position[rows] = np.where(is_nearest, positions, len(self.points)).min(axis=1)
                may_have_more_ties = is_nearest[:, -1] & np.isfinite(distances[:, 0])
                unresolved.append(rows[may_have_more_ties])
            pending = np.concatenate(unresolved)
            k *= _TIE_GROWTH
        return distance, position

    def _query_by_brute_force(self, x: Array, k: int) -> tuple[Array, Array]:
        distances = np.full((len(x), k), np.inf)
        positions = np.zeros((len(x), k), dtype=np.intp)
        available = min(k, len(self.points))
        found = self._search.nearest(x, available)
        distances[:, :available] = np.sqrt(found.squared_distances.T)
        positions[:, :available] = found.positions.T
        return distances, positions

    @cached_property
    def _search(self) -> CenterSearch:
        return CenterSearch(self.points)


def chunks(rows: Array, k: int) -> list[Array]:
    """`rows` in parts whose k neighbours each take little memory."""
    return np.array_split(rows, 1 + len(rows) * k // _NEIGHBOURS_AT_ONCE)
