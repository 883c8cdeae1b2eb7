"""Time and the driver's memory as the table grows."""

from __future__ import annotations

import time
import tracemalloc

from benchmarks.harness import Bench, ours
from fuzzyspark import FuzzyCMeans


def scale(bench: Bench) -> None:
    small, large = bench.blobs("separated"), bench.blobs("separated", 10 * bench.rows)
    for _ in range(2):
        ours(FuzzyCMeans, small)()
    print(
        "\nFuzzyCMeans as the table grows\n\n| rows | seconds | peak of the driver's Python |\n| ---: | ---: | ---: |"
    )
    for rows, data in ((bench.rows, small), (10 * bench.rows, large)):
        tracemalloc.start()
        started = time.perf_counter()
        ours(FuzzyCMeans, data)()
        seconds, peak = time.perf_counter() - started, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"| {rows:,} | {seconds:.1f} | {peak / 1e6:.0f} MB |", flush=True)
