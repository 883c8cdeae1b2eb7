"""Fitting any number of c-means algorithms to one table, in shared passes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from fuzzyspark.core import passes
from fuzzyspark.core.cmeans.algorithms.cmeans import CMeans
from fuzzyspark.core.cmeans.context import FitContext
from fuzzyspark.core.cmeans.fuzzifier import choose_m
from fuzzyspark.core.cmeans.geometry.metric import Metric, Space
from fuzzyspark.core.fitted.result import FitResult
from fuzzyspark.core.rows import Source

_GUESSED_K = 20  # to size Minkowski's histograms by, before k is estimated


def fit_all(algorithms: Sequence[CMeans], source: Source, one_m: bool = False) -> list[FitResult]:
    """Fit every algorithm, in shared passes. With `one_m`, those that leave m open get the same."""
    contexts = _contexts(algorithms, source)
    algorithms = _with_chosen_m(algorithms, contexts, one_m)
    fits = [_eased(algorithm, context).steps(context) for algorithm, context in zip(algorithms, contexts, strict=True)]
    return passes.run(fits, source)


def _contexts(algorithms: Sequence[CMeans], source: Source) -> list[FitContext]:
    """The context of each algorithm. A space may cost a pass, so those with one metric and seed share it."""
    max_k = max(algorithm.k or _GUESSED_K for algorithm in algorithms)
    spaces: dict[tuple[Metric, int], Space] = {}
    starts = []
    for algorithm in algorithms:
        key = (algorithm.metric, algorithm.seed)
        if key not in spaces:
            spaces[key] = algorithm.metric.space(source, max_k, algorithm.seed)
        starts.append(algorithm.started(algorithm.context(source, spaces[key])))
    return passes.run(starts, source)


def _eased(algorithm: CMeans, context: FitContext) -> CMeans:
    if not algorithm.weighs_work:
        return algorithm
    return replace(algorithm, tol=context.workload.eased(algorithm.tol))


def _with_chosen_m(algorithms: Sequence[CMeans], contexts: list[FitContext], one_m: bool) -> list[CMeans]:
    """The algorithms, each with an m."""
    undecided = [i for i, algorithm in enumerate(algorithms) if algorithm.m is None]
    undecided.sort(key=lambda i: -contexts[i].k)  # the most clusters first, since they are the likeliest to merge
    groups = [undecided] if one_m and undecided else [[i] for i in undecided]

    decided = list(algorithms)
    for group in groups:
        m = _shared_m([(algorithms[i], contexts[i]) for i in group])
        for i in group:
            decided[i] = replace(algorithms[i], m=m)
    return decided


def _shared_m(fits: list[tuple[CMeans, FitContext]]) -> float:
    """An m that suits all of these, of which the first has the most clusters."""
    first, context = fits[0]
    if first.outgrows_driver(context.source):
        return min(algorithm.m_without_trials(own) for algorithm, own in fits)
    tests = [partial(algorithm.centers_merge, own) for algorithm, own in fits]
    degree = context.space.geometry.degree
    return choose_m(first.collapse_bound(context), degree, tests, context.workload.has_costly_powers)
