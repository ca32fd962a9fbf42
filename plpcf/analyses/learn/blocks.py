"""The probability of every row, from a few circuits that are compiled once.

Each column gets an indicator: a choice whose weights are 1 for the values that a row allows, and 0 for the others
(Darwiche 2003). Constraints tie the indicators to the columns' gates, so one circuit weighs all the rows as an array.
Whatever reads a column reads its indicator instead. A column that is never blank then cuts the circuit into independent
pieces, and pieces of one shape, as in a relational model, share their compilation.
"""

from __future__ import annotations

import contextlib
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plpcf import engines
from plpcf.analyses.learn.arms import Arm, Cells
from plpcf.base import progress
from plpcf.base.errors import Span
from plpcf.base.graphs import components
from plpcf.base.options import Options
from plpcf.circuit.gates import ALWAYS, LEAF, NEVER, Circuit, Gate, Origin
from plpcf.circuit.simplify import Problem
from plpcf.questions.pipeline import Session
from plpcf.questions.races import annotations_of
from plpcf.questions.resolver import Setting
from plpcf.questions.reweighing import for_arrays, sites_under
from plpcf.syntax.terms import Struct, Term
from plpcf.transform.annotations import parameters_in

Indexes = NDArray[np.intp]

_BLANK = -1
_SHARED_EFFORT = 300_000  # For a circuit that serves many rows. Past it, rows are compiled in smaller groups.
_EFFORT_PER_GATE = 200
_WORTH_COMPARING = 50_000  # Numbers that are worked out for all the rows.
_LEAST_FILLED = 0.1  # Rows that leave more of their cells blank than this allows have too little in common.


class WeightTable:
    """The weights of all the choices, as one vector. Equal annotations have one place in it."""

    def __init__(self) -> None:
        self.starts: dict[tuple[Term, ...], int] = {}
        self.spans: dict[tuple[Term, ...], Span] = {}  # Of the annotations that hold parameters.
        self.size = 0
        self.fixed: dict[int, Sequence[float]] = {}  # The weights at some starts, which no parameter changes.
        self._indicators: dict[int, Indexes] = {}

    def place(self, annotations: tuple[Term, ...], span: Span, weights: Sequence[object] = ()) -> int:
        if annotations not in self.starts:
            self.starts[annotations] = start = self._reserve(len(annotations) + 1)
            if parameters_in(*annotations):
                self.spans[annotations] = span
            else:
                self.fixed[start] = np.array(weights, float).tolist()
        return self.starts[annotations]

    def indicators(self, size: int) -> Indexes:
        """The place of each value's indicator weights, and last that of a blank's."""
        if size not in self._indicators:
            vectors = [*np.eye(size).tolist(), [1.0] * size]
            self._indicators[size] = np.array([self._reserve(size) for _ in vectors])
            self.fixed.update(zip(self._indicators[size].tolist(), vectors, strict=True))
        return self._indicators[size]

    def _reserve(self, size: int) -> int:
        self.size += size
        return self.size - size


class Places(NamedTuple):
    """Where the weights of some choices are in the table."""

    choices: list[int]
    indexes: Indexes  # (choices, values, cases). The last axis has length 1 if all the cases are alike.

    def in_cases(self, cases: Indexes) -> Places:
        return self if self.indexes.shape[2] == 1 else Places(self.choices, self.indexes[:, :, cases])

    def spread(self, cases: int) -> Places:
        return Places(self.choices, np.broadcast_to(self.indexes, (*self.indexes.shape[:2], cases)))


class CaseBlock(NamedTuple):
    """One compiled circuit, and the distinct cases in which it is weighed."""

    compiled: engines.Compiled
    places: list[Places]
    rows: Indexes  # The row of the data behind each factor.
    cases: Indexes  # The case that each factor is.
    size: int  # The number of cases.
    sign: int  # The probability of a selection divides that of a row.


class _Shape(NamedTuple):
    compiled: engines.Compiled
    starts: list[Indexes]  # For each piece of this shape, an array (rows, choices) of places in the table.
    rows: list[Indexes]


