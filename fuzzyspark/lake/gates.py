"""Checks that stop a run from being published."""

from __future__ import annotations

from fuzzyspark.core.screening import describe
from fuzzyspark.engine.packing import Report


class GateFailed(Exception):
    """The job worked, but a figure is outside what the user allows."""


def check_invalid(report: Report, most: float) -> None:
    if report.invalid > most * report.rows:
        raise GateFailed(
            f"{report.invalid / report.rows:.1%} of the rows are invalid, and --max-invalid is {most:g}: "
            f"{describe(report.faults)}. Mend the input, fill gaps with --handle-invalid impute, or raise "
            "--max-invalid."
        )
