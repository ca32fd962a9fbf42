"""Answering questions with a fit. Each figure is worked out for all the equally good fits, and for the bootstrap."""

from __future__ import annotations

import copy
import functools
import math
import operator
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np

from plpcf import engines
from plpcf.analyses.learn.fitted import fitted_program
from plpcf.analyses.learn.fitting import Fit
from plpcf.base.arrays import Floats
from plpcf.base.errors import Error
from plpcf.base.figures import Estimate, Figure, Interval, Provenance, plain
from plpcf.circuit.gates import Gate
from plpcf.circuit.simplify import Problem
from plpcf.files.reports import tables_document
from plpcf.fitting.bootstrap import FigureEnds, confidence_ends
from plpcf.grounding.worlds import Worlds
from plpcf.measures.derivatives import Calculator, Dual, stated_values
from plpcf.measures.measure import Evidence, Expectation, Limits, Measure, Name, NotPrecise, Semantics, Value
from plpcf.measures.races import races
from plpcf.measures.reweighing import Reweighable, Reweighing, Site, checked_weights, sites_under
from plpcf.measures.weighed import WeighedMeasure
from plpcf.questions.pipeline import Session
from plpcf.syntax.terms import Goal, Struct
from plpcf.transform.annotations import parameters_in
from plpcf.transform.parameters import declared_name, parameters_of

_RELATIVE, _ABSOLUTE = Decimal("1e-4"), Decimal("1e-8")  # How far equally good fits may differ on a figure.
_GUESSES = 4  # Values that are tried for a parameter which the data do not touch.
_SHRINKINGS = 40
_UNDEFINED = Decimal("nan")
_BOUNDS_HINT = "for every answer that fits the data, write intervals such as [0,1] in place of t(...), or mechanisms"


def fitted_session(session: Session, semantics_of: Callable[[Session], Semantics]) -> Session:
    """The session in which questions are asked of a model that has probabilities to learn."""
    if session.options.fractions:
        span = next(each.span for each in parameters_of(session.program).values() if each.is_learnt)
        raise Error("a learnt probability is no exact fraction", span, "leave out --fractions")
    fit = Fit(session)
    return session.with_program(fitted_program(fit), lambda fitted: LearntSemantics(fit, semantics_of(fitted)))


class LearntSemantics(Semantics):
    """`settled` measures the questions on which all fits agree, if no interval is wanted."""

    def __init__(self, fit: Fit, settled: Semantics) -> None:
        self.fit = fit
        self._settled = settled
        self._confidence = fit.session.options.confidence
        self.figure_type = Estimate if self._confidence else settled.figure_type
        self.may_sample = settled.may_sample
        is_settled = all(fit.is_settled(each.name) for each in fit.learnt.values())  # No t(_, X) is, for every X.
        self.varies_parameters = bool(self._confidence) or not is_settled

    def measure(self, worlds: Worlds, evidence: Evidence) -> Measure:
        if self.varies_parameters:
            gates = self._gates(worlds)
            sites = sites_under(worlds.circuit, gates)
            names = self._learnt_in(sites)
            if names and (self._confidence or not all(map(self.fit.is_settled, names))):
                has_races = races(worlds.circuit, worlds.circuit.choices_under(gates))
                if has_races or self.fit.session.options.engine == "sample":
                    self.require_settled(lambda: worlds)
                    raise Error("a sampled figure cannot have a bootstrap interval too", None, "leave out --confidence")
                return _LearntMeasure(worlds, evidence, self.fit, sites)
        return self._settled.measure(worlds, evidence)

    def require_settled(self, worlds: Callable[[], Worlds]) -> None:
        if self.varies_parameters:
            made = worlds()
            for name in self._learnt_in(sites_under(made.circuit, self._gates(made))):
                if not self.fit.is_settled(name):
                    raise _unsettled(self.fit, name, "this probability")

    def begin(self) -> None:
        self._settled.begin()

    def provenance(self) -> Provenance:
        fit, (document, notes) = self.fit, self._settled.provenance()
        own = {"log_likelihood": fit.optimum.log_likelihood, "converged": fit.optimum.is_converged}
        warnings = () if fit.optimum.is_converged else ("Learning did not converge, so these figures may be inexact.",)
        tables = tables_document(dataset.report for dataset in fit.datasets)
        return Provenance({**document, "learning": own, **tables}, notes + warnings)

    def _gates(self, worlds: Worlds) -> list[Gate]:
        start = self.fit.session.sources[0].whole()
        return worlds.gates([Goal(term, start) for term in worlds.twin.asked])

    def _learnt_in(self, sites: list[Site]) -> list[Struct]:
        return [name for site in sites for name in parameters_in(*site.annotations) if self.fit.is_learnt(name)]


