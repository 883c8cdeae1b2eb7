"""Rules: from a row's dissimilarities to its memberships, its pull on each center, and its loss."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np

from fuzzyspark.core.record import Array, Record
from fuzzyspark.core.rows import Sums

R = TypeVar("R", bound="Rule")

# Memberships under e^-230 (1e-100) are raised to it: subnormal numbers slow arithmetic a hundredfold.
LEAST_LOG = -230.0


class Assignment(NamedTuple):
    memberships: Array  # u, (k, n)
    pulls: Array  # g, (k, n); may be the same array as the memberships
    loss: Array  # (n,); the objective is its weighted sum


@dataclass(frozen=True, eq=False)
class Rule(Record):
    """Minimises the objective over the memberships, exactly, for given dissimilarities."""

    hard: ClassVar[bool] = False
    per_cluster: ClassVar[tuple[str, ...]] = ()

    def assign(self, d: Array, labels: Array) -> Assignment:
        """For dissimilarities `d` (k, n), which stay unchanged, and the rows' `labels` (n, t)."""
        raise NotImplementedError

    def sums(self, assignment: Assignment, w: Array) -> Sums:
        """What `update` needs, if the rule learns anything."""
        return {}

    def update(self: R, sums: Sums) -> R:
        return self

    def winners(self, d: Array) -> Array:
        """Each row's cluster (n,)."""
        return nearest(d)


def _first_least(d: Array, least: Array) -> Array:
    """A one for each row's smallest entry, the first of any ties. Far quicker than `argmin` down columns."""
    mask = d == least
    if np.count_nonzero(mask) > len(least):
        tied = np.flatnonzero(mask.sum(axis=0) > 1)
        mask[:, tied] = np.arange(len(d))[:, None] == d[:, tied].argmin(axis=0)
    return mask.astype(np.float64)


def nearest(d: Array) -> Array:
    """`d.argmin(axis=0)`."""
    return (np.arange(float(len(d))) @ _first_least(d, d.min(axis=0))).astype(np.intp)


@dataclass(frozen=True, eq=False)
class Hard(Rule):
    """All of a row goes to its nearest prototype (Lloyd 1982)."""

    hard: ClassVar[bool] = True

    def assign(self, d: Array, labels: Array) -> Assignment:
        least = d.min(axis=0)
        u = _first_least(d, least)
        return Assignment(u, u, least)


@dataclass(frozen=True, eq=False)
class Power(Rule):
    """Fuzzy c-means (Dunn 1973; Bezdek 1981): J = sum w u^m D, with each row's u summing to 1."""

    m: float

    def assign(self, d: Array, labels: Array) -> Assignment:
        least = d.min(axis=0)
        with np.errstate(invalid="ignore"):
            ratio = least / d  # in [0, 1], so no power of it overflows however near 1 m is
        on_center = np.flatnonzero(least == 0)
        ratio[:, on_center] = 1.0
        if self.m == 2:
            u = ratio.copy()
        else:
            with np.errstate(divide="ignore"):
                u = np.log(ratio)
            u *= 1 / (self.m - 1)
            np.exp(np.maximum(u, LEAST_LOG, out=u), out=u)
        u[:, on_center] = d[:, on_center] == 0
        top = 1 / u.sum(axis=0)
        u *= top
        # u^(m-1) is ratio * top^(m-1), which spares a second power for every row and center.
        damping = top if self.m == 2 else top ** (self.m - 1)
        ratio *= u
        ratio *= damping
        return Assignment(u, ratio, least * damping)
