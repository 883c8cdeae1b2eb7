"""Putting a run in place, so that a reader sees all of it or none."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fuzzyspark.core.errors import InputError
from fuzzyspark.lake.files import Path


def check_output(output: Path, inputs: Sequence[Path]) -> None:
    """Refuse an output that exists, or that a later read of the input would take for input."""
    place = output.resolved() + "/"
    for source in inputs:
        if place.startswith(source.resolved() + "/") or (source.resolved() + "/").startswith(place):
            raise InputError(f"The output '{output}' overlaps the input '{source}'. Choose a separate folder.")
    if output.exists():
        raise InputError(f"The output '{output}' already exists. Choose another --output, or remove it.")


@contextmanager
def publishing(output: Path) -> Iterator[Path]:
    """A hidden folder beside `output` to write the run in. It takes the place of `output` on success."""
    staging = output.parent / f".{output.name}.{uuid.uuid4().hex}.staging"
    try:
        yield staging
        staging.move_to(output)
    finally:
        staging.delete()
    (output / "_SUCCESS").write(b"")
