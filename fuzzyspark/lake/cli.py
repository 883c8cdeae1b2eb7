"""The `fuzzyspark` command."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Sequence

from fuzzyspark.core.errors import InputError
from fuzzyspark.lake import evaluate, fit, score
from fuzzyspark.lake.commandline.algorithms import in_job_terms
from fuzzyspark.lake.commandline.options import parse
from fuzzyspark.lake.gates import GateFailed
from fuzzyspark.lake.publishing.publish import AlreadyDone

_JOBS = {"fit": fit.run, "score": score.run, "evaluate": evaluate.run}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a job. Returns 0 when done, 1 on a failure, 2 for bad options or input, 3 when a gate failed."""
    options = None
    try:
        options = parse(sys.argv[1:] if arguments is None else arguments)
        _JOBS[options.job](options)
    except AlreadyDone:
        return _stop(0, "the output is complete already, so there is nothing to do.")
    except InputError as error:
        return _stop(2, f"error: {in_job_terms(str(error))}")
    except GateFailed as gate:
        return _stop(3, f"not published: {gate}")
    except KeyboardInterrupt:
        return _stop(1, "interrupted.")
    except Exception as error:
        if options is None or options.verbose:
            traceback.print_exc()
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("\t")]
        return _stop(1, "\n".join([f"failed: {type(error).__name__}", *lines[:12], "--verbose shows more."]))
    return 0


def _stop(status: int, message: str) -> int:
    print(f"fuzzyspark: {message}", file=sys.stderr)
    return status
