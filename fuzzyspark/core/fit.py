"""From a recipe to a fitted model: start, converge, number the clusters, say what needs saying."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fuzzyspark.core import passes
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.fuzzifier import choose_m, coinciding
from fuzzyspark.core.geometry.euclidean import Euclidean
from fuzzyspark.core.loop import Outcome, converge, settle
from fuzzyspark.core.model import Clusters
from fuzzyspark.core.passes import Steps
from fuzzyspark.core.record import Array
from fuzzyspark.core.rows import Rows, Source
from fuzzyspark.core.rules import Hard, Power
from fuzzyspark.core.starts import find_starts, rival_start, shortlist


@dataclass(frozen=True)
class Fit:
    model: Clusters
    cost: float
    sizes: Array
    passes: int
    converged: bool
    values: dict[str, Any]  # settings such as m, given or chosen, under their public names
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class CMeans:
    """The recipe for c-means: hard at `m` = 1, and with `m` chosen from the data if it is None."""

    k: int
    m: float | None = None
    init: str = "search"
    centers: Array | None = None
    seed: int = 0
    tol: float = 1e-4
    max_passes: int = 100

    def starts(self, sample: Rows) -> list[Euclidean]:
        if len(sample) < self.k:
            raise InputError(
                f"k={self.k} needs at least {self.k} distinct rows, but there are only {len(sample)} "
                "distinct rows. Lower k."
            )
        space = Euclidean(sample.x[:1])
        if self.centers is not None:
            return [space.at(self.centers)]
        rng = np.random.default_rng(self.seed)
        return [space.at(centers) for centers in find_starts(sample, space, self.k, self.init, rng)]

    def steps(self, source: Source, starts: list[Euclidean]) -> Steps[Fit]:
        sample = source.sample
        rule = Hard() if self.m == 1 else Power(self.m or 2.0)
        models = [Clusters(start, rule) for start in starts]
        if self.max_passes:
            models = shortlist(models, sample, source.whole, self.tol, self.seed)

        def rescue(model: Clusters, worst: Rows) -> Clusters | None:
            found = rival_start(model, sample, worst, starts[0], np.random.default_rng(self.seed))
            return found and settle(model.at(found[0]), found[1], 2e-3, 100)[0]

        searched = self.centers is None and self.init == "search"
        outcome = yield from converge(
            models, sample, source.whole, self.tol, self.max_passes, rescue if searched else None
        )
        if self.centers is None:
            outcome = yield from self._numbered(outcome, source)
        model, sums = outcome.model, outcome.sums
        values = {} if rule.hard else {"m": self.m}
        warnings = self._warnings(outcome)
        return Fit(model, float(sums["cost"]), sums["sizes"], outcome.passes, outcome.converged, values, warnings)

    def _numbered(self, outcome: Outcome, source: Source) -> Steps[Outcome]:
        """Number the clusters by falling size.

        A row that two clusters tie for goes to the lower number, so where there are ties, read again.
        """
        for _ in range(3):
            model, order = outcome.model, by_size(outcome.sums["sizes"], outcome.model.centers)
            taken, x = model.take(order), source.sample.x
            spare = self.max_passes - (0 if source.whole else outcome.passes)
            if spare < 1 or np.array_equal(order[taken.closest(x)[0]], model.closest(x)[0]):
                sums = {key: value[order] if np.ndim(value) else value for key, value in outcome.sums.items()}
                return replace(outcome, model=taken, sums=sums)
            again = yield from converge([taken], source.sample, source.whole, self.tol, spare)
            outcome = replace(again, passes=outcome.passes + again.passes * (not source.whole))
        return outcome

    def _warnings(self, outcome: Outcome) -> list[str]:
        found = []
        if not outcome.converged and self.max_passes:
            found.append(f"The fit did not converge in maxIter={self.max_passes} passes. Raise maxIter or tol.")
        if pairs := coinciding(outcome.model, outcome.sums):
            found.append(
                f"The centers of clusters {_listed(pairs)} coincide (they have collapsed onto each other), "
                f"so there are fewer than k={self.k} distinct clusters. Lower m, leave it unset, or lower k."
            )
        elif empty := np.flatnonzero(outcome.sums["sizes"] == 0).tolist():
            found.append(f"Clusters {_listed(empty)} win no row. Lower k, or try another start.")
        return found


def by_size(sizes: Array, centers: Array) -> Array:
    """The order of falling size, ties by center. Differences that rounding could make are no differences."""
    spans = np.ptp(centers, axis=0).max() or 1.0
    places = np.round((centers - centers.min(axis=0)) / spans, 6)
    return np.lexsort([*places.T[::-1], -np.round(sizes / (sizes.sum() or 1.0), 13)])


def _listed(items: Sequence[Any]) -> str:
    return ", ".join(map(str, items[:6])) + (f" and {len(items) - 6} more" if len(items) > 6 else "")


def fit_all(recipes: Sequence[CMeans], source: Source) -> list[Fit]:
    """Fit every recipe, in shared passes."""
    computations = []
    for recipe in recipes:
        starts = recipe.starts(source.sample)
        if recipe.m is None:
            recipe = replace(recipe, m=choose_m(source.sample, starts[:1]))
        computations.append(recipe.steps(source, starts))
    return passes.run(computations, source)
