import pytest

from fuzzyspark.lake.cli import main


@pytest.fixture
def job(spark, capsys):
    """Runs a job on the shared session; returns its exit status and all that it printed."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run
