"""Fitting an ensemble: a pass for the overlaps, one for the micro-clusters, and one for the profile."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from fuzzyspark.core.ensemble import stability
from fuzzyspark.core.ensemble.consensus import PARTITIONERS, consensus, meta_clusters
from fuzzyspark.core.ensemble.members import Member, label
from fuzzyspark.core.ensemble.model import Ensemble
from fuzzyspark.core.ensemble.signatures import Anchors, distinct
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.fit import Fit, by_size
from fuzzyspark.core.geometry.base import mean_of
from fuzzyspark.core.groups import groups_of, merge_groups
from fuzzyspark.core.passes import Query, Steps, counted
from fuzzyspark.core.record import Array
from fuzzyspark.core.rows import Rows

MAX_CLUSTERS = 4096  # in all members together


class _Collapsed(NamedTuple):
    signatures: Rows | None  # every distinct one, packed into bytes; None once there are too many
    totals: Array  # for each anchor its weight, then its weight in each selected cluster


@dataclass(frozen=True, kw_only=True)
class EnsembleRecipe:
    k: int | None
    score: str = "enmi"
    threshold: float | None = None
    fraction: float = 0.5
    cover: int = 3
    method: str = "eeac"
    linkage: str = "average"
    most_signatures: int = 2000
    seed: int = 0

    def steps(self, members: list[Member], sample: Rows) -> Steps[tuple[Fit, dict[str, Array]]]:
        """The fit, and a table with a row for each base cluster."""
        (fit, table), passes = yield from counted(self._steps(members, sample))
        return replace(fit, passes=passes), table

    def _steps(self, offered: list[Member], sample: Rows) -> Steps[tuple[Fit, dict[str, Array]]]:
        numbers = [i for i, member in enumerate(offered) if member.k > 1]
        members = [offered[i] for i in numbers]
        sizes = [member.k for member in members]
        if len(members) < 2:
            raise InputError(f"An ensemble needs two members of at least two clusters each, but has {len(members)}.")
        if sum(sizes) > MAX_CLUSTERS:
            raise InputError(f"The members have {sum(sizes):,} clusters, and the limit is {MAX_CLUSTERS:,}. Use fewer.")
        shared = yield Query(lambda rows: stability.overlaps(label(members, rows.x), rows.w, sizes))
        scores, labels = stability.stabilities(shared, sizes), label(members, sample.x)
        fraction = 1.0 if self.method == "eac" else self.fraction
        kept, added = stability.select(scores[self.score], self.threshold, fraction, labels, self.cover)
        selected, warnings, exact = kept | added, [], True
        model = Ensemble(members, selected, np.empty(0), np.empty(0), np.empty(0))
        if self.method == "mcla":
            votes = meta_clusters(shared[np.ix_(selected, selected)], self.k or 2)
            model, parts = replace(model, votes=votes), len(votes)
        else:
            rank = np.argsort(-scores[self.score][selected].round(12), kind="stable")
            anchors, micro, exact = yield from self._micro_clusters(model, labels, sample.w, rank)
            found = consensus(micro, self.method, self.k, len(members), self.linkage, self.seed)
            model, parts = replace(model, anchors=anchors, anchor_parts=found), found.max() + 1
            if self.method in PARTITIONERS and micro.w.max() > 1.05 * micro.w.sum() / (self.k or 2):
                warnings.append(f"{self.method} seeks clusters of equal size, but one inseparable group is larger.")

        model = replace(model, profile=np.zeros((parts, len(selected))))
        totals, loose, groups = yield Query(partial(_profile, model), _merge_profiles)
        model = replace(model, profile=mean_of(totals[:, 1:], totals[:, 0]))
        if loose:  # uncovered rows can be labelled only now
            groups = (yield Query(partial(_profile, model), _merge_profiles))[2]
        ids, weights = np.array(list(groups)), np.array([group.weight for group in groups.values()])
        means = np.array([group.mean for group in groups.values()])
        order = by_size(weights, means)
        if len(order) < (self.k or 0):
            warnings.append(
                f"The members tell only {len(order)} clusters apart, not k={self.k}. Lower k, or vary them more."
            )
        table = {"member": np.repeat(numbers, sizes), "label": np.concatenate([np.arange(k) for k in sizes])}
        table |= {"size": shared.diagonal().copy(), **scores, "selected": selected, "added_by_repair": added}
        values = {"exact": exact, "numBaseClusters": len(selected), "numSelected": int(selected.sum())}
        cost = sum(group.trace for group in groups.values())
        return Fit(
            replace(model, order=ids[order], means=means[order]), cost, weights[order], 0, True, values, warnings
        ), table

    def _micro_clusters(
        self, model: Ensemble, labels: Array, w: Array, rank: Array
    ) -> Steps[tuple[Anchors, Rows, bool]]:
        """Each distinct signature if they are few. Else a weighted draw of them, each with the rows most like it."""
        most = self.most_signatures
        bits, which = distinct(labels, model.selected)
        bits, weight = bits[bits.any(axis=1)], np.bincount(which, w)[bits.any(axis=1)]
        luck = np.random.default_rng(self.seed).exponential(size=len(bits)) / weight
        anchors = Anchors(bits[np.sort(np.argsort(luck)[:most])], rank)
        limit = most if len(bits) <= most else 0
        found = yield Query(partial(_collapse, model, anchors, limit), partial(_merge_collapsed, limit))
        if found.signatures is not None:
            bits = np.unpackbits(found.signatures.x.astype(np.uint8), axis=1, count=len(rank)).astype(bool)
            return Anchors(bits, rank), Rows.of(bits.astype(float), found.signatures.w), True
        return anchors, Rows.of(found.totals[:, 1:] / found.totals[:, :1], found.totals[:, 0]), False


def _totals(groups: Array, count: int, labels: Array, w: Array, clusters: int) -> Array:
    """For each of `count` groups its weight, then its weight in each base cluster. Group -1 is left out."""
    places, totals = (groups + 1) * (clusters + 1), np.zeros((count + 1) * (clusters + 1))
    for row in labels:
        np.add.at(totals, places + row, w)
    return np.column_stack([np.bincount(groups + 1, w, count + 1), totals.reshape(count + 1, -1)[:, :-1]])[1:]


def _collapse(model: Ensemble, anchors: Anchors, limit: int, rows: Rows) -> _Collapsed:
    def of(tile: Rows) -> _Collapsed:
        labels = label(model.members, tile.x)
        bits, which = distinct(labels, model.selected)
        totals = _totals(anchors.nearest(bits)[which], len(anchors.bits), labels, tile.w, len(model.selected))
        signatures = None
        if (covered := bits.any(axis=1)).sum() <= limit:
            signatures = Rows.of(np.packbits(bits, axis=1).astype(float), np.bincount(which, tile.w))[covered].merged()
        return _Collapsed(signatures, totals[:, np.r_[True, model.selected]])

    return reduce(partial(_merge_collapsed, limit), map(of, rows.tiles(model.tile)))


def _merge_collapsed(limit: int, a: _Collapsed, b: _Collapsed) -> _Collapsed:
    both = None if a.signatures is None or b.signatures is None else Rows.join([a.signatures, b.signatures]).merged()
    return _Collapsed(None if both is None or len(both) > limit else both, a.totals + b.totals)


def _profile(model: Ensemble, rows: Rows) -> tuple[Any, ...]:
    """The parts' totals over covered rows, the number of other rows, and the parts' means and scatters."""

    def of(tile: Rows) -> tuple[Any, ...]:
        labels = label(model.members, tile.x)
        parts, covered = model.parts(labels, *distinct(labels, model.selected))
        totals = _totals(np.where(covered, parts, -1), len(model.profile), labels, tile.w, len(model.selected))
        return totals, int((~covered).sum()), groups_of(tile, parts, matrices=False)

    return reduce(_merge_profiles, map(of, rows.tiles(model.tile)))


def _merge_profiles(a: tuple[Any, ...], b: tuple[Any, ...]) -> tuple[Any, ...]:
    return a[0] + b[0], a[1] + b[1], merge_groups(a[2], b[2])
