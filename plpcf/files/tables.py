"""CSV tables as people save them: commas, semicolons or tabs, titles above the header, and empty rows."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Literal, NamedTuple, TypeVar

from plpcf.base.errors import Error, Source, Span
from plpcf.base.options import Options
from plpcf.files import frames
from plpcf.syntax import files

Meaning = TypeVar("Meaning")

_DELIMITERS = ",;\t"
_ROWS_SEARCHED = 20


class Record(NamedTuple):
    cells: list[str]
    span: Span


class Layout(NamedTuple):
    """Where a table's header is, and what separates its cells."""

    header: Record
    delimiter: str

    def records(self) -> Iterator[Record]:
        """The rows below the header that are not empty, as they are read."""
        below = _records(self.header.span.source, self.delimiter, self.header.span.end)
        return (record for record in below if any(record.cells))


class Sheet:
    """A whole table. Rows have no spans, which would double the time to read them: `place` finds one for an error."""

    def __init__(self, layout: Layout, origin: Literal["file", "frame", "rows"]) -> None:
        self.header, self.delimiter = layout
        self.origin = origin
        self._fewest_cells = len(self.header.cells)
        self.rows = self._read()

    def require_cells(self, count: int) -> None:
        """A row that stops short is more often a footnote than a row with blanks."""
        if self._fewest_cells < count:
            span = next(record.span for record in self._below() if any(record.cells) and len(record.cells) < count)
            raise Error(f"row {span.line} has fewer cells than the header", span, "complete it, or remove it")

    def place(self, row: tuple[str, ...]) -> Span:
        """Where one of the rows first stands."""
        stripped = [cell.strip() for cell in row]
        records = itertools.chain(self._below(), [self.header])
        return next(record.span for record in records if self._fitted(record.cells) == stripped)

    def meanings(self, position: int, read: Callable[[str], Meaning]) -> dict[str, Meaning]:
        """What each distinct cell of a column means. Each is read once, and a fault is placed at its first row."""
        found = {}
        for cell in self.cells(position):
            try:
                found[cell] = read(cell.strip())
            except Error as error:
                row = next(row for row in self.rows if row[position] == cell)
                raise error.locate(self.place(row).at(cell.strip())) from None
        return found

    def cells(self, position: int) -> list[str]:
        """The distinct cells of a column, from the top down."""
        return list(dict.fromkeys(map(itemgetter(position), self.rows)))

    def take_header_as_row(self) -> None:
        """For plain rows, which need no header."""
        self.rows.insert(0, tuple(self.header.cells))

    def empty_row(self) -> Span | None:
        """The first row that was skipped, although it has a cell for each column."""
        skipped = (record for record in self._below() if self.origin == "file" and not any(record.cells))
        return next((record.span for record in skipped if max(len(record.cells), 1) >= len(self.header.cells)), None)

    def _below(self) -> Iterator[Record]:
        return _records(self.header.span.source, self.delimiter, self.header.span.end)

    def _fitted(self, cells: list[str]) -> list[str]:
        width = len(self.header.cells)
        return cells[:width] + [""] * (width - len(cells))

    def _read(self) -> list[tuple[str, ...]]:
        """Each row is as wide as the header. Its cells may end in spaces."""
        source, _, start = self.header.span
        width, rows = len(self.header.cells), []
        try:
            for cells in _reader(io.StringIO(source.text[start:]), self.delimiter, strict=True):
                if len(cells) > width and "".join(cells[width:]).strip():
                    raise self._first_fault()
                if self.origin == "file" and not "".join(cells).strip():
                    continue
                if len(cells) != width:
                    self._fewest_cells = min(self._fewest_cells, len(cells))
                    cells = self._fitted(cells)
                rows.append(tuple(cells))
        except csv.Error:
            raise self._first_fault() from None
        return rows

    def _first_fault(self) -> Error:
        span = next(record.span for record in self._below() if any(record.cells[len(self.header.cells) :]))
        hint = "put quotes around a cell that holds a separator"
        return Error(f"row {span.line} has more cells than the header", span, hint)


def read_sheet(name: str, asked_at: Span, options: Options, find_layout: Callable[[Source], Layout]) -> Sheet:
    """The table that a declaration names: the one of that name in the options, or else the file."""
    if not options.tables or name not in options.tables:
        return Sheet(find_layout(files.read(asked_at.source.folder / name, options, asked_at)), "file")
    text, has_names = frames.as_csv(name, options.tables[name])
    source = Source(f"<{name}>", text)
    header = next(_records(source, ","), None)
    if header is None:
        raise Error(f"the table for {name} is empty", asked_at)
    return Sheet(Layout(header, ","), "frame" if has_names else "rows")


def layout_by_names(source: Source, is_column: Callable[[str], bool], expected: str) -> Layout:
    """The header is the first row, near the top, with the most cells that name a column that is looked for."""

    def merit(layout: Layout) -> tuple[int, int]:
        return sum(map(is_column, layout.header.cells)), -layout.header.span.start

    layouts = [Layout(record, delimiter) for delimiter in _DELIMITERS for record in _top(source, delimiter)]
    best = max(layouts, key=merit, default=None)
    if best is None or not any(map(is_column, best.header.cells)):
        raise Error("this table has no header row", source.whole(), f"name its columns: {expected}")
    return best


def layout_by_shape(source: Source) -> Layout:
    """The delimiter splits the most rows alike, and the header is the first row that reaches the last column."""
    candidates = []
    for delimiter in _DELIMITERS:
        top = _top(source, delimiter)
        if not top:
            raise Error("this table has no header row", source.whole(), "name its columns in the first row")
        widths = [max(at for at, cell in enumerate(record.cells, 1) if cell) for record in top]
        usual, count = max(Counter(widths).items(), key=lambda item: (item[1], item[0]))
        header = next(record for record, width in zip(top, widths, strict=True) if width >= usual)
        candidates.append(((usual > 1, count, -header.span.start, usual), Layout(header, delimiter)))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _top(source: Source, delimiter: str) -> list[Record]:
    """The first rows that are not empty. The delimiter is only a guess, so quotes may seem to be misplaced."""
    filled = (record for record in _records(source, delimiter, strict=False) if any(record.cells))
    return list(itertools.islice(filled, _ROWS_SEARCHED))


def _reader(lines: Iterator[str], delimiter: str, strict: bool) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _records(source: Source, delimiter: str, start: int = 0, strict: bool = True) -> Iterator[Record]:
    """The rows from a place on, with their cells stripped."""
    end = start

    def lines() -> Iterator[str]:
        nonlocal end
        for line in re.compile(r".*\n|.+").finditer(source.text, end):
            end = line.end()
            yield line[0]

    try:
        for cells in _reader(lines(), delimiter, strict):
            yield Record([cell.strip() for cell in cells], Span(source, start, end))
            start = end
    except csv.Error as fault:
        if strict:
            hint = 'is a " missing? Inside quotes, write it twice'
            raise Error(f"this row is not CSV: {fault}", Span(source, start, end), hint) from None
