"""A row that belongs to its nearest few clusters alone."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from fuzzyspark.core.cmeans.algorithms.cmeans import CMeans
from fuzzyspark.core.cmeans.geometry.cosine import Cosine
from fuzzyspark.core.cmeans.geometry.euclidean import Euclidean
from fuzzyspark.core.cmeans.geometry.metric import Metric
from fuzzyspark.core.cmeans.model import Clusters
from fuzzyspark.core.cmeans.rules import Fuzzy, Hard
from fuzzyspark.core.numerics.distances import unit_rows
from fuzzyspark.core.rows import ArraySource, Rows
from fuzzyspark.core.validity.choice import choose_indices
from fuzzyspark.core.validity.evaluate import evaluate_models
from tests.support import IRIS, fit, missed, topics


def naive_memberships(d, m, top):
    """(k, n), by the formula."""
    u = np.where(d <= np.sort(d, axis=0)[top - 1], d ** (-1 / (m - 1)), 0)
    return u / u.sum(axis=0)


def continuum(n, p=100):
    return unit_rows(np.random.default_rng(0).normal(size=(n, p)) * 0.95 ** np.arange(p))


@pytest.mark.parametrize(("k", "top"), [(6, 1), (6, 3), (200, 1), (200, 8), (200, 60)])
@pytest.mark.parametrize("geometry", [Euclidean, Cosine])
def test_a_step_and_the_outputs_follow_the_formula(geometry, k, top):
    x = continuum(k + 700)
    centers, rows = x[:k], Rows.of(x[k:], np.random.default_rng(0).uniform(1, 3, 700))
    centers = 1.1 * centers  # as after momentum
    model = Clusters(geometry(centers), Fuzzy(1.3, top=top))
    d = cdist(centers, rows.x, "cosine" if geometry is Cosine else "sqeuclidean")
    u = naive_memberships(d, 1.3, top)
    q = u**1.3 * rows.w

    sums = model.sums(rows)
    assert sums.cost == pytest.approx((q * d).sum(), rel=1e-12)
    has_rows = q.any(axis=1)
    means = q[has_rows] @ rows.x / q[has_rows].sum(axis=1, keepdims=True)
    np.testing.assert_allclose(
        model.update(sums).centers[has_rows], unit_rows(means) if geometry is Cosine else means, atol=1e-12
    )

    outputs = model.outputs(rows, ["membership", "topClusters", "topMemberships"])
    np.testing.assert_allclose(outputs["membership"], u.T, rtol=1e-9)
    np.testing.assert_array_equal(outputs["topClusters"], d.argsort(axis=0)[:top].T)
    np.testing.assert_allclose(outputs["topMemberships"], -np.sort(-u, axis=0)[:top].T, rtol=1e-9)
    np.testing.assert_array_equal(outputs["prediction"], d.argmin(axis=0))


@pytest.mark.parametrize(("x", "k", "sample_size"), [(IRIS, 3, None), (continuum(9000), 70, 5000)])
def test_with_all_k_it_is_the_plain_fit(x, k, sample_size):
    plain, top = (fit(CMeans(k=k, top=top, weighs_work=True), x, sample_size=sample_size) for top in (None, k))
    np.testing.assert_array_equal(top.model.centers, plain.model.centers)
    assert (top.cost, top.values) == (plain.cost, plain.values)


@pytest.mark.parametrize("options", [{}, {"metric": Metric("cosine")}, {"metric": Metric("dice")}, {"noise": True}])
def test_the_objective_never_rises(options):
    x = unit_rows(np.abs(continuum(1500, 40)))
    model = fit(CMeans(k=70, m=1.3, top=4, centers=x[:70], max_passes=0, **options), x).model
    costs = []
    for _ in range(15):
        sums = model.sums(Rows.of(x))
        costs.append(sums.cost)
        model = model.update(sums)
    assert all(after < before for before, after in pairwise(costs))


def test_the_chosen_m_leaves_memberships_soft_and_centers_apart():
    x = continuum(12_000)
    hard = fit(CMeans(k=100, m=1, weighs_work=True), x, sample_size=5000)
    m = fit(CMeans(k=100, top=8, weighs_work=True), x, sample_size=5000).values["m"]
    soft = fit(CMeans(k=100, m=m, top=8, max_passes=25), x, sample_size=5000)
    assert 0.7 < soft.model.outputs(Rows.of(x), ["confidence"])["confidence"].mean() < 0.9
    assert pdist(soft.model.centers).min() > 0.5 * pdist(hard.model.centers).min()


def test_large_topics_do_not_swallow_small_ones():
    x, labels = topics(200, 80, 20_000)
    assert missed(fit(CMeans(k=200, top=8, tol=1e-4), x, sample_size=5000).model.centers, x, labels) == 0


@pytest.mark.parametrize("rule", [Hard(), Fuzzy(1.2, top=1), Fuzzy(1.2, top=8)])
@pytest.mark.parametrize("geometry", [Euclidean, Cosine])
def test_indices_from_the_nearest_clusters_equal_those_from_all(geometry, rule):
    x = continuum(3000)
    model = Clusters(geometry(unit_rows(x[:200] + x[200:400])), rule)
    aggregate = ArraySource(Rows.of(x), Rows.of(x)).aggregate
    names = choose_indices(None, 200, 100, rule.hard, has_covariances=False, has_cwb_alpha=False)
    names.remove("squaredSilhouette")
    (from_nearest,) = evaluate_models([model], names, aggregate)
    (from_all,) = evaluate_models([model], [*names, "squaredSilhouette", "cwb"], aggregate, alpha=1.0)
    assert model.searches
    assert from_nearest == pytest.approx({name: from_all[name] for name in names}, rel=1e-9)
