"""The workarounds for particular versions of Spark, each with the versions that need it.

When support for a version ends, what is marked with it here can go. One more stands elsewhere, because every version
needs it for another reason: the anchor column in `udf.py` also avoids a fault of Spark 4.3.
"""

# There is no `from __future__ import annotations`, since Spark tells the kind of a UDF by its annotations.
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import contextmanager
from inspect import signature
from typing import Any, Iterator, Tuple  # noqa: UP035  (Spark 3.5 knows an iterator UDF only by these spellings)
from zipimport import zipimporter

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import LongType

# Spark 3.5 bounds an Arrow batch by its rows alone, at 10,000, so binary values are kept small.
BLOCK_BYTES = 2**10  # a cached block of rows; small batches are also the quickest to hand over, on any version
PARTIAL_PIECE_BYTES = 2**13  # a piece of a partial result: 80 MB to a batch
SHUFFLE_PIECE_CELLS = 2**11  # the doubles in a shuffle record of DBSCAN: 160 MB to a batch

_FILTERS_LOCK = threading.Lock()  # else two fits at once could restore each other's warning filters

_MapBatches = Callable[[Iterable[pa.RecordBatch]], Iterable[pa.RecordBatch]]


def is_spark(table: object) -> bool:
    """Whether this is a Spark DataFrame, classic or Connect.

    Spark 3.5: the two kinds share no base class.
    """
    return hasattr(type(table), "mapInArrow")


def jvm_stack_traces(error: Exception) -> list[str]:
    """The JVM's stack trace of an error, if it has one.

    Spark 3.5 calls it `stackTrace`, and Spark 4 `_stackTrace`.
    """
    traces = [getattr(error, name, None) for name in ("stackTrace", "_stackTrace")]
    return [trace for trace in traces if trace]


def replicated_local_checkpoint(df: DataFrame) -> DataFrame:
    """A local checkpoint on two executors.

    Spark 3.5: `localCheckpoint` takes no storage level, so there is one copy.
    """
    if "storageLevel" not in signature(df.localCheckpoint).parameters:
        return df.localCheckpoint()
    return df.localCheckpoint(storageLevel=StorageLevel.MEMORY_AND_DISK_2)


def forget_zip_importers() -> None:
    """On a worker: spare the next task 0.2 s.

    Older releases invalidate Python's import caches before each task, and every zip importer then reads its archive's
    index again. Spark 3.5 needs this; Spark 4.3 does so only when the path has changed.
    """
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimporter):
            del sys.path_importer_cache[path]


@contextmanager
def without_the_pandas_warning() -> Iterator[None]:
    """Around making an Arrow function, whose batches never meet pandas.

    Spark 4.3 then warns that it does not fully support pandas 3, the only pandas that Python 3.15 has.
    """
    with _FILTERS_LOCK, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
        yield


def batch_udf(df: DataFrame, task: _MapBatches, inputs: Mapping[str, Column], struct: str) -> tuple[Any, list[Column]]:
    """A UDF that runs `task` over a partition's batches of `inputs`, and the arguments to call it with.

    The caller adds one more argument, which the task does not see. The result has the schema `struct`.

    Spark 3.5 and 4.0 have no Arrow UDFs, so there the batches go through pandas, which is slower.
    """
    if hasattr(F, "arrow_udf"):
        return _arrow_udf(task, list(inputs), struct), list(inputs.values())
    arguments, schema = _pandas_arguments(df, inputs)
    return _pandas_udf(task, schema, struct), arguments


def _arrow_udf(task: _MapBatches, names: list[str], struct: str) -> Any:
    def run(arguments: Iterator[Tuple[pa.Array, ...]]) -> Iterator[pa.Array]:  # noqa: UP006
        batches = (pa.record_batch(list(arrays[:-1]), names) for arrays in arguments)
        return (batch.to_struct_array() for batch in task(batches))

    with without_the_pandas_warning():
        return F.arrow_udf(run, struct)  # type: ignore[call-overload]


def _pandas_arguments(df: DataFrame, inputs: Mapping[str, Column]) -> tuple[list[Column], pa.Schema]:
    """The inputs, and the Arrow types to give them back once pandas has chosen its own.

    Beside a null, pandas would round a long to a double. Longs are only ever categories, whose text serves as well.
    """
    arguments = []
    types = {}
    fields = df.select(*inputs.values()).schema
    for (name, column), field in zip(inputs.items(), fields, strict=True):
        if field.dataType == LongType():
            arguments.append(column.cast("string"))
            types[name] = pa.string()
        else:
            arguments.append(column)
            types[name] = to_arrow_type(field.dataType)
    return arguments, pa.schema(types)


def _pandas_udf(task: _MapBatches, schema: pa.Schema, struct: str) -> Any:
    import pandas as pd  # here, since every worker imports this module

    def to_batch(series: tuple[pd.Series, ...]) -> pa.RecordBatch:
        arrays = [pa.array(values, kind) for values, kind in zip(series[:-1], schema.types, strict=True)]
        return pa.record_batch(arrays, schema.names)

    def run(arguments: Iterator[Tuple[pd.Series, ...]]) -> Iterator[pd.DataFrame]:  # noqa: UP006
        return (batch.to_pandas() for batch in task(map(to_batch, arguments)))

    return F.pandas_udf(run, struct)  # type: ignore[call-overload]


def collect_as_arrow(df: DataFrame) -> pa.Table:
    """The rows on the driver, in half the time that `collect` takes for large values.

    Spark 3.5 has no `toArrow`.
    """
    if hasattr(type(df), "toArrow"):
        return df.toArrow()
    schema = pa.schema({field.name: to_arrow_type(field.dataType) for field in df.schema})
    return pa.Table.from_pylist([row.asDict() for row in df.collect()], schema)
