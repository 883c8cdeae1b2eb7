"""Which indices to evaluate, and the memory that their sums take."""

from __future__ import annotations

from collections.abc import Sequence

from fuzzyspark.core.cmeans.api import MAX_K
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.validity.indices import INDICES, needs_of
from fuzzyspark.core.validity.sums import SECOND_PASS, Needs

# Beyond these, an index is left out unless it is asked for.
_DEFAULT_COVARIANCE_FEATURES = 64  # the covariances take every pair of features for every row
_DEFAULT_COVARIANCE_CELLS = 2**20  # of all clusters together: 8 MB from every task
_DEFAULT_OVERLAP_CLUSTERS = 32  # the overlaps take every pair of clusters for every row
_COSTLY_AT_LARGE_K = SECOND_PASS | Needs.ALL_CENTER_PAIRS | Needs.MOMENTS  # beyond `MAX_K`, a pass takes minutes

_MAX_COVARIANCE_CELLS = 2**25  # 256 MB
_FLOAT_BYTES = 8


def choose_indices(
    names: Sequence[str] | str | None, k: int, p: int, is_hard: bool, has_covariances: bool, has_cwb_alpha: bool
) -> list[str]:
    """The indices asked for, checked; by default those that say something here and are not too costly."""
    if names is None:
        return _default_indices(k, p, is_hard, has_covariances, has_cwb_alpha)
    names = [names] if isinstance(names, str) else list(names)
    unknown = [name for name in names if name not in INDICES]
    if unknown:
        raise InputError(f"There is no index {unknown}. The indices are: {', '.join(INDICES)}.")
    if Needs.COVARIANCES in needs_of(names) and k * p * p > _MAX_COVARIANCE_CELLS:
        raise InputError(
            f"Covariances of {p:,} features for {k} clusters pass the limit of 256 MB. Choose other indices."
        )
    return names


def affordable_indices(names: list[str], k: int, are_asked_for: bool) -> list[str]:
    """Of indices for a model with k centers, those that are not too costly for so many."""
    if k <= MAX_K:
        return names
    if not are_asked_for:
        return [name for name in names if not INDICES[name].needs & _COSTLY_AT_LARGE_K]
    if pairwise := [name for name in names if Needs.OVERLAPS in INDICES[name].needs]:
        raise InputError(f"{pairwise} has a sum for every pair of clusters, and so needs k of at most {MAX_K:,}.")
    return names


def left_out_at(k: int) -> list[str]:
    """The indices that only the number of its centers keeps from a model's defaults."""
    usual = _default_indices(k, 1, is_hard=False, has_covariances=False, has_cwb_alpha=False)
    return [name for name in usual if name not in affordable_indices(usual, k, are_asked_for=False)]


def _default_indices(k: int, p: int, is_hard: bool, has_covariances: bool, has_cwb_alpha: bool) -> list[str]:
    unavailable = Needs.NOTHING
    if not has_covariances or p > _DEFAULT_COVARIANCE_FEATURES or k * p * p > _DEFAULT_COVARIANCE_CELLS:
        unavailable |= Needs.COVARIANCES
    if k > _DEFAULT_OVERLAP_CLUSTERS:
        unavailable |= Needs.OVERLAPS

    names = [name for name, index in INDICES.items() if not index.needs & unavailable]
    if is_hard:
        names = [name for name in names if not INDICES[name].fuzzy_only]
    if not has_cwb_alpha:
        names.remove("cwb")
    return names


def sums_bytes(names: Sequence[str], k: int, p: int) -> int:
    """About what a pass for these indices adds up for k clusters of p features."""
    needs = needs_of(names)
    floats_per_cluster = p  # of the hard sums
    if Needs.MOMENTS in needs:
        floats_per_cluster += p * p if Needs.COVARIANCES in needs else 2 * p
    if Needs.OVERLAPS in needs:
        floats_per_cluster += 2 * k
    return _FLOAT_BYTES * max(k, 1) * floats_per_cluster
