"""One fit from table to model, as `fit`, `refit`, a sweep and the jobs all make it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from pyspark.sql import DataFrame

from fuzzyspark.core.diagnostics.baseline import Baseline
from fuzzyspark.core.diagnostics.labelled_sample import LabelledSample
from fuzzyspark.core.fitted.warnings import FitWarning
from fuzzyspark.core.preprocessing.validation import Features
from fuzzyspark.engine import progress
from fuzzyspark.engine.fields import require_spark
from fuzzyspark.engine.ingest.dataset import Dataset, ingest
from fuzzyspark.engine.ingest.sources import InputTable, source_of
from fuzzyspark.engine.scoring import check_outputs
from fuzzyspark.ml.base.announcing import announce
from fuzzyspark.ml.base.memory import check_memory
from fuzzyspark.ml.base.model import ClusteringModel
from fuzzyspark.ml.refitting.previous import Previous
from fuzzyspark.ml.refitting.warm_start import fit_fresh_and_warm

if TYPE_CHECKING:
    from fuzzyspark.ml.base.estimator import ClusteringEstimator
    from fuzzyspark.ml.selector import KSelector, KSelectorModel


@dataclass(frozen=True)
class Fitted:
    """What came of a `Fitting`."""

    model: ClusteringModel  # of a sweep, the best
    sweep: KSelectorModel | None
    sample: LabelledSample
    is_warm_started: bool

    @property
    def sweep_warnings(self) -> list[FitWarning]:
        return self.sweep._at_an_end() if self.sweep else []

    @property
    def warnings(self) -> list[FitWarning]:
        return [*self.model._warnings, *self.sweep_warnings]

    @property
    def notes(self) -> Sequence[FitWarning]:
        return self.model._notes


class Fitting:
    """The fit of an estimator, or of a selector's estimator at each k, perhaps after a previous model.

    The estimator has inherited its params already. Ingesting and fitting are apart, so that a job can check between.
    """

    def __init__(self, estimator: ClusteringEstimator[Any], selector: KSelector | None, previous: Previous | None):
        self._estimators = selector._at_each_k(estimator) if selector else [estimator]
        self._selector = selector
        self._previous = previous

    def run(self, df: DataFrame) -> Fitted:
        """Ingest, fit, and issue the warnings."""
        with shown_progress(self._estimators[0]), self.ingest(df) as data:
            fitted = self.fit(data)
        announce(fitted.warnings, fitted.notes)
        return fitted

    def ingest(self, table: InputTable) -> AbstractContextManager[Dataset]:
        return ingest_for(self._estimators, table, self._previous)

    def fit(self, data: Dataset, also: Sequence[str] = ()) -> Fitted:
        """A sweep also takes the indices in `also`."""
        previous = self._previous
        is_sweep = self._selector is not None
        if previous:
            models, warm_started = fit_fresh_and_warm(self._estimators, data, previous, is_sweep)
        else:
            models, warm_started = self._estimators[0]._fit_all(self._estimators, data, sweep=is_sweep), None

        sweep = None
        if self._selector:
            incumbent = previous.model.summary.k if previous else None
            sweep = self._selector._chosen(models, data, also, incumbent)
        best = sweep.bestModel if sweep else models[0]
        for model in models:
            if model is not best:
                keep_baseline(model, data)
        sample = keep_baseline(best, data)
        if previous:
            sample = previous.renumber(best, sample)
        return Fitted(best, sweep, sample, is_warm_started=best is warm_started)


def shown_progress(estimator: ClusteringEstimator[Any]) -> AbstractContextManager[None]:
    return progress.shown(type(estimator).__name__, estimator.getProgress())


def keep_baseline(model: ClusteringModel, data: Dataset) -> LabelledSample:
    """Have a new model keep the description of its training data. Returns the sample that it was made from."""
    sample = model._labelled(data)
    model._state["baseline"] = Baseline.of(sample)
    return sample


@contextmanager
def ingest_for(
    estimators: Sequence[ClusteringEstimator[Any]], table: InputTable, previous: Previous | None = None
) -> Iterator[Dataset]:
    """The table as `estimators`, whose inputs are equal, read it; in the units of any `previous` model."""
    df = source_of(table).frame

    def check(features: Features) -> None:
        if previous:
            previous.check(features)
        for estimator in estimators:
            check_outputs(df, estimator._outputs())
            estimator._check(features)
            estimator._check_haversine(features)
        check_memory([estimator._footprint(len(features.names)) for estimator in estimators])

    require_spark(df, "fit")
    specs = [estimator._input_spec() for estimator in estimators]
    spec = replace(specs[0], may_start_on_table=all(each.may_start_on_table for each in specs))
    if previous:
        spec = replace(spec, earlier=previous.encoding_for(estimators[0]))
    largest_k = max(estimator._k() for estimator in estimators)
    with ingest(table, spec, largest_k, check) as data:
        # Again, now that each category is known to be a feature.
        check_memory([estimator._footprint(data.encoding.edges[-1]) for estimator in estimators])
        yield data
