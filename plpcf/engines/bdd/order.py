"""The order of a diagram's choices, on which its size depends entirely.

Causes come before effects: the walk is depth first and takes the deepest input first (Malik et al. 1988). The eager
order also takes a gate as soon as it lacks nothing but its own choices, so that the diagram need not remember its
inputs for long. That suits reachability; on Bayesian networks it opens too many branches at once.
"""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from plpcf.circuit.equations import derivable
from plpcf.circuit.gates import ALL, ALWAYS, LEAF, NEVER, Circuit, Gate
from plpcf.circuit.weights import Marker, Row, Unknown

Order: TypeAlias = Callable[[Circuit, Sequence[Gate]], list[int]]  # Gives the choices under some gates.


def eager_order(circuit: Circuit, roots: Sequence[Gate]) -> list[int]:
    return with_groups_together(circuit, _walked(_Shape(circuit, roots), roots, is_eager=True))


def depth_first_order(circuit: Circuit, roots: Sequence[Gate]) -> list[int]:
    return with_groups_together(circuit, _walked(_Shape(circuit, roots), roots, is_eager=False))


def past_added_choices(circuit: Circuit, roots: Sequence[Gate]) -> list[int]:
    """The eager order of the model without the choices that an analysis added, which would hide where the worlds part.

    They are the markers of a sum, and switches, which are certain until they are weighed otherwise.
    """
    shape = _Shape(circuit, roots)
    added = {}
    for leaf, choice in shape.choice_of.items():
        weights = circuit.choices[choice]
        if type(weights[0]) is Marker or sum(map(bool, weights)) == 1:
            added[leaf] = ALWAYS if weights[circuit.nodes[leaf].inputs[1]] else NEVER
    if not added:
        return with_groups_together(circuit, _walked(shape, roots, is_eager=True))
    now = circuit.fixed(roots, added)
    return with_groups_together(circuit, _completed(eager_order(circuit, [now[root] for root in roots]), shape))


def _walked(shape: _Shape, roots: Sequence[Gate], is_eager: bool) -> list[int]:
    walk = _Walk(shape, is_eager)
    by_height = shape.height.__getitem__
    walk.visit(sorted((abs(root) for root in reversed(roots) if abs(root) in shape.height), key=by_height))
    walk.visit(sorted(shape.cut_off, key=by_height, reverse=True))
    return list(walk.placed)


class _Shape:
    """The cone of some gates as an acyclic graph. A cycle keeps only the edges that follow its shortest proofs."""

    def __init__(self, circuit: Circuit, roots: Sequence[Gate]) -> None:
        self.choice_of: dict[int, int] = {}  # Of each leaf.
        self.gates: dict[int, list[int]] = {}  # Of each gate, the inputs that are not leaves.
        self.leaves: dict[int, list[int]] = {}  # And those that are.
        self.users: dict[int, list[int]] = defaultdict(list)  # Of each gate.
        self.readers: dict[int, list[int]] = defaultdict(list)  # Of each choice.
        self.height: dict[int, int] = {}  # The longest way down to a leaf.
        self.cut_off: set[int] = set()  # The gates that have lost an edge to a user.
        # The choices that act in some world with no other gate true, as they do just below an intervention.
        self.starters: set[int] = set()
        for node in _inputs_first(circuit, roots):
            kind, inputs = circuit.nodes[node]
            if kind == LEAF:
                self.choice_of[node], self.height[node] = inputs[0], 0
                continue
            self._add_gate(node, inputs)
            if kind == ALL and self.gates[node] and set(inputs).isdisjoint(self.gates[node]):
                self.starters.update(self.choice_of[leaf] for leaf in self.leaves[node])
        self.uses = Counter(leaf for leaves in self.leaves.values() for leaf in leaves)
        self.depth = self._depths()

    def _add_gate(self, node: int, inputs: Sequence[Gate]) -> None:
        gates, leaves, tallest = [], [], 0
        for source in map(abs, inputs):
            height = self.height.get(source)
            if height is None:
                self.cut_off.add(source)
            elif height:
                gates.append(source)
                self.users[source].append(node)
                tallest = height if height > tallest else tallest
            else:
                leaves.append(source)
                self.readers[self.choice_of[source]].append(node)
        self.gates[node], self.leaves[node], self.height[node] = gates, leaves, tallest + 1

    def _depths(self) -> dict[int, int]:
        """The longest way up from each gate."""
        depth = dict.fromkeys(self.gates, 0)
        for node in reversed(self.gates):
            for source in self.gates[node]:
                depth[source] = max(depth[source], depth[node] + 1)
        return depth


