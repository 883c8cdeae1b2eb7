"""The driver's sample: how large it is, and how it is put together from the partitions' samples."""

from __future__ import annotations

import numpy as np

from fuzzyspark.core.cmeans.workload import Workload
from fuzzyspark.core.numerics.moments import Moments
from fuzzyspark.core.numerics.sampling import sample_from_ranked
from fuzzyspark.core.rows import Array, Rows
from fuzzyspark.engine.ingest.blocks import Blocks
from fuzzyspark.engine.ingest.fingerprint import TableChanged
from fuzzyspark.engine.ingest.spec import InputSpec

# A larger sample needs fewer passes to correct it, but more of the driver's memory and time.
SAMPLE_ROWS = 65_536
_SAMPLE_CELLS = 2**22  # 32 MB, which bounds the rows beyond 64 features
_ROWS_PER_CLUSTER = 100  # wanted at large k,
_ROWS_PER_CLUSTER_TO_START = 5  # or only these, if the passes do all but the start's first rounds;
_MAX_SAMPLE_CELLS = 2**24  # as far as 128 MB allow
_MIN_ROWS_PER_CLUSTER = 2  # whatever they take


def sample_size_for(spec: InputSpec, width: int, k: int) -> int:
    """The rows to sample for k clusters of `width` features."""
    if spec.sample_size:
        return spec.sample_size
    size = _default_size(width, k, _ROWS_PER_CLUSTER * k)
    if spec.may_start_on_table and Workload(k, width, size, is_full_table=False).outgrows_driver:
        return _default_size(width, k, min(_ROWS_PER_CLUSTER_TO_START * k, SAMPLE_ROWS))
    return size


def _default_size(width: int, k: int, wanted_rows: int) -> int:
    usual = min(SAMPLE_ROWS, _SAMPLE_CELLS // width)
    for_many_clusters = min(wanted_rows, _MAX_SAMPLE_CELLS // width)
    return max(usual, for_many_clusters, _MIN_ROWS_PER_CLUSTER * k)


def fetch_sample(blocks: Blocks, size: int, standardise: bool) -> Rows:
    """A weighted sample of about `size` rows, whose weights add up to about the table's."""
    quotas = _quotas(blocks, size, standardise)
    samples = []
    for partition, ranked in sorted(blocks.ranked(quotas).items()):
        is_whole_partition = len(ranked) == blocks.partition_reports[partition].packed
        table, weight_factors = sample_from_ranked(ranked, quotas[partition], is_whole_partition)
        rows = blocks.validator.unpack(table)
        samples.append(Rows(rows.x, rows.w * weight_factors, rows.labels))
    if not samples:
        raise TableChanged(blocks.report.packed, 0)
    return Rows.join(samples)


def _quotas(blocks: Blocks, size: int, standardise: bool) -> dict[int, int]:
    """The rows to take from each partition that has any: half by its weight, half by its part in the scatter."""
    table_moments = blocks.report.moments
    assert table_moments is not None
    scale = table_moments.precision if standardise else np.ones(len(table_moments.mean))
    reports = {partition: report for partition, report in blocks.partition_reports.items() if report.packed}

    weights = np.array([report.weight for report in reports.values()])
    scatters = np.array([_scatter_about(table_moments.mean, report.moments) @ scale for report in reports.values()])
    weight_shares = weights / weights.sum()
    scatter_shares = scatters / scatters.sum() if scatters.any() else weight_shares
    counts = np.ceil(size * (weight_shares + scatter_shares) / 2).astype(int)
    return dict(zip(reports, counts.tolist(), strict=True))


def _scatter_about(center: Array, moments: Moments | None) -> Array:
    """For each feature (p,), the weighted squared deviations from `center` of the rows that have these moments."""
    assert moments is not None
    return moments.scatter + moments.weight * (moments.mean - center) ** 2
