"""The reduce of a pass: from each task's partial result to one on the driver, in memory that is bounded by bytes."""

from __future__ import annotations

import math
import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial, reduce
from itertools import groupby
from operator import itemgetter
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from fuzzyspark.core.errors import InputError
from fuzzyspark.engine.caching import cached
from fuzzyspark.engine.compatibility import PARTIAL_PIECE_BYTES, collect_as_arrow
from fuzzyspark.engine.workers import explain_worker_failures, mapped, partition_id

T = TypeVar("T")
Audit = TypeVar("Audit")

# A partition's pickled result, cut into numbered pieces. Each has the checksum of the whole.
PARTIAL = "part long, piece long, checksum long, value binary"

_DRIVER_BYTES = 2**26  # partial results that the driver takes at once
_MAX_PAIRED_BYTES = 2**27  # two larger ones are merged on the cluster too
_SMALL_RESULT_BYTES = 2**22  # beyond which fetching them as Arrow is quicker
_PICKLE_PROTOCOL = 5  # the first that copies an array only once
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
    total = next(results, None)
    if total is None:
        return
    for result in results:
        total = merge(total, result)
        del result  # before the next is made, since each may take hundreds of megabytes
    value = pickle.dumps(total, protocol=_PICKLE_PROTOCOL)
    del total
    edges = np.r_[0 : len(value) : PARTIAL_PIECE_BYTES, len(value)].astype(np.int32)
    count = len(edges) - 1
    pieces = pa.Array.from_buffers(pa.binary(), count, [None, pa.py_buffer(edges), pa.py_buffer(value)])
    part, checksum = (np.full(count, number, np.int64) for number in (partition_id(), zlib.crc32(value)))
    yield pa.record_batch({"part": part, "piece": np.arange(count), "checksum": checksum, "value": pieces})


def gather(partials: DataFrame, merge: Callable[[T, T], T], count: int, bytes_each: int) -> T:
    """On the driver: the merge of about `count` partial results, which `reduced` made.

    While they are too much to fetch, middle stages merge them on the cluster.
    """
    fetchable = max(2, _DRIVER_BYTES // bytes_each) if bytes_each <= _MAX_PAIRED_BYTES else 1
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
    if total_bytes <= _DRIVER_BYTES:
        return _rows_of(collect_as_arrow(partials))
    # A Spark job for each share, so that neither the JVM's heap nor `spark.driver.maxResultSize` need hold them all.
    # `toLocalIterator` would do the same, but the JVM never frees what that has fetched.
    shares = math.ceil(total_bytes / _DRIVER_BYTES)
    with ExitStack() as cleanup:
        partials = cached(partials, cleanup)
        tables = (collect_as_arrow(partials.where(f"piece % {shares} = {share}")) for share in range(shares))
        return [row for table in tables for row in _rows_of(table)]


def _rows_of(table: pa.Table | pa.RecordBatch) -> list[dict[str, Any]]:
    """Rows of `PARTIAL`, whose values are views. Thousands of copies would leave holes in the heap."""
    rows = table.select(["part", "piece", "checksum"]).to_pylist()
    return [row | {"value": value.as_buffer()} for row, value in zip(rows, table["value"], strict=True)]


def _combine(merge: Callable[[T, T], T], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The task of a middle stage."""
    rows = (row for batch in batches for row in _rows_of(batch))
    return reduced(_unpickled(rows), merge)


def _unpickled(rows: Iterable[Any]) -> Iterator[Any]:
    """The results in sorted rows of `PARTIAL`, one at a time."""
    for _, group in groupby(rows, itemgetter("part")):
        pieces = list(group)
        value = b"".join(piece["value"] for piece in pieces)
        if zlib.crc32(value) != pieces[0]["checksum"]:  # its shares came from two evaluations
            raise InputError(
                "The table gave other rows when a lost result was computed again. Write it to storage, and read it "
                "from there."
            )
        del pieces
        result = pickle.loads(value)
        del value
        yield result
