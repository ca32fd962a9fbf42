"""A family's table: the weight of each state of its gates, for each state of what it reads."""

from __future__ import annotations

import functools
import operator
from collections import defaultdict
from typing import Any, NamedTuple

from plpcf.base.progress import check_time
from plpcf.circuit.gates import Gate
from plpcf.engines import Ring, TooLarge
from plpcf.engines.families import Family, Network

_MAX_STATES = 1 << 14


class Table(NamedTuple):
    scope: tuple[int, ...]
    entries: dict[int, Any]  # The weights that are not zero, by position in row-major order.


class Tables:
    """Variables and tables. Each family is a variable, whose states have one bit for each of its gates."""

    def __init__(self, network: Network, ring: Ring, max_rows: int) -> None:
        self._circuit, self._ring, self._max_rows = network.problem.circuit, ring, max_rows
        self._evidence = set(network.problem.evidence)
        self.sizes: list[int] = []
        self.tables: list[Table] = []
        self._states: list[list[int]] = []  # By family.
        self._variables: list[int] = []
        self._place: dict[int, tuple[int, int]] = {}  # The family and the bit of each gate.
        self._views: dict[tuple[int, int], tuple[int, list[int]]] = {}
        for family in network.families:
            check_time()
            self._add(family)

    def where(self, gate: Gate) -> tuple[int, list[int]]:
        """The variable that decides a gate, and the states in which it holds."""
        family, bit = self._place[abs(gate)]
        return self._variables[family], [
            at for at, state in enumerate(self._states[family]) if bool(state & bit) == (gate > 0)
        ]

    def _add(self, family: Family) -> None:
        number, place = len(self._states), self._place
        for position, node in enumerate((*family.gates, *family.derived)):
            place[node] = number, 1 << position
        guards, effects = self._rows(family)
        scope, enabled = [], [(1 << len(guards)) - 1]
        for parent, read in family.inputs.items():
            variable, seen = self._view(parent, sum(place[node][1] for node in read))
            if len(enabled) * len(seen) > self._max_rows:
                raise TooLarge(f"a variable's table has more than {self._max_rows:,} rows")
            needs: dict[Gate, int] = {gate: 0 for node in read for gate in (node, -node)}
            for row, guard in enumerate(guards):
                for gate in needs.keys() & guard:
                    needs[gate] |= 1 << row
            allowed = [
                ~functools.reduce(operator.or_, (needs[-node if state & place[node][1] else node] for node in read))
                for state in seen
            ]
            enabled = [rows & more for rows in enabled for more in allowed]
            scope.append(variable)

        states: dict[int, int] = {}
        choices = {choice for effect in effects for choice in effect if choice is not None}
        weights = {choice: self._ring(self._circuit.choices[choice]) for choice in choices}
        spreads = {rows: _spread(rows, effects, weights) for rows in set(enabled)}
        finished = {own: self._finish(family, own) for own in set().union(*spreads.values())}
        outcomes = {
            rows: [
                (states.setdefault(state, len(states)), weight)
                for own, weight in spread.items()
                if (state := finished[own]) is not None
            ]
            for rows, spread in spreads.items()
        }
        entries = {
            row * len(states) + state: weight for row, rows in enumerate(enabled) for state, weight in outcomes[rows]
        }
        self._states.append(list(states))
        self._variables.append(self._variable(scope, len(states), entries))

    def _rows(self, family: Family) -> tuple[list[tuple[Gate, ...]], list[dict[int | None, list[int]]]]:
        """The distinct conditions on the inputs. With each, the gates that each value of each choice makes true."""
        nodes, choices = self._circuit.nodes, self._circuit.choices
        inputs = {node for read in family.inputs.values() for node in read}
        rows: dict[tuple[Gate, ...], dict[int | None, list[int]]] = defaultdict(dict)
        for node, terms in family.gates.items():
            for term in terms:
                guard = tuple([gate for gate in term if abs(gate) in inputs])
                choice, values = None, [0]
                for count, leaf in enumerate(gate for gate in term if abs(gate) not in inputs):
                    choice, value = nodes[abs(leaf)][1]
                    allowed = (
                        [value] if leaf > 0 else [other for other in range(len(choices[choice])) if other != value]
                    )
                    values = [other for other in values if other in allowed] if count else allowed
                made_true = rows[guard].setdefault(choice, [0] * (1 if choice is None else len(choices[choice])))
                for value in values:
                    made_true[value] |= self._place[node][1]
        return list(rows), list(rows.values())

    def _finish(self, family: Family, state: int) -> int | None:
        """Add the derived gates to a state. None if the evidence rules it out."""
        place = self._place
        for node, terms in family.derived.items():
            if any(all(bool(state & place[abs(gate)][1]) == (gate > 0) for gate in term) for term in terms):
                state |= place[node][1]
        for node in (*family.gates, *family.derived):
            if (-node if state & place[node][1] else node) in self._evidence:
                return None
        return state

    def _view(self, family: int, mask: int) -> tuple[int, list[int]]:
        """A variable for some of a family's gates, so that a child in one world does not pay for the others."""
        if (family, mask) not in self._views:
            whole, seen = self._variables[family], [state & mask for state in self._states[family]]
            states = {state: position for position, state in enumerate(dict.fromkeys(seen))}
            entries = {row * len(states) + states[state]: 1 for row, state in enumerate(seen)}
            variable = whole if len(states) == len(seen) else self._variable([whole], len(states), entries)
            self._views[family, mask] = variable, list(states)
        return self._views[family, mask]

    def _variable(self, parents: list[int], size: int, entries: dict[int, Any]) -> int:
        self.sizes.append(size)
        self.tables.append(
            Table(tuple([each for each in (*parents, len(self.sizes) - 1) if self.sizes[each] != 1]), entries)
        )
        return len(self.sizes) - 1


def _spread(rows: int, effects: list[dict[int | None, list[int]]], weights: dict[Any, list[Any]]) -> dict[int, Any]:
    """The weight of each state when just these rows apply."""
    active: dict[int | None, list[int]] = {}
    while rows:
        lowest = rows & -rows
        rows ^= lowest
        for choice, made_true in effects[lowest.bit_length() - 1].items():
            active[choice] = list(map(operator.or_, active[choice], made_true)) if choice in active else made_true
    spread: dict[int, Any] = {active.pop(None, [0])[0]: 1}
    for choice, made_true in active.items():
        before, spread = spread, {}
        for state, weight in before.items():
            for more, factor in zip(made_true, weights[choice], strict=True):
                spread[state | more] = weight * factor + spread.get(state | more, 0)
        if len(spread) > _MAX_STATES:
            raise TooLarge(f"a variable has more than {_MAX_STATES:,} states")
    return spread
