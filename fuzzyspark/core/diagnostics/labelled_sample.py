"""A table's sample under a model: what pictures, profiles and comparisons between runs are made from."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fuzzyspark.core.cmeans.api import Clusters
from fuzzyspark.core.fitted.cluster_model import ClusterModel
from fuzzyspark.core.fitted.scorer import Scorer
from fuzzyspark.core.numerics.groups import members
from fuzzyspark.core.numerics.sphere import mean_longitude, wrap_longitudes
from fuzzyspark.core.rows import Array, Rows

# A row is ambiguous if its second cluster comes this close to its first. The report's text states both.
_AMBIGUOUS_MEMBERSHIP_RATIO = 0.5
_AMBIGUOUS_DISTANCE_RATIO = 1.1


class Certainty(NamedTuple):
    """How clearly each row (n,) belongs to its cluster."""

    score: Array  # from 0 to 1
    is_ambiguous: Array


@dataclass(frozen=True)
class LabelledSample:
    """Weighted rows that stand for a table, each with its cluster."""

    scorer: Scorer
    validated: Rows  # after any logarithms, with missing values imputed and categories as codes
    labels: Array  # ids; -1 is noise
    is_full_table: bool  # whether these are all of the table's rows
    has_memberships: bool

    @property
    def w(self) -> Array:
        return self.validated.w

    @cached_property
    def raw(self) -> Array:
        """The rows (n, p) in the columns' own units."""
        return self.scorer.encoding.features.unlog(self.validated.x)

    @cached_property
    def unwrapped(self) -> Array:
        """`raw`, with any longitudes written so that places on both sides of the date line lie together."""
        if self.scorer.encoding.features.domain != "haversine":
            return self.raw
        latitude, longitude = self.raw.T
        middle = mean_longitude(longitude, self.w)
        return np.column_stack([latitude, wrap_longitudes(longitude, middle)])

    @cached_property
    def rows(self) -> Rows:
        """The rows in the space where plain distances are the model's."""
        return Rows.of(self.to_model_space(self.validated.x), self.w)

    def to_model_space(self, validated: Array) -> Array:
        """Any validated rows (n, p), in the space of `rows`."""
        return self.scorer.clusters.mapped(self.scorer.encoding.encode(validated))

    @cached_property
    def centers(self) -> Array:
        """In the space of `rows`, in the order of the scorer's `ids`."""
        return self.scorer.clusters.mapped(self.scorer.clusters.centers)

    @cached_property
    def certainty(self) -> Certainty | None:
        """By memberships, or else by distances to centers. None for a model that has neither, or one cluster."""
        model = self.scorer.clusters
        if model.k < 2 or not (self.has_memberships or isinstance(model, Clusters)):
            return None
        tiles = map(self.scorer.encoding.encode_rows, self.validated.tiles(model.tile))
        if self.has_memberships:
            parts = [_certainty_by_membership(model, tile) for tile in tiles]
        else:
            assert isinstance(model, Clusters)
            parts = [_certainty_by_distance(model, tile) for tile in tiles]
        score = np.concatenate([part.score for part in parts])
        is_ambiguous = np.concatenate([part.is_ambiguous for part in parts])
        is_noise = self.labels < 0
        return Certainty(score, is_ambiguous & ~is_noise)

    def ambiguous_shares(self) -> dict[int | None, float]:
        """The share of ambiguous rows by cluster id, and under None of all rows. Empty if there is no `certainty`."""
        if self.certainty is None:
            return {}
        is_ambiguous = self.certainty.is_ambiguous
        shares: dict[int | None, float] = {None: float(np.average(is_ambiguous, weights=self.w))}
        for label, positions in members(self.labels):
            shares[label] = float(np.average(is_ambiguous[positions], weights=self.w[positions]))
        return shares


def _certainty_by_membership(model: ClusterModel, tile: Rows) -> Certainty:
    """The score is a row's largest membership."""
    output = "topMemberships" if isinstance(model, Clusters) and model.searches else "membership"
    memberships = np.nan_to_num(model.outputs(tile, [output])[output])
    memberships = np.column_stack([memberships, np.zeros(len(tile))])  # a second, even if there is only one
    partitioned = np.partition(memberships, -2, axis=1)
    largest = partitioned[:, -1]
    second = partitioned[:, -2]
    return Certainty(largest, second >= _AMBIGUOUS_MEMBERSHIP_RATIO * largest)


def _certainty_by_distance(model: Clusters, tile: Rows) -> Certainty:
    """The score is 1 less the ratio of a row's distances to its nearest and its second nearest center."""
    _, two_smallest = model.nearest(tile.x, 2)
    nearest, second = two_smallest ** (1 / model.geometry.degree)
    ratio = np.divide(nearest, second, out=np.ones(len(second)), where=second > 0)
    return Certainty(1 - ratio, second <= _AMBIGUOUS_DISTANCE_RATIO * nearest)
