"""Data frames and rows, written out as CSV, so that they are read and quoted in errors just as files are."""

from __future__ import annotations

import csv
import io
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from plpcf.base.errors import Error, Source

_MISSING = frozenset(("None", "nan", "NaN", "<NA>", "NaT"))  # As Python, NumPy, decimal and pandas print it.


class Csv(NamedTuple):
    text: str
    has_names: bool  # Plain rows have none, so their first row may or may not be a header.


class _Cells(NamedTuple):
    names: Sequence[object] | None
    rows: Iterable[Iterable[object]]


def is_missing(value: object) -> bool:
    """None, or what a data frame holds in an empty cell."""
    return not isinstance(value, str) and str(value) in _MISSING


def truth_of(value: object) -> bool | None:
    """The value of a Boolean, Python's or NumPy's. None for anything else."""
    return None if isinstance(value, str) else {"True": True, "False": False}.get(str(value))


def as_csv(name: str, table: object) -> Csv:
    names, rows = _cells_of(name, table)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if names is not None:
        writer.writerow(names)
    writer.writerows(map(_text, row) for row in rows)
    return Csv(text.getvalue(), names is not None)


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    text = str(value)
    if text in _MISSING:
        return ""
    return text.lower() if text in ("True", "False") else text


def _cells_of(name: str, table: object) -> _Cells:
    if isinstance(table, Mapping):
        return _columns(name, table)
    if not isinstance(table, list | tuple) and (cells := _frame(name, table)):
        return cells
    if not _is_row(table):
        raise _not_a_table(name, table)
    assert isinstance(table, Collection)
    rows = [row._asdict() if hasattr(row, "_asdict") else row for row in table]
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = list(dict.fromkeys(column for row in rows for column in row))
        return _Cells(names, (map(row.get, names) for row in rows))
    if any(isinstance(row, Mapping) or not _is_row(row) for row in rows) or len(set(map(len, rows))) > 1:
        raise _not_a_table(name, table)
    return _Cells(None, rows)


def _columns(name: str, table: Mapping[object, Collection[object]]) -> _Cells:
    if not all(map(_is_row, table.values())) or len(set(map(len, table.values()))) > 1:
        raise _not_a_table(name, table)
    if any(isinstance(column, Mapping) for column in table.values()):
        hint = 'give the frame itself, or frame.to_dict("records")'
        raise Error("a dictionary of dictionaries may hold rows or columns", Source("<tables>", name).whole(), hint)
    return _Cells(list(table), zip(*table.values(), strict=True))


def _frame(name: str, table: object) -> _Cells | None:
    import narwhals

    # After value_counts or groupby, pandas has the variables in the index.
    if narwhals.dependencies.is_pandas_series(table) or narwhals.dependencies.is_pandas_dataframe(table):
        table = table.reset_index(allow_duplicates=True) if any(table.index.names) else table
    try:
        frame = narwhals.from_native(table, pass_through=True)
    except narwhals.exceptions.DuplicateError:
        raise Error(f"the table for {name} has two columns of one name", Source("<tables>", name).whole()) from None
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, narwhals.DataFrame):
        return None
    return _Cells(frame.columns, zip(*(column.to_list() for column in frame.iter_columns()), strict=True))


def _is_row(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes)


def _not_a_table(name: str, table: object) -> Error:
    hint = 'give a data frame, or a list of rows that are alike, such as [{"x": 1, "y": 0}]'
    return Error(f"this {type(table).__name__} is not a table", Source("<tables>", name).whole(), hint)
