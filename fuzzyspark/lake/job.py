"""What every job does around its own work: start Spark, hold the output, keep a record, publish or reject."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import SparkSession

from fuzzyspark.core.errors import InputError, cause_of
from fuzzyspark.core.preprocessing.validation import describe
from fuzzyspark.core.validity.choice import left_out_at
from fuzzyspark.engine.ingest.dataset import Dataset
from fuzzyspark.engine.ingest.report import NoRows, RowReport
from fuzzyspark.engine.ingest.sources import InputTable
from fuzzyspark.lake import record, report
from fuzzyspark.lake.gates import GateFailed, Gates
from fuzzyspark.lake.options import Options
from fuzzyspark.lake.progress import Progress
from fuzzyspark.lake.publishing.files import Path
from fuzzyspark.lake.publishing.publish import AlreadyDone, Publisher, check_apart, is_done, is_tidy
from fuzzyspark.lake.publishing.runs import model_path
from fuzzyspark.lake.reading.selection import select_one
from fuzzyspark.lake.reading.sources import input_paths, read_table
from fuzzyspark.lake.reading.table import Table
from fuzzyspark.lake.reading.typed import TypedTable
from fuzzyspark.lake.session import spark_session
from fuzzyspark.lake.workers import prepare_workers
from fuzzyspark.ml.interface import Stage

# Between threads. By default each of the many short calls to the JVM would wait 5 ms for the drawing to let go.
_SWITCH_SECONDS = 1e-4


class RowsDiffer(Exception):
    """The rows that were written are not those that were checked."""


@dataclass
class Job:
    """A job while it runs."""

    options: Options
    gates: Gates
    spark: SparkSession
    progress: Progress
    cleanup: ExitStack
    output: Path | None
    model_path: Path | None = None
    publisher: Publisher | None = None
    metadata: dict[str, Any] = field(default_factory=lambda: {"warnings": []})  # for run.json
    findings: report.Findings | None = None  # for report.html
    _drawing: Future[dict[str, Any]] | None = None

    @property
    def staging(self) -> Path:
        assert self.publisher is not None
        return self.publisher.staging

    def read(self, wanted: Sequence[str], stage: Stage) -> tuple[Table, str | None]:
        """The input for an estimator or a model, and its column of known classes."""
        table = read_table(self.spark, self.options, wanted, stage.getMissingValues() or (), self.cleanup)
        label = self.options.label_col
        return table, select_one(label, table.columns, "--label-col") if label else None

    def ingest(
        self,
        table: TypedTable,
        names: Sequence[str | None],
        ingesting: Callable[[InputTable], AbstractContextManager[Dataset]],
    ) -> Dataset:
        with self.progress.stage("ingest", "Reading the features"):
            data = table.ingested(names, lambda df: self.cleanup.enter_context(ingesting(df)))
        self.count(data.report)
        return data

    def count(self, rows: RowReport) -> None:
        """Record what was read, and stop at once if that fails a gate."""
        self.metadata["rows"] = record.row_counts(rows)
        if rows.invalid:
            self.warn(f"{rows.invalid:,} rows were left out: {describe(rows.invalid_counts)}.")
        self.gates.rows(rows.rows, rows.invalid, rows.packed, describe(rows.invalid_counts))
        self.gates.close()

    def count_written(self, read: RowReport, written: int, unlabelled: int) -> None:
        """Record what the assignments hold, and stop unless that is what was `read` and checked."""
        self.metadata["rows"] |= {"written": written, "labelled": written - unlabelled, "unlabelled": unlabelled}
        # A row without a valid weight is labelled, yet invalid; one of weight zero is labelled, yet not used.
        invalid = max(unlabelled, min(read.invalid, written))
        usable = min(read.packed, written - unlabelled)
        self.gates.rows(written, invalid, usable, describe(read.invalid_counts) or "they came out unlabelled")
        if written != read.rows or unlabelled > read.invalid:
            difference = (
                f"{read.rows:,} rows were checked, {read.invalid:,} of them invalid, but the assignments hold "
                f"{written:,}, {unlabelled:,} of them unlabelled. Either the input changed while the job ran, or the "
                "executors wrote to storage that the driver does not share."
            )
            self.gates.close(difference)
            raise RowsDiffer(difference)

    def check_figures(self, figures: Mapping[str, float], reasons: dict[str, str], k: int) -> None:
        """Hold the run's figures against the gates. `reasons` says why some are undefined."""
        self.metadata["undefined"] = reasons
        if left_out := [name for name in left_out_at(k) if name not in figures]:
            note = f"With {k:,} clusters, these indices are left out unless they are named: {', '.join(left_out)}."
            self.metadata["notes"] = [*self.metadata.get("notes", []), note]
            self.progress.say(f"Note: {note}")
        self.gates.figures({**figures, "k": k}, reasons)

    def start_drawing(self, findings: report.Findings) -> None:
        """Start drawing the report, while Spark's workers go on. The `figures` may still be added to."""
        self.findings = findings
        if not report.missing_packages():
            self.cleanup.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(_SWITCH_SECONDS)
            self._drawing = self.cleanup.enter_context(ThreadPoolExecutor(1)).submit(report.drawn, findings)

    def warn(self, *warnings: str) -> None:
        self.metadata["warnings"] += warnings

    def write_record(self, status: str, folder: Path) -> None:
        """Write `run.json`, and the report of a job that has one."""
        if self.options.job != "evaluate":
            with self.progress.stage("report", "Drawing the report"):
                if page := self._report_page(status):
                    (folder / "report.html").write(page)
        (folder / "run.json").write(record.as_json(self._record(status)))

    def _record(self, status: str) -> dict[str, Any]:
        metadata = {"status": status, **self.metadata, "gates": self.gates.outcomes, "seconds": self.progress.seconds}
        return record.record_of(self.spark, self.options, metadata)

    def _report_page(self, status: str) -> bytes | None:
        """No failure to draw is worth the run, so each becomes a warning."""
        if absent := report.missing_packages():
            self.progress.say(f"There is no report, since {absent} is missing. Install the 'report' extra.")
            return None
        try:
            drawn = self._drawing.result() if self._drawing else {}
            self.warn(*drawn.get("failures", ()))
            return report.page(self._record(status), self.findings, drawn).encode()
        except Exception as error:
            self.warn(f"There is no report, since drawing it failed: {type(error).__name__}: {cause_of(error)}")
            return None


