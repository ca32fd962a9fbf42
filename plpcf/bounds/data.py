"""Reading the tables that `data` names."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from fractions import Fraction
from typing import NamedTuple

from plpcf.base.errors import Error, Span, did_you_mean
from plpcf.base.options import Options
from plpcf.files.tables import Record, Table, read_table
from plpcf.syntax import files
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, TRUE, Struct, Term, is_ground, subterms
from plpcf.transform import Program
from plpcf.transform.mechanisms import variables_in
from plpcf.transform.program import atom_of

Setting = tuple[Term, ...]  # A value for each of some variables.

_COUNT = "count"
_OTHER_COUNTS = ("counts", "n", "freq", "frequency")  # As R and pandas name the column.
_BOOLEANS: dict[Term, Term] = {
    Struct(word): truth
    for words, truth in (("1 true t yes y", TRUE), ("0 false f no n", FALSE))
    for word in words.split()
}


class Frequencies(NamedTuple):
    name: str
    span: Span
    imposed: list[Struct]
    observed: list[Struct]
    arms: dict[Setting, dict[Setting, Fraction]]  # The count of each cell, in each arm that has subjects.


def read_data(program: Program, mechanisms: Collection[Struct], options: Options) -> list[Frequencies]:
    if not program.declarations["data"]:
        return []
    declared = list(dict.fromkeys([*mechanisms, *program.values]))
    names = _Spellings([*declared, *_ground_atoms(program)])
    sheets = []
    for term, span in program.declarations["data"]:
        assert type(term) is Struct
        name = files.file_name(term.args[0], span)
        imposed = variables_in(term.args[1], span, ":- data('trial.csv', [x]).") if len(term.args) > 1 else []
        if strangers := [key(variable) for variable in imposed if not names.has(key(variable))]:
            hint = did_you_mean(strangers[0], {key(variable): key(variable) for variable in declared})
            raise Error(f"{strangers[0]} is not a variable of the model", span.at(strangers[0]), hint)
        source = files.read(span.source.folder / name, options, span)
        table = read_table(source, names.has, ", ".join(map(key, declared)))
        sheets.append((name, span, imposed, table, _columns(table.header, names)))
    covered = _assumed(program).union(*(columns for *_, columns in sheets))
    found = []
    for name, span, imposed, table, columns in sheets:
        _require_columns(table.header, columns, imposed, mechanisms, covered)
        observed = [variable for variable in columns if variable not in imposed]
        found.append(Frequencies(name, span, imposed, observed, _arms(table, columns, imposed, observed, program)))
    return found


def _ground_atoms(program: Program) -> list[Struct]:
    mentioned = [atom_of(head) for clause in program.clauses for head in clause.heads]
    mentioned += [atom for calls in program.calls for atom in calls if not atom.world]
    return [atom for atom in dict.fromkeys(mentioned) if is_ground(atom) and atom.signature in program.definitions]


def _assumed(program: Program) -> set[Term]:
    """The variables that assumptions mention, among other terms."""
    parts = [part for goal in program.declarations["assume"] for part in subterms(goal.term) if type(part) is Struct]
    return {Struct(part.name, args) for part in parts for args in (part.args, part.args[:-1])}


def _require_columns(
    header: Record,
    columns: dict[Struct, int],
    imposed: list[Struct],
    mechanisms: Collection[Struct],
    covered: set[Term],
) -> None:
    """A table may leave out a mechanism that something else speaks of, unless a column looks like its misspelling."""
    extras = {
        cell.casefold(): f"the column {cell}" for at, cell in enumerate(header.cells) if at not in columns.values()
    }
    extras.pop(_COUNT, None)
    for variable in (each for each in (*imposed, *mechanisms) if each not in columns):
        near = did_you_mean(key(variable), extras)
        if near or variable in imposed or variable not in covered:
            unseen = f"if {key(variable)} was never observed, say what is known of it with assume, if only a prob >= 0"
            hint = near or unseen * (variable not in imposed)
            raise Error(f"the column for {key(variable)} is missing", header.span, hint)
    if columns.keys() <= set(imposed):
        raise Error("this trial has no column for an outcome", header.span)


class _Spellings:
    """Terms, found by their text in any letter case, with or without quotes."""

    def __init__(self, terms: Iterable[Term]) -> None:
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


def _arms(
    table: Table, columns: dict[Struct, int], imposed: list[Struct], observed: list[Struct], program: Program
) -> dict[Setting, dict[Setting, Fraction]]:
    alike: dict[tuple[str, ...], list[Record]] = defaultdict(list)
    for row in table.rows:
        if any(row.cells[len(table.header.cells) :]):
            hint = "put quotes around a cell that holds a separator"
            raise Error(f"row {row.span.line} has more cells than the header", row.span, hint)
        alike[tuple(_text_at(row, position) for position in columns.values())].append(row)
    count_at = _count_column(table, columns, has_repeats=len(alike) < len(table.rows))
    read = {variable: _reader(variable, position, program) for variable, position in columns.items()}
    arms: dict[Setting, dict[Setting, Fraction]] = defaultdict(lambda: defaultdict(Fraction))
    for rows in alike.values():
        arm, cell = (tuple(read[variable](rows[0]) for variable in variables) for variables in (imposed, observed))
        arms[arm][cell] += len(rows) if count_at is None else sum(_count(row, count_at, table) for row in rows)
    if not (filled := {arm: counts for arm, counts in arms.items() if sum(counts.values())}):
        raise Error("this table has no subjects", table.header.span)
    return filled


def _reader(variable: Struct, position: int, program: Program) -> Callable[[Record], Term]:
    declared = program.values.get(variable)
    meanings = {value: value for value in declared} if declared else _BOOLEANS
    spellings = _Spellings(meanings)

    def read(row: Record) -> Term:
        cell = _cell(row, position, key(variable))
        if (found := spellings.find(cell, row.span)) is None:
            allowed = ", ".join(map(key, declared)) if declared else "1/0, true/false or yes/no"
            message = f"{cell} is not a value of {key(variable)}, in row {row.span.line}"
            raise Error(message, row.span.at(cell), f"its values are {allowed}")
        return meanings[found]

    return read


def _count_column(table: Table, columns: dict[Struct, int], has_repeats: bool) -> int | None:
    """To take a column of counts for an extra, or the reverse, would give wrong numbers. In doubt, ask."""
    others = {at: name for at, name in enumerate(table.header.cells) if at not in columns.values()}
    for position, name in others.items():
        if name.casefold() == _COUNT:
            return position
    suspects = [
        position
        for position, name in others.items()
        if (name.casefold() in _OTHER_COUNTS or not (has_repeats or name.casefold().endswith("id")))
        and _could_be_counts([_text_at(row, position) for row in table.rows])
    ]
    if not suspects:
        return None
    name = others[suspects[0]]
    if len(suspects) == 1 and name.casefold() in _OTHER_COUNTS and not has_repeats:
        return suspects[0]
    message = f"the table has no count column, but {name or 'a column with no name'} looks like one"
    hint = "if it holds the counts, name it count; if not, add a column count of ones"
    raise Error(message, table.header.span.at(name), hint)


def _could_be_counts(cells: list[str]) -> bool:
    is_index = any(cells == [str(first + at) for at in range(len(cells))] for first in (0, 1))
    return not is_index and all(re.fullmatch(r"[\d.,][\d.,\s%eE+-]*", cell) and cell.count("-") < 2 for cell in cells)


def _text_at(row: Record, position: int) -> str:
    return row.cells[position] if position < len(row.cells) else ""


def _cell(row: Record, position: int, name: str) -> str:
    if not (cell := _text_at(row, position)):
        raise Error(f"row {row.span.line} has no value for {name}", row.span, "fill it in, or remove the row")
    return cell


def _count(row: Record, position: int, table: Table) -> Fraction:
    cell = _cell(row, position, _COUNT)
    if re.fullmatch(r"[1-9]\d{0,2}[,.]\d{3}", cell) and (table.delimiter != "," or "," in cell):
        message = f"the count {cell} in row {row.span.line} could be a fraction or thousands"
        raise Error(message, row.span.at(cell), "write counts with no separator between thousands")
    if re.fullmatch(r"[1-9]\d{0,2}([,.'\s])\d{3}(\1\d{3}){0,9}", cell) and not re.fullmatch(r"\d+\.\d+", cell):
        return Fraction(re.sub(r"\D", "", cell))
    if not re.fullmatch(r"([0-9]{1,60}([.,][0-9]{0,60})?|[.,][0-9]{1,60})([eE][-+]?[0-9]{1,2})?", cell):
        raise Error(f"the count {cell} in row {row.span.line} is not a plain number of at least 0", row.span.at(cell))
    return Fraction(cell.replace(",", "."))
