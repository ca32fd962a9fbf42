"""Faults in how mechanisms are declared that would otherwise give wrong numbers, or none for a long time."""

from __future__ import annotations

import itertools
from collections.abc import Mapping

from plpcf.base.errors import Error
from plpcf.base.graphs import components
from plpcf.bounds.unknowns.formulas import weigh
from plpcf.circuit.simplify import Problem
from plpcf.grounding.reasoner import Reasoner
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Goal, Struct
from plpcf.transform.mechanisms import Mechanism, atoms_of, settings, too_many_responses


def check_shape(reasoner: Reasoner, mechanisms: Mapping[Struct, Mechanism]) -> None:
    _refuse_cycles(mechanisms)
    program, limit = reasoner.program, reasoner.options.max_responses
    for mechanism in mechanisms.values():
        # A diagram draws a whole group at once, knowing only the parents that all its members have.
        others = [mechanisms[member].parents for member in mechanism.group]
        own = [parent for parent in mechanism.parents if not all(parent in parents for parents in others)]
        values, rows = len(settings(mechanism.variable, program)), mechanism._replace(parents=own).row_count(program)
        if values**rows > limit:
            rows = mechanism.row_count(program)
            raise too_many_responses([mechanism], f"{values}^{rows} response functions", limit)
    for parent, child in {parent: each for each in mechanisms.values() for parent in each.parents}.items():
        if parent in program.values and parent not in mechanisms:
            _require_one_value(reasoner, parent, child)


def _refuse_cycles(mechanisms: Mapping[Struct, Mechanism]) -> None:
    def parents(variable: Struct) -> list[Struct]:
        return [parent for parent in mechanisms[variable].parents if parent in mechanisms]

    for part in components(mechanisms, parents):
        if len(part) > 1 or part[0] in parents(part[0]):
            message = f"the mechanism of {key(part[0])} depends on itself"
            raise Error(message, mechanisms[part[0]].span, f"the cycle holds {', '.join(map(key, part))}")


def _require_one_value(reasoner: Reasoner, parent: Struct, child: Mechanism) -> None:
    """Otherwise no row of the child's mechanism would apply, or several would."""
    goals = [Goal(atom, child.span) for atom in atoms_of(parent, reasoner.program)]
    worlds = reasoner.worlds((), goals)
    circuit, gates = worlds.circuit, list(map(worlds.gate, goals))
    faults = [-circuit.any(gates), circuit.any(map(circuit.all, itertools.combinations(gates, 2)))]
    _, *chances = weigh(Problem(circuit, [], faults), reasoner.options)
    for chance, fault in zip(chances, ("none of its values", "two values at once"), strict=True):
        if chance:
            message = f"{key(parent)} is a parent of {key(child.variable)}, but can have {fault}"
            hint = "its clauses must give it exactly one of the declared values; write thirds as 1/3"
            raise Error(message, child.span.at(parent.name), hint)
