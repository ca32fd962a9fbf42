"""Bounds over every precise model that fits a partly known one.

The unknown weights go through the same twin and diagram as numbers do, and come out as formulas to optimise.
"""

from __future__ import annotations

import functools
import math
import time
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from plpcf.analysis.bounds import formulas
from plpcf.analysis.bounds.extremes import PRECISION, Minimum
from plpcf.analysis.bounds.fitting import fitting_models
from plpcf.analysis.bounds.formulas import Formula, Operation, Value
from plpcf.analysis.bounds.nonlinear import Program
from plpcf.analysis.bounds.ranges import Ranges
from plpcf.analysis.bounds.space import Model, without_cancelled
from plpcf.analysis.bounds.witness import witness
from plpcf.analysis.question import Resolver
from plpcf.analysis.reasoner import Reasoner
from plpcf.errors import Error
from plpcf.progress import time_left
from plpcf.results import Interval

_DEFAULT_SECONDS = 30.0  # For the searches of one call that has no time limit.
_RESERVE = 0.15  # The share of a time limit that is kept for what follows the searches.


class Bounds:
    ring = staticmethod(formulas.ring)
    ratio = staticmethod(formulas.ratio)

    def __init__(self, reasoner: Reasoner, resolver: Resolver) -> None:
        self._program = reasoner.program
        if reasoner.options.engine not in ("auto", "bdd"):
            raise Error(
                f"the engine {reasoner.options.engine} cannot give bounds", None, "leave the choice of engine to plpcf"
            )
        self.options = reasoner.options._replace(engine="bdd", fractions=True)
        self._space = fitting_models(reasoner, resolver, self.options)
        self.begin()

    def begin(self) -> None:
        """Start the clock of a call."""
        self._deadline = time.monotonic() + (
            time_left() * (1 - _RESERVE) if time_left() < math.inf else _DEFAULT_SECONDS
        )

    def is_possible(self, weight: Value) -> bool:
        """Whether some fitting model makes a probability positive. If any does, an inner point does."""
        if self._space.at(self._space.base, weight):
            return True
        couplings = self._space.couplings_of(weight)
        if not couplings or not self._space.at({}, weight):
            return False
        goal, seconds = -weight, self._time_for_one() - time.monotonic()
        return Program(self._space, [goal], couplings).minimise(goal, seconds, relative=True).bound < -PRECISION

    def largest(self, values: Sequence[Value]) -> Value:
        return functools.reduce(lambda one, other: (one + other + abs(one - other)) / Fraction(2), values)

    def always_exceeds(self, one: Value, other: Value, evidence: Value) -> bool:
        difference = one - other
        simple = self._simplify(difference)
        if not isinstance(simple, Formula):
            return simple > 1e-12
        return (
            Minimum(self._space, difference, simple, evidence, lambda: -math.inf, self._time_for_one()).bound
            > PRECISION / 100
        )

    def interval(self, value: Value, evidence: Value, name: str) -> Interval:
        simple = self._simplify(value)
        if not isinstance(simple, Formula):
            write = functools.partial(self._witness_of_any, evidence, name, _tidy(simple, 0))
            return Interval(_tidy(simple, 0), _tidy(simple, 0), witnesses=(write, write))
        outer = functools.cache(lambda: self._outer(value))
        low = Minimum(self._space, value, simple, evidence, lambda: outer()[0], self._time_for_one())
        high = Minimum(self._space, -value, -simple, evidence, lambda: -outer()[1], self._time_for_one())
        if not (low.is_sharp and high.is_sharp):
            inner = (low.attained, -high.attained) if low.model is not None and high.model is not None else None
            return Interval(min(low.bound, low.attained) + 0.0, 0.0 - min(high.bound, high.attained), "outer", inner)
        size = max((abs(end.attained) for end in (low, high) if math.isfinite(end.attained)), default=0)
        ends = sorted((_tidy(low.attained, size), _tidy(-high.attained, size)))
        writers = [
            end.model is not None and functools.partial(self._witness, end.model, name, at)
            for end, at in zip((low, high), ends, strict=True)
        ]
        return Interval(ends[0], ends[1], witnesses=tuple(writers))

    def _time_for_one(self) -> float:
        """The deadline for one end of one figure. It leaves time for the others."""
        return time.monotonic() + (self._deadline - time.monotonic()) / 2

    def _simplify(self, value: Value) -> Any:
        try:
            simple = self._space.simplify(value)
        except ZeroDivisionError:
            raise Error("a quantity divides by 0 in every fitting model") from None
        shares = [node for node in formulas.nodes(simple) if isinstance(node, Operation) and node.name == "share"]
        wholes = [node.args[1] for node in shares]
        ranges = Ranges(self._space.polytopes(*wholes), *wholes)
        for node in shares:
            node.name = "/" if ranges[node.args[1]][0] > 0 else "share"
        return simple if any(node.name == "share" for node in shares) else without_cancelled(simple)

    def _outer(self, value: Value) -> tuple[float, float]:
        """A range by interval arithmetic. For P(A | B) it bounds A and its complement apart, which rare evidence cannot blur."""
        complement: Callable[[], Value] | None = getattr(value, "complement", None)
        parts = [value.args[0], complement()] if complement and isinstance(value, Operation) else [value]
        ranges = Ranges(self._space.polytopes(*parts), *parts)
        if len(parts) == 1:
            return float(ranges[value][0]), float(ranges[value][1])
        (low, high), (other_low, other_high) = (ranges[part] for part in parts)
        return float(low / (low + other_high) if other_high else 1), float(high / (high + other_low) if high else 0)

    def _witness(self, model: Model, name: str, value: float) -> str:
        return witness(
            self._program,
            functools.partial(self._space.point, model),
            f"A precise model in which {name} is {value:.8g}.",
        )

    def _witness_of_any(self, evidence: Value, name: str, value: float) -> str:
        model: Model | None = self._space.base
        if not self._space.at(self._space.base, evidence):
            program = Program(self._space, [evidence], self._space.couplings_of(evidence)).keep_positive([evidence])
            model = program.minimise(0, _DEFAULT_SECONDS).model
        return self._witness({**self._space.base, **(model or {})}, name, value)


def _tidy(value: Any, size: float) -> float:
    """Drop the last digits, which are the solvers' noise."""
    return 0.0 if abs(value) < 1e-13 * size else float(f"{float(value):.13g}")
