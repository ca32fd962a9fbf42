"""Large counts, weighed through the distribution of their totals.

A diagram needs a node for each running total at each term, and for each pair of them when two worlds count. Here the
totals are the cells of an array instead, and another engine only has to weigh the gates that are counted.
"""

from __future__ import annotations

import math
from collections import defaultdict
from typing import NamedTuple

from plpcf.circuit.gates import ALL, ANY, Gate, Node
from plpcf.circuit.simplify import Problem

MAX_CELLS, MAX_STEPS = 10_000_000, 5 * 10**9
_STEPS_PER_NODE = 30
_DEVIATIONS = 17  # So many standard deviations span all but 1e-16 of a sum of independent terms.
_FEW_STEPS = 10_000  # A diagram takes these in less time than NumPy takes to load.


class Count(NamedTuple):
    """A sum, and the gates that say that it reaches some bounds."""

    amounts: dict[Gate, int]
    bounds: dict[Gate, int]

    @property
    def ceiling(self) -> int:
        """No total from this one up needs telling from another."""
        return max(self.bounds.values())

    @property
    def cuts(self) -> list[int]:
        """The totals at which the ranges start that need telling apart."""
        return sorted({0, *self.bounds.values()})

    @property
    def width(self) -> int:
        """About how many totals are at all likely."""
        deviation = math.isqrt(sum(amount**2 for amount in self.amounts.values())) // 2 + 1  # At most.
        return min(self.ceiling + 1, _DEVIATIONS * deviation)

    def of_the_rest(self) -> Count:
        """The same gates, in terms of the sum over those that do not hold."""
        total = sum(self.amounts.values())
        bounds = {-gate: total - bound + 1 for gate, bound in self.bounds.items()}
        return Count({-gate: amount for gate, amount in self.amounts.items()}, bounds)


def large_counts(problem: Problem, effort: float = math.inf) -> list[Count]:
    """The counts that are worth an axis of the array, if any are. `effort` is in the nodes of a diagram."""
    chosen, cells = [], 1
    for count in sorted(outermost(problem), key=lambda count: -len(count.amounts)):
        if cells * count.width <= MAX_CELLS:
            chosen.append(count)
            cells *= count.width
    if not chosen:
        return []
    terms = len(chosen[0].amounts)
    # Few terms cannot reach many totals, however large their amounts are.
    in_diagram = terms * math.prod(min(count.ceiling, 2 ** len(count.amounts)) for count in chosen)
    # The other counts stay in the circuit, and each of their running totals then needs a whole array.
    taken = {abs(gate) for count in chosen for gate in count.bounds}
    others = [each for node, each in problem.circuit.thresholds.items() if node not in taken]
    for_others = cells * sum(len(amounts) * bound for amounts, bound in others)
    is_affordable = for_others <= MAX_STEPS and cells * terms + for_others <= effort * _STEPS_PER_NODE
    return chosen if in_diagram > _FEW_STEPS and is_affordable else []


def outermost(problem: Problem) -> list[Count]:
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
    outer = {circuit.nodes[node]: node for node in cone if node not in inner}
    counts = []
    for (inputs, amounts), bounds in sums.items():
        if inner.isdisjoint(bounds):
            # The lowest bound and the highest were made as plain gates.
            for kind, bound in (ANY, 1), (ALL, sum(amounts)):
                if plain := outer.get(Node(kind, tuple(sorted(inputs)))):
                    bounds[plain] = bound
            count = Count(dict(zip(inputs, amounts, strict=True)), bounds)
            counts.append(min(count, count.of_the_rest(), key=lambda form: form.ceiling))
    return counts
