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
from plpcf.analysis.bounds.cancelling import without_cancelled
from plpcf.analysis.bounds.extremes import FLOORS, PRECISION, Minimum, Objective
from plpcf.analysis.bounds.fitting import fitting_models
from plpcf.analysis.bounds.formulas import Formula, Operation, Value
from plpcf.analysis.bounds.known import KnownTables
from plpcf.analysis.bounds.ranges import Range, range_of
from plpcf.analysis.bounds.space import Model
from plpcf.analysis.bounds.witness import witness
from plpcf.analysis.question import Resolver
from plpcf.analysis.reasoner import Reasoner
from plpcf.errors import Error
from plpcf.inference import engines
from plpcf.inference.simplify import Problem
from plpcf.inference.weights import Unknown
from plpcf.progress import time_left
from plpcf.results import Interval
from plpcf.transform import Twin

_DEFAULT_SECONDS = 30.0  # For the searches of one call that has no time limit.
_RESERVE = 0.2  # The share of a time limit that is kept for what follows the searches.
_SHARE_OF_ONE_END = 0.5  # Of the time that is left.
_FEW_CHOICES = 40  # A precise problem with more of them is worth the best engine, and its rounding.


class Bounds:
    ring = staticmethod(formulas.ring)
    ratio = staticmethod(formulas.ratio)

    def __init__(self, reasoner: Reasoner, resolver: Resolver) -> None:
        self._program = reasoner.program
        if (engine := reasoner.options.engine) not in ("auto", "bdd"):
            raise Error(f"the engine {engine} cannot give bounds", None, "leave the choice of engine to plpcf")
        self._precise_options = reasoner.options._replace(fractions=False)
        self.options = formulas.options_for(reasoner.options)
        self.begin()
        self._space = fitting_models(reasoner, resolver)

    def begin(self) -> None:
        """Start the clock of a call."""
        seconds = time_left() * (1 - _RESERVE) if time_left() < math.inf else _DEFAULT_SECONDS
        self._deadline = time.monotonic() + seconds

    def weigh(self, problem: Problem, twin: Twin, ring: engines.Ring | None = None) -> list[Any]:
        """As `engines.weigh`."""
        found: dict[int, Any] = {}
        for positions, part in KnownTables(problem, twin, self._space).problems():
            choices = part.circuit.choices
            if ring or len(choices) < _FEW_CHOICES or any(type(weights[0]) is Unknown for weights in choices):
                weights = engines.weigh(part, self.options, ring or self.ring)
            else:
                weights = list(map(Fraction, engines.weigh(part, self._precise_options)))
            found.update(zip([-1, *positions], weights, strict=True))
        return [found[position] for position in sorted(found)]

    def is_possible(self, weight: Value) -> bool:
        return self._model_with(weight) is not None

    def largest(self, values: Sequence[Value]) -> Value:
        return functools.reduce(lambda one, other: (one + other + abs(one - other)) / Fraction(2), values)

    def always_exceeds(self, one: Value, other: Value, evidence: Value) -> bool:
        difference = one - other
        if not isinstance(simple := self._simplify(difference), Formula):
            return simple > PRECISION**2
        objective = Objective("comparison", difference, simple, evidence, lambda: -math.inf)
        return Minimum(self._space, objective, self._time_for_one()).bound > PRECISION / 100

    def interval(self, value: Value, evidence: Value, name: str) -> Interval:
        if not isinstance(simple := self._simplify(value), Formula):
            write = functools.partial(self._witness, lambda: self._model_with(evidence), name, float(simple))
            return Interval(float(simple), float(simple), witnesses=(write, write))
        outer = functools.cache(lambda: self._outer(value))
        low, high = (
            Minimum(self._space, objective, self._time_for_one())
            for objective in (
                Objective(f"lower end of {name}", value, simple, evidence, lambda: outer()[0]),
                Objective(f"upper end of {name}", -value, -simple, evidence, lambda: -outer()[1]),
            )
        )
        size = max((abs(end.attained) for end in (low, high) if math.isfinite(end.attained)), default=0)
        inner = low.tidied(size) + 0.0, 0.0 - high.tidied(size)  # Neither is -0.0.
        if not (low.is_sharp and high.is_sharp):
            least, most = map(float, value.limits if isinstance(value, Operation) else (-math.inf, math.inf))
            ends = min(max(low.bound, least) + 0.0, inner[0]), max(min(0.0 - high.bound, most), inner[1])
            return Interval(*ends, "outer", inner if inner[0] <= inner[1] else None)

        def writer(end: Minimum, at: float) -> Callable[[], str] | None:
            return None if end.model is None else functools.partial(self._witness, lambda: end.model, name, at)

        return Interval(min(inner), max(inner), witnesses=(writer(low, inner[0]), writer(high, inner[1])))

    def _time_for_one(self) -> float:
        """The deadline for one end of one figure. It leaves time for the others."""
        return time.monotonic() + (self._deadline - time.monotonic()) * _SHARE_OF_ONE_END

    def _model_with(self, weight: Value) -> Model | None:
        """A fitting model in which a probability is positive. Without couplings, the interior is one if any is."""
        space = self._space
        if not (inside := space.at({}, weight)):
            return None
        if not (couplings := space.couplings_of(weight)) or space.at(space.base, weight) > FLOORS[0] * inside:
            return space.base
        from plpcf.analysis.bounds.nonlinear import Program

        goal, seconds = -weight, max(self._time_for_one() - time.monotonic(), min(1, time_left() / 4))
        bound, model, _ = Program(space, [goal], couplings).minimise(goal, seconds)
        if bound >= -PRECISION * range_of(space, weight)[1]:
            return None
        return {**space.base, **(model or {})}

    def _simplify(self, value: Value) -> Any:
        try:
            simple = self._space.simplify(value)
        except ZeroDivisionError:
            raise Error("a quantity divides by 0 in every fitting model") from None
        shares = [node for node in formulas.nodes(simple) if isinstance(node, Operation) and node.name == "share"]
        for node in shares:
            node.name = "/" if range_of(self._space, node.args[1])[0] > 0 else "share"
        return simple if any(node.name == "share" for node in shares) else without_cancelled(simple)

    def _outer(self, value: Value) -> Range:
        """For P(A | B), the weights of A and of its complement are bounded apart, which rare evidence cannot blur."""
        if not (isinstance(value, Operation) and value.complement):
            return range_of(self._space, value)
        (low, high), (other_low, other_high) = (range_of(self._space, at) for at in (value.args[0], value.complement()))
        return low / (low + other_high) if other_high else 1, high / (high + other_low) if high else 0

    def _witness(self, find: Callable[[], Model | None], name: str, value: float) -> str:
        point_of = functools.partial(self._space.point, find() or {})
        return witness(self._program, point_of, f"A precise model in which {name} is {value:.8g}.")
