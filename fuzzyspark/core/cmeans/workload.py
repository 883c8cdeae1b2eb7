"""How much work a fit is, and what follows from that for its start and its stop."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fuzzyspark.core.cmeans.geometry.base import OVERHEAD_IN_FEATURES
from fuzzyspark.core.cmeans.init.search import search_size
from fuzzyspark.core.rows import MAX_NARROW_FEATURES, Source

MAX_K = 2000  # for an algorithm that compares every row with every cluster, or every cluster with every other
MAX_NEAREST_K = 100_000  # for one that needs only each row's nearest

# From here on, several searches and the choice among them take seconds, and splitting is as good.
_MIN_SPLITTING_K = 16
_MAX_SEARCH_WORK = 1.5e7

_MIN_ROWS_PER_CLUSTER = 50  # in a sample. A higher bar would make more fits take textbook steps, which are a pass each
_CHEAP_STEP_WORK = 1e9  # about 20 ms

_COSTLY_POWERS_CELLS = 2**18  # rows times centers, from which the powers in a fit take a tenth of a second

# With many clusters on a large real table, the last tenth of a percent of the cost takes half of the time.
_COSTLY_SAMPLE_CELLS = 2**20  # rows times centers
_EASED_TOL = 1e-3

# The gain that is worth a pass grows with a row's work. On sentence embeddings it is 0.16% of the cost at k = 256, and
# all further passes together would gain about three times that.
_GAIN_PER_WORK = 1.5e-8
_WORTHWHILE_GAINS = (1e-3, 8e-3)  # the least, since any pass reads the table; and the most


@dataclass(frozen=True)
class Workload:
    """Of a fit of k clusters to p features, with `rows` in memory."""

    k: int
    p: int
    rows: int
    is_full_table: bool = True

    @staticmethod
    def of(source: Source, k: int) -> Workload:
        return Workload(k, source.sample.x.shape[1], len(source.sample), source.is_full_table)

    @property
    def row_work(self) -> int:
        """Of comparing one row with every center."""
        return self.k * (self.p + OVERHEAD_IN_FEATURES)

    @property
    def search_work(self) -> int:
        return min(self.rows, search_size(self.k)) * self.row_work

    @property
    def outgrows_search(self) -> bool:
        """Whether the initial centers come from splitting."""
        return self.k >= _MIN_SPLITTING_K and self.search_work >= _MAX_SEARCH_WORK

    @property
    def is_sample_small(self) -> bool:
        """Whether iterating on the sample would lead away from the optimum that the table has near the start."""
        return not self.is_full_table and self.rows < _MIN_ROWS_PER_CLUSTER * self.k

    @property
    def outgrows_driver(self) -> bool:
        """Whether steps on the sample would cost as much as passes, and gain less."""
        if self.k > MAX_K:
            return True
        is_cheap = self.is_full_table and self.rows * self.row_work < _CHEAP_STEP_WORK
        misleads = self.p > MAX_NARROW_FEATURES or self.is_sample_small
        return self.outgrows_search and misleads and not is_cheap

    @property
    def worthwhile_gain(self) -> float:
        """The share of the cost that an update must gain to be worth another pass."""
        return float(np.clip(_GAIN_PER_WORK * self.row_work, *_WORTHWHILE_GAINS))

    @property
    def has_costly_powers(self) -> bool:
        """Whether an automatic m should be one that needs no logarithms."""
        return self.rows * self.k >= _COSTLY_POWERS_CELLS

    def eased(self, tol: float) -> float:
        """The tolerance to take in place of the usual `tol`."""
        is_costly = not self.is_full_table and self.rows * self.k >= _COSTLY_SAMPLE_CELLS
        return _EASED_TOL if is_costly else tol
