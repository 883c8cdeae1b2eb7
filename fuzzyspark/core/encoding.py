"""Between the columns' own units and the space that a model works in."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fuzzyspark.core.errors import InputError
from fuzzyspark.core.moments import Moments, quantiles
from fuzzyspark.core.record import Array, Record
from fuzzyspark.core.rows import Rows
from fuzzyspark.core.screening import Features


@dataclass(frozen=True, eq=False)
class Encoding(Record):
    """Screened rows become `(x - origin) / unit`, with `fill` in their gaps. All three have shape (p,)."""

    features: Features
    origin: Array
    unit: Array | None = None  # zero for a constant column, which then counts for nothing
    fill: Array | None = None

    @staticmethod
    def of(features: Features, moments: Moments, standardise: bool, fill: Array | None) -> Encoding:
        unit = np.sqrt(moments.variance) if standardise else None
        return Encoding(features, moments.mean, unit, fill)

    def centered_on(self, sample: Rows) -> Encoding:
        """With the origin at medians of the screened `sample`.

        Unlike the mean, they stay near most rows whatever the outliers, and whole numbers stay whole.
        """
        few = sample[:: max(1, len(sample) // 2000)]
        return replace(self, origin=np.array([quantiles(column, few.w, 0.5) for column in few.x.T]))

    @cached_property
    def factor(self) -> Array:
        if self.unit is None:
            return np.ones(len(self.origin))
        return np.divide(1.0, self.unit, out=np.zeros_like(self.unit), where=self.unit > 0)

    def filled(self, x: Array) -> Array:
        return x if self.fill is None else np.where(np.isnan(x), self.fill, x)

    def encode(self, x: Array) -> Array:
        x = self.filled(x) - self.origin
        if self.unit is not None:
            x *= self.factor
        return x

    def encode_rows(self, rows: Rows) -> Rows:
        return Rows(self.encode(rows.x), rows.w, rows.labels)

    def decode(self, centers: Array) -> Array:
        """Centers in the columns' own units."""
        return self.features.unlog(self.origin + (centers if self.unit is None else centers * self.unit))

    def raw(self, rows: object, what: str) -> Array:
        """A user's rows (n, p), or one row, as numbers."""
        names = self.features.names
        try:
            x = np.array(rows, dtype=np.float64, ndmin=2)
        except (TypeError, ValueError) as error:
            raise InputError(f"{what} must be rows of {len(names)} numbers each: {error}") from None
        if x.ndim != 2 or x.shape[1] != len(names):
            raise InputError(f"{what} must be rows of {len(names)} features each, but has shape {x.shape}.")
        return x
