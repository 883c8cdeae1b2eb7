"""The constructors, getters and setters that `Configurable` makes at import, for editors and type checkers.

Each class here is the first base of the class of the same name, and is empty at run time.
Written by scripts/write_signatures.py: do not edit.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any

    from numpy.typing import NDArray
    from typing_extensions import Self

    from fuzzyspark.ml import selector
    from fuzzyspark.ml.base.estimator import ClusteringEstimator
    from fuzzyspark.ml.base.model import ClusteringModel


class AgreementEvaluator:
    if TYPE_CHECKING:
        def __init__(
            self,
            *,
            metricName: str | None = 'ari',
            labelCol: str | None = 'label',
            predictionCol: str | None = 'prediction',
            weightCol: str | None = None,
        ) -> None: ...
        def setParams(
            self,
            *,
            metricName: str | None = ...,
            labelCol: str | None = ...,
            predictionCol: str | None = ...,
            weightCol: str | None = ...,
        ) -> Self: ...
        def getMetricName(self) -> str:
            """The measure: accuracy, nmi, fMeasure, ari."""
        def getLabelCol(self) -> str:
            """The column of known classes."""
        def getPredictionCol(self) -> str:
            """The column of cluster ids; -1 is noise."""
        def getWeightCol(self) -> str | None:
            """Row weights."""
        def setMetricName(self, value: str | None) -> Self:
            """The measure: accuracy, nmi, fMeasure, ari."""
        def setLabelCol(self, value: str | None) -> Self:
            """The column of known classes."""
        def setPredictionCol(self, value: str | None) -> Self:
            """The column of cluster ids; -1 is noise."""
        def setWeightCol(self, value: str | None) -> Self:
            """Row weights."""


class AutoKMeans:
    if TYPE_CHECKING:
        def __init__(
            self,
            *,
            featuresCol: str | None = 'features',
            featuresCols: Sequence[str] | None = None,
            weightCol: str | None = None,
            handleInvalid: str | None = 'error',
            missingValues: Sequence[float | str] | float | None = None,
            scaling: str | None = 'none',
            logCols: Sequence[str] | None = None,
            seed: int | None = 0,
            sampleSize: int | None = 65536,
            nativeRead: str | None = 'auto',
            progress: str | None = 'auto',
            predictionCol: str | None = 'prediction',
            maxIter: int | None = 100,
            tol: float | None = 0.0001,
            confidenceCol: str | None = '',
            distanceCol: str | None = '',
            distanceMeasure: str | None = 'euclidean',
            minkowskiP: float | None = 2.0,
            categoricalCols: Sequence[str] | str | None = None,
            categoricalWeight: float | None = None,
            maxK: int | None = 50,
            minClusterSize: float | None = 5.0,
            separation: float | None = 2.0,
            threshold: float | None = None,
        ) -> None: ...
        def setParams(
            self,
            *,
            featuresCol: str | None = ...,
            featuresCols: Sequence[str] | None = ...,
            weightCol: str | None = ...,
            handleInvalid: str | None = ...,
            missingValues: Sequence[float | str] | float | None = ...,
            scaling: str | None = ...,
            logCols: Sequence[str] | None = ...,
            seed: int | None = ...,
            sampleSize: int | None = ...,
            nativeRead: str | None = ...,
            progress: str | None = ...,
            predictionCol: str | None = ...,
            maxIter: int | None = ...,
            tol: float | None = ...,
            confidenceCol: str | None = ...,
            distanceCol: str | None = ...,
            distanceMeasure: str | None = ...,
            minkowskiP: float | None = ...,
            categoricalCols: Sequence[str] | str | None = ...,
            categoricalWeight: float | None = ...,
            maxK: int | None = ...,
            minClusterSize: float | None = ...,
            separation: float | None = ...,
            threshold: float | None = ...,
        ) -> Self: ...
        def setScaling(self, value: str | None) -> Self:
            """None; or divide each feature by its deviation (standard), interquartile range (robust) or range (minmax); auto is standard after a logarithm of the skewed features."""
        def setLogCols(self, value: Sequence[str] | None) -> Self:
            """Skewed features that take a signed log1p before any scaling."""
        def setSeed(self, value: int | None) -> Self:
            """Random seed."""
        def setSampleSize(self, value: int | None) -> Self:
            """Rows held on the driver; unless set, more for large k and fewer for wide rows."""
        def setMaxIter(self, value: int | None) -> Self:
            """Most passes over the table; 0 keeps the starting centers."""
        def setTol(self, value: float | None) -> Self:
            """Stop when memberships and centers change less than this; unless it is set, KMeans and FuzzyCMeans stop large work sooner, once a pass gains too little."""
        def setDistanceMeasure(self, value: str | None) -> Self:
            """The distance: euclidean, mahalanobis, manhattan, minkowski, cosine, correlation, dice, haversine."""
        def setMinkowskiP(self, value: float | None) -> Self:
            """The power of Minkowski distance."""
        def setCategoricalCols(self, value: Sequence[str] | str | None) -> Self:
            """The features that hold categories (null is one); or auto, for those whose text is not numbers."""
        def setCategoricalWeight(self, value: float | None) -> Self:
            """The cost of a differing category. Unless set, half the numeric features' mean variance."""
        def setMaxK(self, value: int | None) -> Self:
            """Most clusters to grow before merging; keep it above twice the k you expect."""
        def setMinClusterSize(self, value: float | None) -> Self:
            """Least weight of a cluster, or least sampled rows in a large table."""
        def setSeparation(self, value: float | None) -> Self:
            """Clusters merge while their gap is under this many of their summed deviations."""
        def setThreshold(self, value: float | None) -> Self:
            """In place of separation: the distance beyond which rows start a new cluster."""


class AutoKMeansParams:
    if TYPE_CHECKING:
        def getMaxK(self) -> int:
            """Most clusters to grow before merging; keep it above twice the k you expect."""
        def getMinClusterSize(self) -> float:
            """Least weight of a cluster, or least sampled rows in a large table."""
        def getSeparation(self) -> float:
            """Clusters merge while their gap is under this many of their summed deviations."""
        def getThreshold(self) -> float | None:
            """In place of separation: the distance beyond which rows start a new cluster."""


class CenterParams:
    if TYPE_CHECKING:
        def getK(self) -> int:
            """Number of clusters."""
        def getInitMode(self) -> str:
            """How to start: search, k-means++, minmax, subtractive, entropy."""
        def getInitialCenters(self) -> list[list[Any]] | None:
            """Centers to start from, in the columns' own units; clusters keep their order."""


