"""A quantity as a function of the probabilities of some gates, so that the chain rule carries its influences."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

from plpcf.base.errors import Error
from plpcf.circuit.gates import ALWAYS
from plpcf.measures.derivatives import Calculator, Dual
from plpcf.measures.measure import Measure, Value
from plpcf.questions import quantities
from plpcf.questions.quantities import Mean, Probability
from plpcf.syntax.arithmetic import PARAMETER
from plpcf.syntax.terms import Goal, Struct, Term


class Quantity:
    def __init__(self, expression: Goal, statistics: Mapping[Term, Probability | Mean], measure: Measure) -> None:
        self._expression, self._measure = expression, measure
        self._asked = {term: each.grounded(measure.worlds) for term, each in statistics.items()}
        self._joints = {
            term: [(measure.circuit.both(gate, given), Fraction(amount)) for gate, amount in amounts.items()]
            for term, (amounts, given) in self._asked.items()
        }
        needed = [gate for joints in self._joints.values() for gate, _ in joints]
        self.gates = list(dict.fromkeys([*needed, *(given for _, given in self._asked.values()), ALWAYS]))

    def differentiated(self, chances: Sequence[Value]) -> tuple[Value, list[float]]:
        """The value, and its derivative by the probability of each of the `gates`, given those probabilities."""
        chance_of = dict(zip(self.gates, chances, strict=True))
        number = self._measure.number
        known: dict[Term, Value] = {}
        for term, (_, given) in self._asked.items():
            part = sum((chance_of[gate] * number(amount) for gate, amount in self._joints[term]), number(Fraction(0)))
            known[term] = part / chance_of[given] if chance_of[given] else None
        value = quantities.evaluate(self._expression.term, known, number, self._expression.span)

        slopes = dict.fromkeys(self.gates, 0.0)
        for term, slope in _slopes(self._expression.term, known).items():
            given = self._asked[term].given
            by_part = slope * float(1 / chance_of[given])
            for gate, amount in self._joints[term]:
                slopes[gate] += by_part * amount
            slopes[given] -= by_part * float(known[term])
        slopes[ALWAYS] = 0.0  # Nothing moves it.
        if not all(map(math.isfinite, slopes.values())):
            hint = "explain each prob and expect of it in a run of its own"
            raise Error("this quantity has no finite derivative at its value", self._expression.span, hint)
        return value, list(slopes.values())


def _slopes(expression: Term, known: Mapping[Term, Value]) -> dict[Term, float]:
    """The derivative by each statistic, for which the calculator takes it as a parameter."""
    names = {term: Struct("statistic", (number,)) for number, term in enumerate(known)}

    def named(term: Term) -> Term:
        if term in names:
            return Struct(PARAMETER, (names[term], 0))
        return term._replace(args=tuple(map(named, term.args))) if type(term) is Struct else term

    calculator = Calculator({name: Dual.parameter(name, float(known[term])) for term, name in names.items()})
    found = calculator.value(named(expression)).slopes
    return {term: float(found.get(name, 0)) for term, name in names.items()}
