"""The ground formula: a Boolean circuit over independent choices.

Equal nodes are stored once, so whatever an intervention did not really change is the same gate in every world.

A node's inputs have lower numbers than it has, except within a cycle. The nodes of a cycle have consecutive numbers,
are ALL or ANY, and never negate one another. Only the first input of each can be from outside the cycle. They stand
for their least fixed point.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from plpcf.base.graphs import components
from plpcf.circuit.equations import Equation, aliases, constants
from plpcf.circuit.nodes import ALL, ALWAYS, ANY, AT_LEAST, LEAF, NEVER, PENDING, Gate, Kind, Node, Threshold, neutral
from plpcf.circuit.weights import Weight
from plpcf.syntax.terms import Clause, Term

__all__ = ["ALL", "ALWAYS", "ANY", "AT_LEAST", "LEAF", "NEVER", "PENDING"]
__all__ += ["Circuit", "Gate", "Kind", "Node", "Origin", "Threshold"]

_new_tuple = tuple.__new__  # Twice as fast as calling `Node`, and a grounder makes millions.


class Origin(NamedTuple):
    """The ground instance of a clause that makes a choice. The choice's value n is the clause's head n."""

    clause: Clause
    binding: tuple[Term, ...] = ()  # The values of `variables(*clause.heads, *clause.weights)`.


class Circuit:
    def __init__(self) -> None:
        self.nodes: list[Node] = [Node(ALL, ()), Node(ALL, ())]
        self.choices: list[tuple[Weight, ...]] = []  # The weight of each value.
        self.origins: list[Origin | None] = []  # For each choice. One that an analysis adds has none.
        self.thresholds: dict[int, Threshold] = {}  # Of each AT_LEAST node.
        self.cycles: dict[int, range] = {}  # For each node on a cycle, all the nodes of that cycle.
        self.unsettled: set[int] = set()  # The nodes that depend on a PENDING one.
        self._numbers: dict[Node, int] = {}
        self._named_choices: dict[Hashable, int] = {}
        self._known_thresholds: dict[Hashable, dict[int, int]] = defaultdict(dict)
        self._known_cycles: dict[Hashable, range] = {}

    # Making gates

    def choice(self, weights: tuple[Weight, ...], name: Hashable = None, origin: Origin | None = None) -> int:
        """A new choice, or the one that already has this name."""
        number = len(self.choices) if name is None else self._named_choices.setdefault(name, len(self.choices))
        if number == len(self.choices):
            self.choices.append(weights)
            self.origins.append(origin)
        return number

    def leaf(self, choice: int, value: int) -> Gate:
        if value == 1 and len(self.choices[choice]) == 2:
            return -self._node(LEAF, (choice, 0))
        return self._node(LEAF, (choice, value))

    def all(self, gates: Iterable[Gate]) -> Gate:
        return self._combine(ALL, ALWAYS, gates)

    def any(self, gates: Iterable[Gate]) -> Gate:
        return self._combine(ANY, NEVER, gates)

    def combine(self, kind: Kind, gates: Iterable[Gate]) -> Gate:
        """`all` or `any`, by its kind."""
        if kind == AT_LEAST:
            raise ValueError("a threshold needs its amounts: copy it, or lower the problem")
        return self._combine(kind, neutral(kind), gates)

    def both(self, left: Gate, right: Gate) -> Gate:
        """`all` of two gates, by a shorter way."""
        if left > right:
            left, right = right, left
        if ALWAYS < left < right and not self.unsettled:
            return self._node(ALL, (left, right))
        return self._combine(ALL, ALWAYS, (left, right))

    def equal(self, left: Gate, right: Gate) -> Gate:
        return self.any([self.all([left, right]), self.all([-left, -right])])

    def at_least(self, amounts: Mapping[Gate, int], bound: int) -> Gate:
        """Whether the amounts of the true gates add up to the bound, or more. They may have any sign."""
        return self.at_least_each(amounts.items(), [bound])[0]

    def at_least_each(self, terms: Iterable[tuple[Gate, int]], bounds: Iterable[int]) -> list[Gate]:
        """`at_least` for several bounds on one sum, in which a gate may come more than once."""
        base, net = _netted(terms)
        if not net:
            return [ALWAYS if base >= bound else NEVER for bound in bounds]
        if net[min(net)] < 0:  # A sum and its opposite share their nodes.
            opposite = [(node, -amount) for node, amount in net.items()]
            return [-gate for gate in self.at_least_each(opposite, [base - bound + 1 for bound in bounds])]
        base += sum(amount for amount in net.values() if amount < 0)
        unit = math.gcd(*net.values())
        inputs = tuple(node if amount > 0 else -node for node, amount in net.items())
        amounts = tuple(abs(amount) // unit for amount in net.values())
        return list(self._thresholds(inputs, amounts, [-((base - bound) // unit) for bound in bounds]))

    def pending(self) -> Gate:
        self.nodes.append(Node(PENDING, ()))
        self.unsettled.add(len(self.nodes) - 1)
        return len(self.nodes) - 1

    def fixed_point(self, equations: Mapping[int, Equation]) -> dict[int, Gate]:
        """A gate for each unknown, in linear time. What is still a cycle once the constants are gone stays one."""
        gates = constants(equations)

        def open_unknowns(unknown: int) -> list[int]:
            return [used for used in equations[unknown].unknowns if used not in gates]

        def reduced(unknown: int) -> Equation:
            kind, unknowns, gate = equations[unknown]
            known = [gates[used] for used in unknowns if used in gates]
            return Equation(kind, open_unknowns(unknown), self.combine(kind, [gate, *known]))

        for component in components([unknown for unknown in equations if unknown not in gates], open_unknowns):
            part = {unknown: reduced(unknown) for unknown in sorted(component)}
            if len(part) == 1:  # Nothing supports itself.
                gates[component[0]] = part[component[0]].gate
            else:  # Joining gates can make new constants, as `a, \+a` does.
                gates.update(self.fixed_point(part) if constants(part) else self._cycle(part))
        return gates

    # Reading and copying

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

    def components(self, gates: Iterable[Gate]) -> Iterator[Sequence[int]]:
        """The cone as strongly connected sets, inputs first. A set of several nodes is a cycle, and no other is."""
        for node in self.cone(gates):
            cycle = self.cycles.get(node)
            if cycle is None:
                yield (node,)
            elif node == cycle.start:
                yield cycle

    def equations(self, cycle: Sequence[int], gates: Mapping[Gate, Gate] | None = None) -> dict[int, Equation]:
        """One of `cycles` as equations, perhaps with `gates` in place of its inputs from outside."""
        found = {}
        for node in cycle:
            kind, (first, *others) = self.nodes[node]
            if first in cycle:
                found[node] = Equation(kind, [first, *others], neutral(kind))
            else:
                found[node] = Equation(kind, others, first if gates is None else gates[first])
        return found

    def copy(self, source: Circuit, component: Sequence[int], gates: Mapping[Gate, Gate]) -> dict[int, Gate]:
        """Make here any component of `source` but a leaf, with `gates` in place of its inputs from outside."""
        if len(component) > 1:
            return self.fixed_point(source.equations(component, gates))
        (node,) = component
        kind, inputs = source.nodes[node]
        replaced = [gates[gate] for gate in inputs]
        if kind != AT_LEAST:
            return {node: self.combine(kind, replaced)}
        amounts, bound = source.thresholds[node]
        return {node: self.at_least_each(zip(replaced, amounts, strict=True), [bound])[0]}

    def fixed(self, gates: Iterable[Gate], settings: dict[Gate, Gate]) -> dict[Gate, Gate]:
        """What each of the gates becomes when others take the place of some gates, which must be on no cycle."""
        now = {ALWAYS: ALWAYS, NEVER: NEVER} | settings | {-gate: -value for gate, value in settings.items()}
        changed = {*settings, *(-gate for gate in settings)}
        for node in self.cone(gates):
            if node in now:
                continue
            kind, inputs = self.nodes[node]
            if kind == LEAF or (changed.isdisjoint(inputs) and node not in self.cycles):
                now[node], now[-node] = node, -node
                continue
            for member, gate in self.copy(self, self.cycles.get(node, (node,)), now).items():
                now[member], now[-member] = gate, -gate
                if gate != member:
                    changed.update((member, -member))
        return now

    def __str__(self) -> str:
        """One node to a line. `~` negates."""
        return "\n".join(f"g{node} = {self._definition(node)}" for node in range(2, len(self.nodes)))

    def _definition(self, node: int) -> str:
        kind, inputs = self.nodes[node]
        if kind == LEAF:
            choice, value = inputs
            return f"choice {choice} takes value {value}, with weight {self.choices[choice][value]}"
        names = [f"g{gate}" if gate > 0 else f"~g{-gate}" for gate in inputs]
        if kind == AT_LEAST:
            amounts, bound = self.thresholds[node]
            terms = [name if amount == 1 else f"{amount} {name}" for name, amount in zip(names, amounts, strict=True)]
            return f"{' + '.join(terms)} >= {bound}"
        remark = f", on the cycle from g{self.cycles[node].start}" if node in self.cycles else ""
        return f"{kind.name.lower()}({', '.join(names)}){remark}"

    # Storing equal nodes once

    def _combine(self, kind: Kind, unit: Gate, gates: Iterable[Gate]) -> Gate:
        inputs = set(gates)
        inputs.discard(unit)
        if len(inputs) < 2:
            return inputs.pop() if inputs else unit
        if -unit in inputs:
            return -unit
        ordered = tuple(sorted(inputs))
        if self.unsettled and not self.unsettled.isdisjoint(map(abs, ordered)):
            # Here `a, \+a` is not simplified, since that could hide a cycle through negation.
            node = self._node(kind, ordered)
            self.unsettled.add(node)
            return node
        for gate in ordered:
            if gate > 0:
                break
            if -gate in inputs:
                return -unit
        return self._node(kind, ordered)

    def _node(self, kind: Kind, inputs: tuple[int, ...]) -> int:
        node, unused = _new_tuple(Node, (kind, inputs)), len(self.nodes)
        number = self._numbers.setdefault(node, unused)
        if number == unused:
            self.nodes.append(node)
        return number

    def _thresholds(self, inputs: tuple[Gate, ...], amounts: tuple[int, ...], bounds: list[int]) -> Iterator[Gate]:
        known = self._known_thresholds[inputs, amounts]
        least, total = min(amounts), sum(amounts)
        for bound in bounds:
            if not 0 < bound <= total:
                yield ALWAYS if bound <= 0 else NEVER
            elif bound <= least:
                yield self.any(inputs)
            elif bound > total - least:
                yield self.all(inputs)
            else:
                if bound not in known:
                    known[bound] = len(self.nodes)
                    self.thresholds[len(self.nodes)] = Threshold(amounts, bound)
                    self.nodes.append(Node(AT_LEAST, inputs))
                yield known[bound]

    def _cycle(self, equations: dict[int, Equation]) -> dict[int, Gate]:
        """The nodes for strongly connected equations, none of which is constant."""
        repeats = aliases(equations)
        kept = [unknown for unknown in equations if unknown not in repeats]
        places = {unknown: place for place, unknown in enumerate(kept)}
        places |= {unknown: places[first] for unknown, first in repeats.items()}
        if len(kept) == 1:
            return dict.fromkeys(equations, equations[kept[0]].gate)
        shape = tuple(
            (kind, gate, tuple(sorted({places[used] for used in unknowns})))
            for kind, unknowns, gate in map(equations.__getitem__, kept)
        )
        start = len(self.nodes)
        cycle = self._known_cycles.setdefault(shape, range(start, start + len(kept)))
        if cycle.start == start:
            self.cycles.update(dict.fromkeys(cycle, cycle))
            for kind, gate, inside in shape:
                outside = () if abs(gate) == ALWAYS else (gate,)
                self.nodes.append(Node(kind, (*outside, *[start + place for place in inside])))
        return {unknown: cycle[place] for unknown, place in places.items()}


def _netted(terms: Iterable[tuple[Gate, int]]) -> tuple[int, dict[int, int]]:
    """A sum as a constant, and an amount for each of some nodes, in their order."""
    net: dict[int, int] = defaultdict(int)
    for gate, amount in terms:
        if gate < 0:
            net[ALWAYS] += amount
        net[abs(gate)] += amount if gate > 0 else -amount
    base = net.pop(ALWAYS, 0)
    return base, {node: net[node] for node in sorted(net) if net[node]}
