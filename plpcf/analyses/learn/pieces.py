"""Cutting the circuit of an arm into small pieces, at its columns.

Each column gets an indicator: a choice whose weights are 1 for the values that a row allows, and 0 for the others
(Darwiche 2003). Constraints tie the indicators to the columns' gates, so one circuit weighs all the rows as an array.
Whatever reads a column reads its indicator instead. A column that is never blank then cuts the circuit into independent
pieces, and pieces of one shape, as in a relational model, share their compilation.
"""

from __future__ import annotations

import contextlib
import math
from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Sequence
from fractions import Fraction

import numpy as np

from plpcf import engines
from plpcf.analyses.learn.weights import WeightTable
from plpcf.base.arrays import Indices
from plpcf.base.graphs import components
from plpcf.base.options import Options
from plpcf.circuit.gates import ALWAYS, LEAF, NEVER, Circuit, Gate, Origin
from plpcf.circuit.simplify import Problem
from plpcf.fitting.arms import BLANK
from plpcf.measures.races import annotations_of
from plpcf.transform.annotations import parameters_in

_EFFORT_PER_GATE = 200
_WORTH_COMPARING = 50_000  # Numbers that are worked out for all the rows.


class Cut:
    """A copy of a circuit in which each column's gates are tied to stand-ins, which everything else reads."""

    def __init__(self, source: Circuit, gates: list[list[Gate]], codes: Indices) -> None:
        """A column's code is the position of its gate that holds, or their number if none does."""
        self.circuit = Circuit()
        self.codes = codes
        self.sizes = np.array([len(own) + 1 for own in gates], np.intp)
        self.columns: dict[int, int] = {}  # For each choice that is an indicator.
        self._has_blanks = (codes == BLANK).any(axis=0)
        stand_ins = [self._stand_ins(column) for column in range(len(gates))]
        self._definitions = self._define(source, gates, stand_ins)
        pairs = zip(self._definitions, stand_ins, strict=True)
        ties = (self.circuit.all(map(self.circuit.equal, *pair)) for pair in pairs)
        self._constraints = [gate for gate in ties if gate != ALWAYS]

    def starts(self, choice: int, table: WeightTable, codes: Indices) -> Indices | int:
        """Where the choice's weights are in the table, for each of some rows."""
        weights, origin = self.circuit.choices[choice], self.circuit.origins[choice]
        if choice in self.columns:
            return table.indicators(len(weights))[codes[:, self.columns[choice]]]
        assert origin
        return table.place(annotations_of(origin), origin.clause.span, weights)

    def require_one_value(self, options: Options, effort: float) -> None:
        """An indicator has one value. A blank must also allow for several, and then it cannot share this circuit.

        It is enough that no variable has several values while the columns that it reads have one each.
        """
        for gates, has_blanks in zip(self._definitions, self._has_blanks, strict=True):
            if has_blanks and len(gates) > 1:
                (several,) = self.circuit.at_least_each([(gate, 1) for gate in gates], [2])
                if engines.weigh(Problem(self.circuit, [several], []), options, effort=effort, often=True)[0]:
                    raise engines.TooLarge("a variable can have several values")

    def pieces(self) -> list[Piece]:
        """They share no choice, other than the indicators of columns that are never blank."""
        fixed = {choice for choice, column in self.columns.items() if not self._has_blanks[column]}
        return [Piece(self.circuit, each) for each in self._independent(self._constraints, fixed)]

    def tables(self, piece: Piece) -> list[Piece]:
        """What a piece falls into once its blanks are filled in. As a rule there is one for each column."""
        return [Piece(self.circuit, each) for each in self._independent(piece.constraints, self.columns.keys())]

    def _independent(self, constraints: list[Gate], fixed: Container[int]) -> Iterator[list[Gate]]:
        """Sets of constraints that share no choice but the fixed ones."""
        nodes = self.circuit.nodes
        # A graph of the other choices and of the nodes that depend on them.
        neighbours: dict[Hashable, list[Hashable]] = defaultdict(list)
        for component in self.circuit.components(constraints):
            kind, inputs = nodes[component[0]]
            below: list[Hashable]
            if kind == LEAF:
                below = [] if inputs[0] in fixed else [("choice", inputs[0])]
            else:
                below = [abs(gate) for node in component for gate in nodes[node].inputs if abs(gate) in neighbours]
            for other in [*below, *component[1:]] if below else ():
                neighbours[other].append(component[0])
                neighbours[component[0]].append(other)
        signed = defaultdict(list)
        for gate in constraints:
            signed[abs(gate)].append(gate)
        roots: list[Hashable] = [*signed]
        for part in components(roots, lambda vertex: neighbours.get(vertex, ())):
            yield sorted((gate for vertex in part if type(vertex) is int for gate in signed.get(vertex, ())), key=abs)

    def _stand_ins(self, column: int) -> list[Gate]:
        codes, size = self.codes[:, column], int(self.sizes[column])
        if (codes == codes[0]).all():
            return [ALWAYS if value == codes[0] else NEVER for value in range(size - 1)]
        choice = self.circuit.choice((Fraction(1, size),) * size)
        self.columns[choice] = column
        return [self.circuit.leaf(choice, value) for value in range(size - 1)]

    def _define(self, source: Circuit, gates: list[list[Gate]], stand_ins: list[list[Gate]]) -> list[list[Gate]]:
        """Each column's gates, in terms of the choices and of the stand-ins of what they read."""
        observers = defaultdict(list)
        for column, own in enumerate(gates):
            for value, gate in enumerate(own):
                observers[abs(gate)].append((column, value, 1 if gate > 0 else -1))
        definitions = [list(own) for own in gates]  # A constant stays as it is.
        now = {ALWAYS: ALWAYS, NEVER: NEVER}
        for component in source.components(observers):
            for node, gate in _copied(source, component, now, self.circuit).items():
                for column, value, sign in observers.get(node, ()):
                    definitions[column][value] = sign * gate
                    gate = sign * stand_ins[column][value]
                now[node], now[-node] = gate, -gate
        return definitions


