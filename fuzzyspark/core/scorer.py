"""Scoring rows with a fitted model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fuzzyspark.core.encoding import Encoding
from fuzzyspark.core.model import Clusters
from fuzzyspark.core.record import Array, Record
from fuzzyspark.core.rows import Rows
from fuzzyspark.core.rules import nearest
from fuzzyspark.core.screening import Faults, refuse


@dataclass(frozen=True, eq=False)
class Scorer(Record):
    """All that is needed to turn raw rows into outputs; what a saved model holds."""

    encoding: Encoding
    clusters: Clusters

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
        tiles = rows.tiles(self.clusters.geometry.tile) if len(rows) else [rows]
        parts = [self._outputs(self.encoding.encode_rows(tile), outputs) for tile in tiles]
        return {name: np.concatenate([part[name] for part in parts]) for name in outputs}, bad

    def _outputs(self, tile: Rows, wanted: Sequence[str]) -> dict[str, Array]:
        geometry, rule = self.clusters.geometry, self.clusters.rule
        d = geometry.dissimilarity(tile.x)
        winners = rule.winners(d)
        found: dict[str, Array] = {"prediction": winners.astype(np.int32)}
        if "distance" in wanted:
            own = np.where(winners < 0, nearest(d), winners) if rule.noise else winners
            found["distance"] = geometry.distance(d[own, np.arange(len(tile))], own)
        if set(wanted) - found.keys():
            memberships, _, loss, typicalities = rule.assign(d, tile.labels)
            found["logDensity"] = loss / -2  # of a mixture
            if typicalities is not None:
                found["typicality"] = typicalities.T
            found |= {"membership": np.ascontiguousarray(memberships.T), "confidence": memberships.max(axis=0)}
        return found
