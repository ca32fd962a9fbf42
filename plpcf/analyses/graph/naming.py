"""Which node an atom belongs to, and the words on that node."""

from __future__ import annotations

import re

from plpcf.analyses.graph.dependencies import opened
from plpcf.syntax.printer import key, show
from plpcf.syntax.terms import FALSE, TRUE, Struct, Term, is_ground, negation
from plpcf.syntax.unify import overlap
from plpcf.transform import Intervention, Program


class Naming:
    def __init__(self, program: Program, by_atom: bool) -> None:
        self._values, self._by_atom = program.values, by_atom

    def place(self, atom: Struct) -> Struct:
        """The values of a declared variable are one node."""
        return opened(atom, len(atom.args) - 1) if self.is_declared(atom) else atom

    def is_declared(self, atom: Struct) -> bool:
        return bool(atom.args) and Struct(atom.name, atom.args[:-1]) in self._values

    def has_arguments(self, place: Struct) -> bool:
        return bool(self._shown(place).args)

    def name(self, place: Struct) -> str:
        return self._spelt(self._shown(place))

    def label(self, place: Struct) -> str:
        """The name, without the quotes that Prolog needs around a word such as 'Age'."""
        if not re.fullmatch(r"\w[\w-]*", place.name):
            return self.name(place)
        return place.name + self._spelt(self._shown(place)._replace(name="x"))[1:]

    def fact(self, place: Struct, atom: Struct, goal: Term) -> str:
        """That an atom holds when a goal does, in words that need not repeat the node's name."""
        if is_ground(place):
            return show(goal)
        subject = atom.args[-1] if self.is_declared(place) else atom.within(0)
        if goal in (TRUE, FALSE):
            return key(subject if goal == TRUE else negation(subject))
        return f"{key(subject)} if {show(goal)}"

    def interventions(self, place: Struct, deciding: list[Intervention]) -> list[str]:
        if is_ground(place):
            return [show(deciding[0].goal_for(place.within(0)))]
        # That a variable with one value has no other goes without saying.
        values = [each.target for each in deciding if each.sets_value]
        stated = [
            each for each in deciding if each.goal != FALSE or not any(overlap(value, each.target) for value in values)
        ]
        return [self.fact(place, each.target, each.goal) for each in stated]

    def _shown(self, place: Struct) -> Struct:
        return place._replace(args=place.args[:-1]) if self.is_declared(place) else place

    def _spelt(self, atom: Struct) -> str:
        return key(atom) if self._by_atom or not atom.args else f"{key(atom._replace(args=()))}/{len(atom.args)}"
