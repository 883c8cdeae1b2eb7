"""Saving and loading, through Spark's own writers, as JSON and Parquet. `model_folder` has the layout."""

from __future__ import annotations

import json
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pyarrow as pa
from pyspark.ml.util import MLReadable, MLReader, MLWritable, MLWriter
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

import fuzzyspark
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.rows import Array
from fuzzyspark.core.serialization import UnknownClass, find_class, from_tree, saved_name, to_tree
from fuzzyspark.engine.batches import floats
from fuzzyspark.engine.compatibility import collect_as_arrow
from fuzzyspark.engine.paths import literal
from fuzzyspark.engine.workers import from_driver
from fuzzyspark.ml.params.settings import Configurable
from fuzzyspark.ml.saving import model_folder
from fuzzyspark.ml.saving.upgrade import FORMAT, upgraded

if TYPE_CHECKING:
    from typing_extensions import Self

_ARRAYS = "array int, offset long, values array<double>"
_PIECE = 2**16  # numbers in one row of Parquet, so that no row is large
_NUMBERS_AT_ONCE = 2**24  # of each array in one Spark job, to stay below `spark.driver.maxResultSize`


class Saveable(Configurable, MLWritable, MLReadable):
    """Adds `save` and `load`. A fitted model also saves its `_state`, a tree of records and arrays."""

    _state: Any = None
    _classes: ClassVar[dict[str, type[Saveable]]] = {}  # all that have been defined, by their saved names

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        Saveable._classes[saved_name(cls)] = cls

    def _frames(self, spark: SparkSession) -> dict[str, DataFrame]:
        """Tables to save beside the state, by name. They may be too large for the driver."""
        return {}

    def _take_frames(self, frames: Mapping[str, DataFrame]) -> None:
        """Take over the saved tables, whose files may be gone once this returns."""

    def write(self) -> MLWriter:
        """A writer, for `overwrite().save(path)`. A save that fails leaves the earlier model whole."""
        return Writer(self)

    @classmethod
    def read(cls) -> MLReader:
        """A reader, whose session can be chosen."""
        return _Reader(cls)

    @classmethod
    def load(cls, path: str) -> Self:
        """Open what `save` wrote, in this or any earlier release.

        Parameters
        ----------
        path : str
            A folder on any storage that Spark reads.

        Returns
        -------
        Self
            An instance of this class, or of the subclass that was saved.

        Examples
        --------
        >>> df = spark.createDataFrame([(0, 0), (0, 2), (10, 0), (10, 2)], ["x", "y"])
        >>> model = fs.KMeans(k=2, featuresCols=["x", "y"]).fit(df)
        >>> import tempfile
        >>> path = tempfile.mkdtemp()
        >>> model.save(path)
        >>> fs.ClusteringModel.load(path).predict([9, 1])
        1
        """
        return cls.read().load(path)


def describe(instance: Saveable, arrays: list[Array]) -> dict[str, Any]:
    """An instance as JSON data, in the shape of pyspark's metadata; its arrays are added to `arrays`."""

    def tree(value: Any) -> Any:
        return to_tree(value, arrays, lambda child: describe(child, arrays))

    def plain(values: dict[Any, Any]) -> dict[str, Any]:
        return {param.name: tree(value) for param, value in values.items()}

    return {
        "class": _public_name(type(instance)),
        "uid": instance.uid,
        "paramMap": plain(instance._paramMap),
        "defaultParamMap": plain(instance._defaultParamMap),
        "formatVersion": FORMAT,
        "fuzzysparkVersion": fuzzyspark.__version__,
        "state": tree(instance._state),
    }


def restore(record: dict[str, Any], arrays: list[Any]) -> Any:
    """The inverse of `describe`. Only subclasses of ours that have been imported are ever built."""

    def value(tree: Any) -> Any:
        return from_tree(tree, arrays, lambda child: restore(child, arrays))

    record = upgraded(record)
    import_module("fuzzyspark.ml.api")  # which defines all of ours
    instance = find_class(record["class"].removeprefix("fuzzyspark."), Saveable._classes)()
    instance._resetUid(record["uid"])
    instance._setDefault(**{name: value(tree) for name, tree in record["defaultParamMap"].items()})
    instance._state = value(record["state"])
    return instance._set(**{name: value(tree) for name, tree in record["paramMap"].items()})


def _public_name(cls: type) -> str:
    """Saved models name our classes where users import them, so that modules can move."""
    name = saved_name(cls)
    return name if "." in name else f"fuzzyspark.{name}"


