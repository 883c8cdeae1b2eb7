"""When the loop stops. Each rule judges the textbook update before it is made, and none depends on the data's units."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fuzzyspark.core.cmeans.model import Clusters, ClusterSums
from fuzzyspark.core.rows import Array, Rows

ROUNDING = 1e-12  # relative changes below this are noise

_FLAT_VALLEY_MIN_ROWS = 8192  # a smaller sample slows the loop by itself, so there slow progress proves nothing
_FAST_SHRINKING = 3  # shifts that shrink by this factor in each pass will soon reach a fixed point
_BOUNDARY_GAIN = 1000  # under the hard rule, an update is not worth a pass if it gains `tol` over this


class Progress(NamedTuple):
    """What the last accepted pass achieved. The defaults stand for none yet."""

    gain: float = np.inf  # the fall of the cost, as a share of the scatter
    shift: float = np.inf  # the `relative_shift` of the textbook update before that pass


def is_fixed_point(model: Clusters, updated: Clusters, sums: ClusterSums, rows: Rows, tol: float) -> bool:
    """Whether the update shifts no center by `tol` of its radius, and no membership of `rows` by `tol`.

    Hard memberships jump, so under the hard rule the `relative_shift` alone decides.
    """
    if model.rule.hard:
        return relative_shift(model, updated, sums) <= tol
    if not (center_shifts(model, updated) <= tol * model.radii(sums)).all():
        return False
    limit = max(tol, ROUNDING)
    return all(_membership_change(model, updated, tile) <= limit for tile in rows.tiles(model.tile))


def is_flat_valley(shift: float, last: Progress, sample_size: int, tol: float) -> bool:
    """Whether the centers only drift: the cost has all but stopped falling, and small shifts have stopped shrinking.

    Where more clusters are asked for than the data has, that can go on for hundreds of passes.
    """
    if sample_size < _FLAT_VALLEY_MIN_ROWS:
        return False
    gained_little = last.gain < tol
    would_gain_little = shift < np.sqrt(tol) / 2  # which is a gain of tol / 4
    shrinks_slowly = shift > last.shift / _FAST_SHRINKING
    return bool(gained_little and would_gain_little and shrinks_slowly)


def only_boundary_rows_switch(shift: float, last: Progress, tol: float) -> bool:
    """For the hard rule: whether an update that gained under `tol` is followed by one that gains far less.

    Rows on a boundary go on switching sides long after the cost stops falling.
    """
    return bool(last.shift < np.sqrt(tol) and shift < np.sqrt(tol / _BOUNDARY_GAIN))


def is_not_worth_a_pass(model: Clusters, shift: float, last: Progress, min_gain: float) -> bool:
    """Whether the update would gain less than `min_gain` of the cost. Soft memberships get one update in any case."""
    return bool(shift < np.sqrt(min_gain) and (model.rule.hard or np.isfinite(last.gain)))


def cost_rose(before: float, after: float, rounding: float = ROUNDING) -> bool:
    """Whether by more than `rounding` of it."""
    return after > before + rounding * abs(before)


def center_shifts(model: Clusters, updated: Clusters) -> Array:
    """How far each center moves (k,), leaving out what rounding alone would move it."""
    is_unmoved = np.abs(updated.centers - model.centers) <= ROUNDING * np.abs(model.centers)
    destinations = np.where(is_unmoved, model.centers, updated.centers)
    shifts = model.distances_to_own(destinations)
    return np.where(is_unmoved.all(axis=1), 0.0, shifts)


def relative_shift(model: Clusters, updated: Clusters, sums: ClusterSums) -> float:
    """The root mean square shift of the centers over their root mean square radius.

    For k-means, its square is the share of the cost that the update gains. Moving an empty cluster counts as infinite.
    """
    shifts = center_shifts(model, updated)
    if not shifts.any():
        return 0.0
    squared_radii = sums.weights @ model.radii(sums) ** 2
    if squared_radii == 0 or shifts[sums.weights == 0].any():
        return np.inf
    return float(np.sqrt(sums.weights @ shifts**2 / squared_radii))


def _membership_change(model: Clusters, updated: Clusters, tile: Rows) -> float:
    before, after = (each.assign(tile) for each in (model, updated))
    if not model.searches:
        return np.abs(before.memberships - after.memberships).max()
    # By rank, since a membership jumps where its cluster enters a row's nearest few.
    return np.abs(before.assignment.memberships - after.assignment.memberships).max()
