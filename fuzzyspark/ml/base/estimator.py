"""What all our estimators share: checking params, ingesting once, fitting in shared passes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

from pyspark.ml import Estimator, Model
from pyspark.ml.param import Param
from pyspark.sql import DataFrame

from fuzzyspark.core.diagnostics.notes import notes_on
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.fitted.result import FitResult
from fuzzyspark.core.fitted.scorer import Scorer
from fuzzyspark.core.preprocessing.categories import AUTO
from fuzzyspark.core.preprocessing.encoding import Encoding
from fuzzyspark.core.preprocessing.validation import Features
from fuzzyspark.core.rows import Array
from fuzzyspark.engine.ingest.dataset import Dataset
from fuzzyspark.engine.ingest.spec import InputSpec
from fuzzyspark.ml.base.announcing import announce
from fuzzyspark.ml.base.fitting import Fitting, ingest_for, keep_baseline, shown_progress
from fuzzyspark.ml.base.memory import Footprint
from fuzzyspark.ml.base.model import ClusteringModel
from fuzzyspark.ml.params.shared import TableParams
from fuzzyspark.ml.refitting.previous import Previous
from fuzzyspark.ml.saving.persistence import Saveable

if TYPE_CHECKING:
    from typing_extensions import Self

M = TypeVar("M", bound=ClusteringModel)


class ClusteringEstimator(TableParams, Saveable, Estimator[M]):
    """A subclass names its model class and fits it."""

    _takes_all_params = True
    _model: ClassVar[type[ClusteringModel]]

    def fitMultiple(self, dataset: DataFrame, paramMaps: Sequence[dict[Param, Any]]) -> Iterator[tuple[int, M]]:
        """A model for each param map. Those that read the table alike share one ingest and every pass.

        Parameters
        ----------
        dataset : pyspark.sql.DataFrame
            The table to cluster.
        paramMaps : list of dict
            For each model, the values that replace this estimator's.

        Returns
        -------
        iterator of (int, model)
            Each model with the position of its param map.

        Examples
        --------
        >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
        >>> kmeans = fs.KMeans(featuresCols=["x", "y"])
        >>> [model.summary.k for _, model in kmeans.fitMultiple(df, [{kmeans.k: 2}, {kmeans.k: 3}])]
        [2, 3]
        """
        models = _fit_together([self.copy(params) for params in paramMaps], dataset)
        return iter(list(enumerate(models)))

    def refit(self, dataset: DataFrame, previous: Model | None, refresh: bool = False) -> M:
        """Fit so that each cluster that `previous` also has keeps its id. New clusters get ids that none has had.

        Unless this estimator sets them, the features, `k`, `m`, the scaling and the distance are those of `previous`.
        The fit starts both afresh and from the previous centers, and the fresh one must be clearly better to win.

        Parameters
        ----------
        dataset : pyspark.sql.DataFrame
            The table to cluster, with the features of `previous`.
        previous : ClusteringModel, KSelectorModel or None
            Of any algorithm. With None this is `fit`, as for the first of a series.
        refresh : bool
            Whether to take units, fill values, `m` and the like from `dataset` anew. The ids are still kept.

        Returns
        -------
        ClusteringModel
            Of this estimator's model class. Its `driftFromPrevious` says what became of each cluster.

        Examples
        --------
        >>> may = spark.createDataFrame([(0,), (1,), (2,), (10,)], ["x"])
        >>> june = spark.createDataFrame([(1,), (9,), (10,), (11,)], ["x"])
        >>> kmeans = fs.KMeans(k=2, featuresCols=["x"])
        >>> first = kmeans.fit(may)
        >>> first.predict([10]), kmeans.fit(june).predict([10]), kmeans.refit(june, first).predict([10])
        (1, 0, 1)
        """
        if previous is None:
            return self._fit(dataset)
        predecessor = Previous.of(previous, refresh)
        return cast(M, Fitting(predecessor.bequeath(self), None, predecessor).run(dataset).model)

    def _fit(self, dataset: DataFrame) -> M:
        return cast(M, Fitting(self, None, None).run(dataset).model)

    @classmethod
    def _fit_all(cls, estimators: Sequence[Any], data: Dataset, sweep: bool = False) -> list[M]:
        """A model for each of `estimators`, which are of this class. In a `sweep` they differ only in k."""
        raise NotImplementedError

    def _starting_from(self, centers: Array, encoding: Encoding) -> Self | None:
        """A copy that starts from these raw centers; None if this estimator cannot."""
        return None

    def _improves_its_start(self, data: Dataset) -> bool:
        """Whether a fit from given centers also finds the groups that they lack, so that no fresh fit is needed."""
        return False

    def _input_spec(self) -> InputSpec:
        return InputSpec(
            source=self._source(),
            weight=self.getWeightCol() or None,
            handle_invalid=self.getHandleInvalid(),
            scaling=self.getScaling(),
            missing=tuple(self.getMissingValues() or ()),
            logged=tuple(self.getLogCols() or ()),
            sample_size=self._given("sampleSize"),
            seed=self._seed(),
            native_read=self.getNativeRead(),
        )

    def _seed(self) -> int:
        return self.getSeed() % 2**64  # NumPy takes no negative one

    def _k(self) -> int:
        """The number of clusters, as far as it is known before the fit."""
        return self._value("k") or 2

    def _check(self, features: Features) -> None:
        """Refuse params that do not fit these features or each other. Runs before any pass."""

    def _check_haversine(self, features: Features) -> None:
        if features.domain != "haversine":
            return
        self._refuse("logCols" if self.getScaling() == "none" else "scaling", reason="to haversine distance")
        if len(features.names) != 2:
            raise InputError(f"haversine needs two features, latitude then longitude, but has {len(features.names)}.")

    def _footprint(self, p: int) -> Footprint:
        """What a fit on p features takes on the driver."""
        return Footprint()

    def _model_from(self, fit: FitResult, data: Dataset) -> M:
        weights_are_counts = data.is_full_table and not self.getWeightCol()
        notes = notes_on(data.encoding, data.unencoded_sample, fit.model.adapts_to_units, weights_are_counts)
        summary = self._summary_of(fit, data.encoding.features)
        summary["reader"] = data.reader
        summary["warnings"] = [warning.text() for warning in fit.warnings]
        summary["notes"] = [note.text() for note in notes]

        model = self._model()._with_params_of(self)
        # So that `getM`, say, gives the value that was chosen.
        model._setDefault(**{name: value for name, value in summary.items() if model.hasParam(name)})
        if not isinstance(self._source(), str):
            model.setParams(featuresCols=list(self._source()))
        model._adopt(Scorer(data.encoding, fit.model), summary)
        model._warnings = fit.warnings
        model._notes = notes
        return cast(M, model)

    def _summary_of(self, fit: FitResult, features: Features) -> dict[str, Any]:
        summary = {
            "k": fit.model.k,
            "trainingCost": fit.cost,
            "clusterSizes": fit.sizes.tolist(),
            "numPasses": fit.passes,
            "converged": bool(fit.converged),
            **fit.values,
        }
        if self.getScaling() == "auto":
            summary["logCols"] = [features.names[j] for j in features.logged]
        if self._value("categoricalCols") == AUTO:
            summary["categoricalCols"] = [features.names[j] for j in features.categorical]
        if weights := summary.get("featureWeights"):  # which come as those of the numbers, then of the categories
            by_position = dict(zip(features.numeric + features.categorical, weights, strict=True))
            summary["featureWeights"] = {name: by_position[j] for j, name in enumerate(features.names)}
        return summary


def _fit_together(estimators: Sequence[ClusteringEstimator[M]], df: DataFrame) -> list[M]:
    reading_alike = defaultdict(list)
    for estimator in estimators:
        reading_alike[estimator._input_spec()].append(estimator)
    models: dict[ClusteringEstimator[M], M] = {}
    for group in reading_alike.values():
        with shown_progress(group[0]), ingest_for(group, df) as data:
            for estimator, model in zip(group, group[0]._fit_all(group, data), strict=True):
                keep_baseline(model, data)
                models[estimator] = model
    announce(
        [warning for model in models.values() for warning in model._warnings],
        [note for model in models.values() for note in model._notes],
    )
    return [models[estimator] for estimator in estimators]
