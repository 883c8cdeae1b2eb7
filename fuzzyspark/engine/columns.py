"""Finding the features in a DataFrame: the one place that knows about vectors, arrays and column lists."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from fuzzyspark.core.errors import InputError

MAX_FEATURES = 8192

Source = str | Sequence[str]  # one vector or array column, or a list of columns


def col(name: str) -> Column:
    """The column of exactly this name, whatever dots or backticks it holds."""
    return F.col("`" + name.replace("`", "``") + "`")


def find(df: DataFrame, name: str) -> T.StructField:
    """A column by name; letter case decides only between columns that differ in nothing else."""
    fields = df.schema.fields
    found = [f for f in fields if f.name == name] or [f for f in fields if f.name.lower() == name.lower()]
    if len(found) > 1:
        raise InputError(f"The table has {len(found)} columns named '{name}'. Rename or drop all but one.")
    if not found:
        near = get_close_matches(name, df.columns, 1)
        hint = f"Did you mean '{near[0]}'?" if near else f"Its columns are: {', '.join(df.columns[:40])}."
        raise InputError(f"The table has no column '{name}'. {hint}")
    return found[0]


def is_number(kind: T.DataType) -> bool:
    return isinstance(kind, T.NumericType | T.BooleanType)


def is_vector(kind: T.DataType) -> bool:
    return type(kind).__name__ == "VectorUDT"


def is_list(kind: T.DataType) -> bool:
    return is_vector(kind) or (isinstance(kind, T.ArrayType) and is_number(kind.elementType))


def number(df: DataFrame, name: str) -> Column:
    field = find(df, name)
    if not is_number(field.dataType):
        remedy = "Name it as featuresCol." if is_list(field.dataType) else "Cast it to a number, or leave it out."
        raise InputError(f"Column '{name}' has type {field.dataType.simpleString()}, not a number. {remedy}")
    return col(field.name).cast("double")


def category(df: DataFrame, name: str) -> Column:
    field = find(df, name)
    if is_list(field.dataType) or not isinstance(field.dataType, T.AtomicType):
        raise InputError(f"Column '{name}' has type {field.dataType.simpleString()}, which cannot be a category.")
    native = isinstance(field.dataType, T.IntegralType | T.BooleanType | T.DoubleType)
    return col(field.name) if native else col(field.name).cast("string")


def targets(df: DataFrame, name: str) -> Column:
    """A column of cluster ids, or of soft targets."""
    field = find(df, name)
    if is_vector(field.dataType):
        raise InputError(f"supervisionCol '{name}' is a vector. Turn it into an array with vector_to_array.")
    return col(field.name).cast("array<double>") if is_list(field.dataType) else number(df, name)


def feature_columns(df: DataFrame, source: Source, categorical: Sequence[int] = ()) -> dict[str, Column]:
    """What `batches.FeatureBatches` reads: `values`; for vectors `size` and `indices`; and categories."""
    if not isinstance(source, str):
        absent = [name for name in source if name.lower() not in {c.lower() for c in df.columns}]
        if len(absent) > 1:
            raise InputError(f"The table lacks the feature columns {absent}. It has: {df.columns[:40]}.")
        # One array crosses to Python sooner than its columns do, and arrives row by row.
        cells = [
            F.lit(0.0) if j in categorical else F.coalesce(number(df, name), F.lit(float("nan")))
            for j, name in enumerate(source)
        ]
        return {"values": F.array(*cells)} | {f"category{j}": category(df, source[j]) for j in categorical}
    field = find(df, source)
    if not is_list(field.dataType):
        raise InputError(
            f"featuresCol '{source}' has type {field.dataType.simpleString()}, not a vector or an array of "
            "numbers. Name plain columns in featuresCols."
        )
    if not is_vector(field.dataType):
        return {"values": col(field.name).cast("array<double>")}
    # Sparse rows stay sparse. Handed over whole, with its null fields, a vector takes six times as long.
    vector = F.unwrap_udt(col(field.name))
    return {
        "values": vector["values"],
        "size": F.coalesce(vector["size"], F.lit(-1)),
        "indices": F.coalesce(vector["indices"], F.array().cast("array<int>")),
    }


def feature_names(df: DataFrame, source: Source) -> list[str]:
    """A name for each feature. A vector's come from its metadata, and failing that are `column[i]`."""
    if not isinstance(source, str):
        check_width(len(source))
        return list(source)
    columns = feature_columns(df, source)
    described = (find(df, source).metadata or {}).get("ml_attr", {})
    width = described.get("num_attrs") or _usual_length(df, columns, source)
    check_width(width)
    given = {a["idx"]: a.get("name") for group in described.get("attrs", {}).values() for a in group}
    return [given.get(j) or f"{source}[{j}]" for j in range(width)]


def _usual_length(df: DataFrame, columns: dict[str, Column], name: str) -> int:
    """The commonest length among the first rows, so that one odd row at the top does not set it."""
    length = F.size(columns["values"])
    if "size" in columns:
        length = F.greatest(length, columns["size"])
    if df.isStreaming:
        return 1  # there are no first rows; whoever reads on refuses the stream
    first = df.select(length.alias("n")).where("n > 0").take(100)
    if not first:
        raise InputError(f"There are no rows to fit: the table is empty, or column '{name}' holds no values.")
    return Counter(row.n for row in first).most_common(1)[0][0]


def check_width(width: int, what: str = "features") -> None:
    if width > MAX_FEATURES:
        raise InputError(
            f"There are {width:,} {what}, and the limit is {MAX_FEATURES:,}. Reduce them first, for "
            "example with PCA or a random projection."
        )
