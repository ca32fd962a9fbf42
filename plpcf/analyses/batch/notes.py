"""A column that is only carried through must not hold part of the question, which would then go unread."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from plpcf.base.errors import Error, Source
from plpcf.syntax.goals import atoms, is_comparison
from plpcf.syntax.parser import parse_goal
from plpcf.syntax.terms import Struct, Term
from plpcf.transform import Program
from plpcf.transform.values import valued_signature

_LABEL = re.compile(r"(.*[\W_])?(id|name|label|notes?|comments?|title|description|answer|error)", re.IGNORECASE)
_TELLING = re.compile(r"action|condition|treatment|assum|suppos|what.?if|seen", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_WIDEST = 10  # Arities to try, so that most notes need not be parsed.


class Notes(NamedTuple):
    """The cells of a row that are not read."""

    cells: Mapping[str, str]
    asked: str  # The text of its queries.
    stated: str  # That of its evidence and interventions.
    is_complete: bool  # Whether the table has columns for both evidence and do.

    def check(self, program: Program) -> None:
        for column, cell in self.cells.items():
            if _LABEL.fullmatch(column):
                continue
            # Beside both of the columns that are read, a single word is taken for the name of a scenario.
            is_telling = bool(_TELLING.search(column))
            is_suspect = is_telling or not self.is_complete
            read = self.stated if is_telling else f"{self.asked} {self.stated}"
            if (is_suspect or not _WORD.fullmatch(cell)) and _is_unread(cell, read, program):
                raise _unread(column, cell, "move it to the column evidence or do")
            if is_suspect and _WORD.fullmatch(cell) and _is_unread(f"{column} = {cell}", read, program):
                raise _unread(column, cell, f"write {column} = {cell} in the column evidence or do")


def _is_unread(text: str, read: str, program: Program) -> bool:
    """Whether the text is made of the model's literals, and has a word that is not in what was read."""
    words = _WORD.findall(text.partition("=")[0] if text.count("=") == 1 else text)
    is_mentioned = any((word, arity) in program.definitions for word in words for arity in range(_WIDEST))
    if not is_mentioned or set(words) <= set(_WORD.findall(read)):
        return False
    try:
        term = parse_goal(Source("<note>", f"({text})")).term
    except Error:
        return False
    return all(_is_literal(atom, program) for atom in atoms([term], program.definitions))


def _is_literal(atom: Term, program: Program) -> bool:
    if type(atom) is not Struct:
        return False
    if is_comparison(atom) and type(name := atom.args[0]) is Struct:
        return name.signature in program.definitions or valued_signature(name) in program.definitions
    return atom.name == "do" or atom.signature in program.definitions


def _unread(column: str, cell: str, advice: str) -> Error:
    hint = f"{advice}; or, to only carry it through, name the column {column}_label"
    span = Source(f"<{column}>", cell).whole()
    return Error(f"the column {column} speaks of the model, but would not be read", span, hint)
