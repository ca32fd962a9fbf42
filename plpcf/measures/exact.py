"""The exact measure of a model whose probabilities are all known."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

from plpcf import engines
from plpcf.base.figures import Figure, plain
from plpcf.base.options import Options
from plpcf.circuit.gates import Gate
from plpcf.circuit.simplify import Problem
from plpcf.grounding.reasoner import Worlds
from plpcf.measures.measure import Evidence, Measure, Name, Semantics, Value
from plpcf.measures.weighed import WeighedMeasure

_FEW_WEIGHINGS = 10  # After these, ProbLog's compiler costs more than it is worth, even on a small model.


class ExactMeasure(WeighedMeasure):
    """Its values are Decimals, which do not underflow, or Fractions."""

    def __init__(
        self, worlds: Worlds, evidence: Evidence, options: Options, weighings: Iterator[int] | None = None
    ) -> None:
        super().__init__(worlds, evidence, options)
        self.ring = engines.numbers(options)
        self._weighings = weighings or itertools.count()  # Counts those of the whole model.

    def weigh(self, evidence: list[Gate], gates: list[Gate], ring: engines.Ring | None = None) -> list[Value]:
        often = next(self._weighings) >= _FEW_WEIGHINGS
        return engines.weigh(Problem(self.circuit, evidence, gates), self.options, ring or self.ring, often=often)

    def number(self, constant: Fraction) -> Value:
        return constant if self.options.fractions else Decimal(constant.numerator) / constant.denominator

    def largest(self, values: Sequence[Value]) -> Value:
        return max(values)

    def exceeds(self, one: Value, other: Value) -> bool:
        return one > other

    def figures(self, values: Mapping[Name, Value], minor: Collection[Name] = ()) -> dict[Name, Figure]:
        return {name: plain(value) for name, value in values.items()}

    def precise_ring(self) -> engines.Ring:
        return self.ring


class ExactSemantics(Semantics):
    def __init__(self, options: Options) -> None:
        self._options = options
        self._weighings = itertools.count()

    def measure(self, worlds: Worlds, evidence: Evidence) -> Measure:
        return ExactMeasure(worlds, evidence, self._options, self._weighings)
