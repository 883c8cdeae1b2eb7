"""`spark-submit jobs/evaluate.py ...` is `fuzzyspark evaluate ...`."""

import sys

from fuzzyspark.lake.cli import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
