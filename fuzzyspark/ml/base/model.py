"""What all our fitted models share: `transform`, scoring without Spark, evaluation and the summary."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd
from pyspark.ml import Model
from pyspark.ml.param import Param
from pyspark.sql import DataFrame

from fuzzyspark.core.diagnostics.baseline import Baseline
from fuzzyspark.core.diagnostics.drift import Drift, since_training
from fuzzyspark.core.diagnostics.labelled_sample import LabelledSample
from fuzzyspark.core.diagnostics.sizes import Sizes, add_sizes, predicted_sizes
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.fitted.numbering import Numbering
from fuzzyspark.core.fitted.scorer import Scorer
from fuzzyspark.core.fitted.warnings import FitWarning
from fuzzyspark.core.rows import Array, Rows
from fuzzyspark.core.validity.choice import sums_bytes
from fuzzyspark.core.validity.evaluate import Aggregate, Indices
from fuzzyspark.engine.columns import name_in_messages
from fuzzyspark.engine.fields import has, require_spark
from fuzzyspark.engine.ingest.dataset import Dataset, ingest_as
from fuzzyspark.engine.ingest.report import RowReport
from fuzzyspark.engine.ingest.sources import InputTable, source_of
from fuzzyspark.engine.ingest.spec import InputSpec
from fuzzyspark.engine.ingest.supervision import SupervisionReader
from fuzzyspark.engine.parquet.writing import Destination, WrittenFile, write_scored
from fuzzyspark.engine.scan import scan
from fuzzyspark.engine.scoring import ScoringReader, transform
from fuzzyspark.ml.base import provenance
from fuzzyspark.ml.base.evaluation import evaluate_all, index_names
from fuzzyspark.ml.base.local_rows import for_users, in_feature_order
from fuzzyspark.ml.base.moves import moves
from fuzzyspark.ml.base.summary import ClusteringSummary, SummaryOf
from fuzzyspark.ml.params.shared import TableParams
from fuzzyspark.ml.saving.persistence import Saveable

if TYPE_CHECKING:
    from typing_extensions import Self


class ClusteringModel(TableParams, Saveable, Model):
    """A fitted clustering. `ClusteringModel.load` opens a saved model of any algorithm.

    Examples
    --------
    >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
    >>> model = fs.KMeans(k=2, featuresCols=["x", "y"]).fit(df)
    >>> [row.prediction for row in model.transform(df).collect()]
    [0, 0, 1, 1]
    """

    summary = SummaryOf(ClusteringSummary)
    hasSummary = True

    _is_fitted = True
    # Of a model that was just fitted. Only their texts are saved.
    _warnings: Sequence[FitWarning] = ()
    _notes: Sequence[FitWarning] = ()

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        provenance.track(self)

    def __repr__(self) -> str:
        if self._state is None:
            return self.uid
        return f"{type(self).__name__}: uid={self.uid}, k={self.summary.k}, numFeatures={self.numFeatures}"

    def copy(self, extra: dict[Param, Any] | None = None) -> Self:
        """A copy with the `extra` values for those params that are ours."""
        duplicate = super().copy(extra)
        provenance.track(duplicate)
        return duplicate

    @property
    def featureNames(self) -> list[str]:
        """The features, in the order of a center's values."""
        return list(self._scorer.encoding.features.names)

    @property
    def numFeatures(self) -> int:
        """The number of features."""
        return len(self.featureNames)

    def clusterCenters(self) -> list[Array]:
        """The center of each cluster, in the columns' own units.

        Returns
        -------
        list of numpy.ndarray
            One (p,) for each id. An id that `refit` has retired has its last center.

        Examples
        --------
        >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
        >>> model = fs.KMeans(k=2, featuresCols=["x", "y"]).fit(df)
        >>> model.clusterCenters()
        [array([0., 1.]), array([10.,  1.])]
        """
        return list(self._scorer.encoding.features.shown(self._scorer.centers()))

    def predict(self, rows: Any) -> Any:
        """The cluster of one row or of many, without Spark.

        Parameters
        ----------
        rows : array (n, p) or (p,), table, Series, Row, dict, or a list of rows
            Values that have names are taken by name, and others by position.

        Returns
        -------
        int or numpy.ndarray (n,)
            Noise is -1. If `handleInvalid="keep"` lets an invalid row pass, the result is floats, with NaN for it.

        Examples
        --------
        >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
        >>> model = fs.KMeans(k=2, featuresCols=["x", "y"]).fit(df)
        >>> model.predict({"y": 1, "x": 9})
        1
        >>> model.predict([[1, 1], [9, 1]]).tolist()
        [0, 1]
        """
        return self._score(rows, "prediction")

    def predictMembership(self, rows: Any) -> Array:
        """The memberships of one row or of many, without Spark.

        Parameters
        ----------
        rows : array (n, p) or (p,), table, Series, Row, dict, or a list of rows
            As for `predict`.

        Returns
        -------
        numpy.ndarray (n, k), or (k,) for one row
            Entry i belongs to cluster i. A hard algorithm gives 0 and 1.

        Examples
        --------
        >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
        >>> model = fs.FuzzyCMeans(k=2, m=2, featuresCols=["x", "y"]).fit(df)
        >>> model.predictMembership([0, 0]).round(2)
        array([0.99, 0.01])
        """
        return self._score(rows, "membership")

    def evaluate(
        self, dataset: DataFrame, metrics: Sequence[str] | None = None, cwbAlpha: float | None = None
    ) -> Indices:
        """Validity indices on a table, in at most two passes.

        Parameters
        ----------
        dataset : pyspark.sql.DataFrame
            Rows with the model's features. `weightCol` counts if the table has it.
        metrics : list of str, optional
            The indices. By default, all that apply.
        cwbAlpha : float, optional
            For the index `cwb`, the weight of scattering against separation.

        Returns
        -------
        dict of str to float
            An undefined index is NaN, and the dict's attribute `reasons` says why.

        Examples
        --------
        >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
        >>> model = fs.KMeans(k=2, featuresCols=["x", "y"]).fit(df)
        >>> round(model.evaluate(df)["calinskiHarabasz"], 6)
        50.0
        """
        require_spark(dataset, "evaluate")
        indices, _ = self._evaluated(dataset, metrics, cwbAlpha)
        return indices

    def drift(self, dataset: DataFrame) -> pd.DataFrame:
        """How the clusters in a table differ from those in the training data.

        Parameters
        ----------
        dataset : pyspark.sql.DataFrame
            Rows with the model's features. `weightCol` counts if the table has it.

        Returns
        -------
        pandas.DataFrame
            For each id, and for noise: `prediction`, `status`, `size_before`, `share_before`, `size` and `share`;
            `moved`, how far the mean of its rows has moved, after scaling; and `drift`, the same in cluster radii,
            less what chance explains. `attrs` has the largest `drift`, the `sizeShift`, and under `features` the
            shift of each feature's mean, in standard deviations. A model that the library saved before release 0.3
            has only the sizes.

        Examples
        --------
        >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
        >>> model = fs.KMeans(k=2, featuresCols=["x", "y"]).fit(df)
        >>> drift = model.drift(df.replace(10, 13))
        >>> drift.moved.tolist(), drift.attrs["sizeShift"]
        ([0.0, 3.0], 0.0)
        """
        require_spark(dataset, "drift")
        return self._drift(*self._sample_and_sizes(dataset)).for_users()

    @property
    def driftFromPrevious(self) -> pd.DataFrame | None:
        """After `refit`, a table like that of `drift`: which clusters are kept, new or retired, and their moves."""
        columns = self._state.get("driftFromPrevious")
        return None if columns is None else Drift(pd.DataFrame(columns)).for_users()

    def compare(self, previous: Model, dataset: DataFrame) -> pd.DataFrame:
        """Who moved where: a table's rows by their cluster under `previous` and under this model.

        Parameters
        ----------
        previous : ClusteringModel or KSelectorModel
            Of any algorithm, and with any features that the table has.
        dataset : pyspark.sql.DataFrame
            The rows to label, which are read once. `weightCol` counts if the table has it.

        Returns
        -------
        pandas.DataFrame
            `previous`, `prediction` and `rows`, for each pair of ids that has rows. Noise is -1. Rows that either
            model leaves unlabelled are left out.

        Examples
        --------
        >>> may = spark.createDataFrame([(0,), (1,), (2,), (10,)], ["x"])
        >>> june = spark.createDataFrame([(0,), (1,), (5,), (7,), (8,)], ["x"])
        >>> first = fs.KMeans(k=2, featuresCols=["x"]).fit(may)
        >>> fs.KMeans().refit(june, first).compare(first, june)
           previous  prediction  rows
        0         0           0     2
        1         0           1     1
        2         1           1     2
        """
        require_spark(dataset, "compare")
        return moves(as_previous(previous), self, dataset, prediction=None)

    # The fitted state

    def _adopt(self, scorer: Scorer, summary: dict[str, Any]) -> None:
        """Become the model of a new fit."""
        sizes = summary["clusterSizes"]
        if not self.getWeightCol() or all(size == round(size) for size in sizes):
            summary = summary | {"clusterSizes": [round(size) for size in sizes]}
        self._state = {"id": uuid.uuid4().hex, "scorer": scorer, "summary": summary}

    def _renumber(self, numbering: Numbering) -> None:
        """Give a newly fitted model's clusters these ids."""
        self._warnings = [warning.renumbered(numbering.ids.tolist()) for warning in self._warnings]
        summary = numbering.summary(self._state["summary"])
        summary["warnings"] = [warning.text() for warning in self._warnings]
        self._state = self._state | {"scorer": replace(self._scorer, numbering=numbering), "summary": summary}

    @property
    def _id(self) -> str:
        """The same for a fit's copies, saved or not."""
        return self._state["id"]

    @property
    def _scorer(self) -> Scorer:
        """With the `missingValues` that are set now, which need not be those of the fit."""
        scorer: Scorer = self._state["scorer"]
        missing = self.getMissingValues() or []
        if missing == scorer.encoding.features.missing:
            return scorer
        features = replace(scorer.encoding.features, missing=missing)
        return replace(scorer, encoding=replace(scorer.encoding, features=features))

    @property
    def _sizes(self) -> Sizes:
        """Of the clusters in the training data, and of any noise."""
        summary = self._state["summary"]
        noise = {-1: summary["noiseSize"]} if summary.get("noiseSize") else {}
        return noise | {cluster: summary["clusterSizes"][cluster] for cluster in sorted(self._scorer.ids.tolist())}

    @property
    def _baseline(self) -> Baseline | None:
        """The description of the training data. Some models of earlier releases have none."""
        return self._state.get("baseline")

    def _tables(self) -> dict[str, pd.DataFrame]:
        """Further tables that a job publishes, by folder name."""
        return {}

    # Reading a table

    def _adds_categories(self, names: list[str]) -> bool:
        return len(names) < self.numFeatures  # else they are there under other names

    def _checked_source(self) -> str | tuple[str, ...]:
        source = self._source()
        if isinstance(source, str):
            return source
        if len(source) != self.numFeatures:
            raise InputError(f"featuresCols names {len(source)} columns, but the model has {self.numFeatures}.")
        # The same columns in another order are still the same features.
        return tuple(self.featureNames) if set(source) == set(self.featureNames) else source

    def _checked_handle_invalid(self) -> str:
        mode = self.getHandleInvalid()
        if mode == "impute" and self._scorer.encoding.fill is None:
            raise InputError("This model holds no medians to impute. Fit it with handleInvalid='impute'.")
        return mode

    def _weight_in(self, df: DataFrame) -> str | None:
        """The weight column, if this table has it."""
        weight = self.getWeightCol()
        return weight if weight and has(df, weight) else None

    def _input_spec(self, df: DataFrame, labels: SupervisionReader | None) -> InputSpec:
        return InputSpec(
            source=self._checked_source(),
            weight=self._weight_in(df),
            handle_invalid=self._checked_handle_invalid(),
            scaling=self.getScaling(),
            labels=labels,
            native_read=self.getNativeRead(),
        )

    def _ingest(self, table: InputTable, labels: SupervisionReader | None = None) -> AbstractContextManager[Dataset]:
        df = source_of(table).frame
        spec = replace(self._input_spec(df, labels), sample_size=self._given("sampleSize"))
        return ingest_as(table, spec, self._scorer.encoding)

    # Scoring

    def _transform(self, dataset: DataFrame) -> DataFrame:
        require_spark(dataset, "transform")
        return self._scored(dataset, provenance.metadata_of(self))

    def _scored(self, df: DataFrame, metadata: dict[str, Any]) -> DataFrame:
        """`df` with the outputs, and this `metadata` on the prediction."""
        source, handle_invalid = self._checked_source(), self._checked_handle_invalid()
        return transform(df, self._scorer, source, self._outputs(), handle_invalid, metadata)

    def _write_scored(self, df: DataFrame, data: Dataset, destination: Destination) -> list[WrittenFile]:
        """Have the tasks that score a table, ingested as `data`, write it with the outputs. Raises `Declined`."""
        spec = self._input_spec(df, labels=None)
        reader = ScoringReader(self._scorer, name_in_messages(spec.source), spec.handle_invalid)
        return write_scored(df, spec, reader, self._outputs(), data, destination)

    def _with_prediction(self, df: DataFrame, name: str) -> DataFrame:
        """`df` with no other output than the prediction, as the column `name`."""
        outputs = {f"{output}Col": "" for output in self._outputs()} | {"predictionCol": name}
        return self.copy().setParams(**outputs)._scored(df, {})

    def _score(self, rows: Any, output: str) -> Any:
        """One output for rows in memory."""
        (values,) = self._scores(rows, [output])
        return values

    def _scores(self, rows: Any, outputs: Sequence[str]) -> list[Any]:
        scorer = self._scorer
        rows, is_one_row = in_feature_order(rows, self._checked_source(), self.featureNames)
        x = scorer.encoding.raw(rows, "The rows to score")
        scores, is_invalid = scorer.score(x, outputs, self._checked_handle_invalid())
        return [for_users(scores[output], is_invalid, is_one_row) for output in outputs]

    def _labels(self, raw: Array) -> Array:
        """The cluster of each row of numbers and category codes; -1 for one that has none."""
        return self._scorer.labels(raw)

    def _labelled(self, data: Dataset, labels: Array | None = None) -> LabelledSample:
        """The sample of a table that has this model's encoding, with its `labels` if those are known already."""
        sample = Rows.of(data.unencoded_sample.x, data.unencoded_sample.w)
        if labels is None:
            labels = self._labels(data.encoding.features.unlog(sample.x))
        has_memberships = self.hasParam("membershipCol")
        return LabelledSample(self._scorer, sample, labels, data.is_full_table, has_memberships)

    # Drift

    def _drift(self, sample: LabelledSample, sizes: Sizes) -> Drift:
        """Of a table that has this sample, and clusters of these sizes."""
        return since_training(sample, self._baseline, self._sizes, sizes)

    def _sample_and_sizes(self, df: DataFrame) -> tuple[LabelledSample, Sizes]:
        """Both from one evaluation of `df`."""
        with self._ingest(df) as data:
            return self._labelled(data), data.aggregate(partial(predicted_sizes, self._scorer), add_sizes)

    # Evaluation

    def _for_evaluation(self) -> Self:
        """A copy that holds no more than it needs to evaluate a table which it has labelled."""
        return self.copy()

    def _evaluated(
        self, df: DataFrame, metrics: Sequence[str] | None, alpha: float | None
    ) -> tuple[Indices, RowReport]:
        names = index_names([self._scorer], metrics, alpha)
        return self._scan(df, names, lambda aggregate: evaluate_all([self._scorer], aggregate, names, alpha)[0])

    def _evaluated_on(self, data: Dataset, scored: Callable[[], DataFrame], also: Sequence[str]) -> Indices:
        """The default indices and those named in `also`, on a table that is both ingested and transformed."""
        return evaluate_all([self._scorer], data.aggregate, also=also)[0]

    def _scan(
        self,
        df: DataFrame,
        names: list[str],
        compute: Callable[[Aggregate], Indices],
        labels: SupervisionReader | None = None,
    ) -> tuple[Indices, RowReport]:
        """What `compute` makes of passes over `df`, for the indices in `names`."""
        encoding = self._scorer.encoding
        size = sums_bytes(names, self.summary.k, encoding.edges[-1])
        return scan(df, self._input_spec(df, labels), encoding, size, compute)


def as_previous(model: object) -> ClusteringModel:
    """What a user has passed as the previous model. A sweep stands for its best."""
    model = getattr(model, "bestModel", model)
    if not isinstance(model, ClusteringModel):
        raise InputError(
            f"previous must be one of fuzzyspark's fitted models, but is a {type(model).__name__}. "
            "ClusteringModel.load(path) opens a saved one, and a job's run has it in its folder 'model'."
        )
    return model
