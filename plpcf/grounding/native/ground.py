"""A ground clause runs at most once, so it is not worth compiling. Its rule reads a list of literals."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from plpcf.circuit.gates import ALL, ALWAYS, NEVER
from plpcf.grounding.native.choices import Choices, HeadChoice
from plpcf.grounding.native.procedures import Request
from plpcf.grounding.native.tabling import Table, Tabler
from plpcf.grounding.native.values import Values


class Literal(NamedTuple):
    request: Request
    is_negated: bool


class GroundClause(NamedTuple):
    outputs: Values
    literals: list[Literal]
    choice: HeadChoice | None  # It must also fall the clause's way.


class Interpreter:
    def __init__(self, tabler: Tabler, choices: Choices) -> None:
        self._tabler, self._choices = tabler, choices

    def run(self, clause: GroundClause, _: Values, table: Table) -> Iterator[Request]:
        """It never waits for an unfinished call, since the goals after that one are the same whatever it gives."""
        outputs, literals, choice = clause
        tabler, gates = self._tabler, []
        for request, is_negated in literals:
            procedure, inputs = request
            gate = procedure.gates.get(inputs)
            if gate is None:
                yield request
                gate = procedure.gates.get(inputs)
            if gate is None:
                gate = tabler.deny(request) if is_negated else tabler.assume(request)
            elif is_negated:
                gate = -gate
            if gate == NEVER:
                return
            gates.append(gate)
        if choice:
            gates.append(self._choices.leaf(choice))
        gate = ALWAYS if not gates else gates[0] if len(gates) == 1 else tabler.combine(ALL, gates)
        if gate != NEVER:
            table.proofs.append((outputs, gate))
