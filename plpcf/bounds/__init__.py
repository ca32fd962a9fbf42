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

from plpcf import engines
from plpcf.base.errors import Error
from plpcf.base.figures import Interval
from plpcf.base.progress import time_left
from plpcf.bounds.constraints.fitting import fitting_models
from plpcf.bounds.solvers.extremes import FLOORS, PRECISION, Minimum
from plpcf.bounds.solvers.objectives import Objective, ends_of, largest, simplified
from plpcf.bounds.unknowns import formulas
from plpcf.bounds.unknowns.formulas import Formula, Operation, Value
from plpcf.bounds.unknowns.known import KnownTables
from plpcf.bounds.unknowns.ranges import range_of
from plpcf.bounds.unknowns.space import Model
from plpcf.bounds.witness import witness
from plpcf.circuit.simplify import Problem
from plpcf.circuit.weights import Unknown
from plpcf.grounding.reasoner import Reasoner
from plpcf.questions.resolver import Resolver
from plpcf.transform import Twin

_DEFAULT_SECONDS = 30.0  # For the searches of one call that has no time limit.
_RESERVE = 0.2  # The share of a time limit that is kept for what follows the searches.
_SHARE_OF_ONE_END = 0.5  # Of the time that is left.
_FEW_CHOICES = 40  # A precise problem with more of them is worth the best engine, and its rounding.


class Bounds:
    ring = staticmethod(formulas.ring)
    ratio = staticmethod(formulas.ratio)
    largest = staticmethod(largest)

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
        self._conditions: list[Value] = []  # The probabilities that the call needs to be positive.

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
        if is_found := self._model_with(weight) is not None:
            self._conditions.append(weight)
        return is_found

    def always_exceeds(self, one: Value, other: Value, evidence: Value) -> bool:
        difference = one - other
        if not isinstance(simple := simplified(self._space, difference), Formula):
            return simple > PRECISION**2
        objective, _ = ends_of(self._space, difference, simple, evidence, "a difference of values")
        return self._minimum(objective).bound > PRECISION / 100

    def interval(self, value: Value, evidence: Value, name: str) -> Interval:
        def writer(find: Callable[[], Model | None], at: float) -> Callable[[], str]:
            return functools.partial(self._witness, find, value, self._conditions, name, at)

        if not isinstance(simple := simplified(self._space, value), Formula):
            write = writer(lambda: self._model_with(evidence), float(simple))
            return Interval(float(simple), float(simple), witnesses=(write, write))
        objectives = ends_of(self._space, value, simple, evidence, name)
        if isinstance(value, Operation) and value.candidates:
            objectives = self._from_candidates(value.candidates, *objectives)
        low, high = map(self._minimum, objectives)
        size = max((abs(end.attained) for end in (low, high) if math.isfinite(end.attained)), default=0)
        lower, upper = low.tidied(size) + 0.0, 0.0 - high.tidied(size)  # Neither is -0.0.
        if low.is_sharp and high.is_sharp:
            first = None if low.model is None else writer(lambda: low.model, lower)
            last = None if high.model is None else writer(lambda: high.model, upper)
            return Interval(min(lower, upper), max(lower, upper), witnesses=(first, last))
        least, most = map(float, value.limits if isinstance(value, Operation) else (-math.inf, math.inf))
        ends = min(max(low.bound, least) + 0.0, lower), max(min(0.0 - high.bound, most), upper)
        return Interval(*ends, "outer", (lower, upper) if lower <= upper else None)

    def _from_candidates(
        self, values: Sequence[Value], lower: Objective, upper: Objective
    ) -> tuple[Objective, Objective]:
        """The largest of some values reaches as high as any of them, and is no lower than one that is defined."""
        space, evidence = self._space, lower.evidence
        parts = [ends_of(space, each, simplified(space, each), evidence, "a part") for each in values]
        lows, highs = ([self._minimum(part[end]) for part in parts] for end in (0, 1))
        wholes = [formulas.denominators(each) for each in values]
        sure = [end.bound for end, own in zip(lows, wholes, strict=True) if all(each == own for each in wholes)]
        floors = max(sure or [min(end.bound for end in lows)]), min(end.bound for end in highs)
        return (
            lower._replace(floor=lambda: floors[0], seeds=[end.model or {} for end in lows]),
            upper._replace(floor=lambda: floors[1], seeds=[end.model or {} for end in highs]),
        )

    def _minimum(self, objective: Objective) -> Minimum:
        return Minimum(self._space, objective, self._time_for_one())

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
        from plpcf.bounds.solvers.nonlinear import Program

        goal, seconds = -weight, max(self._time_for_one() - time.monotonic(), min(1, time_left() / 4))
        bound, model, _ = Program(space, [goal], couplings).minimise(goal, seconds)
        if bound >= -PRECISION * range_of(space, weight)[1]:
            return None
        return {**space.base, **(model or {})}

    def _witness(
        self, find: Callable[[], Model | None], value: Value, conditions: list[Value], name: str, at: float
    ) -> str:
        """The call's other figures are in the same file, so their conditions should be possible too."""
        space, model = self._space, find() or {}

        def suits(each: Model) -> bool:
            reached = space.at(each, value)
            is_same = reached is not None and abs(reached - at) <= PRECISION
            return is_same and all(space.at(each, condition) for condition in conditions)

        point_of = functools.partial(space.point, next(filter(suits, (model, *space.nudged(model))), model))
        return witness(self._program, point_of, f"A precise model in which {name} is {at:.8g}.")
