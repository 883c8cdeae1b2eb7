"""Rules: from a row's dissimilarities to its memberships, its weight in each center's update, and its loss."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np

from fuzzyspark.core.errors import InvalidModel
from fuzzyspark.core.numerics.distances import nearest, smallest_in_rows
from fuzzyspark.core.numerics.pairs import NearestPairs
from fuzzyspark.core.numerics.powers import power, quarters_in
from fuzzyspark.core.rows import Array
from fuzzyspark.core.serialization import Record
from fuzzyspark.core.sums import Sums

R = TypeVar("R", bound="Rule")

# Memberships under e^-230 (1e-100) are raised to it: subnormal numbers slow arithmetic a hundredfold.
_MIN_LOG = -230.0
_MIN_SINGLE_LOG = -35.0  # in float32: 1e-15, whose square still leaves room for the weights
_MIN_SHARE = 1e-300  # so that an empty cluster's share has a logarithm
_SHARE_ROUNDING = 1e-9  # by which shares may sum to more than 1


class Assignment:
    """What a rule makes of some rows' dissimilarities."""

    def __init__(
        self, memberships: Array, weighted_memberships: Array, loss: Array, typicalities: Array | None = None
    ) -> None:
        self.memberships = memberships  # u; (k, n)
        self.weighted_memberships = weighted_memberships  # what the update weighs a row by, such as u^m; (k, n)
        self.loss = loss  # (n,); the objective is its weighted sum
        self.typicalities = typicalities  # (k, n), for a rule that has them beside its memberships

    def times_weights(self, w: Array) -> Array:
        """q (k, n), for rows of weight `w` (n,)."""
        return self.weighted_memberships * w if (w != 1).any() else self.weighted_memberships


class _ScaledAssignment(Assignment):
    """One whose two arrays (k, n) each lack a factor (n,) for every row. A step never needs them whole."""

    def __init__(self, u: Array, u_factor: Array, weighted: Array, weighted_factor: Array, loss: Array) -> None:
        self._u = (u, u_factor)
        self._weighted = (weighted, weighted_factor)
        self.loss = loss
        self.typicalities = None

    @cached_property
    def memberships(self) -> Array:  # type: ignore[override]
        return np.multiply(*self._u)

    @cached_property
    def weighted_memberships(self) -> Array:  # type: ignore[override]
        return np.multiply(*self._weighted)

    def times_weights(self, w: Array) -> Array:
        weighted, factor = self._weighted
        return weighted * (factor * w)


@dataclass(frozen=True, eq=False)
class Rule(Record):
    """Minimises the objective over the memberships, exactly, for given dissimilarities.

    A subclass gives `_assign`. One that learns something also gives `sums` and `update`.
    """

    # Dave 1991: a further cluster, with no prototype, at this dissimilarity from every row.
    noise: float | None = field(default=None, kw_only=True)

    hard: ClassVar[bool] = False
    per_cluster: ClassVar[tuple[str, ...]] = ()  # fields with an entry for each cluster

    @property
    def normalised(self) -> bool:
        """Whether a new row's memberships sum to 1, and its weighted memberships are their m-th powers."""
        return self.noise is None

    @property
    def reach(self) -> int | None:
        """How many of its nearest clusters a row can belong to; None for all."""
        return None

    def assign(self, d: Array, labels: Array) -> Assignment:
        """For dissimilarities `d` (k, n), which stay unchanged, and the rows' `labels` (n, t).

        `d` may also be to each row's nearest clusters alone, if those are at least as many as the `reach`.
        """
        if self.noise is None:
            return self._assign(d, labels)
        with_noise = self._assign(self._with_noise(d), labels)
        return Assignment(with_noise.memberships[:-1], with_noise.weighted_memberships[:-1], with_noise.loss)

    def _assign(self, d: Array, labels: Array) -> Assignment:
        """As `assign`, but the noise cluster, if there is one, is simply the last row of `d`."""
        raise NotImplementedError

    def sums(self, assignment: Assignment, w: Array) -> Sums | None:
        """What `update` needs from rows of weight `w` (n,), if the rule learns anything."""
        return None

    def update(self: R, sums: Any, weights: Array) -> R:
        """The rule for this class's own `sums`, and the clusters' `weights` (k,)."""
        return self

    def winners(self, d: Array) -> Array:
        """Each row's cluster (n,): that of its largest membership, or -1 for noise."""
        winners = nearest(self._ranking_costs(self._with_noise(d)))
        winners[winners == len(d)] = -1
        return winners

    def one_hot(self, d: Array) -> Array:
        """The `winners` as a one for each row (k, n); a noise row has none."""
        costs = self._ranking_costs(self._with_noise(d))
        return _one_hot_minima(costs, costs.min(axis=0))[: len(d)]

    def _with_noise(self, d: Array) -> Array:
        if self.noise is None:
            return d
        return np.vstack([d, np.full(d.shape[1], self.noise)])

    def _ranking_costs(self, d: Array) -> Array:
        """Values (k, n) that are smallest where the membership is largest."""
        return d


