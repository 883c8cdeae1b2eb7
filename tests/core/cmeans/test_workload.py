import pytest

from fuzzyspark.core.cmeans.workload import Workload


@pytest.mark.parametrize(("k", "is_full_table", "tol"), [(16, False, 1e-3), (15, False, 1e-4), (16, True, 1e-4)])
def test_only_many_clusters_on_a_large_table_ease_the_tolerance(k, is_full_table, tol):
    assert Workload(k, 8, 65_536, is_full_table).eased(1e-4) == tol


@pytest.mark.parametrize(
    ("workload", "outgrows_search", "outgrows_driver"),
    [
        (Workload(40, 8, 65_536, False), False, False),
        (Workload(8, 1536, 2730, False), False, False),
        (Workload(100, 3, 65_536, False), True, False),
        (Workload(2000, 3, 200_000, False), True, False),
        (Workload(2000, 3, 65_536, False), True, True),
        (Workload(32, 384, 10_000, True), True, False),
        (Workload(32, 384, 10_000, False), True, True),
        (Workload(2001, 1, 2001, True), True, True),
    ],
)
def test_which_work_is_large(workload, outgrows_search, outgrows_driver):
    assert (workload.outgrows_search, workload.outgrows_driver) == (outgrows_search, outgrows_driver)
