"""How many subjects each row of a data table stands for. To mistake that would give wrong numbers: in doubt, ask."""

from __future__ import annotations

import re
from collections.abc import Collection
from fractions import Fraction

from plpcf.base.errors import Error, did_you_mean
from plpcf.files.cells import NumberReader
from plpcf.files.tables import Sheet

NO_COLUMN = "none"
_COUNT = "count"
_ALSO_COUNTS = ("counts", "n", "freq", "frequency")  # As R and pandas name the column.
_SHARES = re.compile(r"%|percent|pct|share|proportion|probabilit", re.IGNORECASE)
_LABEL = re.compile(r"(.*[\W_])?id", re.IGNORECASE)
_NUMBER = re.compile(r"\W?\d+(?![\d]*[-/:]\d)")  # The start of a number, but not of a date or a range.


def is_usual_name(header: str) -> bool:
    return header.casefold() in (_COUNT, *_ALSO_COUNTS)


def are_subjects(amounts: Collection[Fraction], header: str | None) -> bool:
    """Shares do not tell the size of the sample, even if they are whole percentages."""
    return all(amount.denominator == 1 for amount in amounts) and not _SHARES.search(header or "")


def named_column(sheet: Sheet, name: str) -> int:
    """The position of the column that `count(Column)` names."""
    cells, span = sheet.header
    positions = [at for at, cell in enumerate(cells) if cell.casefold() == name.casefold()]
    if len(positions) > 1:
        raise Error(f"there are two columns named {name}", span)
    if not positions:
        raise Error(f"this table has no column {name}", span, did_you_mean(name, {cell: cell for cell in cells}))
    return positions[0]


def evident_column(sheet: Sheet, read: Collection[int]) -> int | None:
    """The position of the counts in a table whose declaration is silent. None if each row is one subject."""
    others = {at: name.casefold() for at, name in enumerate(sheet.header.cells) if at not in read}
    if _COUNT in others.values():
        return named_column(sheet, _COUNT)
    suspects = [at for at, name in others.items() if not _is_label(at, name) and _holds_number(sheet, at)]
    if not suspects:
        return None
    named = [at for at in suspects if others[at] in _ALSO_COUNTS]
    if len(named) == 1 and len({tuple(row[at] for at in read) for row in sheet.rows}) == len(sheet.rows):
        return named[0]
    name = sheet.header.cells[(named or suspects)[0]]
    if not name:
        hint = "name it count if it holds the counts; if each row is one subject, put count(none) in data's list"
        raise Error("the numbers in the column with no name may be counts", sheet.header.span, hint)
    spelt = name if re.fullmatch(r"[a-z]\w*", name) else repr(name)
    hint = f"say which, as in data(File, [count({spelt})]), or [count(none)] if each row is one subject"
    raise Error(f"the numbers in the column {name} may be counts", sheet.header.span.at(name), hint)


def read_counts(sheet: Sheet, position: int) -> dict[str, Fraction]:
    """What each distinct cell of the column of counts means."""
    numbers = NumberReader(map(str.strip, sheet.cells(position)), "" if sheet.origin == "file" else ".")
    return sheet.meanings(position, lambda cell: _count(cell, numbers))


def _count(cell: str, numbers: NumberReader) -> Fraction:
    if not cell:
        raise Error("this row has no count", None, "fill it in, or remove the row")
    number = numbers.read(cell.removesuffix("%").rstrip())
    if number is None or number < 0:
        raise Error(f"the count {cell} is not a plain number of at least 0")
    return Fraction(number) / (100 if cell.endswith("%") else 1)


def _is_label(position: int, name: str) -> bool:
    """An id, or the first column with no name, in which R and pandas number the rows."""
    return bool(_LABEL.fullmatch(name)) or (position == 0 and not name)


def _holds_number(sheet: Sheet, position: int) -> bool:
    return any(map(_NUMBER.match, sheet.cells(position)))