class _Versions:
    """One number for each fit. They are Decimals, which do not underflow, and nan where they are undefined."""

    __array_ufunc__ = None

    def __init__(self, numbers: Iterable[Decimal]) -> None:
        self.numbers = list(numbers)

    def combined(self, operation: Callable[[Decimal, Decimal], Decimal], other: object) -> _Versions:
        if isinstance(other, _Versions):
            return _Versions(map(operation, self.numbers, other.numbers))
        if isinstance(other, int | Decimal):
            return _Versions(operation(number, Decimal(other)) for number in self.numbers)
        return NotImplemented

    def __add__(self, other: object) -> _Versions:
        return self.combined(operator.add, other)

    def __sub__(self, other: object) -> _Versions:
        return self.combined(operator.sub, other)

    def __mul__(self, other: object) -> _Versions:
        return self.combined(operator.mul, other)

    def __truediv__(self, other: object) -> _Versions:
        return self.combined(lambda part, whole: part / whole if whole else _UNDEFINED, other)

    def __rsub__(self, other: object) -> _Versions:
        return -self + other

    def __neg__(self) -> _Versions:
        return self * -1

    def __bool__(self) -> bool:
        return any(self.numbers)

    __radd__, __rmul__ = __add__, __mul__


class _LearntMeasure(WeighedMeasure):
    def __init__(self, worlds: Worlds, evidence: Evidence, fit: Fit, sites: list[Site]) -> None:
        super().__init__(worlds, evidence, fit.session.options)
        self._fit = fit
        stated = stated_values(*(annotation for site in sites for annotation in site.annotations))
        self._names = [name for name in stated if fit.is_learnt(name)]
        untouched = {name: stated[name] for name in self._names if name not in fit.values}
        self._fit_count = fit.optimum.points.shape[1] + (_GUESSES if untouched else 0)
        resamples = len(next(iter(fit.resampled.values()), ())) if self.options.confidence else 0
        self._size = self._fit_count + resamples
        values = {name: np.resize(fit.values[name], self._fit_count) for name in self._names if name in fit.values}
        if resamples:
            values = {name: np.concatenate((own, fit.resampled[name])) for name, own in values.items()}
        self._calculator, weights = self._with_guesses(values, untouched, sites)
        self.ring = self._ring
        # A probability is a sum of products, so it is as precise as its weights, however small it is. That fails where
        # a weight is only what rounding has left of a 0.
        self._has_dust = bool(((weights != 0) & (abs(weights) < 100 * float(_ABSOLUTE)))[:, : self._fit_count].any())
        self._probabilities: dict[int, Value] = {}  # By their identity.

    def conditional(self, asked: Expectation, part: Value, whole: Value) -> Value:
        value = super().conditional(asked, part, whole)
        if min(asked.amounts.values(), default=0) > 0:
            self._probabilities[id(value)] = value
        return value

    def weigh(self, evidence: list[Gate], gates: list[Gate], ring: engines.Ring | None = None) -> list[Value]:
        if ring:
            return self._weigh_in(ring, evidence, gates)
        problem = Reweighable(Problem(self.circuit, evidence, gates), self.options)
        result = Reweighing(problem, self._calculator, self._size)
        total = _Versions(Decimal(logarithm).exp() for logarithm in result.log_evidence.tolist())
        return [total, *(total * _Versions(map(Decimal, row)) for row in np.nan_to_num(result.probabilities).tolist())]

    def is_possible(self, weight: Value) -> bool:
        return any(weight.numbers[: self._fit_count]) if isinstance(weight, _Versions) else bool(weight)

    def ratio(self, part: Value, whole: Value, limits: Limits, is_share: bool = False) -> Value:
        ratios = (self.number(Fraction(1)) * part / whole).numbers
        return _Versions(Decimal(0) if is_share and ratio.is_nan() else ratio for ratio in ratios)

    def number(self, constant: Fraction) -> Value:
        return _Versions([Decimal(constant.numerator) / constant.denominator] * self._size)

    def largest(self, values: Sequence[Value]) -> Value:
        def larger(one: Decimal, other: Decimal) -> Decimal:
            return one.max(other)  # This skips a nan.

        return functools.reduce(lambda best, value: best.combined(larger, value), values)

    def exceeds(self, one: Value, other: Value) -> bool:
        gaps = (one - other).numbers[: self._fit_count]
        return all(not gap.is_nan() and gap > _ABSOLUTE for gap in gaps)

    def apply(self, function: Callable[..., Fraction], name: str, values: Sequence[Value]) -> Value:
        def at(place: int) -> Decimal:
            try:
                result = function(*(Fraction(value.numbers[place]) for value in values))
            except (Error, ValueError):
                return _UNDEFINED
            return Decimal(result.numerator) / result.denominator

        return _Versions(map(at, range(self._size)))

    def figures(self, values: Mapping[Name, Value], minor: Collection[Name] = ()) -> dict[Name, Figure]:
        found: dict[Name, Figure] = {}
        for name, value in values.items():
            numbers = (self.number(Fraction(0)) + value).numbers
            fits, resamples = numbers[: self._fit_count], numbers[self._fit_count :]
            is_probability = id(value) in self._probabilities or value is self._total
            if _agree(fits, Decimal(0) if is_probability and not self._has_dust else _ABSOLUTE):
                found[name] = with_confidence(fits[0], resamples, self.options.confidence)
            elif name not in minor:
                raise self._refusal(name, fits)
            else:
                found[name] = Interval(0.0, 1.0, "outer") if value is self._total else plain(fits[0])
        return found

    def precise_ring(self) -> engines.Ring:
        raise NotPrecise("this needs one fit, with no bootstrap, and probabilities that the data settle")

    def _with_guesses(
        self, values: Mapping[Struct, Floats], untouched: Mapping[Struct, float], sites: list[Site]
    ) -> tuple[Calculator, Floats]:
        """Any valid value of a parameter that no row touches fits as well. This also gives the sites' weights."""
        guesses = np.random.default_rng(self.options.seed).uniform(size=(len(untouched), self._size))
        stated = np.array([*untouched.values()])[:, np.newaxis]
        for _ in range(_SHRINKINGS):
            chosen = {**values, **dict(zip(untouched, guesses, strict=True))}
            calculator = Calculator({name: Dual(own) for name, own in chosen.items()})
            found = (weight.value for site in sites for weight in calculator.weights(site.annotations))
            weights = np.array([np.broadcast_to(weight, self._size) for weight in found])
            is_valid = (weights > -float(_ABSOLUTE)).all(axis=0)
            if is_valid.all() or not untouched:
                break
            guesses = np.where(is_valid, guesses, (guesses + stated) / 2)
        return calculator, weights

    def _ring(self, weights: tuple[Value, ...]) -> list[Value]:
        return list(weights) if isinstance(weights[0], _Versions) else engines.decimals(weights)

    def _weigh_in(self, ring: engines.Ring, evidence: list[Gate], gates: list[Gate]) -> list[Value]:
        """A ring sees only weights, so the fits' values go into a view of the circuit."""
        circuit = copy.copy(self.circuit)
        circuit.choices = list(circuit.choices)
        for site in sites_under(circuit, [*evidence, *gates]):
            table = checked_weights(self._calculator, site.annotations, site.span, self._size)
            weights: tuple[Value, ...] = tuple(_Versions(map(Decimal, row)) for row in table.tolist())
            for choice in site.choices:
                circuit.choices[choice] = weights
        return engines.weigh(Problem(circuit, evidence, gates), self.options, ring)

    def _refusal(self, name: object, fits: list[Decimal]) -> Error:
        subject = name if isinstance(name, str) else "this question"
        known = [number for number in fits if not number.is_nan()]
        unsettled = [each for each in self._names if not self._fit.is_settled(each)]
        if not known or not unsettled:
            return Error(f"cannot compute {subject} for the fitted model")
        culprit = min(unsettled, key=lambda each: each in self._fit.values)
        spread = (
            f"from {min(known):.3g} to {max(known):.3g}" if len(known) == len(fits) else "to it, and some give none"
        )
        return _unsettled(self._fit, culprit, subject, f"answers {spread}")


