"""The small parts of a run: its centers, its metrics and its record."""

from __future__ import annotations

import io
import json
import platform
import re
from argparse import Namespace
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

import fuzzyspark
from fuzzyspark.core.validity import agreement
from fuzzyspark.engine.contingency import contingency
from fuzzyspark.engine.packing import Report
from fuzzyspark.lake.files import Path
from fuzzyspark.lake.options import flag
from fuzzyspark.ml.model import ClusteringModel

Metrics = dict[int, dict[str, float]]  # figures by k and name

_NOT_RECORDED = ("params", "job", "conf", "master", "verbose")  # Spark's settings may hold secrets


def centers_table(model: ClusteringModel) -> pd.DataFrame:
    taken = {"prediction", "cluster_size"}
    names = [f"{name}_feature" if name.lower() in taken else name for name in model.featureNames]
    table = pd.DataFrame(
        model.clusterCenters(), columns=names, dtype=None if model.summary.k else float
    ).infer_objects()
    table.insert(0, "cluster_size", model.summary.clusterSizes)
    table.insert(0, "prediction", np.arange(len(table), dtype=np.int32))
    return table


def summary_figures(model: ClusteringModel) -> dict[str, float]:
    return {
        name: value for name, value in vars(model.summary).items() if isinstance(value, int | float) and name != "k"
    }


def agreement_figures(model: ClusteringModel, scored: DataFrame, label: str) -> dict[str, float]:
    table, real, left_out = contingency(scored, label, model._value("predictionCol"), model._value("weightCol"))
    return {name: agreement.agreement(name, table, real) for name in agreement.NAMES} | {"rowsNotCompared": left_out}


def metrics_table(metrics: Metrics) -> pd.DataFrame:
    rows = [(k, name, float(value)) for k, figures in metrics.items() for name, value in figures.items()]
    return pd.DataFrame(rows, columns=["k", "name", "value"]).astype({"k": np.int32})


def row_counts(report: Report) -> dict[str, Any]:
    by_column: Counter[str] = Counter()
    for (column, _), count in report.faults.items():
        by_column[column] += count
    return {
        "read": report.rows,
        "used": report.packed,
        "invalid": report.invalid,
        "gapsByColumn": by_column,
    }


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


def readable_sweep(metrics: Metrics, decider: str, choices: dict[str, int | None]) -> str:
    """For each k its cost, the deciding index, and how many of all the indices prefer it."""
    votes = Counter(choices.values())
    rows = [(k, figures["trainingCost"], figures[decider], votes[k]) for k, figures in metrics.items()]
    return (
        pd.DataFrame(rows, columns=["k", "cost", decider, "indices that choose it"])
        .apply(_figures)
        .to_string(index=False)
    )


def readable(centers: pd.DataFrame, noise: float, most_features: int = 8, most_rows: int = 50) -> str:
    """The clusters as a table for a terminal."""
    if centers.empty:
        return "Every row is noise."
    sizes, features = centers["cluster_size"], centers.iloc[:, 2:]
    shown = pd.concat(
        [
            centers["prediction"].rename("cluster"),
            sizes.map("{:,.0f}".format).rename("size"),
            (sizes / (sizes.sum() + noise or 1)).map("{:.1%}".format).rename("share"),
            features.iloc[:, :most_features].apply(_figures),
        ],
        axis=1,
    )
    left_out = {"clusters": len(shown) - most_rows, "features": features.shape[1] - most_features}
    notes = [f"\n({count} more {what} are in centers/)" for what, count in left_out.items() if count > 0]
    notes += [f"\nNoise: {noise:,.0f} ({noise / (sizes.sum() + noise):.1%})"] if noise else []
    return shown.head(most_rows).to_string(index=False) + "".join(notes)


def _figures(column: pd.Series) -> pd.Series:
    """Enough digits to tell a column's values apart, and the same number for all of them."""
    if column.dtype.kind != "f":
        return column
    finite = column[np.isfinite(column)]
    spread = (float(np.ptp(finite)) or float(finite.abs().max()) or 1.0) if len(finite) else 1.0
    digits = max(0, 3 - int(np.floor(np.log10(spread))))
    return column.map((f"{{:,.{digits}f}}" if digits <= 8 and spread < 1e12 else "{:.4g}").format)