class ClusterEnsemble:
    if TYPE_CHECKING:
        def __init__(
            self,
            *,
            featuresCol: str | None = 'features',
            featuresCols: Sequence[str] | None = None,
            weightCol: str | None = None,
            handleInvalid: str | None = 'error',
            missingValues: Sequence[float | str] | float | None = None,
            scaling: str | None = 'none',
            logCols: Sequence[str] | None = None,
            seed: int | None = 0,
            sampleSize: int | None = 65536,
            nativeRead: str | None = 'auto',
            progress: str | None = 'auto',
            predictionCol: str | None = 'prediction',
            k: int | None = None,
            numMembers: int | None = 30,
            base: Sequence[str] | None = ...,
            memberKRange: Sequence[int] | NDArray[Any] | None = None,
            memberMaxIter: int | None = 10,
            resample: str | None = 'subsample',
            featureFraction: float | None = 1.0,
            projectionDim: int | None = None,
            memberCols: Sequence[str] | None = None,
            stability: str | None = 'enmi',
            threshold: float | None = None,
            topFraction: float | None = None,
            minCover: int | None = 3,
            consensus: str | None = 'eeac',
            linkage: str | None = 'average',
            maxSignatures: int | None = 2000,
            membershipCol: str | None = 'membership',
            confidenceCol: str | None = '',
            coveredCol: str | None = '',
        ) -> None: ...
        def setParams(
            self,
            *,
            featuresCol: str | None = ...,
            featuresCols: Sequence[str] | None = ...,
            weightCol: str | None = ...,
            handleInvalid: str | None = ...,
            missingValues: Sequence[float | str] | float | None = ...,
            scaling: str | None = ...,
            logCols: Sequence[str] | None = ...,
            seed: int | None = ...,
            sampleSize: int | None = ...,
            nativeRead: str | None = ...,
            progress: str | None = ...,
            predictionCol: str | None = ...,
            k: int | None = ...,
            numMembers: int | None = ...,
            base: Sequence[str] | None = ...,
            memberKRange: Sequence[int] | NDArray[Any] | None = ...,
            memberMaxIter: int | None = ...,
            resample: str | None = ...,
            featureFraction: float | None = ...,
            projectionDim: int | None = ...,
            memberCols: Sequence[str] | None = ...,
            stability: str | None = ...,
            threshold: float | None = ...,
            topFraction: float | None = ...,
            minCover: int | None = ...,
            consensus: str | None = ...,
            linkage: str | None = ...,
            maxSignatures: int | None = ...,
            membershipCol: str | None = ...,
            confidenceCol: str | None = ...,
            coveredCol: str | None = ...,
        ) -> Self: ...
        def setScaling(self, value: str | None) -> Self:
            """None; or divide each feature by its deviation (standard), interquartile range (robust) or range (minmax); auto is standard after a logarithm of the skewed features."""
        def setLogCols(self, value: Sequence[str] | None) -> Self:
            """Skewed features that take a signed log1p before any scaling."""
        def setSeed(self, value: int | None) -> Self:
            """Random seed."""
        def setSampleSize(self, value: int | None) -> Self:
            """Rows held on the driver; unless set, more for large k and fewer for wide rows."""
        def setK(self, value: int | None) -> Self:
            """Number of clusters. Unless set, found from memberKRange or memberCols, or else 2."""
        def setNumMembers(self, value: int | None) -> Self:
            """Number of members."""
        def setBase(self, value: Sequence[str] | None) -> Self:
            """The members' algorithms, used in turn: kmeans, fcm, gmm, hierarchical, dbscan."""
        def setMemberKRange(self, value: Sequence[int] | NDArray[Any] | None) -> Self:
            """Least and greatest k of a member. Unless set, k and 2k."""
        def setMemberMaxIter(self, value: int | None) -> Self:
            """Most steps for a member; they are meant to be weak."""
        def setResample(self, value: str | None) -> Self:
            """A member's rows: subsample (80%), bootstrap or none."""
        def setFeatureFraction(self, value: float | None) -> Self:
            """The share of the features that each member sees."""
        def setProjectionDim(self, value: int | None) -> Self:
            """Gives each member a random projection to this many dimensions."""
        def setMemberCols(self, value: Sequence[str] | None) -> Self:
            """Columns of labels that serve as the members, in place of features."""
        def setStability(self, value: str | None) -> Self:
            """The score that selects clusters: enmi, apmm, max, nmi."""
        def setThreshold(self, value: float | None) -> Self:
            """Keeps the clusters of at least this stability."""
        def setTopFraction(self, value: float | None) -> Self:
            """Keeps this share of the clusters. Unless set, 0.5; with single linkage, all."""
        def setMinCover(self, value: int | None) -> Self:
            """Adds clusters until each sampled row lies in this many; 0 turns it off."""
        def setConsensus(self, value: str | None) -> Self:
            """How the clusters are merged: eeac, eac, cspa, hgpa, mcla, features."""
        def setLinkage(self, value: str | None) -> Self:
            """For eeac and eac: average, single or complete."""
        def setMaxSignatures(self, value: int | None) -> Self:
            """Most groups of rows that the consensus works on."""


class ClusterEnsembleParams:
    if TYPE_CHECKING:
        def getK(self) -> int | None:
            """Number of clusters. Unless set, found from memberKRange or memberCols, or else 2."""
        def getNumMembers(self) -> int:
            """Number of members."""
        def getBase(self) -> list[str]:
            """The members' algorithms, used in turn: kmeans, fcm, gmm, hierarchical, dbscan."""
        def getMemberKRange(self) -> list[int] | None:
            """Least and greatest k of a member. Unless set, k and 2k."""
        def getMemberMaxIter(self) -> int:
            """Most steps for a member; they are meant to be weak."""
        def getResample(self) -> str:
            """A member's rows: subsample (80%), bootstrap or none."""
        def getFeatureFraction(self) -> float:
            """The share of the features that each member sees."""
        def getProjectionDim(self) -> int | None:
            """Gives each member a random projection to this many dimensions."""
        def getMemberCols(self) -> list[str] | None:
            """Columns of labels that serve as the members, in place of features."""
        def getStability(self) -> str:
            """The score that selects clusters: enmi, apmm, max, nmi."""
        def getThreshold(self) -> float | None:
            """Keeps the clusters of at least this stability."""
        def getTopFraction(self) -> float | None:
            """Keeps this share of the clusters. Unless set, 0.5; with single linkage, all."""
        def getMinCover(self) -> int:
            """Adds clusters until each sampled row lies in this many; 0 turns it off."""
        def getConsensus(self) -> str:
            """How the clusters are merged: eeac, eac, cspa, hgpa, mcla, features."""
        def getLinkage(self) -> str:
            """For eeac and eac: average, single or complete."""
        def getMaxSignatures(self) -> int:
            """Most groups of rows that the consensus works on."""
        def getMembershipCol(self) -> str:
            """Output column for the row's co-association with each cluster, summing to 1; an empty name turns it off."""
        def getConfidenceCol(self) -> str:
            """Output column for the row's largest membership; an empty name turns it off."""
        def getCoveredCol(self) -> str:
            """Output column for whether a selected cluster holds the row; an empty name turns it off."""
        def setMembershipCol(self, value: str | None) -> Self:
            """Output column for the row's co-association with each cluster, summing to 1; an empty name turns it off."""
        def setConfidenceCol(self, value: str | None) -> Self:
            """Output column for the row's largest membership; an empty name turns it off."""
        def setCoveredCol(self, value: str | None) -> Self:
            """Output column for whether a selected cluster holds the row; an empty name turns it off."""


class DBSCAN:
    if TYPE_CHECKING:
        def __init__(
            self,
            *,
            featuresCol: str | None = 'features',
            featuresCols: Sequence[str] | None = None,
            weightCol: str | None = None,
            handleInvalid: str | None = 'error',
            missingValues: Sequence[float | str] | float | None = None,
            scaling: str | None = 'none',
            logCols: Sequence[str] | None = None,
            seed: int | None = 0,
            sampleSize: int | None = 65536,
            nativeRead: str | None = 'auto',
            progress: str | None = 'auto',
            predictionCol: str | None = 'prediction',
            eps: float | None = None,
            minSamples: float | None = 5.0,
            distanceMeasure: str | None = 'euclidean',
            numBoxes: int | None = None,
            isCoreCol: str | None = 'isCore',
        ) -> None: ...
        def setParams(
            self,
            *,
            featuresCol: str | None = ...,
            featuresCols: Sequence[str] | None = ...,
            weightCol: str | None = ...,
            handleInvalid: str | None = ...,
            missingValues: Sequence[float | str] | float | None = ...,
            scaling: str | None = ...,
            logCols: Sequence[str] | None = ...,
            seed: int | None = ...,
            sampleSize: int | None = ...,
            nativeRead: str | None = ...,
            progress: str | None = ...,
            predictionCol: str | None = ...,
            eps: float | None = ...,
            minSamples: float | None = ...,
            distanceMeasure: str | None = ...,
            numBoxes: int | None = ...,
            isCoreCol: str | None = ...,
        ) -> Self: ...
        def setScaling(self, value: str | None) -> Self:
            """None; or divide each feature by its deviation (standard), interquartile range (robust) or range (minmax); auto is standard after a logarithm of the skewed features."""
        def setLogCols(self, value: Sequence[str] | None) -> Self:
            """Skewed features that take a signed log1p before any scaling."""
        def setSeed(self, value: int | None) -> Self:
            """Random seed."""
        def setSampleSize(self, value: int | None) -> Self:
            """Rows held on the driver; unless set, more for large k and fewer for wide rows."""
        def setEps(self, value: float | None) -> Self:
            """The radius of a neighbourhood; for haversine, in metres. Unless set, the most stable."""
        def setMinSamples(self, value: float | None) -> Self:
            """The weight within eps, its own included, that makes a row core."""
        def setDistanceMeasure(self, value: str | None) -> Self:
            """The distance: euclidean, manhattan, chebyshev, cosine, haversine."""
        def setNumBoxes(self, value: int | None) -> Self:
            """Boxes to cut space into; never changes the result. Unless set, by size."""


