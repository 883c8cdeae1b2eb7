"""Pointing an estimator or a model at the columns of a job's table."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence

from pyspark.sql import DataFrame

from fuzzyspark.core.errors import InputError, listed
from fuzzyspark.engine.columns import find, is_list
from fuzzyspark.lake.commandline.algorithms import flag
from fuzzyspark.lake.reading.selection import named, select, select_one
from fuzzyspark.lake.reading.table import Table
from fuzzyspark.ml.estimator import ClusteringEstimator
from fuzzyspark.ml.model import ClusteringModel
from fuzzyspark.ml.params import TableParams


def columns_read(stage: TableParams) -> list[str]:
    source = stage._source()
    return [source] if isinstance(source, str) else list(source)


def bind_estimator(
    estimator: ClusteringEstimator, table: Table, options: Namespace, label: str | None, order: Sequence[str]
) -> DataFrame:
    """Point the estimator at the columns that the options match, with those like `order` in that order."""
    columns = table.df.columns
    roles = {}
    for role in ("weightCol", "supervisionCol"):
        if name := estimator._value(role):
            roles[role] = select_one(name, columns, flag(role))
    estimator.setParams(**roles)
    if members := estimator._value("memberCols"):
        if options.features:
            raise InputError("--features does not apply with --member-cols. Leave it out.")
        members = _in_order(select(members, columns, "--member-cols"), order)
        estimator.setParams(memberCols=members)
        return table.typed(list(roles.values()), members)
    if not options.features:
        usable = listed(table.numeric_columns(), 60) or "none"
        raise InputError(f"--features is required. The columns that would serve are: {usable}.")
    categorical = select(estimator._value("categoricalCols") or [], columns, "--categorical-cols")
    left_out = {*select(options.exclude, columns, "--exclude"), *({*roles.values(), label} - set(options.features))}
    matched = dict.fromkeys(select(options.features, columns, "--features") + categorical)
    features = _in_order([name for name in matched if name not in left_out], order)
    categorical = [name for name in categorical if name in features]
    if not features:
        raise InputError("No feature is left of --features once the excluded columns are taken out.")
    df = table.typed([name for name in (*features, *roles.values()) if name not in categorical], categorical)
    if estimator.hasParam("categoricalCols"):
        estimator.setParams(categoricalCols=categorical or None)
    if len(features) == 1 and is_list(find(df, features[0]).dataType):
        estimator.setParams(featuresCol=features[0])
    else:
        logged = select(estimator._value("logCols") or [], features, "--log-cols")
        estimator.setParams(featuresCols=features, logCols=logged or None)
    return df


def _in_order(names: list[str], order: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([name for wanted in order for name in named(wanted, names)] + names))


def bind_model(model: ClusteringModel, table: Table, weight: str | None = None) -> DataFrame:
    """Point the model at the table's columns, which may differ in order, letter case and spacing.

    The model's own weight column counts if the table has it; a `weight` that is named must be there.
    """
    columns = table.df.columns
    found = {name: named(name, columns) for name in columns_read(model)}
    if absent := [name for name, matches in found.items() if not matches]:
        raise InputError(f"The input lacks the model's features {listed(absent)}. It has: {listed(columns, 60)}.")
    features = [select_one(name, columns, f"The feature '{name}'") for name in found]
    if isinstance(model._source(), str):
        model.setParams(featuresCol=features[0])
    else:
        model.setParams(featuresCols=features)
    categorical = [features[j] for j in model._scorer.encoding.features.categorical]
    weights = (
        [select_one(weight, columns, "--weight-col")] if weight else named(model._value("weightCol") or "", columns)
    )
    model.setParams(weightCol=weights[0] if weights else None)
    return table.typed([name for name in features + weights[:1] if name not in categorical], categorical)
