"""The ground formula: a Boolean circuit over independent choices.

A gate is the number of a node, or minus that number for its negation. Equal nodes are stored once, so whatever an
intervention did not really change is the same gate in every world. A node's inputs have lower numbers than it has.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeAlias

from plpcf.circuit.weights import Weight
from plpcf.syntax.terms import Clause, Term

Gate: TypeAlias = int
Node: TypeAlias = tuple[int, tuple[int, ...]]

ALWAYS, NEVER = 1, -1
# The kinds of node. ALL and ANY hold gates, and a LEAF holds a choice and one of its values.
# A PENDING node stands for an atom on a cycle, and holds its definition once that is known.
ALL, ANY, LEAF, PENDING = range(4)


class Origin(NamedTuple):
    """The ground instance of a clause that makes a choice. The choice's value n is the clause's head n."""

    clause: Clause
    binding: tuple[Term, ...] = ()  # The values of `variables(*clause.heads, *clause.weights)`.


class Circuit:
    def __init__(self) -> None:
        self.nodes: list[Node] = [(ALL, ()), (ALL, ())]
        self.choices: list[tuple[Weight, ...]] = []  # The weight of each value.
        self.origins: list[Origin | None] = []  # For each choice. One that an analysis adds has none.
        self.unsettled: set[int] = set()  # The nodes that depend on a PENDING one.
        self._numbers: dict[Node, int] = {}
        self._named_choices: dict[Hashable, int] = {}

    def choice(self, weights: tuple[Weight, ...], name: Hashable = None, origin: Origin | None = None) -> int:
        """A new choice, or the one that already has this name."""
        number = len(self.choices) if name is None else self._named_choices.setdefault(name, len(self.choices))
        if number == len(self.choices):
            self.choices.append(weights)
            self.origins.append(origin)
        return number

    def leaf(self, choice: int, value: int) -> Gate:
        if value == 1 and len(self.choices[choice]) == 2:
            return -self._node((LEAF, (choice, 0)))
        return self._node((LEAF, (choice, value)))

    def all(self, gates: Iterable[Gate]) -> Gate:
        return self._combine(ALL, ALWAYS, gates)

    def any(self, gates: Iterable[Gate]) -> Gate:
        return self._combine(ANY, NEVER, gates)

    def combine(self, kind: int, gates: Iterable[Gate]) -> Gate:
        return self._combine(kind, ALWAYS if kind == ALL else NEVER, gates)

    def equal(self, left: Gate, right: Gate) -> Gate:
        return self.any([self.all([left, right]), self.all([-left, -right])])

    def pending(self) -> Gate:
        self.nodes.append((PENDING, ()))
        self.unsettled.add(len(self.nodes) - 1)
        return len(self.nodes) - 1

    def cone(self, gates: Iterable[Gate]) -> list[int]:
        """The nodes that the gates depend on, inputs first."""
        seen = {abs(gate) for gate in gates}
        stack, nodes = list(seen), self.nodes
        while stack:
            kind, inputs = nodes[stack.pop()]
            if kind != LEAF:
                for gate in inputs:
                    if (node := abs(gate)) not in seen:
                        seen.add(node)
                        stack.append(node)
        seen.discard(ALWAYS)
        return sorted(seen)

    def fixed(self, gates: Iterable[Gate], settings: dict[Gate, Gate]) -> dict[Gate, Gate]:
        """What each of the gates becomes when some leaves are made constant."""
        now = {ALWAYS: ALWAYS, NEVER: NEVER} | settings | {-gate: -value for gate, value in settings.items()}
        for node in self.cone(gates):
            if node not in now:
                kind, inputs = self.nodes[node]
                now[node] = node if kind == LEAF else self.combine(kind, [now[gate] for gate in inputs])
                now[-node] = -now[node]
        return now

    def _combine(self, kind: int, neutral: Gate, gates: Iterable[Gate]) -> Gate:
        inputs = set(gates)
        inputs.discard(neutral)
        if len(inputs) < 2:
            return inputs.pop() if inputs else neutral
        if -neutral in inputs:
            return -neutral
        if self.unsettled and not self.unsettled.isdisjoint(map(abs, inputs)):
            # Here `a, \+a` is not simplified, since that could hide a cycle through negation.
            node = self._node((kind, tuple(sorted(inputs))))
            self.unsettled.add(node)
            return node
        if len(set(map(abs, inputs))) < len(inputs):
            return -neutral
        return self._node((kind, tuple(sorted(inputs))))

    def _node(self, node: Node) -> int:
        number = self._numbers.setdefault(node, len(self.nodes))
        if number == len(self.nodes):
            self.nodes.append(node)
        return number
