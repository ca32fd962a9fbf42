"""A network as its file states it, before anything has been checked."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from plpcf.base.errors import Error, Span


class Word(NamedTuple):
    """A name or a number, without its quotes."""

    text: str
    span: Span


class Numbers(NamedTuple):
    words: list[Word]
    span: Span


@dataclass
class Table:
    """The chances of one variable, as one list or row by row. In a list, a later parent varies faster."""

    child: Word
    parents: list[Word]
    listed: Numbers | None = None
    is_by_state: bool = False  # The list has all the chances of the first state, then of the second, and so on.
    rows: list[tuple[list[Word], Numbers]] = field(default_factory=list)  # Each after the states of its parents.
    default: Numbers | None = None  # For every row that is not given.


class Draft(NamedTuple):
    variables: list[tuple[Word, list[Word]]]  # Each with its states.
    tables: list[Table]


def unsupported(what: str, span: Span) -> Error:
    return Error(f"{what} cannot be imported", span, "plpcf reads discrete chance variables, each with a table")
