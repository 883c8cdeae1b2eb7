"""`KMeans` and `FuzzyCMeans` on tables of many shapes, through each interface, beside their peers."""

from __future__ import annotations

import contextlib
import io
import shutil
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pyspark.ml import clustering as mllib
from pyspark.ml.evaluation import ClusteringEvaluator

from benchmarks import peers
from benchmarks.harness import Bench, Contenders, drain, ours
from benchmarks.tables import Shape, Table
from fuzzyspark import FuzzyCMeans, KMeans
from fuzzyspark.lake.cli import main

SHAPES = {
    "flights": Shape("flights", 2_000_000, 8, k=40),
    "purchases": Shape("purchases", 1_469_307, 7, k=20),
    "glosses": Shape("glosses", 117_659, 384, k=256, form="array"),
    "patches": Shape("patches", 540_176, 48, k=32),
    "towns": Shape("towns", 234_908, 3, k=100),
    "batting": Shape("batting", 128_598, 17, k=12),
    "stars": Shape("stars", 117_955, 7, k=64),
    "sentences": Shape("sentences", 80_000, 256, k=256, form="array"),
    "4Mx16": Shape(),
    "150x4": Shape(rows=150, features=4, k=3),
    "overlapping": Shape("overlapping"),
    "20Mx4": Shape(rows=20_000_000, features=4),
    "500kx256": Shape(rows=500_000, features=256),
    "k200": Shape(rows=2_000_000, k=200),
    "vector": Shape(rows=2_000_000, form="vector"),
    "array": Shape(rows=2_000_000, form="array"),
    "2-partitions": Shape(rows=2_000_000, files=2),
    "200-partitions": Shape(rows=2_000_000, files=200),
    "heavy-tails": Shape("heavy-tailed", 2_000_000),
    "repeated-rows": Shape("repeated", 2_000_000),
}
_USUAL_SHAPES = ["flights", "purchases", "patches", "towns", "batting", "stars", "sentences", "glosses", "4Mx16"]
_WARM_UPS = [Shape(rows=1_000_000), Shape(rows=300_000, form="vector")]
_OPEN_COST = "spark.sql.files.openCostInBytes"


def _tables(bench: Bench) -> Iterator[tuple[str, Table]]:
    for name in bench.shapes or _USUAL_SHAPES:
        data = bench.table(SHAPES[name])
        if data.shape.files:  # else Spark packs small files into few partitions
            bench.spark.conf.set(_OPEN_COST, 2**27)
        yield name, data
        bench.spark.conf.unset(_OPEN_COST)


def _tabulate(
    bench: Bench, title: str, contenders: Callable[[Table], Contenders], note: Callable[[Table, Any], str] | None = None
) -> None:
    """A row for each shape: each contender's seconds, and the speed of ours against the first. Then the headline."""
    for warm_up in _WARM_UPS:
        names = list(replace(bench, repeats=1).timed(contenders(bench.table(warm_up))))
    print(f"\n{title}\n\n| Shape | {' | '.join(names)} |\n| --- |{' ---: |' * len(names)}")
    real_speeds: dict[str, list[float]] = {name: [] for name in names}
    for shape, data in _tables(bench):
        timings = bench.timed(contenders(data))
        base_seconds, _ = timings[names[0]]
        cells = []
        for name, (seconds, _) in timings.items():
            speed = base_seconds / seconds
            if data.shape.is_real:
                real_speeds[name].append(speed)
            shown_speed = f" ({speed:.1f}x)" if "Means" in name else ""
            cells.append(f"{seconds:.2f}{shown_speed}{note(data, timings, name) if note else ''}")
        print(f"| {shape} | {' | '.join(cells)} |", flush=True)
    if real_speeds[names[0]]:
        means = [f"{statistics.geometric_mean(speeds):.1f}x" for speeds in real_speeds.values()]
        print(f"| geometric mean, real sets | {' | '.join(means)} |", flush=True)


def fit(bench: Bench) -> None:
    def contenders(data: Table) -> Contenders:
        chosen = {"m": 2.0}

        def fuzzy() -> Any:
            model = ours(FuzzyCMeans, data)()
            chosen["m"] = model.summary.m
            return model.clusterCenters()

        return {
            "MLlib": partial(peers.mllib_default, data),
            "MLlib-tuned": partial(peers.mllib_tuned, data),
            "KMeans": lambda: ours(KMeans, data)().clusterCenters(),
            "FuzzyCMeans": fuzzy,
            "KMeans-by-Spark": lambda: ours(KMeans, data, nativeRead="never")().clusterCenters(),
            "FuzzyCMeans-by-Spark": lambda: ours(FuzzyCMeans, data, nativeRead="never")().clusterCenters(),
            "floor": partial(peers.floor, data),
            "mapInPandas": partial(peers.pandas_loop, data),
            "scikit-learn": partial(peers.scikit_learn, data),
            "scikit-fuzzy": lambda: peers.scikit_fuzzy(data, chosen["m"]),
        }

    def excess(data: Table, found: Any, name: str) -> str:
        if found[name][1] is None:
            return ""
        over = data.cost(found[name][1]) / data.cost(found["KMeans"][1]) - 1
        return f" {over:+.1%}" if abs(over) >= 5e-4 else ""

    _tabulate(bench, "Fit: seconds, and any difference from the k-means cost of our KMeans", contenders, excess)


def _fitted(data: Table) -> tuple[Any, Any, Any]:
    """MLlib's model and our two. The first rows serve, since applying a model costs the same whatever made it."""
    few, k = data.vectors.limit(10_000).cache(), data.shape.k
    models = [estimator(k=k, **data.features).fit(few) for estimator in (KMeans, FuzzyCMeans)]
    theirs = mllib.KMeans(k=k, maxIter=2).fit(few)
    few.unpersist()
    return theirs, *models


def transform(bench: Bench) -> None:
    def contenders(data: Table) -> Contenders:
        theirs, hard, soft = _fitted(data)
        return {
            "MLlib": lambda: drain(theirs.transform(data.vectors).select(*data.df.columns, "prediction")),
            "KMeans": lambda: drain(hard.transform(data.df)),
            "FuzzyCMeans": lambda: drain(soft.transform(data.df)),
        }

    _tabulate(bench, "Transform, all columns kept: seconds", contenders)


def evaluate(bench: Bench) -> None:
    def contenders(data: Table) -> Contenders:
        theirs, hard, soft = _fitted(data)
        return {
            "MLlib": lambda: ClusteringEvaluator().evaluate(theirs.transform(data.vectors)),
            "KMeans": lambda: hard.evaluate(data.df),
            "FuzzyCMeans": lambda: soft.evaluate(data.df),
        }

    _tabulate(bench, "Evaluate, MLlib's silhouette and all our default indices: seconds", contenders)


def run_job(bench: Bench, table: Path, features: str, *options: str) -> None:
    output = bench.folder / "job"
    shutil.rmtree(output, ignore_errors=True)
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.redirect_stderr(printed):
        status = main(["fit", "--input", str(table), "--features", features, "--output", str(output), *options])
    if status:
        raise RuntimeError(printed.getvalue())


def job(bench: Bench) -> None:
    def contenders(data: Table) -> Contenders:
        run = partial(run_job, bench, data.path, data.pattern, "--k", str(data.shape.k))
        return {
            "MLlib": partial(peers.mllib_script, data, str(bench.folder / "script")),
            "KMeans": partial(run, "--algorithm", "kmeans"),
            "FuzzyCMeans": run,
        }

    _tabulate(bench, "The fit job, Parquet to Parquet, and MLlib's script: seconds", contenders)