class DBSCANParams:
    if TYPE_CHECKING:
        def getEps(self) -> float | None:
            """The radius of a neighbourhood; for haversine, in metres. Unless set, the most stable."""
        def getMinSamples(self) -> float:
            """The weight within eps, its own included, that makes a row core."""
        def getDistanceMeasure(self) -> str:
            """The distance: euclidean, manhattan, chebyshev, cosine, haversine."""
        def getNumBoxes(self) -> int | None:
            """Boxes to cut space into; never changes the result. Unless set, by size."""
        def getIsCoreCol(self) -> str:
            """Output column for whether the row is a core point; an empty name turns it off."""
        def setIsCoreCol(self, value: str | None) -> Self:
            """Output column for whether the row is a core point; an empty name turns it off."""


class DistanceParams:
    if TYPE_CHECKING:
        def getDistanceMeasure(self) -> str:
            """The distance: euclidean, mahalanobis, manhattan, minkowski, cosine, correlation, dice, haversine."""
        def getMinkowskiP(self) -> float:
            """The power of Minkowski distance."""
        def getCategoricalCols(self) -> list[str] | str | None:
            """The features that hold categories (null is one); or auto, for those whose text is not numbers."""
        def getCategoricalWeight(self) -> float | None:
            """The cost of a differing category. Unless set, half the numeric features' mean variance."""


class EntropyCMeans:
    if TYPE_CHECKING:
        def __init__(
            self,
            *,
            noise: bool | None = False,
            noiseDistance: float | None = None,
            featuresCol: str | None = 'features',
            featuresCols: Sequence[str] | None = None,
            weightCol: str | None = None,
            handleInvalid: str | None = 'error',
            missingValues: Sequence[float | str] | float | None = None,
            scaling: str | None = 'none',
            logCols: Sequence[str] | None = None,
            seed: int | None = 0,
            sampleSize: int | None = 65536,
            nativeRead: str | None = 'auto',
            progress: str | None = 'auto',
            predictionCol: str | None = 'prediction',
            maxIter: int | None = 100,
            tol: float | None = 0.0001,
            confidenceCol: str | None = '',
            distanceCol: str | None = '',
            k: int | None = 2,
            initMode: str | None = 'search',
            initialCenters: Sequence[Sequence[Any]] | Iterable[Any] | None = None,
            membershipCol: str | None = 'membership',
            temperature: float | None = None,
            learnSizes: bool | None = False,
        ) -> None: ...
        def setParams(
            self,
            *,
            noise: bool | None = ...,
            noiseDistance: float | None = ...,
            featuresCol: str | None = ...,
            featuresCols: Sequence[str] | None = ...,
            weightCol: str | None = ...,
            handleInvalid: str | None = ...,
            missingValues: Sequence[float | str] | float | None = ...,
            scaling: str | None = ...,
            logCols: Sequence[str] | None = ...,
            seed: int | None = ...,
            sampleSize: int | None = ...,
            nativeRead: str | None = ...,
            progress: str | None = ...,
            predictionCol: str | None = ...,
            maxIter: int | None = ...,
            tol: float | None = ...,
            confidenceCol: str | None = ...,
            distanceCol: str | None = ...,
            k: int | None = ...,
            initMode: str | None = ...,
            initialCenters: Sequence[Sequence[Any]] | Iterable[Any] | None = ...,
            membershipCol: str | None = ...,
            temperature: float | None = ...,
            learnSizes: bool | None = ...,
        ) -> Self: ...
        def setNoise(self, value: bool | None) -> Self:
            """Whether rows far from every center go to a noise cluster, with prediction -1."""
        def setNoiseDistance(self, value: float | None) -> Self:
            """The distance beyond which a row is noise. Unless set, chosen from the data."""
        def setScaling(self, value: str | None) -> Self:
            """None; or divide each feature by its deviation (standard), interquartile range (robust) or range (minmax); auto is standard after a logarithm of the skewed features."""
        def setLogCols(self, value: Sequence[str] | None) -> Self:
            """Skewed features that take a signed log1p before any scaling."""
        def setSeed(self, value: int | None) -> Self:
            """Random seed."""
        def setSampleSize(self, value: int | None) -> Self:
            """Rows held on the driver; unless set, more for large k and fewer for wide rows."""
        def setMaxIter(self, value: int | None) -> Self:
            """Most passes over the table; 0 keeps the starting centers."""
        def setTol(self, value: float | None) -> Self:
            """Stop when memberships and centers change less than this; unless it is set, KMeans and FuzzyCMeans stop large work sooner, once a pass gains too little."""
        def setK(self, value: int | None) -> Self:
            """Number of clusters."""
        def setInitMode(self, value: str | None) -> Self:
            """How to start: search, k-means++, minmax, subtractive, entropy."""
        def setInitialCenters(self, value: Sequence[Sequence[Any]] | Iterable[Any] | None) -> Self:
            """Centers to start from, in the columns' own units; clusters keep their order."""
        def setTemperature(self, value: float | None) -> Self:
            """The softness, in units of squared distance. Unless set, chosen from the data."""
        def setLearnSizes(self, value: bool | None) -> Self:
            """Whether to learn each cluster's share of the rows, so that large ones reach farther."""


class EntropyCMeansParams:
    if TYPE_CHECKING:
        def getTemperature(self) -> float | None:
            """The softness, in units of squared distance. Unless set, chosen from the data."""
        def getLearnSizes(self) -> bool:
            """Whether to learn each cluster's share of the rows, so that large ones reach farther."""


class FeatureParams:
    if TYPE_CHECKING:
        def getFeaturesCol(self) -> str:
            """One vector or array column that holds the features."""
        def getFeaturesCols(self) -> list[str] | None:
            """Feature columns, or fields such as pos.x, in place of featuresCol."""
        def getWeightCol(self) -> str | None:
            """Row weights; a weight of 3 equals three copies of the row."""
        def setFeaturesCol(self, value: str | None) -> Self:
            """One vector or array column that holds the features."""
        def setFeaturesCols(self, value: Sequence[str] | None) -> Self:
            """Feature columns, or fields such as pos.x, in place of featuresCol."""
        def setWeightCol(self, value: str | None) -> Self:
            """Row weights; a weight of 3 equals three copies of the row."""


