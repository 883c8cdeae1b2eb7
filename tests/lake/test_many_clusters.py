import numpy as np
import pandas as pd

import fuzzyspark as fs
from tests.support import topics


def test_a_run_of_many_clusters_is_fitted_followed_and_scored(spark, job, done, tmp_path):
    x = topics(2100, 12, 10_000)[0].astype(np.float32)
    table = tmp_path / "x.parquet"
    pd.DataFrame({"embedding": list(x)}).to_parquet(table)
    options = ["--input", table, "--features", "embedding", "--sample-size", 5000]

    status, printed = job("fit", *options, "--k", 2100, "--output", tmp_path / "1", pictures=True)
    assert status == 0 and len(printed.splitlines()) < 100, printed
    assert "left out unless they are named: pbmf, tsekouras, squaredSilhouette, daviesBouldin" in printed
    page = (tmp_path / "1/report.html").read_text()
    assert "the 60 largest" in page and "left out unless" in page and len(page) < 3e6
    assert len(pd.read_parquet(tmp_path / "1/centers")) == 2100

    record = done("fit", *options, "--previous", tmp_path / "1", "--output", tmp_path / "2")
    assert record["start"] == "previous"
    moves = pd.read_parquet(tmp_path / "2/moves")
    assert moves.rows[moves.previous == moves.prediction].sum() > 0.97 * len(x)

    done("score", "--input", table, "--model", tmp_path / "2", "--m", 1.5, "--top-n", 3, "--output", tmp_path / "3")
    written = pd.read_parquet(tmp_path / "3/assignments")
    model = fs.FuzzyCMeansModel.load(str(tmp_path / "2/model")).setM(1.5).setTopN(3)
    ids, memberships = model.predictTop(np.stack(written.embedding))
    np.testing.assert_array_equal(np.stack(written.topClusters), ids)
    np.testing.assert_allclose(np.stack(written.topMemberships), memberships)
    assert "membership" not in written
