"""Algorithms that MLlib lacks, against one `KMeans` fit or against single-machine libraries."""

from __future__ import annotations

from typing import Any

import fuzzyspark as fs
from benchmarks.cmeans import ours
from benchmarks.harness import SPREADS, Bench


def ensemble(bench: Bench) -> None:
    for _ in range(2):
        ours(fs.KMeans, bench.blobs("separated"))()
    for kind in SPREADS:
        data = bench.blobs(kind)

        def quality(model: Any, data: Any = data) -> str:
            return f"{model.summary.numPasses} passes, {data.quality(model.clusterCenters())}"

        contenders = {"KMeans": ours(fs.KMeans, data), "ClusterEnsemble, 30 members": ours(fs.ClusterEnsemble, data)}
        bench.race(f"Against one k-means, {bench.rows:,} x 16 {kind} blobs, k = 10", contenders, quality)
