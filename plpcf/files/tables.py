"""CSV tables as people save them: commas, semicolons or tabs, titles above the header, and empty rows."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from plpcf.base.errors import Error, Source, Span

_DELIMITERS = ",;\t"
_ROWS_SEARCHED = 20


class Record(NamedTuple):
    cells: list[str]
    span: Span


class Table(NamedTuple):
    header: Record
    rows: list[Record]
    delimiter: str


def read_table(source: Source, is_column: Callable[[str], bool], expected: str) -> Table:
    header, rows, delimiter = stream_table(source, is_column, expected)
    return Table(header, list(rows), delimiter)


def stream_table(
    source: Source, is_column: Callable[[str], bool], expected: str
) -> tuple[Record, Iterator[Record], str]:
    """The header, the rows as they are read, and the delimiter.

    The header is the row, near the top, with the most cells that name a column that is looked for.
    """
    candidates = [
        (sum(map(is_column, record.cells)), -position, delimiter)
        for delimiter in _DELIMITERS
        for position, record in enumerate(itertools.islice(_records(source, delimiter, strict=False), _ROWS_SEARCHED))
    ]
    known, position, delimiter = max(candidates, key=lambda candidate: candidate[:2], default=(0, 0, ","))
    if not known:
        raise Error("this table has no header row", source.whole(), f"name its columns: {expected}")
    records = itertools.islice(_records(source, delimiter, strict=True), -position, None)
    return next(records), records, delimiter


def _records(source: Source, delimiter: str, strict: bool) -> Iterator[Record]:
    """The rows that are not empty, with their cells stripped."""
    start = end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in re.finditer(r".*\n|.+", source.text):
            end = line.end()
            yield line[0]

    try:
        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=strict):
            if any(stripped := [cell.strip() for cell in cells]):
                yield Record(stripped, Span(source, start, end))
            start = end
    except csv.Error as fault:
        if strict:
            hint = 'is a " missing? Inside quotes, write it twice'
            raise Error(f"this row is not CSV: {fault}", Span(source, start, end), hint) from None
