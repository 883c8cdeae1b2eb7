"""Finding the features in a DataFrame: the one place that knows about vectors, arrays and column lists."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from fuzzyspark.core.errors import InputError
from fuzzyspark.core.preprocessing.constants import DOUBLE_ROUNDING, SINGLE_ROUNDING
from fuzzyspark.core.preprocessing.times import DATE, TIMESTAMP
from fuzzyspark.core.preprocessing.validation import Features
from fuzzyspark.core.rows import Array
from fuzzyspark.engine.batches import SPARSE, VALUES, category_column
from fuzzyspark.engine.fields import Field, find, find_all

MAX_FEATURES = 8192  # rows are dense in the sample and in the sums, and one this wide takes 64 KB
_DOUBLE_DIGITS = 15  # the decimal digits that a double always gives back
_MICROSECONDS_PER_DAY = "864e8"  # in SQL, where an exponent makes the constant a double
SPARSE_VECTOR_TYPE = 0  # in the struct that a vector is stored as
_ROWS_FOR_LENGTH = 100  # the first rows, from which the length of a vector or an array is taken
_CAST_OR_OMIT = "Cast it to a number, or leave it out."

FeatureSource = str | Sequence[str]  # one vector or array column, or a list of columns


# Types


def is_number(kind: T.DataType) -> bool:
    return isinstance(kind, T.NumericType | T.BooleanType)


def is_vector(kind: T.DataType) -> bool:
    return type(kind).__name__ == "VectorUDT"  # by name, so that workers need not import pyspark.ml


def is_list(kind: T.DataType) -> bool:
    """Whether this is a vector, or an array of numbers."""
    return is_vector(kind) or (isinstance(kind, T.ArrayType) and is_number(kind.elementType))


def is_text(kind: T.DataType) -> bool:
    return isinstance(kind, T.StringType)


def time_kind(kind: T.DataType) -> str | None:
    """The SQL name of a date or timestamp type; None for any other."""
    if isinstance(kind, T.DateType | T.TimestampType | T.TimestampNTZType):
        return kind.simpleString()
    return None


# Single columns


def number(df: DataFrame, name: str) -> Column:
    """A numeric column as doubles."""
    return F.expr(_as_double(find(df, name), _CAST_OR_OMIT))


def _as_double(field: Field, remedy: str) -> str:
    if not is_number(field.dataType):
        raise InputError(f"Column '{field.name}' has type {field.dataType.simpleString()}, not a number. {remedy}")
    return f"CAST({field.sql} AS DOUBLE)"


def text_as_double(field: Field) -> str:
    """SQL for the number that a text spells. Null unless it ends as a number does: Java would also take '5d'."""
    return f"IF(right(trim({field.sql}), 1) <= '9', try_cast({field.sql} AS DOUBLE), NULL)"


def category(df: DataFrame, name: str) -> Column:
    """A column of categories as whole numbers, booleans, doubles or text."""
    field = find(df, name)
    kind = field.dataType
    if is_list(kind) or not isinstance(kind, T.AtomicType):
        raise InputError(f"Column '{name}' has type {kind.simpleString()}, which cannot be a category.")
    if isinstance(kind, T.IntegralType | T.BooleanType | T.DoubleType):
        return field.column
    is_short_decimal = isinstance(kind, T.DecimalType) and kind.precision <= _DOUBLE_DIGITS
    if isinstance(kind, T.FloatType) or is_short_decimal:
        return field.column.cast("string").cast("double")  # by way of text, so that a float's 0.1 stays 0.1
    return field.column.cast("string")


def targets(df: DataFrame, name: str) -> Column:
    """A column of cluster ids as doubles, or of soft targets as arrays of them."""
    field = find(df, name)
    if is_vector(field.dataType):
        raise InputError(f"supervisionCol '{name}' is a vector. Turn it into an array with vector_to_array.")
    if is_list(field.dataType):
        return field.column.cast("array<double>")
    return number(df, name)


# The features' values


def feature_columns(df: DataFrame, source: FeatureSource, features: Features) -> dict[str, Column]:
    """What `batches.FeatureBatches` reads: the array of values, and a column for each categorical feature."""
    if isinstance(source, str):
        return {VALUES: _list_values(df, source)}

    cells = []
    for j, field in enumerate(find_all(df, source)):
        if j in features.categorical:
            cells.append("0D")  # a place for its code
        else:
            cells.append(f"coalesce({_numeric_feature(field, features, j)}, double('NaN'))")
    # One array crosses to Python sooner than its columns do, and arrives row by row.
    selected = {VALUES: F.expr(f"array({', '.join(cells)})")}
    for j in features.categorical:
        selected[category_column(j)] = category(df, source[j])
    return selected


def _numeric_feature(field: Field, features: Features, position: int) -> str:
    """SQL for a numeric feature, as a double or null."""
    if position in features.time_kinds:
        return _as_days(field, features.time_kinds[position])
    if is_text(field.dataType) and features.reads_text:
        return text_as_double(field)
    return _as_double(field, _remedy_for_feature(field))


def _remedy_for_feature(field: Field) -> str:
    """What to tell a user who names this field as a numeric feature, if it is no number."""
    kind = field.dataType
    if is_list(kind):
        return "Name it as featuresCol."
    if isinstance(kind, T.StructType) and kind.names:
        return f"Name its fields, as in '{field.name}.{kind.names[0]}'."
    if is_text(kind):
        return f"If it holds categories, name it in categoricalCols, or set categoricalCols='auto'. {_CAST_OR_OMIT}"
    return _CAST_OR_OMIT


def _as_days(field: Field, kind: str) -> str:
    """SQL for the days since 1970, as `preprocessing.times` counts them, after a cast to the model's `kind`."""
    if not time_kind(field.dataType):
        raise InputError(
            f"Column '{field.name}' has type {field.dataType.simpleString()}, but the model's is a {kind}. Cast it."
        )
    time = f"CAST({field.sql} AS {kind})"
    if kind == DATE:
        return f"CAST(unix_date({time}) AS DOUBLE)"
    if kind == TIMESTAMP:
        return f"unix_micros({time}) / {_MICROSECONDS_PER_DAY}"
    return f"timestampdiff(MICROSECOND, TIMESTAMP_NTZ'1970-01-01 00:00:00', {time}) / {_MICROSECONDS_PER_DAY}"


