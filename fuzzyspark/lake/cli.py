"""The `fuzzyspark` command."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Sequence

from fuzzyspark.core.errors import InputError
from fuzzyspark.lake import evaluate, fit
from fuzzyspark.lake.gates import GateFailed
from fuzzyspark.lake.options import in_job_terms, parse

_JOBS = {"fit": fit.run, "evaluate": evaluate.run}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a job. Returns 0 when done, 1 on a failure, 2 for bad options or input, 3 when a gate failed."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        options = parse(arguments)
        _JOBS[options.job](options)
    except InputError as error:
        return _stop(2, f"error: {in_job_terms(str(error))}")
    except GateFailed as gate:
        return _stop(3, f"not published: {gate}")
    except Exception as error:
        if "--verbose" in arguments:
            traceback.print_exc()
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("\t")]
        return _stop(1, "\n".join([f"failed: {type(error).__name__}", *lines[:12], "--verbose shows more."]))
    return 0


def _stop(status: int, message: str) -> int:
    print(f"fuzzyspark: {message}", file=sys.stderr)
    return status
