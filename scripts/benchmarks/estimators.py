"""Every estimator through each interface, on one table."""

from __future__ import annotations

from typing import Any

from benchmarks.harness import Bench, drain
from benchmarks.shapes import run_job
from fuzzyspark.lake.commandline.algorithms import ALGORITHMS


def interfaces(bench: Bench) -> None:
    """DBSCAN is left to its own suite, since 16 features are not what it is for."""
    data = bench.blobs("separated")
    for _ in range(2):
        run_job(bench, bench.blobs("separated", 300_000).path, "x*", "--k", "10")
    print(f"\nSeconds, {bench.rows:,} x 16\n")
    print(f"| | fit | transform | evaluate | job | result |\n| --- |{' ---: |' * 4} --- |")
    for name, estimator in ALGORITHMS.items():
        if name != "dbscan":
            k = {"k": 10} if "k" in estimator.settings() else {}
            found = bench.timed(_steps(bench, data, name, estimator(**k, **data.features)))
            times = " | ".join(f"{seconds:.1f}" for seconds, _ in found.values())
            print(f"| {estimator.__name__} | {times} | {data.quality(found['fit'][1].clusterCenters())} |", flush=True)


def _steps(bench: Bench, data: Any, name: str, estimator: Any) -> dict[str, Any]:
    models = []

    def fit() -> Any:
        models.append(estimator.fit(data.df))
        return models[-1]

    return {
        "fit": fit,
        "transform": lambda: drain(models[-1].transform(data.df)),
        "evaluate": lambda: models[-1].evaluate(data.df),
        "job": lambda: run_job(
            bench, data.path, data.pattern, "--algorithm", name, *["--k", "10"] * estimator.hasParam("k")
        ),
    }
