import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from fuzzyspark.core.cmeans.geometry.euclidean import Euclidean
from fuzzyspark.core.numerics.center_search import CenterSearch


def assert_exact(centers, x, count):
    d = cdist(centers, x, "sqeuclidean")
    found = CenterSearch(centers).nearest(x, count)
    np.testing.assert_array_equal(found.positions, np.argsort(d, axis=0, kind="stable")[:count])
    np.testing.assert_allclose(found.squared_distances, np.sort(d, axis=0)[:count], rtol=1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_any_shape_scale_and_offset_gives_the_truly_nearest(seed):
    rng = np.random.default_rng(seed)
    k, p = rng.choice([1, 2, 50, 2049, 4100]), rng.choice([1, 3, 40])
    scale = 10.0 ** rng.choice([-60, -8, 0, 8, 90])
    offset = rng.choice([0, 1e7])
    centers, x = (scale * (offset + rng.normal(size=(n, p))) for n in (k, 300))
    assert_exact(centers, x, min(k, rng.choice([1, 2, 8, 30])))


def test_groups_too_far_apart_for_float32_and_rows_beyond_its_range():
    rng = np.random.default_rng(0)
    centers, x = (rng.normal(size=(n, 20)) + 1e9 * rng.integers(2, size=(n, 1)) for n in (200, 500))
    assert_exact(centers, x, 3)
    found = CenterSearch(centers).nearest(np.full((1, 20), 1e60), 1)
    np.testing.assert_allclose(found.squared_distances, 20e120)


def test_a_difference_that_float32_cannot_see_still_decides():
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(100, 64))
    x = centers[:50] + (centers[50:] - centers[:50]) * (0.5 + 1e-10 * rng.choice([-1, 1], (50, 1)))
    assert_exact(centers, x, 1)


@pytest.mark.parametrize(("k", "count"), [(60, 1), (60, 5), (60, 40), (3000, 3)])
def test_of_a_tie_the_first_comes_first(k, count):
    rng = np.random.default_rng(0)
    assert_exact(rng.integers(4, size=(k, 3)).astype(float), rng.integers(4, size=(200, 3)).astype(float), count)


def test_no_rows_give_no_answers():
    assert CenterSearch(np.eye(5)).nearest(np.empty((0, 5)), 2).positions.shape == (2, 0)


def test_the_rough_search_finds_nearly_every_row_its_center():
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(3000, 96))
    own = rng.integers(3000, size=4000)
    x = centers[own] + 0.7 * rng.normal(size=(4000, 96))
    positions, d = CenterSearch(centers).roughly_nearest(x, 2)
    assert np.mean(positions[0] == own) > 0.99
    np.testing.assert_allclose(d, ((centers[positions] - x) ** 2).sum(axis=2), rtol=1e-4)


def test_memory_does_not_grow_with_rows_times_centers():
    rng = np.random.default_rng(0)
    centers, x = rng.normal(size=(20_000, 16)), rng.normal(size=(5000, 16))
    tracemalloc.start()
    CenterSearch(centers).nearest(x, 8)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(centers) * len(x)  # a byte for each


def test_a_model_is_sent_without_its_search():
    geometry = Euclidean(np.random.default_rng(0).normal(size=(500, 100)))
    geometry.nearest(geometry.centers, 1)
    assert len(pickle.dumps(geometry)) < 1.01 * geometry.centers.nbytes
