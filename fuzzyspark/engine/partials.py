"""The reduce of a pass: from each task's partial result to one on the driver, in memory that is bounded by bytes."""

from __future__ import annotations

import math
import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from itertools import groupby
from operator import itemgetter
from typing import Any, Generic, TypeVar

import pyarrow as pa
from pyspark.sql import DataFrame

from fuzzyspark.core.errors import InputError
from fuzzyspark.engine.compatibility import PARTIAL_PIECE_BYTES, collect_as_arrow
from fuzzyspark.engine.workers import explain_worker_failures, mapped, partition_id

T = TypeVar("T")
Audit = TypeVar("Audit")

# A partition's pickled result, cut into numbered pieces.
PARTIAL = "part long, piece long, value binary"

_DRIVER_BYTES = 2**26  # partial results that the driver takes at once
_SMALL_RESULT_BYTES = 2**22
_RESULT_BYTES = 2**28  # that one Spark job hands over: a quarter of `spark.driver.maxResultSize`, unless that is set
_FAN_IN = 64  # partial results that a task of a middle stage merges, one at a time


@dataclass(frozen=True)
class Audited(Generic[Audit, T]):
    """The result of a pass over some rows, with an account of which rows those were."""

    audit: Audit  # a fingerprint or a report, which adds up with `+`
    result: T | None  # None where there was no row


def merge_audited(merge: Callable[[T, T], T], first: Audited[Any, T], second: Audited[Any, T]) -> Audited[Any, T]:
    audit = first.audit + second.audit
    if first.result is None:
        return Audited(audit, second.result)
    if second.result is None:
        return Audited(audit, first.result)
    return Audited(audit, merge(first.result, second.result))


def reduced(results: Iterator[T], merge: Callable[[T, T], T]) -> Iterator[pa.RecordBatch]:
    """On a worker: the merge of `results`, as rows of `PARTIAL`. Without results there are no rows."""
    try:
        first = next(results)
    except StopIteration:
        return
    value = pickle.dumps(reduce(merge, results, first))
    pieces = [value[start : start + PARTIAL_PIECE_BYTES] for start in range(0, len(value), PARTIAL_PIECE_BYTES)]
    yield pa.record_batch({"part": [partition_id()] * len(pieces), "piece": range(len(pieces)), "value": pieces})


def gather(partials: DataFrame, merge: Callable[[T, T], T], count: int, bytes_each: int) -> T:
    """On the driver: the merge of about `count` partial results, which `reduced` made.

    While they are too much to fetch, middle stages merge them on the cluster.
    """
    fetchable = max(2, _DRIVER_BYTES // bytes_each) if bytes_each <= _RESULT_BYTES else 1
    while count > fetchable:
        count = math.ceil(count / _FAN_IN)
        regrouped = partials.repartition(count, "part").sortWithinPartitions("part", "piece")
        partials = mapped(regrouped, partial(_combine, merge), PARTIAL)
    with explain_worker_failures():
        rows = sorted(_fetched(partials, count * bytes_each), key=itemgetter("part", "piece"))
    if not rows:
        raise InputError("There are no rows to work on: the table is empty.")
    return reduce(merge, _unpickled(rows))


def _fetched(partials: DataFrame, total_bytes: int) -> Iterable[Any]:
    if total_bytes <= _SMALL_RESULT_BYTES:
        return partials.collect()
    if total_bytes <= _RESULT_BYTES:
        return collect_as_arrow(partials).to_pylist()
    return partials.repartition(math.ceil(total_bytes / _DRIVER_BYTES), "piece").toLocalIterator()  # a job for each


def _combine(merge: Callable[[T, T], T], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The task of a middle stage."""
    rows = (row for batch in batches for row in batch.to_pylist())
    return reduced(_unpickled(rows), merge)


def _unpickled(rows: Iterable[Any]) -> Iterator[Any]:
    """The results in sorted rows of `PARTIAL`, one at a time."""
    for _, pieces in groupby(rows, itemgetter("part")):
        yield pickle.loads(b"".join(piece["value"] for piece in pieces))
