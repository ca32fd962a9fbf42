"""An order of the choices for a model that is mostly a cycle, such as reachability in a graph with edges both ways.

Causes cannot come before effects there. But the diagram need only remember how the atoms on the frontier are connected:
those with some of their choices above the present level, and some below (Sekine, Imai and Tani 1995). So this order
grows a set of atoms greedily, from several starts, to keep its frontier narrow.
"""

from __future__ import annotations

import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from plpcf.base.progress import check_time
from plpcf.circuit.gates import ALL, LEAF
from plpcf.circuit.simplify import Problem

_MOST_CHOICES = 3000  # So many get two starts, and fewer get more.
_MOST_STARTS = 30
_HOPELESS_WIDTH = 30  # Atoms of all the worlds together.
_MOST_CANDIDATES = 200  # Past these, as next to a hub, comparing them would take too long.
_STATES_PER_CHOICE = 20  # A diagram takes as long for these as a start takes to place a choice.


class _Ordering(NamedTuple):
    states: float  # 2 to the width of the frontier, summed over the levels.
    choices: list[int]


def frontier_order(problem: Problem, choices: Collection[int]) -> list[int]:
    """Those of a problem's choices that matter, or none if the problem is not mostly a cycle or no order is narrow."""
    circuit, evidence, queries = problem
    cone = circuit.cone([*evidence, *queries])
    gates = {node for node in cone if circuit.nodes[node].kind != LEAF}
    if len(choices) > _MOST_CHOICES or 2 * len(gates & circuit.cycles.keys()) < len(gates):
        return []
    leaves = [node for node in cone if node not in gates and circuit.nodes[node].inputs[0] in choices]
    atoms = _atoms_by_choice(problem, gates, leaves)
    rng = random.Random(0)
    best = _Ordering(math.inf, [])
    for tries in range(1, min(_MOST_STARTS, 2 * _MOST_CHOICES // len(atoms)) + 1):
        # Where the first order ends is at the rim of the graph, from where the frontier has only one way to go.
        start = best.choices[-1] if tries == 2 and best.choices else rng.choice(list(atoms))
        best = min(best, _Growth(atoms, rng).from_choice(start, best.states))
        if best.states < _STATES_PER_CHOICE * len(atoms) * tries:
            break
    return best.choices


def _atoms_by_choice(problem: Problem, gates: set[int], leaves: list[int]) -> dict[int, set[int]]:
    """The atoms that each choice links. An atom is a gate with several users, or with none."""
    nodes = problem.circuit.nodes
    users: dict[int, list[int]] = defaultdict(list)
    for node in gates:
        for gate in nodes[node].inputs:
            users[abs(gate)].append(node)
    roots = set(map(abs, [*problem.evidence, *problem.queries]))

    def is_atom(node: int) -> bool:
        return node in roots or len(users[node]) != 1

    atoms: dict[int, set[int]] = {}
    for leaf in leaves:
        linked = atoms.setdefault(nodes[leaf].inputs[0], set())
        for user in users[leaf]:
            if nodes[user].kind == ALL:
                linked.update(node for node in map(abs, nodes[user].inputs) if node in gates and is_atom(node))
            while not is_atom(user):
                (user,) = users[user]
            linked.add(user)
    return atoms


class _Growth:
    """A choice is placed as soon as all its atoms have been met."""

    def __init__(self, atoms: dict[int, set[int]], rng: random.Random) -> None:
        self._atoms, self._rng = atoms, rng
        self._met: set[int] = set()
        self._frontier: set[int] = set()
        self._unplaced = dict.fromkeys(atoms)
        self._waiting: dict[int, set[int]] = defaultdict(set)  # Each atom's choices that are not placed.
        for choice, own in atoms.items():
            for atom in own:
                self._waiting[atom].add(choice)

    def from_choice(self, choice: int, most_states: float) -> _Ordering:
        """It gives up at `most_states`."""
        order, states = [], 0.0
        while True:
            check_time()
            ready = self._ready_with(choice)
            self._met |= self._atoms[choice]
            while ready:
                order.append(min(ready, key=self._choices_to_close))
                ready.remove(order[-1])
                self._place(order[-1])
                states += 2.0 ** min(len(self._frontier), _HOPELESS_WIDTH)
            if not self._unplaced:
                return _Ordering(states, order)
            candidates = set[int]().union(*map(self._waiting.__getitem__, self._frontier))
            if states >= min(most_states, 2**_HOPELESS_WIDTH) or len(candidates) > _MOST_CANDIDATES:
                return _Ordering(math.inf, [])
            choice = min(candidates, key=self._widening, default=next(iter(self._unplaced)))

    def _ready_with(self, choice: int) -> set[int]:
        """The choices that can be placed once the atoms of this one are met."""
        new = self._atoms[choice] - self._met
        others = (other for atom in new for other in self._waiting[atom] if self._atoms[other] - self._met <= new)
        return {choice, *others}

    def _widening(self, choice: int) -> tuple[int, float]:
        """How many atoms the frontier would gain. Of equal steps, one that places more choices is mostly preferred."""
        ready = self._ready_with(choice)
        placed = Counter(atom for other in ready for atom in self._atoms[other])
        closed = sum(count == len(self._waiting[atom]) for atom, count in placed.items())
        return len(self._atoms[choice] - self._met) - closed, self._rng.uniform(0, 2) - len(ready)

    def _choices_to_close(self, choice: int) -> int:
        return min((len(self._waiting[atom]) for atom in self._atoms[choice]), default=0)

    def _place(self, choice: int) -> None:
        del self._unplaced[choice]
        for atom in self._atoms[choice]:
            self._waiting[atom].remove(choice)
            if self._waiting[atom]:
                self._frontier.add(atom)
            else:
                self._frontier.discard(atom)