def _inputs_first(circuit: Circuit, roots: Sequence[Gate]) -> Iterator[int]:
    for component in circuit.components(roots):
        if len(component) == 1:
            yield component[0]
        else:
            yield from derivable(circuit.equations(component))


class _Walk:
    """Where worlds part, the diagram has to follow each of them. Such a gate is a fork, and is put off."""

    def __init__(self, shape: _Shape, is_eager: bool) -> None:
        self._shape, self._is_eager = shape, is_eager
        self.placed: dict[int, None] = {}  # The choices, in their order.
        self._taken: set[int] = set()
        self._lacking = {node: len(gates) for node, gates in shape.gates.items()}  # Inputs that are not done.
        self._forks: list[tuple[int, int]] = []  # A heap, with the deepest on top.

    def visit(self, pending: list[int]) -> None:
        """Take these nodes, from the last, each after its inputs."""
        height = self._shape.height
        opened = set()
        while pending:
            node = pending.pop()
            if node in self._taken:
                continue
            if node in opened or not self._lacking.get(node):
                self._take(node, is_in_fork=False)
                while self._forks:
                    self._take(heapq.heappop(self._forks)[1], is_in_fork=True)
            else:
                opened.add(node)
                pending += [node, *sorted(self._shape.gates[node], key=lambda source: (height[source], -source))]

    def _take(self, first: int, is_in_fork: bool) -> None:
        """Place a ready node's choices and, if eager, those of each gate that thereby becomes ready."""
        shape = self._shape
        tasks = [first]  # A node is to be taken. Its negation is a reminder that it is done, once its leaves are.
        while tasks:
            node = tasks.pop()
            if node < 0:
                tasks += self._finish(-node)
            elif node in shape.choice_of:
                tasks += self._place(shape.choice_of[node])
            elif node not in self._taken:
                fresh = [leaf for leaf in shape.leaves[node] if shape.choice_of[leaf] not in self.placed]
                if fresh and node != first and self._must_wait(node, fresh, is_in_fork):
                    heapq.heappush(self._forks, (-shape.depth[node], node))
                else:
                    self._taken.add(node)
                    tasks += [-node, *sorted(fresh, reverse=True)]

    def _finish(self, gate: int) -> list[int]:
        """Gives the gates to take next."""
        ready = []
        for user in reversed(self._shape.users[gate]):
            self._lacking[user] -= 1
            if self._is_eager and not self._lacking[user]:
                ready.append(user)
        return ready

    def _place(self, choice: int) -> list[int]:
        """Gives the gates to take next."""
        is_new = choice not in self.placed
        self.placed[choice] = None
        if not (is_new and self._is_eager):
            return []
        return [reader for reader in reversed(self._shape.readers[choice]) if not self._lacking[reader]]

    def _must_wait(self, node: int, fresh: list[int], is_in_fork: bool) -> bool:
        """A fork waits. Within one, a further fork waits only if it starts by itself."""
        shape = self._shape
        is_fork = bool(shape.gates[node]) and any(shape.uses[leaf] > 1 for leaf in fresh)
        return is_fork and (not is_in_fork or any(shape.choice_of[leaf] in shape.starters for leaf in fresh))


def _completed(order: list[int], shape: _Shape) -> list[int]:
    """Add the choices that an order lacks, each just after the other choices of the first gate that needs it."""
    place: dict[int, float] = {choice: position for position, choice in enumerate(order)}
    ready: dict[int, float] = {}  # The place of each gate's last choice.
    for node, gates in shape.gates.items():
        own = [place.get(shape.choice_of[leaf], -1) for leaf in shape.leaves[node]]
        ready[node] = max([*own, *map(ready.__getitem__, gates)])
    for node in reversed(shape.gates):
        if ready[node] < 0:
            ready[node] = min(map(ready.__getitem__, shape.users[node]), default=-1)

    def needed_at(reader: int, readers: set[int]) -> float:
        """A choice that is in every clause of an atom is needed only by that atom."""
        users = shape.users[reader]
        is_clause = len(users) == 1 and readers.issuperset(shape.gates[users[0]])
        return ready[users[0] if is_clause else reader]

    for choice in shape.choice_of.values():
        if choice not in place:
            readers = set(shape.readers[choice])
            place[choice] = min((needed_at(reader, readers) for reader in readers), default=-1) + 0.5
    return sorted(place, key=place.__getitem__)


def with_groups_together(circuit: Circuit, order: list[int]) -> list[int]:
    """The rows of confounded mechanisms are one unknown distribution, which is weighed in one piece."""
    groups: dict[object, list[int]] = defaultdict(list)
    for choice in order:
        weight = circuit.choices[choice][0]
        groups[weight.of.group if type(weight) is Unknown and type(weight.of) is Row else choice].append(choice)
    return [choice for group in groups.values() for choice in group]
