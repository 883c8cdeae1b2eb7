import json

import pandas as pd
import pytest

from fuzzyspark.lake import report
from fuzzyspark.lake.cli import main
from tests.support import IRIS, names


@pytest.fixture
def job(spark, capsys, monkeypatch):
    """Runs a job on the shared session; returns its exit status and all that it printed.

    Only a job that is given `pictures=True` draws them, since that takes as long as the rest of it.
    """

    def run(*arguments, pictures=False):
        with monkeypatch.context() as patch:
            if not pictures:
                patch.setattr(report, "drawn", lambda findings: {})
            status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run


@pytest.fixture
def done(job):
    """Runs a job that must succeed; returns its record."""

    def run(*arguments, **how):
        status, printed = job(*arguments, **how)
        assert status == 0, printed
        return json.loads((arguments[arguments.index("--output") + 1] / "run.json").read_text())

    return run


@pytest.fixture
def iris(tmp_path):
    path = tmp_path / "my data" / "iris.parquet"
    path.parent.mkdir()
    table = pd.DataFrame(IRIS, columns=names(IRIS)).assign(id=range(150), distance="far")
    pd.concat([table, pd.DataFrame({"id": [150], "distance": "far"})]).to_parquet(path, index=False)
    return path
