"""What every algorithm's model can do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fuzzyspark.core.rows import Array, Rows
from fuzzyspark.core.serialization import Record


@dataclass(frozen=True, eq=False)
class ClusterModel(Record):
    """Whatever gives encoded rows their clusters."""

    @property
    def centers(self) -> Array:
        """Shape (k, p), in the encoded space."""
        raise NotImplementedError

    @property
    def k(self) -> int:
        return len(self.centers)

    @property
    def reach(self) -> int:
        """How many clusters one row can belong to."""
        return self.k

    @property
    def tile(self) -> int:
        """How many rows to label at once."""
        raise NotImplementedError

    @property
    def adapts_to_units(self) -> bool:
        """Whether the model learns each feature's scale, so that large numbers do not count for more."""
        return False

    def mapped(self, x: Array) -> Array:
        """Encoded rows in the space where plain distances best match this model's."""
        return x

    def outputs(self, tile: Rows, wanted: Sequence[str]) -> dict[str, Array]:
        """The `prediction` of each row (n,), and at least the other outputs that are `wanted`."""
        raise NotImplementedError

    def predictions(self, rows: Rows) -> Array:
        """The position (n,) of each row's cluster; -1 for noise."""
        parts = [self.outputs(tile, ())["prediction"] for tile in rows.tiles(self.tile)]
        return np.concatenate(parts)
