"""Starts that spend no center on outliers, and the distance beyond which a row is noise."""

from __future__ import annotations

import numpy as np

from fuzzyspark.core.geometry.euclidean import Euclidean, squared_distances, squared_lengths
from fuzzyspark.core.model import Clusters
from fuzzyspark.core.moments import quantiles
from fuzzyspark.core.record import Array
from fuzzyspark.core.rows import Rows
from fuzzyspark.core.rules import Hard
from fuzzyspark.core.search import breathe, plus_plus, search_size


def inliers(sample: Rows, space: Euclidean, k: int, given: Array | None, rng: np.random.Generator) -> Rows:
    """The rows that belong to clusters and not to a scattered background.

    A fence around the nearest center, refitted, sheds the outliers but also small or wide clusters. So centers
    are sought within fences of several widths, and those win under which the rows are likeliest.
    """
    view = Rows.of(space.mapped(sample.x), sample.w)
    if given is not None:
        candidates = [space.mapped(given)]
    else:
        # By weight alone: the usual sample favours far rows, and here those are mostly outliers.
        size = 2 * search_size(k)
        chance = np.minimum(1.0, size * view.w / view.w.sum()) if len(view) > size else np.ones(len(view))
        kept = rng.random(len(view)) < chance
        few = Rows.of(view.x[kept], (view.w / chance)[kept])
        candidates = _candidates(few if len(few) > 2 * k else view, k, rng)
    inside = max((_likelihood(view, centers) for centers in candidates), key=lambda found: found[0])[1]
    return sample[inside] if inside.sum() >= k else sample


def noise_cost(model: Clusters, rows: Rows) -> float:
    """The dissimilarity at the widest of the clusters' fences, given rows that are not outliers."""
    clusters, cost = model.closest(rows.x)
    lengths = model.geometry.length(cost, clusters)
    widest = max(_fence(lengths[clusters == i], rows.w[clusters == i]) for i in np.unique(clusters))
    if widest == 0:  # most rows sit on their centers
        apart = model.center_distances()
        widest = max(lengths.max(), apart[apart > 0].min(initial=np.inf) / 2 if apart.any() else 1.0)
    return float(widest**model.geometry.degree)


def _fence(lengths: Array, w: Array) -> float:
    """Tukey's far fence: the upper quartile plus three interquartile ranges."""
    lower, upper = quantiles(lengths, w, [0.25, 0.75])
    return float(upper + 3 * (upper - lower))


def _candidates(rows: Rows, k: int, rng: np.random.Generator) -> list[Array]:
    def centers_within(reach: Array, fence: float) -> Array:
        inside = rows[reach <= fence] if (reach <= fence).sum() > k else rows
        return breathe(inside, inside.x[plus_plus(inside, k, rng)], rng)

    found = [centers_within(np.zeros(len(rows)), 0.0)]
    for _ in range(4):
        d = squared_distances(found[-1], rows.x)
        # A center among outliers holds few rows, and must not vouch for them.
        weight = np.bincount(d.argmin(axis=0), rows.w, k)
        reach = np.sqrt(d[weight >= 0.2 * weight.mean()].min(axis=0))
        fence = _fence(reach, rows.w)
        found.append(centers_within(reach, fence))
    return found + [centers_within(reach, fence * widening) for widening in (3, 9, 27)]


def _likelihood(rows: Rows, centers: Array) -> tuple[float, Array]:
    """Under round Gaussians at `centers` and a broad one for the background; and the rows that it leaves them."""
    k, p, total = len(centers), max(1, int(np.count_nonzero(np.ptp(rows.x, axis=0)))), rows.w.sum()
    clusters, near = Clusters(Euclidean(centers), Hard()).closest(rows.x)
    far = squared_lengths(rows.x - rows.mean())
    overall = (rows.w @ far / total / p) or 1.0
    least = max(1e-3 * float(quantiles(near, rows.w, 0.5)) / p, 1e-24 * float(overall))
    held = rows.w * (near <= _fence(np.sqrt(near), rows.w) ** 2) * 0.99
    bare = np.bincount(clusters, held, k) < 0.5 * np.bincount(clusters, rows.w, k)
    held = np.where(bare[clusters], 0.9 * rows.w, held)
    for _ in range(20):
        weight, loose = np.bincount(clusters, held, k) + 1e-12 * total, rows.w - held + 1e-12 * rows.w
        variance = np.maximum(np.bincount(clusters, held * near, k) / weight / p, least)
        broad = max(loose @ far / loose.sum() / p, overall)
        own = (np.log(weight) - p / 2 * np.log(variance))[clusters] - near / (2 * variance[clusters])
        background = np.log(loose.sum()) - p / 2 * np.log(broad) - far / (2 * broad)
        both = np.logaddexp(own, background)
        held = rows.w * np.exp(own - both)
    return float(rows.w @ both), own >= background