def _one_hot_minima(d: Array, minima: Array) -> Array:
    """A one (k, n) for each row's smallest entry, the first of any ties. Far quicker than `argmin` down columns."""
    is_minimum = d == minima
    if np.count_nonzero(is_minimum) > len(minima):
        tied = np.flatnonzero(is_minimum.sum(axis=0) > 1)
        is_minimum[:, tied] = np.arange(len(d))[:, None] == d[:, tied].argmin(axis=0)
    return is_minimum.astype(np.float64)


def _min_log(values: Array) -> float:
    return _MIN_SINGLE_LOG if values.dtype == np.float32 else _MIN_LOG


def _at_least(values: Array, floor: float, out: Array | None = None) -> Array:
    """`values` (k, n) themselves, or if any is below the `floor`, their maximum with it."""
    if values.min(initial=floor) >= floor:
        return values
    floors = np.full(values.shape[1], floor, values.dtype)  # against a scalar, NumPy takes twice as long
    return np.maximum(values, floors, out=out)


def _exp_in_place(logs: Array) -> Array:
    return np.exp(_at_least(logs, _min_log(logs), out=logs), out=logs)


@dataclass(frozen=True, eq=False)
class Hard(Rule, tag="Hard"):
    """All of a row goes to its nearest prototype (Lloyd 1982)."""

    hard: ClassVar[bool] = True

    @property
    def reach(self) -> int:
        return 1

    def _assign(self, d: Array, labels: Array) -> Assignment:
        nearest_d = d.min(axis=0)
        u = _one_hot_minima(d, nearest_d)
        return Assignment(u, u, nearest_d)


@dataclass(frozen=True, eq=False)
class Fuzzy(Rule, tag="Power"):
    """Fuzzy c-means (Dunn 1973; Bezdek 1981): J = sum w u^m D, with each row's u summing to 1.

    So u is in proportion to (1 / D)^(1 / (m - 1)). A row that lies on centers is shared equally among them.

    With `top`, only a row's so many nearest clusters share it. That is the least J with no more memberships above zero.
    """

    m: float
    top: int | None = field(default=None, kw_only=True)

    @property
    def reach(self) -> int | None:
        return self.top

    def assign(self, d: Array, labels: Array) -> Assignment:
        if self.top is None or self.top >= len(d):
            return super().assign(d, labels)
        clusters, nearest_d = smallest_in_rows(d.T.copy(), self.top)
        pairs = NearestPairs(len(d), clusters.T)
        among = super().assign(nearest_d.T, labels)
        return Assignment(pairs.dense(among.memberships), pairs.dense(among.weighted_memberships), among.loss)

    def _assign(self, d: Array, labels: Array) -> Assignment:
        nearest_d = d.min(axis=0)
        with np.errstate(invalid="ignore"):
            ratio = nearest_d / d  # in [0, 1], so no power of it overflows however near 1 m is
        on_center = None
        if not nearest_d.all():
            on_center = np.flatnonzero(nearest_d == 0)
            ratio[:, on_center] = d[:, on_center] == 0

        powers = ratio if self.m == 2 else self._powers(ratio, on_center)
        largest_u = 1 / powers.sum(axis=0)  # since the nearest center's ratio is 1
        # u^(m-1) is ratio * largest_u^(m-1), which spares a second power for every row and center.
        factor = largest_u if self.m == 2 else np.exp((self.m - 1) * np.log(largest_u))
        weighted = ratio * ratio if self.m == 2 else np.multiply(ratio, powers, out=ratio)
        return _ScaledAssignment(powers, largest_u, weighted, largest_u * factor, loss=nearest_d * factor)

    def _powers(self, ratio: Array, on_center: Array | None) -> Array:
        """`ratio ** (1 / (m - 1))` in a new array. The rows `on_center` keep their exact zeros."""
        exponent = 1 / (self.m - 1)
        if quarters := quarters_in(exponent):
            powers = power(_at_least(ratio, math.exp(_min_log(ratio) / exponent)), quarters)
        else:
            with np.errstate(divide="ignore"):
                logs = np.log(ratio)
            logs *= exponent
            powers = _exp_in_place(logs)
        if on_center is not None:
            powers[:, on_center] = ratio[:, on_center]
        return powers


@dataclass(frozen=True, eq=False)
class Supervised(Fuzzy, tag="Supervised"):
    """Pedrycz and Waletzky 1997, at m = 2, with the penalty `alpha (u - f)^2 D` on labelled rows alone.

    A row's labels are its k targets f, then 1 if it is labelled. Rows without labels get plain c-means.
    """

    alpha: float

    def _assign(self, d: Array, labels: Array) -> Assignment:
        plain = super()._assign(d, labels)
        if not labels.size or not labels[:, -1].any():
            return plain

        labelled = np.flatnonzero(labels[:, -1])
        f = np.zeros((len(d), len(labelled)))  # a noise cluster's targets stay zero
        f[: labels.shape[1] - 1] = labels[labelled, :-1].T
        trust = self.alpha / (1 + self.alpha)
        u = trust * f + (1 - trust * f.sum(axis=0)) * plain.memberships[:, labelled]

        memberships = plain.memberships
        weighted = plain.weighted_memberships
        loss = plain.loss
        memberships[:, labelled] = u
        weighted[:, labelled] = u**2 + self.alpha * (u - f) ** 2
        loss[labelled] = (weighted[:, labelled] * d[:, labelled]).sum(axis=0)
        return Assignment(memberships, weighted, loss)


