"""Cluster ids that outlive one fit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from fuzzyspark.core.rows import Array
from fuzzyspark.core.serialization import Record

# The entries of a fit's summary that depend on the clusters' ids.
_ONE_VALUE_FOR_EACH_CLUSTER = ("clusterSizes", "eta", "weights")
_LISTS_OF_CLUSTERS = ("coincidentClusters", "collapsedClusters")


@dataclass(frozen=True, eq=False)
class Numbering(Record, tag="Numbering"):
    """The id of each of a model's clusters. An id that none has is retired, and keeps its slot in every list."""

    ids: Array  # (k,), by the clusters' positions in the model
    retired: list[list[Any]]  # the last center of each retired id, lowest first, in the columns' own units

    @property
    def slots(self) -> int:
        """The number of ids, in use or retired."""
        return len(self.ids) + len(self.retired)

    @property
    def retired_ids(self) -> Array:
        return np.setdiff1d(np.arange(self.slots), self.ids)

    def of(self, positions: Array) -> Array:
        """The ids of the clusters at these positions; noise stays -1."""
        ids_then_noise = np.append(self.ids, -1).astype(np.int32)  # position -1 is the last entry
        return ids_then_noise[positions]

    def by_id(self, values: Any, fill: Any = 0) -> Array:
        """`values` (k, ...) as (slots, ...), with `fill` for the retired ids."""
        values = np.asarray(values)
        slots = np.empty((self.slots, *values.shape[1:]), values.dtype)
        slots[:] = fill
        slots[self.ids] = values
        return slots

    def outputs(self, outputs: dict[str, Array]) -> dict[str, Array]:
        """A model's `outputs` with ids for positions. Those with an entry for every cluster become (n, slots)."""
        renumbered = dict(outputs)
        for name, values in outputs.items():
            if name in ("prediction", "topClusters"):
                renumbered[name] = self.of(values)
            elif values.ndim == 2 and name != "topMemberships":
                # A row with no memberships (NaN) has none in a retired slot either.
                zero_or_nan = 0 * values[:, 0]
                renumbered[name] = self.by_id(values.T, zero_or_nan).T
        return renumbered

    def summary(self, summary: dict[str, Any]) -> dict[str, Any]:
        """A fit's summary, with ids where its values have positions."""
        renumbered = summary | {"retiredIds": self.retired_ids.tolist()}
        for name, values in summary.items():
            if name in _ONE_VALUE_FOR_EACH_CLUSTER:
                renumbered[name] = self.by_id(values).tolist()
            elif name in _LISTS_OF_CLUSTERS:
                renumbered[name] = self.of(np.array(values, dtype=int)).tolist()
        return renumbered
