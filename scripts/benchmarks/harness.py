"""Generated tables, and timing contenders in turns."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import DataFrame, SparkSession
from sklearn.metrics import pairwise_distances_argmin_min

SPREADS = {"separated": 5.0, "overlapping": 0.7}  # of the blobs' means; each blob has unit variance


@dataclass
class Blobs:
    spark: SparkSession
    path: Path
    means: np.ndarray

    @property
    def df(self) -> DataFrame:
        return self.spark.read.parquet(str(self.path))

    @property
    def columns(self) -> list[str]:
        return [f"x{j}" for j in range(self.means.shape[1])]

    @property
    def vectors(self) -> DataFrame:
        return VectorAssembler(inputCols=self.columns, outputCol="features").transform(self.df)

    def array(self) -> np.ndarray:
        return np.ascontiguousarray(pq.read_table(self.path).to_pandas().to_numpy())

    def quality(self, centers: Any) -> str:
        """The k-means cost of these centers on every row, and the blobs that no center lies nearest to."""
        centers = np.array(centers)
        cost = (pairwise_distances_argmin_min(self.array(), centers)[1] ** 2).sum()
        missed = len(self.means) - len(set(pairwise_distances_argmin_min(centers, self.means)[0]))
        return f"cost {cost:,.0f}, {missed} blobs missed"


@dataclass
class Bench:
    spark: SparkSession
    folder: Path
    rows: int
    repeats: int
    seed: int

    def blobs(self, kind: str, rows: int | None = None, features: int = 16, k: int = 10) -> Blobs:
        rows = rows or self.rows
        rng = np.random.default_rng(self.seed)
        means = rng.normal(size=(k, features)) * SPREADS[kind]
        path = self.folder / f"{kind}-{rows}x{features}-k{k}-seed{self.seed}"
        if not (path / "_SUCCESS").exists():
            path.mkdir(parents=True, exist_ok=True)
            step = min(rows, 2**23 // features)
            for start in range(0, rows, step):
                n = min(step, rows - start)
                x = means[rng.integers(k, size=n)] + rng.normal(size=(n, features))
                table = pa.table({f"x{j}": x[:, j] for j in range(features)})
                pq.write_table(table, path / f"{start}.parquet", use_dictionary=False)
            (path / "_SUCCESS").touch()
        return Blobs(self.spark, path, means)

    def race(
        self,
        title: str,
        contenders: dict[str, Callable[[], Any]],
        quality: Callable[[Any], str] = lambda result: "",
        once: tuple[str, ...] = (),
    ) -> None:
        """Print each contender's median time, and the first one's over it. Those in `once` run one time."""
        seconds: dict[str, list[float]] = {name: [] for name in contenders}
        results = {}
        for turn in range(self.repeats):
            for name, run in contenders.items():
                if not (turn and name in once):
                    started = time.perf_counter()
                    results[name] = run()
                    seconds[name].append(time.perf_counter() - started)
        print(f"\n{title}\n\n| | seconds | speed | result |\n| --- | ---: | ---: | --- |")
        base = statistics.median(next(iter(seconds.values())))
        for name, times in seconds.items():
            median = statistics.median(times)
            print(f"| {name} | {median:.1f} | {base / median:.2f}x | {quality(results[name])} |", flush=True)


def drain(df: DataFrame) -> None:
    """Compute every row and column, and write them nowhere."""
    df.write.format("noop").mode("overwrite").save()