def _list_values(df: DataFrame, name: str) -> Column:
    """A vector or array column as arrays of floats or doubles. `batches.SPARSE` has the form of a sparse vector."""
    field = find(df, name)
    if not is_list(field.dataType):
        raise InputError(
            f"featuresCol '{name}' has type {field.dataType.simpleString()}, not a vector or an array of "
            "numbers. Name plain columns in featuresCols."
        )
    if are_single(df, name):
        return field.column
    if not is_vector(field.dataType):
        return field.column.cast("array<double>")
    # Handed over whole, with its null fields, a vector takes six times as long.
    vector = F.unwrap_udt(field.column)
    header = F.array(F.lit(SPARSE), vector["size"].cast("double"))
    sparse = F.concat(header, vector["indices"].cast("array<double>"), vector["values"])
    return F.when(vector["type"] == SPARSE_VECTOR_TYPE, sparse).otherwise(vector["values"])


# The features' names, number and precision


def name_in_messages(source: FeatureSource) -> str:
    """What messages call the features as a whole. Only a vector or array column can be at fault as a whole."""
    return source if isinstance(source, str) else ""


def feature_names(df: DataFrame, source: FeatureSource) -> list[str]:
    """A name for each feature. A vector's come from its metadata, and failing that are `column[i]`."""
    if not isinstance(source, str):
        check_width(len(source))
        return list(source)

    values = _list_values(df, source)
    attributes = find(df, source).metadata.get("ml_attr", {})
    width = attributes.get("num_attrs") or _usual_length(df, values, source)
    check_width(width)
    given_names = {}
    for group in attributes.get("attrs", {}).values():  # numeric, nominal, binary
        for attribute in group:
            given_names[attribute["idx"]] = attribute.get("name")
    return [given_names.get(j) or f"{source}[{j}]" for j in range(width)]


def _usual_length(df: DataFrame, values: Column, name: str) -> int:
    """The commonest length among the first rows, so that one odd row at the top does not set it."""
    if df.isStreaming:
        return 1  # there are no first rows; whoever reads on refuses the stream
    is_sparse = F.get(values, 0) == SPARSE
    length = F.when(is_sparse, F.get(values, 1).cast("int")).otherwise(F.size(values))
    first_rows = df.select(length.alias("n")).where("n > 0").take(_ROWS_FOR_LENGTH)
    if not first_rows:
        raise InputError(f"There are no rows to fit: the table is empty, or column '{name}' holds no values.")
    commonest, _ = Counter(row.n for row in first_rows).most_common(1)[0]
    return commonest


def check_width(width: int, what: str = "features") -> None:
    if width > MAX_FEATURES:
        raise InputError(
            f"There are {width:,} {what}, and the limit is {MAX_FEATURES:,}. Reduce them first, for "
            "example with PCA or a random projection."
        )


def are_single(df: DataFrame, source: FeatureSource) -> bool:
    """Whether all features are float32."""
    fields = [find(df, source)] if isinstance(source, str) else find_all(df, source)
    return all(_rounding_of(field.dataType) == SINGLE_ROUNDING for field in fields)


def rounding(df: DataFrame, source: FeatureSource, width: int) -> Array:
    """For each feature (width,), the relative deviation that rounding in its type explains."""
    if isinstance(source, str):
        return np.full(width, _rounding_of(find(df, source).dataType))
    return np.array([_rounding_of(field.dataType) for field in find_all(df, source)])


def _rounding_of(kind: T.DataType) -> float:
    if isinstance(kind, T.ArrayType):
        kind = kind.elementType
    if isinstance(kind, T.IntegralType):
        return 0.0  # whole numbers are exact
    if isinstance(kind, T.FloatType):
        return SINGLE_ROUNDING
    return DOUBLE_ROUNDING
