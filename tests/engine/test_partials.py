from contextlib import ExitStack

import numpy as np
import pyarrow as pa
import pytest

from fuzzyspark.core.errors import InputError
from fuzzyspark.engine import partials
from tests.engine.helpers import packed_range


def test_many_partial_sums_are_combined_in_a_middle_stage(spark, monkeypatch):
    monkeypatch.setattr(partials, "_DRIVER_BYTES", 2**19)
    with ExitStack() as cleanup:
        total = packed_range(spark, cleanup, 5, 9).fold(lambda rows: rows.x.ravel().tolist(), lambda a, b: a + b)
    assert total == [0, 1, 2, 3, 4]


@pytest.mark.quick
@pytest.mark.parametrize("limit", ["_SMALL_RESULT_BYTES", "_DRIVER_BYTES"])
def test_large_partial_sums_reach_the_driver_whole(spark, monkeypatch, limit):
    monkeypatch.setattr(partials, "_SMALL_RESULT_BYTES", 1)
    monkeypatch.setattr(partials, limit, 2**17)
    with ExitStack() as cleanup:
        total = packed_range(spark, cleanup, 5, 2).fold(lambda rows: rows.x.sum() * np.arange(30_000), np.add)
    np.testing.assert_array_equal(total, 10 * np.arange(30_000))


def test_pieces_of_two_evaluations_are_not_taken_for_one():
    first, second = (next(partials.reduced(iter([np.full(5000, value)]), np.add)).to_pylist() for value in (1.0, 2.0))
    with pytest.raises(InputError, match="other rows"):
        next(partials._unpickled(first[:2] + second[2:]))


def test_a_large_partial_result_crosses_in_pieces_that_no_batch_can_overflow():
    """Spark 3.5 puts 10,000 rows in a batch whatever their size, and Arrow holds at most 2 GB in one."""
    sums = np.arange(2.0**22)
    (batch,) = partials.reduced(iter([sums, sums]), np.add)
    assert 10_000 * max(map(len, batch["value"].to_pylist())) < 2**27
    merged = partials._combine(np.add, pa.Table.from_batches([batch]).to_batches(1000))
    np.testing.assert_array_equal(next(partials._unpickled(next(merged).to_pylist())), 2 * sums)
