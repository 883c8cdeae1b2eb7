"""The params that several estimators and models share."""

from __future__ import annotations

from typing import Any

from fuzzyspark.core.cmeans.geometry.metric import MEASURES
from fuzzyspark.core.cmeans.init.initial_centers import MODES
from fuzzyspark.core.cmeans.workload import MAX_K, MAX_NEAREST_K
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.preprocessing.categories import AUTO
from fuzzyspark.core.preprocessing.scaling import SCALINGS
from fuzzyspark.engine.ingest.sampling import SAMPLE_ROWS
from fuzzyspark.ml.params import signatures
from fuzzyspark.ml.params.converters import (
    FLAG,
    MISSING_VALUES,
    NAMES,
    NAMES_OR_AUTO,
    ROWS,
    TEXT,
    at_most,
    choice,
    integer,
    number,
)
from fuzzyspark.ml.params.settings import Configurable, Output, Setting


class FeatureParams(signatures.FeatureParams, Configurable):
    """Where the features and weights are."""

    featuresCol = Setting(TEXT, "one vector or array column that holds the features", "features", scoring=True)
    featuresCols = Setting(NAMES, "feature columns, or fields such as pos.x, in place of featuresCol", scoring=True)
    weightCol = Setting(TEXT, "row weights; a weight of 3 equals three copies of the row", scoring=True)

    def _source(self) -> str | tuple[str, ...]:
        names = self.getFeaturesCols()
        categorical = self._value("categoricalCols")
        if categorical and categorical != AUTO:
            if self.getFeaturesCol() != "features":
                raise InputError(
                    "categoricalCols goes with featuresCols, not with featuresCol. List the columns there."
                )
            if self._adds_categories(names or []):
                names = list(dict.fromkeys((names or []) + categorical))
        if names == []:
            raise InputError("featuresCols is empty. Name at least one column.")
        if names and self.getFeaturesCol() != "features":
            raise InputError("Both featuresCol and featuresCols are set. Set one, and the other to None.")
        return tuple(names) if names else self.getFeaturesCol()

    def _adds_categories(self, names: list[str]) -> bool:
        """Whether `categoricalCols` are features even if these `featuresCols` leave them out."""
        return True


class TableParams(signatures.TableParams, FeatureParams):
    """How a table is read, and the prediction that every model adds."""

    handleInvalid = Setting(
        choice("error", "keep", "impute"),
        "for a null, NaN or infinite number: error, keep (the row stays out of the fit and gets null "
        "outputs) or impute (the column's median)",
        "error",
        scoring=True,
    )
    missingValues = Setting(
        MISSING_VALUES, "numbers or texts that mean 'no value' in a feature, such as -9999", scoring=True
    )
    scaling = Setting(
        choice(*SCALINGS),
        "none; or divide each feature by its deviation (standard), interquartile range (robust) or range (minmax); "
        "auto is standard after a logarithm of the skewed features",
        "none",
    )
    logCols = Setting(NAMES, "skewed features that take a signed log1p before any scaling")
    seed = Setting(integer(-(2**63)), "random seed", 0)
    sampleSize = Setting(
        integer(1),
        "rows held on the driver; unless set, more for large k and fewer for wide rows",
        SAMPLE_ROWS,
    )
    nativeRead = Setting(
        choice("auto", "always", "never"),
        "whether Python's workers decode plain Parquet themselves, which is faster: auto (for file: paths), always "
        "(for any scheme that pyarrow opens, with its own credentials) or never",
        "auto",
        scoring=True,
    )
    progress = Setting(
        choice("auto", "on", "off"),
        "whether a fit shows its progress: auto (on a terminal or in a notebook, after a few seconds), on or off",
        "auto",
        scoring=True,
    )
    predictionCol = Output("the cluster id", "prediction")

    def _outputs(self) -> dict[str, str]:
        """Column names by output, for the outputs that are on."""
        params = [name for name, setting in self.settings().items() if isinstance(setting, Output)]
        columns = {param.removesuffix("Col"): self._value(param) for param in params if self._value(param)}
        leading = {output: columns[output] for output in ("prediction", "membership") if output in columns}
        return leading | columns


class IterationParams(signatures.IterationParams, TableParams):
    """Params of the algorithms that move centers."""

    maxIter = Setting(integer(0), "most passes over the table; 0 keeps the starting centers", 100)
    tol = Setting(
        number(0, inclusive=True),
        "stop when memberships and centers change less than this; unless it is set, KMeans and FuzzyCMeans stop large "
        "work sooner, once a pass gains too little",
        1e-4,
    )
    confidenceCol = Output("the row's largest membership")
    distanceCol = Output("the row's distance to its own center")


class CenterParams(signatures.CenterParams, IterationParams):
    """Params of those that are told how many, and where to start."""

    k = Setting(integer(1, MAX_K), "number of clusters", 2)
    initMode = Setting(choice(*MODES), "how to start: " + ", ".join(MODES), "search")
    initialCenters = Setting(ROWS, "centers to start from, in the columns' own units; clusters keep their order")


class ManyCenterParams(signatures.ManyCenterParams, CenterParams):
    """Params of those that need compare a row only with its nearest centers."""

    k = Setting(integer(1, MAX_NEAREST_K), "number of clusters", 2)


class SoftParams(signatures.SoftParams, CenterParams):
    membershipCol = Output("the row's membership in each cluster", "membership")


class FuzzyParams(signatures.FuzzyParams, SoftParams):
    m = Setting(number(1), "the fuzzifier, above 1; larger is fuzzier. Unless set, chosen from the data")


class NoiseParams(signatures.NoiseParams, Configurable):
    noise = Setting(FLAG, "whether rows far from every center go to a noise cluster, with prediction -1", False)
    noiseDistance = Setting(number(0), "the distance beyond which a row is noise. Unless set, chosen from the data")

    def _noise(self) -> dict[str, Any]:
        if self._given("noise") is False:
            self._refuse("noiseDistance", reason="with noise turned off")
        distance = self.getNoiseDistance()
        return {"noise": self.getNoise() or distance is not None, "noise_distance": distance}


class DistanceParams(signatures.DistanceParams, IterationParams):
    distanceMeasure = Setting(choice(*MEASURES), "the distance: " + ", ".join(MEASURES), "euclidean")
    minkowskiP = Setting(at_most(12, number(1, inclusive=True)), "the power of Minkowski distance", 2.0)
    categoricalCols = Setting(
        NAMES_OR_AUTO,
        "the features that hold categories (null is one); or auto, for those whose text is not numbers",
    )
    categoricalWeight = Setting(
        number(0), "the cost of a differing category. Unless set, half the numeric features' mean variance"
    )
