"""The evaluate job: judge a saved model on a table."""

from __future__ import annotations

from argparse import Namespace
from contextlib import ExitStack

from fuzzyspark.lake import gates, results
from fuzzyspark.lake.files import Path
from fuzzyspark.lake.progress import Progress
from fuzzyspark.lake.publish import check_output, publishing
from fuzzyspark.lake.runs import bind_model, columns_read, load_model
from fuzzyspark.lake.selection import select_one
from fuzzyspark.lake.session import spark_session
from fuzzyspark.lake.table import input_paths, read_table


def run(options: Namespace) -> None:
    with ExitStack() as cleanup:
        spark = cleanup.enter_context(spark_session(options.master, dict(options.conf), options.verbose))
        progress = cleanup.enter_context(Progress(stages=2).shown())
        with progress.stage("read", "Opening the model and the input"):
            model, place = load_model(spark, options.model)
            if output := options.output and Path(spark, options.output):
                check_output(output, [*input_paths(spark, options), place])
            table = read_table(spark, options, columns_read(model), cleanup)
            label = options.label_col and select_one(options.label_col, table.df.columns, "--label-col")
            df = bind_model(model, table)
            if model._value("handleInvalid") == "error":
                model.setHandleInvalid("keep")
        with progress.stage("evaluate", "Evaluating"):
            indices, report = model._judged(df, options.metrics, None)
            gates.check_invalid(report, options.max_invalid)
            figures = dict(indices)
            if label:
                model.setParams(**{f"{name}Col": "" for name in model._outputs()} | {"predictionCol": "_cluster"})
                figures |= results.agreement_figures(model, table.with_gaps(model.transform(df), label), label)
        if output:
            with publishing(output) as staging:
                results.write_table(results.metrics_table({model.summary.k: figures}), staging / "metrics")
                facts = {"rows": results.row_counts(report), "undefined": indices.reasons}
                results.write_record(spark, options, facts | {"seconds": progress.seconds}, staging)
    for name, value in figures.items():
        print(f"{name:30}{value:14.6g}  {indices.reasons.get(name, '')}".rstrip())
