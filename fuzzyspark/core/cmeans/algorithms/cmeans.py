"""Fuzzy and hard c-means, and the stages that every variant shares: start, converge, number the clusters, report."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from fuzzyspark.core import passes
from fuzzyspark.core.cmeans.context import FitContext
from fuzzyspark.core.cmeans.fuzzifier import (
    USUAL_M,
    centers_merge,
    choose_m,
    collapse_bound,
    overlapping_pairs,
    softest_safe_m,
)
from fuzzyspark.core.cmeans.geometry.cosine import Cosine
from fuzzyspark.core.cmeans.geometry.euclidean import Euclidean
from fuzzyspark.core.cmeans.geometry.metric import Metric, Space
from fuzzyspark.core.cmeans.init.initial_centers import find_initial_centers
from fuzzyspark.core.cmeans.init.reseeding import reseed
from fuzzyspark.core.cmeans.init.shortlist import shortlist
from fuzzyspark.core.cmeans.init.splitting import Splitting
from fuzzyspark.core.cmeans.loop import Outcome, Reseed, converge, iterate
from fuzzyspark.core.cmeans.model import Clusters
from fuzzyspark.core.cmeans.noise.distance import noise_cost
from fuzzyspark.core.cmeans.noise.inliers import find_inliers
from fuzzyspark.core.cmeans.relocation import relocate_duplicates
from fuzzyspark.core.cmeans.rules import Fuzzy, Hard, Rule
from fuzzyspark.core.cmeans.workload import Workload
from fuzzyspark.core.fitted.result import FitResult, by_size, check_distinct
from fuzzyspark.core.fitted.warnings import CoincidingCenters, EmptyClusters, FitWarning, NotConverged
from fuzzyspark.core.passes import Steps
from fuzzyspark.core.rows import Array, Rows, Source

_WARM_START_PART = 3  # a warm start may take one in this many passes, so that the fit proper keeps most of them
_MAX_RENUMBERINGS = 3  # each costs passes, and tied rows could change the order for ever
_TIE_ROWS = 2048  # of large work, in which ties are looked for. Rarer ones would not be worth a pass

# A reseeded model need only be good enough to compete in the next pass.
_RESEED_TOL = 2e-3
_RESEED_STEPS = 100

COINCIDING_OVERLAP = 0.9  # of two clusters' memberships, where close centers alone prove nothing


@dataclass(frozen=True, kw_only=True)
class CMeans:
    """The c-means algorithm: hard at `m` = 1, and with `m` chosen from the data if it is None.

    `fit_all` calls `context` and `started`, chooses m, and then runs `steps`. A variant overrides `rule`, or
    `initial_models` if it needs more than a rule, and perhaps `report`.
    """

    k: int | None  # None if the search for initial centers is to estimate it
    m: float | None = None
    metric: Metric = field(default_factory=Metric)
    noise: bool = False
    noise_distance: float | None = None
    init: str = "search"
    centers: Array | None = None  # initial centers that the user gives
    seed: int = 0
    tol: float = 1e-4
    max_passes: int = 100
    top: int | None = None  # how many of its nearest clusters share a row; None for all
    weighs_work: bool = False  # whether costly work may stop before `tol` is reached
    continues: bool = False  # whether `centers` are an earlier fit's, which large work then improves as its start

    reseeds: ClassVar[bool] = True  # whether the worst-fitted rows may earn a center
    coinciding_radii: ClassVar[float] = 0.05  # centers that are closer than this coincide
    remedy: ClassVar[str] = "Lower m, leave it unset, or lower k."  # for centers that coincide

    # The stages of a fit

    def context(self, source: Source, space: Space) -> FitContext:
        """Find the inliers and the initial centers, on the sample."""
        rows = source.sample
        rng = np.random.default_rng(self.seed)
        check_distinct(self.k, _count_distinct(rows, space.euclidean))
        if self.starts_on_executors(source):
            return FitContext(source, space, [], rows)
        has_shapes = False
        if self.noise:
            k = self.k or len(find_initial_centers(rows, space.euclidean, None, self.init, rng)[0])
            rows, has_shapes = find_inliers(rows, space.euclidean, k, self.centers, rng)
        if self.centers is None:
            initial_centers = find_initial_centers(rows, space.euclidean, self.k, self.init, rng)
        else:
            initial_centers = [self.centers]
        return FitContext(source, space, initial_centers, rows, has_shapes)

    def outgrows_driver(self, source: Source) -> bool:
        """Whether this is plain c-means, on work that is too large for steps on the sample."""
        is_plain = type(self) is CMeans and not self.noise and self.metric.is_plain
        return is_plain and self.k is not None and Workload.of(source, self.k).outgrows_driver

    def starts_on_executors(self, source: Source) -> bool:
        is_start_open = self.init == "search" and (self.centers is None or self.continues)
        return is_start_open and self.outgrows_driver(source)

    def started(self, context: FitContext) -> Steps[FitContext]:
        """The context with its initial centers, if those take passes. One is left for the loop."""
        if context.initial_centers:
            return context
        assert self.k is not None
        on_sphere = isinstance(context.space.geometry, Cosine)
        splitting = Splitting(self.k, np.random.default_rng(self.seed), on_sphere, is_cautious=self.continues)
        rounds = splitting.on_table(context.source, max(0, self.max_passes - 1), self.centers)
        centers, start_passes = yield from passes.counted(rounds)
        return replace(context, initial_centers=[centers], start_passes=start_passes)

    def steps(self, context: FitContext) -> Steps[FitResult]:
        """The fit, once m is known. Each `yield from` may read the table: see `core.passes`."""
        models, start_passes = yield from passes.counted(self.initial_models(context))
        if context.source.is_full_table:
            start_passes = 0  # rows in memory cost nothing to read
        start_passes += context.start_passes

        may_reseed = self.reseeds and self.init == "search" and not self.keeps_ids and not self.noise
        reseeder = partial(self._reseeded_model, context) if may_reseed else None
        outcome = yield from self._converge(models, context, self.max_passes - start_passes, reseeder)
        outcome = replace(outcome, passes=outcome.passes + start_passes)

        if not self.keeps_ids:
            outcome = yield from self._number_by_size(outcome, context)

        values, warnings = self.report(outcome, context)
        model = Clusters(outcome.model.geometry.for_scoring(), outcome.model.rule)
        cost = float(outcome.sums.cost)
        return FitResult(model, cost, outcome.sizes, outcome.passes, outcome.converged, values, warnings)

    # What a variant overrides

    def rule(self) -> Rule:
        return Hard() if self.m == 1 else Fuzzy(self.m or USUAL_M, top=self.top)

    def initial_models(self, context: FitContext) -> Steps[list[Clusters]]:
        """The models that the loop chooses among."""
        yield from ()  # a generator, since some variants read the table here
        return self.with_noise(self.models_at_initial_centers(context), context)

    def report(self, outcome: Outcome, context: FitContext) -> tuple[dict[str, Any], list[FitWarning]]:
        """Values for the summary, under their public names, and warnings."""
        model = outcome.model
        values = dict(context.space.values)
        m = getattr(model.rule, "m", None)
        if m:
            values["m"] = m
        if model.rule.noise:
            distance = model.geometry.distance(np.array([model.rule.noise]), np.array([0]))[0]
            values["noiseDistance"] = float(self.noise_distance or distance)
            values["noiseSize"] = float(outcome.noise_size)

        warnings: list[FitWarning] = []
        if not outcome.converged and self.max_passes:
            warnings.append(NotConverged(self.max_passes))
        pairs = self.coinciding(outcome, context.source.sample)
        empty = np.flatnonzero(outcome.sizes == 0).tolist()
        if pairs:
            warnings.append(CoincidingCenters(pairs, model.k, self.remedy))
        elif empty:
            warnings.append(EmptyClusters(empty))
        return values, warnings

    @property
    def keeps_ids(self) -> bool:
        """Whether the user has given the clusters an order, so that they are not numbered by size."""
        return self.centers is not None

    def collapse_bound(self, context: FitContext) -> float:
        """The m above which all centers fall onto the mean."""
        rows = context.inliers
        return collapse_bound(context.space.euclidean.mapped(rows.x), rows.w)

    def centers_merge(self, context: FitContext, m: float) -> bool:
        """Whether a trial on the sample shows that `m` is too high."""
        is_cheap = isinstance(context.space.geometry, Euclidean)
        few_rows = context.trial_rows(self.seed)
        model = self.model_at(context.initial_centers[0], context, Fuzzy(m, top=self.top))
        return centers_merge(model, few_rows, context.inliers if is_cheap else few_rows)

    def m_without_trials(self, context: FitContext) -> float:
        """For work that outgrows the driver. Only a row that belongs to all clusters draws them all to the mean."""
        highest = USUAL_M
        if (self.top or context.k) >= context.k:
            highest = choose_m(self.collapse_bound(context), context.space.geometry.degree, tests=[])
        return softest_safe_m(self.model_at(context.initial_centers[0], context), context.inliers, highest)

    def restart_at(self, centers: Array, model: Clusters, rows: Rows) -> Clusters:
        """A model like `model`, at the `centers` that reseeding has found on `rows`."""
        return model.with_centers(centers)

    def coinciding_overlap(self, model: Clusters) -> float:
        """By how much the memberships of close clusters must overlap for them to coincide."""
        return COINCIDING_OVERLAP if model.geometry.shaped else 0.0

    # What a variant builds on

    def model_at(self, centers: Array, context: FitContext, rule: Rule | None = None) -> Clusters:
        """A model in the fit's geometry, by default with the algorithm's own rule."""
        model = Clusters(context.space.geometry.with_centers(centers), rule or self.rule())
        if self.centers is None and not model.geometry.searches_for(1):  # distinct means can share their modes
            model = relocate_duplicates(model, context.inliers)
        return model

    def models_at_initial_centers(self, context: FitContext) -> list[Clusters]:
        return [self.model_at(centers, context) for centers in context.initial_centers]

    def with_noise(self, models: list[Clusters], context: FitContext) -> list[Clusters]:
        """If noise is asked for, the models with one noise distance for all, so that their costs can be compared."""
        if not self.noise:
            return models
        if self.noise_distance:
            cost = models[0].geometry.cost_at(self.noise_distance)
        else:
            best = self._shortlist(models, context.inliers, is_full_table=False)[0]
            cost = noise_cost(best, context.inliers, context.has_shapes)
        return [Clusters(model.geometry, replace(model.rule, noise=cost)) for model in models]

    def starts_on_table(self, context: FitContext) -> bool:
        """Whether a warm start must read the table. With noise it cannot, as only the sample's outliers are known."""
        return context.is_sample_small and not self.noise

    def warm_start(self, models: list[Clusters], context: FitContext) -> Steps[Clusters]:
        """The best of `models`, converged, for another algorithm to go on from."""
        if self.starts_on_table(context):
            outcome = yield from self._converge(models, context, self.max_passes // _WARM_START_PART)
            return outcome.model
        return self._shortlist(models, context.inliers, context.source.is_full_table)[0]

    def coinciding(self, outcome: Outcome, rows: Rows) -> list[tuple[int, int]]:
        """The pairs of clusters that have ended on the same group."""
        model = outcome.model
        radii = model.radii(outcome.sums)
        if model.searches:
            return _coinciding_neighbours(model, self.coinciding_radii * radii)
        is_close = model.center_distances() <= self.coinciding_radii * np.minimum.outer(radii, radii)
        return overlapping_pairs(model, is_close, rows, self.coinciding_overlap(model))

    # The parts of `steps`

    def _shortlist(self, models: list[Clusters], rows: Rows, is_full_table: bool) -> list[Clusters]:
        if not self.max_passes:  # the user asks for the initial centers as they are
            return models
        return shortlist(models, rows, is_full_table, self.tol, self.seed)

    def _converge(
        self, models: list[Clusters], context: FitContext, max_passes: int, reseeder: Reseed | None = None
    ) -> Steps[Outcome]:
        """Iterate on the sample, unless it is small, and then on the table."""
        source = context.source
        if self.outgrows_driver(source):
            min_gain = context.workload.worthwhile_gain if self.weighs_work else 0.0
            return (yield from converge(models, source, self.tol, max_passes, small_sample=True, min_gain=min_gain))
        if not context.is_sample_small:
            models = self._shortlist(models, source.sample, source.is_full_table)
        return (yield from converge(models, source, self.tol, max_passes, reseeder, context.is_sample_small))

    def _reseeded_model(self, context: FitContext, model: Clusters, worst: Rows) -> Clusters | None:
        rng = np.random.default_rng(self.seed)
        reseeded = reseed(model.centers, context.inliers, worst, context.space.euclidean, rng)
        if reseeded is None:
            return None
        restarted = self.restart_at(reseeded.centers, model, reseeded.rows)
        return iterate(restarted, reseeded.rows, _RESEED_TOL, _RESEED_STEPS).model

    def _number_by_size(self, outcome: Outcome, context: FitContext) -> Steps[Outcome]:
        """Number the clusters by falling size.

        A row that two clusters tie for goes to the lower number. So if the new numbers move rows, converge again.
        """
        source = context.source
        is_large = self.outgrows_driver(source)
        rows = source.sample[:: 1 + len(source.sample) // _TIE_ROWS] if is_large else source.sample
        for _ in range(_MAX_RENUMBERINGS):
            order = by_size(outcome.sizes, outcome.model.centers)
            renumbered = outcome.take(order)
            spare_passes = self.max_passes if source.is_full_table else self.max_passes - outcome.passes
            if spare_passes < 1 or not _moves_rows(outcome.model, renumbered.model, order, rows):
                return renumbered
            if is_large:
                again = yield from self._converge([renumbered.model], context, spare_passes)
            else:
                again = yield from converge([renumbered.model], source, self.tol, spare_passes)
            extra_passes = 0 if source.is_full_table else again.passes
            outcome = replace(again, passes=outcome.passes + extra_passes)
        return outcome


def _moves_rows(model: Clusters, renumbered: Clusters, order: Array, rows: Rows) -> bool:
    """Whether any of `rows` has another cluster under `renumbered`, which is `model.take(order)`."""
    before, _ = model.closest(rows.x)
    after, _ = renumbered.closest(rows.x)
    return not np.array_equal(order[after], before)


def _coinciding_neighbours(model: Clusters, limits: Array) -> list[tuple[int, int]]:
    """Each center and its nearest, if they are closer than the `limits` (k,) of both."""
    own = np.arange(model.k)
    clusters, d = model.nearest(model.centers, 2)
    others = np.where(clusters[0] == own, clusters[1], clusters[0])
    is_close = model.geometry.length(d[1], others) <= np.minimum(limits, limits[others])
    pairs = np.sort(np.column_stack([own, others])[is_close], axis=1)
    return sorted(set(map(tuple, pairs.tolist())))


def _count_distinct(sample: Rows, euclidean: Euclidean) -> int:
    """How many rows differ in the features that count: not in labels alone, or in a feature of weight zero."""
    norm = euclidean.norm
    if norm is None and not sample.labels.size:
        return len(sample)  # whose rows are distinct already
    has_feature_weights = norm is not None and norm.ndim == 1
    x = euclidean.mapped(sample.x) if has_feature_weights else sample.x
    return len(Rows.of(x).merged())
