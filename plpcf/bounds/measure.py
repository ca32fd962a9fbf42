"""The bounded measure, whose values are formulas in the unknown weights and whose figures are intervals."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction

from plpcf.base.errors import Error
from plpcf.base.figures import Figure, Interval
from plpcf.bounds import Bounds
from plpcf.bounds.unknowns.formulas import Formula, Operation
from plpcf.circuit.gates import Gate
from plpcf.circuit.simplify import Problem
from plpcf.engines import Ring
from plpcf.grounding.reasoner import Worlds
from plpcf.questions.measure import Evidence, Expectation, Limits, Measure, Name, NotPrecise, Semantics, Value
from plpcf.questions.pipeline import Session
from plpcf.questions.weighed import WeighedMeasure


class BoundedMeasure(WeighedMeasure):
    def __init__(self, worlds: Worlds, evidence: Evidence, bounds: Bounds) -> None:
        super().__init__(worlds, evidence, bounds.options)
        self.ring = bounds.ring
        self._bounds = bounds

    def weigh(self, evidence: list[Gate], gates: list[Gate], ring: Ring | None = None) -> list[Value]:
        return self._bounds.weigh(Problem(self.circuit, evidence, gates), self.worlds.twin, ring)

    def is_possible(self, weight: Value) -> bool:
        return self._bounds.is_possible(weight)

    def ratio(self, part: Value, whole: Value, limits: Limits, is_share: bool = False) -> Value:
        return self._bounds.ratio(part, whole, limits, is_share)

    def common_denominator(self, total: Value) -> Value:
        """One formula under every ratio keeps their differences simple."""
        return self.evidence_probability()

    def conditional(self, asked: Expectation, part: Value, whole: Value) -> Value:
        value = super().conditional(asked, part, whole)
        if isinstance(value, Operation) and list(asked.amounts.values()) == [1]:
            (gate,) = asked.amounts
            value.complement = lambda: self.weigh(self.evidence, [self.circuit.all([-gate, asked.given])])[1]
        return value

    def number(self, constant: Fraction) -> Value:
        return constant

    def largest(self, values: Sequence[Value]) -> Value:
        return self._bounds.largest(values)

    def exceeds(self, one: Value, other: Value) -> bool:
        return self._bounds.always_exceeds(one, other, self.evidence_probability())

    def figures(self, values: Mapping[Name, Value], minor: Collection[Name] = ()) -> dict[Name, Figure]:
        evidence = self.evidence_probability()
        return {name: self._bounds.interval(value, evidence, str(name)) for name, value in values.items()}

    def apply(self, function: Callable[..., Fraction], name: str, values: Sequence[Value]) -> Value:
        if any(isinstance(value, Formula) for value in values):
            raise Error(f"{name} has no bounds here: on a partly known model, a quantity may use + - * and /")
        return super().apply(function, name, values)

    def precise_ring(self) -> Ring:
        raise NotPrecise("They need precise probabilities, and this model is partly unknown.")


class BoundedSemantics(Semantics):
    figure_type = Interval

    def __init__(self, session: Session) -> None:
        self._bounds = Bounds(session.reasoner, session.resolver)

    def measure(self, worlds: Worlds, evidence: Evidence) -> Measure:
        return BoundedMeasure(worlds, evidence, self._bounds)

    def begin(self) -> None:
        self._bounds.begin()
