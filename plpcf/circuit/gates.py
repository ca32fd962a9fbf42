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
from typing import NamedTuple, TypeVar

from plpcf.base.graphs import components
from plpcf.circuit.equations import Equation, aliases, constants
from plpcf.circuit.nodes import ALL, ALWAYS, ANY, AT_LEAST, LEAF, NEVER, PENDING, Gate, Kind, Node, Threshold, neutral
from plpcf.circuit.weights import Weight
from plpcf.syntax.terms import Clause, Term

__all__ = ["ALL", "ALWAYS", "ANY", "AT_LEAST", "LEAF", "NEVER", "PENDING"]
__all__ += ["Circuit", "Gate", "Kind", "Node", "Origin", "Threshold"]

Key = TypeVar("Key", bound=Hashable)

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
        self._known_gates: dict[Kind, dict[tuple[Gate, ...], int]] = {ALL: {}, ANY: {}}  # By their inputs.
        self._known_leaves: dict[int, dict[int, int]] = defaultdict(dict)  # By their value, and then their choice.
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
        """Whether a choice takes a value."""
        if value == 1 and len(self.choices[choice]) == 2:
            return -self.leaf(choice, 0)
        unused = len(self.nodes)
        node = self._known_leaves[value].setdefault(choice, unused)
        if node == unused:
            self.nodes.append(_new_tuple(Node, (LEAF, (choice, value))))
        return node

    def all(self, gates: Iterable[Gate]) -> Gate:
        return self.combine(ALL, gates)

    def any(self, gates: Iterable[Gate]) -> Gate:
        return self.combine(ANY, gates)

    def combine(self, kind: Kind, gates: Iterable[Gate]) -> Gate:
        """`all` or `any`, by its kind."""
        known = self._known_gates[kind]
        unit = ALWAYS if kind is ALL else NEVER
        distinct = {*gates}
        distinct.discard(unit)
        if len(distinct) < 2:
            return distinct.pop() if distinct else unit
        if -unit in distinct:
            return -unit
        inputs = tuple(sorted(distinct))
        # On a cycle `a, \+a` is not simplified, since that could hide a cycle through negation.
        is_unsettled = self.unsettled and not self.unsettled.isdisjoint(map(abs, inputs))
        if inputs[0] < 0 < inputs[-1] and not is_unsettled:
            for gate in inputs:
                if -gate in distinct:
                    return -unit
        unused = len(self.nodes)
        node = known.setdefault(inputs, unused)
        if node == unused:
            self.nodes.append(_new_tuple(Node, (kind, inputs)))
            if is_unsettled:
                self.unsettled.add(node)
        return node

    def both(self, left: Gate, right: Gate) -> Gate:
        if left == ALWAYS:
            return right
        return left if right == ALWAYS else self.combine(ALL, (left, right))

    def equal(self, left: Gate, right: Gate) -> Gate:
        return self.any([self.all([left, right]), self.all([-left, -right])])

    def merged(self, rows: Sequence[tuple[Key, Gate]]) -> dict[Key, Gate]:
        """For each distinct key, the gate that says when any of its rows holds."""
        gates = dict(rows)
        if len(gates) == len(rows):
            return gates
        groups: dict[Key, list[Gate]] = {key: [] for key in gates}
        for key, gate in rows:
            groups[key].append(gate)
        return {key: group[0] if len(group) == 1 else self.combine(ANY, group) for key, group in groups.items()}

    def at_least(self, terms: Iterable[tuple[Gate, int]], bound: int) -> Gate:
        """Whether the amounts of the true gates add up to the bound, or more. They may have any sign."""
        return self.at_least_each(terms, [bound])[0]

    def at_least_each(self, terms: Iterable[tuple[Gate, int]], bounds: Iterable[int]) -> list[Gate]:
        """`at_least` for several bounds on one sum."""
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

    def fixed_point(self, equations: Mapping[int, Equation], is_connected: bool = False) -> dict[int, Gate]:
        """A gate for each unknown, in linear time. What is still a cycle once the constants are gone stays one.

        `is_connected` promises that each unknown depends on all of them, which saves a search.
        """
        gates = constants(equations)
        if is_connected and not gates:
            return self._cycle(equations)

        def open_unknowns(unknown: int) -> list[int]:
            return [used for used in equations[unknown].unknowns if used not in gates]

        def reduced(unknown: int) -> Equation:
            kind, unknowns, gate = equations[unknown]
            known = [gates[used] for used in unknowns if used in gates]
            return Equation(kind, open_unknowns(unknown), self.combine(kind, [gate, *known]) if known else gate)

        for component in components([unknown for unknown in equations if unknown not in gates], open_unknowns):
            part = {unknown: reduced(unknown) for unknown in sorted(component)}
            if len(part) == 1:  # Nothing supports itself.
                gates[component[0]] = part[component[0]].gate
            else:  # Joining gates can make new constants, as `a, \+a` does.
                gates.update(self.fixed_point(part, is_connected=True))
        return gates

    # Reading and copying

    def cone(self, gates: Iterable[Gate]) -> list[int]:
        """The nodes that the gates depend on, inputs first."""
        seen = {abs(gate) for gate in gates}
        stack, nodes = list(seen), self.nodes
        while stack:
            kind, inputs = nodes[stack.pop()]
            if kind is not LEAF:
                for gate in inputs:
                    node = gate if gate > 0 else -gate
                    if node not in seen:
                        seen.add(node)
                        stack.append(node)
        seen.discard(ALWAYS)
        return sorted(seen)

    def choices_under(self, gates: Iterable[Gate]) -> list[int]:
        """The choices that the gates depend on, in the order of their leaves."""
        nodes = map(self.nodes.__getitem__, self.cone(gates))
        return list(dict.fromkeys(inputs[0] for kind, inputs in nodes if kind is LEAF))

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
            return self.fixed_point(source.equations(component, gates), is_connected=True)
        (node,) = component
        kind, inputs = source.nodes[node]
        replaced = [gates[gate] for gate in inputs]
        if kind != AT_LEAST:
            return {node: self.combine(kind, replaced)}
        amounts, bound = source.thresholds[node]
        return {node: self.at_least(zip(replaced, amounts, strict=True), bound)}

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

    def _cycle(self, equations: Mapping[int, Equation]) -> dict[int, Gate]:
        """The nodes for strongly connected equations, none of which is constant."""
        repeats = aliases(equations)
        kept = [unknown for unknown in equations if unknown not in repeats]
        places = {unknown: place for place, unknown in enumerate(kept)}
        places |= {unknown: places[first] for unknown, first in repeats.items()}
        if len(kept) == 1:
            return dict.fromkeys(equations, equations[kept[0]].gate)
        shape = tuple(
            (kind, gate, tuple(sorted({*map(places.__getitem__, unknowns)})))
            for kind, unknowns, gate in map(equations.__getitem__, kept)
        )
        start = len(self.nodes)
        cycle = self._known_cycles.setdefault(shape, range(start, start + len(kept)))
        if cycle.start == start:
            self.cycles.update(dict.fromkeys(cycle, cycle))
            for kind, gate, inside in shape:
                outside = () if abs(gate) == ALWAYS else (gate,)
                self.nodes.append(_new_tuple(Node, (kind, (*outside, *map(start.__add__, inside)))))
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
