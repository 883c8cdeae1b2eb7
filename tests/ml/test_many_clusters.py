import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn import metrics

import fuzzyspark as fs
from fuzzyspark.core.errors import InputError
from fuzzyspark.engine.ingest.unencoded import UnencodedTable
from tests.support import IRIS, column, frame, names, topics

K = 2100
X = topics(K, 12, 12_000)[0].astype(np.float32) + np.float32(1000)


@pytest.fixture(scope="module")
def embeddings(spark, tmp_path_factory):
    path = tmp_path_factory.mktemp("many") / "x.parquet"
    pd.DataFrame({"features": list(X)}).to_parquet(path)
    return spark.read.parquet(str(path))


@pytest.fixture(scope="module")
def model(embeddings):
    return fs.FuzzyCMeans(k=K, sampleSize=5000, maxIter=6).fit(embeddings)


@pytest.mark.quick
def test_beyond_2000_clusters_a_row_has_its_8_truly_nearest(embeddings, model):
    scored = model.transform(embeddings)
    assert scored.dtypes[1:] == [
        ("prediction", "int"),
        ("topClusters", "array<int>"),
        ("topMemberships", "array<double>"),
    ]
    d = cdist(X, model.clusterCenters(), "sqeuclidean")
    nearest = d.argsort(axis=1)[:, :8]
    np.testing.assert_array_equal(column(scored, "topClusters"), nearest)
    assert model.summary.clusterSizes == np.bincount(nearest[:, 0], minlength=K).tolist()

    ids, memberships = model.predictTop(X[:5])
    np.testing.assert_array_equal(ids, nearest[:5])
    all_memberships = model.predictMembership(X[:5])
    np.testing.assert_array_equal(np.take_along_axis(all_memberships, ids, axis=1), memberships)
    assert (np.count_nonzero(all_memberships, axis=1) == 8).all()


def test_both_readers_give_one_model_from_float32(embeddings):
    estimator = fs.KMeans(k=K, sampleSize=5000, maxIter=3)
    native, sparks = (estimator.setNativeRead(mode).fit(embeddings) for mode in ("auto", "never"))
    assert (native.summary.reader, sparks.summary.reader) == ("native", "spark")
    for model in (native, sparks):
        cost = cdist(X, model.clusterCenters(), "sqeuclidean").min(axis=1).sum()
        assert model.summary.trainingCost == pytest.approx(cost, rel=1e-9)
    assert native.summary.trainingCost == pytest.approx(sparks.summary.trainingCost, rel=1e-3)


def test_costly_indices_are_left_out_until_they_are_named(embeddings, model):
    labels = model.predict(X)
    usual = model.evaluate(embeddings)
    assert "xieBeni" in usual and not usual.keys() & {"pbmf", "tsekouras", "squaredSilhouette", "daviesBouldin"}
    x = X.astype(float) - 1000
    assert usual["calinskiHarabasz"] == pytest.approx(metrics.calinski_harabasz_score(x, labels))
    named = model.evaluate(embeddings, ["daviesBouldin"])
    assert named["daviesBouldin"] == pytest.approx(metrics.davies_bouldin_score(x, labels))
    with pytest.raises(InputError, match=r"zahid.*at most 2,000"):
        model.evaluate(embeddings, ["zahid"])


def test_a_refit_keeps_nearly_every_id(embeddings, model):
    refitted = fs.FuzzyCMeans(sampleSize=5000, maxIter=4).refit(embeddings.sample(0.9, seed=0), model)
    assert (refitted.driftFromPrevious.status == "kept").sum() > 0.97 * K
    assert np.mean(refitted.predict(X) == model.predict(X)) > 0.97
    np.testing.assert_array_equal(refitted.predictTop(X)[0][:, 0], refitted.predict(X))
    assert refitted.getInitialCenters() is None


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"noise": True}, "noise=True, k must be at most 2,000"),
        ({"distanceMeasure": "manhattan"}, "manhattan.*at most 2,000"),
        ({"initMode": "k-means++"}, "initMode.*at most 2,000"),
        ({"membershipCol": "u"}, "membershipCol does not apply.*topMemberships"),
        ({"topN": 101}, "topN must be at most 100"),
    ],
)
def test_what_needs_every_cluster_is_refused_by_name(embeddings, params, message):
    with pytest.raises(InputError, match=message):
        fs.FuzzyCMeans(k=K, **params).fit(embeddings)


def test_other_algorithms_keep_their_limit():
    with pytest.raises(InputError, match="at most 100,000"):
        fs.KMeans(k=100_001)
    with pytest.raises(InputError, match="at most 2,000"):
        fs.GustafsonKessel(k=2001)


def test_m_and_top_n_can_be_set_for_scoring_and_are_saved(spark, tmp_path):
    df = frame(spark, IRIS)
    model = fs.FuzzyCMeans(k=4, m=2, featuresCols=names(IRIS)).fit(df)
    assert model.transform(df).columns[4:] == ["prediction", "membership"]
    d = cdist(IRIS, model.clusterCenters(), "sqeuclidean")

    model.setM(1.5).setTopN(2).save(str(tmp_path / "model"))
    loaded = fs.FuzzyCMeansModel.load(str(tmp_path / "model"))
    u = np.sort(d, axis=1)[:, :2] ** -2
    np.testing.assert_allclose(column(loaded.transform(df), "topMemberships"), u / u.sum(axis=1, keepdims=True))
    assert loaded.summary.m == 2
    assert "membership" in loaded.setMembershipCol("membership").transform(df).columns

    loaded.setParams(m=None, topN=None)
    np.testing.assert_allclose(loaded.predictMembership(IRIS), 1 / d / (1 / d).sum(axis=1, keepdims=True))


def test_an_invalid_row_has_no_top_clusters(spark):
    df = frame(spark, [0, 1, 10, 11, 20, np.nan])
    model = fs.FuzzyCMeans(k=3, topN=2, handleInvalid="keep", featuresCols=["x0"]).fit(df)
    rows = model.transform(df).collect()
    assert (rows[0].topClusters, rows[-1].topClusters, rows[-1].topMemberships) == ([0, 1], None, None)


def test_rows_that_are_all_invalid_are_scored_too(model):
    ids, memberships = model.copy().setHandleInvalid("keep").predictTop(np.full((2, 12), np.nan))
    assert ids.shape == (2, 8) and np.isnan(ids).all() and np.isnan(memberships).all()


def test_an_evaluator_judges_a_table_by_the_m_that_it_was_scored_with(spark):
    df = frame(spark, IRIS)
    model = fs.FuzzyCMeans(k=3, m=2, featuresCols=names(IRIS)).fit(df)
    scored = [model.copy().setM(m).transform(df) for m in (1.2, 3)]
    for table in scored:
        coefficient = (column(table, "membership") ** 2).sum(axis=1).mean()
        assert fs.ValidityEvaluator(metricName="partitionCoefficient").evaluate(table) == pytest.approx(coefficient)


def test_repeated_rows_cost_no_pass_for_distinct_ones(embeddings, monkeypatch):
    monkeypatch.setattr(UnencodedTable, "_fetch_distinct_rows", lambda self: pytest.fail("it took the pass"))
    model = fs.KMeans(k=3000, sampleSize=6000, maxIter=3).fit(embeddings.union(embeddings))
    assert len(np.unique(model.clusterCenters(), axis=0)) == 3000


def test_fits_that_start_in_other_ways_still_share_an_ingest():
    assert fs.KMeans()._input_spec() == fs.KMeans(initMode="k-means++")._input_spec()
