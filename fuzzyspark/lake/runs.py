"""Finding an earlier run, and matching its model to a new table."""

from __future__ import annotations

from pyspark.sql import DataFrame, SparkSession

from fuzzyspark.core.errors import InputError
from fuzzyspark.lake.files import Path
from fuzzyspark.lake.selection import listed, named
from fuzzyspark.lake.table import Table
from fuzzyspark.ml.model import ClusteringModel


def load_model(spark: SparkSession, text: str) -> tuple[ClusteringModel, Path]:
    """The model of a run, or of the newest complete run in a folder, or one that the library saved."""
    path = Path(spark, text)
    if not (path / "commits").exists():
        places = [path] if (path / "run.json").exists() else path.children()
        runs = [run for run in places if (run / "_SUCCESS").exists() and (run / "model").exists()]
        if not runs:
            raise InputError(f"--model: '{text}' is not a complete run of the fit job, nor a folder that holds one.")
        path = max(runs, key=lambda run: ((run / "_SUCCESS").modified(), run.name)) / "model"
    return ClusteringModel.load(str(path)), path


def columns_read(model: ClusteringModel) -> list[str]:
    source = model._source()
    return [source] if isinstance(source, str) else list(source)


def bind_model(model: ClusteringModel, table: Table) -> DataFrame:
    """Point the model at the table's columns, which may differ in order, letter case and spacing."""
    found = {name: named(name, table.df.columns)[:1] for name in columns_read(model)}
    if absent := [name for name, columns in found.items() if not columns]:
        raise InputError(
            f"The input lacks the model's features {listed(absent)}. It has: {listed(table.df.columns, 60)}."
        )
    features = [columns[0] for columns in found.values()]
    if isinstance(model._source(), str):
        model.setParams(featuresCol=features[0])
    else:
        model.setParams(featuresCols=features)
    categorical = [features[j] for j in model._scorer.encoding.features.categorical]
    weight = named(model._value("weightCol") or "", table.df.columns)[:1]
    model.setParams(weightCol=weight[0] if weight else None)
    return table.typed([name for name in features + weight if name not in categorical], categorical)
