"""Cluster ensembles."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from fuzzyspark.core import passes
from fuzzyspark.core.cmeans.workload import MAX_K
from fuzzyspark.core.ensemble.consensus import BY_LINKAGE, METHODS, PARTITIONERS, partitioner
from fuzzyspark.core.ensemble.fit import MAX_CLUSTERS, EnsembleAlgorithm
from fuzzyspark.core.ensemble.generation import BASES, MemberGenerator
from fuzzyspark.core.ensemble.members import given_members
from fuzzyspark.core.ensemble.stability import SCORES
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.fitted.result import check_distinct
from fuzzyspark.core.preprocessing.validation import Features
from fuzzyspark.engine.ingest.dataset import Dataset
from fuzzyspark.engine.ingest.spec import InputSpec
from fuzzyspark.ml.base.estimator import ClusteringEstimator
from fuzzyspark.ml.base.memory import Footprint
from fuzzyspark.ml.base.model import ClusteringModel
from fuzzyspark.ml.base.summary import ClusteringSummary, SummaryOf
from fuzzyspark.ml.params import signatures
from fuzzyspark.ml.params.converters import NAMES, at_most, choice, each, integer, number, several
from fuzzyspark.ml.params.settings import Output, Setting
from fuzzyspark.ml.params.shared import TableParams

# The params that say how members are fitted, and so have no effect on members that are given.
_MEMBER_PARAMS = ("numMembers", "base", "memberKRange", "memberMaxIter", "resample", "featureFraction", "projectionDim")
_USUAL_TOP_FRACTION = 0.5


class ClusterEnsembleParams(signatures.ClusterEnsembleParams, TableParams):
    k = Setting(integer(1, MAX_K), "number of clusters. Unless set, found from memberKRange or memberCols, or else 2")
    numMembers = Setting(integer(2), "number of members", 30)
    base = Setting(several(choice(*BASES)), "the members' algorithms, used in turn: " + ", ".join(BASES), ["kmeans"])
    memberKRange = Setting(each(integer(2, MAX_K)), "least and greatest k of a member. Unless set, k and 2k")
    memberMaxIter = Setting(integer(1), "most steps for a member; they are meant to be weak", 10)
    resample = Setting(
        choice("subsample", "bootstrap", "none"), "a member's rows: subsample (80%), bootstrap or none", "subsample"
    )
    featureFraction = Setting(at_most(1, number(0)), "the share of the features that each member sees", 1.0)
    projectionDim = Setting(integer(1, 8192), "gives each member a random projection to this many dimensions")
    memberCols = Setting(NAMES, "columns of labels that serve as the members, in place of features")
    stability = Setting(choice(*SCORES), "the score that selects clusters: " + ", ".join(SCORES), "enmi")
    threshold = Setting(at_most(1, number(0, inclusive=True)), "keeps the clusters of at least this stability")
    topFraction = Setting(
        at_most(1, number(0)), "keeps this share of the clusters. Unless set, 0.5; with single linkage, all"
    )
    minCover = Setting(integer(0), "adds clusters until each sampled row lies in this many; 0 turns it off", 3)
    consensus = Setting(choice(*METHODS), "how the clusters are merged: " + ", ".join(METHODS), "eeac")
    linkage = Setting(
        choice("average", "single", "complete"), "for eeac and eac: average, single or complete", "average"
    )
    maxSignatures = Setting(integer(2, 5000), "most groups of rows that the consensus works on", 2000)
    membershipCol = Output("the row's co-association with each cluster, summing to 1", "membership")
    confidenceCol = Output("the row's largest membership")
    coveredCol = Output("whether a selected cluster holds the row")

    def _source(self) -> str | tuple[str, ...]:
        columns = self.getMemberCols()
        return tuple(columns) if columns and not self._is_fitted else super()._source()


class ClusterEnsembleSummary(ClusteringSummary):
    """What a `ClusterEnsemble` fit reports, beside the values of every `ClusteringSummary`.

    Attributes
    ----------
    exact : bool
        Whether the consensus saw every distinct pattern of labels, and not a sample of them.
    numBaseClusters, numSelected : int
        The members' clusters, and those of them that went into the consensus.

    Examples
    --------
    >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
    >>> model = fs.ClusterEnsemble(k=2, memberKRange=[2, 2], featuresCols=["x", "y"]).fit(df)
    >>> model.summary.numBaseClusters
    60
    """

    trainingCost: float
    exact: bool
    numBaseClusters: int
    numSelected: int


class ClusterEnsembleModel(ClusterEnsembleParams, ClusteringModel):
    """A fitted `ClusterEnsemble`. Its centers are the means of its clusters, and play no part in labelling.

    Examples
    --------
    >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
    >>> model = fs.ClusterEnsemble(k=2, memberKRange=[2, 2], featuresCols=["x", "y"]).fit(df)
    >>> model.predict([9, 1])
    1
    """

    summary = SummaryOf(ClusterEnsembleSummary)

    @property
    def baseClusters(self) -> pd.DataFrame:
        """A row for each cluster of each member: its size, its four stabilities, and whether it was selected."""
        return pd.DataFrame(self._state["baseClusters"])

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"stability": self.baseClusters}


class ClusterEnsemble(signatures.ClusterEnsemble, ClusterEnsembleParams, ClusteringEstimator[ClusterEnsembleModel]):
    """Fits many weak clusterings, keeps the single clusters that recur, and merges those into one partition.

    Examples
    --------
    >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
    >>> model = fs.ClusterEnsemble(k=2, memberKRange=[2, 2], featuresCols=["x", "y"]).fit(df)
    >>> [row.prediction for row in model.transform(df).collect()]
    [0, 0, 1, 1]
    """

    _model = ClusterEnsembleModel

    def _input_spec(self) -> InputSpec:
        return replace(super()._input_spec(), categorical=tuple(self.getMemberCols() or ()))

    def _k_range(self) -> list[int]:
        return self.getMemberKRange() or [max(2, self._k()), 2 * self._k()]

    def _wanted_k(self) -> int | None:
        """None if the consensus is to find it."""
        is_left_open = self.getMemberKRange() or self.getMemberCols()
        return self.getK() or (None if is_left_open else 2)

    def _check(self, features: Features) -> None:
        self._check_members()
        self._check_selection()
        self._check_consensus()

    def _check_members(self) -> None:
        if self.getMemberCols():
            self._refuse(*_MEMBER_PARAMS, "featuresCol", "featuresCols", "scaling", "logCols", reason="with memberCols")
            return
        k_range = self._k_range()
        if len(k_range) != 2 or k_range[0] > k_range[1]:
            raise InputError(f"memberKRange must be the least and the greatest k, but is {k_range}.")
        total = self.getNumMembers() * sum(k_range) // 2
        if total > MAX_CLUSTERS:
            raise InputError(
                f"The members would have about {total:,} clusters, and the limit is {MAX_CLUSTERS:,}. Lower numMembers "
                "or memberKRange."
            )

    def _check_selection(self) -> None:
        if self.getThreshold() is not None:
            self._refuse("topFraction", reason="with a threshold")
        if self.getConsensus() == "eac":
            reason = "with consensus='eac', which uses every cluster"
            self._refuse("threshold", "stability", "minCover", reason=reason)
            if self.getTopFraction() != 1:
                self._refuse("topFraction", reason=reason)

    def _check_consensus(self) -> None:
        method = self.getConsensus()
        if method not in BY_LINKAGE:
            unused = ["linkage", "maxSignatures"] if method == "mcla" else ["linkage"]
            self._refuse(*unused, reason=f"with consensus='{method}'")
            if self._wanted_k() is None:
                raise InputError(f"consensus='{method}' cannot find the number of clusters. Set k.")
        if method in PARTITIONERS:
            partitioner(method)  # which raises if its package is missing

    def _footprint(self, p: int) -> Footprint:
        """That of the members' projections and covariances, which unlike their centers grow with p squared."""
        if self.getMemberCols():
            return Footprint()
        variation = self._variation()
        width = variation.projection_dim or max(1, round(variation.feature_fraction * p))
        is_projected = variation.projection_dim or variation.feature_fraction < 1
        projection_cells = variation.count * p * width if is_projected else 0
        mixtures = math.ceil(variation.count * variation.bases.count("gmm") / len(variation.bases))
        covariance_cells = mixtures * variation.k_range[1] * width**2
        return Footprint(projection_cells + covariance_cells, remedy="Lower numMembers, or give a small projectionDim.")

    def _variation(self) -> MemberGenerator:
        return MemberGenerator(
            count=self.getNumMembers(),
            bases=self.getBase(),
            k_range=self._k_range(),
            max_iter=self.getMemberMaxIter(),
            resample=self.getResample(),
            feature_fraction=self.getFeatureFraction(),
            projection_dim=self.getProjectionDim(),
        )

    def _algorithm(self) -> EnsembleAlgorithm:
        # Single linkage follows chains of overlapping clusters, and selection would break them.
        usual_fraction = 1.0 if self.getLinkage() == "single" else _USUAL_TOP_FRACTION
        return EnsembleAlgorithm(
            k=self._wanted_k(),
            score=self.getStability(),
            threshold=self.getThreshold(),
            top_fraction=self.getTopFraction() or usual_fraction,
            min_cover=self.getMinCover(),
            method=self.getConsensus(),
            linkage=self.getLinkage(),
            max_signatures=self.getMaxSignatures(),
            seed=self._seed(),
        )

    def _steps(self, data: Dataset) -> passes.Steps[ClusterEnsembleModel]:
        given_labels = None
        if self.getMemberCols():
            members, given_labels = given_members(data.encoding)
        else:
            check_distinct(self._wanted_k(), len(data.sample))
            members = self._variation().members(data.sample, self._seed())
        fit, table = yield from self._algorithm().steps(members, data.sample)
        base_clusters: dict[str, Any] = dict(table)
        if given_labels:
            pairs = zip(table["member"], table["label"], strict=True)
            base_clusters["label"] = [str(given_labels[member][position]) for member, position in pairs]
        model = self._model_from(fit, data)
        model._state["baseClusters"] = base_clusters
        return model

    @classmethod
    def _fit_all(cls, estimators: Sequence[Any], data: Dataset, sweep: bool = False) -> list[ClusterEnsembleModel]:
        return passes.run([estimator._steps(data) for estimator in estimators], data)
