"""`spark-submit jobs/fit.py ...` is `fuzzyspark fit ...`."""

import sys

from fuzzyspark.lake.cli import main

if __name__ == "__main__":
    sys.exit(main(["fit", *sys.argv[1:]]))
