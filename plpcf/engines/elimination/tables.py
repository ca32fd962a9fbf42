"""A family's table: the weight of each state of its gates, for each state of what it reads.

A state has one bit for each of the family's gates. A set of rows is likewise an integer, with one bit for each row.
"""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from plpcf.base.progress import check_time
from plpcf.circuit.gates import Gate
from plpcf.circuit.simplify import Reduction
from plpcf.engines.branching import ONE, Branching
from plpcf.engines.elimination.groups import Family
from plpcf.engines.forms import TooLarge

_MAX_STATES = 1 << 14
_CERTAIN = -1  # In place of a choice, for what a row does whatever the noise. It has one value.

Guard: TypeAlias = tuple[Gate, ...]  # What a row asks of the family's inputs.
Effect: TypeAlias = dict[int, list[int]]  # By choice, the gates that each of its values makes true.


class Potential(NamedTuple):
    """A table over some variables."""

    scope: tuple[int, ...]
    entries: dict[int, int]  # A node of the program for each entry that can be positive, by place in row-major order.
    choices: Collection[int] = ()  # Those that the entries read.


class Event(NamedTuple):
    variable: int
    states: list[int]


class _Bit(NamedTuple):
    family: int
    mask: int


class _View(NamedTuple):
    variable: int
    states: list[int]  # The bits of each of its states.


