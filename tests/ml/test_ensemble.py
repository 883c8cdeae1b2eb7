import sys

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn import cluster, metrics

from fuzzyspark import ClusterEnsemble, ClusteringModel, InputError
from tests.support import IRIS, SPECIES, accuracy, blobs, column, frame, labelled, names


def test_an_ensemble_fits_saves_scores_and_is_judged(spark, tmp_path):
    df = frame(spark, IRIS)
    model = ClusterEnsemble(k=3, featuresCols=names(IRIS), base=["kmeans", "fcm", "gmm"], sampleSize=100).fit(df)
    model.save(str(tmp_path))
    loaded = ClusteringModel.load(str(tmp_path))
    found = column(loaded.transform(df), "prediction")
    assert accuracy(SPECIES, found) > 0.8 and np.bincount(found).tolist() == model.summary.clusterSizes
    np.testing.assert_allclose(column(loaded.transform(df), "membership"), model.predictMembership(IRIS))
    assert loaded.baseClusters.equals(model.baseClusters)
    assert loaded.evaluate(df)["calinskiHarabasz"] == pytest.approx(metrics.calinski_harabasz_score(IRIS, found))


def test_drawn_anchors_give_the_means_and_sizes_of_the_labelled_rows_in_two_passes(spark):
    x, classes = blobs(7 * np.eye(3, 6), 300)
    df = frame(spark, x).repartition(3)
    model = ClusterEnsemble(k=3, featuresCols=names(x), maxSignatures=20, sampleSize=200).fit(df)
    found = model.predict(x)
    assert (model.summary.exact, model.summary.numPasses) == (False, 2)
    assert accuracy(classes, found) > 0.99 and np.bincount(found).tolist() == model.summary.clusterSizes
    np.testing.assert_allclose(model.clusterCenters(), [x[found == i].mean(axis=0) for i in range(3)], atol=1e-10)


def test_small_members_and_single_linkage_follow_the_half_rings(spark):
    x, classes = labelled("jain")
    estimator = ClusterEnsemble(k=2, featuresCols=names(x), memberKRange=[10, 20], linkage="single")
    models = estimator.fit(frame(spark, x), [{estimator.seed: seed} for seed in range(5)])
    assert np.mean([accuracy(classes, model.predict(x)) for model in models]) >= 0.95


def test_label_columns_as_members(spark):
    members = np.array(
        [cluster.KMeans(3 + i % 4, init="random", random_state=i, n_init=1).fit_predict(IRIS) for i in range(8)]
    ).T
    df = spark.createDataFrame([*members.tolist(), [None] * 4 + [-1] * 4], [f"m{i}" for i in range(8)])
    model = ClusterEnsemble(k=3, memberCols=df.columns, consensus="eac", sampleSize=50).fit(df)
    *rows, last = model.transform(df).collect()
    naive = hierarchy.cut_tree(hierarchy.linkage(pdist(members, "hamming"), "average"), 3)[:, 0]
    assert metrics.adjusted_rand_score(naive, [row.prediction for row in rows]) == 1
    assert (last.prediction, last.membership) == (-1, None)


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"consensus": "cspa"}, "graph extra"),
        ({"threshold": 0.5, "topFraction": 0.5}, "topFraction does not apply"),
        ({"consensus": "mcla", "linkage": "single"}, "linkage does not apply"),
        ({"consensus": "mcla", "memberKRange": [2, 5]}, "Set k"),
        ({"k": 500}, "limit is 4,096"),
    ],
)
def test_refusals_come_before_any_pass(spark, monkeypatch, params, words):
    monkeypatch.setitem(sys.modules, "pymetis", None)
    unreadable = spark.range(3).selectExpr("cast(raise_error('read') as double) as x")
    with pytest.raises(InputError, match=words):
        ClusterEnsemble(featuresCols=["x"], **params).fit(unreadable)
