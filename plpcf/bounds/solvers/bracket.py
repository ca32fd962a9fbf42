"""What is known of a least value: a proved bound below it, and a fitting model above it."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cached_property

from plpcf.bounds.solvers.objectives import Objective
from plpcf.bounds.solvers.polishing import polished
from plpcf.bounds.unknowns.algebra import denominators
from plpcf.bounds.unknowns.formulas import Extended, Value
from plpcf.bounds.unknowns.space import Candidate, ModelSpace

PRECISION = 1e-6

_STEPS_INSIDE = (Fraction(1, 10**5), Fraction(1, 10**8))
_DIGITS, _ROUND_DIGITS = 10, 5
_NOISE = 1e-12


class Bracket:
    """`bound` is proved, and `model` gives `attained`. It is sharp once they meet."""

    def __init__(self, space: ModelSpace, objective: Objective) -> None:
        self.space = space
        self.objective = objective
        self.couplings = space.couplings_of(objective.simple, objective.evidence)
        # A model counts only if none of these is 0.
        self.conditions = [objective.evidence, *denominators(*(each.value for each in self.couplings))]
        self.attained = math.inf
        self.model: Candidate | None = None
        self._proved = -math.inf
        self._claimed = -math.inf
        self._is_exact = False

    @property
    def bound(self) -> float:
        """A claim is dropped if a model refutes it."""
        is_refuted = self._claimed > self.attained + PRECISION
        return self._proved if is_refuted else max(self._proved, self._claimed)

    @property
    def gap(self) -> float:
        return self.attained - self.bound if self.attained > self.bound else 0

    @property
    def is_sharp(self) -> bool:
        return self.gap <= PRECISION

    @property
    def is_settled(self) -> bool:
        """Sharp in its own size too. Small numbers deserve their digits, as far as the quick methods give them."""
        return not self.gap or (self.is_sharp and self.gap <= PRECISION * max(abs(self.bound), abs(self.attained)))

    def shown(self, size: float) -> float:
        """The end to show, for a figure of this size: a round number if one will do, and else on the safe side."""
        if not self.is_sharp or not math.isfinite(self.attained):
            return _significant(self.attained, _DIGITS)
        if self._is_exact or self.bound == self.attained:
            return self.bound
        noise = _NOISE * min(1, size)
        candidates = [0.0, *(_significant(self.attained, digits) for digits in range(1, _ROUND_DIGITS))]
        between = (each for each in candidates if self.bound - noise <= each <= self.attained + noise)
        return next(between, _significant(min(self.bound, self.attained), _DIGITS))

    def prove(self, bound: Extended) -> None:
        if bound < math.inf:
            self._proved = max(self._proved, float(bound))

    def prove_exactly(self, least: Extended) -> None:
        self._proved, self._claimed = float(least), -math.inf
        self._is_exact = True

    def claim(self, bound: float) -> None:
        """A bound from a solver whose rounding is not accounted for. Some model fits, so an infinite one is a fault."""
        if bound < math.inf and bound <= self.attained + PRECISION:
            self._claimed = max(self.bound, bound)

    def offer(self, model: Candidate, least: Extended = 0) -> None:
        """Keep a model if it is the best so far. One that divides by 0 stands for the limit from inside.

        `least` is -inf if the solver that found it has shown that there is no least value.
        """
        if least == -math.inf:
            self._proved = self._claimed = self.attained = -math.inf
            self.model = None
            return
        model = {**self.space.base, **model}
        self._keep(model)
        if self.is_sharp or self._is_defined_at(model):
            return
        for nudged in self.space.nudged(model):
            if not self.is_sharp:
                self._keep(nudged)

    def offer_nearby(self, model: Candidate | None) -> None:
        """Offer a model that only nearly meets the couplings, once it is moved onto them.

        Polishing cannot move a weight of 0, nor start from a ratio 0/0. It may yet succeed from just inside.
        """
        if model is None:
            return
        exact = polished(self.space, model, self.couplings)
        if exact is not None:
            self.offer(exact)
        if not self.couplings or (exact is not None and self._is_defined_at(exact)):
            return
        for share in _STEPS_INSIDE:
            inside = {block: point.towards_interior(share) for block, point in model.items()}
            if not self.is_settled and (exact := polished(self.space, inside, self.couplings)) is not None:
                self.offer(exact)

    @cached_property
    def _denominators(self) -> list[Value]:
        return [*denominators(self.objective.value)]

    def _is_defined_at(self, model: Candidate) -> bool:
        return all(self.space.at(model, each) for each in (*self.conditions, *self._denominators))

    def _keep(self, model: Candidate) -> None:
        if not all(self.space.at(model, each) for each in self.conditions):
            return
        value = self.space.at(model, self.objective.value)
        if value is None or value >= self.attained:
            return
        if self.space.meets(model, self.couplings, [self.objective.evidence, *self._denominators]):
            self.attained = float(value)
            self.model = model


def _significant(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}") if abs(number) < 1 else round(number, digits)
