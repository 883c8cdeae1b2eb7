"""What every estimator owes to `pyspark.ml`."""

import gc
import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from pyspark.ml import Estimator, Pipeline
from pyspark.ml.feature import SQLTransformer
from pyspark.ml.tuning import CrossValidator
from pyspark.sql.utils import is_remote

import fuzzyspark as fs
from tests.support import blobs, frame, in_new_process

X, LABELS = blobs([[0, 0], [20, 0], [0, 20]], [120, 90, 60])
WEIGHTS = 1 + np.arange(len(X)) % 3
NAMES = [name for name in fs.__all__ if issubclass(getattr(fs, name), Estimator)]
OWN = {"DBSCAN": {"eps": 4}, "AutoKMeans": {}, "ClusterEnsemble": {"k": 3, "numMembers": 6}}
QUICK = ("FuzzyCMeans", "DBSCAN")


def make(name, **params):
    params = {"featuresCols": ["x0", "x1"], "sampleSize": 200} | params
    if name == "KSelector":
        return fs.KSelector(estimator=fs.KMeans(**params), kValues=[2, 3, 4])
    return getattr(fs, name)(**OWN.get(name, {"k": 3}) | params)


def inner(model):
    return getattr(model, "bestModel", model)


def predictions(scored):
    return [row.prediction for row in sorted(scored.select("id", "prediction").collect())]


@pytest.fixture(scope="module", params=[pytest.param(n, marks=[pytest.mark.quick] * (n in QUICK)) for n in NAMES])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def table(spark):
    return frame(spark, X, id=range(len(X)), label=LABELS, w=WEIGHTS)


@pytest.fixture(scope="module")
def pipelines(table):
    """Each estimator's fitted pipeline, made when first asked for."""
    first = SQLTransformer(statement="SELECT *, x0 + 1 AS shifted FROM __THIS__")
    return cache(lambda name: Pipeline(stages=[first, make(name, featuresCols=["shifted", "x1"])]).fit(table))


def test_params_and_copies(name):
    estimator = make(name)
    for param in estimator.params:
        title = param.name[0].upper() + param.name[1:]
        value = getattr(estimator, f"get{title}")()
        assert param.doc in estimator.explainParams() and param.parent == estimator.uid
        assert getattr(estimator.copy(), f"set{title}")(value).extractParamMap().get(param) == value
    param, value = (estimator.kValues, [5]) if name == "KSelector" else (estimator.seed, 7)
    assert estimator.copy({param: value}).getOrDefault(param) == value != estimator.getOrDefault(param)


def test_a_pipeline_finds_the_groups(name, pipelines, table):
    assert predictions(pipelines(name).transform(table)) == LABELS.tolist()


def test_cross_validation_in_threads(name, table):
    estimator = make(name, sampleSize=None)
    if name == "KSelector":
        grid = [{estimator.kValues: [2]}, {estimator.kValues: [3, 4]}]
    else:  # the first can tell only two groups apart
        grid = [{estimator.featuresCols: ["x1"]}, {estimator.featuresCols: ["x0", "x1"]}]
    tuning = {"estimatorParamMaps": grid, "evaluator": fs.AgreementEvaluator(), "numFolds": 2, "parallelism": 2}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fs.ClusteringWarning)
        found = CrossValidator(estimator=estimator, seed=1, **tuning).fit(table)
    assert found.avgMetrics[0] < 0.9 < found.avgMetrics[1]


def test_weights_invalid_rows_and_empty_partitions(spark, name):
    """Weighted rows among bad ones, in mostly empty partitions, give what their copies give in a plain table."""
    x, w = np.r_[X, [[np.nan, 0], [np.inf, 0]]], np.r_[WEIGHTS, 1, 1]
    awkward = frame(spark, x, 1, id=range(len(x)), w=w)
    awkward = awkward.where("id < -1 * rand()").union(awkward).union(awkward.where("id < -2 * rand()"))
    with pytest.raises(fs.InputError, match="'x0' is null or NaN"):
        make(name).fit(awkward)
    model = make(name, weightCol="w", handleInvalid="keep").fit(awkward)
    copies = inner(make(name, sampleSize=None).fit(frame(spark, np.repeat(X, WEIGHTS, axis=0), 1)))
    assert inner(model).summary.clusterSizes == copies.summary.clusterSizes == np.bincount(LABELS, WEIGHTS).tolist()
    np.testing.assert_allclose(inner(model).clusterCenters(), copies.clusterCenters(), atol=0.01)
    assert predictions(model.transform(awkward)) == [*LABELS, None, None]


@pytest.fixture(scope="module")
def stream(spark, table, tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("stream") / "rows")
    table.coalesce(1).write.parquet(folder)
    return spark.readStream.schema(table.schema).parquet(folder).selectExpr("*", "x0 + 1 AS shifted")


def test_a_stream_is_transformed(spark, name, pipelines, stream, tmp_path):
    model = pipelines(name).stages[-1]
    if name == "DBSCAN":
        with pytest.raises(fs.InputError, match="foreachBatch"):
            model.transform(stream)
        return
    writer = model.transform(stream).writeStream.format("memory").queryName(name).trigger(availableNow=True)
    writer.option("checkpointLocation", str(tmp_path)).start().awaitTermination()
    assert predictions(spark.table(name)) == LABELS.tolist()


def test_the_callers_cache_and_settings_are_left_alone(spark, name, table):
    def state():
        gc.collect()  # DBSCAN's core points stay cached for as long as its model lives
        cached = None if is_remote() else spark.sparkContext._jsc.getPersistentRDDs().size()
        return cached, spark.conf.get("spark.sql.shuffle.partitions"), spark.sql("set").collect()

    df = table.where("id >= 0").cache()
    df.count()
    before = state()
    make(name).fit(df)
    assert state() == before and df.storageLevel.useMemory
    df.unpersist()


def test_everything_saved_opens_in_a_new_process(pipelines, tmp_path):
    stages = {f"estimators/{n}": make(n) for n in NAMES} | {f"models/{n}": pipelines(n).stages[-1] for n in NAMES}
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda place: stages[place].save(str(tmp_path / place)), stages))
    found = in_new_process(f"""
import json, fuzzyspark as fs
from tests.ml.test_conformance import NAMES, X, predictions
from tests.support import frame, new_session
df = frame(new_session(), X, 1, id=range(len(X)), shifted=X[:, 0] + 1)
estimators = [getattr(fs, name).load("{tmp_path}/estimators/" + name) for name in NAMES]
models = [getattr(fs, name + "Model").load("{tmp_path}/models/" + name) for name in NAMES]
print(json.dumps([[e.explainParams() for e in estimators], [predictions(m.transform(df)) for m in models]]))
""")
    without_ids = [
        re.sub(r"_[0-9a-f]{12}", "", text) for text in (*found[0], *(make(n).explainParams() for n in NAMES))
    ]
    assert without_ids[: len(NAMES)] == without_ids[len(NAMES) :]
    assert found[1] == [LABELS.tolist()] * len(NAMES)