class FuzzyCMeans:
    if TYPE_CHECKING:
        def __init__(
            self,
            *,
            noise: bool | None = False,
            noiseDistance: float | None = None,
            featuresCol: str | None = 'features',
            featuresCols: Sequence[str] | None = None,
            weightCol: str | None = None,
            handleInvalid: str | None = 'error',
            missingValues: Sequence[float | str] | float | None = None,
            scaling: str | None = 'none',
            logCols: Sequence[str] | None = None,
            seed: int | None = 0,
            sampleSize: int | None = 65536,
            nativeRead: str | None = 'auto',
            progress: str | None = 'auto',
            predictionCol: str | None = 'prediction',
            maxIter: int | None = 100,
            tol: float | None = 0.0001,
            confidenceCol: str | None = '',
            distanceCol: str | None = '',
            distanceMeasure: str | None = 'euclidean',
            minkowskiP: float | None = 2.0,
            categoricalCols: Sequence[str] | str | None = None,
            categoricalWeight: float | None = None,
            k: int | None = 2,
            initMode: str | None = 'search',
            initialCenters: Sequence[Sequence[Any]] | Iterable[Any] | None = None,
            membershipCol: str | None = 'membership',
            m: float | None = None,
            topN: int | None = None,
            topClustersCol: str | None = 'topClusters',
            topMembershipsCol: str | None = 'topMemberships',
            supervisionCol: str | None = None,
            supervisionWeight: float | None = None,
            featureWeights: Sequence[float] | Mapping[str, float] | NDArray[Any] | None = None,
            learnFeatureWeights: bool | None = False,
        ) -> None: ...
        def setParams(
            self,
            *,
            noise: bool | None = ...,
            noiseDistance: float | None = ...,
            featuresCol: str | None = ...,
            featuresCols: Sequence[str] | None = ...,
            weightCol: str | None = ...,
            handleInvalid: str | None = ...,
            missingValues: Sequence[float | str] | float | None = ...,
            scaling: str | None = ...,
            logCols: Sequence[str] | None = ...,
            seed: int | None = ...,
            sampleSize: int | None = ...,
            nativeRead: str | None = ...,
            progress: str | None = ...,
            predictionCol: str | None = ...,
            maxIter: int | None = ...,
            tol: float | None = ...,
            confidenceCol: str | None = ...,
            distanceCol: str | None = ...,
            distanceMeasure: str | None = ...,
            minkowskiP: float | None = ...,
            categoricalCols: Sequence[str] | str | None = ...,
            categoricalWeight: float | None = ...,
            k: int | None = ...,
            initMode: str | None = ...,
            initialCenters: Sequence[Sequence[Any]] | Iterable[Any] | None = ...,
            membershipCol: str | None = ...,
            m: float | None = ...,
            topN: int | None = ...,
            topClustersCol: str | None = ...,
            topMembershipsCol: str | None = ...,
            supervisionCol: str | None = ...,
            supervisionWeight: float | None = ...,
            featureWeights: Sequence[float] | Mapping[str, float] | NDArray[Any] | None = ...,
            learnFeatureWeights: bool | None = ...,
        ) -> Self: ...
        def setNoise(self, value: bool | None) -> Self:
            """Whether rows far from every center go to a noise cluster, with prediction -1."""
        def setNoiseDistance(self, value: float | None) -> Self:
            """The distance beyond which a row is noise. Unless set, chosen from the data."""
        def setScaling(self, value: str | None) -> Self:
            """None; or divide each feature by its deviation (standard), interquartile range (robust) or range (minmax); auto is standard after a logarithm of the skewed features."""
        def setLogCols(self, value: Sequence[str] | None) -> Self:
            """Skewed features that take a signed log1p before any scaling."""
        def setSeed(self, value: int | None) -> Self:
            """Random seed."""
        def setSampleSize(self, value: int | None) -> Self:
            """Rows held on the driver; unless set, more for large k and fewer for wide rows."""
        def setMaxIter(self, value: int | None) -> Self:
            """Most passes over the table; 0 keeps the starting centers."""
        def setTol(self, value: float | None) -> Self:
            """Stop when memberships and centers change less than this; unless it is set, KMeans and FuzzyCMeans stop large work sooner, once a pass gains too little."""
        def setDistanceMeasure(self, value: str | None) -> Self:
            """The distance: euclidean, mahalanobis, manhattan, minkowski, cosine, correlation, dice, haversine."""
        def setMinkowskiP(self, value: float | None) -> Self:
            """The power of Minkowski distance."""
        def setCategoricalCols(self, value: Sequence[str] | str | None) -> Self:
            """The features that hold categories (null is one); or auto, for those whose text is not numbers."""
        def setCategoricalWeight(self, value: float | None) -> Self:
            """The cost of a differing category. Unless set, half the numeric features' mean variance."""
        def setK(self, value: int | None) -> Self:
            """Number of clusters."""
        def setInitMode(self, value: str | None) -> Self:
            """How to start: search, k-means++, minmax, subtractive, entropy."""
        def setInitialCenters(self, value: Sequence[Sequence[Any]] | Iterable[Any] | None) -> Self:
            """Centers to start from, in the columns' own units; clusters keep their order."""
        def setSupervisionCol(self, value: str | None) -> Self:
            """A column with, for some rows, a cluster id or an array of soft targets."""
        def setSupervisionWeight(self, value: float | None) -> Self:
            """How firmly labels hold. Unless set, all weight over the labelled weight."""
        def setFeatureWeights(self, value: Sequence[float] | Mapping[str, float] | NDArray[Any] | None) -> Self:
            """A factor for each feature, in order or by name."""
        def setLearnFeatureWeights(self, value: bool | None) -> Self:
            """Whether to learn the feature weights from the data."""


class FuzzyCMeansParams:
    if TYPE_CHECKING:
        def getM(self) -> float | None:
            """The fuzzifier, above 1; larger is fuzzier. Unless set, chosen from the data."""
        def getTopN(self) -> int | None:
            """How many of its nearest clusters a row belongs to. Unless set, all; beyond k = 2,000, 8."""
        def getTopClustersCol(self) -> str:
            """Output column for the ids of the row's topN clusters, nearest first; an empty name turns it off."""
        def getTopMembershipsCol(self) -> str:
            """Output column for the row's memberships in those; an empty name turns it off."""
        def getSupervisionCol(self) -> str | None:
            """A column with, for some rows, a cluster id or an array of soft targets."""
        def getSupervisionWeight(self) -> float | None:
            """How firmly labels hold. Unless set, all weight over the labelled weight."""
        def getFeatureWeights(self) -> list[float] | dict[str, float] | None:
            """A factor for each feature, in order or by name."""
        def getLearnFeatureWeights(self) -> bool:
            """Whether to learn the feature weights from the data."""
        def setM(self, value: float | None) -> Self:
            """The fuzzifier, above 1; larger is fuzzier. Unless set, chosen from the data."""
        def setTopN(self, value: int | None) -> Self:
            """How many of its nearest clusters a row belongs to. Unless set, all; beyond k = 2,000, 8."""
        def setTopClustersCol(self, value: str | None) -> Self:
            """Output column for the ids of the row's topN clusters, nearest first; an empty name turns it off."""
        def setTopMembershipsCol(self, value: str | None) -> Self:
            """Output column for the row's memberships in those; an empty name turns it off."""


class FuzzyParams:
    if TYPE_CHECKING:
        def getM(self) -> float | None:
            """The fuzzifier, above 1; larger is fuzzier. Unless set, chosen from the data."""


