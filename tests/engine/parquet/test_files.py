import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql.types import DoubleType

from fuzzyspark.engine.parquet.files import Decoder, Piece, ScanColumn, Split
from fuzzyspark.engine.parquet.tasks import even_tasks

DECODER = Decoder([ScanColumn(("x",), DoubleType())], batch_rows=1000)


def splits_of(path, count=1):
    status = path.stat()
    edges = np.linspace(0, status.st_size, count + 1).astype(int).tolist()
    stamp = (path.as_uri(), status.st_size, status.st_mtime_ns // 10**6)
    return [Split(*stamp, edges[i], edges[i + 1] - edges[i], {}) for i in range(count)]


def values_in(piece):
    return [value for (x,) in DECODER.batches(piece) for value in x.to_pylist()]


@pytest.mark.parametrize("seed", range(20))
def test_any_splits_in_any_tasks_give_each_row_once_and_in_order(tmp_path, seed):
    rng = np.random.default_rng(seed)
    rows, group_rows, split_count, task_count, cores = rng.integers(1, [9000, 5000, 9, 12, 6]).tolist()
    pq.write_table(pa.table({"x": np.arange(float(rows))}), tmp_path / "x", row_group_size=group_rows + rows // 50)
    partitions = [[split] for split in splits_of(tmp_path / "x", split_count)]
    counts = [len(values_in(Piece(splits))) for splits in partitions]
    tasks = even_tasks(partitions, counts, task_count, cores, k=rng.choice([1, 1000]))
    pieces = [piece for task in range(len(tasks)) for piece in tasks.pieces(task)]
    assert [value for piece in pieces for value in values_in(piece)] == list(range(rows))
    assert len(tasks) <= task_count


def test_memory_does_not_grow_with_a_row_group(tmp_path):
    x = np.random.default_rng(0).random(2**23)
    pq.write_table(pa.table({"x": x}), tmp_path / "x", row_group_size=len(x))
    before = pa.total_allocated_bytes()
    held = [pa.total_allocated_bytes() - before for _ in DECODER.batches(Piece(splits_of(tmp_path / "x")))]
    assert max(held) < x.nbytes / 8
