"""Gates as disjunctions of conjunctions, in which each conjunction is a row of a table."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from plpcf.circuit.gates import ALL, ALWAYS, LEAF, Circuit, Gate

Conjunction: TypeAlias = tuple[Gate, ...]
Terms: TypeAlias = list[Conjunction]


def terms_of(circuit: Circuit, node: int) -> Terms:
    """A leaf has none."""
    nodes = circuit.nodes
    kind, inputs = nodes[node]
    if kind == LEAF:
        return []
    if kind == ALL:
        return [inputs]
    return [nodes[gate].inputs if gate > 0 and nodes[gate].kind == ALL else (gate,) for gate in inputs]


def definitions(circuit: Circuit, roots: Iterable[Gate]) -> dict[int, Terms]:
    """The terms of the roots, and of all that these terms read, inputs first."""
    found: dict[int, Terms] = {}
    pending = [abs(root) for root in roots if abs(root) != ALWAYS]
    while pending:
        node = pending.pop()
        if node not in found:
            found[node] = terms_of(circuit, node)
            pending += [abs(gate) for term in found[node] for gate in term]
    return dict(sorted(found.items()))
