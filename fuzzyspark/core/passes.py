"""Shared passes: any number of computations read the table as often as the longest of them.

A computation is a generator. It yields what it wants from the next pass, and is sent the answer:

    def total_weight() -> Steps[float]:
        weight = yield Query(lambda rows: rows.w.sum())
        return weight

One computation calls another by `yield from`, and `run` gives their results.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from fuzzyspark.core.rows import Rows, Source, add

T = TypeVar("T")


class Query(NamedTuple):
    """What a computation wants from a pass: `mapper` of each block of rows, combined by `merge`."""

    mapper: Callable[[Rows], Any]
    merge: Callable[[Any, Any], Any] = add


Steps = Generator[Query, Any, T]  # a computation whose result is a T


def run(computations: Sequence[Steps[T]], source: Source) -> list[T]:
    """The result of each computation, with one pass for all that are still running."""
    results: dict[int, T] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(computations)))  # sending None starts a generator
    while True:
        queries: dict[int, Query] = {}
        for index, answer in answers.items():
            try:
                queries[index] = computations[index].send(answer)
            except StopIteration as finished:
                results[index] = finished.value
        if not queries:
            return [results[index] for index in range(len(computations))]
        answers = dict(zip(queries, _one_pass(list(queries.values()), source), strict=True))


def counted(computation: Steps[T]) -> Steps[tuple[T, int]]:
    """The result of `computation`, and the passes that it took."""
    answer = None
    passes = 0
    while True:
        try:
            query = computation.send(answer)
        except StopIteration as finished:
            return finished.value, passes
        answer = yield query
        passes += 1


def _one_pass(queries: list[Query], source: Source) -> list[Any]:
    """The answer to each query."""
    merges = [query.merge for query in queries]  # apart, so that a stage which only merges is not sent the models
    return source.aggregate(partial(_map_all, queries), partial(_merge_all, merges))


def _map_all(queries: list[Query], rows: Rows) -> list[Any]:
    return [query.mapper(rows) for query in queries]


def _merge_all(merges: list[Callable[[Any, Any], Any]], a: list[Any], b: list[Any]) -> list[Any]:
    return [merge(x, y) for merge, x, y in zip(merges, a, b, strict=True)]
