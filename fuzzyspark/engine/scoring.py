"""Adding a model's outputs to a DataFrame. Only the features cross to Python."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from fuzzyspark.core.errors import InputError
from fuzzyspark.core.scorer import Scorer
from fuzzyspark.core.screening import WRONG_LENGTH, refuse
from fuzzyspark.engine import columns
from fuzzyspark.engine.batches import FeatureBatches, with_nulls
from fuzzyspark.engine.workers import settle_in

_TYPES = {
    "prediction": "int",
    "membership": "array<double>",
    "typicality": "array<double>",
    "covered": "boolean",
}  # the other outputs are doubles
_SCORES = "_fuzzyspark_scores"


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


def transform(
    df: DataFrame,
    scorer: Scorer,
    source: columns.Source,
    outputs: Mapping[str, str],
    handle_invalid: str,
    metadata: dict[str, Any],
) -> DataFrame:
    """`df` with a column for each of `outputs` (output to column name); the prediction gets `metadata`."""
    check_outputs(df, outputs)
    inputs = columns.feature_columns(df, source, scorer.encoding.features.categorical)
    if not outputs:
        return df
    label = source if isinstance(source, str) else ""
    score = _BatchScorer(scorer, label, list(inputs), list(outputs), handle_invalid)
    struct = ", ".join(f"{output} {_TYPES.get(output, 'double')}" for output in outputs)
    scored = _as_rows(df, source).withColumn(_SCORES, _udf(score, struct)(*inputs.values()))
    return with_outputs(scored, F.col(_SCORES), outputs, metadata).drop(_SCORES)


def _as_rows(df: DataFrame, source: columns.Source) -> DataFrame:
    """The same table, behind a filter that every row passes and that Spark cannot remove.

    Straight above a file scan, Spark 4.3 turns a UDF's rows back into columns, which is slow and fails on vectors.
    """
    first = columns.col(source if isinstance(source, str) else source[0])
    return df.where(F.hash(first.isNull()).bitwiseOR(1) != 0)


def with_outputs(df: DataFrame, scores: Column, outputs: Mapping[str, str], metadata: dict[str, Any]) -> DataFrame:
    """`df` with the fields of the struct `scores` as columns."""
    added = [
        scores[output].alias(name, metadata=metadata if output == "prediction" else {})
        for output, name in outputs.items()
    ]
    return df.select("*", *added)


def read_chunk(reader: FeatureBatches, chunk: Mapping[str, pa.Array], source: str, handle_invalid: str) -> Any:
    """As `reader.matrix`, but rows of another length are refused unless invalid rows are kept."""
    x, wrong = reader.matrix(chunk)
    if wrong.any() and handle_invalid != "keep":
        raise refuse(Counter({(source, WRONG_LENGTH): int(wrong.sum())}), handle_invalid)
    return x, wrong


@dataclass(frozen=True)
class _BatchScorer:
    scorer: Scorer
    source: str
    inputs: list[str]
    outputs: list[str]
    handle_invalid: str

    def __call__(self, arrays: list[pa.Array]) -> pa.StructArray:
        settle_in()
        features = self.scorer.encoding.features
        reader = FeatureBatches(len(features.names), features.categorical)
        parts = []
        for chunk in reader.chunks(dict(zip(self.inputs, arrays, strict=True))):
            x, wrong = read_chunk(reader, chunk, self.source, self.handle_invalid)
            found, bad = self.scorer.score(x, self.outputs, self.handle_invalid, wrong)
            parts.append(pa.StructArray.from_arrays([with_nulls(found[o], bad) for o in self.outputs], self.outputs))
        return parts[0] if len(parts) == 1 else pa.concat_arrays(parts)


def _udf(score: _BatchScorer, struct: str) -> Any:
    def on_arrow(*arrays: pa.Array) -> pa.Array:
        return score(list(arrays))

    def on_pandas(*series: pd.Series) -> pd.DataFrame:
        kinds = {"values": pa.list_(pa.float64())}
        scores = score([pa.array(s, kinds.get(name)) for name, s in zip(score.inputs, series, strict=True)])
        return pa.RecordBatch.from_struct_array(scores).to_pandas()

    if hasattr(F, "arrow_udf"):  # Spark 4.1; faster
        return F.arrow_udf(on_arrow, struct)  # type: ignore[call-overload]
    return F.pandas_udf(on_pandas, struct)  # type: ignore[call-overload]
