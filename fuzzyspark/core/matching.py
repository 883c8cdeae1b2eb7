"""Which of today's clusters are which of an earlier model's."""

from __future__ import annotations

import numpy as np

from fuzzyspark.core.groups import members
from fuzzyspark.core.neighbours import Neighbours
from fuzzyspark.core.record import Array
from fuzzyspark.core.rows import Rows


def match(rows: Rows, before: Array, after: Array, old: Array, new: Array) -> Array:
    """For each `new` center the position of its `old` one, or -1. `before` and `after` label `rows` by position.

    The pairs that share most of their rows go first. But an old model labels even a wholly new group, so a pair
    must also be near: within half the way from the old center to its neighbour, or within two deviations of
    either cluster's rows along the line between them.
    """
    found = np.full(len(new), -1)
    if not len(old) or not len(new):
        return found
    held_before, held_after = dict(members(before)), dict(members(after))
    both = (before >= 0) & (after >= 0)
    codes, which = np.unique(before[both].astype(np.int64) * len(new) + after[both], return_inverse=True)
    pairs = zip(*(part.tolist() for part in np.divmod(codes, len(new))), strict=True)
    weight_before, weight_after = np.bincount(before + 1, rows.w)[1:], np.bincount(after + 1, rows.w)[1:]
    overlap = {
        (i, j): shared / (weight_before[i] + weight_after[j] - shared)
        for (i, j), shared in zip(pairs, np.bincount(which, rows.w[both]), strict=True)
    }
    known = Neighbours(old, 2.0)
    for j, i in enumerate(known.query(new, 1)[1][:, 0].tolist()):  # for clusters too small to be sampled
        overlap.setdefault((i, j), 0.0)
    room = known.query(old, 2)[0][:, 1] / 2 if len(old) > 1 else [np.inf]

    taken = set()
    for i, j in sorted(overlap, key=lambda pair: (-overlap[pair], np.linalg.norm(old[pair[0]] - new[pair[1]]))):
        if i not in taken and found[j] < 0:
            line = new[j] - old[i]
            groups = (rows[at] for at in (held_before.get(i), held_after.get(j)) if at is not None)
            if np.linalg.norm(line) <= room[i] or any(line @ line <= 2 * _deviation(g, line) for g in groups):
                found[j] = i
                taken.add(i)
    return found


def _deviation(rows: Rows, line: Array) -> float:
    along = rows.x @ line
    return float(np.sqrt(np.average((along - np.average(along, weights=rows.w)) ** 2, weights=rows.w)))
