"""What the evidence settles outright, and the independent parts into which the rest of it falls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from plpcf.base.graphs import components
from plpcf.circuit.gates import ALL, ALWAYS, ANY, LEAF, NEVER, Circuit, Gate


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
    observed = _open(evidence)
    if len(observed) == 1 and _is_opaque(circuit, observed[0]):  # Then there is no need to go through its circuit.
        (gate,) = observed
        return Settled({}, {} if abs(gate) in circuit.cycles else {abs(gate): _sign(gate)}, observed)
    chosen: dict[int, int] = {}
    known: dict[Gate, Gate] = {}
    won: set[Hashable] = set()
    unexplained = []
    for gate in _Implications(circuit, observed).found:
        kind, inputs = circuit.nodes[abs(gate)]
        if kind == LEAF and (gate > 0 or len(circuit.choices[inputs[0]]) == 2) and races.get(inputs[0]) not in won:
            choice, value = inputs[0], inputs[1] if gate > 0 else 1
            if not circuit.choices[choice][value]:
                raise Impossible
            chosen[choice] = value
            known |= _leaves(circuit, choice, value)
            if choice in races:
                won.add(races[choice])
        elif kind == LEAF or abs(gate) in circuit.cycles:  # As a constant, a node on a cycle would support itself.
            unexplained.append(gate)
        else:
            known[abs(gate)] = _sign(gate)
            if not _implies_inputs(circuit, gate):
                unexplained.append(gate)
    return Settled(chosen, known, _open(_definitions(circuit, unexplained, known)))


class _Implications:
    """The gates that hold whenever some others do, as far as single nodes tell. It takes linear time."""

    def __init__(self, circuit: Circuit, gates: Sequence[Gate]) -> None:
        self._circuit = circuit
        # An ALL, or a negated ANY, is a conjunction. Each has its conjuncts, and a count of those not yet known.
        self._conjuncts: dict[Gate, Sequence[Gate]] = {}
        self._users: dict[Gate, list[Gate]] = defaultdict(list)
        self._leaves: dict[int, list[Gate]] = defaultdict(list)
        for node in circuit.cone(gates):
            kind, inputs = circuit.nodes[node]
            if kind == LEAF:
                self._leaves[inputs[0]].append(node)
            elif kind in (ALL, ANY):
                conjunction = node if kind == ALL else -node
                self._conjuncts[conjunction] = inputs if kind == ALL else [-gate for gate in inputs]
                for gate in self._conjuncts[conjunction]:
                    self._users[gate].append(conjunction)
        self._lacking = {conjunction: len(own) for conjunction, own in self._conjuncts.items()}
        self.found: list[Gate] = []
        self._holds: set[Gate] = set()
        self._add(gates)
        for gate in self.found:
            self._follow(gate)

    def _add(self, gates: Iterable[Gate]) -> None:
        for gate in gates:
            if -gate in self._holds:
                raise Impossible
            if gate not in self._holds:
                self._holds.add(gate)
                self.found.append(gate)

    def _follow(self, gate: Gate) -> None:
        kind, inputs = self._circuit.nodes[abs(gate)]
        if kind == LEAF and gate > 0:
            self._add(-other for other in self._leaves[inputs[0]] if other != gate)
        self._add(self._conjuncts.get(gate, ()))
        self._refute_last(-gate)
        self._add(-user for user in self._users.get(-gate, ()))
        for user in self._users.get(gate, ()):
            self._lacking[user] -= 1
            if not self._lacking[user]:
                self._add([user])
            self._refute_last(user)

    def _refute_last(self, conjunction: Gate) -> None:
        """If it is false and all its conjuncts but one hold, that one is false."""
        if -conjunction in self._holds and self._lacking.get(conjunction) == 1:
            self._add([-gate for gate in self._conjuncts[conjunction] if gate not in self._holds])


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


def _sign(gate: Gate) -> Gate:
    return ALWAYS if gate > 0 else NEVER


def _is_opaque(circuit: Circuit, gate: Gate) -> bool:
    return circuit.nodes[abs(gate)].kind != LEAF and not _implies_inputs(circuit, gate)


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
        return _sign(gate) * copy

    return [definition(gate) if is_own[gate] else now[gate] for gate in gates]
