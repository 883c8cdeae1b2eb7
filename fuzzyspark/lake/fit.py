"""The fit job: read a table, cluster it, publish the run."""

from __future__ import annotations

from argparse import Namespace
from contextlib import ExitStack
from typing import Any

from pyspark.sql import DataFrame

from fuzzyspark.core.errors import InputError
from fuzzyspark.core.screening import describe
from fuzzyspark.core.validity.evaluate import Indices
from fuzzyspark.engine.columns import find, is_list
from fuzzyspark.engine.dataset import Dataset
from fuzzyspark.engine.paths import literal
from fuzzyspark.lake import gates, results
from fuzzyspark.lake.files import Path
from fuzzyspark.lake.options import flag, in_job_terms, make_estimator
from fuzzyspark.lake.progress import Progress
from fuzzyspark.lake.publish import check_output, publishing
from fuzzyspark.lake.selection import listed, select, select_one
from fuzzyspark.lake.session import spark_session
from fuzzyspark.lake.table import Table, input_paths, read_table
from fuzzyspark.ml.dbscan import DBSCANModel
from fuzzyspark.ml.estimator import ClusteringEstimator, ingest_for
from fuzzyspark.ml.model import ClusteringModel, judge
from fuzzyspark.ml.selector import KSelector

Fitted = tuple[ClusteringModel, results.Metrics, dict[str, Any]]  # the last holds facts for the run's record


def run(options: Namespace) -> None:
    estimator, selector = make_estimator(options)
    with ExitStack() as cleanup:
        spark = cleanup.enter_context(spark_session(options.master, dict(options.conf), options.verbose))
        progress = cleanup.enter_context(Progress(stages=4).shown())
        output = Path(spark, options.output)
        check_output(output, input_paths(spark, options))

        with progress.stage("read", "Opening the input"):
            table = read_table(spark, options, options.features or [], cleanup)
            label = options.label_col and select_one(options.label_col, table.df.columns, "--label-col")
            df, features = _bind(estimator, table, options, label)
            _name_outputs(estimator, df, progress)
            progress.say(f"Features ({len(features)}): {listed(features)}")
        with ExitStack() as fitting:
            with progress.stage("ingest", "Reading the features"):
                data = fitting.enter_context(selector._ingest(df) if selector else ingest_for([estimator], df))
                gates.check_invalid(data.report, options.max_invalid)
            with progress.stage("fit", "Fitting"):
                model, metrics, facts = _sweep(selector, data) if selector else _single(estimator, data)

        summary = {name: value for name, value in vars(model.summary).items() if name != "warnings"}
        notes = [in_job_terms(note) for note in facts["warnings"]]
        if data.report.invalid:
            notes.append(f"{data.report.invalid:,} rows were left out of the fit: {describe(data.report.faults)}.")
        centers = results.centers_table(model)
        with publishing(output) as staging:
            with progress.stage("write", "Writing the assignments"):
                assignments = str(staging / "assignments")
                # Parquet would copy the model, in the prediction's metadata, to every file.
                model._scored(df, {}).write.parquet(assignments)
                if label:
                    written = table.with_gaps(spark.read.parquet(literal(assignments)), label)
                    metrics[summary["k"]] |= results.agreement_figures(model, written, label)
                if isinstance(model, DBSCANModel) and model._value("predictionCol"):
                    indices = model._judged_as_labelled(spark.read.parquet(literal(assignments)), None, None)[0]
                    metrics[summary["k"]] |= indices
                    facts["undefined"] = indices.reasons
                model.save(str(staging / "model"))
                tables = {"centers": centers, "metrics": results.metrics_table(metrics), **model._tables()}
                for name, small in tables.items():
                    results.write_table(small, staging / name)
            facts |= {"features": features, "summary": summary, "rows": results.row_counts(data.report)}
            results.write_record(spark, options, facts | {"warnings": notes, "seconds": progress.seconds}, staging)
        for note in notes:
            progress.say(f"Warning: {note}")
    if selector:
        print(results.readable_sweep(metrics, facts["decidedBy"], facts["choices"]), end="\n\n")
    chosen = "".join(f", {name} = {summary[name]:.4g}" for name in ("m", "eps") if name in summary)
    print(f"{data.report.rows:,} rows in {summary['k']} clusters ({options.algorithm}{chosen}): {options.output}\n")
    print(results.readable(centers, summary.get("noiseSize", 0)))


