"""Where the rows come from: the one seam between an input and the code that validates, packs and sums it.

A source says which partitions the tasks run over, and how a task turns its partition into *input batches*. These are
Arrow record batches with the following columns, whose names are in `engine.batches`:

    values        the features of a row, with NaN or null for a missing value and 0 in place of a category:
                  a list<double> or list<float>, or a struct of doubles, whichever the source has at hand
    category<j>   the value of the categorical feature j, for each such feature
    weight        double, if the spec names a weight column
    labels        double or list<double>, if the spec has a supervision reader

The ingest and the scan see nothing else of an input.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame

from fuzzyspark.core.preprocessing.validation import Features
from fuzzyspark.engine import columns
from fuzzyspark.engine.batches import LABELS, WEIGHT
from fuzzyspark.engine.fields import refuse_stream
from fuzzyspark.engine.ingest.spec import InputSpec

# Runs on a worker, and maps the batches of one partition to input batches. Its second argument is a function that
# takes any findings: objects that the source wants back on the driver.
ReadPartition = Callable[[Iterable[pa.RecordBatch], Callable[[Any], None]], Iterable[pa.RecordBatch]]


@dataclass(frozen=True)
class ReadPlan:
    """How to get the input batches: `read` is applied to each partition of `partitions`."""

    partitions: DataFrame
    read: ReadPartition


class BatchSource(ABC):
    """An input that can be read as Arrow batches. It lives on the driver; only its plan's `read` goes to workers."""

    @property
    @abstractmethod
    def frame(self) -> DataFrame:
        """A table with the input's columns, against which names and types are resolved.

        Its rows are looked at only for the length of a vector or an array, and for which text holds categories.
        """

    @abstractmethod
    def plan(self, spec: InputSpec, features: Features) -> ReadPlan:
        """How to read these features, and the other columns that `spec` names. Runs no Spark job."""

    @abstractmethod
    def confirm(self, findings: list[Any]) -> None:
        """Take the findings of all partitions, after a reading and before its rows are used. Raise to reject them."""


class FrameSource(BatchSource):
    """The rows of a DataFrame, as Spark reads them."""

    def __init__(self, df: DataFrame) -> None:
        self._df = df

    @property
    def frame(self) -> DataFrame:
        return self._df

    def plan(self, spec: InputSpec, features: Features) -> ReadPlan:
        return ReadPlan(select_input(self._df, spec, features), _unchanged)

    def confirm(self, findings: list[Any]) -> None:
        """There are none."""


InputTable = DataFrame | BatchSource


def source_of(table: InputTable) -> BatchSource:
    """The source through which a table is read."""
    if isinstance(table, BatchSource):
        return table
    return FrameSource(table)


def select_input(df: DataFrame, spec: InputSpec, features: Features) -> DataFrame:
    """The columns of the input batches, computed by Spark. Refuses columns that are absent or of an unfit type."""
    refuse_stream(df)
    selected = columns.feature_columns(df, spec.source, features)
    if spec.weight:
        selected[WEIGHT] = columns.number(df, spec.weight)
    if spec.labels:
        selected[LABELS] = columns.targets(df, spec.labels.column)
    return df.select(*[column.alias(name) for name, column in selected.items()])


def _unchanged(batches: Iterable[pa.RecordBatch], add_finding: Callable[[Any], None]) -> Iterable[pa.RecordBatch]:
    return batches