@contextmanager
def running(options: Options, stages: int) -> Iterator[Job]:
    """A job that is published when the block ends, unless it fails or a gate has."""
    gates = Gates(options)
    with ExitStack() as cleanup:
        spark = cleanup.enter_context(spark_session(options))
        progress = cleanup.enter_context(Progress(stages, options.params.get("progress", "auto")).shown())
        output = Path(spark, options.output) if options.output else None
        job = Job(options, gates, spark, progress, cleanup, output)
        _take_output(job)
        prepare_workers(spark)
        try:
            try:
                yield job
            except NoRows as empty:
                job.count(empty.report)
                raise
            gates.close()
        except GateFailed as failure:
            if job.publisher:
                place = job.publisher.reject(lambda folder: job.write_record("rejected", folder))
                raise GateFailed(f"{failure}\nThe rejected run's record is in '{place}'.") from None
            raise
        if job.publisher:
            job.write_record("published", job.staging)
            job.publisher.publish()
        for warning in job.metadata["warnings"]:
            progress.say(f"Warning: {warning}")


def _take_output(job: Job) -> None:
    """Find any model, check that the output is apart from what is read, and take its lease."""
    options, output = job.options, job.output
    if output and options.skip_existing and is_done(output, options.job) and is_tidy(output):
        raise AlreadyDone  # before the input is looked for, which may be gone by now
    if options.model:
        job.model_path = model_path(job.spark, options.model, output)
    if output:
        check_apart(output, input_paths(job.spark, options), "input")
        if options.input and Path(job.spark, options.input).would_match(output):
            raise InputError(f"The output '{output}' overlaps the input '{options.input}'. Choose a separate folder.")
        check_apart(output, [job.model_path] if job.model_path else [], "model")
        publisher = Publisher(output, options.job, options.overwrite, options.skip_existing)
        job.publisher = job.cleanup.enter_context(publisher)
