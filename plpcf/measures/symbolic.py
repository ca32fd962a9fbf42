"""The measure that weighs nothing yet. Its figures are formulas, to be evaluated for any values of the parameters."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, cast

import numpy as np

from plpcf.base.arrays import Floats
from plpcf.base.errors import Error
from plpcf.base.figures import Figure
from plpcf.base.options import Options
from plpcf.circuit.gates import Gate
from plpcf.circuit.simplify import Problem
from plpcf.engines import Ring
from plpcf.grounding.worlds import Worlds
from plpcf.measures.derivatives import Calculator, Dual
from plpcf.measures.measure import Evidence, Expectation, Joint, Measure, Name, NotPrecise, Semantics, Value
from plpcf.measures.reweighing import Reweighable, Reweighing
from plpcf.syntax.terms import Struct, Term
from plpcf.transform.annotations import applied, named, number

_UNSUPPORTED = "only queries and quantities can be compiled"


class Unevaluated:
    """Arithmetic whose parameters are the names of `Sum`s."""

    def __init__(self, term: Term) -> None:
        self.term = term

    def __add__(self, other: Unevaluated) -> Unevaluated:
        return Unevaluated(applied("+", self.term, other.term))

    def __sub__(self, other: Unevaluated) -> Unevaluated:
        return Unevaluated(applied("-", self.term, other.term))

    def __mul__(self, other: Unevaluated) -> Unevaluated:
        return Unevaluated(applied("*", self.term, other.term))

    def __truediv__(self, other: Unevaluated) -> Unevaluated:
        return Unevaluated(applied("/", self.term, other.term))

    def __neg__(self) -> Unevaluated:
        return Unevaluated(applied("-", 0, self.term))


class Sum(NamedTuple):
    """Some of the probabilities of one compiled problem, each times an amount."""

    problem: int
    queries: list[int]
    amounts: Floats


class SymbolicSemantics(Semantics):
    varies_parameters = True

    def __init__(self, options: Options, usual: Semantics) -> None:
        self._options, self._usual = options, usual
        self.problems: list[Reweighable] = []
        self.sums: dict[Struct, Sum] = {}

    def measure(self, worlds: Worlds, evidence: Evidence) -> Measure:
        self._usual.require_settled(lambda: worlds)
        return _SymbolicMeasure(worlds, evidence, self._options, self)


class Evaluated:
    """The formulas of a semantics, for `size` settings of the parameters."""

    def __init__(self, semantics: SymbolicSemantics, parameters: Calculator, size: int) -> None:
        self._sums, self._size = semantics.sums, size
        self._results = [Reweighing(problem, parameters, size) for problem in semantics.problems]
        self._calculator = Calculator(
            {
                name: Dual.parameter(name, amounts @ self._results[problem].probabilities[queries])
                for name, (problem, queries, amounts) in self._sums.items()
            }
        )
        self.log_evidence = self._results[0].log_evidence

    def value(self, formula: Unevaluated) -> Floats:
        """It is nan where it is undefined."""
        value = np.broadcast_to(self._calculator.value(formula.term).value, self._size)
        return np.where(np.isfinite(value), value, np.nan)

    def gradient(self, formula: Unevaluated) -> dict[Struct, Floats]:
        """It leaves out parameters that the formula cannot depend on."""
        factors: dict[int, Floats] = {}
        for name, slope in self._calculator.value(formula.term).slopes.items():
            problem, queries, amounts = self._sums[name]
            own = factors.setdefault(problem, np.zeros(self._results[problem].probabilities.shape))
            np.add.at(own, queries, np.outer(amounts, np.where(np.isfinite(slope), slope, 0)))
        found: dict[Struct, Floats] = {}
        for problem, own in factors.items():
            for name, slope in self._results[problem].gradient(own).items():
                found[name] = found.get(name, 0) + slope
        return found


class _SymbolicMeasure(Measure):
    def __init__(self, worlds: Worlds, evidence: Evidence, options: Options, semantics: SymbolicSemantics) -> None:
        super().__init__(worlds, evidence, options)
        self._semantics = semantics

    def expectations(self, asked: Sequence[Expectation]) -> list[Value | None]:
        problems, sums = self._semantics.problems, self._semantics.sums
        places: dict[Gate, int] = {}

        def summed(amounts: Mapping[Gate, Fraction | int], given: Gate) -> Unevaluated:
            queries = [places.setdefault(self.circuit.both(gate, given), len(places)) for gate in amounts]
            name = Struct("sum", (len(sums),))
            sums[name] = Sum(len(problems), queries, np.array([*amounts.values()], float))
            return Unevaluated(named(name, 0))

        values: list[Value | None] = [summed(amounts, given) / summed({given: 1}, given) for amounts, given in asked]
        problems.append(Reweighable(Problem(self.circuit, self.evidence, list(places)), self.options))
        return values

    def evidence_probability(self) -> Value:
        """Its logarithm is `Evaluated.log_evidence`."""
        return None

    def number(self, constant: Fraction) -> Value:
        return Unevaluated(number(constant))

    def apply(self, function: Callable[..., Fraction], name: str, values: Sequence[Value]) -> Value:
        return Unevaluated(Struct(name, tuple(value.term for value in values)))

    def figures(self, values: Mapping[Name, Value], minor: Collection[Name] = ()) -> dict[Name, Figure]:
        return cast("dict[Name, Figure]", dict(values))

    def joint(self, sums: Sequence[Mapping[Gate, int]]) -> Joint:
        raise Error(_UNSUPPORTED)

    def largest(self, values: Sequence[Value]) -> Value:
        raise Error(_UNSUPPORTED)

    def exceeds(self, one: Value, other: Value) -> bool:
        raise Error(_UNSUPPORTED)

    def precise_ring(self) -> Ring:
        raise NotPrecise(_UNSUPPORTED)
