"""`KMeans` and `FuzzyCMeans` against MLlib, scikit-learn and scikit-fuzzy."""

from __future__ import annotations

import time
import tracemalloc
from typing import Any

import skfuzzy
from pyspark.ml import clustering as mllib
from sklearn import cluster

from benchmarks.harness import SPREADS, Bench, Blobs, drain
from fuzzyspark import FuzzyCMeans, KMeans


def warm_up(bench: Bench) -> None:
    data = bench.blobs("separated", bench.rows // 4)
    for _ in range(2):
        mllib.KMeans(k=10, maxIter=2).fit(data.vectors)
        FuzzyCMeans(k=10, featuresCols=data.columns).fit(data.df)


def ours(estimator: Any, data: Blobs, **params: Any) -> Any:
    return lambda: estimator(**{"k": 10, "featuresCols": data.columns} | params).fit(data.df)


def fit(bench: Bench) -> None:
    warm_up(bench)
    for kind in SPREADS:
        data = bench.blobs(kind)
        contenders = {
            "MLlib KMeans": lambda data=data: mllib.KMeans(k=10, seed=bench.seed).fit(data.vectors),
            "KMeans": ours(KMeans, data),
            "FuzzyCMeans": ours(FuzzyCMeans, data),
            "KMeans, vector column": lambda data=data: KMeans(k=10).fit(data.vectors),
        }
        title = f"Fit, {bench.rows:,} x 16 {kind} blobs, k = 10"
        bench.race(title, contenders, lambda model, data=data: data.quality(model.clusterCenters()))


def transform(bench: Bench) -> None:
    data = bench.blobs("separated")
    theirs = mllib.KMeans(k=10).fit(data.vectors.limit(20_000))
    hard, soft = ours(KMeans, data)(), ours(FuzzyCMeans, data)()
    contenders = {
        "MLlib KMeans": lambda: drain(theirs.transform(data.vectors).drop("features")),
        "KMeans": lambda: drain(hard.transform(data.df)),
        "FuzzyCMeans, with memberships": lambda: drain(soft.transform(data.df)),
    }
    for run in contenders.values():
        run()
    bench.race(f"Transform, {bench.rows:,} x 16, k = 10, all columns kept", contenders)


def local_peers(bench: Bench) -> None:
    """Single-machine libraries, from the same Parquet files. scikit-fuzzy gets our m, at which it does not collapse."""
    for kind in SPREADS:
        data = bench.blobs(kind)
        m = ours(FuzzyCMeans, data)().summary.m
        contenders = {
            "scikit-fuzzy, at most 50 iterations": lambda data=data, m=m: skfuzzy.cmeans(
                data.array().T, 10, m, error=0.005, maxiter=50, seed=0
            )[0],
            "FuzzyCMeans": lambda data=data: ours(FuzzyCMeans, data)().clusterCenters(),
            "scikit-learn KMeans": lambda data=data: (
                cluster.KMeans(10, random_state=0).fit(data.array()).cluster_centers_
            ),
        }
        title = f"Fit, {bench.rows:,} x 16 {kind} blobs, k = 10, m = {m:.3f}"
        bench.race(title, contenders, data.quality, once=("scikit-fuzzy, at most 50 iterations",))


def scale(bench: Bench) -> None:
    small, large = bench.blobs("separated"), bench.blobs("separated", 10 * bench.rows)
    for _ in range(2):
        ours(FuzzyCMeans, small)()
    print(
        "\nFuzzyCMeans as the table grows\n\n| rows | seconds | peak of the driver's Python |\n| ---: | ---: | ---: |"
    )
    for rows, data in ((bench.rows, small), (10 * bench.rows, large)):
        tracemalloc.start()
        started = time.perf_counter()
        ours(FuzzyCMeans, data)()
        seconds, peak = time.perf_counter() - started, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"| {rows:,} | {seconds:.1f} | {peak / 1e6:.0f} MB |", flush=True)