def with_confidence(number: Decimal, resamples: Sequence[Decimal], level: float | None) -> Figure:
    """A resample in which the figure is undefined could lie anywhere."""
    estimate = float(number)
    if not level or not resamples or (number and not estimate):  # The last is too small for an interval of floats.
        return plain(number)
    ends = [
        FigureEnds(-math.inf, math.inf) if each.is_nan() else FigureEnds(float(each), float(each)) for each in resamples
    ]
    own = FigureEnds(estimate, estimate)
    low, high = confidence_ends(own, ends, level)
    if all(0 <= each.low <= 1 for each in (own, *ends)):  # It may be a probability.
        low, high = max(low, 0.0), min(high, 1.0)
    return Estimate(estimate, low, high, "bootstrap", level)


def _agree(numbers: list[Decimal], slack: Decimal) -> bool:
    if any(number.is_nan() for number in numbers):
        return False
    return max(numbers) - min(numbers) <= _RELATIVE * max(map(abs, numbers)) + slack


def _unsettled(fit: Fit, culprit: Struct, subject: str, answers: str = "other values") -> Error:
    span = fit.learnt[declared_name(culprit)].span
    if not fit.has_data:
        hint = "name a table with :- data('file.csv')., or run plpcf learn with examples; " + _BOUNDS_HINT
        return Error(f"there are no data to learn this probability from, and {subject} depends on it", span, hint)
    reason = f"equally good fits give {answers}" if culprit in fit.values else "no row bears on this probability"
    return Error(f"the data do not settle {subject}: {reason}", span, _BOUNDS_HINT)