class Factoriser:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.table = WeightTable()
        self.uses: list[Counter[Struct]] = []  # For each arm, in how many choices of a subject each parameter stands.
        self._shapes: dict[tuple[int, Hashable], _Shape] = {}

    def add(self, arm: Arm, first_row: int) -> None:
        """The arm's rows are numbered from `first_row`."""
        session = self._session
        given = [arm.given] if arm.given else []
        goals = [*(goal for column in arm.columns for goal in column), *given]
        setting = Setting((), arm.interventions)
        session.resolver.check_spelling(setting, goals)
        session.coupler.check_tables(setting, goals)
        worlds = session.reasoner.worlds(arm.interventions, goals)
        gates = [[worlds.gate(goal) for goal in column] for column in arm.columns]
        numbers = first_row + np.arange(len(arm.rows))
        rows = arm.rows
        if arm.given:
            selection = {len(gates): 0}
            gates.append([worlds.gate(arm.given)])
            rows = [row | selection for row in rows]
            self._add_rows(worlds.circuit, gates, [selection] * len(rows), numbers, sign=-1)
        self._add_rows(worlds.circuit, gates, rows, numbers, sign=1)
        sites = sites_under(worlds.circuit, [gate for column in gates for gate in column])
        self.uses.append(
            Counter(name for site in sites for name in parameters_in(*site.annotations) for _ in site.choices)
        )

    def blocks(self) -> Iterator[CaseBlock]:
        for (sign, _), (compiled, starts, rows) in self._shapes.items():
            distinct, cases = _distinct_rows(np.concatenate(starts))
            places = _places(distinct.T, compiled.problem.circuit)
            yield CaseBlock(compiled, places, np.concatenate(rows), cases, len(distinct), sign)

    def _add_rows(
        self, circuit: Circuit, gates: list[list[Gate]], rows: list[Cells], numbers: Indexes, sign: int
    ) -> None:
        """Try them all together, then those with the same blanks together, and then each by itself."""
        columns = sorted({column for row in rows for column in row})
        if sum(map(len, rows)) >= _LEAST_FILLED * len(rows) * len(columns):
            cells = np.array([[row.get(column, _BLANK) for column in columns] for row in rows], np.intp)
            cut = _Cut(circuit, [gates[column] for column in columns], cells)
            with contextlib.suppress(engines.TooLarge):
                self._add_group(cut, numbers, sign, _SHARED_EFFORT if (cells != cells[0]).any() else math.inf)
                return
        patterns = defaultdict(list)
        for position, row in enumerate(rows):
            patterns[frozenset(row)].append(position)
        groups = [*patterns.values()] if len(patterns) > 1 else [[position] for position in range(len(rows))]
        for done, group in enumerate(groups):
            progress.check_time()
            progress.update(f"{done} of {len(groups)} groups of rows")
            self._add_rows(circuit, gates, [rows[position] for position in group], numbers[group], sign)

    def _add_group(self, cut: _Cut, numbers: Indexes, sign: int, effort: float) -> None:
        options = for_arrays(self._session.options)
        cut.require_one_value(options, effort)
        pieces = [_Piece(cut.circuit, constraints) for constraints in cut.independent_constraints()]
        for piece in pieces:
            if (sign, piece.shape) not in self._shapes:
                self._shapes[sign, piece.shape] = _Shape(piece.compile(options, effort, len(numbers)), [], [])
        for piece in pieces:
            starts = np.zeros((len(numbers), len(piece.choices)), np.intp)
            for position, choice in enumerate(piece.choices):
                starts[:, position] = cut.starts(choice, self.table)
            self._shapes[sign, piece.shape].starts.append(starts)
            self._shapes[sign, piece.shape].rows.append(numbers)


class _Cut:
    """A copy of a circuit in which each column's gates are tied to stand-ins, which everything else reads."""

    def __init__(self, source: Circuit, gates: list[list[Gate]], cells: Indexes) -> None:
        self.circuit = Circuit()
        self._cells: dict[int, Indexes] = {}  # For each choice that is an indicator.
        self._has_blanks = (cells == _BLANK).any(axis=0)
        stand_ins = [self._stand_ins(len(own), column) for own, column in zip(gates, cells.T, strict=True)]
        self._definitions = self._define(source, gates, stand_ins)
        pairs = zip(self._definitions, stand_ins, strict=True)
        ties = (self.circuit.all(map(self.circuit.equal, *pair)) for pair in pairs)
        self._constraints = [gate for gate in ties if gate != ALWAYS]

    def starts(self, choice: int, table: WeightTable) -> Indexes | int:
        """Where the choice's weights are in the table, for each row."""
        weights, origin = self.circuit.choices[choice], self.circuit.origins[choice]
        if choice in self._cells:
            return table.indicators(len(weights))[self._cells[choice]]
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

    def independent_constraints(self) -> Iterator[list[Gate]]:
        """Those that share no choice, other than indicators that every row fixes."""
        nodes = self.circuit.nodes
        fixed = {choice for choice, cells in self._cells.items() if _BLANK not in cells}
        # A graph of the other choices and of the nodes that depend on them.
        neighbours: dict[Hashable, list[Hashable]] = defaultdict(list)
        for component in self.circuit.components(self._constraints):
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
        for gate in self._constraints:
            signed[abs(gate)].append(gate)
        roots: list[Hashable] = [*signed]
        for part in components(roots, lambda vertex: neighbours.get(vertex, ())):
            yield sorted((gate for vertex in part if type(vertex) is int for gate in signed.get(vertex, ())), key=abs)

    def _stand_ins(self, count: int, cells: Indexes) -> list[Gate]:
        if (cells == cells[0]).all():
            return [ALWAYS if value == cells[0] else NEVER for value in range(count)]
        choice = self.circuit.choice((Fraction(1, count + 1),) * (count + 1))
        self._cells[choice] = cells
        return [self.circuit.leaf(choice, value) for value in range(count)]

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


class _Piece:
    """Some constraints in a circuit of their own, which is the same for pieces that differ only in their weights."""

    def __init__(self, source: Circuit, constraints: list[Gate]) -> None:
        circuit, now = Circuit(), {ALWAYS: ALWAYS, NEVER: NEVER}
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


def _places(starts: Indexes, circuit: Circuit) -> list[Places]:
    """`starts` has a line for each choice, and a column for each case."""
    varies = (starts != starts[:, :1]).any(axis=1).tolist()
    alike = defaultdict(list)
    for choice, weights in enumerate(circuit.choices):
        alike[len(weights), starts.shape[1] if varies[choice] else 1].append(choice)
    return [
        Places(choices, starts[choices, np.newaxis, :cases] + np.arange(values)[:, np.newaxis])
        for (values, cases), choices in alike.items()
    ]


def _may_vary(origin: Origin | None) -> bool:
    return origin is None or bool(parameters_in(*origin.clause.weights))


def _distinct_rows(matrix: Indexes) -> tuple[Indexes, Indexes]:
    """The distinct rows, and which of them each row is."""
    varying = matrix[:, (matrix != matrix[0]).any(axis=0)]
    if not varying.size:
        return matrix[:1], np.zeros(len(matrix), np.intp)
    as_bytes = np.ascontiguousarray(varying).view(np.dtype((np.void, varying.itemsize * varying.shape[1])))
    _, first, which = np.unique(as_bytes.ravel(), return_index=True, return_inverse=True)
    return matrix[first], which
