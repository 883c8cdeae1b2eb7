"""Initial centers for large work: grown from one by splitting (Linde, Buzo and Gray 1980), and improved by swaps.

A *round* reads the rows once, as `split_sums` says. Every center then moves to its mean, and the longest clusters
split. Each split needs a center: a further one, while there are fewer than k, or else one that is worth less where it
is than the split would gain. That is a *swap*. Rounds are sums, so they run on the table just as on the sample.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fuzzyspark.core import passes
from fuzzyspark.core.cmeans.init.split_sums import Splits, SplitSums, SplittingCenters
from fuzzyspark.core.cmeans.workload import Workload
from fuzzyspark.core.numerics.distances import squared_lengths, unit_rows
from fuzzyspark.core.numerics.groups import mean_of
from fuzzyspark.core.passes import Query, Steps
from fuzzyspark.core.rows import Array, ArraySource, Rows, Source

_GROWTH = 1.6  # of the number of centers in a round. Faster growth also splits short clusters, which swaps must undo
_GROWTH_ROWS_PER_CENTER = 40
_MIN_GROWTH_ROWS = 4096
_MIN_ROWS_PER_CENTER = 5  # a sample with fewer grows fewer than k centers, and the table the rest

_MAX_SWAPS = 0.15  # of the centers, in a round. With more, neighbours leave together, which their utilities ignore
_CLEAR_SWAP = 2.0  # a swap that gains this many times what it loses has found a real group,
_CLEAR_SWAPS_LEFT = 1e-3  # and rounds go on while there are more of those than this share of k
# Where groups lie apart, every swap has found one. In many dimensions that shows in the rows' second centers, which
# then cost this much more than their own: 0.1 on sentence embeddings, and 2 on generated topics.
_UTILITY_APART = 0.6
_MIN_FEATURES_APART = 16
_NORMAL_SPLIT_GAIN = 2 / math.pi  # of the scatter along the axis

_MAX_ROUNDS = 40  # once there are k centers
_STALLED_ROUNDS = 3  # in which the cost has hardly fallen show that the swaps go in circles
_MIN_MEAN_LENGTH = 0.1  # of unit rows that have a common direction

# Rounds in memory are cheap, and go on to this share of the gain that is worth a pass. But a sample's optimum lies
# about k / rows of the cost below the table's, so gains of much less than that are only the sample's.
_IN_MEMORY_GAIN = 1 / 8
_SAMPLE_NOISE_GAIN = 1 / 4


class _Swap(NamedTuple):
    removed: int
    split: int
    gain: float
    loss: float


class _Round(NamedTuple):
    splits: Splits
    cost: float
    lie_apart: bool  # whether the clusters are groups with gaps between them
    move_gain: float  # of moving every center to its mean
    swaps: list[_Swap]

    @property
    def gain(self) -> float:
        return self.move_gain + sum(swap.gain - swap.loss for swap in self.swaps)

    @property
    def clear_swaps(self) -> int:
        """How many have found a real group."""
        if self.lie_apart:
            return len(self.swaps)
        return sum(swap.gain > _CLEAR_SWAP * swap.loss for swap in self.swaps)


@dataclass(frozen=True)
class Splitting:
    """The way to k centers."""

    k: int
    rng: np.random.Generator
    on_sphere: bool = False  # whether rows and centers have length one
    is_cautious: bool = False  # whether only clear swaps are made, so that given centers keep their meaning

    def on_sample(self, sample: Rows, centers: Array | None = None, before_table: bool = False) -> Array:
        """k centers (k, p), from rows in memory, and from any `centers` to go on from."""
        state = self._grown(self._new(sample.mean()[None] if centers is None else centers), sample)
        min_gain = _IN_MEMORY_GAIN * Workload(self.k, sample.x.shape[1], len(sample)).worthwhile_gain
        if before_table:
            min_gain = max(min_gain, _SAMPLE_NOISE_GAIN * self.k / len(sample))
        (improved,) = passes.run([self._rounds(state, min_gain, _MAX_ROUNDS)], ArraySource(sample, sample))
        return improved.centers

    def on_table(self, source: Source, max_passes: int, centers: Array | None = None) -> Steps[Array]:
        """As `on_sample`, where the sample gives only the first centers, and up to `max_passes` passes the rest."""
        sample = source.sample
        if source.is_full_table:
            return self.on_sample(sample, centers)
        if centers is None:
            first_k = min(self.k, max(1, len(sample) // _MIN_ROWS_PER_CENTER))
            centers = Splitting(first_k, self.rng, self.on_sphere).on_sample(sample, before_table=True)
        state = yield from self._rounds(self._new(centers), Workload.of(source, self.k).worthwhile_gain, max_passes)
        return self._grown(state, sample).centers  # if there were too few passes to reach k

    # Many rounds

    def _grown(self, state: SplittingCenters, rows: Rows) -> SplittingCenters:
        """With k centers. While they are few, so are the rows that a round reads."""
        order = self.rng.permutation(len(rows))
        row_count = _MIN_GROWTH_ROWS
        while state.k < self.k:
            row_count = max(row_count, _GROWTH_ROWS_PER_CENTER * state.k)
            some_rows = rows if row_count >= len(rows) else rows[order[:row_count]]
            grown = self._next(state, self._round(state, state.sums(some_rows)))
            if grown.k == state.k:  # these rows are too much alike
                if some_rows is rows:
                    return self._with_farthest_rows(grown, rows)
                row_count = len(rows)
            state = grown
        return state

    def _with_farthest_rows(self, state: SplittingCenters, rows: Rows) -> SplittingCenters:
        """For rows that differ by no more than rounding."""
        (costs,) = state.search.nearest(rows.x, 1).squared_distances
        farthest = np.argsort(-costs, kind="stable")[: self.k - state.k]
        return self._new(np.vstack([state.centers, rows.x[farthest]]))

    def _rounds(self, state: SplittingCenters, min_gain: float, max_rounds: int) -> Steps[SplittingCenters]:
        """Until there are k centers, a round gains less than `min_gain` of the cost, and no real group is found."""
        costs: list[float] = []
        for rounds_left in reversed(range(max_rounds)):
            found = self._round(state, (yield Query(state.sums)))
            if state.k == self.k:
                costs.append(found.cost)
                if not rounds_left or self._is_done(found, costs, min_gain):
                    return self._new(found.splits.means)  # a swap pays only once the centers around it have moved
            state = self._next(state, found)
        return state

    def _is_done(self, found: _Round, costs: list[float], min_gain: float) -> bool:
        if len(costs) >= _MAX_ROUNDS:
            return True
        if found.clear_swaps > _CLEAR_SWAPS_LEFT * self.k:
            return len(costs) > _STALLED_ROUNDS and costs[-1] >= costs[-1 - _STALLED_ROUNDS]
        has_stalled = len(costs) > _STALLED_ROUNDS and costs[-1] > (1 - min_gain) * costs[-1 - _STALLED_ROUNDS]
        return has_stalled or found.gain <= min_gain * found.cost

    # One round

    def _round(self, state: SplittingCenters, sums: SplitSums) -> _Round:
        splits = state.splits(sums)
        if self.on_sphere:  # a mean's way out to the sphere stretches all distances near it
            lengths = np.maximum(np.sqrt(squared_lengths(splits.means)), _MIN_MEAN_LENGTH)
            move_gains = sums.weights * squared_lengths(unit_rows(splits.means) - state.centers)
            splits = splits._replace(gains=splits.gains / lengths)
        else:
            move_gains = sums.weights * squared_lengths(splits.means - state.centers)
        cost = float(sums.costs.sum())
        lie_apart = state.centers.shape[1] >= _MIN_FEATURES_APART and sums.utilities.sum() > _UTILITY_APART * cost
        swaps = []
        if state.k == self.k > 1:
            swaps = self._swaps(state, splits, sums.weights, sums.utilities + move_gains, lie_apart)
        return _Round(splits, cost, lie_apart, float(move_gains.sum()), swaps)

    def _swaps(
        self, state: SplittingCenters, splits: Splits, weights: Array, utilities: Array, lie_apart: bool
    ) -> list[_Swap]:
        """The least useful centers, each with the cluster that it would gain more by splitting.

        In a continuum, scatter and utility overstate the gain and the loss alike. Between groups they do not, and
        taken as they are would trade a small group for half of a large one.
        """
        candidates = np.argsort(utilities, kind="stable")[: math.ceil(_MAX_SWAPS * state.k)]
        (_, neighbours), (_, to_neighbours) = state.search.roughly_nearest(state.centers[candidates], 2)
        gains = splits.gains
        losses = utilities[candidates]
        if lie_apart:
            gains = gains * (_NORMAL_SPLIT_GAIN + (1 - _NORMAL_SPLIT_GAIN) * splits.bimodalities)
            own, other = weights[candidates], weights[neighbours]
            losses = np.minimum(losses, mean_of(own * other, own + other) * to_neighbours)  # Ward's, for merging them

        swaps = []
        margin = _CLEAR_SWAP if self.is_cautious else 1.0
        longest = iter(np.argsort(-gains, kind="stable").tolist())
        is_taken = np.zeros(state.k, dtype=bool)
        for rank in np.argsort(losses, kind="stable"):
            removed = candidates[rank]
            if is_taken[removed]:
                continue
            is_taken[[removed, neighbours[rank]]] = True  # which must stay, since it takes over many of the rows
            split = next((i for i in longest if not is_taken[i]), None)
            if split is None or gains[split] <= margin * losses[rank]:
                break
            is_taken[split] = True
            swaps.append(_Swap(removed, split, gains[split], losses[rank]))
        return swaps

    def _next(self, state: SplittingCenters, found: _Round) -> SplittingCenters:
        """The centers at their means, after this round's growth or its swaps."""
        splits = found.splits
        if state.k < self.k:
            longest = np.argsort(-splits.gains, kind="stable")[: self._next_k(state.k) - state.k]
            split = longest[splits.gains[longest] > 0]
            placed = state.k + np.arange(len(split))
            positions = np.r_[: state.k, split]
        else:
            split = np.array([swap.split for swap in found.swaps], dtype=np.intp)
            placed = np.array([swap.removed for swap in found.swaps], dtype=np.intp)
            positions = np.arange(state.k)

        centers = splits.means[positions]
        centers[split], centers[placed] = splits.halves(split)
        is_new = splits.gains[positions] == 0
        is_new[split] = True
        is_new[placed] = True
        return self._with_axes(centers, unit_rows(splits.axes).astype(np.float32)[positions], is_new)

    def _next_k(self, current: int) -> int:
        """One of equal steps, by ratio, on the way to k."""
        steps = math.ceil(math.log(self.k / current, _GROWTH))
        return min(self.k, math.ceil(current * (self.k / current) ** (1 / steps)))

    def _new(self, centers: Array) -> SplittingCenters:
        return self._with_axes(centers, np.empty(centers.shape, np.float32), np.ones(len(centers), dtype=bool))

    def _with_axes(self, centers: Array, axes: Array, is_new: Array) -> SplittingCenters:
        axes[is_new] = unit_rows(self.rng.normal(size=(1, centers.shape[1])))
        return SplittingCenters(unit_rows(centers) if self.on_sphere else centers, axes, is_new)
