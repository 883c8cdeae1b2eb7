"""Scoring rows with a fitted model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fuzzyspark.core.encoding import Encoding
from fuzzyspark.core.model import Labelling
from fuzzyspark.core.record import Array, Record
from fuzzyspark.core.rows import Rows
from fuzzyspark.core.screening import Faults, refuse


@dataclass(frozen=True, eq=False)
class Scorer(Record):
    """All that is needed to turn raw rows into outputs; what a saved model holds."""

    encoding: Encoding
    clusters: Labelling

    def score(
        self, x: Array, outputs: Sequence[str], handle_invalid: str, unreadable: Array | None = None
    ) -> tuple[dict[str, Array], Array]:
        """The named outputs for the usable rows of raw `x` (n, p), and which rows (n,) are unusable."""
        faults: Faults = Counter()
        x, bad = self.encoding.features.screen(x, handle_invalid == "impute", faults, self.encoding.fill)
        if bad.any() and handle_invalid != "keep":
            raise refuse(faults, handle_invalid)
        if unreadable is not None:
            bad |= unreadable
        if bad.any():
            x = x[~bad]
        rows = Rows.of(x)
        tiles = rows.tiles(self.clusters.tile) if len(rows) else [rows]
        parts = [self.clusters.outputs(self.encoding.encode_rows(tile), outputs) for tile in tiles]
        return {name: np.concatenate([part[name] for part in parts]) for name in outputs}, bad
