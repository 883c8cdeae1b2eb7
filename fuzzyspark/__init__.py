"""Fuzzy and crisp clustering for Spark DataFrames."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from fuzzyspark.ml.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # On first use, so that Spark's workers, which need only the mathematics, skip `pyspark.ml`.
    if name == "__all__" or name[0].isupper():
        api = import_module("fuzzyspark.ml.api")
        if hasattr(api, name):
            return getattr(api, name)
    raise AttributeError(f"module 'fuzzyspark' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__getattr__("__all__"), "__version__"]
