"""The Spark session of a job."""

from __future__ import annotations

import logging
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from fuzzyspark.core.errors import InputError

_DEFAULTS = {
    "spark.app.name": "fuzzyspark",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.legacy.javaCharsets": "true",  # lets --encoding name windows-1252 and the like
}


@contextmanager
def spark_session(master: str | None, settings: Mapping[str, str], verbose: bool) -> Iterator[SparkSession]:
    """The running session if there is one, left as it is; else our own, stopped afterwards."""
    if active := SparkSession.getActiveSession():
        yield active
        return
    given = dict(settings) | ({"spark.master": master} if master else {})
    submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    if not submitted:
        _prepare_launch(master or given.get("spark.master", "local"), verbose)
    SparkContext._ensure_initialized(conf=SparkConf(loadDefaults=False).setAll(list(given.items())))
    conf = SparkConf().setAll(list(given.items()))
    for key, value in _DEFAULTS.items():
        conf.setIfMissing(key, value)
    if not verbose:
        conf.set("spark.ui.showConsoleProgress", given.get("spark.ui.showConsoleProgress", "false"))
        for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
            logging.getLogger(name).disabled = True
        if submitted:
            conf.setIfMissing("spark.log.level", "ERROR")
    spark = SparkSession.builder.config(conf=conf).getOrCreate()
    try:
        yield spark
    finally:
        spark.stop()


def _prepare_launch(master: str, verbose: bool) -> None:
    """Settings that a JVM needs before it starts, where the user's own still win."""
    if not os.environ.get("JAVA_HOME") and not shutil.which("java"):
        raise InputError("Spark needs Java 17 or later. Install it, or set JAVA_HOME.")
    os.environ.setdefault("SPARK_DRIVER_MEMORY", "2g")
    if master.startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if not verbose:
        os.environ.setdefault("LOG4J_CONFIGURATION_FILE", str(Path(__file__).with_name("log4j2.properties")))
