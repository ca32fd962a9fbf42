"""The names that a model writes as data, such as `ann` in `smokes(ann)`, and which of them a slip could stand for."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from plpcf.base.errors import did_you_mean
from plpcf.syntax.goals import is_control
from plpcf.syntax.printer import key
from plpcf.syntax.terms import NIL, String, Struct, Term
from plpcf.transform.program import ANALYSIS_FACTS, Program

Name = Struct | String

_LONG = 5  # In a shorter name, another letter usually makes another name: tom, tim.


class Names:
    def __init__(self, program: Program) -> None:
        self._unread = _written(program)
        self._read: dict[Name, None] = {}

    def __contains__(self, name: Name) -> bool:
        """A large model is read only as far as the name."""
        while name not in self._read:
            if (found := next(self._unread, None)) is None:
                return False
            self._read[found] = None
        return True

    def __iter__(self) -> Iterator[Name]:
        self._read.update(dict.fromkeys(self._unread))
        return iter(self._read)

    def near(self, text: str) -> list[Name]:
        """The names that differ from a text only in letter case, or by one slip of the hand."""
        candidates = (name for part in _shortened(text.casefold()) for name in self._by_shortening.get(part, ()))
        return [name for name in dict.fromkeys(candidates) if is_slip(text, text_of(name))]

    def hint(self, name: Name) -> str:
        if near := self.near(text_of(name)):
            return f"did you mean {key(near[0])}?"
        return did_you_mean(text_of(name).casefold(), {text_of(each).casefold(): key(each) for each in self})

    @cached_property
    def _by_shortening(self) -> dict[str, list[Name]]:
        found = defaultdict(list)
        for name in self:
            for part in _shortened(text_of(name).casefold()):
                found[part].append(name)
        return found


def is_slip(typed: str, meant: str) -> bool:
    """Whether they differ at most in letter case and in one letter, or by a swap. `gene1` is no slip for `gene2`."""
    typed, meant = typed.casefold(), meant.casefold()
    if typed == meant:
        return True
    if len(typed) < 2 or abs(len(typed) - len(meant)) > 1 or without_digits(typed) == without_digits(meant):
        return False
    if len(typed) == len(meant) < _LONG and sorted(typed) != sorted(meant):
        return False
    return not set(_shortened(typed)).isdisjoint(_shortened(meant))


def without_digits(text: str) -> str:
    return re.sub(r"\d", "", text)


def text_of(name: Name) -> str:
    return name.name if isinstance(name, Struct) else name.text


def names_among(terms: Iterable[Term]) -> Iterator[Name]:
    for term in terms:
        if type(term) is Struct and term.args:
            yield from names_among(term.args)
        elif type(term) is String or (type(term) is Struct and term != NIL):
            yield term


def data_in(goals: Iterable[Term]) -> Iterator[Name]:
    """The names in the arguments of some goals."""
    for goal in goals:
        if type(goal) is Struct and goal.args:
            yield from data_in(goal.args) if is_control(goal) else names_among(goal.args)


def _shortened(text: str) -> list[str]:
    """Two texts that are one slip apart have one of these in common."""
    return [text, *(text[:at] + text[at + 1 :] for at in range(len(text)))]


def _written(program: Program) -> Iterator[Name]:
    """What harm and search read is left out unless the model calls it, since a name there may be misspelt."""
    for variable, values in program.values.items():
        yield from names_among((*variable.args, *values))
    asking = ANALYSIS_FACTS.intersection(program.definitions)
    if asking:
        asking = asking.difference(*program.callees.values())
    for clause in program.clauses:
        if not asking or clause.heads[0].signature not in asking:
            yield from data_in(clause.heads)
        yield from data_in(clause.body)
    for clause in program.directives + program.question_rules:
        yield from data_in(clause.body)
