"""A run's assignments: which columns they have, and writing them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql.types import AtomicType, StructType

from fuzzyspark.core.diagnostics.sizes import Sizes
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.validity import agreement
from fuzzyspark.engine.contingency import contingency
from fuzzyspark.engine.counting import Count, Counts, count_by
from fuzzyspark.engine.fields import fields_of, only
from fuzzyspark.engine.ingest.dataset import Dataset
from fuzzyspark.engine.paths import literal
from fuzzyspark.engine.scoring import PER_CLUSTER_OUTPUTS, TOP_OUTPUTS, check_outputs
from fuzzyspark.lake.binding import columns_read
from fuzzyspark.lake.job import Job
from fuzzyspark.lake.publishing.files import Path
from fuzzyspark.lake.reading.selection import matching, select
from fuzzyspark.lake.reading.table import Table
from fuzzyspark.lake.reading.typed import TypedTable
from fuzzyspark.lake.writers import varied_columns, write_by_spark, write_natively
from fuzzyspark.ml import interface
from fuzzyspark.ml.api import ClusteringModel
from fuzzyspark.ml.interface import Stage, output_columns

_OPTIONAL_OUTPUTS = ("confidence", "distance", "covered")  # off in the library, and on in jobs
_ROWS_FOR_ONE_TASK = 100_000


class Written(NamedTuple):
    # Gives the rows with every column that the model reads: the files, if they hold them all. Few jobs need that.
    scored: Callable[[], DataFrame]
    sizes: Sizes | None  # of the clusters in the files; None if those lack the prediction or the weights


class Assignments:
    """Decides on the columns before any work is done, and names the outputs of `stage`.

    `table` is the `source` with its text converted, and `inputs` names those of its columns that the ingest reads.
    `label` is the column of any known classes.
    """

    def __init__(self, job: Job, stage: Stage, source: Table, table: TypedTable, label: str | None) -> None:
        if label and not stage.getPredictionCol():
            raise InputError("--label-col is compared with the prediction, so --prediction-col cannot be empty.")
        self._job = job
        self._label = label
        self._source = source
        self.table = table
        self.inputs = [*columns_read(stage), stage.getWeightCol(), interface.value_of(stage, "supervisionCol")]

        self._carried = self._carried_columns(stage)
        self._read = {name for name in [*columns_read(stage), label, stage.getWeightCol()] if name}
        self._needed = self._carried | self._read
        untyped = table.untyped(self._needed)
        self._name_outputs(stage, untyped.columns)
        outputs = output_columns(stage)
        check_outputs(untyped, outputs)

        self._columns = [name for name in table.columns if name in self._carried] + list(outputs.values())
        self._partition_by = select(job.options.partition_by, self._columns, "--partition-by")
        self._check_partitioning(outputs)

    def _carried_columns(self, stage: Stage) -> set[str]:
        """Those of the input that are written too."""
        options, columns = self._job.options, self.table.columns
        if options.keep is None:
            return set(columns)
        outputs = list(output_columns(stage).values())
        # The outputs are always written, so naming one is harmless.
        keep = [name for name in options.keep if name not in (*outputs, *_OPTIONAL_OUTPUTS) or matching(name, columns)]
        folders = [column for name in options.partition_by if name not in outputs for column in matching(name, columns)]
        return {*select(keep, columns, "--keep"), *folders}

    def _name_outputs(self, stage: Stage, input_columns: list[str]) -> None:
        """Turn on the optional outputs. Tables often have columns of those names, and those come first."""
        taken = {name.lower() for name in input_columns}
        for output in _OPTIONAL_OUTPUTS:
            param = f"{output}Col"
            if not stage.hasParam(param) or param in self._job.options.params:
                continue
            wanted = stage.getOrDefault(param) if stage.isSet(param) else output
            name = wanted
            while name.lower() in taken:
                name = f"cluster_{name}"
            if name != wanted:
                self._job.progress.say(f"The input has a column '{wanted}', so that output is named '{name}'.")
            stage.setParams(**{param: name})

    def _check_partitioning(self, outputs: dict[str, str]) -> None:
        nested = [outputs.get(output) for output in (*PER_CLUSTER_OUTPUTS, *TOP_OUTPUTS)]
        nested += [field.name for field in self.table.schema if not isinstance(field.dataType, AtomicType)]
        for name in self._partition_by:
            if name in nested:
                raise InputError(f"--partition-by: '{name}' holds lists or records, which cannot name a folder.")
        if len(self._partition_by) == len(self._columns):
            raise InputError("No column is left to write in the assignments. Keep more, or partition by fewer.")

    def write(self, model: ClusteringModel, data: Dataset) -> Written:
        """Write the rows, and then count what the files hold against what the ingest checked."""
        inputs = self.table.frame(self._needed)
        folder = self._job.staging / "assignments"
        varied = varied_columns(model, data)
        counts = None
        if not self._partition_by:
            counts = write_natively(model, inputs, data, self._carried, varied, folder)
        self._job.metadata["reader"] = data.reader
        self._job.metadata["writer"] = "spark" if counts is None else "native"
        if counts is None:
            return self._written_by_spark(model, inputs, data, varied, folder)

        def scored() -> DataFrame:
            if self._read <= self._intact(inputs.schema, self._carried):
                return inputs.sparkSession.read.parquet(literal(str(folder)))
            return interface.transform_for_files(model, inputs)

        return Written(scored, self._checked_sizes(model, counts, data))

    def _written_by_spark(
        self, model: ClusteringModel, inputs: DataFrame, data: Dataset, varied: set[str], folder: Path
    ) -> Written:
        scored = interface.transform_for_files(model, inputs)
        rows = only(scored, self._columns)
        write_by_spark(rows, varied, self._partition_by, folder)
        files = rows.sparkSession.read.schema(rows.schema).parquet(literal(str(folder)))
        intact = self._intact(rows.schema, set(self._columns))
        return Written(lambda: files if self._read <= intact else scored, self._count(model, files, intact, data))

    def _intact(self, schema: StructType, written: set[str]) -> set[str]:
        """The columns and fields that the files give back as they were, which a folder's name does not."""
        in_files = written - set(self._partition_by)
        return {field.name for field in fields_of(schema) if field.path[0] in in_files}

    def _count(self, model: ClusteringModel, files: DataFrame, intact: set[str], data: Dataset) -> Sizes | None:
        """Have the job check what the `files` hold. Returns the clusters' sizes, if the `intact` columns tell them."""
        prediction = model.getPredictionCol()
        if not prediction:
            total = files.count()
            self._job.count_written(data.report, total, unlabelled=min(total, data.report.invalid))
            return None
        if data.report.rows <= _ROWS_FOR_ONE_TASK:
            files = files.coalesce(1)  # which spares the count a shuffle
        weight = model.getWeightCol()
        has_weights = not weight or weight in intact
        sizes = self._checked_sizes(model, count_by(files, [prediction], weight if has_weights else None), data)
        return sizes if has_weights else None

    def _checked_sizes(self, model: ClusteringModel, counts: Counts, data: Dataset) -> Sizes:
        total = sum(count.rows for count in counts.values())
        unlabelled = counts.get((None,), Count(0, 0.0)).rows
        self._job.count_written(data.report, total, unlabelled)
        return _sizes(model, counts)

    def agreement(self, model: ClusteringModel, written: Written) -> dict[str, float]:
        """The figures of agreement with the known classes, if there are any."""
        if not self._label:
            return {}
        labelled = self._source.with_nulls(written.scored(), self._label)
        return agreement_figures(labelled, self._label, model.getPredictionCol(), model.getWeightCol())


def cluster_sizes(model: ClusteringModel, scored: DataFrame) -> Sizes:
    return _sizes(model, count_by(scored, [model.getPredictionCol()], model.getWeightCol()))


def _sizes(model: ClusteringModel, counts: Counts) -> Sizes:
    sizes = dict.fromkeys(interface.scorer_of(model).ids.tolist(), 0.0)
    sizes |= {cluster: count.weight for (cluster,), count in counts.items() if cluster is not None}
    return dict(sorted(sizes.items()))


def agreement_figures(df: DataFrame, label: str, prediction: str, weight: str | None) -> dict[str, float]:
    table, is_cluster, left_out = contingency(df, label, prediction, weight)
    figures = {name: agreement.agreement(name, table, is_cluster) for name in agreement.NAMES}
    return figures | {"rowsNotCompared": left_out}