class GaussianMixture:
    if TYPE_CHECKING:
        def __init__(
            self,
            *,
            featuresCol: str | None = 'features',
            featuresCols: Sequence[str] | None = None,
            weightCol: str | None = None,
            handleInvalid: str | None = 'error',
            missingValues: Sequence[float | str] | float | None = None,
            scaling: str | None = 'none',
            logCols: Sequence[str] | None = None,
            seed: int | None = 0,
            sampleSize: int | None = 65536,
            nativeRead: str | None = 'auto',
            progress: str | None = 'auto',
            predictionCol: str | None = 'prediction',
            maxIter: int | None = 100,
            tol: float | None = 0.0001,
            confidenceCol: str | None = '',
            distanceCol: str | None = '',
            k: int | None = 2,
            initMode: str | None = 'search',
            initialCenters: Sequence[Sequence[Any]] | Iterable[Any] | None = None,
            membershipCol: str | None = 'membership',
            covarianceType: str | None = 'full',
            logDensityCol: str | None = '',
        ) -> None: ...
        def setParams(
            self,
            *,
            featuresCol: str | None = ...,
            featuresCols: Sequence[str] | None = ...,
            weightCol: str | None = ...,
            handleInvalid: str | None = ...,
            missingValues: Sequence[float | str] | float | None = ...,
            scaling: str | None = ...,
            logCols: Sequence[str] | None = ...,
            seed: int | None = ...,
            sampleSize: int | None = ...,
            nativeRead: str | None = ...,
            progress: str | None = ...,
            predictionCol: str | None = ...,
            maxIter: int | None = ...,
            tol: float | None = ...,
            confidenceCol: str | None = ...,
            distanceCol: str | None = ...,
            k: int | None = ...,
            initMode: str | None = ...,
            initialCenters: Sequence[Sequence[Any]] | Iterable[Any] | None = ...,
            membershipCol: str | None = ...,
            covarianceType: str | None = ...,
            logDensityCol: str | None = ...,
        ) -> Self: ...
        def setScaling(self, value: str | None) -> Self:
            """None; or divide each feature by its deviation (standard), interquartile range (robust) or range (minmax); auto is standard after a logarithm of the skewed features."""
        def setLogCols(self, value: Sequence[str] | None) -> Self:
            """Skewed features that take a signed log1p before any scaling."""
        def setSeed(self, value: int | None) -> Self:
            """Random seed."""
        def setSampleSize(self, value: int | None) -> Self:
            """Rows held on the driver; unless set, more for large k and fewer for wide rows."""
        def setMaxIter(self, value: int | None) -> Self:
            """Most passes over the table; 0 keeps the starting centers."""
        def setTol(self, value: float | None) -> Self:
            """Stop when memberships and centers change less than this; unless it is set, KMeans and FuzzyCMeans stop large work sooner, once a pass gains too little."""
        def setK(self, value: int | None) -> Self:
            """Number of clusters."""
        def setInitMode(self, value: str | None) -> Self:
            """How to start: search, k-means++, minmax, subtractive, entropy."""
        def setInitialCenters(self, value: Sequence[Sequence[Any]] | Iterable[Any] | None) -> Self:
            """Centers to start from, in the columns' own units; clusters keep their order."""
        def setCovarianceType(self, value: str | None) -> Self:
            """The clusters' shape: full, tied, diag, spherical, tied_spherical."""


class GaussianMixtureParams:
    if TYPE_CHECKING:
        def getCovarianceType(self) -> str:
            """The clusters' shape: full, tied, diag, spherical, tied_spherical."""
        def getLogDensityCol(self) -> str:
            """Output column for the log of the mixture's density at the row; an empty name turns it off."""
        def setLogDensityCol(self, value: str | None) -> Self:
            """Output column for the log of the mixture's density at the row; an empty name turns it off."""


class GustafsonKessel:
    if TYPE_CHECKING:
        def __init__(
            self,
            *,
            noise: bool | None = False,
            noiseDistance: float | None = None,
            featuresCol: str | None = 'features',
            featuresCols: Sequence[str] | None = None,
            weightCol: str | None = None,
            handleInvalid: str | None = 'error',
            missingValues: Sequence[float | str] | float | None = None,
            scaling: str | None = 'none',
            logCols: Sequence[str] | None = None,
            seed: int | None = 0,
            sampleSize: int | None = 65536,
            nativeRead: str | None = 'auto',
            progress: str | None = 'auto',
            predictionCol: str | None = 'prediction',
            maxIter: int | None = 100,
            tol: float | None = 0.0001,
            confidenceCol: str | None = '',
            distanceCol: str | None = '',
            k: int | None = 2,
            initMode: str | None = 'search',
            initialCenters: Sequence[Sequence[Any]] | Iterable[Any] | None = None,
            membershipCol: str | None = 'membership',
            m: float | None = None,
            covarianceType: str | None = 'full',
            volumes: Sequence[float] | NDArray[Any] | None = None,
        ) -> None: ...
        def setParams(
            self,
            *,
            noise: bool | None = ...,
            noiseDistance: float | None = ...,
            featuresCol: str | None = ...,
            featuresCols: Sequence[str] | None = ...,
            weightCol: str | None = ...,
            handleInvalid: str | None = ...,
            missingValues: Sequence[float | str] | float | None = ...,
            scaling: str | None = ...,
            logCols: Sequence[str] | None = ...,
            seed: int | None = ...,
            sampleSize: int | None = ...,
            nativeRead: str | None = ...,
            progress: str | None = ...,
            predictionCol: str | None = ...,
            maxIter: int | None = ...,
            tol: float | None = ...,
            confidenceCol: str | None = ...,
            distanceCol: str | None = ...,
            k: int | None = ...,
            initMode: str | None = ...,
            initialCenters: Sequence[Sequence[Any]] | Iterable[Any] | None = ...,
            membershipCol: str | None = ...,
            m: float | None = ...,
            covarianceType: str | None = ...,
            volumes: Sequence[float] | NDArray[Any] | None = ...,
        ) -> Self: ...
        def setNoise(self, value: bool | None) -> Self:
            """Whether rows far from every center go to a noise cluster, with prediction -1."""
        def setNoiseDistance(self, value: float | None) -> Self:
            """The distance beyond which a row is noise. Unless set, chosen from the data."""
        def setScaling(self, value: str | None) -> Self:
            """None; or divide each feature by its deviation (standard), interquartile range (robust) or range (minmax); auto is standard after a logarithm of the skewed features."""
        def setLogCols(self, value: Sequence[str] | None) -> Self:
            """Skewed features that take a signed log1p before any scaling."""
        def setSeed(self, value: int | None) -> Self:
            """Random seed."""
        def setSampleSize(self, value: int | None) -> Self:
            """Rows held on the driver; unless set, more for large k and fewer for wide rows."""
        def setMaxIter(self, value: int | None) -> Self:
            """Most passes over the table; 0 keeps the starting centers."""
        def setTol(self, value: float | None) -> Self:
            """Stop when memberships and centers change less than this; unless it is set, KMeans and FuzzyCMeans stop large work sooner, once a pass gains too little."""
        def setK(self, value: int | None) -> Self:
            """Number of clusters."""
        def setInitMode(self, value: str | None) -> Self:
            """How to start: search, k-means++, minmax, subtractive, entropy."""
        def setInitialCenters(self, value: Sequence[Sequence[Any]] | Iterable[Any] | None) -> Self:
            """Centers to start from, in the columns' own units; clusters keep their order."""
        def setM(self, value: float | None) -> Self:
            """The fuzzifier, above 1; larger is fuzzier. Unless set, chosen from the data."""
        def setCovarianceType(self, value: str | None) -> Self:
            """Full, or diag for clusters along the axes."""
        def setVolumes(self, value: Sequence[float] | NDArray[Any] | None) -> Self:
            """The determinant of each cluster's norm; larger shrinks it. Unless set, all 1."""


class GustafsonKesselParams:
    if TYPE_CHECKING:
        def getCovarianceType(self) -> str:
            """Full, or diag for clusters along the axes."""
        def getVolumes(self) -> list[float] | None:
            """The determinant of each cluster's norm; larger shrinks it. Unless set, all 1."""


