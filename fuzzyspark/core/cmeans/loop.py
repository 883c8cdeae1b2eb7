"""The one loop: iterate on the sample, and correct it with passes over the table.

`iterate` is the loop of the textbooks, on rows in memory. `converge` runs it between passes over the table.

With the table's sums and the sample's taken under one model t0, the driver iterates on
`S_sample(t) + S_table(t0) - S_sample(t0)`. The first such step is the textbook update, and a fixed point
is one of the whole table, so the sample decides how many passes are needed and not what the answer is.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fuzzyspark.core.cmeans.boundary_rows import BoundaryRows
from fuzzyspark.core.cmeans.model import Clusters, ClusterSums
from fuzzyspark.core.cmeans.relocation import relocate_empty
from fuzzyspark.core.cmeans.rough_rows import ROUGH_ROUNDING, RoughRows
from fuzzyspark.core.cmeans.step_control import Momentum, StepControl
from fuzzyspark.core.cmeans.stopping import (
    ROUNDING,
    Progress,
    cost_rose,
    is_fixed_point,
    is_flat_valley,
    is_not_worth_a_pass,
    only_boundary_rows_switch,
    relative_shift,
)
from fuzzyspark.core.cmeans.table_pass import TableSums, best_on_table
from fuzzyspark.core.errors import InvalidModel
from fuzzyspark.core.passes import Steps
from fuzzyspark.core.rows import Array, Rows, Source
from fuzzyspark.core.sums import Sums

_PROBE_ROWS = 2048  # `iterate` checks the memberships of about this many rows; all would cost two more steps' work
_SEARCH_TOL = 1e-3  # a result this rough is only a start for further steps, or for a pass
_INNER_TOL = 0.25  # of `tol`: inner steps aim below it, so that the next pass can confirm their result

# Given a model and the rows of the table that it fits worst, another model to try, or None.
Reseed = Callable[[Clusters, Rows], Clusters | None]


class Iterated(NamedTuple):
    model: Clusters
    converged: bool


@dataclass(frozen=True)
class Outcome:
    """Where `converge` ends. The sums and sizes are those of the whole table, under `model`."""

    model: Clusters
    sums: ClusterSums
    sizes: Array  # (k,)
    noise_size: float
    passes: int
    converged: bool

    @staticmethod
    def of(model: Clusters, table: TableSums, passes: int, converged: bool) -> Outcome:
        return Outcome(model, table.clusters, table.sizes, table.noise_size, passes, converged)

    def take(self, order: Array) -> Outcome:
        """With the clusters renumbered in `order`, for the report. What only an update needs is dropped."""
        weights = self.sums.weights[order]
        within_costs = self.sums.within_costs[order]
        sums = ClusterSums(weights, within_costs, self.sums.cost, geometry=Sums(), rule=None)
        return replace(self, model=self.model.take(order), sums=sums, sizes=self.sizes[order])


def iterate(
    model: Clusters, rows: Rows, tol: float, max_steps: int = 1000, correction: ClusterSums | None = None
) -> Iterated:
    """Update `model` on rows in memory, until it is a fixed point or `max_steps` are taken.

    `correction` is added to every step's sums; it is taken about the centers of `model`.
    If even the first step leads to an invalid model, the result is `model` itself.
    """
    origin = model.centers
    probe = rows[:: max(1, len(rows) // _PROBE_ROWS)]
    is_corrected = correction is not None
    sums_under, rounding = _quickest_sums(model, rows.for_many_steps(), tol, is_corrected)
    momentum = Momentum(is_first_run=not is_corrected)
    trial = model  # each step is taken from here: the latest model itself, or one that momentum has carried ahead
    last_trial = model
    last_cost = np.inf
    for step in range(max_steps):
        is_extrapolated = trial is not model
        try:
            sums = sums_under(trial)
            if correction is not None:  # corrected sums have no cost that must fall
                sums = sums + trial.rebase(correction, origin)
            elif cost_rose(last_cost, sums.cost, rounding):
                if not is_extrapolated:
                    return Iterated(last_trial, converged=True)  # even the textbook update gains nothing
                raise InvalidModel("the momentum overshot")
            updated = _textbook_update(trial, sums, rows)
        except InvalidModel:
            if not is_extrapolated:
                return Iterated(model, converged=False)
            momentum.reset()
            trial = model
            continue

        if is_fixed_point(trial, updated, sums, probe, tol):
            return Iterated(updated, converged=True)
        last_trial = trial
        last_cost = sums.cost
        trial = momentum.next_trial(model, trial, updated, step)
        model = updated
    return Iterated(model, converged=False)


def converge(
    models: list[Clusters],
    source: Source,
    tol: float,
    max_passes: int,
    reseed: Reseed | None = None,
    small_sample: bool = False,
    min_gain: float = 0.0,
) -> Steps[Outcome]:
    """Take the best of `models` to a fixed point of the table, in at most `max_passes` passes (but at least one).

    `reseed` is asked once, after the first pass, and its model competes in the second. A `small_sample` cannot be
    followed far, so the loop then begins with textbook steps. It also ends at an update that gains under `min_gain`.
    """
    sample = source.sample
    # A sample that is the full table has missed no rows.
    may_reseed = reseed is not None and not source.is_full_table and max_passes > 1
    model, table = yield from best_on_table(models, keep_worst=may_reseed)
    passes = 1
    reseeded = reseed(model, table.worst.rows) if reseed and table.worst else None

    control = StepControl(small_sample)
    progress = Progress()
    while True:
        sums = table.clusters
        textbook = _textbook_update(model, sums, sample)
        shift = relative_shift(model, textbook, sums)
        converged = (
            is_not_worth_a_pass(model, shift, progress, min_gain)
            or is_flat_valley(shift, progress, len(sample), tol)
            or (model.rule.hard and only_boundary_rows_switch(shift, progress, tol))
            or is_fixed_point(model, textbook, sums, sample, tol)
        )
        if (converged and reseeded is None) or passes >= max_passes:
            return Outcome.of(model, table, passes, converged)

        proposal = _corrected_steps(model, sums, sample, tol, control.inner_steps) or textbook
        candidates = [proposal] if reseeded is None else [proposal, reseeded]
        reseeded = None
        new_model, new_table = yield from best_on_table(candidates)
        passes += 1

        if not cost_rose(sums.cost, new_table.clusters.cost):
            gain = (sums.cost - new_table.clusters.cost) / (model.scatter(sums) or 1.0)
            progress = Progress(gain, shift)
            control.accept(gain, passes)
            model, table = new_model, new_table
        elif proposal is textbook:
            return Outcome.of(model, table, passes, converged=True)  # even the textbook update gains nothing
        else:
            control.reject()


class _StepSums(NamedTuple):
    sums_under: Callable[[Clusters], ClusterSums]
    rounding: float  # relative, of the cost


def _quickest_sums(model: Clusters, rows: Rows, tol: float, is_corrected: bool) -> _StepSums:
    """The quickest way to the `sums` of `rows` under models like this one, each a little way from the last."""
    if BoundaryRows.suit(model, rows):
        is_a_search = is_corrected or tol >= _SEARCH_TOL  # whose result other steps or a pass will check
        return _StepSums(BoundaryRows(rows, is_exact=not is_a_search).sums, ROUNDING)
    if RoughRows.suit(model, rows, tol):
        return _StepSums(RoughRows(rows).sums, ROUGH_ROUNDING)
    return _StepSums(partial(Clusters.sums, rows=rows), ROUNDING)


def _textbook_update(model: Clusters, sums: ClusterSums, rows: Rows) -> Clusters:
    return relocate_empty(model.update(sums), sums, rows)


def _corrected_steps(model: Clusters, table_sums: ClusterSums, sample: Rows, tol: float, steps: int) -> Clusters | None:
    """The model after up to `steps` corrected steps on the sample; None if that is no more than the textbook update."""
    if steps == 1:
        return None
    correction = table_sums - model.sums(sample)
    result = iterate(model, sample, _INNER_TOL * tol, steps, correction).model
    return None if result is model else result