class Writer(MLWriter):
    """Lays a model out. `put_arrays` and `put_line` write its small files through Spark, which reaches any storage."""

    def __init__(self, instance: Saveable) -> None:
        super().__init__()
        self.instance = instance

    def save(self, path: str) -> None:
        spark, path = self.sparkSession, str(path)
        if self.optionMap:
            raise InputError(f"Saving takes no options, but got {sorted(self.optionMap)}.")
        earlier, has_header = model_folder.check_target(spark, path, self.shouldOverwrite)

        commit = self._write_generation(path)
        commit["sequence"] = earlier[-1]["sequence"] + 1 if earlier else 1
        self.put_line(json.dumps(commit), f"{path}/commits", "append")
        if not earlier or earlier[-1]["class"] != commit["class"] or not has_header:
            # Pipelines read only the class from here, and would find nothing while it was being replaced.
            header = {key: commit[key] for key in ("class", "uid", "timestamp", "sparkVersion", "formatVersion")}
            header |= {"paramMap": {}, "defaultParamMap": {}}
            self.put_line(json.dumps(header), f"{path}/metadata", "overwrite")

    def _write_generation(self, path: str) -> model_folder.Commit:
        """Write the arrays and tables under a new name. Returns the commit that will make them the model."""
        generation = f"generation-{uuid.uuid4().hex}"
        arrays: list[Array] = []
        record = describe(self.instance, arrays)
        if arrays:
            self.put_arrays(partial(_pieces, arrays), f"{path}/{generation}")
        frames = self.instance._frames(self.sparkSession)
        for name, frame in frames.items():
            frame.write.parquet(f"{path}/{generation}_{name}")
        return record | {
            "generation": generation,
            "timestamp": int(time.time() * 1000),
            "sparkVersion": self.sparkSession.version,
            "sizes": [array.size for array in arrays],
            "tables": list(frames),
            "tableRows": {name: frame.count() for name, frame in frames.items()},
        }

    def put_arrays(self, batches: Callable[[], Iterator[pa.RecordBatch]], path: str) -> None:
        from_driver(self.sparkSession, batches, _ARRAYS).write.parquet(path)

    def put_line(self, line: str, path: str, mode: str) -> None:
        self.sparkSession.range(1, numPartitions=1).select(F.lit(line)).write.mode(mode).text(path)


def _pieces(arrays: list[Array]) -> Iterator[pa.RecordBatch]:
    for index, array in enumerate(arrays):
        flat = array.ravel().astype(np.float64, copy=False)
        for offset in range(0, len(flat), _PIECE):
            values = pa.array([flat[offset : offset + _PIECE]])
            yield pa.record_batch({"array": pa.array([index], pa.int32()), "offset": [offset], "values": values})


class _Reader(MLReader):
    def __init__(self, cls: type[Saveable]) -> None:
        super().__init__()
        self.cls = cls

    def load(self, path: str) -> Any:
        spark, path = self.sparkSession, str(path)
        commits = model_folder.commits(spark, path)
        if not commits:
            raise InputError(f"There is no saved fuzzyspark model at '{path}': it has no finished save in commits/.")
        with model_folder.reporting_damage(path):
            record = upgraded(commits[-1])
            try:
                instance = restore(record, self._arrays(f"{path}/{record['generation']}", record["sizes"]))
            except UnknownClass as unknown:
                raise InputError(
                    f"The model at '{path}' uses the class {unknown}, which is not fuzzyspark's. Import it, then load."
                ) from None
            instance._take_frames(self._frames(f"{path}/{record['generation']}", record))
        if not isinstance(instance, self.cls):
            saved = type(instance).__name__
            raise InputError(f"'{path}' holds a {saved}, not a {self.cls.__name__}. Use {saved}.load.")
        return instance

    def _frames(self, generation: str, record: model_folder.Commit) -> dict[str, DataFrame]:
        frames = {name: self.sparkSession.read.parquet(literal(f"{generation}_{name}")) for name in record["tables"]}
        if any(frames[name].count() != rows for name, rows in record["tableRows"].items()):
            raise ValueError("some of its tables' files are missing")
        return frames

    def _arrays(self, path: str, sizes: list[int]) -> list[Array]:
        parts: list[list[Array]] = [[np.empty(0)] for _ in sizes]
        for start in range(0, max(sizes, default=0), _NUMBERS_AT_ONCE):
            pieces = self.sparkSession.read.schema(_ARRAYS).parquet(literal(path))
            fetched = collect_as_arrow(pieces.where(F.col("offset").between(start, start + _NUMBERS_AT_ONCE - 1)))
            indexes = fetched["array"].to_pylist()
            for row in np.argsort(fetched["offset"].to_numpy(), kind="stable").tolist():
                parts[indexes[row]].append(floats(fetched["values"][row].values))
        arrays = [np.concatenate(own) for own in parts]
        if [len(array) for array in arrays] != sizes:
            raise ValueError("some of its arrays are missing")
        return arrays