class HierarchicalClustering:
    if TYPE_CHECKING:
        def __init__(
            self,
            *,
            featuresCol: str | None = 'features',
            featuresCols: Sequence[str] | None = None,
            weightCol: str | None = None,
            handleInvalid: str | None = 'error',
            missingValues: Sequence[float | str] | float | None = None,
            scaling: str | None = 'none',
            logCols: Sequence[str] | None = None,
            seed: int | None = 0,
            sampleSize: int | None = 65536,
            nativeRead: str | None = 'auto',
            progress: str | None = 'auto',
            predictionCol: str | None = 'prediction',
            k: int | None = 2,
            distanceThreshold: float | None = None,
            linkage: str | None = 'ward',
            distanceMeasure: str | None = 'euclidean',
            maxLeaves: int | None = None,
            numMicroClusters: int | None = 1000,
        ) -> None: ...
        def setParams(
            self,
            *,
            featuresCol: str | None = ...,
            featuresCols: Sequence[str] | None = ...,
            weightCol: str | None = ...,
            handleInvalid: str | None = ...,
            missingValues: Sequence[float | str] | float | None = ...,
            scaling: str | None = ...,
            logCols: Sequence[str] | None = ...,
            seed: int | None = ...,
            sampleSize: int | None = ...,
            nativeRead: str | None = ...,
            progress: str | None = ...,
            predictionCol: str | None = ...,
            k: int | None = ...,
            distanceThreshold: float | None = ...,
            linkage: str | None = ...,
            distanceMeasure: str | None = ...,
            maxLeaves: int | None = ...,
            numMicroClusters: int | None = ...,
        ) -> Self: ...
        def setScaling(self, value: str | None) -> Self:
            """None; or divide each feature by its deviation (standard), interquartile range (robust) or range (minmax); auto is standard after a logarithm of the skewed features."""
        def setLogCols(self, value: Sequence[str] | None) -> Self:
            """Skewed features that take a signed log1p before any scaling."""
        def setSeed(self, value: int | None) -> Self:
            """Random seed."""
        def setSampleSize(self, value: int | None) -> Self:
            """Rows held on the driver; unless set, more for large k and fewer for wide rows."""
        def setK(self, value: int | None) -> Self:
            """Number of clusters."""
        def setDistanceThreshold(self, value: float | None) -> Self:
            """In place of k: the height up to which clusters merge."""
        def setLinkage(self, value: str | None) -> Self:
            """How clusters are compared: ward, single, complete, average, diana."""
        def setDistanceMeasure(self, value: str | None) -> Self:
            """The distance: euclidean, manhattan, chebyshev, cosine, correlation."""
        def setMaxLeaves(self, value: int | None) -> Self:
            """Most distinct rows for an exact tree. Unless set, 5000; for diana 2000."""
        def setNumMicroClusters(self, value: int | None) -> Self:
            """The leaves of a tree over more rows than that."""


class HierarchicalParams:
    if TYPE_CHECKING:
        def getK(self) -> int:
            """Number of clusters."""
        def getDistanceThreshold(self) -> float | None:
            """In place of k: the height up to which clusters merge."""
        def getLinkage(self) -> str:
            """How clusters are compared: ward, single, complete, average, diana."""
        def getDistanceMeasure(self) -> str:
            """The distance: euclidean, manhattan, chebyshev, cosine, correlation."""
        def getMaxLeaves(self) -> int | None:
            """Most distinct rows for an exact tree. Unless set, 5000; for diana 2000."""
        def getNumMicroClusters(self) -> int:
            """The leaves of a tree over more rows than that."""


class IterationParams:
    if TYPE_CHECKING:
        def getMaxIter(self) -> int:
            """Most passes over the table; 0 keeps the starting centers."""
        def getTol(self) -> float:
            """Stop when memberships and centers change less than this; unless it is set, KMeans and FuzzyCMeans stop large work sooner, once a pass gains too little."""
        def getConfidenceCol(self) -> str:
            """Output column for the row's largest membership; an empty name turns it off."""
        def getDistanceCol(self) -> str:
            """Output column for the row's distance to its own center; an empty name turns it off."""
        def setConfidenceCol(self, value: str | None) -> Self:
            """Output column for the row's largest membership; an empty name turns it off."""
        def setDistanceCol(self, value: str | None) -> Self:
            """Output column for the row's distance to its own center; an empty name turns it off."""


class KMeans:
    if TYPE_CHECKING:
        def __init__(
            self,
            *,
            featuresCol: str | None = 'features',
            featuresCols: Sequence[str] | None = None,
            weightCol: str | None = None,
            handleInvalid: str | None = 'error',
            missingValues: Sequence[float | str] | float | None = None,
            scaling: str | None = 'none',
            logCols: Sequence[str] | None = None,
            seed: int | None = 0,
            sampleSize: int | None = 65536,
            nativeRead: str | None = 'auto',
            progress: str | None = 'auto',
            predictionCol: str | None = 'prediction',
            maxIter: int | None = 100,
            tol: float | None = 0.0001,
            confidenceCol: str | None = '',
            distanceCol: str | None = '',
            distanceMeasure: str | None = 'euclidean',
            minkowskiP: float | None = 2.0,
            categoricalCols: Sequence[str] | str | None = None,
            categoricalWeight: float | None = None,
            k: int | None = 2,
            initMode: str | None = 'search',
            initialCenters: Sequence[Sequence[Any]] | Iterable[Any] | None = None,
        ) -> None: ...
        def setParams(
            self,
            *,
            featuresCol: str | None = ...,
            featuresCols: Sequence[str] | None = ...,
            weightCol: str | None = ...,
            handleInvalid: str | None = ...,
            missingValues: Sequence[float | str] | float | None = ...,
            scaling: str | None = ...,
            logCols: Sequence[str] | None = ...,
            seed: int | None = ...,
            sampleSize: int | None = ...,
            nativeRead: str | None = ...,
            progress: str | None = ...,
            predictionCol: str | None = ...,
            maxIter: int | None = ...,
            tol: float | None = ...,
            confidenceCol: str | None = ...,
            distanceCol: str | None = ...,
            distanceMeasure: str | None = ...,
            minkowskiP: float | None = ...,
            categoricalCols: Sequence[str] | str | None = ...,
            categoricalWeight: float | None = ...,
            k: int | None = ...,
            initMode: str | None = ...,
            initialCenters: Sequence[Sequence[Any]] | Iterable[Any] | None = ...,
        ) -> Self: ...
        def setScaling(self, value: str | None) -> Self:
            """None; or divide each feature by its deviation (standard), interquartile range (robust) or range (minmax); auto is standard after a logarithm of the skewed features."""
        def setLogCols(self, value: Sequence[str] | None) -> Self:
            """Skewed features that take a signed log1p before any scaling."""
        def setSeed(self, value: int | None) -> Self:
            """Random seed."""
        def setSampleSize(self, value: int | None) -> Self:
            """Rows held on the driver; unless set, more for large k and fewer for wide rows."""
        def setMaxIter(self, value: int | None) -> Self:
            """Most passes over the table; 0 keeps the starting centers."""
        def setTol(self, value: float | None) -> Self:
            """Stop when memberships and centers change less than this; unless it is set, KMeans and FuzzyCMeans stop large work sooner, once a pass gains too little."""
        def setDistanceMeasure(self, value: str | None) -> Self:
            """The distance: euclidean, mahalanobis, manhattan, minkowski, cosine, correlation, dice, haversine."""
        def setMinkowskiP(self, value: float | None) -> Self:
            """The power of Minkowski distance."""
        def setCategoricalCols(self, value: Sequence[str] | str | None) -> Self:
            """The features that hold categories (null is one); or auto, for those whose text is not numbers."""
        def setCategoricalWeight(self, value: float | None) -> Self:
            """The cost of a differing category. Unless set, half the numeric features' mean variance."""
        def setK(self, value: int | None) -> Self:
            """Number of clusters."""
        def setInitMode(self, value: str | None) -> Self:
            """How to start: search, k-means++, minmax, subtractive, entropy."""
        def setInitialCenters(self, value: Sequence[Sequence[Any]] | Iterable[Any] | None) -> Self:
            """Centers to start from, in the columns' own units; clusters keep their order."""


