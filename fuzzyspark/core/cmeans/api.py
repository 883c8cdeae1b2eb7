"""What the other packages of `core` may use of c-means."""

from fuzzyspark.core.cmeans.algorithms.cmeans import CMeans
from fuzzyspark.core.cmeans.algorithms.gaussian_mixture import start_mixture
from fuzzyspark.core.cmeans.fit import fit_all
from fuzzyspark.core.cmeans.fuzzifier import choose_m, collapse_bound
from fuzzyspark.core.cmeans.geometry.euclidean import Euclidean
from fuzzyspark.core.cmeans.geometry.shaped import Gaussian
from fuzzyspark.core.cmeans.init.search import search_size
from fuzzyspark.core.cmeans.loop import iterate
from fuzzyspark.core.cmeans.model import Clusters
from fuzzyspark.core.cmeans.rules import Fuzzy, Hard, Rule
from fuzzyspark.core.cmeans.workload import MAX_K

__all__ = [
    "MAX_K",
    "CMeans",
    "Clusters",
    "Euclidean",
    "Fuzzy",
    "Gaussian",
    "Hard",
    "Rule",
    "choose_m",
    "collapse_bound",
    "fit_all",
    "iterate",
    "search_size",
    "start_mixture",
]
