"""Which of today's clusters are which of an earlier model's."""

from __future__ import annotations

import numpy as np

from fuzzyspark.core.numerics.groups import members
from fuzzyspark.core.numerics.neighbours import Neighbours
from fuzzyspark.core.rows import Array, Rows

_NEAR = 2.0  # standard deviations from a center, within which most of a cluster's rows lie
_APART = 3.0  # summed deviations between two centers, beyond which even skewed clusters have a gap between them
_SLIGHT = 0.1  # of the way to a newcomer, which a tight cluster may move and still be where it was
_TOO_FEW_SAMPLED_ROWS = 12  # of so few, most may by chance be among the third that have changed sides


def match(
    rows: Rows, old_labels: Array, new_labels: Array, old_centers: Array, new_centers: Array, is_sample: bool = False
) -> Array:
    """For each new center the position of its old one, or -1. The labels of `rows` are positions too.

    A pair must share most of the rows of each. But an old model labels even a wholly new group, so a pair must also be
    near, and the rows of a new group that lies well away from an old cluster do not count as that cluster's.
    """
    matches = np.full(len(new_centers), -1)
    if not len(old_centers) or not len(new_centers):
        return matches
    old = _Partition(rows, old_labels, old_centers)
    new = _Partition(rows, new_labels, new_centers)
    pairs = _Pairs(old, new)

    for i in old.row_numbers:
        j = pairs.successor(i)
        if j is not None:
            matches[j] = i

    # Clusters that have too few of these rows to tell by can go only by their centers.
    too_few = _TOO_FEW_SAMPLED_ROWS if is_sample else 0
    matched = set(matches.tolist())
    for j, i in enumerate(pairs.nearest_old_centers()):
        is_open = matches[j] < 0 and i not in matched
        if is_open and max(old.row_count(i), new.row_count(j)) <= too_few and pairs.is_near(i, j):
            matches[j] = i
            matched.add(i)
    return matches


def lasting_ids(matches: Array, old_ids: Array, first_unused: int) -> Array:
    """The id of each new cluster: that of its match, or else one that no cluster has had."""
    is_new = matches < 0
    ids = np.empty(len(matches), dtype=np.int64)
    ids[~is_new] = old_ids[matches[~is_new]]
    ids[is_new] = first_unused + np.arange(is_new.sum())
    return ids


class _Partition:
    """Rows as one model clusters them."""

    def __init__(self, rows: Rows, labels: Array, centers: Array) -> None:
        self.rows = rows
        self.labels = labels
        self.centers = centers
        self.row_numbers = dict(members(labels))  # of the clusters that have rows
        self.weights = np.bincount(labels + 1, rows.w)[1:]

    def row_count(self, cluster: int) -> int:
        return len(self.row_numbers.get(cluster, ()))

    def deviation(self, cluster: int, line: Array) -> float:
        """The standard deviation of a cluster's rows in the direction of `line`."""
        if cluster not in self.row_numbers:
            return 0.0
        rows = self.rows[self.row_numbers[cluster]]
        along = rows.x @ line / (np.linalg.norm(line) or 1.0)
        mean = np.average(along, weights=rows.w)
        return float(np.sqrt(np.average((along - mean) ** 2, weights=rows.w)))


class _Pairs:
    """Questions about an old cluster i and a new cluster j."""

    def __init__(self, old: _Partition, new: _Partition) -> None:
        self._old = old
        self._new = new
        self._old_centers = Neighbours(old.centers, 2.0)
        self._half_way_to_a_neighbour = np.array([np.inf])
        if len(old.centers) > 1:
            distances, _ = self._old_centers.query(old.centers, 2)
            self._half_way_to_a_neighbour = distances[:, 1] / 2

    def nearest_old_centers(self) -> list[int]:
        _, positions = self._old_centers.query(self._new.centers, 1)
        return positions[:, 0].tolist()

    def successor(self, i: int) -> int | None:
        """The nearest new cluster that is near i, and shares most of the rows of each."""
        shared = self._shared_weights(i)
        for j in sorted(shared, key=lambda j: np.linalg.norm(self._move(i, j))):
            if shared[j] <= self._new.weights[j] / 2 or not self.is_near(i, j):
                continue
            newcomers = sum(shared[other] for other in shared if other != j and self._is_newcomer(other, i, j))
            if shared[j] > (self._old.weights[i] - newcomers) / 2:
                return j
        return None

    def is_near(self, i: int, j: int) -> bool:
        move = self._move(i, j)
        reach = _NEAR * max(self._old.deviation(i, move), self._new.deviation(j, move))
        return bool(np.linalg.norm(move) <= max(self._half_way_to_a_neighbour[i], reach))

    def _move(self, i: int, j: int) -> Array:
        return self._new.centers[j] - self._old.centers[i]

    def _shared_weights(self, i: int) -> dict[int, float]:
        """The weight of i's rows in each new cluster that has some."""
        row_numbers = self._old.row_numbers[i]
        weights = self._old.rows.w[row_numbers]
        return {j: weights[in_j].sum() for j, in_j in members(self._new.labels[row_numbers])}

    def _is_newcomer(self, other: int, i: int, j: int) -> bool:
        """Whether old center i still lies within new cluster j, and a gap parts both from the `other` new cluster."""
        new = self._new
        move = self._move(i, j)
        line = new.centers[other] - new.centers[j]
        separation = np.linalg.norm(line)
        has_stayed = np.linalg.norm(move) <= max(_NEAR * new.deviation(j, move), _SLIGHT * separation)
        has_gap = separation > _APART * (new.deviation(j, line) + new.deviation(other, line))
        return bool(has_stayed and has_gap)