class KSelector:
    if TYPE_CHECKING:
        def __init__(
            self,
            *,
            estimator: ClusteringEstimator[Any] | None = None,
            kValues: Sequence[int] | NDArray[Any] | None = ...,
            metricName: str | None = None,
            minClusterRows: float | None = 2.0,
            minClusterShare: float | None = 0.0,
        ) -> None: ...
        def setParams(
            self,
            *,
            estimator: ClusteringEstimator[Any] | None = ...,
            kValues: Sequence[int] | NDArray[Any] | None = ...,
            metricName: str | None = ...,
            minClusterRows: float | None = ...,
            minClusterShare: float | None = ...,
        ) -> Self: ...
        def setEstimator(self, value: ClusteringEstimator[Any] | None) -> Self:
            """The estimator whose k is chosen. Unless set, FuzzyCMeans()."""
        def setKValues(self, value: Sequence[int] | NDArray[Any] | None) -> Self:
            """The numbers of clusters to try."""
        def setMetricName(self, value: str | None) -> Self:
            """The index that chooses k. Unless set, calinskiHarabasz; for mixtures, bic."""
        def setMinClusterRows(self, value: float | None) -> Self:
            """Prefer a k whose clusters all have this many rows."""
        def setMinClusterShare(self, value: float | None) -> Self:
            """Prefer a k whose clusters all have this share."""


class KSelectorParams:
    if TYPE_CHECKING:
        def getEstimator(self) -> ClusteringEstimator[Any] | None:
            """The estimator whose k is chosen. Unless set, FuzzyCMeans()."""
        def getKValues(self) -> list[int]:
            """The numbers of clusters to try."""
        def getMetricName(self) -> str | None:
            """The index that chooses k. Unless set, calinskiHarabasz; for mixtures, bic."""
        def getMinClusterRows(self) -> float:
            """Prefer a k whose clusters all have this many rows."""
        def getMinClusterShare(self) -> float:
            """Prefer a k whose clusters all have this share."""


class ManyCenterParams:
    if TYPE_CHECKING:
        def getK(self) -> int:
            """Number of clusters."""


class NoiseParams:
    if TYPE_CHECKING:
        def getNoise(self) -> bool:
            """Whether rows far from every center go to a noise cluster, with prediction -1."""
        def getNoiseDistance(self) -> float | None:
            """The distance beyond which a row is noise. Unless set, chosen from the data."""


class PossibilisticCMeans:
    if TYPE_CHECKING:
        def __init__(
            self,
            *,
            featuresCol: str | None = 'features',
            featuresCols: Sequence[str] | None = None,
            weightCol: str | None = None,
            handleInvalid: str | None = 'error',
            missingValues: Sequence[float | str] | float | None = None,
            scaling: str | None = 'none',
            logCols: Sequence[str] | None = None,
            seed: int | None = 0,
            sampleSize: int | None = 65536,
            nativeRead: str | None = 'auto',
            progress: str | None = 'auto',
            predictionCol: str | None = 'prediction',
            maxIter: int | None = 100,
            tol: float | None = 0.0001,
            confidenceCol: str | None = '',
            distanceCol: str | None = '',
            k: int | None = 2,
            initMode: str | None = 'search',
            initialCenters: Sequence[Sequence[Any]] | Iterable[Any] | None = None,
            membershipCol: str | None = 'membership',
            m: float | None = None,
            covarianceType: str | None = None,
            eta: Sequence[float] | NDArray[Any] | None = None,
        ) -> None: ...
        def setParams(
            self,
            *,
            featuresCol: str | None = ...,
            featuresCols: Sequence[str] | None = ...,
            weightCol: str | None = ...,
            handleInvalid: str | None = ...,
            missingValues: Sequence[float | str] | float | None = ...,
            scaling: str | None = ...,
            logCols: Sequence[str] | None = ...,
            seed: int | None = ...,
            sampleSize: int | None = ...,
            nativeRead: str | None = ...,
            progress: str | None = ...,
            predictionCol: str | None = ...,
            maxIter: int | None = ...,
            tol: float | None = ...,
            confidenceCol: str | None = ...,
            distanceCol: str | None = ...,
            k: int | None = ...,
            initMode: str | None = ...,
            initialCenters: Sequence[Sequence[Any]] | Iterable[Any] | None = ...,
            membershipCol: str | None = ...,
            m: float | None = ...,
            covarianceType: str | None = ...,
            eta: Sequence[float] | NDArray[Any] | None = ...,
        ) -> Self: ...
        def setScaling(self, value: str | None) -> Self:
            """None; or divide each feature by its deviation (standard), interquartile range (robust) or range (minmax); auto is standard after a logarithm of the skewed features."""
        def setLogCols(self, value: Sequence[str] | None) -> Self:
            """Skewed features that take a signed log1p before any scaling."""
        def setSeed(self, value: int | None) -> Self:
            """Random seed."""
        def setSampleSize(self, value: int | None) -> Self:
            """Rows held on the driver; unless set, more for large k and fewer for wide rows."""
        def setMaxIter(self, value: int | None) -> Self:
            """Most passes over the table; 0 keeps the starting centers."""
        def setTol(self, value: float | None) -> Self:
            """Stop when memberships and centers change less than this; unless it is set, KMeans and FuzzyCMeans stop large work sooner, once a pass gains too little."""
        def setK(self, value: int | None) -> Self:
            """Number of clusters."""
        def setInitMode(self, value: str | None) -> Self:
            """How to start: search, k-means++, minmax, subtractive, entropy."""
        def setInitialCenters(self, value: Sequence[Sequence[Any]] | Iterable[Any] | None) -> Self:
            """Centers to start from, in the columns' own units; clusters keep their order."""
        def setM(self, value: float | None) -> Self:
            """The fuzzifier, above 1; larger is fuzzier. Unless set, chosen from the data."""
        def setCovarianceType(self, value: str | None) -> Self:
            """Full or diag for Gustafson-Kessel shapes. Unless set, round."""
        def setEta(self, value: Sequence[float] | NDArray[Any] | None) -> Self:
            """Each cluster's squared width. Unless set, taken from a fuzzy fit."""


