"""What a fit knows before its first pass."""

from __future__ import annotations

from dataclasses import dataclass

from fuzzyspark.core.cmeans.geometry.metric import Space
from fuzzyspark.core.cmeans.init.search import trial_rows
from fuzzyspark.core.cmeans.workload import Workload
from fuzzyspark.core.rows import Array, Rows, Source


@dataclass(frozen=True)
class FitContext:
    source: Source
    space: Space
    initial_centers: list[Array]  # one or more sets (k, p)
    inliers: Rows  # the sample, less its outliers if there is a noise cluster
    has_shapes: bool = False  # whether many of the inliers lie outside round clusters, as on a ring
    start_passes: int = 0  # over the table, that finding the initial centers took

    @property
    def k(self) -> int:
        return len(self.initial_centers[0])

    @property
    def workload(self) -> Workload:
        return Workload.of(self.source, self.k)

    @property
    def is_sample_small(self) -> bool:
        return self.workload.is_sample_small

    def trial_rows(self, seed: int) -> Rows:
        """Few enough of the inliers to try a model on quickly; `inliers` itself if they are few already."""
        return trial_rows(self.inliers, self.k, seed)
