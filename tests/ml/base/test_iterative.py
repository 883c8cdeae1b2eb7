from types import SimpleNamespace

import numpy as np
import pytest
import skfuzzy
from scipy.spatial.distance import cdist
from sklearn import cluster

from fuzzyspark import FuzzyCMeans, GaussianMixture, KMeans
from tests.support import saved


@pytest.mark.parametrize(
    ("estimator", "weighs_work"),
    [(KMeans(), True), (FuzzyCMeans(), True), (KMeans(tol=1e-4), False), (GaussianMixture(), False)],
)
def test_only_plain_c_means_stops_sooner_and_only_by_default(estimator, weighs_work):
    data = SimpleNamespace(encoding=SimpleNamespace(levels=[], features=SimpleNamespace(names=[])), variance=np.ones(2))
    assert estimator._algorithm_for(data).weighs_work == weighs_work


def test_many_clusters_on_a_large_table_end_where_others_would(spark, tmp_path):
    """This size takes every short cut: the larger tolerance, boundary rows, float32 steps and a simple m."""
    x = np.random.default_rng(0).lognormal(0, 0.5, (100_000, 3))
    df = spark.read.parquet(str(saved(tmp_path / "x.parquet", x)))

    hard = KMeans(k=20, featuresCols=df.columns).fit(df)
    cost = cdist(hard.clusterCenters(), x, "sqeuclidean").min(axis=0).sum()
    assert hard.summary.trainingCost == pytest.approx(cost, rel=1e-9)
    assert cost < 1.005 * cluster.KMeans(20, n_init=10, random_state=0).fit(x).inertia_

    soft = FuzzyCMeans(k=20, featuresCols=df.columns).fit(df)
    memberships = soft.predictMembership(x).T
    *_, costs, _, _ = skfuzzy.cmeans(x.T, 20, soft.summary.m, error=0, maxiter=21, init=memberships)
    assert costs[-1] <= soft.summary.trainingCost < 1.005 * costs[-1]
