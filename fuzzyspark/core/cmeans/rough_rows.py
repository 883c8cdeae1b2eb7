"""Fuzzy c-means' steps on rows in memory, in float32 where the tolerance allows. They take half the time.

Only the arithmetic within a tile is rough. Tiles are added in float64, and a pass over the table is always exact.
"""

from __future__ import annotations

import numpy as np

from fuzzyspark.core.cmeans.geometry.euclidean import Euclidean
from fuzzyspark.core.cmeans.model import Clusters, ClusterSums
from fuzzyspark.core.cmeans.rules import Fuzzy
from fuzzyspark.core.numerics.distances import squared_lengths
from fuzzyspark.core.rows import Rows

ROUGH_ROUNDING = 1e-6  # of a cost

_MIN_CELLS = 2**18  # rows times centers. Fewer are quick anyway
_MIN_TOL = 2e-5
# A center's error is about 1e-7 of its distance from the origin, and must stay well below `tol` times its radius.
_MAX_RADII_FROM_ORIGIN = 100
_RANGE = 1e6  # of lengths and weights, either side of 1, within which no product overflows or vanishes


class RoughRows:
    """Rows with a copy in float32, which serves while the model's clusters are wide enough for it."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._rough = Rows(rows.x.astype(np.float32), rows.w.astype(np.float32), rows.labels)
        self._is_exact_enough = False  # which the first step finds out

    @staticmethod
    def suit(model: Clusters, rows: Rows, tol: float) -> bool:
        geometry = model.geometry
        is_plain = type(geometry) is Euclidean and geometry.norm is None and type(model.rule) is Fuzzy
        if not is_plain or model.rule.noise or model.rule.reach or tol < _MIN_TOL or len(rows) * model.k < _MIN_CELLS:
            return False
        extremes = [max(rows.x.max(), -rows.x.min()), rows.w.min(), rows.w.max()]
        return all(1 / _RANGE < value < _RANGE for value in extremes)

    def sums(self, model: Clusters) -> ClusterSums:
        rough_tile = 2 * model.tile  # which takes as many bytes
        sums = model.sums(self._rough, rough_tile) if self._is_exact_enough else model.sums(self._rows)
        radii = model.radii(sums)
        from_origin = np.sqrt(squared_lengths(model.centers))
        self._is_exact_enough = bool((from_origin <= _MAX_RADII_FROM_ORIGIN * radii).all() and radii.min() > 1 / _RANGE)
        return sums
