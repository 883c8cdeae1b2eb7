"""Putting a run in place, so that a reader sees all of it or none, and an old run is never lost.

Replacing takes two renames, and an object store copies file by file, so a run can be killed anywhere among these
steps. Each leaves a trace in the run's work folder, from which `_undo` restores the old run:

1. The old `_SUCCESS` moves to `old-success`, and then the old run to `old`.
2. `moving` is written, and the new run moves from `run` into place.
3. `_SUCCESS` is written. From here on nothing is undone.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from fuzzyspark.core.errors import InputError, listed
from fuzzyspark.lake.publishing.claim import Busy, Claim, work_folders
from fuzzyspark.lake.publishing.files import Path
from fuzzyspark.lake.publishing.runs import PARTS, SUCCESS, read_record


class AlreadyDone(Exception):
    """The output is complete, and --skip-existing was given."""


def check_apart(output: Path, sources: Sequence[Path], what: str) -> None:
    """Refuse an output that holds one of `sources`, or that a later read of one would take in."""
    place = output.place()
    for source in sources:
        if any(place.startswith(p) or p.startswith(place) for p in map(Path.place, [source, *source.links()])):
            raise InputError(f"The output '{output}' overlaps the {what} '{source}'. Choose a separate folder.")


def is_done(output: Path, job: str) -> bool:
    return (output / SUCCESS).exists() and (read_record(output) or {}).get("job") == job


def is_tidy(output: Path) -> bool:
    return not work_folders(output.followed())


class Publisher:
    """Holds the output while it is entered. Write the run in `staging`, then `publish` or `reject` it."""

    def __init__(self, output: Path, job: str, overwrite: bool, skip: bool) -> None:
        self._output, self._job, self._overwrite, self._skip = output.followed(), job, overwrite, skip
        self._claim = Claim(self._output)
        self.staging = self._claim.folder / "run"

    def __enter__(self) -> Publisher:
        try:
            for killed in self._claim.take():
                _clear(killed, self._output)
            self._check_output()
        except BaseException as error:
            self.__exit__()
            if isinstance(error, Busy) and self._skip and is_done(self._output, self._job):
                raise AlreadyDone from None
            raise
        return self

    def __exit__(self, *failure: object) -> None:
        self._claim.release()
        work = self._claim.folder
        if self._claim.held:
            _clear(work, self._output)
        elif not (work / "old").exists() and work.exists():  # else the next run restores it
            work.delete()

    def _check_output(self) -> None:
        output = self._output
        if not output.exists():
            return
        if self._skip and is_done(output, self._job):
            raise AlreadyDone
        if not (self._overwrite or (self._skip and not (output / SUCCESS).exists())):
            remedy = "Choose another --output, or give --overwrite to replace it"
            raise InputError(f"The output '{output}' already exists. {remedy}.")
        names = [child.name for child in output.children()]
        if not output.is_folder() or (names and read_record(output) is None):
            raise InputError(f"The output '{output}' is not a run of ours, so it is never replaced. Choose another.")
        if foreign := _foreign(output):
            raise InputError(
                f"The run at '{output}' also holds {listed(foreign)}, which replacing it would delete. Move that first."
            )

    def publish(self) -> None:
        output, work = self._output, self._claim.folder
        self._claim.check()
        self._check_output()  # again, since a fit can take hours
        if output.exists():
            if (output / SUCCESS).exists():
                (output / SUCCESS).move_to(work / "old-success")
            output.move_to(work / "old")
        (work / "moving").write()
        self.staging.move_to(output)
        self._claim.check()
        (output / SUCCESS).write()

    def reject(self, write: Callable[[Path], None]) -> Path:
        """Keep what `write` makes beside the output, in place of an earlier rejection. Returns where."""
        made, name = self._claim.folder / "rejected", f"{self._output.name}.rejected"
        write(made)
        while (place := self._output.parent / name).exists():
            ours = {child.name for child in place.children()} <= {"run.json", "report.html"}
            if ours and (read_record(place) or {}).get("status") == "rejected":
                place.delete()
            else:
                name += ".rejected"
        made.move_to(place)
        return place


def _foreign(run: Path) -> list[str]:
    """What a run's folder holds that no job wrote. Hidden files are what file browsers leave."""
    return sorted(c.name for c in run.children() if c.name not in PARTS and not c.name.startswith("."))


def _clear(work: Path, output: Path) -> None:
    """Remove a work folder, once any run that it set aside is either restored or replaced."""
    if not (output / SUCCESS).exists():
        _undo(work, output)
    # These go first: should the rest be cut short, nothing must take what is left for a whole run.
    for name in ("old-success", "moving"):
        (work / name).delete()
    work.delete()


def _undo(work: Path, output: Path) -> None:
    moving, old, success = work / "moving", work / "old", work / "old-success"
    if not (moving.exists() or old.exists() or success.exists()):
        return
    if foreign := _foreign(output):
        raise InputError(
            f"A run was cut short while replacing '{output}', which now holds {listed(foreign)}. Move that away, "
            f"so that the run set aside in '{work}' can be restored."
        )
    if moving.exists():
        output.delete()
        moving.delete()
    if old.exists():
        _merge(old, output)
    if success.exists():
        success.move_to(output / SUCCESS)


def _merge(source: Path, target: Path) -> None:
    """Move to `target` whatever it lacks. On an object store, a rename that was cut short leaves part in each."""
    if not target.exists():
        source.move_to(target)
    else:
        for child in source.children():
            _merge(child, target / child.name)
