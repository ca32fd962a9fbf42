"""Reading the tables that `data` names."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from plpcf.errors import Error, Span, did_you_mean
from plpcf.options import Options
from plpcf.syntax import files
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, TRUE, Struct, Term, is_ground, subterms
from plpcf.tables import Record, Table, read_table
from plpcf.transform import Program
from plpcf.transform.mechanisms import variables_in

Setting = tuple[Term, ...]  # A value for each of some variables.

_COUNT = "count"
_BOOLEANS: dict[str, Term] = {"1": TRUE, "true": TRUE, "yes": TRUE, "0": FALSE, "false": FALSE, "no": FALSE}


class Frequencies(NamedTuple):
    name: str
    span: Span
    imposed: list[Struct]
    observed: list[Struct]
    arms: dict[Setting, dict[Setting, Fraction]]  # The count of each cell, in each arm that has subjects.


def read_data(program: Program, options: Options) -> list[Frequencies]:
    declarations = program.declarations["data"]
    if not declarations:
        return []
    mechanisms = [term.args[0] for term, _ in program.declarations["mechanism"] if type(term) is Struct]
    declared = [variable for variable in dict.fromkeys([*mechanisms, *program.values]) if type(variable) is Struct]
    atoms = [
        atom
        for clause in program.clauses
        for atom in (*clause.heads, *clause.body)
        if type(atom) is Struct and is_ground(atom)
    ]
    names = _Spellings([*declared, *(atom for atom in atoms if atom.signature in program.definitions)])
    tables = []
    for term, span in declarations:
        assert type(term) is Struct
        name = files.file_name(term.args[0], span)
        imposed = variables_in(term.args[1], span, ":- data('trial.csv', [x]).") if len(term.args) > 1 else []
        source = files.read(span.source.folder / name, options, span)
        table = read_table(source, names.has, ", ".join(map(key, declared)))
        tables.append((name, span, imposed, table, _columns(table.header, names)))
    assumed = {part for goal in program.declarations["assume"] for part in subterms(goal.term)}
    assumed |= {Struct(atom.name, atom.args[:-1]) for atom in assumed if type(atom) is Struct and atom.args}
    covered = assumed.union(*(columns for *_, columns in tables))
    found = []
    for name, span, imposed, table, columns in tables:
        observed = [variable for variable in columns if variable not in imposed]
        extra = [
            cell
            for at, cell in enumerate(table.header.cells)
            if at not in columns.values() and cell and cell.casefold() != _COUNT
        ]
        for variable in [*imposed, *mechanisms]:
            near = did_you_mean(key(variable), {cell.casefold(): f"the column {cell}" for cell in extra})
            if variable not in columns and (variable in imposed or variable not in covered or near or not observed):
                hint = near or "every mechanism needs a column in some table; model a hidden cause with confounded"
                raise Error(f"the column for {key(variable)} is missing", table.header.span, hint)
        if not observed:
            raise Error("this trial has no column for an outcome", table.header.span)
        found.append(Frequencies(name, span, imposed, observed, _counts(table, columns, imposed, observed, program)))
    return found


class _Spellings:
    """Terms, found by their text in any letter case, with or without quotes."""

    def __init__(self, terms: list[Struct] | tuple[Term, ...]) -> None:
        self._exact = {self._text(key(term)): term for term in terms}
        self._folded: dict[str, list[Term]] = defaultdict(list)
        for text, term in self._exact.items():
            self._folded[text.casefold()].append(term)

    def has(self, cell: str) -> bool:
        return self._text(cell).casefold() in self._folded

    def find(self, cell: str, span: Span) -> Term | None:
        text = self._text(cell)
        matches = [self._exact[text]] if text in self._exact else self._folded.get(text.casefold(), [])
        if len(matches) > 1:
            raise Error(
                f"{cell} could be {' or '.join(map(key, matches))}", span.at(cell), "match the model's letter case"
            )
        return matches[0] if matches else None

    @staticmethod
    def _text(cell: str) -> str:
        """Spreadsheets write 1 as 1.0 or 1,0."""
        text = re.sub(r"[\s'\"]", "", unicodedata.normalize("NFC", cell))
        return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", text)


def _columns(header: Record, names: _Spellings) -> dict[Struct, int]:
    columns: dict[Struct, int] = {}
    for position, cell in enumerate(header.cells):
        variable = names.find(cell, header.span)
        is_repeated = cell.casefold() == _COUNT and _COUNT in map(str.casefold, header.cells[:position])
        if is_repeated or (type(variable) is Struct and columns.setdefault(variable, position) != position):
            raise Error(f"there are two columns named {cell}", header.span)
    return columns


def _counts(
    table: Table, columns: dict[Struct, int], imposed: list[Struct], observed: list[Struct], program: Program
) -> dict[Setting, dict[Setting, Fraction]]:
    header = [cell.casefold() for cell in table.header.cells]
    count_at = header.index(_COUNT) if _COUNT in header and Struct(_COUNT) not in columns else None
    spellings = {
        variable: _Spellings(program.values.get(variable) or tuple(map(Struct, _BOOLEANS))) for variable in columns
    }

    def value(variable: Struct, row: Record) -> Term:
        cell = _cell(row, columns[variable], key(variable))
        found = spellings[variable].find(cell, row.span)
        if found is None:
            allowed = (
                ", ".join(map(key, program.values[variable]))
                if variable in program.values
                else "1/0, true/false or yes/no"
            )
            message = f"{cell} is not a value of {key(variable)}, in row {row.span.line}"
            raise Error(message, row.span.at(cell), f"its values are {allowed}")
        return found if variable in program.values else _BOOLEANS[key(found).strip("'")]

    arms: dict[Setting, dict[Setting, Fraction]] = defaultdict(lambda: defaultdict(Fraction))
    alike: dict[tuple[str, ...], list[Record]] = defaultdict(list)
    used = [*columns.values(), *[count_at] * (count_at is not None)]
    for row in table.rows:
        if any(row.cells[len(header) :]):
            raise Error(
                f"row {row.span.line} has more cells than the header",
                row.span,
                "put quotes around a cell that holds a separator",
            )
        alike[tuple(row.cells[at] if at is not None and at < len(row.cells) else "" for at in used)].append(row)
    for row, *others in alike.values():
        arm, cell = (tuple(value(variable, row) for variable in variables) for variables in (imposed, observed))
        arms[arm][cell] += (1 + len(others)) * (
            1 if count_at is None else _count(_cell(row, count_at, _COUNT), row, table.delimiter)
        )
    if count_at is None and len(alike) == len(table.rows):
        _refuse_misnamed_counts(table, columns)
    if not (filled := {arm: counts for arm, counts in arms.items() if sum(counts.values())}):
        raise Error("this table has no subjects", table.header.span)
    return filled


def _cell(row: Record, position: int, name: str) -> str:
    if position >= len(row.cells) or not row.cells[position]:
        raise Error(f"row {row.span.line} has no value for {name}", row.span, "fill it in, or remove the row")
    return row.cells[position]


def _count(cell: str, row: Record, delimiter: str) -> Fraction:
    if re.fullmatch(r"[1-9]\d{0,2}[,.]\d{3}" if delimiter != "," else r"[1-9]\d{0,2},\d{3}", cell):
        hint = "write counts with no separator between thousands"
        raise Error(
            f"the count {cell} in row {row.span.line} could be a fraction or thousands", row.span.at(cell), hint
        )
    if not re.fullmatch(r"([0-9]{1,30}([.,][0-9]{0,30})?|[.,][0-9]{1,30})([eE][-+]?[0-9]{1,2})?", cell):
        raise Error(f"the count {cell} in row {row.span.line} is not a plain number of at least 0", row.span.at(cell))
    return Fraction(Decimal(cell.replace(",", ".")))


def _refuse_misnamed_counts(table: Table, columns: dict[Struct, int]) -> None:
    """Where no two rows are alike, another column of numbers is more likely to hold counts than to be an extra."""
    for position, name in enumerate(table.header.cells):
        cells = [row.cells[position] if position < len(row.cells) else "" for row in table.rows]
        is_index = any(cells == [str(first + at) for at in range(len(cells))] for first in (0, 1))
        is_numeric = all(re.fullmatch(r"[\d.,]+", cell) for cell in cells)
        if position not in columns.values() and is_numeric and not is_index and not name.casefold().endswith("id"):
            hint = "if it holds the counts, name it count; if not, add a column count of ones"
            raise Error(
                f"the table has no count column, but {name or 'a column with no name'} looks like one",
                table.header.span.at(name),
                hint,
            )
