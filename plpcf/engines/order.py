"""The order of a diagram's choices, on which its size depends entirely.

Causes come before effects: the walk is depth first and takes the deepest input first. The eager order also takes a
gate as soon as it lacks nothing but its own choices, so that the diagram need not remember its inputs for long.
That suits reachability; on Bayesian networks it opens too many branches at once.
"""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence

from plpcf.circuit.gates import ALL, LEAF, Circuit, Gate
from plpcf.circuit.weights import Row, Unknown


def choice_order(circuit: Circuit, roots: Sequence[Gate], is_eager: bool) -> list[int]:
    walk = _Walk(circuit, roots, is_eager)
    pending = sorted((abs(root) for root in reversed(roots) if abs(root) in walk.height), key=walk.height.__getitem__)
    visited = set()
    while pending:
        node = pending.pop()
        if node in walk.started:
            continue
        if node in visited or not walk.waiting.get(node):
            walk.take(node)
        else:
            visited.add(node)
            pending += [node, *sorted(walk.inputs[node], key=lambda source: (walk.height[source], -source))]
    return _with_groups_together(circuit, list(walk.placed))


class _Walk:
    def __init__(self, circuit: Circuit, roots: Sequence[Gate], is_eager: bool) -> None:
        self._nodes, self._is_eager = circuit.nodes, is_eager
        self.placed: dict[int, None] = {}
        self.started: set[int] = set()
        self.height: dict[int, int] = {}
        self.inputs: dict[int, list[int]] = {}  # Of each gate, those that are not leaves.
        self._leaves: dict[int, list[int]] = {}
        self._users: dict[int, list[int]] = defaultdict(list)  # Of each gate, and of each choice under the key ~choice.
        self._starts: set[int] = set()
        nodes, height, users = circuit.nodes, self.height, self._users
        for node in circuit.cone(roots):
            kind, inputs = nodes[node]
            if kind == LEAF:
                height[node] = 0
                continue
            gates, leaves, tallest = self.inputs.setdefault(node, []), self._leaves.setdefault(node, []), 0
            for source in map(abs, inputs):
                if level := height[source]:
                    gates.append(source)
                    users[source].append(node)
                    tallest = level if level > tallest else tallest
                else:
                    leaves.append(source)
                    users[~nodes[source][1][0]].append(node)
            height[node] = tallest + 1
            if kind == ALL and gates and leaves and set(inputs).isdisjoint(gates):
                self._starts.update(nodes[leaf][1][0] for leaf in leaves)
        self.waiting = {node: len(gates) for node, gates in self.inputs.items()}
        self._uses = Counter(leaf for leaves in self._leaves.values() for leaf in leaves)
        self._depth = dict.fromkeys(self.inputs, 0)
        for node in reversed(self.inputs):
            for source in self.inputs[node]:
                self._depth[source] = max(self._depth[source], self._depth[node] + 1)

    def take(self, first: int) -> None:
        """Place a ready gate's choices and, if eager, those of each gate that thereby becomes ready.

        Where worlds part, the diagram has to follow each of them. Those parts come last, the deepest first, and
        so does each part within them that starts by itself.
        """
        nodes, waiting, users, placed = self._nodes, self.waiting, self._users, self.placed
        tasks, forks, is_in_fork = [first], list[tuple[int, int]](), False
        while tasks or forks:
            is_in_fork |= not tasks
            node = tasks.pop() if tasks else (first := heapq.heappop(forks)[1])
            if node < 0:  # The gate -node is done.
                for user in reversed(users[-node]):
                    waiting[user] -= 1
                    if not waiting[user] and self._is_eager:
                        tasks.append(user)
            elif node not in waiting:
                if (choice := nodes[node][1][0]) not in placed:
                    placed[choice] = None
                    tasks += [user for user in reversed(users[~choice]) if not waiting[user] and self._is_eager]
            elif node not in self.started:
                fresh = [leaf for leaf in self._leaves[node] if nodes[leaf][1][0] not in placed]
                if fresh and node != first and self._is_fork(node, fresh) and (not is_in_fork or self._is_start(fresh)):
                    heapq.heappush(forks, (-self._depth[node], node))
                else:
                    self.started.add(node)
                    tasks += [-node, *sorted(fresh, reverse=True)]

    def _is_fork(self, node: int, fresh: list[int]) -> bool:
        return bool(self.inputs[node]) and any(self._uses[leaf] > 1 for leaf in fresh)

    def _is_start(self, fresh: list[int]) -> bool:
        """Whether a choice acts in some world with no other gate true, as it does just below an intervention."""
        return any(self._nodes[leaf][1][0] in self._starts for leaf in fresh)


def _with_groups_together(circuit: Circuit, order: list[int]) -> list[int]:
    """The rows of confounded mechanisms are one unknown distribution, which is weighed in one piece."""
    groups: dict[object, list[int]] = defaultdict(list)
    for choice in order:
        weight = circuit.choices[choice][0]
        groups[weight.of.group if type(weight) is Unknown and type(weight.of) is Row else choice].append(choice)
    return [choice for group in groups.values() for choice in group]
