"""A suggestion for eps: the knee of the k-distance curve."""

from __future__ import annotations

from functools import partial

import numpy as np

from fuzzyspark.core.errors import InputError
from fuzzyspark.core.neighbours import Neighbours
from fuzzyspark.core.record import Array
from fuzzyspark.core.rows import Rows, Source

_PROBES = 2000


def k_distances(source: Source, least: float, norm: float, rng: np.random.Generator) -> Array:
    """In order, the radii at which sampled rows gather the weight `least` in the whole table. One pass.

    A sample compared only with itself would overstate them.
    """
    sample = source.sample
    marks = (np.arange(_PROBES) + rng.random()) / _PROBES * sample.w.sum()
    probes = sample.x[np.minimum(np.searchsorted(np.cumsum(sample.w), marks), len(sample) - 1)]
    k = int(np.ceil(least / np.clip(sample.w.min(), 0.02, 1)))
    d, w = source.aggregate(partial(_nearest, probes, k, norm), _closer)
    reached = np.cumsum(w, axis=1) >= least * (1 - 1e-12)
    return np.sort(d[np.arange(_PROBES), reached.argmax(axis=1)][reached[:, -1]])


def _nearest(probes: Array, k: int, norm: float, rows: Rows) -> tuple[Array, Array]:
    rows = rows.merged()
    d, at = Neighbours(rows.x, norm).query(probes, k)
    return d, np.r_[rows.w, 0.0][at]


def _closer(a: tuple[Array, Array], b: tuple[Array, Array]) -> tuple[Array, Array]:
    d, w = np.hstack([a[0], b[0]]), np.hstack([a[1], b[1]])
    order = np.argsort(d, axis=1, kind="stable")[:, : a[0].shape[1]]
    return np.take_along_axis(d, order, 1), np.take_along_axis(w, order, 1)


def knee(curve: Array) -> float:
    """The positive value of a rising curve that lies farthest below its chord."""
    if not curve.any():
        raise InputError(
            "eps cannot be chosen: the rows weigh less than minSamples in all, or each has that many copies. Give eps."
        )
    below = np.linspace(curve[0], curve[-1], len(curve)) - curve
    return float(curve[np.where(curve > 0, below, -np.inf).argmax()])
