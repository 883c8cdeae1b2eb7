"""Sending a task that holds a large model, for one Spark job.

pyspark broadcasts a large function by itself, but the JVM then keeps it long after the job: a few passes with many
clusters would fill its heap. So where there is a `SparkContext` we broadcast the task ourselves, and destroy it after.
"""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import DataFrame

from fuzzyspark.engine.workers import Task

_MIN_BROADCAST_BYTES = 2**20  # pyspark's own threshold


@contextmanager
def shipped(df: DataFrame, task: Task) -> Iterator[Task]:
    """`task`, for jobs in the session of `df` that end within the `with` block."""
    can_broadcast = "_jdf" in vars(df)  # which Spark Connect cannot
    pickled = _Pickled(cloudpickle.dumps(task)) if can_broadcast else None
    if pickled is None or len(pickled.data) < _MIN_BROADCAST_BYTES:
        yield task
        return
    broadcast = df.sparkSession.sparkContext.broadcast(pickled)
    del pickled
    try:
        yield partial(_run_broadcast, broadcast)
    finally:
        broadcast.destroy()


class _Pickled:
    """Comes out of a pickle as the object that `data` holds. A broadcast's own pickler knows no closures."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self.data,)


def _run_broadcast(broadcast: Any, batches: Iterable[pa.RecordBatch]) -> Iterable[pa.RecordBatch]:
    return broadcast.value(batches)  # which a worker decodes once, however many of the tasks it runs
