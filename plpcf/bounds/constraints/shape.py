"""Faults in how mechanisms are declared or intervened on, which would otherwise give wrong numbers."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence

from plpcf.base.errors import Error
from plpcf.base.graphs import components
from plpcf.base.options import Options
from plpcf.bounds.unknowns.weighing import SymbolicMeasure
from plpcf.grounding.reasoner import Worlds
from plpcf.questions.pipeline import Session
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Goal, Struct
from plpcf.transform.parameters.mechanisms import Mechanism, atoms_of


def check_shape(session: Session, mechanisms: Mapping[Struct, Mechanism]) -> None:
    _refuse_cycles(mechanisms)
    children = {parent: child for child in mechanisms.values() for parent in child.parents}
    for parent, child in children.items():
        if parent in session.program.values and parent not in mechanisms:
            goals = [Goal(atom, child.span) for atom in atoms_of(parent, session.program)]
            if fault := _fault(session.reasoner.worlds((), goals), goals, session.options):
                hint = "its clauses must give it exactly one of the declared values; write thirds as 1/3"
                raise Error(_message(parent, child, fault), child.span.at(parent.name), hint)


def _refuse_cycles(mechanisms: Mapping[Struct, Mechanism]) -> None:
    def parents(variable: Struct) -> list[Struct]:
        return [parent for parent in mechanisms[variable].parents if parent in mechanisms]

    for part in components(mechanisms, parents):
        if len(part) > 1 or part[0] in parents(part[0]):
            message = f"the mechanism of {key(part[0])} depends on itself"
            raise Error(message, mechanisms[part[0]].span, f"the cycle holds {', '.join(map(key, part))}")


def _fault(worlds: Worlds, values: Sequence[Goal], options: Options) -> str | None:
    """Unless a parent has exactly one value, no row of its child's mechanism applies, or several do."""
    circuit = worlds.circuit
    gates = list(map(worlds.gate, values))
    none, several = -circuit.any(gates), circuit.any(map(circuit.all, itertools.combinations(gates, 2)))
    _, chance_of_none, chance_of_several = SymbolicMeasure(worlds, {}, options).weigh([], [none, several])
    if chance_of_none:
        return "none of its values"
    return "two values at once" if chance_of_several else None


def _message(parent: Struct, child: Mechanism, fault: str) -> str:
    return f"{key(parent)} is a parent of {key(child.variable)}, but can have {fault}"