class Piece:
    """Some constraints in a circuit of their own, which is the same for pieces that differ only in their weights."""

    def __init__(self, source: Circuit, constraints: list[Gate]) -> None:
        circuit, now = Circuit(), {ALWAYS: ALWAYS, NEVER: NEVER}
        self.constraints = constraints
        self.choices: list[int] = []  # The number that each has in the source.
        self._free = set[int]()
        for component in source.components(constraints):
            kind, inputs = source.nodes[component[0]]
            for node, gate in _copied(source, component, now, circuit).items():
                now[node], now[-node] = gate, -gate
            if kind == LEAF and len(self.choices) < len(circuit.choices):
                if _may_vary(source.origins[inputs[0]]):
                    self._free.add(len(self.choices))
                self.choices.append(inputs[0])
        self._problem = Problem(circuit, [now[gate] for gate in constraints], [])
        possible = tuple(
            tuple(choice in self._free or bool(weight) for weight in weights)
            for choice, weights in enumerate(circuit.choices)
        )
        self.shape = (*circuit.nodes,), (*circuit.thresholds.items(),), possible, (*self._problem.evidence,)

    def compile(self, options: Options, effort: float, rows: int) -> engines.Compiled:
        """A diagram is the quickest to make. For many rows, it is worth seeing whether elimination is smaller."""
        if math.isinf(effort):
            return engines.compile(self._problem, options, self._free)
        effort += _EFFORT_PER_GATE * len(self._problem.circuit.nodes)
        found = []
        for engine in ("auto", "elimination") if options.engine == "auto" else (options.engine,):
            with contextlib.suppress(engines.TooLarge):
                found.append(engines.compile(self._problem, options._replace(engine=engine), self._free, effort))
            if found and rows * found[0].size < _WORTH_COMPARING:
                break
        if not found:
            raise engines.TooLarge("no circuit of a modest size serves all these rows")
        return min(found, key=lambda each: each.size)


def _copied(source: Circuit, component: Sequence[int], now: dict[Gate, Gate], into: Circuit) -> dict[int, Gate]:
    kind, inputs = source.nodes[component[0]]
    if kind != LEAF:
        return into.copy(source, component, now)
    choice, value = inputs
    return {component[0]: into.leaf(into.choice(source.choices[choice], choice, source.origins[choice]), value)}


def _may_vary(origin: Origin | None) -> bool:
    return origin is None or bool(parameters_in(*origin.clause.weights))
