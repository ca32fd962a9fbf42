"""How gates can depend on the switches, as far as the circuit's shape proves it. The search's bounds rest on this.

A gate that has the form h or (s1 and c1) or (s2 and c2) ..., where h and the c's read no switch, is a coverage
function of the switches s in every context. Its probability is therefore submodular: a switch gains no more when others
are on (Kempe, Kleinberg and Tardos 2003). The form is closed under `or`, and under `and` with what reads no switch.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Sequence
from typing import NamedTuple

from plpcf.analyses.switches.twin import readers_of
from plpcf.circuit.gates import ALL, ALWAYS, ANY, LEAF, NEVER, Circuit, Gate, Kind

_PASSES_ON_A_CYCLE = 3


class Trend(NamedTuple):
    """The sets are bits, one for each switch."""

    rises: int = 0  # The switches that may make the gate true.
    falls: int = 0  # Those that may make it false.
    is_coverage: bool = True
    is_negated_coverage: bool = True

    @property
    def switches(self) -> int:
        return self.rises | self.falls

    @property
    def is_submodular(self) -> bool:
        return self.is_coverage or self.switches.bit_count() == 1

    def negated(self) -> Trend:
        return Trend(self.falls, self.rises, self.is_negated_coverage, self.is_coverage)


_STEADY = Trend()


def trends(circuit: Circuit, gates: Sequence[Gate], switches: Sequence[Gate]) -> dict[Gate, Trend]:
    bits = {switch: 1 << position for position, switch in enumerate(switches)}
    components = list(circuit.components(gates))
    hidden = _hidden(circuit, components, gates, bits)
    found = {ALWAYS: _STEADY, NEVER: _STEADY}

    def inputs_of(node: int) -> list[Trend]:
        """That a switch is off counts as certain where the node only matters if it is."""
        inputs = circuit.nodes[node].inputs
        return [found[gate] for gate in inputs if gate in found and not bits.get(-gate, 0) & hidden[node]]

    for component in components:
        first = component[0]
        kind = circuit.nodes[first].kind
        if kind == LEAF:
            trend = Trend(bits[first], 0, True, False) if first in bits else _STEADY
        elif len(component) == 1:
            trend = _joined(kind, inputs_of(first))
        else:  # By induction on the rounds to the fixed point, a cycle has whatever form each of its steps keeps.
            outside = _merged([trend for node in component for trend in inputs_of(node)])
            found.update(dict.fromkeys(component, outside))
            trend = _merged([_joined(circuit.nodes[node].kind, inputs_of(node)) for node in component])
        negated = trend if trend is _STEADY else trend.negated()
        for node in component:
            found[node], found[-node] = trend, negated
    return found


def _merged(parts: list[Trend]) -> Trend:
    rises, falls, coverages, negated_coverages = zip(_STEADY, *parts, strict=True)
    union = functools.partial(functools.reduce, operator.or_)
    return Trend(union(rises), union(falls), all(coverages), all(negated_coverages))


def _joined(kind: Kind, parts: list[Trend]) -> Trend:
    moving = [part for part in parts if part.rises or part.falls]
    if len(moving) < 2:
        return moving[0] if moving else _STEADY
    rises, falls, is_coverage, is_negated_coverage = _merged(moving)
    return Trend(rises, falls, is_coverage and kind == ANY, is_negated_coverage and kind == ALL)


def _hidden(
    circuit: Circuit, components: list[Sequence[int]], roots: Sequence[Gate], bits: dict[Gate, int]
) -> dict[int, int]:
    """For each node, switches that make it irrelevant, as every way up from it passes a disjunction with the switch.

    A lever that makes an atom true gives `switch or (body and not switch)`, which would seem to cut both ways.
    """
    users = readers_of(circuit, roots)
    masking = {}  # For each disjunction, its switches.
    for node in itertools.chain.from_iterable(components):
        kind, inputs = circuit.nodes[node]
        masking[node] = sum(bits.get(gate, 0) for gate in set(inputs)) if kind == ANY else 0
    hidden = dict.fromkeys(masking, 0)
    tops = set(map(abs, roots))
    for component in reversed(components):
        for _ in range(_PASSES_ON_A_CYCLE if len(component) > 1 else 1):
            for node in component:
                if node not in tops:
                    ways = (hidden[user] | masking[user] for user in users[node])
                    hidden[node] = functools.reduce(operator.and_, ways)
    return hidden
