"""Large counts, weighed through the distribution of their totals.

A diagram needs a node for each running total at each term, and for each pair of them when two worlds count. Here the
totals are the cells of an array instead, and another engine only has to weigh the gates that are counted.
"""

from __future__ import annotations

import math
from collections import defaultdict
from typing import NamedTuple

from plpcf.circuit.gates import Gate
from plpcf.circuit.simplify import Problem

_MAX_CELLS = 4_000_000
_FEW_STEPS = 10_000  # A diagram takes these in less time than NumPy takes to load.


class Count(NamedTuple):
    """A sum, and the gates that say that it reaches some bounds."""

    amounts: dict[Gate, int]
    bounds: dict[Gate, int]

    @property
    def ceiling(self) -> int:
        """No total from this one up needs telling from another."""
        return max(self.bounds.values())

    def of_the_rest(self) -> Count:
        """The same gates, in terms of the sum over those that do not hold."""
        total = sum(self.amounts.values())
        bounds = {-gate: total - bound + 1 for gate, bound in self.bounds.items()}
        return Count({-gate: amount for gate, amount in self.amounts.items()}, bounds)


def large_counts(problem: Problem) -> list[Count]:
    """The counts that are worth an axis of the array, if any are."""
    chosen, cells = [], 1
    for count in sorted(_outermost(problem), key=lambda count: -len(count.amounts)):
        if cells * (count.ceiling + 1) <= _MAX_CELLS:
            chosen.append(count)
            cells *= count.ceiling + 1
    # Few terms cannot reach many totals, however large their amounts are.
    reachable = math.prod(min(count.ceiling, 2 ** len(count.amounts)) for count in chosen)
    return chosen if chosen and reachable * len(chosen[0].amounts) > _FEW_STEPS else []


def _outermost(problem: Problem) -> list[Count]:
    """The counts that no other count and no cycle reads."""
    circuit = problem.circuit
    if not circuit.thresholds:
        return []
    cone = circuit.cone([*problem.evidence, *problem.queries])
    sums: dict[tuple[tuple[Gate, ...], tuple[int, ...]], dict[Gate, int]] = defaultdict(dict)
    for node in filter(circuit.thresholds.__contains__, cone):
        amounts, bound = circuit.thresholds[node]
        sums[circuit.nodes[node].inputs, amounts][node] = bound
    read = [gate for inputs, _ in sums for gate in inputs]
    inner = set(circuit.cone([*read, *filter(circuit.cycles.__contains__, cone)]))
    counts = [
        Count(dict(zip(*terms, strict=True)), bounds) for terms, bounds in sums.items() if inner.isdisjoint(bounds)
    ]
    return [min(count, count.of_the_rest(), key=lambda form: form.ceiling) for count in counts]
