"""`spark-submit jobs/score.py ...` is `fuzzyspark score ...`."""

import sys

from fuzzyspark.lake.cli import main

if __name__ == "__main__":
    sys.exit(main(["score", *sys.argv[1:]]))
