"""Choosing the fuzzifier m, so that centers do not fall onto one another."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fuzzyspark.core.geometry.euclidean import Euclidean, squared_lengths
from fuzzyspark.core.loop import settle
from fuzzyspark.core.model import Clusters
from fuzzyspark.core.record import Array
from fuzzyspark.core.rows import Rows, Sums
from fuzzyspark.core.rules import Power

_LEAST_M = 1.002


def collapse_bound(x: Array, w: Array) -> float:
    """The m above which the mean attracts all centers (Yu, Cheng and Huang 2004); may be infinite."""
    e = x - w @ x / w.sum()
    lengths = squared_lengths(e)
    away = lengths > 1e-24 * (w @ lengths) / w.sum()
    if not away.any():
        return np.inf
    y = e[away] * np.sqrt(w[away] / w[away].sum() / lengths[away])[:, None]
    if min(y.shape) <= 512:
        top = np.linalg.eigvalsh(y.T @ y if y.shape[1] <= len(y) else y @ y.T)[-1]
    else:
        from scipy.sparse.linalg import svds

        top = svds(y, 1, tol=1e-2, v0=np.ones(min(y.shape)), return_singular_vectors=False)[0] ** 2
    return 1 / (1 - 2 * top) if top < 0.5 else np.inf


def choose_m(sample: Rows, starts: Sequence[Euclidean]) -> float:
    """Halfway to the collapse bound and at most 2; then lower, until no two centers of a start merge.

    The bound speaks only of all centers falling onto the mean, and some may merge long before that.
    """
    m = min(2.0, 1 + (collapse_bound(starts[0].mapped(sample.x), sample.w) - 1) / 2)
    for start in sorted(starts, key=lambda start: -len(start.centers)):
        while m > _LEAST_M and _merges(Clusters(start, Power(m)), sample):
            m = 1 + (m - 1) / 2
    return float(m)


def _merges(model: Clusters, sample: Rows) -> bool:
    limit = 0.25 * model.center_distances()
    for _ in range(5):
        model, rested = settle(model, sample, 2e-3, 15)
        if (model.center_distances() < limit).any():
            return True
        if rested:
            break
    return False


def coinciding(model: Clusters, sums: Sums) -> list[tuple[int, int]]:
    """Pairs of clusters whose centers lie within a twentieth of their radius of each other."""
    radii = model.radii(sums)
    close = model.center_distances() <= 0.05 * np.minimum.outer(radii, radii)
    return [(int(a), int(b)) for a, b in zip(*np.nonzero(np.triu(close, 1)), strict=True)]
