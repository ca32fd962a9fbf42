"""The form that variable elimination compiles: tables whose entries are nodes of a branching program, and steps."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from plpcf.circuit.gates import ALWAYS, Circuit, Gate
from plpcf.engines.arrays.numeric import (
    Array,
    ArrayForm,
    Pass,
    Precision,
    Weights,
    Wish,
    gathered,
    require_possible,
    scatter,
)
from plpcf.engines.arrays.sums import Sums
from plpcf.engines.branching import ONE, ZERO
from plpcf.engines.elimination.factors import Factors
from plpcf.engines.elimination.schedule import Schedule, has_room
from plpcf.engines.elimination.steps import Scope, Steps
from plpcf.engines.elimination.tables import Potential, Tables
from plpcf.engines.forms import Form, TooLarge
from plpcf.engines.rings import Element, Ring, decimals

_BYTES_PER_OBJECT = 400
_ENTRIES_WORTH_FLOATS = 50  # Smaller tables are as quick in Decimals, which cannot underflow.
_SMALLEST_FLOAT = Decimal("1e-300")
_NOTHING = 1  # The table after `UNIT` is the number 0.


class Elimination(Form):
    def __init__(self, circuit: Circuit, tables: Tables, order: Schedule, queries: Sequence[Gate], memory: int) -> None:
        self.circuit, self.program = circuit, tables.program
        self._schedule, self._memory = order, memory
        asked = {gate: tables.where(gate) for gate in queries if abs(gate) != ALWAYS}

        self._sizes = tables.sizes
        self._rank = {variable: position for position, variable in enumerate(order.order)}
        self.entries: list[Array] = []  # For each table, the node of the program in each place.
        self.readers: dict[int, int] = {}  # For each choice, the one table that reads it.
        self._scopes: list[Scope] = []
        self._add(Potential((), {0: ONE}))
        self._add(Potential((), {}))
        multiplied = [self._add(table) for table in tables.tables]

        # A variable with one state is in no table. Any other that is asked about gets a table of ones.
        variables = dict.fromkeys(variable for variable, _ in asked.values() if variable in self._rank)
        probes = {variable: self._indicator(variable, range(self._sizes[variable])) for variable in variables}
        masks = {gate: self._indicator(*place) for gate, place in asked.items() if place.variable in probes}

        self.steps = steps = Steps(self._scopes, [self._sizes[variable] for variable in order.order])
        self.total = steps.eliminate([*multiplied, *probes.values()])
        marginals = steps.derivatives(self.total, probes.values())

        @functools.cache
        def summed(variable: int, mask: int) -> int:
            return steps.multiply(marginals[probes[variable]], mask, onto=(), may_rescale=False)

        self.joints: list[int] = []  # For each query, factors whose ratio is its probability.
        self.wholes: list[int] = []
        self.conditions: dict[int, tuple[int, int]] = {}  # A table of ones, and what replaces it if a query is to hold.
        for number, gate in enumerate(queries):
            if gate in masks:
                variable = asked[gate].variable
                self.conditions[number] = probes[variable], masks[gate]
                self.joints.append(summed(variable, masks[gate]))
                self.wholes.append(summed(variable, probes[variable]))
            else:
                holds = bool(asked[gate].states) if gate in asked else gate == ALWAYS
                self.joints.append(self.total if holds else _NOTHING)
                self.wholes.append(self.total)

    def weigh(self, ring: Ring) -> list[Element]:
        weights = self.program.weigh(lambda choice: ring(self.circuit.choices[choice]))
        if ring is decimals and self._schedule.entries > _ENTRIES_WORTH_FLOATS * len(self._schedule.order):
            try:
                with np.errstate(under="raise", over="raise"):
                    return self._in_floats(weights)
            except FloatingPointError:
                pass
        if not has_room(self._schedule, len(set(self.joints)), self._memory, _BYTES_PER_OBJECT):
            raise TooLarge(f"variable elimination needs a table of {self._schedule.largest:.1e} entries")
        factors = self._run(np.fromiter(weights, object, len(weights)))
        return [factors.arrays[factor][0] for factor in (self.total, *self.joints)]

    def on_arrays(self) -> ArrayForm:
        return _OnArrays(self)

    def _in_floats(self, weights: list[Decimal]) -> list[Decimal]:
        if min(filter(None, weights)) < _SMALLEST_FLOAT:
            raise FloatingPointError
        factors = self._run(np.array(weights, float))

        def number(factor: int) -> Decimal:
            return Decimal(factors.arrays[factor][0])

        total = number(self.total) * Decimal(2) ** int(factors.exponent(self.total)[0])
        pairs = zip(self.joints, self.wholes, strict=True)
        return [total, *(number(joint) / number(whole) * total if total else total for joint, whole in pairs)]

    def _run(self, weights: Array) -> Factors:
        column = weights[:, np.newaxis]
        factors = Factors(self.steps, [column.take(nodes, axis=0) for nodes in self.entries])
        factors.run(len(self.steps.scopes), keep={self.total, *self.joints, *self.wholes})
        return factors

    def _indicator(self, variable: int, states: Sequence[int]) -> int:
        return self._add(Potential((variable,), dict.fromkeys(states, ONE)))

    def _add(self, table: Potential) -> int:
        shape = [self._sizes[variable] for variable in table.scope]
        scope = [self._rank[variable] for variable in table.scope]
        nodes = [ZERO] * math.prod(shape)
        for place, node in table.entries.items():
            nodes[place] = node
        axes = sorted(range(len(scope)), key=scope.__getitem__)
        self.entries.append(np.array(nodes).reshape(shape).transpose(axes))
        self._scopes.append(tuple(sorted(scope)))
        self.readers.update(dict.fromkeys(table.choices, len(self.entries) - 1))
        return len(self.entries) - 1


class _Part:
    """Some of the tables, with the sums that fill them."""

    def __init__(self, form: Elimination, tables: Sequence[int]) -> None:
        among = set(tables)
        choices = [choice for choice, table in form.readers.items() if table in among]
        self.sums = Sums(form.program, choices, form.circuit.choices)
        self.rows = {table: self.sums.row_of[form.entries[table]] for table in tables}

    def backward(self, numbers: Array, by_tables: dict[int, Array], weights: Weights) -> dict[int, Array]:
        derivatives = np.zeros_like(numbers)
        if reached := [table for table in self.rows if table in by_tables]:
            rows = np.concatenate([self.rows[table].ravel() for table in reached])
            slopes = np.concatenate([by_tables[table].reshape(-1, numbers.shape[1]) for table in reached])
            scatter(derivatives, rows, slopes)
        return self.sums.backward(numbers, derivatives, weights)


class _OnArrays(ArrayForm):
    """A table whose weights are the same for the whole batch is computed once."""

    def __init__(self, form: Elimination) -> None:
        self._form = form
        self.choices = form.readers
        self.size = form.program.size + sum(map(form.steps.entries, range(len(form.steps.scopes))))
        self._parts = functools.lru_cache(maxsize=2)(self._split)
        self._is_weighed = [False] * form.steps.first  # Whether each factor depends on any choice.
        for table in form.readers.values():
            self._is_weighed[table] = True
        for step in form.steps.steps:
            self._is_weighed.append(self._is_weighed[step.left] or self._is_weighed[step.right])

    def forward(self, weights: Weights, precision: Precision) -> Pass:
        form = self._form
        parts = self._parts(frozenset(table for choice, table in form.readers.items() if weights[choice].shape[1] > 1))
        numbers = [part.sums.forward(weights, precision) for part in parts]
        tables = {
            table: own[rows] for part, own in zip(parts, numbers, strict=True) for table, rows in part.rows.items()
        }
        factors = Factors(form.steps, [tables[table] for table in range(len(tables))])
        factors.run(len(form.steps.scopes))
        outputs = [form.total, *form.joints, *form.wholes]

        def backward(by_outputs: Array) -> dict[int, Array]:
            by_factors: dict[int, Array] = {}
            for factor, slope in zip(outputs, by_outputs, strict=True):
                if np.any(slope != 0):
                    by_factors[factor] = by_factors.get(factor, 0) + gathered(slope, len(factors.arrays[factor]))
            by_tables = factors.backward(by_factors, self._is_weighed)
            found: dict[int, Array] = {}
            for part, own in zip(parts, numbers, strict=True):
                found |= part.backward(own, by_tables, weights)
            return found

        results = np.broadcast_arrays(*(factors.arrays[factor] for factor in outputs))
        return Pass(np.array(results), factors.exponent(form.total), backward)

    def choose(self, weights: Weights, precision: Precision, wish: Wish) -> dict[int, Array]:
        form, (chooser, count, query) = self._form, wish
        (part,) = self._parts(frozenset())
        numbers = part.sums.forward(weights, precision, chooser.add)
        arrays = [numbers[rows] for rows in part.rows.values()]
        if query in form.conditions:
            probe, mask = form.conditions[query]
            arrays[probe] = arrays[mask]
        elif query is not None and form.joints[query] == _NOTHING:
            require_possible(arrays[_NOTHING])
        factors = Factors(form.steps, arrays)
        factors.run(form.total, chooser.add)
        require_possible(factors.arrays[form.total])
        states = factors.choose(form.total, chooser, count)
        tables = set(form.readers.values())
        starts = np.empty((len(tables), count), int)
        for at, table in enumerate(tables):
            starts[at] = part.rows[table][tuple([states[variable] for variable in form.steps.scopes[table]])]
        return part.sums.descend(numbers, starts, chooser)

    def _split(self, varying: frozenset[int]) -> list[_Part]:
        steady = [table for table in range(len(self._form.entries)) if table not in varying]
        return [_Part(self._form, tables) for tables in (steady, sorted(varying)) if tables]
