import time
from contextlib import ExitStack

import numpy as np
import pytest

from tests.engine.helpers import packed_range


@pytest.mark.classic
def test_passes_with_a_large_model_leave_none_of_it_in_the_jvm(spark):
    def stored_bytes():
        status = spark._jsc.sc().getExecutorMemoryStatus().values().head()
        return status._1() - status._2()

    model = np.random.default_rng(0).random(2**20)
    with ExitStack() as cleanup:
        table = packed_range(spark, cleanup, 10, 2)
        before = stored_bytes()
        for _ in range(3):
            assert table.fold(lambda rows: model[rows.x.astype(int)].sum(), np.add) == pytest.approx(model[:10].sum())
        deadline = time.monotonic() + 10
        while stored_bytes() > before + model.nbytes / 2:
            assert time.monotonic() < deadline
            time.sleep(0.1)
