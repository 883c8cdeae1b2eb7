"""What users would run in our place. Each fit returns its centers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import skfuzzy
from pyspark.ml import clustering as mllib
from pyspark.ml.evaluation import ClusteringEvaluator
from pyspark.ml.functions import vector_to_array
from sklearn import cluster

from benchmarks.harness import drain
from benchmarks.tables import Table


def mllib_default(data: Table) -> Any:
    return mllib.KMeans(k=data.shape.k, seed=data.seed).fit(data.vectors).clusterCenters()


def mllib_tuned(data: Table) -> Any:
    """Its vectors cached, which spares it a second read for its summary, and its solver on blocks of rows."""
    vectors = data.vectors.select("features").cache()
    try:
        return mllib.KMeans(k=data.shape.k, seed=data.seed, solver="block").fit(vectors).clusterCenters()
    finally:
        vectors.unpersist()


def mllib_script(data: Table, output: str) -> None:
    """Parquet to Parquet: fit, score the silhouette, write the predictions."""
    vectors = data.vectors
    scored = mllib.KMeans(k=data.shape.k, seed=data.seed).fit(vectors).transform(vectors)
    ClusteringEvaluator().evaluate(scored)
    scored.select(*data.df.columns, "prediction").write.mode("overwrite").parquet(output)


def scikit_learn(data: Table) -> Any:
    return cluster.KMeans(data.shape.k, random_state=data.seed).fit(data.array()).cluster_centers_


def faiss_default(x: np.ndarray, k: int) -> Any:
    """On rows that are in memory already."""
    import faiss  # here, since its threads would slow the other suites

    means = faiss.Kmeans(x.shape[1], k)
    means.train(x)
    return means.centroids


def super_k_means(x: np.ndarray, k: int) -> Any:
    """faiss's build of it, likewise."""
    import faiss

    means = faiss.SuperKmeans(x.shape[1], k)
    means.train(x)
    return means.centroids


def scikit_fuzzy(data: Table, m: float) -> Any:
    """At our m, at which it does not collapse, and for at most 20 iterations."""
    return skfuzzy.cmeans(data.array().T, data.shape.k, m, error=0.005, maxiter=20, seed=data.seed)[0]


def _plain(data: Table) -> Any:
    return data.df.select(vector_to_array("features").alias("features")) if data.shape.form == "vector" else data.df


def pandas_loop(data: Table) -> Any:
    """Lloyd's loop by hand over a cached table, from k-means++ on its first rows, with MLlib's stop."""

    def matrix(rows: pd.DataFrame) -> np.ndarray:
        return np.stack(rows["features"]) if "features" in rows else rows.to_numpy()

    def sums(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        total = 0.0
        for x in map(matrix, batches):
            own = ((centers**2).sum(axis=1) - 2 * x @ centers.T).argmin(axis=1) == np.arange(len(centers))[:, None]
            total += own @ np.column_stack([x, np.ones(len(x))])
        yield pd.DataFrame({"sums": [np.ravel(total)]})

    df = _plain(data).cache()
    centers = cluster.kmeans_plusplus(matrix(df.limit(10_000).toPandas()), data.shape.k, random_state=data.seed)[0]
    for _ in range(20):
        parts = df.mapInPandas(sums, "sums array<double>").collect()
        total = sum(np.array(part.sums) for part in parts).reshape(len(centers), -1)
        before, centers = centers, total[:, :-1] / np.maximum(total[:, -1:], 1)
        if np.abs(centers - before).max() < 1e-4:
            break
    df.unpersist()
    return centers


def floor(data: Table) -> None:
    """Spark hands the same columns to a Python function that does nothing."""
    drain(_plain(data).mapInArrow(lambda batches: (batch for batch in batches if False), "nothing int"))
