"""Immutable values that can be saved as JSON plus named arrays."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclasses.dataclass(frozen=True, eq=False)
class Record:
    """Base of everything inside a saved model. Class and field names are part of the saved format."""

    kinds: ClassVar[dict[str, type[Record]]] = {}

    def __init_subclass__(cls) -> None:
        Record.kinds[cls.__name__] = cls


def to_tree(value: Any, arrays: list[Array], describe: Callable[[Any], Any]) -> Any:
    """`value` as plain JSON data. Its arrays are appended to `arrays` and referred to by position.

    `describe` gives the data for any other kind of object. JSON has no NaN or infinity, so those become text.
    """
    if isinstance(value, Record):
        fields = {f.name: to_tree(getattr(value, f.name), arrays, describe) for f in dataclasses.fields(value)}
        return {"kind": type(value).__name__, "fields": fields}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1, "shape": list(value.shape), "dtype": value.dtype.name}
    if isinstance(value, dict):
        return {"items": {key: to_tree(item, arrays, describe) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [to_tree(item, arrays, describe) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    return value if isinstance(value, str | int | float | None) else {"object": describe(value)}


def from_tree(tree: Any, arrays: list[Any], restore: Callable[[Any], Any]) -> Any:
    """The inverse of `to_tree`; `arrays` may be flat lists."""
    if isinstance(tree, list):
        return [from_tree(item, arrays, restore) for item in tree]
    if not isinstance(tree, dict):
        return tree
    if "float" in tree:
        return float(tree["float"])
    if "object" in tree:
        return restore(tree["object"])
    if "array" in tree:
        return np.array(arrays[tree["array"]], dtype=tree["dtype"]).reshape(tree["shape"])
    if "items" in tree:
        return {key: from_tree(item, arrays, restore) for key, item in tree["items"].items()}
    return Record.kinds[tree["kind"]](**{key: from_tree(item, arrays, restore) for key, item in tree["fields"].items()})
