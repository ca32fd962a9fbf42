"""What the shape of a circuit says about the engine that suits it."""

from __future__ import annotations

import functools

from plpcf.circuit.gates import ALL, ANY, LEAF, Circuit, Gate

_WIDE = 6


def has_wide_gate(circuit: Circuit) -> bool:
    """Whether some disjunction has many unrelated inputs, as in reachability. A table's rows read just a few."""
    nodes = circuit.nodes

    def parts(gate: Gate) -> tuple[Gate, ...]:
        return nodes[gate].inputs if gate > 0 and nodes[gate].kind == ALL else (gate,)

    @functools.cache
    def noise(node: int) -> set[int]:
        """The latest choice of each of a gate's terms. The values of one variable share some."""
        kind, inputs = nodes[node]
        latest = set()
        for term in map(parts, inputs if kind == ANY else [node]):
            if choices := [nodes[abs(part)].inputs[0] for part in term if nodes[abs(part)].kind == LEAF]:
                latest.add(max(choices))
        return latest

    def count_variables(gates: set[int]) -> int:
        count, seen = 0, set[int]()
        for node in gates:
            if seen.isdisjoint(noise(node)):
                count += 1
            seen |= noise(node)
        return count

    for kind, inputs in nodes:
        if kind == ANY and len(inputs) > _WIDE:
            terms = [[abs(part) for part in parts(gate) if nodes[abs(part)].kind != LEAF] for gate in inputs]
            if count_variables({node for term in terms for node in term}) > max(_WIDE, 2 * max(map(len, terms))):
                return True
    return False
