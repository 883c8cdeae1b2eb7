"""Initial centers, found on the sample in the way that `initMode` names."""

from __future__ import annotations

import numpy as np

from fuzzyspark.core.cmeans.geometry.euclidean import Euclidean
from fuzzyspark.core.cmeans.init.density_peaks import dense_rows
from fuzzyspark.core.cmeans.init.search import breathe, search_centers, search_size
from fuzzyspark.core.cmeans.init.splitting import Splitting
from fuzzyspark.core.cmeans.model import k_means_at
from fuzzyspark.core.cmeans.workload import Workload
from fuzzyspark.core.numerics.distances import squared_distances, squared_lengths
from fuzzyspark.core.numerics.groups import group_means
from fuzzyspark.core.numerics.sampling import thin
from fuzzyspark.core.numerics.seeding import plus_plus
from fuzzyspark.core.rows import Array, Rows

MODES = ("search", "k-means++", "minmax", "subtractive", "entropy")
MODES_THAT_ESTIMATE_K = ("subtractive", "entropy")

# Breathing mends any one bad center, so a large search gains little from being repeated.
_SMALL_SEARCH_REPEATS = 4
_LARGE_SEARCH_REPEATS = 2
_LARGE_SEARCH = 5e7  # of `Workload.search_work`

_ROUNDING = 1e-12  # row sums that differ by less than this share are equal


def find_initial_centers(
    sample: Rows, euclidean: Euclidean, k: int | None, mode: str, rng: np.random.Generator
) -> list[Array]:
    """One or more sets of centers (k, p), sought under the norm of `euclidean`."""
    mapped = Rows.of(euclidean.mapped(sample.x), sample.w)
    if mode in MODES_THAT_ESTIMATE_K:
        peaks = dense_rows(mapped, mode, k, rng)
        others = plus_plus(mapped, k or len(peaks), rng, mapped.x[peaks])  # if there are fewer peaks than k
        return [sample.x[np.r_[peaks, others]]]
    assert k is not None
    if mode == "minmax":
        return [sample.x[_extremes(mapped.x, k)]]
    if mode == "k-means++":
        return [sample.x[plus_plus(mapped, k, rng)]]
    return [_unmapped(centers, mapped, sample, euclidean) for centers in _searches(mapped, k, rng)]


def improve_centers(centers: Array, rows: Rows, euclidean: Euclidean, rng: np.random.Generator) -> Array:
    """As many centers, after the default search has gone on from them on all of `rows`."""
    mapped = Rows.of(euclidean.mapped(rows.x), rows.w)
    if Workload(len(centers), mapped.x.shape[1], len(rows)).outgrows_search:
        improved = Splitting(len(centers), rng, is_cautious=True).on_sample(mapped, euclidean.mapped(centers))
    else:
        improved = breathe(mapped, euclidean.mapped(centers), rng)
    return _unmapped(improved, mapped, rows, euclidean)


def _searches(rows: Rows, k: int, rng: np.random.Generator) -> list[Array]:
    """The centers of a few independent searches, each on a sample of its own; or of splitting, for large work."""
    workload = Workload(k, rows.x.shape[1], len(rows))
    if workload.outgrows_search:
        splitting = Splitting(k, rng)
        return [splitting.breathed(rows, splitting.on_sample(rows))]
    repeats = _SMALL_SEARCH_REPEATS if workload.search_work < _LARGE_SEARCH else _LARGE_SEARCH_REPEATS
    to_mean = squared_lengths(rows.x - rows.mean())
    results = []
    for _ in range(repeats):
        subsample = thin(rows, search_size(k), rng, to_mean)
        if len(subsample) <= 2 * k:
            subsample = rows
        results.append(search_centers(subsample, k, rng))
    return results


def _extremes(x: Array, k: int) -> list[int]:
    """The rows of smallest and largest sum, then each time the row farthest from all so far."""
    totals = x.sum(axis=1)
    totals_differ = np.ptp(totals) > _ROUNDING * np.abs(totals).max()
    chosen = [int(totals.argmin()), int(totals.argmax())] if totals_differ else [0]
    to_nearest = squared_distances(x[chosen], x).min(axis=0)
    while len(chosen) < k:
        farthest = int(to_nearest.argmax())
        chosen.append(farthest)
        to_nearest = np.minimum(to_nearest, squared_distances(x[[farthest]], x)[0])
    return chosen[:k]


def _unmapped(centers: Array, mapped: Rows, rows: Rows, euclidean: Euclidean) -> Array:
    """Centers among `rows` for `centers` among the `mapped` rows. The map need not have an inverse."""
    if euclidean.norm is None:
        return centers
    clusters, _ = k_means_at(centers).closest(mapped.x)
    means, _ = group_means(rows, clusters, len(centers))
    return means
