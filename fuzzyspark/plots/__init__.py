"""The report's pictures, as functions that return matplotlib figures. They need the `report` extra."""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ImportError("fuzzyspark.plots needs matplotlib. Install fuzzyspark's 'report' extra.")

from fuzzyspark.plots.clusters import ambiguity, membership_curves, profiles, sample, scatter, sizes
from fuzzyspark.plots.diagnostics import dendrogram, drift, index_curves, k_distances, stabilities

__all__ = [
    "ambiguity",
    "dendrogram",
    "drift",
    "index_curves",
    "k_distances",
    "membership_curves",
    "profiles",
    "sample",
    "scatter",
    "sizes",
    "stabilities",
]
