"""From a twin program to a circuit: by our own grounder where it can, and otherwise by ProbLog's search."""

from __future__ import annotations

from typing import Protocol

from plpcf.circuit.gates import Circuit, Gate
from plpcf.syntax.terms import Goal, Struct, Term
from plpcf.transform import Twin

Instances = list[tuple[Term, Gate]]


class Grounder(Protocol):
    """Grounds twins of one structural model into one circuit, and keeps its work on the actual world."""

    circuit: Circuit

    def enter(self, twin: Twin) -> None:
        """Forget the last twin's worlds, and take those of this one."""

    def solve(self, goal: Goal, template: Term) -> Instances:
        """The instances of `template` for which the goal may hold, each with the gate that says when it does."""

    def network(self, goal: Goal) -> dict[Struct, list[Struct]]:
        """The ground atoms that a goal depends on, each with the atoms that its clauses call."""
