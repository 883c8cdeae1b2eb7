"""Finding a delimited file's separator and header from its first lines."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from fuzzyspark.core.errors import InputError
from fuzzyspark.lake.reading.selection import matching

SEPARATORS = ",;\t|"
NUMBER = re.compile(r"[+-]?[\d.,]*\d([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    titles: list[list[str]]  # the records above the header

    @property
    def names(self) -> list[str]:
        return [" ".join(cell.split()) or f"_c{i}" for i, cell in enumerate(self.header)]


def find_layout(lines: Sequence[str], wanted: Sequence[str], separator: str | None = None) -> Layout:
    """The reading under which the header best holds the `wanted` columns, and the rows best agree with it."""
    if not any(line.strip() for line in lines):
        raise InputError("The input is empty.")
    layout = max((_reading(lines, wanted, s) for s in separator or SEPARATORS), key=lambda pair: pair[0])[1]
    if repeated := [name for name, n in Counter(name.lower() for name in layout.names).items() if n > 1]:
        raise InputError(f"The header names {repeated} more than once. Give each column a name of its own.")
    return layout


def _reading(lines: Sequence[str], wanted: Sequence[str], separator: str) -> tuple[tuple[float, ...], Layout]:
    csv.field_size_limit(2**30)
    parsed = csv.reader((line + "\n" for line in lines), delimiter=separator)
    records = [record for record in parsed if any(cell.strip() for cell in record)] or [[""]]
    usual = Counter(map(len, records[len(records) // 2 :])).most_common(1)[0][0]
    names = [name for name in wanted if not re.search(r"[*?]", name)]

    def merit(record: list[str]) -> tuple[int, bool]:
        cells = [cell.strip() for cell in record if cell.strip()]
        numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
        like_header = len(record) == usual and 2 * len(cells) > usual and numbers < len(cells)
        return sum(bool(matching(name, cells)) for name in names), like_header

    # Only records with no more than half their cells filled, or of another width, can pass for a title.
    full = next((i for i, r in enumerate(records) if merit(r)[1]), 0)
    at = max(range(min(len(records), 30) if names else full + 1), key=lambda i: merit(records[i]))
    header, rows = records[at], records[at:]
    agreement = sum(len(row) == len(header) for row in rows) / len(rows)
    score = (
        merit(header)[0],
        len(header) > 1 and agreement > 0.5,
        merit(header)[1],
        -at,
        agreement,
        len(header),
    )
    return score, Layout(separator, header, records[:at])
