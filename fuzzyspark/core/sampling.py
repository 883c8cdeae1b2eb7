"""Weighted samples that keep the far rows which a uniform sample would miss."""

from __future__ import annotations

import numpy as np

from fuzzyspark.core.geometry.euclidean import squared_lengths
from fuzzyspark.core.record import Array
from fuzzyspark.core.rows import Rows


def uniforms(ids: Array, seed: int) -> Array:
    """A number in [0, 1) for each integer id (SplitMix64): the same after a task is retried."""
    offset = np.random.SeedSequence(seed % 2**64).generate_state(1, np.uint64)
    z = ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + offset
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z ^ (z >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


def draw(rows: Rows, spread: Array, totals: tuple[float, float], size: int, luck: Array) -> Rows:
    """These rows' part of a sample of about `size` (a lightweight coreset, Bachem et al. 2018).

    Half is drawn by weight and half by weighted `spread`, a row's squared distance to the mean or to
    its center. `totals` holds the table's sums of both, and `luck` a uniform number for each row.
    """
    weight, scatter = totals
    share = (1 / weight + spread / scatter) / 2 if scatter > 0 else 1 / weight
    chance = np.minimum(1.0, size * rows.w * share)
    chosen = np.flatnonzero(luck < chance)
    return Rows(rows.x[chosen], rows.w[chosen] / chance[chosen], rows.labels[chosen])


def thin(rows: Rows, size: int, rng: np.random.Generator, spread: Array | None = None) -> Rows:
    """A sample of about `size` of rows in memory, or the rows themselves if that saves little."""
    if len(rows) <= 1.5 * size:
        return rows
    if spread is None:
        spread = squared_lengths(rows.x - rows.mean())
    return draw(rows, spread, (rows.w.sum(), rows.w @ spread), size, rng.random(len(rows)))
