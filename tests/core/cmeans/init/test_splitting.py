import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from fuzzyspark.core.cmeans.algorithms.cmeans import CMeans
from fuzzyspark.core.cmeans.geometry.metric import Metric
from fuzzyspark.core.cmeans.init.split_sums import SplittingCenters
from fuzzyspark.core.cmeans.init.splitting import Splitting
from fuzzyspark.core.numerics.distances import unit_rows
from fuzzyspark.core.rows import Rows
from tests.support import fit, missed, topics


def test_rounds_find_the_longest_axis_and_its_two_groups():
    rng = np.random.default_rng(0)
    x = 0.1 * rng.normal(size=(1000, 30))
    x[:100, 0] += 5
    state = SplittingCenters(x.mean(axis=0)[None], unit_rows(rng.normal(size=(1, 30))), np.array([True]))
    for _ in range(2):
        splits = state.splits(state.sums(Rows.of(x)))
        state = SplittingCenters(splits.means, unit_rows(splits.axes), np.array([False]))
    assert splits.gains[0] == pytest.approx(np.linalg.eigvalsh(np.cov(x.T, ddof=0))[-1] * len(x), rel=1e-4)
    assert splits.bimodalities[0] > 0.95
    np.testing.assert_allclose(np.vstack(splits.halves(np.array([0]))), [x[100:].mean(0), x[:100].mean(0)], atol=0.05)


def test_2000_topics_of_unequal_size_are_found_from_a_sample_that_lacks_many():
    x, labels = topics(2000, 48, 60_000)
    result = fit(CMeans(k=2000, m=1, weighs_work=True), x, sample_size=5000)
    assert missed(result.model.centers, x, labels) <= 20
    assert result.converged and result.passes < 25


@pytest.mark.parametrize("seed", range(2))
def test_a_narrow_skewed_table_ends_as_well_as_the_best_of_ten(seed):
    x = np.random.default_rng(seed).lognormal(0, 0.6, (15_000, 3))
    assert fit(CMeans(k=100, m=1, seed=seed), x).cost < KMeans(100, n_init=10, random_state=0).fit(x).inertia_


@pytest.mark.parametrize("measure", ["euclidean", "cosine"])
def test_a_large_fit_reports_the_cost_and_sizes_of_the_truly_nearest_centers(measure):
    x = unit_rows(np.random.default_rng(0).normal(size=(9000, 130)))
    result = fit(CMeans(k=2100, m=1, metric=Metric(measure), weighs_work=True), x, sample_size=5000)
    d = cdist(result.model.centers, x, "cosine" if measure == "cosine" else "sqeuclidean")
    assert result.cost == pytest.approx(d.min(axis=0).sum(), rel=1e-9)
    np.testing.assert_array_equal(result.sizes, np.bincount(d.argmin(axis=0), minlength=2100))
    assert result.sizes.all() and not result.warnings


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e8), (1e-40, 0), (1e90, 0)])
def test_neither_units_nor_the_origin_matter(scale, offset):
    x, labels = topics(100, 80, 6000)
    x[labels < 50] += offset
    result = fit(CMeans(k=100, m=1, weighs_work=True), scale * x, sample_size=5000)
    assert missed(result.model.centers / scale, x, labels) == 0


@pytest.mark.parametrize("max_passes", [0, 1, 2, 4])
def test_too_few_passes_still_give_k_centers(max_passes):
    x = np.random.default_rng(0).normal(size=(8000, 4))
    result = fit(CMeans(k=2500, m=1, max_passes=max_passes), x, sample_size=5000)
    assert len(np.unique(result.model.centers, axis=0)) == 2500
    assert result.passes == max(1, max_passes)


def test_as_many_centers_as_distinct_rows():
    x = np.random.default_rng(0).permutation(np.argwhere(np.ones((7,) * 4)))[:2100]
    assert fit(CMeans(k=2100, m=1, weighs_work=True), np.repeat(x, 2, axis=0)).cost == 0


def test_weights_count_as_copies():
    x, _ = topics(30, 5, 2000)
    w = np.random.default_rng(0).integers(1, 50, len(x)) ** 2.0
    weighted, unweighted = (Splitting(90, np.random.default_rng(0)).on_sample(Rows.of(x, v)) for v in (w, None))
    assert w @ cdist(weighted, x, "sqeuclidean").min(axis=0) < 0.97 * w @ cdist(unweighted, x, "sqeuclidean").min(
        axis=0
    )


def test_a_tolerance_that_is_set_is_honoured():
    x = np.random.default_rng(0).normal(size=(12_000, 70)) * 0.8 ** np.arange(70)
    quick, exact = (
        fit(CMeans(k=80, m=1, **options), x, sample_size=4500) for options in ({"weighs_work": True}, {"tol": 0})
    )
    labels = cdist(exact.model.centers, x).argmin(axis=0)
    np.testing.assert_allclose(exact.model.centers, [x[labels == i].mean(axis=0) for i in range(80)], atol=1e-9)
    assert quick.passes < exact.passes and exact.cost < quick.cost < 1.02 * exact.cost


def test_going_on_from_earlier_centers_finds_a_new_group_and_moves_little_else():
    x, labels = topics(101, 80, 8000)
    earlier = fit(CMeans(k=101, m=1, weighs_work=True), x[labels < 100], sample_size=5000).model.centers
    later = fit(CMeans(k=101, m=1, centers=earlier, continues=True, weighs_work=True), x, sample_size=5000)
    assert missed(later.model.centers, x, labels) == 0
    assert (np.linalg.norm(later.model.centers - earlier, axis=1) > 1e-6).sum() <= 4
