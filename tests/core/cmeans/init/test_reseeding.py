import numpy as np
import pytest

from fuzzyspark.core.cmeans.algorithms.cmeans import CMeans
from fuzzyspark.core.cmeans.fit import fit_all
from fuzzyspark.core.rows import ArraySource, Rows
from tests.support import blobs


@pytest.mark.parametrize("m", [1, None])
def test_a_far_group_that_the_sample_lacks_gets_its_center(m):
    x, labels = blobs([[0, 0], [20, 0], [0, 20], [300, 300]], [30_000, 30_000, 30_000, 30])
    table = ArraySource(Rows.of(x), Rows.of(x[:90_000:30], np.full(3000, 30.0)))
    assert fit_all([CMeans(k=4, m=m)], table)[0].sizes.tolist() == np.bincount(labels).tolist()
