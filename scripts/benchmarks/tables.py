"""The tables that the benchmarks read: made once, and kept as Parquet."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.functions import array_to_vector
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from sklearn.metrics import pairwise_distances_argmin_min

from benchmarks.real_sets import REAL_SETS

SPREADS = {"separated": 5.0, "overlapping": 0.7}  # of the blobs' means; each blob has unit variance
_FILE_CELLS = 2**23


@dataclass(frozen=True)
class Shape:
    kind: str = "separated"  # or overlapping, heavy-tailed, repeated; or one of the real sets, whose size is as given
    rows: int = 4_000_000
    features: int = 16
    k: int = 10
    form: str = "columns"  # or vector, array
    files: int | None = None  # each is then one partition

    @property
    def is_real(self) -> bool:
        return self.kind in REAL_SETS

    def means(self, seed: int) -> np.ndarray:
        return np.random.default_rng(seed).normal(size=(self.k, self.features)) * SPREADS.get(self.kind, 5.0)

    def parts(self, seed: int) -> Iterator[np.ndarray]:
        """The rows of each file."""
        step = self.rows // self.files if self.files else _FILE_CELLS // self.features
        real = REAL_SETS[self.kind]() if self.is_real else None
        for start in range(0, self.rows, step):
            count = min(step, self.rows - start)
            yield self._draw(count, seed, start) if real is None else real[start : start + count]

    def _draw(self, n: int, seed: int, start: int) -> np.ndarray:
        rng = np.random.default_rng([seed, start])
        if self.kind == "repeated":  # 100,000 distinct rows, a few of which make up most of the table
            return Shape(features=self.features, k=self.k)._draw(100_000, seed, 0)[rng.zipf(1.2, n) % 100_000]
        size = (n, self.features)
        noise = rng.standard_t(3, size) if self.kind == "heavy-tailed" else rng.normal(size=size)
        return self.means(seed)[rng.integers(self.k, size=n)] + noise


class Table:
    def __init__(self, spark: SparkSession, folder: Path, shape: Shape, seed: int) -> None:
        self.spark = spark
        self.shape = shape
        self.seed = seed
        self.columns = [f"x{j}" for j in range(shape.features)]
        name = shape.kind
        if not shape.is_real:
            name += f"-{shape.rows}x{shape.features}-k{shape.k}-files{shape.files or 0}-seed{seed}"
        self._plain = self.path = folder / name
        if not (self._plain / "_SUCCESS").exists():
            self._generate()
        if shape.form != "columns":
            packed = F.array(*self.columns)
            packed = array_to_vector(packed) if shape.form == "vector" else packed
            self.path = folder / f"{name}-{shape.form}"
            plain = spark.read.parquet(str(self._plain))
            plain.select(packed.alias("features")).write.mode("ignore").parquet(str(self.path))

    def _generate(self) -> None:
        self._plain.mkdir(parents=True, exist_ok=True)
        for number, x in enumerate(self.shape.parts(self.seed)):
            table = pa.table(dict(zip(self.columns, x.T, strict=True)))
            pq.write_table(table, self._plain / f"{number:05}.parquet", use_dictionary=self.shape.is_real)
        (self._plain / "_SUCCESS").touch()

    @property
    def df(self) -> DataFrame:
        return self.spark.read.parquet(str(self.path))

    @property
    def features(self) -> dict[str, Any]:
        """The params that point one of our estimators at `df`."""
        return {"featuresCols": self.columns} if self.shape.form == "columns" else {}

    @property
    def pattern(self) -> str:
        """The same for a job's --features."""
        return "x*" if self.features else "features"

    @property
    def vectors(self) -> DataFrame:
        """The table as MLlib takes it."""
        if self.shape.form == "vector":
            return self.df
        if self.shape.form == "array":
            return self.df.withColumn("features", array_to_vector("features"))
        return VectorAssembler(inputCols=self.columns, outputCol="features").transform(self.df)

    def array(self) -> np.ndarray:
        return np.ascontiguousarray(pq.read_table(self._plain).to_pandas().to_numpy())

    @cached_property
    def _held(self) -> np.ndarray:
        return self.array().astype(float, copy=False)

    def cost(self, centers: Any) -> float:
        """The k-means cost of these centers on every row."""
        _, distances = pairwise_distances_argmin_min(self._held, np.array(centers, dtype=float))
        return float(distances @ distances)

    def quality(self, centers: Any) -> str:
        """That cost, and the blobs that no center lies nearest to."""
        cost = f"cost {self.cost(centers):,.0f}"
        if self.shape.is_real:
            return cost
        means = self.shape.means(self.seed)
        missed = len(means) - len(set(pairwise_distances_argmin_min(np.array(centers), means)[0]))
        return f"{cost}, {missed} blobs missed"
