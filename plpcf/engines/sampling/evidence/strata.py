"""Explanations that particles lose, and populations of their own for them.

A switch is a gate over a few choices that many gates read: a rate that holds all along, or a fault of the laboratory.
Particles settle it early, and no move turns it once much rests on it. If it is rare, or the first observations speak
against it, every population may lose it though the later ones speak for it, and no spread would betray that. So a pilot
is made to keep each switch that a population hardly shows. Those that turn out to matter are sampled apart.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from plpcf.base.arrays import Floats
from plpcf.circuit.gates import LEAF, Circuit, Gate
from plpcf.engines.rings import fractions
from plpcf.engines.sampling.bits import masks, shares, take_samples
from plpcf.engines.sampling.evidence.draws import CoinSamples, Collapse
from plpcf.engines.sampling.evidence.particles import Particles
from plpcf.engines.sampling.evidence.populations import Histories
from plpcf.engines.sampling.tapes.layout import lay_out
from plpcf.engines.sampling.tapes.tape import Tape

_MOST_LEAVES, _FEWEST_READERS = 12, 4  # Of a switch.
_HARDLY = 0.05  # The share of a population.
_MOST_SUSPECTS = 4
_NEGLIGIBLE = 1e-3  # A share of the posterior.
_PILOT_ERROR = 3  # A factor.
_DRAWS_OF_A_VALUE = 10  # In a population that is large enough to meet a switch.


class Strata:
    """Particles for each of some cases that exclude one another and leave nothing out."""

    def __init__(self, cases: Sequence[Particles]) -> None:
        self._cases = cases
        self.coins = cases[0].coins
        self.log_unit = float(np.logaddexp.reduce([case.log_unit for case in cases]))

    def strengthened(self) -> Strata:
        return Strata([case.strengthened() for case in self._cases])

    def words(self, wanted: int) -> int:
        return max(case.words(1) for case in self._cases)

    def cost(self, wanted: int) -> int:
        return sum(case.cost(1) for case in self._cases)

    def draw(self, rng: np.random.Generator, wanted: int) -> CoinSamples:
        """One population, to which one of each case contributes in proportion to its weight."""
        draws = [case.draw(rng, 1) for case in self._cases]
        units = np.exp([case.log_unit - self.log_unit for case in self._cases])
        weights = units * np.ravel([draw.weights for draw in draws])
        sizes = [draw.trials for draw in draws]
        total = weights.sum(keepdims=True)
        chosen = rng.choice(sum(sizes), max(sizes), p=np.repeat(weights / total / sizes, sizes) if total else None)
        coins = take_samples(np.hstack([draw.coins for draw in draws]), chosen)
        is_held = take_samples(np.hstack([draw.is_held for draw in draws if draw.is_held is not None]), chosen)
        return CoinSamples(coins, np.repeat(masks(total > 0), coins.shape[1]), len(chosen), total, is_held)


def stratified(
    circuit: Circuit, constraints: Sequence[Gate], particles: Particles, rng: np.random.Generator
) -> Particles | Strata:
    """These particles, unless they lose a switch that matters."""

    def tape(outputs: Sequence[Gate]) -> Tape:
        return lay_out(circuit, circuit.cone(outputs), outputs, particles.coins.first_row, len(particles.coins))

    def given(gates: Sequence[Gate], most_particles: float = math.inf) -> Particles:
        return Particles(tape([*gates, *constraints]), particles.coins, rng, most_particles)

    readers = _switches(circuit, constraints)
    if not readers:
        return particles
    shown = dict(zip(readers, _shown(tape(list(readers)), particles, rng), strict=True))
    shown |= {-gate: 1 - share for gate, share in shown.items()}
    suspects = _outstanding({gate: readers[abs(gate)] for gate, share in shown.items() if share < _HARDLY})
    cases: list[Particles] = []
    others: list[Gate] = []  # What rules out the cases so far.
    # Some explanations need several switches at once.
    for gate in dict.fromkeys([circuit.all(suspects), *suspects] if suspects else []):
        try:
            case = given([gate, *others], max(particles.size, _DRAWS_OF_A_VALUE / _least_weight(circuit, gate)))
        except Collapse:  # The evidence rules it out, or a coin is too rare to draw. `Particles` looks for those.
            continue
        if case.log_unit - particles.log_unit > math.log(_NEGLIGIBLE + _PILOT_ERROR * shown.get(gate, 0)):
            cases.append(case)
            others.append(-gate)
    return Strata([*cases, given(others)]) if cases else particles


def _switches(circuit: Circuit, constraints: Sequence[Gate]) -> dict[int, int]:
    """Each, with the number of gates that read it."""
    leaves: dict[int, int] = {}  # Under each node that has few.
    readers: Counter[int] = Counter()
    for node in circuit.cone(constraints):
        kind, inputs = circuit.nodes[node]
        if kind == LEAF:
            leaves[node] = 1
            continue
        small = [abs(gate) for gate in inputs if abs(gate) in leaves]
        for each in small:
            readers[each] += 1
        if len(small) == len(inputs) and (own := sum(leaves[each] for each in small)) <= _MOST_LEAVES:
            leaves[node] = own
    return {node: number for node, number in readers.items() if number >= _FEWEST_READERS}


def _least_weight(circuit: Circuit, gate: Gate) -> float:
    choices = circuit.choices_under([gate])
    weights = (float(weight) for choice in choices for weight in fractions(circuit.choices[choice]))
    return min(filter(None, weights), default=1)


def _shown(tape: Tape, particles: Particles, rng: np.random.Generator) -> Floats:
    """Of the samples in a population in which each output holds."""
    population = particles.draw(rng, 1)
    assert population.is_held is not None
    values = tape.memory(len(population.kept))
    values[tape.coins] = Histories(population.coins, population.is_held).completed(particles.coins, rng)
    return shares(tape.run(values))


def _outstanding(readers: dict[Gate, int]) -> list[Gate]:
    """The few with the most readers. Among many alike, such as a trait of each person, none decides much."""
    ranked = sorted(readers, key=readers.__getitem__, reverse=True)
    usual = readers[ranked[_MOST_SUSPECTS]] if len(ranked) > _MOST_SUSPECTS else 0
    return [gate for gate in ranked if readers[gate] > 1.5 * usual]
