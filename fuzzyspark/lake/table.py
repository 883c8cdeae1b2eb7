"""A job's input table."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from pyspark.sql import DataFrame, SparkSession

from fuzzyspark.core.errors import InputError
from fuzzyspark.engine.columns import col, is_list, is_number
from fuzzyspark.engine.paths import literal
from fuzzyspark.lake.csv_numbers import cell, refuse_totals, with_numbers
from fuzzyspark.lake.csv_reader import read_csv
from fuzzyspark.lake.files import Path

FORMATS = {"parquet": ("parquet", "parq", "pq"), "csv": ("csv", "tsv", "txt", "psv")}


@dataclass(frozen=True)
class Table:
    df: DataFrame
    separator: str | None = None  # set for delimited text, whose columns all arrive as text
    decimal: str | None = None

    def typed(self, numbers: Sequence[str], categories: Sequence[str] = ()) -> DataFrame:
        """The table with text columns read as `numbers`, or as `categories` that may be missing."""
        if not self.separator:
            return self.df
        df = self.df.withColumns({name: cell(name) for name in categories}) if categories else self.df
        if numbers:
            df = with_numbers(df, numbers, self.separator, self.decimal)
            refuse_totals(df, numbers)
        return df

    def with_gaps(self, df: DataFrame, name: str) -> DataFrame:
        """`df`, which came from this table, with null where a text column spells a missing value."""
        return df.withColumn(name, cell(name)) if self.separator else df

    def numeric_columns(self) -> list[str]:
        """The columns that could be features; for text, going by the first rows."""
        if not self.separator:
            return [f.name for f in self.df.schema if is_number(f.dataType) or is_list(f.dataType)]
        rows = self.df.select(*[cell(name) for name in self.df.columns]).take(200)
        number = re.compile(r"[+-]?[\d.,]*\d(e[+-]?\d+)?|true|false", re.IGNORECASE)
        texts = {name: [row[j] for row in rows if row[j]] for j, name in enumerate(self.df.columns)}
        return [name for name, cells in texts.items() if cells and all(map(number.fullmatch, cells))]


def input_paths(spark: SparkSession, options: Namespace) -> list[Path]:
    found = Path(spark, options.input).matches()
    if not found:
        raise InputError(f"The input '{options.input}' does not exist. Check the path.")
    return found


def read_table(spark: SparkSession, options: Namespace, wanted: Sequence[str], cleanup: ExitStack) -> Table:
    """The table that `options` name. The `wanted` columns help to find a text file's header."""
    paths = input_paths(spark, options)
    first = next((file for path in paths for file in path.data_files()), None)
    if first is None:
        raise InputError(f"The input '{options.input}' holds no data files.")
    kind = options.format or _format_of(first.name)
    path = str(Path(spark, options.input))
    if Path(spark, path).exists():
        path = literal(path)
    if kind == "csv":
        df, separator = read_csv(spark, path, wanted, options.separator, options.encoding, cleanup)
        return Table(df, separator, options.decimal)
    if given := [name for name in ("separator", "decimal", "encoding") if getattr(options, name)]:
        raise InputError(f"--{given[0]} applies only to CSV, and the input is {kind}.")
    try:
        df = spark.read.format(kind).option("mergeSchema", True).load(path)
    except Exception as error:  # py4j's errors and Spark's translations of them share no base
        causes = re.findall(r"\[[A-Z_.]+\] .*", str(error)) or [str(error).partition("\n")[0]]
        raise InputError(f"'{options.input}' cannot be read as {kind}: {causes[0][:300]}") from None
    return Table(df.select(*map(col, df.columns)))


def _format_of(name: str) -> str:
    endings = name.lower().split(".")[1:]
    for kind, known in FORMATS.items():
        if set(endings[-2:]) & set(known) and endings[-1] != "zip":
            return kind
    raise InputError(
        f"The name '{name}' does not show a format that can be read ({', '.join(FORMATS)}). Convert or "
        "unpack the file, or give --format."
    )
