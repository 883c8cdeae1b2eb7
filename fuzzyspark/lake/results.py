"""The small parts of a run: its tables and its model."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fuzzyspark.lake.publishing.files import Path
from fuzzyspark.ml.api import ClusteringModel
from fuzzyspark.ml.interface import Writer, scorer_of

Metrics = dict[int, dict[str, float]]  # figures by k and name


def centers_table(model: ClusteringModel) -> pd.DataFrame:
    taken = {"prediction", "cluster_size"}
    names = [f"{name}_feature" if name.lower() in taken else name for name in model.featureNames]
    centers = model.clusterCenters()
    table = pd.DataFrame(centers, columns=names, dtype=None if centers else float).infer_objects()
    table.insert(0, "cluster_size", model.summary.clusterSizes)
    table.insert(0, "prediction", np.arange(len(table), dtype=np.int32))
    return table.iloc[np.sort(scorer_of(model).ids)]


def summary_for_record(model: ClusteringModel) -> dict[str, Any]:
    """The summary as `run.json` has it, where the warnings and notes stand apart."""
    summary = {name: value for name, value in vars(model.summary).items() if name not in ("warnings", "notes")}
    features = scorer_of(model).encoding.features
    if features.categorical:
        summary["categoricalCols"] = [features.names[j] for j in features.categorical]
    return summary


def summary_figures(model: ClusteringModel) -> dict[str, float]:
    return {
        name: value for name, value in vars(model.summary).items() if isinstance(value, int | float) and name != "k"
    }


def metrics_table(metrics: Metrics) -> pd.DataFrame:
    rows = [(k, name, float(value)) for k, figures in metrics.items() for name, value in figures.items()]
    return pd.DataFrame(rows, columns=["k", "name", "value"]).astype({"k": np.int32})


def write_tables(tables: dict[str, pd.DataFrame], run: Path) -> None:
    """Each as a Parquet folder, written by the driver: a Spark job would take far longer."""
    for name, table in tables.items():
        _write_parquet(pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata(), run / name)


def _write_parquet(table: pa.Table, folder: Path) -> None:
    data = io.BytesIO()
    pq.write_table(table, data, coerce_timestamps="us")  # Spark reads no nanoseconds
    (folder / "part-00000.parquet").write(data.getbuffer())


class NewModelWriter(Writer):
    """Has the driver write a model's small files too. Only for a folder that nobody reads until it is whole."""

    def put_arrays(self, batches: Callable[[], Iterator[pa.RecordBatch]], path: str) -> None:
        _write_parquet(pa.Table.from_batches(batches()), Path(self.sparkSession, path))

    def put_line(self, line: str, path: str, mode: str) -> None:
        Path(self.sparkSession, f"{path}/part-00000.txt").write(line.encode() + b"\n")
