"""Category values. They travel as numeric codes, so that no pass is needed to list them first."""

from __future__ import annotations

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd

from fuzzyspark.core.record import Array

MAX_LEVELS = 1000


def text_of(value: Any) -> str | None:
    """The same text for a category however it was typed: 4, 4.0 and '4' are one. None for a gap."""
    if pd.isna(value):
        return None
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return str(int(value)) if isinstance(value, float | np.floating) and float(value).is_integer() else str(value)


def codes_of(values: Iterable[Any]) -> Array:
    """52 bits of a hash of each value, which a float holds exactly; 0 for a gap."""

    def code(text: str | None) -> int:
        return 0 if text is None else int.from_bytes(blake2b(text.encode(), digest_size=7).digest(), "big") >> 4

    return np.array([code(text_of(value)) for value in values], dtype=np.float64)


def sorted_levels(values: Iterable[Any]) -> list[Any]:
    """The distinct categories in order, a gap first."""
    distinct = {text_of(value): value for value in values}
    return [None] * (None in distinct) + sorted(value for text, value in distinct.items() if text is not None)
