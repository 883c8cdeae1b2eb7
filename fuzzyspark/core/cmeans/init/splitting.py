"""Initial centers for large work: grown from one by splitting (Linde, Buzo and Gray 1980), and improved by swaps.

A *round* reads the rows once: `split_sums` has its map, and `split_round` its reduce. Every center then moves to its
mean, and the longest clusters split. Rounds are sums, so they run on the table just as on the sample.
"""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass, replace

import numpy as np

from fuzzyspark.core import passes
from fuzzyspark.core.cmeans.init.split_round import Round, Swap
from fuzzyspark.core.cmeans.init.split_sums import SplittingCenters
from fuzzyspark.core.cmeans.workload import Workload
from fuzzyspark.core.passes import Query, Steps
from fuzzyspark.core.rows import Array, ArraySource, Rows, Source

_GROWTH = 1.6  # of the number of centers in a round. Faster growth also splits short clusters, which swaps must undo
_GROWTH_ROWS_PER_CENTER = 40
_MIN_GROWTH_ROWS = 4096
_MIN_ROWS_PER_CENTER = 5  # a sample with fewer grows fewer than k centers, and the table the rest

_CLEAR_SWAPS_LEFT = 1e-3  # of k. Rounds go on while they find more real groups than that
_MAX_ROUNDS = 40  # in memory
_MAX_ROUNDS_BEFORE_TABLE = 6
_MAX_TABLE_ROUNDS = 16  # once there are k centers. The hardest generated topics took 13
_STALLED_ROUNDS = 3  # in which the cost has hardly fallen show that the swaps go in circles

# Rounds in memory are cheap, and go on to this share of the gain that is worth a pass. But a sample's optimum lies
# about k / rows of the cost below the table's, so gains of much less than that are only the sample's.
_IN_MEMORY_GAIN = 1 / 8
_SAMPLE_NOISE_GAIN = 1 / 4

# A breath adds this share of k, and then takes as many away, with some rounds after each.
_FIRST_BREATH = 0.2
_ROUNDS_AFTER_A_CHANGE = 5
_MAX_BREATHS = 10
_MIN_BREATH_GAIN = 5e-4  # of the cost, or the next is half as deep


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
        max_rounds = _MAX_ROUNDS
        if before_table:
            min_gain = max(min_gain, _SAMPLE_NOISE_GAIN * self.k / len(sample))
            max_rounds = _MAX_ROUNDS_BEFORE_TABLE
        (improved,) = passes.run([self._rounds(state, min_gain, max_rounds)], ArraySource(sample, sample))
        return improved.centers

    def on_table(self, source: Source, max_passes: int, centers: Array | None = None) -> Steps[Array]:
        """As `on_sample`, where the sample gives only the first centers, and up to `max_passes` passes the rest."""
        sample = source.sample
        if source.is_full_table:
            return self.on_sample(sample, centers)
        if centers is None:
            first_k = min(self.k, max(1, len(sample) // _MIN_ROWS_PER_CENTER))
            centers = replace(self, k=first_k).on_sample(sample, before_table=True)
        max_rounds = min(max_passes, self._growth_rounds(len(centers)) + _MAX_TABLE_ROUNDS)
        state = yield from self._rounds(self._new(centers), Workload.of(source, self.k).worthwhile_gain, max_rounds)
        return self._grown(state, sample).centers  # if there were too few passes to reach k

    def breathed(self, rows: Rows, centers: Array) -> Array:
        """Better centers, by breathing as the search does. Unlike a swap, a breath tries a change before judging it."""
        best = self._settled(self._new(centers), rows, rounds=2)
        depth = 0 if best.lie_apart else int(_FIRST_BREATH * self.k)
        for _ in range(_MAX_BREATHS):
            if not depth:
                break
            deeper = self._settled(best.grown(depth, self.rng), rows)
            trial = self._settled(deeper.shrunk(len(deeper.means) - self.k, self.rng), rows)
            has_k = len(trial.means) == self.k
            if not has_k or trial.cost > (1 - _MIN_BREATH_GAIN) * best.cost:
                depth //= 2
            if has_k and trial.cost < best.cost:
                best = trial
        return best.means

    def _settled(self, state: SplittingCenters, rows: Rows, rounds: int = _ROUNDS_AFTER_A_CHANGE) -> Round:
        """The last of some rounds in which the centers only move."""
        for _ in range(rounds - 1):
            state = Round(state, state.sums(rows)).swapped([], self.rng)
        return Round(state, state.sums(rows))

    def _new(self, centers: Array) -> SplittingCenters:
        return SplittingCenters.of(centers, self.on_sphere, self.rng)

    # Growing

    def _grown(self, state: SplittingCenters, rows: Rows) -> SplittingCenters:
        """With k centers. While they are few, so are the rows that a round reads."""
        order = self.rng.permutation(len(rows))
        row_count = _MIN_GROWTH_ROWS
        while state.k < self.k:
            row_count = max(row_count, _GROWTH_ROWS_PER_CENTER * state.k)
            some_rows = rows if row_count >= len(rows) else rows[order[:row_count]]
            grown = Round(state, state.sums(some_rows)).grown(self._growth(state.k), self.rng)
            if grown.k == state.k:  # these rows are too much alike
                if some_rows is rows:
                    return self._with_farthest_rows(grown, rows)
                row_count = len(rows)
            state = grown
        return state

    def _growth(self, current: int) -> int:
        """The centers to add, in one of equal steps by ratio on the way to k."""
        ratio = (self.k / current) ** (1 / self._growth_rounds(current))
        return min(self.k, math.ceil(current * ratio)) - current

    def _growth_rounds(self, current: int) -> int:
        return math.ceil(math.log(self.k / current, _GROWTH))

    def _with_farthest_rows(self, state: SplittingCenters, rows: Rows) -> SplittingCenters:
        """For rows that differ by no more than rounding."""
        (costs,) = state.search.nearest(rows.x, 1).squared_distances
        farthest = np.argsort(-costs, kind="stable")[: self.k - state.k]
        return self._new(np.vstack([state.centers, rows.x[farthest]]))

    # Swapping

    def _rounds(self, state: SplittingCenters, min_gain: float, max_rounds: int) -> Steps[SplittingCenters]:
        """Until there are k centers, a round gains less than `min_gain` of the cost, and no real group is found."""
        costs: list[float] = []
        for rounds_left in reversed(range(max_rounds)):
            found = Round(state, (yield Query(state.sums, operator.iadd)))
            if state.k < self.k:
                before = state.k
                state = found.grown(self._growth(state.k), self.rng)
                if state.k == before:
                    break
            else:
                costs.append(found.cost)
                if not rounds_left or self._is_done(found, costs, min_gain):
                    return self._new(found.means)  # a swap pays only once the centers around it have moved
                state = found.swapped(self._swaps(found), self.rng)
            del found  # which is several times as large as the centers
        return state

    def _swaps(self, found: Round) -> list[Swap]:
        return found.clear_swaps if self.is_cautious else found.swaps

    def _is_done(self, found: Round, costs: list[float], min_gain: float) -> bool:
        earlier_cost = costs[-1 - _STALLED_ROUNDS] if len(costs) > _STALLED_ROUNDS else np.inf
        if len(found.clear_swaps) > _CLEAR_SWAPS_LEFT * self.k:
            return found.cost >= earlier_cost
        gain = found.gain(self._swaps(found))
        return gain <= min_gain * found.cost or found.cost > (1 - min_gain) * earlier_cost
