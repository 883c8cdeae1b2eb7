"""The command line. An estimator's params become options in kebab case, and are not listed again here."""

from __future__ import annotations

import argparse
import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import fuzzyspark
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.validity.indices import INDICES
from fuzzyspark.lake.table import FORMATS
from fuzzyspark.ml import api
from fuzzyspark.ml.estimator import ClusteringEstimator
from fuzzyspark.ml.params import Setting

ALGORITHMS: dict[str, type[ClusteringEstimator]] = {
    "fcm": api.FuzzyCMeans,
    "kmeans": api.KMeans,
    "auto-kmeans": api.AutoKMeans,
    "entropy": api.EntropyCMeans,
    "gk": api.GustafsonKessel,
    "pcm": api.PossibilisticCMeans,
    "pfcm": api.PossibilisticFuzzyCMeans,
    "gmm": api.GaussianMixture,
    "hierarchical": api.HierarchicalClustering,
    "dbscan": api.DBSCAN,
    "ensemble": api.ClusterEnsemble,
}

# A scheduled job should label what it can, and its readers want to know how sure each label is.
JOB_DEFAULTS = {
    "handleInvalid": "keep",
    "confidenceCol": "confidence",
    "distanceCol": "distance",
    "coveredCol": "covered",
}

SETTINGS: dict[str, Setting] = {
    name: setting
    for estimator in reversed(ALGORITHMS.values())
    for name, setting in estimator.settings().items()
    if name not in ("featuresCol", "featuresCols")
}


def flag(name: str) -> str:
    return "--" + re.sub(r"[A-Z]", lambda capital: "-" + capital[0].lower(), name).replace("_", "-")


def in_job_terms(message: str) -> str:
    """A message of the library's, with options where it names params."""
    camel = "|".join(name for name in (*SETTINGS, "metricName") if not name.islower())
    pattern = rf"(?<![\w'/])({camel})\b(?:='?([\w.+-]*\w)'?)?"
    return re.sub(pattern, lambda m: flag(m[1]) + (f" {m[2]}" if m[2] else ""), message)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not a share between 0 and 1")
    return float(text)


def _json(text: str) -> Any:
    try:
        return json.loads(text if text.lstrip()[:1] in "[{" else f"[{text.replace('..', ',')}]")
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not JSON, such as [[0, 1], [10, 1]]") from None


