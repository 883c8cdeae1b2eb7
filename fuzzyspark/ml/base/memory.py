"""Refusing, before any pass, a fit that would take more of the driver's memory than the manual says."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from fuzzyspark.core.errors import InputError

DRIVER_BYTES = 1280 * 2**20  # with Python and the sample, that fits in 2 GB
LARGE_DRIVER_BYTES = 6400 * 2**20  # for many clusters, whose page says how to size a driver: 100,000 of 1,024 features

# How many times its sums a model takes at the peak of a fit, as tracemalloc showed: candidates, corrections, and for
# covariances their factors and the temporaries of decomposing them.
COPIES = 8
COVARIANCE_COPIES = 20
_WAITING_COPIES = 5  # while another model of a sweep is being worked on


class Footprint(NamedTuple):
    """What one model takes on the driver."""

    cells: int = 0  # the numbers in its sums
    copies: int = COPIES
    remedy: str = "Lower k, or use fewer features."
    limit: int = DRIVER_BYTES


def check_memory(footprints: Sequence[Footprint]) -> None:
    for cells, copies, remedy, limit in footprints:
        if 8 * cells * copies > limit:
            raise InputError(
                f"The model's sums would take {8 * cells / 2**20:,.0f} MB, and the limit is "
                f"{limit // copies >> 20} MB, since the driver works on {copies} times that. {remedy}"
            )
    total = sum(8 * footprint.cells for footprint in footprints)
    limit = max(footprint.limit for footprint in footprints)
    if total * _WAITING_COPIES > limit:
        raise InputError(
            f"The sums of these {len(footprints)} models would take {total / 2**20:,.0f} MB a pass, and the limit is "
            f"{limit // _WAITING_COPIES >> 20} MB. Fit fewer at once."
        )
