import numpy as np
import pyarrow as pa
import pytest

from fuzzyspark.engine.ingest.binary import from_blocks, narrowed, narrowed_width, to_blocks, widened


def test_blocks_that_are_mostly_zeros_are_small_and_come_back_in_bounded_parts():
    sparse = np.eye(8192)[:200]
    dense = np.ones((3, 8192))
    blocks = pa.concat_arrays([to_blocks(sparse)[0], pa.array([b""]), to_blocks(dense)[0]])
    assert to_blocks(sparse)[0].nbytes < sparse.nbytes / 1000
    np.testing.assert_array_equal(np.vstack(list(from_blocks(blocks, 8192, 2**19))), np.r_[sparse, dense])
    chunks = pa.concat_arrays([to_blocks(sparse[:64])[0]] * 50)
    assert max(part.size for part in from_blocks(chunks, 8192, 2**19)) == 2**19


@pytest.mark.parametrize("singles", [0, 1, 2, 7, 384])
@pytest.mark.parametrize("order", "CF")
def test_float32_features_take_half_the_room_and_a_weight_keeps_every_digit(singles, order):
    rng = np.random.default_rng(0)
    features = rng.choice(np.float32([0.1, -3e38, 1e-40, np.nan]), (50, singles))
    table = np.asarray(np.column_stack([features, rng.random(50)]), order=order)
    blocks, _ = to_blocks(narrowed(table, singles))
    assert blocks.buffers()[2].size <= 50 * (4 * singles + 12)
    (words,) = from_blocks(blocks, narrowed_width(singles + 1, singles), 2**19)
    np.testing.assert_array_equal(widened(words, singles), table)
