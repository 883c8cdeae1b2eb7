"""A table ingested once: its encoding, its sample, and sums over all of its rows."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from pyspark.sql import DataFrame

from fuzzyspark.core.encoding import Encoding
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.moments import Moments, middle_values
from fuzzyspark.core.record import Array
from fuzzyspark.core.rows import Rows, add
from fuzzyspark.core.screening import NEGATIVE_WEIGHT, WRONG_LENGTH, Features, describe, refuse
from fuzzyspark.engine import columns
from fuzzyspark.engine.blocks import Blocks
from fuzzyspark.engine.packing import Packer, Report

T = TypeVar("T")

log = logging.getLogger(__name__)

SAMPLE_ROWS = 65_536
_SAMPLE_CELLS = 2**22  # 32 MB


@dataclass(frozen=True)
class Input:
    """How to read a table. Fits with equal inputs can share one ingest."""

    source: str | tuple[str, ...]
    weight: str | None = None
    handle_invalid: str = "error"
    standardise: bool = False
    logged: tuple[str, ...] = ()
    sample_size: int | None = None
    seed: int = 0


@contextmanager
def ingest(df: DataFrame, spec: Input, k: int, check: Callable[[Features], None]) -> Iterator[Dataset]:
    """The table, ready for fits of up to `k` clusters. `check` may refuse its features before any pass."""
    if df.isStreaming:
        raise InputError("A streaming DataFrame cannot be fitted. Fit on a table, then transform the stream.")
    names = columns.feature_names(df, spec.source)
    features = Features(names, _positions(spec.logged, names))
    check(features)
    size = spec.sample_size or max(min(SAMPLE_ROWS, _SAMPLE_CELLS // len(names)), 100 * k)
    with ExitStack() as cleanup:
        yield Dataset(_read(df, spec, features, size, cleanup), spec, features, size, k)


def _positions(wanted: Sequence[str], names: list[str]) -> list[int]:
    if unknown := [name for name in wanted if name not in names]:
        raise InputError(f"logCols names {unknown}, which are not among the features {names[:40]}.")
    return sorted({names.index(name) for name in wanted})


def _read(df: DataFrame, spec: Input, features: Features, size: int, cleanup: ExitStack) -> Blocks:
    selected = columns.feature_columns(df, spec.source)
    if spec.weight:
        selected["weight"] = columns.number(df, spec.weight)
    source = spec.source if isinstance(spec.source, str) else ""
    packer = Packer(features, source, spec.weight, spec.handle_invalid == "impute", spec.standardise, size, spec.seed)
    blocks = Blocks(df.select(*[column.alias(name) for name, column in selected.items()]), packer, cleanup)
    report = blocks.report
    log.info("Read %s rows", f"{report.rows:,}")
    if negative := Counter({key: n for key, n in report.faults.items() if key[1] == NEGATIVE_WEIGHT}):
        raise InputError(f"Weights must be zero or more, but {describe(negative)}.")
    if report.invalid and spec.handle_invalid != "keep":
        raise refuse(report.faults, spec.handle_invalid)
    if report.faults[source, WRONG_LENGTH] > report.rows / 2:
        raise InputError(
            f"The first rows of column '{source}' have length {len(features.names)}, but most rows have "
            "another. Filter the table to rows of one length."
        )
    if not report.packed:
        cause = describe(report.faults) or ("every weight is zero" if report.rows else "the table is empty")
        raise InputError(f"There are no rows to fit: {cause}.")
    return blocks


class Dataset:
    """A `core.rows.Source` over a table. Its rows are encoded; the driver holds at most the sample."""

    def __init__(self, blocks: Blocks, spec: Input, features: Features, size: int, k: int) -> None:
        self._blocks = blocks
        self.report: Report = blocks.report
        self.whole = self.report.packed <= size
        rows = blocks.collect() if self.whole else blocks.sample()
        if not self.whole:
            blocks.balance()
        moments, fill = self.report.moments, None
        assert moments is not None
        if spec.handle_invalid == "impute":
            moments, fill = self._imputed(features, moments, rows)
        encoding = Encoding.of(features, moments, spec.standardise, fill)
        rows = Rows(encoding.filled(rows.x), rows.w, rows.labels).merged()
        if not self.whole and len(rows) < 2 * k:
            rows = self._with_rare_rows(rows, encoding, max(size, 2 * k) if len(rows) < k else size)
        if self.whole:  # again, in an order that no partitioning changes
            encoding = Encoding.of(features, Moments.of(rows.x, rows.w), spec.standardise, fill)
        self.encoding = encoding.centered_on(rows)
        self.sample = self.encoding.encode_rows(rows)
        self._example, self._passes = rows[:1], 0
        log.info("Holding %s %s rows on the driver", f"{len(rows):,}", "distinct" if self.whole else "sampled")

    def aggregate(self, mapper: Callable[[Rows], T], merge: Callable[[T, T], T] = add) -> T:
        if self.whole:
            return mapper(self.sample)
        self._passes += 1
        log.info("Pass %d over the table", self._passes)
        return self._blocks.fold(partial(_encoded, self.encoding, mapper), merge, self._example)

    def _imputed(self, features: Features, moments: Moments, held: Rows) -> tuple[Moments, Array]:
        """The moments once gaps are filled, and the medians that fill them."""
        if empty := [name for name, seen in zip(features.names, moments.weight, strict=True) if not seen]:
            raise InputError(f"Columns {empty} hold no value, so there is no median to impute. Leave them out.")

        def aggregate(mapper: Callable[[Rows], Any], merge: Callable[[Any, Any], Any]) -> Any:
            return mapper(held) if self.whole else self._blocks.fold(mapper, merge, held[:1])

        low, high = middle_values(aggregate, moments)
        fill = np.where(low == high, low, features.log((features.unlog(low) + features.unlog(high)) / 2))
        return moments + Moments(np.maximum(self.report.weight - moments.weight, 0), fill, 0 * fill), fill

    def _with_rare_rows(self, sample: Rows, encoding: Encoding, limit: int) -> Rows:
        """For a sample with hardly k distinct rows: all of the table's if they are few, else some more."""
        found = self._blocks.fold(partial(_distinct, encoding, limit), partial(_merge_distinct, limit))
        self.whole = len(found) <= limit
        return found if self.whole else Rows.join([sample, found]).merged()


def _encoded(encoding: Encoding, mapper: Callable[[Rows], T], rows: Rows) -> T:
    return mapper(encoding.encode_rows(rows))


def _distinct(encoding: Encoding, limit: int, rows: Rows) -> Rows:
    return Rows(encoding.filled(rows.x), rows.w, rows.labels).merged()[: limit + 1]


def _merge_distinct(limit: int, a: Rows, b: Rows) -> Rows:
    return Rows.join([a, b]).merged()[: limit + 1]
