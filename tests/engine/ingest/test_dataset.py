import numpy as np
import pytest

from fuzzyspark import ClusterEnsemble, FuzzyCMeans, GaussianMixture, InputError, KMeans
from tests.support import IRIS, IRIS_START, frame, names


@pytest.mark.parametrize("sample_size", [None, 40])
def test_iris_reference_costs(spark, sample_size):
    params = {"featuresCols": names(IRIS), "initialCenters": IRIS_START, "sampleSize": sample_size}
    soft = FuzzyCMeans(m=2, **params).fit(frame(spark, IRIS))
    assert soft.summary.trainingCost == pytest.approx(60.505711, abs=1e-6)
    assert soft.summary.clusterSizes == [50, 60, 40]
    assert (soft.summary.numPasses > 1) == bool(sample_size)

    hard = KMeans(**params).fit(frame(spark, IRIS))
    local_optima = [78.851441, 78.855666] if sample_size else [78.851441]
    assert round(hard.summary.trainingCost, 6) in local_optima


@pytest.mark.parametrize("sample_size", [None, 3])
def test_offsets_and_tiny_units(spark, sample_size):
    shifted = frame(spark, 1.7e9 + np.array([0, 1, 2, 7, 8, 9]))
    model = KMeans(featuresCols=["x0"], sampleSize=sample_size).fit(shifted)
    assert np.ravel(model.clusterCenters()).tolist() == [1.7e9 + 1, 1.7e9 + 8]
    assert model.summary.trainingCost == pytest.approx(4)
    tiny = np.c_[[0, 1, 10, 11]] * 1e-20
    model = FuzzyCMeans(m=2, featuresCols=["x0"], sampleSize=sample_size).fit(frame(spark, tiny))
    np.testing.assert_allclose(np.ravel(model.clusterCenters()) * 1e20, [0.499811, 10.500189], atol=1e-4)
    assert (model.predictMembership(tiny) ** 2).sum() / 4 == pytest.approx(0.994988, abs=1e-6)


def test_ids_do_not_depend_on_seed_order_or_partitions(spark):
    for seed in range(4):
        x = np.random.default_rng(seed).permutation([0, 1, 10, 11, 30, 31])
        df = frame(spark, x).repartition(4 if seed % 2 else 1)
        model = FuzzyCMeans(k=3, featuresCols=["x0"], seed=seed).fit(df)
        assert model.predict(np.c_[[0, 10, 30]]).tolist() == [0, 1, 2]


def test_sums_beyond_the_limit_are_refused_before_any_pass(spark):
    wide = spark.range(1).selectExpr("array_repeat(cast(raise_error('read') as double), 2000) features")
    wide = wide.withMetadata("features", {"ml_attr": {"num_attrs": 2000}})
    with pytest.raises(InputError, match=r"92 MB, and the limit is 64 MB.*'diag'"):
        GaussianMixture(k=3).fit(wide)
    with pytest.raises(InputError, match=r"these 5 models .* limit is 256 MB"):
        estimator = GaussianMixture()
        estimator.fit(wide, [{estimator.tol: 0.1**j} for j in range(5)])
    for members in ({"base": "gmm"}, {"featureFraction": 0.5}):
        with pytest.raises(InputError, match="projectionDim"):
            ClusterEnsemble(**members).fit(wide)
    with pytest.raises(InputError, match="limit is 800 MB"):
        KMeans(k=60_000).fit(wide)
