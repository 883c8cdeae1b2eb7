"""Checking raw feature values, the same way for fitting, for `transform` and for NumPy scoring."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from fuzzyspark.core.errors import InputError
from fuzzyspark.core.record import Array, Record

LARGEST = 1e100  # squares of such values, summed over any table, stay finite

MISSING = "null or NaN"
INFINITE = "infinite (or beyond 1e100)"
WRONG_LENGTH = "of the wrong length"
NEGATIVE_WEIGHT = "negative"

Faults = Counter[tuple[str, str]]  # rows, by column and cause


@dataclass(frozen=True, eq=False)
class Features(Record):
    """The features that a model reads, in order, and what is done to them before anything is learned."""

    names: list[str]
    logged: list[int] = field(default_factory=list)  # positions that take a signed log1p

    def screen(self, x: Array, impute: bool, faults: Faults) -> tuple[Array, Array]:
        """Raw rows (n, p) after the logarithms, and which of them are unusable; adds to `faults`.

        Gaps come back as NaN, and with `impute` they leave a row usable. `x` itself is not changed.
        """
        bad = np.zeros(len(x), dtype=bool)
        if x.size and not (x.min() >= -LARGEST and x.max() <= LARGEST):
            missing, gaps = np.isnan(x), ~(np.abs(x) <= LARGEST)
            self._count(faults, MISSING, missing)
            self._count(faults, INFINITE, gaps & ~missing)
            x = np.where(gaps, np.nan, x)
            if not impute:
                bad |= gaps.any(axis=1)
        return self.log(x), bad

    def _count(self, faults: Faults, cause: str, cells: Array) -> None:
        counts = cells.sum(axis=0)
        faults.update({(self.names[j], cause): int(counts[j]) for j in np.flatnonzero(counts)})

    def log(self, x: Array) -> Array:
        return self._bend(x, np.log1p)

    def unlog(self, x: Array) -> Array:
        return self._bend(x, np.expm1)

    def _bend(self, x: Array, function: np.ufunc) -> Array:
        if self.logged:
            x = x.copy()
            x[..., self.logged] = np.copysign(function(np.abs(x[..., self.logged])), x[..., self.logged])
        return x


def describe(faults: Faults) -> str:
    worst = [f"column '{name}' is {cause} in {n:,} row(s)" for (name, cause), n in faults.most_common(8)]
    return "; ".join(worst) + ("; and more" if len(faults) > 8 else "")


def refuse(faults: Faults, handle_invalid: str) -> InputError:
    """The error for rows that `handle_invalid` does not let pass."""
    remedy = "Mend or filter those rows, or set handleInvalid='keep' to leave them unlabelled"
    if handle_invalid == "error" and any(cause in (MISSING, INFINITE) for _, cause in faults):
        remedy += ", or 'impute' to fill gaps in the features with the column's median"
    return InputError(f"Invalid input: {describe(faults)}. {remedy}.")
