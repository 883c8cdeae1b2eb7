"""The small parts of a run: its centers, its metrics and its record."""

from __future__ import annotations

import io
import json
import platform
import re
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

import fuzzyspark
from fuzzyspark.lake.files import Path
from fuzzyspark.lake.options import flag
from fuzzyspark.ml.model import ClusteringModel

_NOT_RECORDED = ("params", "job", "conf", "master", "verbose")  # Spark's settings may hold secrets


def centers_table(model: ClusteringModel) -> pd.DataFrame:
    taken = {"prediction", "cluster_size"}
    names = [f"{name}_feature" if name.lower() in taken else name for name in model.featureNames]
    table = pd.DataFrame(model.clusterCenters(), columns=names).infer_objects()
    table.insert(0, "cluster_size", model.summary.clusterSizes)
    table.insert(0, "prediction", np.arange(len(table), dtype=np.int32))
    return table


def metrics_table(model: ClusteringModel) -> pd.DataFrame:
    summary = vars(model.summary)
    figures = {name: value for name, value in summary.items() if isinstance(value, int | float) and name != "k"}
    return pd.DataFrame({"k": np.int32(summary["k"]), "name": list(figures), "value": map(float, figures.values())})


def write_table(table: pd.DataFrame, folder: Path) -> None:
    """A small table as a Parquet folder, written by the driver: a Spark job would take far longer."""
    data = io.BytesIO()
    pq.write_table(pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata(), data)
    (folder / "part-00000.parquet").write(data.getvalue())


def write_record(spark: SparkSession, options: Namespace, facts: dict[str, Any], run: Path) -> None:
    given = {name: value for name, value in vars(options).items() if name not in _NOT_RECORDED} | options.params
    record = {
        "job": options.job,
        "options": {flag(name)[2:]: _without_password(value) for name, value in given.items() if value is not None},
        **facts,
        "versions": {
            "fuzzyspark": fuzzyspark.__version__,
            "spark": spark.version,
            "python": platform.python_version(),
            "numpy": np.__version__,
        },
    }
    (run / "run.json").write(json.dumps(record, indent=2, ensure_ascii=False).encode() + b"\n")


def _without_password(value: Any) -> Any:
    return re.sub(r"(?<=://)[^/@:]*:[^@]*@", "", value) if isinstance(value, str) else value


def readable(centers: pd.DataFrame, most_features: int = 8, most_rows: int = 50) -> str:
    """The clusters as a table for a terminal."""
    sizes, features = centers["cluster_size"], centers.iloc[:, 2:]
    shown = pd.concat(
        [
            centers["prediction"].rename("cluster"),
            sizes.map("{:,.0f}".format).rename("size"),
            (sizes / (sizes.sum() or 1)).map("{:.1%}".format).rename("share"),
            features.iloc[:, :most_features].apply(_figures),
        ],
        axis=1,
    )
    left_out = {"clusters": len(shown) - most_rows, "features": features.shape[1] - most_features}
    notes = [f"\n({count} more {what} are in centers/)" for what, count in left_out.items() if count > 0]
    return shown.head(most_rows).to_string(index=False) + "".join(notes)


def _figures(column: pd.Series) -> pd.Series:
    """Enough digits to tell a column's values apart, and the same number for all of them."""
    if column.dtype.kind != "f":
        return column
    spread = float(np.ptp(column)) or float(column.abs().max()) or 1.0
    digits = max(0, 3 - int(np.floor(np.log10(spread))))
    return column.map((f"{{:,.{digits}f}}" if digits <= 8 and spread < 1e12 else "{:.4g}").format)
