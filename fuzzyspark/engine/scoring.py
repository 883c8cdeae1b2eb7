"""Adding a model's outputs to a DataFrame. Only the features cross to Python."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from fuzzyspark.core.errors import InputError
from fuzzyspark.core.fitted.scorer import Scorer
from fuzzyspark.core.preprocessing.validation import WRONG_LENGTH, refuse
from fuzzyspark.core.rows import Array
from fuzzyspark.engine import columns
from fuzzyspark.engine.batches import FeatureBatches, with_nulls
from fuzzyspark.engine.udf import with_python_column

PER_CLUSTER_OUTPUTS = ("membership", "typicality")  # the outputs that have an entry for each cluster
TOP_OUTPUTS = ("topClusters", "topMemberships")  # those that have one for each of a row's nearest
SCORES = "_fuzzyspark_scores"  # the struct column in which the outputs come back from Python

# Any other output is a double.
_OUTPUT_TYPES: dict[str, T.DataType] = {
    "prediction": T.IntegerType(),
    "covered": T.BooleanType(),
    "isCore": T.BooleanType(),
    "topClusters": T.ArrayType(T.IntegerType()),
    "topMemberships": T.ArrayType(T.DoubleType()),
    **dict.fromkeys(PER_CLUSTER_OUTPUTS, T.ArrayType(T.DoubleType())),
}


def transform(
    df: DataFrame,
    scorer: Scorer,
    source: columns.FeatureSource,
    outputs: Mapping[str, str],
    handle_invalid: str,
    metadata: dict[str, Any],
) -> DataFrame:
    """`df` with a column for each of `outputs` (output to column name); the prediction gets `metadata`."""
    check_outputs(df, outputs)
    features = scorer.encoding.features
    inputs = columns.feature_columns(df, source, features)  # even for no outputs, since it checks the columns
    if not outputs:
        return df
    reader = ScoringReader(scorer, columns.name_in_messages(source), handle_invalid)
    task = partial(score_batches, reader, list(outputs))
    widens = list_cells(scorer, outputs) > len(features.names)
    scored = with_python_column(df, SCORES, task, inputs, struct_of(outputs), widens)
    return with_outputs(scored, outputs, metadata)


def list_cells(scorer: Scorer, outputs: Collection[str]) -> int:
    """How many numbers the `outputs` that are lists hold for each row."""
    per_cluster = sum(output in PER_CLUSTER_OUTPUTS for output in outputs)
    top = sum(output in TOP_OUTPUTS for output in outputs)
    return per_cluster * scorer.clusters.k + top * scorer.clusters.reach


def check_outputs(df: DataFrame, outputs: Mapping[str, str]) -> None:
    """Refuse output names that would replace a column, or each other."""
    taken = {name.lower() for name in df.columns}
    for output, name in outputs.items():
        if name.lower() in taken:
            raise InputError(
                f"Column '{name}' already exists, and is never overwritten. Give {output}Col another name, "
                "or an empty one to leave that output out."
            )
        taken.add(name.lower())


def output_type(output: str) -> T.DataType:
    return _OUTPUT_TYPES.get(output, T.DoubleType())


def struct_of(outputs: Iterable[str]) -> str:
    """The schema of these outputs."""
    return ", ".join(f"{output} {output_type(output).simpleString()}" for output in outputs)


def with_outputs(df: DataFrame, outputs: Mapping[str, str], metadata: dict[str, Any]) -> DataFrame:
    """`df` with the fields of the struct `SCORES` as columns, in its place."""
    added = []
    for output, name in outputs.items():
        column_metadata = metadata if output == "prediction" else {}
        added.append(F.col(SCORES)[output].alias(name, metadata=column_metadata))
    return df.select("*", *added).drop(SCORES)


@dataclass(frozen=True)
class ScoringReader:
    """Reads batches of features as a model needs them. Runs on the workers."""

    scorer: Scorer
    source: str  # what messages call the features as a whole
    handle_invalid: str

    def valid_rows(self, batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[Array, Array]]:
        """For each chunk, its valid rows (valid, p) and which of its rows (n,) are invalid.

        Rows of another length are refused unless invalid rows are kept.
        """
        encoding = self.scorer.encoding
        reader = FeatureBatches(len(encoding.features.names), encoding.features.categorical, encoding.levels)
        for chunk in reader.chunks_of(batches):
            x, wrong_length = reader.matrix(chunk)
            if wrong_length.any() and self.handle_invalid != "keep":
                invalid_counts = Counter({(self.source, WRONG_LENGTH): int(wrong_length.sum())})
                raise refuse(invalid_counts, self.handle_invalid)
            yield self.scorer.usable(x, self.handle_invalid, wrong_length)


def as_batch(outputs: Mapping[str, Array], invalid: Array) -> pa.RecordBatch:
    """The `outputs` of the valid rows, with nulls for the `invalid` ones between them."""
    return pa.record_batch({name: with_nulls(values, invalid) for name, values in outputs.items()})


def score_batches(
    reader: ScoringReader, outputs: list[str], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """For each row of these input batches, the `outputs`."""
    for x, invalid in reader.valid_rows(batches):
        yield as_batch(reader.scorer.outputs(x, outputs), invalid)
