"""CSV tables as people save them: commas, semicolons or tabs, titles above the header, and empty rows."""

from __future__ import annotations

import csv
import io
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from plpcf.errors import Error, Source, Span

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
    """The header is the row, near the top, with the most cells that name a column that is looked for."""
    candidates = [
        (sum(map(is_column, record.cells)), -position, delimiter)
        for delimiter in _DELIMITERS
        for position, record in enumerate(itertools.islice(_records(source, delimiter, strict=False), _ROWS_SEARCHED))
    ]
    known, position, delimiter = max(candidates, key=lambda candidate: candidate[:2], default=(0, 0, ","))
    if not known:
        raise Error("this table has no header row", source.whole(), f"name its columns: {expected}")
    header, *rows = itertools.islice(_records(source, delimiter, strict=True), -position, None)
    return Table(header, rows, delimiter)


def _records(source: Source, delimiter: str, strict: bool) -> Iterator[Record]:
    """The rows that are not empty, with their cells stripped."""
    text = io.StringIO(source.text)
    reader, start = csv.reader(iter(text.readline, ""), delimiter=delimiter, skipinitialspace=True, strict=strict), 0
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield Record(stripped, Span(source, start, text.tell()))
            start = text.tell()
    except csv.Error as fault:
        if strict:
            hint = 'is a " missing? Inside quotes, write it twice'
            raise Error(f"this row is not CSV: {fault}", Span(source, start, text.tell()), hint) from None