def _single(estimator: ClusteringEstimator, data: Dataset) -> Fitted:
    (model,) = estimator._fit_all([estimator], data)
    # DBSCAN labels rows only by a shuffle, so it is judged once they are written.
    indices = Indices({}, {}) if isinstance(model, DBSCANModel) else judge([model], data.aggregate)[0]
    metrics = {model.summary.k: results.summary_figures(model) | indices}
    return model, metrics, {"undefined": indices.reasons, "warnings": model.summary.warnings}


def _sweep(selector: KSelector, data: Dataset) -> Fitted:
    sweep = selector._fit_on(data)
    rows = sweep.metrics.drop(columns="k").to_dict("index")
    metrics = {k: results.summary_figures(sweep.modelFor(k)) | row for k, row in rows.items()}
    facts = {"decidedBy": sweep.getMetricName(), "choices": sweep.choices, "undefined": sweep.reasons[sweep.bestK]}
    return sweep.bestModel, metrics, facts | {"warnings": sweep.warnings}


def _bind(
    estimator: ClusteringEstimator, table: Table, options: Namespace, label: str | None
) -> tuple[DataFrame, list[str]]:
    """Point the estimator at the columns that the options match; returns the table and the features."""
    columns = table.df.columns
    if members := estimator._value("memberCols"):
        if options.features:
            raise InputError("--features does not apply with --member-cols. Leave it out.")
        members, weight = select(members, columns, "--member-cols"), estimator._value("weightCol")
        weight = weight and select_one(weight, columns, "--weight-col")
        estimator.setParams(memberCols=members, weightCol=weight)
        return table.typed([weight] if weight else [], members), members
    if not options.features:
        usable = listed(table.numeric_columns(), 60) or "none"
        raise InputError(f"--features is required. The columns that would serve are: {usable}.")
    if label and not estimator._value("predictionCol"):
        raise InputError("--label-col is compared with the prediction, so --prediction-col cannot be empty.")
    roles = {}
    for role in ("weightCol", "supervisionCol"):
        if name := estimator._value(role):
            roles[role] = select_one(name, columns, flag(role))
    categorical = select(estimator._value("categoricalCols") or [], columns, "--categorical-cols")
    left_out = {
        *select(options.exclude, columns, "--exclude"),
        *({*roles.values(), label} - set(options.features)),
    }
    matched = dict.fromkeys(select(options.features, columns, "--features") + categorical)
    features = [name for name in matched if name not in left_out]
    categorical = [name for name in categorical if name in features]
    if not features:
        raise InputError("No feature is left of --features once the excluded columns are taken out.")
    df = table.typed([name for name in (*features, *roles.values()) if name not in categorical], categorical)
    if estimator.hasParam("categoricalCols"):
        estimator.setParams(categoricalCols=categorical or None)
    estimator.setParams(**roles)
    if len(features) == 1 and is_list(find(df, features[0]).dataType):
        estimator.setParams(featuresCol=features[0])
    else:
        logged = select(estimator._value("logCols") or [], features, "--log-cols")
        estimator.setParams(featuresCols=features, logCols=logged or None)
    return df, features


def _name_outputs(estimator: ClusteringEstimator, df: DataFrame, progress: Progress) -> None:
    """Turn on the optional outputs. Tables often have columns of those names, and those come first."""
    for output in ("confidence", "distance", "covered"):
        if estimator.hasParam(f"{output}Col") and not estimator.isSet(f"{output}Col"):
            name = output
            while name in map(str.lower, df.columns):
                name = f"cluster_{name}"
            if name != output:
                progress.say(f"The input has a column '{output}', so that output is named '{name}'.")
            estimator.setParams(**{f"{output}Col": name})
