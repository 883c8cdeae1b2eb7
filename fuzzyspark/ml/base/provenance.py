"""Which model made a prediction column.

The column's metadata goes into every file that is written from it, so it holds only the model's id and the params
that it scored with, such as the columns that were read. The model itself is looked up in this process.
"""

from __future__ import annotations

import copy
import threading
from collections import OrderedDict
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from fuzzyspark.core.errors import InputError
from fuzzyspark.core.rows import Array
from fuzzyspark.core.serialization import to_tree

if TYPE_CHECKING:
    from fuzzyspark.ml.base.model import ClusteringModel

KEY = "fuzzyspark"

_INPUT_PARAMS = ("featuresCol", "featuresCols", "weightCol", "handleInvalid", "missingValues")
_RULE_PARAMS = ("m", "topN")
# `fit(df).transform(df)` leaves no variable that holds the model, so the latest are kept, within these bounds.
_RECENT_MODELS = 64
_RECENT_BYTES = 2**27

_lock = threading.Lock()
_alive: WeakSet[ClusteringModel] = WeakSet()
_recent: OrderedDict[str, tuple[ClusteringModel, int]] = OrderedDict()  # by id, with their sizes; the latest last


def track(model: ClusteringModel) -> None:
    """Let this model be found for as long as something else holds it."""
    with _lock:
        _alive.add(model)


def metadata_of(model: ClusteringModel) -> dict[str, Any]:
    """The metadata for this model's prediction column."""
    arrays: list[Array] = []
    to_tree(model._state, arrays, str)
    kept = model._for_evaluation()
    with _lock:
        _recent[model._id] = (kept, sum(array.nbytes for array in arrays))
        _recent.move_to_end(model._id)
        while len(_recent) > 1 and _too_much_is_kept():
            _recent.popitem(last=False)
    params = {name: copy.copy(model._value(name)) for name in _recorded_params(model) if model._value(name)}
    return {KEY: {"model": model._id, **params}}


def _recorded_params(model: ClusteringModel) -> list[str]:
    """Those that decide the indices, and in which copies of one model can differ."""
    settings = model.settings()
    return [*_INPUT_PARAMS, *(name for name in _RULE_PARAMS if name in settings and settings[name].scoring)]


def _too_much_is_kept() -> bool:
    return len(_recent) > _RECENT_MODELS or sum(size for _, size in _recent.values()) > _RECENT_BYTES


def maker_of(column: str, metadata: dict[str, Any], given: ClusteringModel | None) -> ClusteringModel | None:
    """A copy of the model behind a prediction column, set to read what it read then. None if it is not one of ours."""
    entry = metadata.get(KEY)
    if entry is None and given is None:
        return None
    params = dict(entry) if isinstance(entry, dict) else {}
    model_id = params.pop("model", None)
    model = given or _find(model_id)
    if model is None:
        raise InputError(
            f"Column '{column}' was made by a model that this process does not hold. Hand it over, as in "
            "ValidityEvaluator(model=ClusteringModel.load(path))."
        )
    if model_id not in (None, model._id):
        raise InputError(
            f"Column '{column}' was made by another model than the evaluator's. Give the one that made it."
        )
    model = model._for_evaluation()
    if model_id is None:  # the column has lost its metadata
        return model
    return model.setParams(**{name: params.get(name) for name in _recorded_params(model)})


def _find(model_id: str | None) -> ClusteringModel | None:
    with _lock:
        held = [*(model for model, _ in _recent.values()), *_alive]
    return next((model for model in held if model._state is not None and model._id == model_id), None)
