"""Sums over a table that is read at most twice, for which a cache would cost more than it saves."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

import pyarrow as pa
from pyspark.sql import DataFrame

from fuzzyspark.core.encoding import Encoding
from fuzzyspark.core.rows import Rows, add
from fuzzyspark.engine.blocks import PARTIAL, gather, reduced
from fuzzyspark.engine.dataset import encoded
from fuzzyspark.engine.packing import Packer, Report
from fuzzyspark.engine.reading import Input, check_report, selection
from fuzzyspark.engine.workers import mapped

T = TypeVar("T")
Found = tuple[Report, Any]


class Scan:
    """Offers `aggregate`, as a `Dataset` does, over rows in a given encoding. `report` is that of the last pass."""

    def __init__(self, df: DataFrame, spec: Input, encoding: Encoding, large_sums: bool) -> None:
        self._spec, self._encoding, self._large_sums = spec, encoding, large_sums
        self._columns, self._packer = selection(df, spec, encoding.features, 0)
        self.report = Report()

    def aggregate(self, mapper: Callable[[Rows], T], merge: Callable[[T, T], T] = add) -> T:
        both = partial(_merge, merge)
        task = partial(_map, self._packer, partial(encoded, self._encoding, mapper, merge), both)
        # How many partitions there are is not known here, so large sums always get a middle stage.
        parts = mapped(self._columns, task, PARTIAL)
        self.report, result = gather(parts, both, 1024 if self._large_sums else 1, 2**22)
        check_report(self.report, self._spec, self._packer)
        return result


def _map(
    packer: Packer, mapper: Callable[[Rows], Any], merge: Any, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    def results() -> Iterator[Found]:
        yield Report(), None
        for table, report in packer.tables(batches, statistics=False):
            yield report, mapper(packer.unpack(table)) if len(table) else None

    return reduced(results(), merge)


def _merge(merge: Callable[[Any, Any], Any], a: Found, b: Found) -> Found:
    return a[0] + b[0], b[1] if a[1] is None else a[1] if b[1] is None else merge(a[1], b[1])
