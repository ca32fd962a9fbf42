"""What the evidence settles outright, and the independent parts into which the rest of it falls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from plpcf.base.graphs import components
from plpcf.circuit.gates import ALL, ALWAYS, ANY, LEAF, NEVER, Circuit, Gate

_MOST_ROUNDS = 6  # A fully observed history needs three. Stopping early only leaves more to the later stages.


class Impossible(Exception):
    """The evidence is proved never to hold."""


class Settled(NamedTuple):
    chosen: dict[int, int]  # The choices whose value is known. No constraint reads them.
    known: dict[Gate, Gate]  # Nodes that are ALWAYS or NEVER, given the evidence.
    constraints: list[Gate]  # With `chosen`, these say all that the evidence does.


class Part(NamedTuple):
    """Constraints that share no choice with any others."""

    constraints: list[Gate]
    choices: list[int]
    size: int  # In nodes.


def propagate(circuit: Circuit, evidence: Sequence[Gate], races: Mapping[int, Hashable]) -> Settled:
    """Unit propagation: what must hold is constant for its users, and its own definition becomes a constraint.

    `races` names the race of each choice that is in one. Only one choice of a race can be settled, as the others
    depend on it.
    """
    chosen: dict[int, int] = {}
    known: dict[Gate, Gate] = {}
    won: set[Hashable] = set()
    constraints = _open(evidence)
    for _ in range(_MOST_ROUNDS):
        settings: dict[Gate, Gate] = {}
        unexplained = []
        for gate in _implied(circuit, constraints):
            kind, inputs = circuit.nodes[abs(gate)]
            if kind == LEAF and (gate > 0 or len(circuit.choices[inputs[0]]) == 2):
                choice, value = inputs[0], inputs[1] if gate > 0 else 1
                if chosen.get(choice, value) != value or not circuit.choices[choice][value]:
                    raise Impossible
                if races.get(choice) not in won:
                    chosen[choice] = value
                    settings |= _leaves(circuit, choice, value)
                    won |= {races[choice]} if choice in races else set()
                    continue
            if abs(gate) in circuit.cycles or not _implies_inputs(circuit, gate):
                unexplained.append(gate)
            # A node on a cycle stays, since as a constant it would support itself.
            if abs(gate) not in circuit.cycles and kind != LEAF:
                settings[abs(gate)] = ALWAYS if gate > 0 else NEVER
        known |= settings
        if not chosen and len(settings) <= 1 and unexplained == constraints == constraints[:1]:
            break  # One observation that implies nothing: there is no need to copy its circuit.
        before, constraints = constraints, _open(_definitions(circuit, unexplained, settings))
        if set(before) == set(constraints):
            break
    return Settled(chosen, known, constraints)


def parts(circuit: Circuit, constraints: Sequence[Gate]) -> list[Part]:
    # Each node and each choice belongs to the first constraint that reaches it, and links that one to any later.
    node_owners: dict[int, int] = {}
    choice_owners: dict[int, int] = {}
    links: dict[int, set[int]] = defaultdict(set)
    sizes = [0] * len(constraints)
    for number, constraint in enumerate(constraints):
        met, pending = set(), [constraint]
        while pending:
            node = abs(pending.pop())
            if node in node_owners:
                met.add(node_owners[node])
                continue
            node_owners[node] = number
            sizes[number] += 1
            kind, inputs = circuit.nodes[node]
            if kind == LEAF:
                met.add(choice_owners.setdefault(inputs[0], number))
            else:
                pending += inputs
        for other in met:
            links[number].add(other)
            links[other].add(number)
    choices = defaultdict(list)
    for choice, number in choice_owners.items():
        choices[number].append(choice)
    return [
        Part(
            [constraints[number] for number in group],
            [choice for number in group for choice in choices[number]],
            sum(sizes[number] for number in group),
        )
        for group in map(sorted, components(range(len(constraints)), links.__getitem__))
    ]


def _open(gates: Sequence[Gate]) -> list[Gate]:
    if NEVER in gates:
        raise Impossible
    return [gate for gate in dict.fromkeys(gates) if gate != ALWAYS]


def _implied(circuit: Circuit, constraints: Sequence[Gate]) -> list[Gate]:
    found = list(constraints)
    seen = set(found)
    for gate in found:
        if -gate in seen:
            raise Impossible
        if _implies_inputs(circuit, gate):
            inputs = [each if gate > 0 else -each for each in circuit.nodes[abs(gate)].inputs]
            found += [each for each in inputs if each not in seen]
            seen.update(inputs)
    return found


def _implies_inputs(circuit: Circuit, gate: Gate) -> bool:
    """A true ALL, or a false ANY."""
    return circuit.nodes[abs(gate)].kind == (ALL if gate > 0 else ANY)


def _leaves(circuit: Circuit, choice: int, value: int) -> dict[Gate, Gate]:
    size = len(circuit.choices[choice])
    return {circuit.leaf(choice, each): ALWAYS if each == value else NEVER for each in range(1 if size == 2 else size)}


def _definitions(circuit: Circuit, gates: list[Gate], settings: dict[Gate, Gate]) -> list[Gate]:
    """Each gate, with the settings in place of everything beneath it."""
    is_own = {gate: abs(gate) in settings and circuit.nodes[abs(gate)].kind != LEAF for gate in gates}
    beneath = [each for gate in gates for each in (circuit.nodes[abs(gate)].inputs if is_own[gate] else [gate])]
    now = circuit.fixed(beneath, settings)

    def definition(gate: Gate) -> Gate:
        copy = circuit.copy(circuit, [abs(gate)], now)[abs(gate)]
        return copy if gate > 0 else -copy

    return [definition(gate) if is_own[gate] else now[gate] for gate in gates]