class Tables:
    """Variables and their tables. Each family is a variable, whose states are those that the evidence allows."""

    def __init__(
        self, simple: Reduction, families: Iterable[Family], max_rows: int, max_terms: float = math.inf
    ) -> None:
        self._max_terms, self._terms = max_terms, 0
        self._circuit, self._sources, self._max_rows = simple.problem.circuit, simple.sources, max_rows
        self._evidence = set(simple.problem.evidence)
        self.program = Branching(simple.sources)
        self.sizes: list[int] = []  # Of each variable.
        self.tables: list[Potential] = []
        self._families: list[_View] = []
        self._bits: dict[int, _Bit] = {}  # Of each gate.
        self._views: dict[tuple[int, int], _View] = {}
        for family in families:
            check_time()
            self._add(family)

    def where(self, gate: Gate) -> Event:
        """The variable that decides a gate, and the states in which it holds."""
        family, mask = self._bits[abs(gate)]
        variable, states = self._families[family]
        return Event(variable, [at for at, state in enumerate(states) if bool(state & mask) == (gate > 0)])

    def _add(self, family: Family) -> None:
        for position, node in enumerate((*family.gates, *family.derived)):
            self._bits[node] = _Bit(len(self._families), 1 << position)
        rows = self._rows(family)
        parents, cases = self._cases(family, list(rows))

        effects = list(rows.values())
        choices: set[int] = set()
        spreads = {case: self._spread(_joint_effect(case, effects), choices) for case in set(cases)}
        finished = {own: self._finish(family, own) for own in set().union(*spreads.values())}
        states: dict[int, int] = {}
        outcomes = {
            case: [
                (states.setdefault(state, len(states)), node)
                for own, node in spread.items()
                if (state := finished[own]) is not None
            ]
            for case, spread in spreads.items()
        }
        entries = {at * len(states) + state: node for at, case in enumerate(cases) for state, node in outcomes[case]}
        self._families.append(_View(self._variable(parents, len(states), entries, choices), list(states)))

    def _rows(self, family: Family) -> dict[Guard, Effect]:
        """The distinct conditions on the inputs, and what each makes true."""
        nodes, choices = self._circuit.nodes, self._circuit.choices
        inputs = {node for read in family.inputs.values() for node in read}
        rows: dict[Guard, Effect] = defaultdict(dict)
        for node, terms in family.gates.items():
            mask = self._bits[node].mask
            for term in terms:
                guard = tuple([gate for gate in term if abs(gate) in inputs])
                leaves = [gate for gate in term if abs(gate) not in inputs]  # All of one choice.
                choice = nodes[abs(leaves[0])][1][0] if leaves else _CERTAIN
                size = len(choices[choice]) if leaves else 1
                values: Sequence[int] = range(size)
                for leaf in leaves:
                    named = nodes[abs(leaf)][1][1]
                    if leaf < 0:
                        values = [value for value in values if value != named]
                    else:
                        values = [named] if named in values else []
                effect = rows[guard]
                made_true = effect.get(choice) or effect.setdefault(choice, [0] * size)
                for value in values:
                    made_true[value] |= mask
        return rows

    def _cases(self, family: Family, guards: list[Guard]) -> tuple[list[int], list[int]]:
        """The variables that a family reads and, for each joint state of these, the rows that apply."""
        rows_with: dict[Gate, int] = defaultdict(int)
        for row, guard in enumerate(guards):
            for gate in guard:
                rows_with[gate] |= 1 << row
        parents, cases = [], [(1 << len(guards)) - 1]
        for parent, read in family.inputs.items():
            masks = {node: self._bits[node].mask for node in read}
            view = self._view(parent, sum(masks.values()))
            if len(cases) * len(view.states) > self._max_rows:
                raise TooLarge(f"a variable's table has more than {self._max_rows:,} rows")
            allowed = []
            for state in view.states:
                failing = 0
                for node, mask in masks.items():
                    failing |= rows_with[-node if state & mask else node]
                allowed.append(~failing)
            cases = [case & rows for case in cases for rows in allowed]
            parents.append(view.variable)
        return parents, cases

    def _spread(self, effect: Effect, choices: set[int]) -> dict[int, int]:
        """The node that weighs each state to which an effect can lead. Adds the choices that it reads to `choices`."""
        program = self.program
        spread = {effect.pop(_CERTAIN, [0])[0]: ONE}
        for depth, (choice, made_true) in enumerate(effect.items()):
            choices.add(self._sources[choice].choice)
            self._terms += len(made_true) * len(spread)
            if self._terms > self._max_terms:
                raise TooLarge(f"the tables of variable elimination need more than {self._max_terms:,.0f} products")
            branches: dict[int, tuple[list[int], list[int]]] = {}  # The labels and children that lead to each state.
            for more, label in zip(made_true, program.labels_of(choice), strict=True):
                for state, node in spread.items():
                    if (known := branches.get(state | more)) is None:
                        branches[state | more] = [label], [node]
                    else:
                        known[0].append(label)
                        known[1].append(node)
            if len(branches) > _MAX_STATES:
                raise TooLarge(f"a variable has more than {_MAX_STATES:,} states")
            spread = {state: program.add(depth, labels, children) for state, (labels, children) in branches.items()}
        return spread

    def _finish(self, family: Family, state: int) -> int | None:
        """Add the derived gates to a state. None if the evidence rules it out."""
        bits = self._bits
        for node, terms in family.derived.items():
            if any(all(bool(state & bits[abs(gate)].mask) == (gate > 0) for gate in term) for term in terms):
                state |= bits[node].mask
        for node in (*family.gates, *family.derived):
            if (-node if state & bits[node].mask else node) in self._evidence:
                return None
        return state

    def _view(self, family: int, mask: int) -> _View:
        """A variable for some of a family's gates, so that a child in one world does not pay for the others."""
        if (family, mask) not in self._views:
            variable, whole_states = self._families[family]
            seen = [state & mask for state in whole_states]
            states = {state: position for position, state in enumerate(dict.fromkeys(seen))}
            if len(states) < len(seen):
                entries = {at * len(states) + states[state]: ONE for at, state in enumerate(seen)}
                variable = self._variable([variable], len(states), entries)
            self._views[family, mask] = _View(variable, list(states))
        return self._views[family, mask]

    def _variable(self, parents: list[int], size: int, entries: dict[int, int], choices: Collection[int] = ()) -> int:
        variable = len(self.sizes)
        self.sizes.append(size)
        scope = tuple([each for each in (*parents, variable) if self.sizes[each] != 1])
        self.tables.append(Potential(scope, entries, choices))
        return variable


def _joint_effect(rows: int, effects: list[Effect]) -> Effect:
    """What some rows make true together."""
    joint: Effect = {}
    while rows:
        lowest = rows & -rows
        rows ^= lowest
        for choice, made_true in effects[lowest.bit_length() - 1].items():
            joint[choice] = list(map(operator.or_, joint[choice], made_true)) if choice in joint else made_true
    return joint
