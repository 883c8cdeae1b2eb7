"""Saves the fixtures that every later release must open: `python -m tests.saved.make FOLDER [--connect] [KIND ...]`.

Never run it over an existing folder. When the format changes, add a new one.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from pyspark.ml import Pipeline
from pyspark.sql import SparkSession

import fuzzyspark as fs

XY = {"featuresCols": ["x", "y"]}
KINDS = {
    "fcm": fs.FuzzyCMeans(k=3, scaling="standard", logCols=["y"], handleInvalid="impute", distanceCol="far", **XY),
    "noise": fs.FuzzyCMeans(k=3, noise=True, distanceMeasure="mahalanobis", **XY),
    "supervised": fs.FuzzyCMeans(k=3, supervisionCol="known", distanceMeasure="manhattan", **XY),
    "top": fs.FuzzyCMeans(k=3, topN=2, **XY),
    "cosine": fs.FuzzyCMeans(k=3, distanceMeasure="cosine", **XY),
    "dice": fs.FuzzyCMeans(k=3, distanceMeasure="dice", **XY),
    "kmeans": fs.KMeans(k=3, categoricalCols=["kind"], **XY),
    "auto-kmeans": fs.AutoKMeans(**XY),
    "entropy": fs.EntropyCMeans(k=3, learnSizes=True, **XY),
    "gk": fs.GustafsonKessel(k=3, **XY),
    "pcm": fs.PossibilisticCMeans(k=3, **XY),
    "pfcm": fs.PossibilisticFuzzyCMeans(k=3, **XY),
    "gmm": fs.GaussianMixture(k=3, **XY),
    "hierarchical": fs.HierarchicalClustering(k=3, **XY),
    "dbscan": fs.DBSCAN(eps=1.5, minSamples=3, numBoxes=2, **XY),
    "ensemble": fs.ClusterEnsemble(k=3, numMembers=4, **XY),
    "mixed-ensemble": fs.ClusterEnsemble(k=3, numMembers=4, base=["gmm", "hierarchical"], consensus="mcla", **XY),
    "given-ensemble": fs.ClusterEnsemble(k=3, memberCols=["kind", "known"]),
    "constants": fs.GaussianMixture(k=3, featuresCols=["x", "y", "third"]),
    "places": fs.FuzzyCMeans(k=3, distanceMeasure="haversine", **XY),
    "automatic": fs.KMeans(
        k=3, featuresCols=["x", "day", "kind", "share"], categoricalCols="auto", scaling="auto", missingValues=[-9999]
    ),
    "selector": fs.KSelector(estimator=fs.KMeans(**XY), kValues=[2, 3, 4]),
    "pipeline": Pipeline(stages=[fs.FuzzyCMeans(k=3, m=1.5, **XY)]),
}


def rows():
    """Three groups of 12, 10 and 8 rows, by a formula that no library's release can change."""
    i, group = np.arange(30), np.repeat([0, 1, 2], [12, 10, 8])
    x, y = np.array([[2, 12, 12], [12, 2, 12]])[:, group] + np.round([np.sin(7 * i), np.cos(3 * i)], 2)
    known = [g if at % 5 == 0 else None for at, g in enumerate(group.tolist())]
    return pd.DataFrame({"x": x, "y": y, "kind": np.array(list("abc"))[group], "known": pd.Series(known, dtype=object)})


def table(spark):
    df = spark.createDataFrame(rows().to_numpy().tolist(), "x double, y double, kind string, known int").coalesce(1)
    return df.selectExpr(
        "*",
        "if(x > 2, 0.3D, 0.1D + 0.2D) third",
        "date_add(date'2027-01-04', int(y)) day",
        "exp(x) * exp(y) / 1e13 share",
    )


def outputs(model, df):
    """What the model adds to some of the rows."""
    return [row.asDict() for row in model.transform(df).orderBy("x", "y").drop(*df.columns).collect()[::6]]


def tidy(folder):
    for file in [*folder.rglob("*.crc"), *folder.glob("*/*/**/_SUCCESS")]:
        file.unlink()


if __name__ == "__main__":
    folder, builder = Path(sys.argv[1]).resolve(), SparkSession.builder
    spark = (builder.remote if "--connect" in sys.argv else builder.master)("local[2]").getOrCreate()
    folder.mkdir()
    expected = {}
    for kind in [word for word in sys.argv[2:] if word != "--connect"] or KINDS:
        model = KINDS[kind].fit(table(spark))
        model.save(str(folder / kind))
        summary = vars(model.summary) if hasattr(model, "summary") else None
        expected[kind] = {"outputs": outputs(model, table(spark)), "summary": summary}
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
    tidy(folder)