class PossibilisticFuzzyCMeans:
    if TYPE_CHECKING:
        def __init__(
            self,
            *,
            featuresCol: str | None = 'features',
            featuresCols: Sequence[str] | None = None,
            weightCol: str | None = None,
            handleInvalid: str | None = 'error',
            missingValues: Sequence[float | str] | float | None = None,
            scaling: str | None = 'none',
            logCols: Sequence[str] | None = None,
            seed: int | None = 0,
            sampleSize: int | None = 65536,
            nativeRead: str | None = 'auto',
            progress: str | None = 'auto',
            predictionCol: str | None = 'prediction',
            maxIter: int | None = 100,
            tol: float | None = 0.0001,
            confidenceCol: str | None = '',
            distanceCol: str | None = '',
            k: int | None = 2,
            initMode: str | None = 'search',
            initialCenters: Sequence[Sequence[Any]] | Iterable[Any] | None = None,
            membershipCol: str | None = 'membership',
            m: float | None = None,
            covarianceType: str | None = None,
            eta: Sequence[float] | NDArray[Any] | None = None,
            membershipWeight: float | None = 1.0,
            typicalityWeight: float | None = 1.0,
            typicalityCol: str | None = 'typicality',
        ) -> None: ...
        def setParams(
            self,
            *,
            featuresCol: str | None = ...,
            featuresCols: Sequence[str] | None = ...,
            weightCol: str | None = ...,
            handleInvalid: str | None = ...,
            missingValues: Sequence[float | str] | float | None = ...,
            scaling: str | None = ...,
            logCols: Sequence[str] | None = ...,
            seed: int | None = ...,
            sampleSize: int | None = ...,
            nativeRead: str | None = ...,
            progress: str | None = ...,
            predictionCol: str | None = ...,
            maxIter: int | None = ...,
            tol: float | None = ...,
            confidenceCol: str | None = ...,
            distanceCol: str | None = ...,
            k: int | None = ...,
            initMode: str | None = ...,
            initialCenters: Sequence[Sequence[Any]] | Iterable[Any] | None = ...,
            membershipCol: str | None = ...,
            m: float | None = ...,
            covarianceType: str | None = ...,
            eta: Sequence[float] | NDArray[Any] | None = ...,
            membershipWeight: float | None = ...,
            typicalityWeight: float | None = ...,
            typicalityCol: str | None = ...,
        ) -> Self: ...
        def setScaling(self, value: str | None) -> Self:
            """None; or divide each feature by its deviation (standard), interquartile range (robust) or range (minmax); auto is standard after a logarithm of the skewed features."""
        def setLogCols(self, value: Sequence[str] | None) -> Self:
            """Skewed features that take a signed log1p before any scaling."""
        def setSeed(self, value: int | None) -> Self:
            """Random seed."""
        def setSampleSize(self, value: int | None) -> Self:
            """Rows held on the driver; unless set, more for large k and fewer for wide rows."""
        def setMaxIter(self, value: int | None) -> Self:
            """Most passes over the table; 0 keeps the starting centers."""
        def setTol(self, value: float | None) -> Self:
            """Stop when memberships and centers change less than this; unless it is set, KMeans and FuzzyCMeans stop large work sooner, once a pass gains too little."""
        def setK(self, value: int | None) -> Self:
            """Number of clusters."""
        def setInitMode(self, value: str | None) -> Self:
            """How to start: search, k-means++, minmax, subtractive, entropy."""
        def setInitialCenters(self, value: Sequence[Sequence[Any]] | Iterable[Any] | None) -> Self:
            """Centers to start from, in the columns' own units; clusters keep their order."""
        def setM(self, value: float | None) -> Self:
            """The fuzzifier, above 1; larger is fuzzier. Unless set, chosen from the data."""
        def setCovarianceType(self, value: str | None) -> Self:
            """Full or diag for Gustafson-Kessel shapes. Unless set, round."""
        def setEta(self, value: Sequence[float] | NDArray[Any] | None) -> Self:
            """Each cluster's squared width. Unless set, taken from a fuzzy fit."""
        def setMembershipWeight(self, value: float | None) -> Self:
            """How much the memberships move the centers."""
        def setTypicalityWeight(self, value: float | None) -> Self:
            """How much the typicalities move the centers."""


class PossibilisticFuzzyParams:
    if TYPE_CHECKING:
        def getMembershipWeight(self) -> float:
            """How much the memberships move the centers."""
        def getTypicalityWeight(self) -> float:
            """How much the typicalities move the centers."""
        def getTypicalityCol(self) -> str:
            """Output column for how typical the row is of each cluster; an empty name turns it off."""
        def setTypicalityCol(self, value: str | None) -> Self:
            """Output column for how typical the row is of each cluster; an empty name turns it off."""


class PossibilisticParams:
    if TYPE_CHECKING:
        def getCovarianceType(self) -> str | None:
            """Full or diag for Gustafson-Kessel shapes. Unless set, round."""
        def getEta(self) -> list[float] | None:
            """Each cluster's squared width. Unless set, taken from a fuzzy fit."""


class SoftParams:
    if TYPE_CHECKING:
        def getMembershipCol(self) -> str:
            """Output column for the row's membership in each cluster; an empty name turns it off."""
        def setMembershipCol(self, value: str | None) -> Self:
            """Output column for the row's membership in each cluster; an empty name turns it off."""


class TableParams:
    if TYPE_CHECKING:
        def getHandleInvalid(self) -> str:
            """For a null, NaN or infinite number: error, keep (the row stays out of the fit and gets null outputs) or impute (the column's median)."""
        def getMissingValues(self) -> list[float | str] | None:
            """Numbers or texts that mean 'no value' in a feature, such as -9999."""
        def getScaling(self) -> str:
            """None; or divide each feature by its deviation (standard), interquartile range (robust) or range (minmax); auto is standard after a logarithm of the skewed features."""
        def getLogCols(self) -> list[str] | None:
            """Skewed features that take a signed log1p before any scaling."""
        def getSeed(self) -> int:
            """Random seed."""
        def getSampleSize(self) -> int:
            """Rows held on the driver; unless set, more for large k and fewer for wide rows."""
        def getNativeRead(self) -> str:
            """Whether Python's workers decode plain Parquet themselves, which is faster: auto (for file: paths), always (for any scheme that pyarrow opens, with its own credentials) or never."""
        def getProgress(self) -> str:
            """Whether a fit shows its progress: auto (on a terminal or in a notebook, after a few seconds), on or off."""
        def getPredictionCol(self) -> str:
            """Output column for the cluster id; an empty name turns it off."""
        def setHandleInvalid(self, value: str | None) -> Self:
            """For a null, NaN or infinite number: error, keep (the row stays out of the fit and gets null outputs) or impute (the column's median)."""
        def setMissingValues(self, value: Sequence[float | str] | float | None) -> Self:
            """Numbers or texts that mean 'no value' in a feature, such as -9999."""
        def setNativeRead(self, value: str | None) -> Self:
            """Whether Python's workers decode plain Parquet themselves, which is faster: auto (for file: paths), always (for any scheme that pyarrow opens, with its own credentials) or never."""
        def setProgress(self, value: str | None) -> Self:
            """Whether a fit shows its progress: auto (on a terminal or in a notebook, after a few seconds), on or off."""
        def setPredictionCol(self, value: str | None) -> Self:
            """Output column for the cluster id; an empty name turns it off."""


class ValidityEvaluator:
    if TYPE_CHECKING:
        def __init__(
            self,
            *,
            featuresCol: str | None = 'features',
            featuresCols: Sequence[str] | None = None,
            weightCol: str | None = None,
            metricName: str | None = 'calinskiHarabasz',
            predictionCol: str | None = 'prediction',
            cwbAlpha: float | None = None,
            model: ClusteringModel | selector.KSelectorModel | None = None,
        ) -> None: ...
        def setParams(
            self,
            *,
            featuresCol: str | None = ...,
            featuresCols: Sequence[str] | None = ...,
            weightCol: str | None = ...,
            metricName: str | None = ...,
            predictionCol: str | None = ...,
            cwbAlpha: float | None = ...,
            model: ClusteringModel | selector.KSelectorModel | None = ...,
        ) -> Self: ...
        def getMetricName(self) -> str:
            """The index: partitionCoefficient, modifiedPartitionCoefficient, partitionEntropy, normalizedPartitionEntropy, fukuyamaSugeno, xieBeni, kwon, pbmf, zahid, zahidRatio, cwb, tsekouras, fuzzyHypervolume, partitionDensity, averagePartitionDensity, simplifiedSilhouette, squaredSilhouette, calinskiHarabasz, daviesBouldin, aic, bic."""
        def getPredictionCol(self) -> str:
            """The column of cluster ids; -1 is noise."""
        def getCwbAlpha(self) -> float | None:
            """For cwb, the weight of scattering against separation."""
        def getModel(self) -> ClusteringModel | None:
            """The model that made the predictions, if another process did that."""
        def setMetricName(self, value: str | None) -> Self:
            """The index: partitionCoefficient, modifiedPartitionCoefficient, partitionEntropy, normalizedPartitionEntropy, fukuyamaSugeno, xieBeni, kwon, pbmf, zahid, zahidRatio, cwb, tsekouras, fuzzyHypervolume, partitionDensity, averagePartitionDensity, simplifiedSilhouette, squaredSilhouette, calinskiHarabasz, daviesBouldin, aic, bic."""
        def setPredictionCol(self, value: str | None) -> Self:
            """The column of cluster ids; -1 is noise."""
        def setCwbAlpha(self, value: float | None) -> Self:
            """For cwb, the weight of scattering against separation."""
        def setModel(self, value: ClusteringModel | selector.KSelectorModel | None) -> Self:
            """The model that made the predictions, if another process did that."""
