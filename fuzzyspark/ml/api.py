"""The public names, which `fuzzyspark` hands out."""

from fuzzyspark.core.errors import ClusteringWarning, InputError
from fuzzyspark.ml.cmeans import EntropyCMeans, EntropyCMeansModel, FuzzyCMeans, FuzzyCMeansModel, KMeans, KMeansModel
from fuzzyspark.ml.model import ClusteringModel, ClusteringSummary
from fuzzyspark.ml.shaped import (
    GaussianMixture,
    GaussianMixtureModel,
    GustafsonKessel,
    GustafsonKesselModel,
    PossibilisticCMeans,
    PossibilisticCMeansModel,
    PossibilisticFuzzyCMeans,
    PossibilisticFuzzyCMeansModel,
)

__all__ = [
    "ClusteringModel",
    "ClusteringSummary",
    "ClusteringWarning",
    "EntropyCMeans",
    "EntropyCMeansModel",
    "FuzzyCMeans",
    "FuzzyCMeansModel",
    "GaussianMixture",
    "GaussianMixtureModel",
    "GustafsonKessel",
    "GustafsonKesselModel",
    "InputError",
    "KMeans",
    "KMeansModel",
    "PossibilisticCMeans",
    "PossibilisticCMeansModel",
    "PossibilisticFuzzyCMeans",
    "PossibilisticFuzzyCMeansModel",
]
