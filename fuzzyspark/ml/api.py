"""The public names, which `fuzzyspark` hands out."""

from fuzzyspark.core.errors import ClusteringWarning, InputError
from fuzzyspark.ml.cmeans import FuzzyCMeans, FuzzyCMeansModel, KMeans, KMeansModel
from fuzzyspark.ml.model import ClusteringModel, ClusteringSummary

__all__ = [
    "ClusteringModel",
    "ClusteringSummary",
    "ClusteringWarning",
    "FuzzyCMeans",
    "FuzzyCMeansModel",
    "InputError",
    "KMeans",
    "KMeansModel",
]
