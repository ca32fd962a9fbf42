"""A network as its file states it, before anything has been checked."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from plpcf.base.errors import Error, Span

_ONLY_TABLES = "plpcf reads discrete chance variables, each with a table"


class Word(NamedTuple):
    """A name or a number, without its quotes."""

    text: str
    span: Span


class WordList(NamedTuple):
    words: list[Word]
    span: Span


class DraftVariable(NamedTuple):
    name: Word
    states: list[Word]


class DraftRow(NamedTuple):
    setting: list[Word]  # The states of the parents.
    numbers: WordList


@dataclass
class DraftTable:
    """The chances of one variable, as one list or row by row. In a list, a later parent varies faster."""

    child: Word
    parents: list[Word]
    listed: WordList | None = None
    is_by_state: bool = False  # The list has all the chances of the first state, then of the second, and so on.
    has_weights: bool = False  # The format divides each row by its sum, whatever that is.
    outcomes: WordList | None = None  # In place of chances, the one state that each setting of the parents gives.
    rows: list[DraftRow] = field(default_factory=list)
    default: WordList | None = None  # For every row that is not given.


class Draft(NamedTuple):
    variables: list[DraftVariable]
    tables: list[DraftTable]


def unsupported(what: str, span: Span, hint: str = _ONLY_TABLES) -> Error:
    return Error(f"{what} cannot be imported", span, hint)


def refuse_agrum(draft: Draft, span: Span) -> None:
    """pyAgrum 3.3 writes XDSL and UAI with the first parent varying fastest. Both formats ask for the last."""
    if any(len(table.parents) > 1 for table in draft.tables):
        message = "aGrUM wrote this file, and may have put the rows of its tables in another order than the format's"
        raise Error(message, span, "save the network as BIF or NET")
