"""The rows of one table, as facts."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal

from plpcf.base.errors import Error, Span
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.files.cells import BLANKS, NumberReader
from plpcf.files.reports import TableReport
from plpcf.files.tables import Sheet, layout_by_shape, read_sheet
from plpcf.syntax import files
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, Clause, Real, Struct, Term, Var, subterms
from plpcf.transform.slips.names import without_digits


def read_facts(
    declaration: Struct, span: Span, options: Options, model: list[Clause]
) -> tuple[list[Clause], TableReport]:
    predicate, file = declaration.args
    if type(predicate) is not Struct or predicate.args or predicate.world or "." in predicate.name:
        raise Error(f"{key(predicate)} is not the name of a predicate", span, "write :- facts(edge, 'edges.csv').")
    name = files.file_name(file, span)
    with stage(f"table {name}") as remark:
        sheet = read_sheet(name, span, options, layout_by_shape)
        positions = [at for at, cell in enumerate(sheet.header.cells) if cell or any(row[at] for row in sheet.rows)]
        if _has_row_numbers(sheet) and _most_arguments(predicate.name, model) == len(positions) - 1:
            positions = positions[1:]
        is_evident = sheet.origin == "frame" or _heads_numbers(sheet.header.cells, sheet.rows)
        is_assumed = sheet.origin == "file" and not is_evident
        if is_assumed:
            _check_header(sheet)
        has_header = is_evident or is_assumed
        if not has_header:
            sheet.take_header_as_row()
        columns = [_terms(sheet, position) for position in positions]
        facts = [Clause((Struct(predicate.name, args),), (), (), span) for args in zip(*columns, strict=True)]
        names = [sheet.header.cells[at] if has_header else f"column {at + 1}" for at in positions]
        report = TableReport(name, len(sheet.rows), names, (predicate.name, len(positions)), is_assumed)
        remark(report.summary())
    never = Clause((Struct(predicate.name, tuple(Var(f"_#{at}") for at in positions)),), (), (FALSE,), span)
    return facts or [never], report


def _has_row_numbers(sheet: Sheet) -> bool:
    """R and pandas save them in a first column with no name."""
    if sheet.origin != "file" or sheet.header.cells[0]:
        return False
    cells = sheet.cells(0)
    return bool(cells) and len(cells) == len(sheet.rows) and all(cell.strip().isdecimal() for cell in cells)


def _most_arguments(name: str, model: list[Clause]) -> int:
    terms = subterms(*(term for clause in model for term in (*clause.heads, *clause.body)))
    return max(len(term.args) for term in terms if type(term) is Struct and term.name == name)


def _check_header(sheet: Sheet) -> None:
    """A row that was mistaken for the header would be lost, and a header mistaken for a row would be a fact."""
    header, rows = sheet.header.cells, sheet.rows
    cells = {cell.strip() for row in rows for cell in row}
    numbered = {without_digits(cell) for cell in cells if without_digits(cell) != cell}
    for name in filter(None, header):
        is_of_series = without_digits(name) != name and without_digits(name) in numbered
        if _is_number(name) or name in cells or is_of_series:
            raise no_header(name, sheet.header.span.at(name))
    if rows and _heads_numbers(rows[0], rows[1:]) and BLANKS.isdisjoint(cell.casefold() for cell in rows[0]):
        raise Error("this row looks like a second header", sheet.place(rows[0]), "keep one row above the data")


def no_header(name: str, span: Span) -> Error:
    hint = "the first row names the columns, with names that are no numbers and that the data do not hold"
    return Error(f"this table has no header row, since {name} looks like data", span, hint)


def _heads_numbers(first: Iterable[str], rows: list[tuple[str, ...]]) -> bool:
    """Whether a row with no number stands above a column of numbers."""
    cells = list(first)
    if not rows or any(map(_is_number, cells)):
        return False
    return any(all(_is_number(row[at]) for row in rows) for at in range(len(cells)))


def _is_number(cell: str) -> bool:
    return NumberReader((), ".,").read(cell.strip()) is not None


def _terms(sheet: Sheet, position: int) -> list[Term]:
    # Where semicolons separate the cells, a point often separates thousands.
    numbers = NumberReader(map(str.strip, sheet.cells(position)), "" if sheet.delimiter == ";" else ".")
    terms = sheet.meanings(position, lambda cell: _term(cell, numbers))
    return [terms[row[position]] for row in sheet.rows]


def _term(cell: str, numbers: NumberReader) -> Term:
    if not cell:
        raise Error("this row has a blank cell", None, "fill it in, if only with none, or remove the row")
    number = numbers.read(cell)
    if number is None:
        return Struct(cell)
    return Real(number) if isinstance(number, Decimal) else number
