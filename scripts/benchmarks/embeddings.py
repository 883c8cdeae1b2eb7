"""Many clusters of embeddings: beside faiss, and through the job at a size that faiss's users outgrow."""

from __future__ import annotations

import json
import resource
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks import peers
from benchmarks.harness import Bench, largest_worker_mb, ours
from benchmarks.shapes import SHAPES, run_job
from benchmarks.tables import Table
from fuzzyspark import FuzzyCMeans, KMeans

_K_VALUES = (256, 1024, 4096)

_MANY_ROWS = 2_000_000
_MANY_K = 20_000
_FILE_ROWS = 50_000
_BLEND = 0.5  # of a second gloss, so that the rows are distinct and fill the space between real ones


def beside_faiss(bench: Bench) -> None:
    for name in bench.shapes or ["glosses", "sentences"]:
        for k in _K_VALUES:
            data = bench.table(replace(SHAPES[name], k=k))
            if k == _K_VALUES[0]:
                ours(KMeans, data)()  # to warm up
            contenders = {
                "faiss": partial(peers.faiss_default, data.array(), k),
                "SuperKMeans": partial(peers.super_k_means, data.array(), k),
                "KMeans": partial(_centers, KMeans, data),
                "FuzzyCMeans": partial(_centers, FuzzyCMeans, data, topN=8),
            }
            bench.race(f"{name}, k = {k:,}", contenders, data.quality)


def _centers(estimator: Any, data: Table, **params: Any) -> Any:
    return ours(estimator, data, **params)().clusterCenters()


def many_clusters(bench: Bench) -> None:
    """Run it alone, once the table exists: the peaks are those of the whole process."""
    path = bench.folder / "blended-glosses"
    if not (path / "_SUCCESS").exists():
        _write_blends(bench.table(SHAPES["glosses"]).array(), path)
    started = time.perf_counter()
    run_job(bench, path, "features", "--k", str(_MANY_K), "--algorithm", "kmeans")
    seconds = time.perf_counter() - started
    record = json.loads((bench.folder / "job/run.json").read_text())
    driver_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"\nThe kmeans job on {_MANY_ROWS:,} x 384 at k = {_MANY_K:,}\n")
    print(f"{seconds:.0f} s, by stage {record['seconds']}; {record['summary']['numPasses']} passes in the fit")
    print(f"The driver's Python took {driver_mb:,.0f} MB, and the largest worker {largest_worker_mb():,.0f} MB")


def _write_blends(glosses: np.ndarray, path: Path) -> None:
    rng = np.random.default_rng(0)
    path.mkdir(parents=True, exist_ok=True)
    for number in range(_MANY_ROWS // _FILE_ROWS):
        first, second = glosses[rng.integers(len(glosses), size=(2, _FILE_ROWS))]
        x = first + _BLEND * second
        x /= np.linalg.norm(x, axis=1, keepdims=True)
        lists = pa.ListArray.from_arrays(x.shape[1] * np.arange(_FILE_ROWS + 1, dtype=np.int32), x.ravel())
        pq.write_table(pa.table({"features": lists}), path / f"{number:05}.parquet", use_dictionary=False)
    (path / "_SUCCESS").touch()
