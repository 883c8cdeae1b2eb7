"""The weight, mean and scatter of groups of rows, in a form that merges without loss."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fuzzyspark.core.numerics.pairs import NearestPairs
from fuzzyspark.core.rows import Array, Rows


@dataclass(frozen=True)
class Group:
    """The sum of two is the group of both their rows."""

    weight: float
    mean: Array  # (p,)
    scatter: Array  # about the mean: a matrix (p, p), or only its diagonal (p,)

    def __add__(self, other: Group) -> Group:
        weight = self.weight + other.weight
        difference = other.mean - self.mean
        mean = self.mean + difference * (other.weight / weight)
        products = np.outer(difference, difference) if self.scatter.ndim == 2 else difference**2
        between_scatter = products * (self.weight * other.weight / weight)
        return Group(weight, mean, self.scatter + other.scatter + between_scatter)

    @property
    def trace(self) -> float:
        """The weighted sum of the rows' squared distances to the mean."""
        if self.scatter.ndim == 2:
            return float(self.scatter.trace())
        return float(self.scatter.sum())


def members(labels: Array) -> Iterator[tuple[int, Array]]:
    """Each of `labels` (n,) that is not noise, in rising order, with the positions of its rows."""
    order = np.argsort(labels, kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    for label, positions in zip(distinct, np.split(order, starts[1:]), strict=False):
        if label >= 0:
            yield int(label), positions


def groups_of(rows: Rows, labels: Array, matrices: bool) -> dict[int, Group]:
    """A group for each label that is not noise. Each has a scatter matrix, or without `matrices` its diagonal."""
    groups = {}
    for label, positions in members(labels):
        w = rows.w[positions]
        # Measured from one of the group's rows, the sums stay exact however far the group lies from zero.
        origin = rows.x[positions[0]]
        deviations = rows.x[positions] - origin
        shift = w @ deviations / w.sum()
        deviations -= shift
        scatter = (deviations.T * w) @ deviations if matrices else w @ deviations**2
        groups[label] = Group(w.sum(), origin + shift, scatter)
    return groups


def merge_groups(a: dict[int, Group], b: dict[int, Group]) -> dict[int, Group]:
    """The groups of two blocks of rows together."""
    merged = dict(a)
    for label, group in b.items():
        merged[label] = a[label] + group if label in a else group
    return merged


def mean_of(total: Array, weight: Array) -> Array:
    """Each cluster's `total` (k, ...) over its `weight` (k,); zero for an empty cluster."""
    trailing_axes = (1,) * (total.ndim - 1)
    divisor = weight.reshape(-1, *trailing_axes)
    return np.divide(total, divisor, out=np.zeros_like(total), where=divisor > 0)


def group_means(rows: Rows, groups: Array, k: int) -> tuple[Array, Array]:
    """The weighted mean (k, p) and the weight (k,) of each of `groups` (n,); an empty group's mean is zero."""
    weight = np.bincount(groups, weights=rows.w, minlength=k)
    shares = rows.w / weight[groups]
    return NearestPairs(k, groups[None]).matrix(shares[None]) @ rows.x, weight
