"""A twin with its grounder: what an analysis asks for gates."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol

from plpcf.base.errors import Error
from plpcf.circuit.gates import ALWAYS, NEVER, Circuit, Gate
from plpcf.syntax.goals import CONTROL, free_variables
from plpcf.syntax.printer import key
from plpcf.syntax.terms import NOT, TRUE, Goal, Struct, Term, is_ground, matches, negation
from plpcf.syntax.unify import substitution, subsumes
from plpcf.transform import Twin

Instances = list[tuple[Term, Gate]]


class Grounder(Protocol):
    """Grounds twins of one structural model into one circuit, and keeps its work on the actual world."""

    circuit: Circuit

    @property
    def size(self) -> int:
        """A measure of all that it keeps."""

    def enter(self, twin: Twin) -> None:
        """Take the worlds of this twin, for the goals that follow."""

    def solve(self, goal: Goal, template: Term) -> Instances:
        """As in `Worlds`, for a goal that has been placed."""

    def network(self, goal: Goal) -> dict[Struct, list[Struct]]:
        """As in `Worlds`, for a goal that has been placed."""


class Worlds:
    """It is valid until its reasoner is asked for another."""

    def __init__(self, twin: Twin, grounder: Grounder) -> None:
        self.twin = twin
        self.grounder = grounder
        self.circuit: Circuit = grounder.circuit

    def solve(self, goal: Goal, template: Term) -> Instances:
        """The instances of `template` for which the goal may hold, each with the gate that says when it does."""
        return self.grounder.solve(self._place(goal), template)

    def instances(self, goal: Goal) -> Instances:
        """The instances of a goal, or the goal itself if it has none. A negated atom has those of the atom.

        Only a certain instance may have a variable. It stands for each of its own instances, listed or not.
        """
        if (atom := atom_if_negated(goal.term)) is not goal.term:
            return [(negation(found), -gate) for found, gate in self.instances(Goal(atom, goal.span))]
        if is_ground(goal.term):
            return [(goal.term, self._ground_gate(goal))]
        free = free_variables(goal.term)
        filled = substitution(goal.term, free)
        found, general = [], []
        for values, gate in self.solve(goal, Struct("answer", tuple(free))):
            assert type(values) is Struct
            found.append((term := filled(values.args), gate))
            if not is_ground(values):
                if gate != ALWAYS:
                    message = f"the uncertain answer {key(term)} has an unbound variable"
                    raise Error(message, goal.span, "ask for ground instances")
                general.append(term)
        if general:
            return [(term, ALWAYS if any(subsumes(each, term) for each in general) else gate) for term, gate in found]
        return found or [(goal.term, NEVER)]

    def gates(self, goals: Iterable[Goal]) -> list[Gate]:
        """Those of all their instances."""
        return [gate for goal in goals for _, gate in self.instances(goal)]

    def gate(self, goal: Goal) -> Gate:
        """The gate of a goal that has one instance."""
        if free := free_variables(goal.term):
            raise Error(f"{key(goal.term)} must be ground here, but has the variable {key(free[0])}", goal.span)
        return self._ground_gate(goal)

    def network(self, goal: Goal) -> dict[Struct, list[Struct]]:
        """The ground atoms that a goal depends on, each with its parents. Only changed atoms are primed."""
        return self.grounder.network(self._place(goal))

    def _ground_gate(self, goal: Goal) -> Gate:
        solutions = self.solve(goal, TRUE)
        return solutions[0][1] if solutions else NEVER

    def _place(self, goal: Goal) -> Goal:
        return Goal(self.twin.place(*goal), goal.span)


def is_general(instance: Term) -> bool:
    """Whether one of `Worlds.instances` has a variable, and so stands for many."""
    return bool(free_variables(atom_if_negated(instance)))


def atom_if_negated(goal: Term) -> Term:
    """The atom of a negated atom, and any other goal itself."""
    if matches(goal, NOT, 1) and type(goal.args[0]) is Struct and goal.args[0].name not in CONTROL:
        return goal.args[0]
    return goal
