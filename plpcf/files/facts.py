"""`:- facts(Name, File).` makes one fact of each row of a table."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from plpcf.base.errors import Error, Source, Span, did_you_mean
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.files.cells import NumberReader
from plpcf.files.reports import TableReport
from plpcf.files.tables import Sheet, layout_by_shape, read_sheet
from plpcf.syntax import files
from plpcf.syntax.printer import key, show_signature
from plpcf.syntax.terms import FALSE, Clause, Real, Struct, Term, Var, matches


class WithFacts(NamedTuple):
    clauses: list[Clause]
    reports: list[TableReport]


def with_facts(clauses: list[Clause], options: Options) -> WithFacts:
    """The clauses, with the facts of each table after its declaration."""
    _check_names(options.tables or (), clauses)
    found = WithFacts([], [])
    for clause in clauses:
        found.clauses.append(clause)
        if not clause.heads and len(clause.body) == 1 and matches(clause.body[0], "facts", 2):
            facts, reports = _read(clause.body[0], clause.span, options)
            found.clauses.extend(facts)
            found.reports.extend(reports)
    return found


def _check_names(given: Iterable[str], clauses: list[Clause]) -> None:
    """A frame under a misspelt name would be passed over in favour of the file."""
    declared = {}
    for clause in (clause for clause in clauses if not clause.heads):
        goal = clause.body[0]
        if type(goal) is Struct and goal.signature in (("facts", 2), ("data", 1), ("data", 2)):
            name = files.file_name(goal.args[1] if goal.name == "facts" else goal.args[0], clause.span)
            declared[name] = name
    for name in given:
        if name not in declared:
            hint = did_you_mean(str(name), declared) or f"the model names {', '.join(declared) or 'no table'}"
            raise Error(f"no facts or data names the table {name}", Source("<tables>", str(name)).whole(), hint)


def _read(declaration: Struct, span: Span, options: Options) -> WithFacts:
    predicate, file = declaration.args
    if type(predicate) is not Struct or predicate.args or predicate.world or "." in predicate.name:
        raise Error(f"{key(predicate)} is not the name of a predicate", span, "write :- facts(edge, 'edges.csv').")
    name = files.file_name(file, span)
    with stage(f"table {name}") as remark:
        sheet = read_sheet(name, span, options, layout_by_shape)
        positions = [at for at, cell in enumerate(sheet.header.cells) if cell or any(row[at] for row in sheet.rows)]
        has_header = _has_header(sheet, positions)
        rows = sheet.rows if has_header else [tuple(sheet.header.cells), *sheet.rows]
        columns = [_terms(sheet, rows, position) for position in positions]
        facts = [Clause((Struct(predicate.name, args),), (), (), span) for args in zip(*columns, strict=True)]
        names = [sheet.header.cells[at] if has_header else f"column {at + 1}" for at in positions]
        report = TableReport(name, len(rows), names, facts=show_signature((predicate.name, len(positions))))
        remark(report.summary())
    never = Clause((Struct(predicate.name, tuple(Var(f"_#{at}") for at in positions)),), (), (FALSE,), span)
    return WithFacts(facts or [never], [report])


def _has_header(sheet: Sheet, positions: list[int]) -> bool:
    """A row that was mistaken for the header would be lost, and a header mistaken for a row would be a fact."""
    header, rows = sheet.header.cells, sheet.rows
    if sheet.origin != "file":
        return sheet.origin == "frame" or _heads_numbers(header, rows)
    cells = {cell.strip() for row in rows for cell in row}
    for name in filter(None, (header[at] for at in positions)):
        if _is_number(name) or name in cells:
            hint = "the first row names the columns, with names that are no numbers and that no other row holds"
            raise Error(f"this table has no header row, since {name} looks like data", sheet.header.span.at(name), hint)
    if rows and _heads_numbers(rows[0], rows[1:]):
        raise Error("this row looks like a second header", sheet.place(rows[0]), "keep one row above the data")
    return True


def _heads_numbers(first: Iterable[str], rows: list[tuple[str, ...]]) -> bool:
    """Whether a row with no number stands above a column of numbers."""
    cells = list(first)
    if not rows or any(map(_is_number, cells)):
        return False
    return any(all(_is_number(row[at]) for row in rows) for at in range(len(cells)))


def _is_number(cell: str) -> bool:
    return NumberReader((), ".,").read(cell.strip()) is not None


def _terms(sheet: Sheet, rows: list[tuple[str, ...]], position: int) -> list[Term]:
    examples = {row[position]: row for row in reversed(rows)}
    # Where semicolons separate the cells, a point often separates thousands.
    numbers = NumberReader(map(str.strip, examples), "" if sheet.delimiter == ";" else ".")
    terms = {}
    for cell, row in reversed(examples.items()):
        try:
            terms[cell] = _term(cell.strip(), numbers)
        except Error as error:
            is_first = list(row) == sheet.header.cells
            raise error.locate(sheet.header.span if is_first else sheet.place(row).at(cell.strip())) from None
    return [terms[row[position]] for row in rows]


def _term(cell: str, numbers: NumberReader) -> Term:
    if not cell:
        raise Error("this row has a blank cell", None, "fill it in, if only with none, or remove the row")
    number = numbers.read(cell)
    if number is None:
        return Struct(cell)
    return Real(number) if isinstance(number, Decimal) else number
