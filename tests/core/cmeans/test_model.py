"""Every geometry with every rule."""

from dataclasses import replace

import numpy as np
import pytest

from fuzzyspark.core.cmeans.algorithms.cmeans import CMeans
from fuzzyspark.core.cmeans.algorithms.gaussian_mixture import Mixture
from fuzzyspark.core.cmeans.algorithms.gustafson_kessel import ShapedCMeans
from fuzzyspark.core.cmeans.geometry.metric import Metric
from fuzzyspark.core.cmeans.rules import Entropy, Fuzzy, Hard, Possibilistic, PossibilisticFuzzy, Supervised
from fuzzyspark.core.numerics.distances import unit_rows
from fuzzyspark.core.rows import Rows
from tests.core.cmeans.helpers import NAIVE_DISTANCES, metric
from tests.support import blobs, fit, source

RULES = {
    "hard": Hard(),
    "power": Fuzzy(1.7),
    "noise": Fuzzy(2, noise=3.0),
    "supervised": Supervised(2, 4.0, noise=5.0),
    "entropy": Entropy(0.5),
    "sizes": Entropy(0.5, np.full(3, 0.25), 0.25, noise=3.0),
    "possibilistic": Possibilistic(1.5, np.array([0.5, 1, 2])),
    "both": PossibilisticFuzzy(2, np.array([0.5, 1, 2]), 1, 2),
}


GEOMETRIES = {
    **{name: CMeans(k=3, m=2, metric=metric(name)) for name in ("euclidean", "mahalanobis", *NAIVE_DISTANCES)},
    "mixed": CMeans(k=3, m=2, metric=Metric(edges=(3, 6))),
    **{f"gk {kind}": ShapedCMeans(k=3, m=2, covariance=kind) for kind in ("full", "diag")},
    **{f"gaussian {kind}": Mixture(k=3, covariance=kind) for kind in ("full", "tied", "diag", "tied_spherical")},
}
# A Gaussian's dissimilarity can be negative, which only the entropy rule allows.
PAIRS = [
    (geometry, rule)
    for geometry in GEOMETRIES
    for rule in RULES
    if "gaussian" not in geometry or rule in ("entropy", "sizes")
]


def random_rows(geometry, seed):
    """Features that suit the geometry, weights, and labels on a fifth of the rows."""
    rng = np.random.default_rng(seed)
    x = np.abs(blobs(rng.random((3, 3)) * 4, 40, seed)[0])
    if geometry == "cosine":
        x = unit_rows(x)
    elif geometry == "mixed":
        x = np.c_[x, np.eye(3)[rng.integers(3, size=120)]]
    targets = rng.dirichlet([1] * 4, 120)[:, :3]
    is_labelled = rng.random((120, 1)) < 0.2
    labels = np.where(is_labelled, np.c_[targets, np.ones(120)], 0.0)
    return x, rng.integers(1, 4, 120).astype(float), labels


def initial_model(geometry, rule, table):
    algorithm = replace(GEOMETRIES[geometry], max_passes=0)
    context = algorithm.context(table, algorithm.metric.space(table, 3, 0))
    model = algorithm.model_at(table.sample.x[[5, 50, 100]], context)
    if isinstance(algorithm, ShapedCMeans):
        model = algorithm.placeholder(model, context)
    return replace(model, rule=RULES[rule])


@pytest.mark.parametrize(("geometry", "rule"), PAIRS)
def test_the_objective_never_rises(geometry, rule):
    for seed in range(2):
        x, w, labels = random_rows(geometry, seed)
        table = source(x, w, labels=labels)
        model = initial_model(geometry, rule, table)
        costs = []
        for _ in range(8):
            sums = model.sums(table.sample)
            costs.append(sums.cost)
            model = model.update(sums)
        assert (np.diff(costs) <= 1e-7 * np.abs(costs[1:])).all()
        assert costs[-1] < costs[0]


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_sums_with_weights_equal_those_of_repeated_rows(geometry):
    x, w, _ = random_rows(geometry, 0)
    result = fit(GEOMETRIES[geometry], x, w=w, sample_size=80)
    assignment = result.model.assign(Rows.of(np.repeat(x, w.astype(int), axis=0))).assignment
    assert result.cost == pytest.approx(assignment.loss.sum())
