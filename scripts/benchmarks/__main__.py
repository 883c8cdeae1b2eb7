from __future__ import annotations

import argparse
import os
import platform
from pathlib import Path

from pyspark.sql import SparkSession

from benchmarks import embeddings, estimators, growth, others, shapes, shell, soak, sweeps, text, variants
from benchmarks.harness import Bench

SUITES = {
    "fit": shapes.fit,
    "transform": shapes.transform,
    "evaluate": shapes.evaluate,
    "job": shapes.job,
    "shell": shell.cold_jobs,
    "embeddings": embeddings.beside_faiss,
    "many": embeddings.many_clusters,
    "csv": text.csv,
    "estimators": estimators.interfaces,
    "scale": growth.scale,
    "variants": variants.family,
    "mixture": variants.mixture,
    "sweep": sweeps.sweep,
    "ensemble-and-ward": others.beside_k_means,
    "dbscan": others.dbscan,
    "soak": soak.soak,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark")
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: all but many and soak)"
    )
    parser.add_argument("--shapes", nargs="+", choices=shapes.SHAPES, default=[], help="for the first six suites")
    parser.add_argument("--skip", nargs="+", default=[], metavar="NAME", help="contenders to leave out")
    parser.add_argument("--rows", type=int, default=4_000_000, help="for the other suites")
    parser.add_argument("--repeats", type=int, default=3, help="the median is reported (default: 3)")
    parser.add_argument("--seed", type=int, default=0, help="of the generated data")
    parser.add_argument("--memory", default="4g", help="the JVM's heap (default: 4g)")
    parser.add_argument("--data", type=Path, default=Path("out/benchmark"), help="where generated data is kept")
    options = parser.parse_args()
    if unknown := set(options.suites) - SUITES.keys():
        parser.error(f"no such suite: {', '.join(unknown)}")
    spark = (
        SparkSession.builder.master("local[2]")
        .config("spark.driver.memory", options.memory)
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.log.level", "ERROR")
        .getOrCreate()
    )
    print(f"Spark {spark.version}, local[2], {options.memory} heap, {os.cpu_count()} cores, {platform.machine()}")
    bench = Bench(spark, options.data, options.rows, options.repeats, options.seed, options.shapes, options.skip)
    for name in options.suites or [name for name in SUITES if name not in ("many", "soak")]:
        SUITES[name](bench)


main()
