"""The order of a diagram's choices, on which its size depends entirely.

Causes come before effects: the walk is depth first and takes the deepest input first. Whenever a gate needs nothing but
its own choices, those come next, so that the diagram never has to remember for long what they will be combined with.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from plpcf.inference.circuit import LEAF, Circuit, Gate
from plpcf.inference.weights import Row, Unknown


def choice_order(circuit: Circuit, roots: Sequence[Gate]) -> list[int]:
    nodes = circuit.nodes
    height: dict[int, int] = {}
    waiting: dict[int, int] = {}  # For each gate, how many of its inputs are gates that are not yet done.
    users: dict[int, list[int]] = defaultdict(list)  # Of each gate, and of each choice under the key ~choice.
    for node in circuit.cone(roots):
        kind, inputs = nodes[node]
        height[node] = 0
        if kind != LEAF:
            waiting[node] = 0
            for source in map(abs, inputs):
                if source in waiting:
                    waiting[node] += 1
                    height[node] = max(height[node], height[source])
                users[source if source in waiting else ~nodes[source][1][0]].append(node)
            height[node] += 1

    placed: dict[int, None] = {}
    started: set[int] = set()

    def pull(first: int) -> None:
        """Place a ready gate's choices, and then those of each gate that becomes ready."""
        tasks = [(first, False)]
        while tasks:
            node, is_done = tasks.pop()
            kind, inputs = nodes[node]
            if kind == LEAF:
                if inputs[0] not in placed:
                    placed[inputs[0]] = None
                    tasks += [(user, False) for user in reversed(users[~inputs[0]]) if not waiting[user]]
            elif is_done:
                for user in reversed(users[node]):
                    waiting[user] -= 1
                    if not waiting[user]:
                        tasks.append((user, False))
            elif node not in started:
                started.add(node)
                tasks.append((node, True))
                tasks += [(source, False) for source in sorted(map(abs, inputs), reverse=True) if source not in waiting]

    pending = sorted((abs(root) for root in reversed(roots) if abs(root) in height), key=height.__getitem__)
    visited = set()
    while pending:
        node = pending.pop()
        if node not in started and node not in visited:
            visited.add(node)
            if waiting.get(node):
                gates = [source for source in map(abs, nodes[node][1]) if source in waiting]
                pending += sorted(gates, key=lambda source: (height[source], -source))
            else:
                pull(node)
    return _with_groups_together(circuit, list(placed))


def _with_groups_together(circuit: Circuit, order: list[int]) -> list[int]:
    """The rows of confounded mechanisms are one unknown distribution, which is weighed in one piece."""
    groups: dict[object, list[int]] = defaultdict(list)
    for choice in order:
        weight = circuit.choices[choice][0]
        groups[weight.of.group if type(weight) is Unknown and type(weight.of) is Row else choice].append(choice)
    return [choice for group in groups.values() for choice in group]