@dataclass(frozen=True, eq=False)
class TotalWeight(Sums):
    weight: float  # of all rows, noise included


@dataclass(frozen=True, eq=False)
class Entropy(Rule, tag="Entropy"):
    """Li and Mukaidono 1995: J = sum w u (D + temperature ln(u / share)), with shares learned or all 1.

    So u is the softmax of `ln(share) - D / temperature`.
    """

    temperature: float
    shares: Array | None = None
    noise_share: float = 0.0

    per_cluster: ClassVar[tuple[str, ...]] = ("shares",)

    def _ranking_costs(self, d: Array) -> Array:
        if self.shares is None:
            return d
        shares = np.r_[self.shares, self.noise_share][: len(d)]
        return d - self.temperature * np.log(np.maximum(shares, _MIN_SHARE))[:, None]

    def _assign(self, d: Array, labels: Array) -> Assignment:
        costs = self._ranking_costs(d)
        lowest = costs.min(axis=0)
        logs = lowest - costs
        logs *= 1 / self.temperature
        u = _exp_in_place(logs)
        total = u.sum(axis=0)
        u *= 1 / total
        return Assignment(u, u, lowest - self.temperature * np.log(total))

    def sums(self, assignment: Assignment, w: Array) -> TotalWeight | None:
        return None if self.shares is None else TotalWeight(w.sum())

    def update(self, sums: TotalWeight | None, weights: Array) -> Entropy:
        if self.shares is None:
            return self
        assert sums is not None
        shares = weights / sums.weight
        if shares.sum() > 1 + _SHARE_ROUNDING:
            raise InvalidModel("the noise has negative weight")
        noise_share = max(0.0, 1 - float(shares.sum())) if self.noise else 0.0
        return replace(self, shares=shares, noise_share=noise_share)


@dataclass(frozen=True, eq=False)
class Possibilistic(Rule, tag="Possibilistic"):
    """Krishnapuram and Keller 1993: J = sum w (t^m D + eta (1 - t)^m). A row's t need not sum to 1.

    So t = 1 / (1 + (D / eta)^(1 / (m - 1))).
    """

    m: float
    eta: Array

    per_cluster: ClassVar[tuple[str, ...]] = ("eta",)

    @property
    def normalised(self) -> bool:
        return False

    def _ranking_costs(self, d: Array) -> Array:
        return d / self.eta[:, None]

    def _assign(self, d: Array, labels: Array) -> Assignment:
        ratio = d / self.eta[:, None]
        if self.m == 2:
            t = 1 / (1 + ratio)
            t_to_the_m_less_1 = t
        else:
            log_t = self._log_typicalities(ratio)
            t = np.exp(np.maximum(log_t, _MIN_LOG))
            t_to_the_m_less_1 = np.exp((self.m - 1) * log_t)
        # At the optimum, t^m D + eta (1 - t)^m equals t^(m-1) D.
        loss = np.einsum("ij,ij->j", t_to_the_m_less_1, d)
        return Assignment(t, t * t_to_the_m_less_1, loss)

    def _log_typicalities(self, ratio: Array) -> Array:
        """ln t = -ln(1 + e^odds), in a form that neither overflows nor loses large odds."""
        with np.errstate(divide="ignore"):
            odds = np.log(ratio) / (self.m - 1)
        return -np.maximum(odds, 0.0) - np.log(1 + _exp_in_place(-np.abs(odds)))


@dataclass(frozen=True, eq=False)
class PossibilisticFuzzy(Possibilistic, tag="PossibilisticFuzzy"):
    """Pal, Pal, Keller and Bezdek 2005: J = sum w ((a u^m + b t^m) D + eta (1 - t)^m), with one exponent for both."""

    membership_weight: float  # a
    typicality_weight: float  # b

    def _ranking_costs(self, d: Array) -> Array:
        return d

    def _assign(self, d: Array, labels: Array) -> Assignment:
        a = self.membership_weight
        b = self.typicality_weight
        fuzzy = Fuzzy(self.m).assign(d, labels)
        possibilistic = super()._assign(b * d, labels)
        return Assignment(
            memberships=fuzzy.memberships,
            weighted_memberships=a * fuzzy.weighted_memberships + b * possibilistic.weighted_memberships,
            loss=a * fuzzy.loss + possibilistic.loss,
            typicalities=possibilistic.memberships,
        )
