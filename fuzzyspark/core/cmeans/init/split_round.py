"""The reduce of a round of splitting: which clusters to split, and which centers to take away.

A *swap* is both at once: a center that is worth less where it is than a split would gain.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from fuzzyspark.core.cmeans.init.split_sums import SplitSums, SplittingCenters
from fuzzyspark.core.numerics.distances import squared_lengths, unit_rows
from fuzzyspark.core.numerics.groups import mean_of
from fuzzyspark.core.rows import Array

_MAX_SWAPS = 0.15  # of the centers, in a round. With more, neighbours leave together, which their utilities ignore
_CLEAR_SWAP = 2.0  # a swap that gains this many times what it loses has found a real group

# Where groups lie apart, every swap has found one. In many dimensions that shows in the rows' second centers, which
# then cost at least this much more than their own. In a continuum they are hardly farther.
_UTILITY_APART = 0.6
_MIN_FEATURES_APART = 16

_NORMAL_SPLIT_GAIN = 2 / math.pi  # of the scatter along the axis
_MIN_MEAN_LENGTH = 0.1  # of unit rows that have a common direction


class Swap(NamedTuple):
    removed: int
    split: int
    gain: float
    loss: float


class Round:
    """What the `sums` of some rows under `state` have shown."""

    def __init__(self, state: SplittingCenters, sums: SplitSums) -> None:
        self._state = state
        self._weights = sums.weights
        self._splits = state.splits(sums)
        self.means = self._splits.means
        self.cost = float(sums.costs.sum())

        self._split_gains = self._splits.gains
        moved = self.means
        if state.on_sphere:  # a mean's way out to the sphere stretches all distances near it
            self._split_gains = self._split_gains / np.maximum(np.sqrt(squared_lengths(moved)), _MIN_MEAN_LENGTH)
            moved = unit_rows(moved)
        self._move_gains = sums.weights * squared_lengths(moved - state.centers)
        self._utilities = sums.utilities + self._move_gains
        is_wide = state.centers.shape[1] >= _MIN_FEATURES_APART
        self.lie_apart = bool(is_wide and sums.utilities.sum() > _UTILITY_APART * self.cost)

    def gain(self, swaps: list[Swap]) -> float:
        """About what the cost falls by, with every center at its mean and these swaps made."""
        return float(self._move_gains.sum()) + sum(swap.gain - swap.loss for swap in swaps)

    # Choosing

    @cached_property
    def swaps(self) -> list[Swap]:
        """The least useful centers, each with the cluster that it would gain more by splitting.

        In a continuum, scatter and utility overstate the gain and the loss alike. Between groups they do not, and
        taken as they are would trade a small group for half of a large one.
        """
        gains = self._split_gains
        if self.lie_apart:
            gains = gains * (_NORMAL_SPLIT_GAIN + (1 - _NORMAL_SPLIT_GAIN) * self._splits.bimodalities)
        longest = iter(np.argsort(-gains, kind="stable").tolist())
        is_taken = np.zeros(self._state.k, dtype=bool)
        swaps = []
        for removed, loss in self._least_useful(math.ceil(_MAX_SWAPS * self._state.k), is_taken):
            split = next((i for i in longest if not is_taken[i]), None)
            if split is None or gains[split] <= loss:
                break
            is_taken[split] = True
            swaps.append(Swap(removed, split, gains[split], loss))
        return swaps

    @property
    def clear_swaps(self) -> list[Swap]:
        """Those that have found a real group."""
        return [swap for swap in self.swaps if self.lie_apart or swap.gain > _CLEAR_SWAP * swap.loss]

    def _least_useful(self, count: int, is_taken: Array) -> Iterator[tuple[int, float]]:
        """Up to `count` centers, each with the loss of removing it, the least first.

        Each is marked in `is_taken` (k,), and so is its neighbour, which must stay to take over its rows.
        """
        if self._state.k < 2:
            return
        candidates = np.argsort(self._utilities, kind="stable")[:count]
        (_, neighbours), (_, distances) = self._state.search.roughly_nearest(self._state.centers[candidates], 2)
        losses = self._utilities[candidates]
        if self.lie_apart:
            own, other = self._weights[candidates], self._weights[neighbours]
            losses = np.minimum(losses, mean_of(own, own + other) * other * distances)  # Ward's, for merging the two
        for rank in np.argsort(losses, kind="stable"):
            if not is_taken[candidates[rank]]:
                is_taken[[candidates[rank], neighbours[rank]]] = True
                yield int(candidates[rank]), float(losses[rank])

    # The next state, in which every other center is at its mean

    def swapped(self, swaps: list[Swap], rng: np.random.Generator) -> SplittingCenters:
        split = np.array([swap.split for swap in swaps], dtype=np.intp)
        removed = np.array([swap.removed for swap in swaps], dtype=np.intp)
        return self._next(np.arange(self._state.k), split, removed, rng)

    def grown(self, count: int, rng: np.random.Generator) -> SplittingCenters:
        """With up to `count` further centers, from the longest clusters."""
        longest = np.argsort(-self._split_gains, kind="stable")[:count]
        split = longest[self._split_gains[longest] > 0]
        k = self._state.k
        return self._next(np.r_[:k, split], split, k + np.arange(len(split)), rng)

    def shrunk(self, count: int, rng: np.random.Generator) -> SplittingCenters:
        """With up to `count` fewer."""
        k = self._state.k
        removed = [center for center, _ in islice(self._least_useful(k, np.zeros(k, dtype=bool)), count)]
        nothing = np.empty(0, np.intp)
        return self._next(np.delete(np.arange(k), removed), nothing, nothing, rng)

    def _next(self, kept: Array, split: Array, placed: Array, rng: np.random.Generator) -> SplittingCenters:
        """The clusters `kept`. One half of each that is `split` stays, and the other goes to its place in `placed`."""
        centers = self.means[kept]
        centers[split], centers[placed] = self._splits.halves(split)
        is_new = self._split_gains[kept] == 0
        is_new[split] = True
        is_new[placed] = True
        axes = unit_rows(self._splits.axes).astype(np.float32)[kept]
        return SplittingCenters.of(centers, self._state.on_sphere, rng, axes, is_new)
