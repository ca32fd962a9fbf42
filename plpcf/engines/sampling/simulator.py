"""Running some gates on contexts that are drawn given the evidence."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from plpcf.base.arrays import Floats, Indices
from plpcf.circuit.gates import ALWAYS, NEVER, Gate
from plpcf.engines.sampling.bits import Bits, choose
from plpcf.engines.sampling.coins import Coins
from plpcf.engines.sampling.evidence.abduction import Abduction, ExactPart
from plpcf.engines.sampling.evidence.draws import CoinSamples
from plpcf.engines.sampling.tapes.layout import choices_in, lay_out

Amounts: TypeAlias = Mapping[Gate, Fraction | float]  # A sum of the amounts of the gates that hold.

_FEWEST_WORDS = 128  # In a draw, however coarse the precision, so that its overhead is small.
# A particle leaves most coins open, and is completed several times if that adds no more than this share to its cost.
_COMPLETING, _MOST_COMPLETIONS = 0.2, 8


class Completion(NamedTuple):
    """Samples with all their coins."""

    values: Bits  # The tape's memory, ready for a run.
    words: Indices  # Where they stand in the draw.


class Simulator:
    """Its coins are those of the abduction's source, then those of its exact parts, and then the free ones."""

    def __init__(self, abduction: Abduction, sums: Sequence[Amounts]) -> None:
        circuit = abduction.circuit
        gates = list(dict.fromkeys([NEVER, *(gate for amounts in sums for gate in amounts)]))
        self.position = {gate: number for number, gate in enumerate(gates)}  # Among the outputs.
        outputs = abduction.simplified(gates)
        self.constants = {gate: output for gate, output in zip(gates, outputs, strict=True) if abs(output) == ALWAYS}
        cone = circuit.cone(outputs)

        self._source = source = abduction.source
        choices = choices_in(circuit, cone)
        read = set(choices)
        self._exact_parts = [part for part in abduction.exact_parts if read & part.first_row.keys()]
        drawn = set(source.coins.first_row).union(*(part.first_row for part in self._exact_parts))
        self._free = abduction.coins([choice for choice in choices if choice not in drawn])
        self.first_row = dict(source.coins.first_row)
        coins = len(source.coins)
        others: list[ExactPart | Coins] = [*self._exact_parts, self._free]
        for own in others:
            self.first_row |= {choice: coins + row for choice, row in own.first_row.items()}
            coins += len(own)
        self.tape = lay_out(circuit, cone, outputs, self.first_row, coins)

        self._wanted = math.ceil(min(self.tape.words, max(abduction.usual_words, _FEWEST_WORDS)))
        drawing, running = source.cost(self._wanted), self.tape.size * source.words(self._wanted)
        affordable = min(max(int(_COMPLETING * drawing / running), 1), _MOST_COMPLETIONS)
        self.completions = affordable if abduction.uses_particles else 1
        self.cost = drawing + self.completions * running  # Of a draw, in words.

    def draw(self, rng: np.random.Generator) -> CoinSamples:
        return self._source.draw(rng, self._wanted)

    def contexts(self, rng: np.random.Generator, draw: CoinSamples, completions: int) -> Iterator[Completion]:
        """For one stretch of the draw after another, so many times each. Each overwrites the one before."""
        for first in range(0, len(draw.kept), self.tape.words):
            stretch = slice(first, first + self.tape.words)
            words = np.arange(len(draw.kept))[stretch]
            given = draw.coins[:, stretch]
            values = self.tape.memory(len(words))
            coins = values[self.tape.coins]
            open_coins = self._source.coins.redraws(rng, np.empty(given.shape, np.uint64))
            free_coins = self._free.redraws(rng, coins[len(coins) - len(self._free) :])
            for _ in range(completions):
                start = len(given)
                coins[:start] = (
                    given if draw.is_held is None else choose(draw.is_held[:, stretch], given, next(open_coins))
                )
                for part in self._exact_parts:
                    part.draw(rng, coins[start : start + len(part)])
                    start += len(part)
                next(free_coins)
                yield Completion(values, words)


def limits(amounts: Amounts, constants: Mapping[Gate, Gate]) -> tuple[Fraction | float, Fraction | float]:
    """The least and the most that a sum can be, where some gates are known to be ALWAYS or NEVER."""
    certain = sum(amount for gate, amount in amounts.items() if constants.get(gate, gate) == ALWAYS)
    others = [amount for gate, amount in amounts.items() if abs(constants.get(gate, gate)) != ALWAYS]
    return certain + sum(min(each, 0) for each in others), certain + sum(max(each, 0) for each in others)


class Adder:
    """Finds the totals of some sums from how often each output held."""

    def __init__(self, sums: Sequence[Amounts], position: Mapping[Gate, int]) -> None:
        filled = [amounts or {NEVER: 0} for amounts in sums]
        self._terms = np.array([position[gate] for amounts in filled for gate in amounts], np.intp)
        self._amounts = np.array([float(amount) for amounts in filled for amount in amounts.values()])
        self._starts = np.cumsum([0, *map(len, filled)])[:-1]

    def totals(self, hits: Floats) -> Floats:
        """Both have a column for each group of samples."""
        return np.add.reduceat(hits[self._terms] * self._amounts[:, np.newaxis], self._starts)
