"""A problem's weights, from the histogram of its large counts.

Each counted gate gets a marker: a choice that the evidence ties to the gate, and whose weight adds the gate's amounts
to the totals. This is the method of generating functions, so it holds however the gates depend on one another.
"""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from plpcf.base.arrays import Flags
from plpcf.circuit.gates import ALL, ALWAYS, LEAF, NEVER, Circuit, Gate, Kind
from plpcf.circuit.nodes import neutral
from plpcf.circuit.simplify import Problem
from plpcf.circuit.weights import Marker, Weight
from plpcf.engines.counting import MAX_CELLS, MAX_STEPS, Count
from plpcf.engines.counting.blocks import Careful, Rough, Totals
from plpcf.engines.counting.histograms import Histogram
from plpcf.engines.forms import TooLarge
from plpcf.engines.rings import Element, Ring, decimals

# What a gate comes to once the totals are known: each gate that may remain, and for which ranges of totals.
Cases: TypeAlias = dict[Gate, Flags]
Engine: TypeAlias = Callable[[Problem, Ring], Sequence[Element]]

_QUICK_STEPS = 10**8  # Up to these, rough arithmetic saves too little.


def weigh(problem: Problem, counts: list[Count], ring: Ring, engine: Engine) -> list[Element]:
    """As `engines.weigh`, in Decimals or Fractions. The markers are added to the problem's circuit."""
    circuit = problem.circuit
    cases = _Splitter(circuit, counts, [*problem.evidence, *problem.queries])
    observed = cases.combine(ALL, [cases.of(gate) for gate in problem.evidence if cases.is_split(gate)])
    wanted = [cases.combine(ALL, [observed, cases.of(gate)]) for gate in (ALWAYS, *problem.queries)]
    remains = list(dict.fromkeys(gate for each in wanted for gate in each if gate != NEVER))
    totals, markers = _markers(circuit, counts)
    marked = Problem(circuit, [*(gate for gate in problem.evidence if not cases.is_split(gate)), *markers], remains)

    def attempt(arithmetic: Careful) -> list[Element]:
        """Nothing, if a weight is too small for this arithmetic."""

        def with_markers(weights: tuple[Weight, ...]) -> list[Element]:
            steps = [Histogram.at(totals[each.amount], arithmetic) for each in weights if type(each) is Marker]
            return steps or ring(weights)

        origin = Histogram.at((0,) * len(counts), arithmetic)
        sums, doubts = ring((Fraction(0),)) * len(wanted), [Decimal(0)] * len(wanted)
        for gate, weight in zip(remains, engine(marked, with_markers)[1:], strict=True):
            if not isinstance(histogram := origin * weight, Histogram):
                continue
            shares = histogram.shares([count.cuts for count in counts])
            for at, each in enumerate(wanted):
                if gate in each:
                    share = shares[np.broadcast_to(each[gate], shares.shape)].sum()
                    sums[at] += histogram.mass * (share if arithmetic.dtype is object else Decimal(str(share)))
                    if doubt := arithmetic.doubt(histogram.block(), share):
                        doubts[at] += histogram.mass * Decimal(doubt)
        return sums if all(map(operator.le, doubts, sums)) else []

    for arithmetic in _arithmetics(counts, ring):
        if weights := attempt(arithmetic):
            return weights
    raise TooLarge("the counts have too many combinations of totals to weigh so rare an outcome")


def _arithmetics(counts: list[Count], ring: Ring) -> Iterator[Careful]:
    """From the quickest to the most exact."""
    ceilings = tuple(count.ceiling for count in counts)
    cells = math.prod(ceiling + 1 for ceiling in ceilings)
    steps = cells * len(counts[0].amounts)
    if ring is decimals and steps > _QUICK_STEPS:
        yield Rough(ceilings)
    if cells <= MAX_CELLS and steps <= MAX_STEPS:
        for dtype in (np.float64, np.longdouble, object) if ring is decimals else (object,):
            yield Careful(ceilings, dtype)


def _markers(circuit: Circuit, counts: list[Count]) -> tuple[list[Totals], list[Gate]]:
    """What each marker's value adds to the totals, and the gates that tie the markers to the counted nodes."""
    totals, ties = list[Totals](), []
    for node in sorted({abs(gate) for count in counts for gate in count.amounts}):
        choice = circuit.choice((Marker(len(totals)), Marker(len(totals) + 1)))
        totals += [tuple(count.amounts.get(gate, 0) for count in counts) for gate in (node, -node)]
        ties.append(circuit.equal(node, circuit.leaf(choice, 0)))
    return totals, ties


class _Splitter:
    """Splits the gates above the counts into cases."""

    def __init__(self, circuit: Circuit, counts: list[Count], roots: list[Gate]) -> None:
        self._circuit = circuit
        self._everywhere = np.ones([1] * len(counts), bool)
        self._cases: dict[int, Cases] = {}
        axes = np.ix_(*(count.cuts for count in counts))
        for count, totals in zip(counts, axes, strict=True):
            for gate, bound in count.bounds.items():
                reached = ALWAYS if gate > 0 else NEVER
                self._cases[abs(gate)] = {reached: totals >= bound, -reached: totals < bound}
        for node in circuit.cone(roots):
            kind, inputs = circuit.nodes[node]
            if kind != LEAF and node not in self._cases and any(map(self.is_split, inputs)):
                whole = circuit.combine(kind, [gate for gate in inputs if not self.is_split(gate)])
                self._cases[node] = self.combine(kind, [*map(self.of, [whole, *filter(self.is_split, inputs)])])

    def is_split(self, gate: Gate) -> bool:
        return abs(gate) in self._cases

    def of(self, gate: Gate) -> Cases:
        if not self.is_split(gate):
            return {gate: self._everywhere}
        return self._cases[gate] if gate > 0 else {-rest: mask for rest, mask in self._cases[-gate].items()}

    def combine(self, kind: Kind, parts: list[Cases]) -> Cases:
        whole = self.of(neutral(kind))
        for part in parts:
            joined: Cases = defaultdict(lambda: ~self._everywhere)
            for left, left_mask in whole.items():
                for right, right_mask in part.items():
                    if (mask := left_mask & right_mask).any():
                        gate = self._circuit.combine(kind, (left, right))
                        joined[gate] = joined[gate] | mask
            whole = dict(joined)
        return whole
