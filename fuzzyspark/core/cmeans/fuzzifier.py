"""Choosing the fuzzifier m, so that centers do not fall onto one another."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from fuzzyspark.core.cmeans.loop import iterate
from fuzzyspark.core.cmeans.model import Clusters
from fuzzyspark.core.cmeans.rules import Fuzzy
from fuzzyspark.core.numerics.distances import squared_lengths
from fuzzyspark.core.numerics.powers import simple_exponent
from fuzzyspark.core.rows import Array, Rows

USUAL_M = 2.0
_MIN_M = 1.002  # memberships are all but hard here, so m is lowered no further

_AT_THE_MEAN = 1e-24  # of the variance: a row this near the mean has no direction from it, only rounding
_MAX_DENSE_SIZE = 512  # of a matrix whose eigenvalues are all taken; beyond it, the largest alone is estimated
_EIGENVALUE_TOL = 1e-2

# The trial for merging centers. Longer runs would catch slower merges, and cost that time for every m tried.
# Momentum builds up within a round, so one long round goes further than two short ones.
_ROUNDS_ON_FEW_ROWS = (15, 25, 25)  # the steps of each
_ROUND_ON_ALL_ROWS = 30
_TRIAL_TOL = 2e-3
_MERGING_DISTANCE = 0.25  # of two centers' initial distance
_MERGING_OVERLAP = 0.35  # that shaped clusters must also have

# Without a trial. On real tables of 8 to 384 features, centers began to merge where the rows' largest memberships
# averaged 0.7 among their nearest few clusters, and 0.75 among all.
_MEAN_CONFIDENCE = 0.8
_MEAN_CONFIDENCE_AMONG_ALL = 0.85
# Where groups lie apart no row is in doubt, and memberships that said otherwise would pull small clusters into large.
_CLEAR_SHARE = 0.1  # of the rows
_CLEAR_CONFIDENCE = 0.999
_CONFIDENCE_ROWS = 2048
_EXPONENT_STEP = 1.1

_MAX_OVERLAP_CELLS = 2**26  # pairs times rows that are compared, which bounds the time
_TILE_CELLS = 2**20  # of those at once, which bounds the memory


def collapse_bound(x: Array, w: Array) -> float:
    """The m above which the mean attracts all centers (Yu, Cheng and Huang 2004); may be infinite.

    It is 1 / (1 - 2 lambda), for the largest eigenvalue of the covariance of the rows' directions from their mean.
    """
    residuals = x - w @ x / w.sum()
    lengths = squared_lengths(residuals)
    away = lengths > _AT_THE_MEAN * (w @ lengths) / w.sum()
    if not away.any():
        return np.inf
    shares = w[away] / w[away].sum()
    directions = residuals[away] * np.sqrt(shares / lengths[away])[:, None]
    eigenvalue = _largest_eigenvalue(directions)
    return 1 / (1 - 2 * eigenvalue) if eigenvalue < 0.5 else np.inf


def _largest_eigenvalue(y: Array) -> float:
    """Of y'y, which is also that of yy'."""
    n, p = y.shape
    if min(n, p) <= _MAX_DENSE_SIZE:
        smaller_product = y.T @ y if p <= n else y @ y.T
        return np.linalg.eigvalsh(smaller_product)[-1]

    from scipy.sparse.linalg import svds

    return svds(y, 1, tol=_EIGENVALUE_TOL, v0=np.ones(min(n, p)), return_singular_vectors=False)[0] ** 2


def choose_m(bound: float, degree: float, tests: Sequence[Callable[[float], bool]], is_large: bool = False) -> float:
    """Halfway to the collapse `bound` and at most 2; then lower, until none of `tests` sees centers merge.

    The bound speaks only of all centers falling onto the mean, and some may merge long before that. It is for
    squared distances: where D is of another `degree`, the same fuzziness needs m - 1 in proportion.

    If the work `is_large`, m - 1 is lowered by up to a fifth, to where the memberships need no logarithms.
    """
    halfway = (bound - 1) / 2
    m = min(USUAL_M, 1 + halfway * degree / 2)
    if is_large and m > _MIN_M:
        m = 1 + 1 / simple_exponent(1 / (m - 1))  # and halving m - 1 keeps it simple
    for centers_merge_at in tests:
        while m > _MIN_M and centers_merge_at(m):
            m = 1 + (m - 1) / 2
    return float(m)


def softest_safe_m(model: Clusters, sample: Rows, highest: float) -> float:
    """For work that is too large for trials: the highest m at which rows still belong mostly to one cluster.

    `model` has k-means' centers, and a fuzzy rule with any m.
    """
    rows = sample[:: math.ceil(len(sample) / _CONFIDENCE_ROWS)]
    _, d = model.nearest(rows.x, model.reach)
    wanted_mean = _MEAN_CONFIDENCE if len(d) < model.k else _MEAN_CONFIDENCE_AMONG_ALL

    exponent = simple_exponent(1 / (highest - 1))
    while (m := 1 + 1 / exponent) > _MIN_M:
        confidences = Fuzzy(m).assign(d, rows.labels).memberships[0]
        clear_share = np.average(confidences >= _CLEAR_CONFIDENCE, weights=rows.w)
        if np.average(confidences, weights=rows.w) >= wanted_mean and clear_share >= _CLEAR_SHARE:
            break
        exponent = simple_exponent(_EXPONENT_STEP * exponent)
    return m


def centers_merge(model: Clusters, few_rows: Rows, rows: Rows) -> bool:
    """Whether two clusters close in on each other when `model` is iterated. The last of the way can take very long.

    The trial runs on `few_rows`, a sample of `rows`. Their noise can hold two centers apart, so it ends on all `rows`.
    """
    limits = _MERGING_DISTANCE * model.center_distances()
    min_overlap = _MERGING_OVERLAP if model.geometry.shaped else 0.0

    def have_merged(model: Clusters, rows: Rows) -> bool:
        return bool(overlapping_pairs(model, model.center_distances() < limits, rows, min_overlap))

    for steps in _ROUNDS_ON_FEW_ROWS:
        model, converged = iterate(model, few_rows, _TRIAL_TOL, steps)
        if have_merged(model, few_rows):
            return True
        if converged:
            break
    if rows is few_rows:
        return False
    return have_merged(iterate(model, rows, _TRIAL_TOL, _ROUND_ON_ALL_ROWS).model, rows)


def overlapping_pairs(model: Clusters, is_close: Array, rows: Rows, min_overlap: float) -> list[tuple[int, int]]:
    """The pairs marked in `is_close` (k, k) whose memberships also overlap by `min_overlap` (a fuzzy Jaccard index).

    Shaped clusters need that test, since two that cross share their center and nothing else. Zero skips it.
    """
    a, b = np.nonzero(np.triu(is_close, 1))
    pairs = len(a)
    if min_overlap and pairs:
        every = max(1, len(rows) * pairs // _MAX_OVERLAP_CELLS)
        tile_rows = max(1, _TILE_CELLS // max(pairs, model.k))
        intersection = np.zeros(pairs)
        union = np.zeros(pairs)
        for tile in rows[::every].tiles(tile_rows):
            u = model.assign(tile).memberships
            intersection += np.minimum(u[a], u[b]) @ tile.w
            union += np.maximum(u[a], u[b]) @ tile.w
        overlaps = intersection > min_overlap * union
        a, b = a[overlaps], b[overlaps]
    return list(zip(a.tolist(), b.tolist(), strict=True))
