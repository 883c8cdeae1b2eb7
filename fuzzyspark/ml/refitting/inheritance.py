"""The params that a refit takes from the previous model, unless they are given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from fuzzyspark.core.cmeans.init.initial_centers import MODES_THAT_ESTIMATE_K
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.preprocessing.categories import AUTO
from fuzzyspark.core.preprocessing.names import plain
from fuzzyspark.ml.base.model import ClusteringModel

if TYPE_CHECKING:
    from fuzzyspark.ml.base.estimator import ClusteringEstimator

Values = Mapping[str, Any]  # of params, by name

_DECIDE_K = {"k", "initialCenters", "distanceThreshold", "memberKRange", "memberCols"}


def inherited_params(
    model: ClusteringModel, heir: type[ClusteringEstimator[Any]], given: Values, refresh: bool
) -> dict[str, Any]:
    """What `model` had for the params of `heir` that `given` leaves open.

    A given `categoricalCols="auto"` is replaced too, so that no column changes its kind.
    """
    offered = {} if "memberCols" in given else _ways_of_reading(model, heir, given)
    if model.getHandleInvalid() == "impute":
        offered["handleInvalid"] = "impute"
    if "supervisionCol" not in given:
        offered["topN"] = model._given("topN")
    if not given.keys() & _DECIDE_K and given.get("initMode") not in MODES_THAT_ESTIMATE_K:
        offered["k"] = model.summary.k
    if not refresh:
        offered |= _chosen_values(model, heir, {**offered, **given})

    open_params = heir.settings().keys() - given.keys()
    inherited = {name: value for name, value in offered.items() if name in open_params and value}
    if is_auto(given.get("categoricalCols") or []):
        inherited["categoricalCols"] = offered.get("categoricalCols", [])
    return inherited


def is_auto(categorical: str | Sequence[str]) -> bool:
    """Whether a value of `categoricalCols` leaves the choice to the data. The command line gives a list."""
    names = [categorical] if isinstance(categorical, str) else categorical
    return [name.lower() for name in names] == [AUTO]


def _ways_of_reading(model: ClusteringModel, heir: type[ClusteringEstimator[Any]], given: Values) -> dict[str, Any]:
    """The params that say what the features are, and how far apart two rows lie."""
    params = {
        "logCols": model._given("logCols"),
        "missingValues": model._given("missingValues"),
        "scaling": model.getScaling(),
    }
    features = model._scorer.encoding.features
    if not model._value("memberCols"):
        categorical = [features.names[j] for j in features.categorical]
        params["categoricalCols"] = AUTO if features.reads_text else categorical

    measure = model._given("distanceMeasure")
    setting = heir.settings().get("distanceMeasure")
    if measure and setting and "distanceMeasure" not in given:
        with suppress(InputError):  # another algorithm need not have this distance
            params["distanceMeasure"] = setting.typeConverter(measure)
            params["minkowskiP"] = model._given("minkowskiP")
    return params


def _chosen_values(model: ClusteringModel, heir: type[ClusteringEstimator[Any]], params: Values) -> dict[str, Any]:
    """What a fit with these `params` would otherwise choose from the data."""
    names = [] if "supervisionCol" in params else ["m"]
    if isinstance(model, heir._model) and _measures_alike(model, params):
        names += ["temperature", "eps"]
        if params.get("categoricalCols"):
            names.append("categoricalWeight")
        if params.get("noise"):
            names.append("noiseDistance")
    return {name: getattr(model.summary, name, None) for name in names}


def _measures_alike(model: ClusteringModel, params: Values) -> bool:
    """Whether a distance means under these params what it did."""
    scales_alike = str(params.get("scaling")).lower() == model.getScaling()
    logs_alike = set(map(plain, params.get("logCols") or ())) == set(map(plain, model.getLogCols() or ()))
    measure = str(params.get("distanceMeasure") or "euclidean").lower()
    return scales_alike and logs_alike and measure == (model._value("distanceMeasure") or "euclidean")
