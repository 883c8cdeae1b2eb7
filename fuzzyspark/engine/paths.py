"""Paths for Spark's readers."""

from __future__ import annotations

import re


def literal(path: str) -> str:
    """`path` with the brackets and stars escaped that a reader would take as a pattern."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)


def quietly(path: str) -> list[str]:
    """For a path that may be absent, where repeats do no harm: given it once, Spark logs a stack trace."""
    return [path, path]
