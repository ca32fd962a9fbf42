"""Reading questions: the rows of a table, or mappings with its columns."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from plpcf.analyses.batch.notes import Notes
from plpcf.base.errors import Error, Source, Span
from plpcf.base.options import Options
from plpcf.files.frames import is_missing
from plpcf.files.tables import Record, layout_by_names
from plpcf.questions.arguments import Literals, several, values_by_name
from plpcf.syntax import files
from plpcf.syntax.parser import split_at_semicolons

COLUMNS = ("query", "evidence", "do")
_SYNONYMS = {
    **dict.fromkeys(("query", "queries", "question", "goal"), "query"),
    **dict.fromkeys(("evidence", "observation", "observed", "given"), "evidence"),
    **dict.fromkeys(("do", "intervention", "intervene"), "do"),
}


class Asked(NamedTuple):
    goals: list[str]
    evidence: Literals
    do: Literals
    notes: Notes


class QuestionRow(NamedTuple):
    cells: dict[str, object]
    asked: Asked | Error


class QuestionTable:
    """A CSV file of questions. Its rows are read as they are needed."""

    def __init__(self, path: str | PathLike[str], options: Options) -> None:
        self._source = files.read(Path(path), options)
        header, records = self._read()
        last = max(position for position, name in enumerate(header.cells, 1) if name)
        names = [name or f"column {position}" for position, name in enumerate(header.cells[:last], 1)]
        self.columns = _checked_columns(names, header.span)
        self._count = sum(1 for _ in records)  # So a broken quote shows before any work is done.

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[QuestionRow]:
        width = len(self.columns)
        for cells, span in self.records():
            named: dict[str, object] = dict(zip(self.columns, cells + [""] * width, strict=False))
            if any(cells[width:]):
                hint = 'put a cell that holds a separator in quotes, as in "path(a,b)"'
                yield QuestionRow(named, Error("this row has more cells than the header", span, hint))
            else:
                yield QuestionRow(named, _question(named))

    def records(self) -> Iterator[Record]:
        return self._read()[1]

    def _read(self) -> tuple[Record, Iterator[Record]]:
        layout = layout_by_names(self._source, lambda name: _spelled(name) in COLUMNS, ", ".join(COLUMNS))
        return layout.header, layout.records()


def rows_of(questions: str | PathLike[str] | Iterable[Mapping[str, object]], options: Options) -> Iterable[QuestionRow]:
    return QuestionTable(questions, options) if isinstance(questions, str | PathLike) else map(_row, questions)


def _row(question: Mapping[str, object]) -> QuestionRow:
    if not isinstance(question, Mapping):
        hint = 'give a list such as [{"query": "dead"}]; for a DataFrame, give frame.to_dict("records")'
        raise Error("each question must be a mapping", Source("<questions>", repr(question)).whole(), hint)
    try:
        cells = dict(zip(_checked_keys(tuple(question)), question.values(), strict=True))
        return QuestionRow(cells, _question(cells))
    except Error as error:
        return QuestionRow(dict(question), error)


def _question(cells: dict[str, object]) -> Asked:
    goals, evidence, do = (_literals(cells.get(column)) for column in COLUMNS)
    others = {str(name): _text(cell) for name, cell in cells.items() if name not in COLUMNS and not is_missing(cell)}
    asked, stated = (str(goals), f"{evidence} {do}") if others else ("", "")
    notes = Notes(others, asked, stated, "evidence" in cells and "do" in cells)
    return Asked([str(goal) for goal in goals], evidence, do, notes)


def _text(cell: object) -> str:
    """Literals that Python gave as a list or a mapping, as a table would hold them."""
    if isinstance(cell, Mapping):
        return "; ".join(f"{name} = {str(value).lower()}" for name, value in cell.items())
    return "; ".join(map(str, cell)) if isinstance(cell, list | tuple | set) else str(cell)


def _literals(cell: object) -> list[str | None] | list[str] | dict[object, object]:
    if isinstance(cell, str):
        return split_at_semicolons(cell)
    if is_missing(cell):
        return []
    return values_by_name(cell) or [None if is_missing(item) else str(item) for item in several(cell)]


def _spelled(name: str) -> str:
    folded = str(name).strip().casefold()
    return folded if folded in COLUMNS else name


@functools.lru_cache(maxsize=16)
def _checked_keys(keys: tuple[str, ...]) -> list[str]:
    return _checked_columns(keys, Source("<question>", ", ".join(map(str, keys))).whole())


def _checked_columns(names: Iterable[str], span: Span) -> list[str]:
    """A column that is misnamed would be carried through unread, and every answer would be to another question."""
    columns = [_spelled(name) for name in names]
    seen = set()
    for column in columns:
        name = str(column)
        if column in seen:
            raise Error(f"there are two columns named {name}", span.at(name), "merge them, or rename one")
        seen.add(column)
        if numbered := re.fullmatch(rf"({'|'.join(COLUMNS)})[\W_]*\d+", name.casefold()):
            hint = f"put all the literals in one column {numbered[1]}, with ; between them"
            raise Error(f"the column {name} would not be read", span.at(name), hint)
        if column not in COLUMNS and (meant := _meant(name)) and meant not in columns:
            hint = f"name it {meant}; or, to only carry it through, add an empty column {meant}"
            raise Error(f"the column {name} would not be read", span.at(name), hint)
    return columns


def _meant(name: str) -> str | None:
    import difflib

    words = re.findall(r"[^\W_]+", name.casefold())
    near = (found for word in words for found in difflib.get_close_matches(word, _SYNONYMS, n=1, cutoff=0.8))
    return None if words[-1:] == ["id"] else next((_SYNONYMS[found] for found in near), None)
