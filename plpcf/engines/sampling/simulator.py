"""Running some gates on contexts that are drawn given the evidence."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from plpcf.circuit.gates import ALWAYS, NEVER, Gate
from plpcf.engines.sampling.abduction import Abduction, ExactPart
from plpcf.engines.sampling.bits import Bits, Floats
from plpcf.engines.sampling.coins import Coins
from plpcf.engines.sampling.rejection import Candidates
from plpcf.engines.sampling.tape import choices_in, lay_out

Amounts: TypeAlias = Mapping[Gate, Fraction | float]  # A sum of the amounts of the gates that hold.

_FEWEST_WORDS = 128  # In a draw, however coarse the precision, so that its overhead is small.


class Simulator:
    """Its coins are those of the abduction's source, then those of its exact parts, and then the free ones."""

    def __init__(self, abduction: Abduction, sums: Sequence[Amounts]) -> None:
        circuit = abduction.circuit
        gates = list(dict.fromkeys([NEVER, *(gate for amounts in sums for gate in amounts)]))
        self.position = {gate: number for number, gate in enumerate(gates)}  # Among the outputs.
        outputs = abduction.simplified(gates)
        self.constants = {gate: output for gate, output in zip(gates, outputs, strict=True) if abs(output) == ALWAYS}
        cone = circuit.cone(outputs)

        self._source = abduction.source
        choices = choices_in(circuit, cone)
        read = set(choices)
        self._others: list[ExactPart | Coins] = [part for part in abduction.exact_parts if read & part.first_row.keys()]
        drawn = set(self._source.coins.first_row).union(*(own.first_row for own in self._others))
        self._others.append(abduction.coins([choice for choice in choices if choice not in drawn]))
        self.first_row = dict(self._source.coins.first_row)
        coins = len(self._source.coins)
        for own in self._others:
            self.first_row |= {choice: coins + row for choice, row in own.first_row.items()}
            coins += len(own)
        self.tape = lay_out(circuit, cone, outputs, self.first_row, coins)
        self._words = math.ceil(min(self.tape.words, max(abduction.usual_words, _FEWEST_WORDS)))
        self.cost = self._source.cost(self._words) + self.tape.size * self._words  # Of a draw, in words.

    def draw(self, rng: np.random.Generator) -> Candidates:
        return self._source.draw(rng, self._words)

    def contexts(self, rng: np.random.Generator, draw: Candidates) -> Iterator[Bits]:
        """The tape's memory with all its coins filled in, for one stretch of the draw's samples after another."""
        for first in range(0, len(draw.kept), self.tape.words):
            given = draw.coins[:, first : first + self.tape.words]
            values = self.tape.memory(given.shape[1])
            coins, start = values[self.tape.coins, 0], len(given)
            coins[:start] = given
            for own in self._others:
                own.draw(rng, coins[start : start + len(own)])
                start += len(own)
            yield values

    def outputs(self, values: Bits) -> Bits:
        self.tape.run(values)
        return self.tape.outputs.read(values)[:, 0]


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
