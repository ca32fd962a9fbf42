"""What the shape of a circuit says about the engine that suits it."""

from __future__ import annotations

import functools
import itertools
from collections import Counter

from plpcf.circuit.gates import ALWAYS, ANY, LEAF, Circuit
from plpcf.circuit.simplify import Problem, forced_by
from plpcf.engines.terms import terms_of

_WIDE = 6


def early_part(problem: Problem, size: int) -> Problem:
    """A gate on the longest path that has up to `size` nodes under it, given what the evidence says of these."""
    circuit, evidence, queries = problem
    heights = [0] * len(circuit.nodes)
    for node, (kind, inputs) in enumerate(circuit.nodes):
        if kind != LEAF and node not in circuit.cycles:
            for gate in inputs:
                if heights[abs(gate)] >= heights[node]:
                    heights[node] = heights[abs(gate)] + 1
    path = [max(map(abs, [*evidence, *queries]), key=heights.__getitem__)]
    while heights[path[-1]]:
        path.append(max(map(abs, circuit.nodes[path[-1]].inputs), key=heights.__getitem__))
    top = _highest_within(circuit, path[::-1], size)
    forced = forced_by(circuit, evidence)
    return Problem(circuit, [node * forced[node] for node in circuit.cone([top]) if node in forced], [top])


def _highest_within(circuit: Circuit, path: list[int], size: int) -> int:
    """The last node of a rising path that has up to `size` nodes under it, itself included."""
    top, seen = ALWAYS, set[int]()
    for node in path:
        pending = [node]
        while pending:
            if (below := pending.pop()) not in seen:
                seen.add(below)
                kind, inputs = circuit.nodes[below]
                pending += map(abs, inputs) if kind != LEAF else ()
            if len(seen) > size:
                return top
        top = node
    return top


def is_like_a_network(circuit: Circuit) -> bool:
    """Whether most choices are rows of one table: all the disjunctions that read one have the same choices."""
    nodes = circuit.nodes
    tables = set()
    for node, (kind, _) in enumerate(nodes):
        if kind == ANY:
            parts = (nodes[abs(gate)] for term in terms_of(circuit, node) for gate in term)
            tables.add(frozenset([inputs[0] for kind, inputs in parts if kind == LEAF]))
    counts = Counter(itertools.chain.from_iterable(tables))
    return 2 * sum(count == 1 for count in counts.values()) > len(circuit.choices)


def has_wide_gate(circuit: Circuit) -> bool:
    """Whether some disjunction has many unrelated inputs, as in reachability. A table's rows read just a few."""
    nodes = circuit.nodes

    @functools.cache
    def noise(node: int) -> set[int]:
        """The latest choice of each of a gate's terms. The values of one variable share some."""
        latest = set()
        for term in terms_of(circuit, node) or [(node,)]:
            if choices := [nodes[abs(part)].inputs[0] for part in term if nodes[abs(part)].kind == LEAF]:
                latest.add(max(choices))
        return latest

    def has_more_variables(gates: set[int], limit: int) -> bool:
        seen = set[int]()
        for node in gates:
            limit -= seen.isdisjoint(noise(node))
            if limit < 0:
                return True
            seen |= noise(node)
        return False

    for top, (kind, inputs) in enumerate(nodes):
        if kind == ANY and len(inputs) > _WIDE:
            terms = [[abs(part) for part in term if nodes[abs(part)].kind != LEAF] for term in terms_of(circuit, top)]
            if has_more_variables({node for term in terms for node in term}, max(_WIDE, 2 * max(map(len, terms)))):
                return True
    return False
