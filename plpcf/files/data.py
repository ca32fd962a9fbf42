"""Reading the tables that `data` names, for bounds and for learning."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import filterfalse
from operator import itemgetter
from pathlib import Path
from typing import Literal, NamedTuple

from plpcf.base.errors import Error, Span
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.files import counts
from plpcf.files.cells import BLANKS, Spellings
from plpcf.files.columns import Columns
from plpcf.files.reports import TableReport
from plpcf.files.tables import Sheet, layout_by_names, read_sheet
from plpcf.syntax import files
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, TRUE, Goal, String, Struct, Term, Var, list_items, make_list, matches
from plpcf.transform.parameters.mechanisms import variables_in
from plpcf.transform.program import Program

Setting = tuple[Term, ...]  # A value for each of some variables.
Observation = tuple["Term | None", ...]  # The same, with None for a blank cell.
Missing = Literal["at_random", "unknown"]

_EXAMPLE = ":- data('trial.csv', [x, count(patients)])."
_KINDS_OF_MISSING: dict[Term, Missing] = {Struct("at_random"): "at_random", Struct("unknown"): "unknown"}
_BOOLEANS: dict[Term, Term] = {
    Struct(word): truth
    for words, truth in (("1 true t yes y", TRUE), ("0 false f no n", FALSE))
    for word in words.split()
}


class Dataset(NamedTuple):
    name: str
    span: Span  # The declaration.
    imposed: list[Struct]
    observed: list[Struct]
    arms: dict[Setting, dict[Observation, Fraction]]  # The count of each cell, in each arm that has subjects.
    literals: dict[Struct, dict[Term, Term]]  # For each column and value, the literal that says so.
    has_counts: bool  # False for shares, which do not tell the size of the sample.
    missing: Missing | None
    given: Goal | None  # The table holds only the subjects for whom this held.
    blank: Span | None  # The first row with a blank cell.
    report: TableReport

    def require_missing(self) -> None:
        """Bounds depend on why cells are blank, so the model must say."""
        if self.blank and not self.missing:
            hint = (
                "in data's list, put missing(at_random) if a blank says nothing about its value, "
                "or missing(unknown) if it may hide anything"
            )
            message = f"row {self.blank.line} has a blank cell, which needs missing(at_random) or missing(unknown)"
            raise Error(message, self.blank, hint)


class _Declaration(NamedTuple):
    name: str
    span: Span
    imposed: list[Struct]
    count_column: str | None
    missing: Missing | None
    given: Goal | None


def read_data(program: Program, options: Options) -> list[Dataset]:
    if not program.declarations["data"]:
        return []
    columns = Columns(program)
    datasets, headers = [], []
    for index, goal in enumerate(program.declarations["data"]):
        if _table_of(goal) in map(_table_of, program.declarations["data"][:index]):
            raise Error("this table is declared twice, so its subjects would count double", goal.span)
        declaration = _declaration(goal, columns)
        with stage(f"table {declaration.name}") as remark:
            sheet = read_sheet(
                declaration.name, goal.span, options, lambda text: layout_by_names(text, columns.has, columns.listed())
            )
            datasets.append(_dataset(declaration, sheet, columns))
            remark(datasets[-1].report.summary())
        headers.append(sheet.header.span)
    columns.check_mechanisms({variable for dataset in datasets for variable in dataset.literals}, headers[0])
    return datasets


def _table_of(goal: Goal) -> tuple[Path, Term]:
    return goal.span.source.folder, goal.term


def _declaration(goal: Goal, columns: Columns) -> _Declaration:
    term, span = goal
    assert type(term) is Struct
    items = list_items(term.args[1]) if len(term.args) > 1 else ()
    if items is None:
        raise Error(f"{key(term.args[1])} should be a list", span, f"write {_EXAMPLE}")
    stated: dict[str, Term] = {}
    variables = []
    for item in items:
        if not any(matches(item, word, 1) for word in ("count", "missing", "given")) or columns.is_atom(item):
            variables.append(item)
            continue
        assert type(item) is Struct
        if item.name in stated:
            raise Error(f"{item.name} is given twice", span.at(item.name))
        stated[item.name] = item.args[0]
    imposed = variables_in(make_list(variables), span, _EXAMPLE)
    for variable in imposed:
        columns.require(variable, span)
    if "missing" in stated and stated["missing"] not in _KINDS_OF_MISSING:
        raise Error("write missing(at_random) or missing(unknown)", span.at("missing"))
    return _Declaration(
        files.file_name(term.args[0], span),
        span,
        imposed,
        count_column=_column_name(stated["count"]) if "count" in stated else None,
        missing=_KINDS_OF_MISSING[stated["missing"]] if "missing" in stated else None,
        given=Goal(stated["given"], span) if "given" in stated else None,
    )


def _column_name(term: Term) -> str:
    """Nobody quotes the name in `count(Freq)`."""
    if type(term) is Var or (type(term) is Struct and not term.args):
        return term.name
    return term.text if type(term) is String else key(term)


def _dataset(declaration: _Declaration, sheet: Sheet, columns: Columns) -> Dataset:
    name, span, imposed, count, missing, given = declaration
    count_at = None if count is None or count == counts.NO_COLUMN else counts.named_column(sheet, count)
    if count and count_at is not None and columns.has(count) and set(sheet.cells(count_at)) <= {"0", "1"}:
        hint = "count names the column that says how many subjects a row has; if each row is one, write count(none)"
        raise Error(f"{count} is a variable of the model, and holds no counts", span.at(count), hint)
    positions = columns.positions(sheet.header, count_at)
    unread = {at: cell for at, cell in enumerate(sheet.header.cells) if at != count_at and at not in positions.values()}
    columns.check_unread(list(filterfalse(counts.is_usual_name, unread.values())), positions, sheet.header.span)
    observed = _outcomes(positions, imposed, sheet)
    sheet.require_cells(max(positions.values()) + 1)
    if count is None:
        count_at = counts.evident_column(sheet, positions.values())
    if missing == "unknown" and count_at is None and (empty := sheet.empty_row()):
        hint = "write NA in its cells if it is one, and remove it if not"
        raise Error(f"row {empty.line} is empty, and may be a subject of whom nothing is known", empty, hint)

    literals = {variable: columns.literals(variable, sheet.header.span) for variable in (*imposed, *observed)}
    readers = [_Column(variable, positions[variable], values, sheet) for variable, values in literals.items()]
    tally = _tally(sheet, readers[: len(imposed)], readers[len(imposed) :], count_at)
    amounts = [amount for cells in tally.arms.values() for amount in cells.values()]
    count_column = None if count_at is None else sheet.header.cells[count_at]
    has_counts = counts.are_subjects(amounts, count_column)
    report = TableReport(
        name,
        rows=len(sheet.rows),
        columns=[key(variable) for variable in positions],
        skipped=[cell for at, cell in unread.items() if cell and at != count_at],
        count_column=count_column,
        subjects=sum(amount.numerator for amount in amounts) if has_counts else None,
        imposed=[key(variable) for variable in imposed],
        rows_with_blanks=tally.rows_with_blanks,
        missing=missing,
        given=key(given.term) if given else None,
    )
    return Dataset(name, span, imposed, observed, tally.arms, literals, has_counts, missing, given, tally.blank, report)


def _outcomes(positions: dict[Struct, int], imposed: list[Struct], sheet: Sheet) -> list[Struct]:
    for variable in imposed:
        if variable not in positions:
            raise Error(f"the column for {key(variable)} is missing", sheet.header.span)
    if not (observed := [variable for variable in positions if variable not in imposed]):
        raise Error("this table has no column for an outcome", sheet.header.span)
    return observed


class _Tally(NamedTuple):
    arms: dict[Setting, dict[Observation, Fraction]]
    blank: Span | None
    rows_with_blanks: int


def _tally(sheet: Sheet, imposed: list[_Column], observed: list[_Column], count_at: int | None) -> _Tally:
    arms: dict[Setting, dict[Observation, Fraction]] = defaultdict(dict)
    first_blank, rows_with_blanks = None, 0
    for row, repeats, amount in _distinct_rows(sheet, [column.position for column in (*imposed, *observed)], count_at):
        cells = arms[tuple([column.imposed_in(row) for column in imposed])]
        cell = tuple([column.value_in(row) for column in observed])
        cells[cell] = cells[cell] + amount if cell in cells else amount
        if amount and None in cell:
            first_blank = first_blank or row
            rows_with_blanks += repeats
    if not (filled := {arm: cells for arm, cells in arms.items() if any(cells.values())}):
        raise Error("this table has no subjects", sheet.header.span)
    return _Tally(filled, sheet.place(first_blank) if first_blank else None, rows_with_blanks)


class _Alike(NamedTuple):
    """The rows that are spelt alike in the columns that are read."""

    example: tuple[str, ...]
    repeats: int
    amount: Fraction


def _distinct_rows(sheet: Sheet, positions: list[int], count_at: int | None) -> Iterator[_Alike]:
    """A large table has far fewer distinct rows, and only those are worth reading cell by cell."""
    amounts = {} if count_at is None else counts.read_counts(sheet, count_at)
    spellings = list(map(itemgetter(*positions) if count_at is None else itemgetter(*positions, count_at), sheet.rows))
    examples = dict(zip(reversed(spellings), reversed(sheet.rows), strict=True))
    for spelling, repeats in Counter(spellings).items():
        row = examples[spelling]
        yield _Alike(row, repeats, Fraction(repeats) if count_at is None else repeats * amounts[row[count_at]])


class _Column:
    def __init__(self, variable: Struct, position: int, literals: dict[Term, Term], sheet: Sheet) -> None:
        self.position = position
        self._name, self._sheet = key(variable), sheet
        self._is_boolean = literals.keys() == {TRUE, FALSE}
        self._meanings = _BOOLEANS if self._is_boolean else {value: value for value in literals}
        self._spellings = Spellings(self._meanings)
        self._values = sheet.meanings(position, self._read)

    def value_in(self, row: tuple[str, ...]) -> Term | None:
        return self._values[row[self.position]]

    def imposed_in(self, row: tuple[str, ...]) -> Term:
        if (value := self.value_in(row)) is None:
            message = f"this row has no value for {self._name}, which the experiment set"
            raise Error(message, self._sheet.place(row), "fill it in, or remove the row")
        return value

    def _read(self, cell: str) -> Term | None:
        if cell and (found := self._spellings.find(cell)) is not None:
            return self._meanings[found]
        if cell.casefold() in BLANKS:
            return None
        allowed = "1/0, true/false or yes/no" if self._is_boolean else ", ".join(map(key, self._meanings))
        raise Error(f"{cell} is not a value of {self._name}", None, f"its values are {allowed}")