def _k_values(text: str) -> int | list[int]:
    """A number, or for a sweep a range such as 2..10 or a list such as 2,4,8."""
    if not re.fullmatch(r"\d{1,6}(\.\.\d{1,6}|(,\d{1,6})*)", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, a range such as 2..10, or a list")
    first, dots, last = text.partition("..")
    if dots and int(last) < int(first):
        raise argparse.ArgumentTypeError(f"the range {text} is empty")
    return list(range(int(first), int(last) + 1)) if dots else [*map(int, names(text))] if "," in text else int(text)


def _flag(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise argparse.ArgumentTypeError(f"{text!r} is not true or false")
    return text.lower() == "true"


def _separator(text: str) -> str:
    found = "\t" if text in ("tab", "\\t") else text
    if len(found) != 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not one character, or 'tab'")
    return found


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write it as KEY=VALUE")
    return key, value


_READERS: dict[str, Callable[[str], Any]] = {
    "integer": int,
    "number": float,
    "text": str,
    "names": names,
    "json": _json,
    "flag": _flag,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """The job's options; the estimator's params that were given are in `params`."""
    parser = _Parser(prog="fuzzyspark", description="Fuzzy and crisp clustering on Spark.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=fuzzyspark.__version__)
    jobs = parser.add_subparsers(dest="job", required=True)
    _add_fit(jobs.add_parser("fit", help="cluster a table, and publish the result", allow_abbrev=False))
    _add_evaluate(jobs.add_parser("evaluate", help="judge a saved model on a table", allow_abbrev=False))
    options = parser.parse_args(arguments)
    options.params = {name: vars(options).pop(name) for name in SETTINGS if hasattr(options, name)}
    return options


def _add_fit(parser: argparse.ArgumentParser) -> None:
    _add_table(parser, output_required=True)
    add = parser.add_argument_group("clustering").add_argument
    add("--metric-name", choices=INDICES, metavar="INDEX", help="the index that chooses k in a sweep, as in --k 2..10")
    add("--features", type=names, metavar="NAMES", help="feature columns: names or patterns, such as 'x*,y'")
    add(
        "--exclude",
        type=names,
        metavar="NAMES",
        default=[],
        help="names or patterns to take out of --features",
    )
    add("--algorithm", choices=ALGORITHMS, default="fcm", help="default: fcm")
    for name, setting in SETTINGS.items():
        text = _help(name)
        shape = setting.kind.shape
        how: dict[str, Any] = {"type": _READERS[shape], "metavar": shape.upper(), "default": argparse.SUPPRESS}
        if name == "k":
            how |= {"type": _k_values, "metavar": "K"}
        if shape == "flag":
            how |= {"nargs": "?", "const": True}
        add(flag(name), dest=name, help=text, **how)
    _add_spark(parser)


def _help(name: str) -> str:
    """A param's meaning and default, for each group of algorithms in which it means one thing."""
    users: dict[str, list[str]] = {}
    for key, estimator in ALGORITHMS.items():
        if setting := estimator.settings().get(name):
            default = JOB_DEFAULTS.get(name, setting.default)
            text = in_job_terms(setting.doc) + f" (default: {default})" * (default not in (None, ""))
            users.setdefault(text.replace("%", "%%"), []).append(key)
    return "; ".join(text if keys == [*ALGORITHMS] else f"[{', '.join(keys)}] {text}" for text, keys in users.items())


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    _add_table(parser, output_required=False)
    add = parser.add_argument_group("evaluation").add_argument
    add("--model", required=True, metavar="PATH", help="a run, or a folder of runs, meaning its newest")
    add("--metrics", type=names, metavar="NAMES", help="the indices (default: all that apply)")
    _add_spark(parser)


def _add_table(parser: argparse.ArgumentParser, output_required: bool) -> None:
    add = parser.add_argument_group("input and output").add_argument
    add("--input", required=True, metavar="PATH", help="a file, folder or pattern")
    add("--output", required=output_required, metavar="PATH", help="the folder to publish; it must not exist")
    add("--label-col", metavar="NAME", help="known classes, against which to measure agreement")
    add(
        "--max-invalid",
        type=share,
        default=0.05,
        metavar="SHARE",
        help="most unlabelled rows (default: 0.05)",
    )
    add("--format", choices=FORMATS, help="default: by the files' names")
    add("--separator", type=_separator, metavar="CHAR", help="of CSV (default: found from the header)")
    add("--decimal", choices=[".", ","], metavar="MARK", help="of CSV (default: found from the cells)")
    add("--encoding", metavar="NAME", help="of CSV (default: UTF-8)")


def _add_spark(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("Spark").add_argument
    add("--master", metavar="URL", help="default: spark-submit's, or all local cores")
    add("--conf", type=_pair, action="append", default=[], metavar="KEY=VALUE", help="a Spark setting")
    add("--verbose", action="store_true", help="show Spark's log, and the traceback of a failure")


def make_estimator(options: argparse.Namespace) -> tuple[ClusteringEstimator, api.KSelector | None]:
    """The estimator, and around it a selector if --k asks for a sweep."""
    estimator = ALGORITHMS[options.algorithm]
    if foreign := [flag(name) for name in options.params if name not in estimator.settings()]:
        raise InputError(f"{', '.join(foreign)} does not apply to --algorithm {options.algorithm}. Leave it out.")
    params = {"handleInvalid": JOB_DEFAULTS["handleInvalid"]} | options.params
    if isinstance(params.get("k"), list):
        found = estimator(**params | {"k": None})
        return found, api.KSelector(estimator=found, kValues=params["k"], metricName=options.metric_name)
    if options.metric_name:
        raise InputError("--metric-name chooses k in a sweep. Give a range, as in --k 2..10, or leave it out.")
    return estimator(**params), None
