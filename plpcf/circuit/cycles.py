"""Atoms that are used before they are defined, because they are on a cycle."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from plpcf.base.errors import Error, Span
from plpcf.base.graphs import components
from plpcf.circuit.equations import Equation
from plpcf.circuit.gates import ALL, ANY, PENDING, Circuit, Gate, Kind, Node
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Struct


class _Step(NamedTuple):
    """An atom on a cycle, after the negations that lead to it."""

    negations: str
    atom: Struct
    span: Span


class Cycles:
    """A grounder takes `circuit.pending()` for such an atom, and later calls `define` and then `settle`."""

    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self._settled: dict[int, Gate] = {}
        self._atoms: dict[int, tuple[Struct, Span]] = {}

    def define(self, pending: Gate, definition: Gate, atom: tuple[Struct, Span] | None = None) -> None:
        """`atom` is what an error may call the node."""
        self._circuit.nodes[pending] = Node(PENDING, (definition,))
        if atom:
            self._atoms[pending] = atom

    def negate(self, gate: Gate) -> Gate:
        """On a cycle two negations do not cancel, so each gets a node."""
        if abs(gate) not in self._circuit.unsettled:
            return -gate
        self.define(node := self._circuit.pending(), -gate)
        return node

    def settle(self, gate: Gate) -> Gate:
        """An equivalent gate with no pending node under it. All of those must have been defined."""
        if abs(gate) in self._circuit.unsettled and abs(gate) not in self._settled:
            for component in components([abs(gate)], self._open_inputs):
                kind, inputs = self._circuit.nodes[component[0]]
                if len(component) == 1 and component[0] not in map(abs, inputs):
                    self._settled[component[0]] = self._combined(kind, inputs)
                else:
                    unknowns = set(component)
                    equations = {node: self._equation(node, unknowns) for node in sorted(component)}
                    self._settled.update(self._circuit.fixed_point(equations, is_connected=True))
        return self._value(gate)

    def _open_inputs(self, node: int) -> list[int]:
        unsettled, settled = self._circuit.unsettled, self._settled
        return [used for used in map(abs, self._circuit.nodes[node][1]) if used in unsettled and used not in settled]

    def _combined(self, kind: Kind, gates: Sequence[Gate]) -> Gate:
        """A pending node is the ANY of its one input."""
        if len(gates) == 1:
            return self._value(gates[0])
        return self._circuit.combine(ALL if kind is ALL else ANY, map(self._value, gates))

    def _value(self, gate: Gate) -> Gate:
        value = self._settled.get(abs(gate), abs(gate))
        return value if gate > 0 else -value

    def _equation(self, node: int, unknowns: set[int]) -> Equation:
        kind, inputs = self._circuit.nodes[node]
        inside, outside = [], []
        for gate in inputs:
            if gate in unknowns:
                inside.append(gate)
            elif -gate in unknowns:
                raise self._negative_cycle(node, -gate, unknowns)
            else:
                outside.append(gate)
        return Equation(ALL if kind is ALL else ANY, inside, self._combined(kind, outside))

    def _negative_cycle(self, negating: int, negated: int, unknowns: set[int]) -> Error:
        steps, negations = [], ""
        for gate in self._route(negated, negating, unknowns):
            if gate < 0:
                negations += "\\+"
            if abs(gate) in self._atoms:
                steps.append(_Step(negations, *self._atoms[abs(gate)]))
                negations = ""
        last = steps[-1]
        names = [step.negations + key(step.atom) for step in steps]
        names[0] = negations + names[0]
        cycle = " needs ".join([key(last.atom), *names])
        return Error(f"{key(last.atom)} depends on itself through a negation: a negative cycle", last.span, cycle)

    def _route(self, negated: int, negating: int, unknowns: set[int]) -> list[Gate]:
        """The gates on a shortest way from a negated node back to the node that negates it."""
        routes, queue = {negated: [-negated]}, deque([negated])
        while negating not in routes:
            node = queue.popleft()
            for gate in self._circuit.nodes[node].inputs:
                if abs(gate) in unknowns and abs(gate) not in routes:
                    routes[abs(gate)] = [*routes[node], gate]
                    queue.append(abs(gate))
        return routes[negating]
