"""The table of one variable: the weight of each state of its gates, for each state of what it reads.

It is worked out from a signature that names no gate and no choice, so the steps of a chain or the nodes of a tree all
share one. Sets are integers here: a state has a bit for each gate, and a set of rows has a bit for each row.
"""

from __future__ import annotations

import functools
import operator
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from plpcf.circuit.simplify import Outcomes
from plpcf.engines.branching import ONE, ZERO, Branching
from plpcf.engines.forms import TooLarge

CERTAIN = -1  # In place of a choice, for what holds whatever the noise. It has one value.
_MAX_STATES = 1 << 14

_Effect: TypeAlias = dict[int, list[int]]  # By choice, the gates that each of its values makes true.


class Implicant(NamedTuple):
    """One term of a gate's definition."""

    gate: int  # Its bit.
    true: int  # The gates that must hold,
    false: int  # and those that must not.
    choice: int = CERTAIN
    values: int = 1  # The choice's values with which the term holds.


class ParentBits(NamedTuple):
    """The bits that stand for the gates of one parent."""

    mask: int
    states: tuple[int, ...]


class Signature(NamedTuple):
    """All that a table depends on, but for the weights. Its choices are numbered from 0."""

    parents: tuple[ParentBits, ...]
    choices: tuple[tuple[int, ...], ...]  # The values that each can take.
    terms: tuple[Implicant, ...]  # They read the parents' bits.
    derived: tuple[Implicant, ...]  # They read the variable's own bits, as earlier terms have set them.
    observed_true: int
    observed_false: int


class Template:
    """A table whose entries are nodes of a branching program. Its last axis has the states of the variable itself."""

    def __init__(self, rows: int, states: tuple[int, ...], entries: dict[int, int], program: Branching) -> None:
        self.states, self.program = states, program
        self.products = sum(len(layer.labels) for layer in program.layers)
        self._rows, self._entries = rows, entries  # Only those that can be positive, by place in row-major order.

    @functools.cached_property
    def nodes(self) -> list[int]:
        """All the entries, in row-major order."""
        nodes = [ZERO] * (self._rows * len(self.states))
        for place, node in self._entries.items():
            nodes[place] = node
        return nodes


def projection(states: tuple[int, ...], mask: int) -> Template:
    """The certain table from some states to what they are on the bits of `mask`."""
    seen = [state & mask for state in states]
    columns = {state: column for column, state in enumerate(dict.fromkeys(seen))}
    entries = {row * len(columns) + columns[state]: ONE for row, state in enumerate(seen)}
    return Template(len(states), tuple(columns), entries, Branching())


def tabulate(signature: Signature, max_rows: int, max_products: float) -> Template:
    """The variable's states are those that can occur, and that the evidence allows."""
    rules = _rules(signature)
    effects = list(rules.values())
    rows = _rows(signature.parents, list(rules), max_rows)
    noise = _Noise(signature, max_products)
    reached = {row: noise.outcomes(_joint_effect(row, effects)) for row in set(rows)}
    completed = {state: _completed(signature, state) for state in set().union(*reached.values())}

    columns: dict[int, int] = {}
    cells: dict[int, dict[int, int]] = defaultdict(dict)
    for row, outcomes in reached.items():
        for state, node in outcomes.items():
            if (whole := completed[state]) is not None:
                cells[row][columns.setdefault(whole, len(columns))] = node
    entries = {at * len(columns) + column: node for at, row in enumerate(rows) for column, node in cells[row].items()}
    return Template(len(rows), tuple(columns), entries, noise.program)


class _Guard(NamedTuple):
    true: int
    false: int


def _rules(signature: Signature) -> dict[_Guard, _Effect]:
    """The distinct conditions on the parents, and what each makes true."""
    rules: dict[_Guard, _Effect] = defaultdict(dict)
    for gate, true, false, choice, values in signature.terms:
        effect = rules[_Guard(true, false)]
        if choice not in effect:
            effect[choice] = [0] * (1 if choice == CERTAIN else len(signature.choices[choice]))
        for value in _members(values):
            effect[choice][value] |= gate
    return rules


def _rows(parents: tuple[ParentBits, ...], guards: list[_Guard], max_rows: int) -> list[int]:
    """For each joint state of the parents, the set of the rules that apply."""
    need_true, need_false = defaultdict[int, int](int), defaultdict[int, int](int)  # The rules, by the parent's bit.
    for rule, (true, false) in enumerate(guards):
        for bit in _members(true):
            need_true[bit] |= 1 << rule
        for bit in _members(false):
            need_false[bit] |= 1 << rule
    rows = [(1 << len(guards)) - 1]
    for mask, states in parents:
        if len(rows) * len(states) > max_rows:
            raise TooLarge(f"a variable's table has more than {max_rows:,} rows")
        bits, allowed = list(_members(mask)), []
        for state in states:
            failing = 0
            for bit in bits:
                failing |= need_false[bit] if state >> bit & 1 else need_true[bit]
            allowed.append(~failing)
        rows = [row & rules for row in rows for rules in allowed]
    return rows


def _joint_effect(rules: int, effects: list[_Effect]) -> _Effect:
    """What some rules make true together."""
    joint: _Effect = {}
    for rule in _members(rules):
        for choice, made_true in effects[rule].items():
            joint[choice] = list(map(operator.or_, joint[choice], made_true)) if choice in joint else made_true
    return joint


class _Noise:
    """Sums the choices out, into the nodes of a program."""

    def __init__(self, signature: Signature, max_products: float) -> None:
        self.program = Branching([Outcomes(choice, values) for choice, values in enumerate(signature.choices)])
        self._products_left = max_products

    def outcomes(self, effect: _Effect) -> dict[int, int]:
        """The node that weighs each state to which an effect can lead."""
        program = self.program
        nodes = {effect.pop(CERTAIN, [0])[0]: ONE}
        for depth, (choice, made_true) in enumerate(effect.items()):
            self._products_left -= len(made_true) * len(nodes)
            if self._products_left < 0:
                raise TooLarge("the tables of variable elimination need too many products")
            labels, children = defaultdict(list), defaultdict(list)  # Of the branches that lead to each state.
            for more, label in zip(made_true, program.label_values(choice), strict=True):
                for state, node in nodes.items():
                    labels[state | more].append(label)
                    children[state | more].append(node)
            if len(labels) > _MAX_STATES:
                raise TooLarge(f"a variable has more than {_MAX_STATES:,} states")
            nodes = {state: program.add(depth, labels[state], children[state]) for state in labels}
        return nodes


def _completed(signature: Signature, state: int) -> int | None:
    """A state with its derived gates, or None if the evidence rules it out."""
    for gate, true, false, _, _ in signature.derived:
        if state & true == true and not state & false:
            state |= gate
    is_allowed = state & signature.observed_true == signature.observed_true and not state & signature.observed_false
    return state if is_allowed else None


def _members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
