"""The least value of a formula over the fitting models, by the cheapest method that proves it."""

from __future__ import annotations

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator

from plpcf.base.errors import OutOfTime
from plpcf.base.progress import stage, time_left, time_limit
from plpcf.bounds.solvers.bernstein import Bernstein
from plpcf.bounds.solvers.corners import Corners
from plpcf.bounds.solvers.objectives import Objective
from plpcf.bounds.solvers.polynomials import Unsuitable
from plpcf.bounds.unknowns.formulas import Formula, denominators
from plpcf.bounds.unknowns.ranges import range_of
from plpcf.bounds.unknowns.space import Model, Space

PRECISION = 1e-6
FLOORS = (1e-7, 1e-5, 1e-3)  # How far from 0 a search keeps denominators, as a share of their greatest size.

_FIRST_SEARCH = 1.0  # Seconds. Most searches end at once; before a long one, the other methods get their turn.
_SHARE_OF_LIMIT = 0.8  # No method takes all the time that the call has left.
_FEW_CORNERS, _MANY_CORNERS = 32, 20_000
_FEW_HALVINGS, _MANY_HALVINGS = 300, 2000
_DIGITS = 10


class Minimum:
    """`bound` is proved, and `model` gives `attained`. The search ends when they meet, or at the deadline."""

    def __init__(self, space: Space, objective: Objective, deadline: float) -> None:
        self._space, self._objective = space, objective
        self._couplings = space.couplings_of(objective.simple, objective.evidence)
        self._conditions = [objective.evidence, *denominators(*(each.value for each in self._couplings))]
        self._divisors = denominators(objective.value)
        self.bound, self.attained = -math.inf, math.inf
        self.model: Model | None = None
        self._is_exact = False
        for name, method, share in self._methods():
            seconds = min((deadline - time.monotonic()) * share if share else math.inf, time_left() * _SHARE_OF_LIMIT)
            so_far = f", now within {self._gap:.2g}" * (self._gap < math.inf)
            if seconds > 0:
                with stage(f"{objective.name} by {name}{so_far}") as report:
                    with contextlib.suppress(OutOfTime, Unsuitable), time_limit(seconds):
                        method()
                    report(f"gap {self._gap:.2g}")
            if self.is_sharp:
                break

    @property
    def is_sharp(self) -> bool:
        return self._gap <= PRECISION

    @property
    def _gap(self) -> float:
        return self.attained - self.bound if self.attained > self.bound else 0

    def tidied(self, size: float) -> float:
        """The least value found, without the digits that are noise in numbers of this size."""
        if self._is_exact and self.is_sharp:
            return self.bound
        if self.bound <= 0 <= self.attained <= PRECISION * min(1, size):
            return 0.0
        return float(f"{self.attained:.{_DIGITS}g}") if abs(self.attained) < 1 else round(self.attained, _DIGITS)

    def _methods(self) -> Iterator[tuple[str, Callable[[], None], float | None]]:
        """Each with its name, and its share of the time to the deadline. Those that are no search may pass it."""
        if self._objective.seeds or not isinstance(self._objective.simple, Formula):
            yield "its parts", self._intervals, None
        corners = None if self._couplings else Corners.of(self._space, self._objective.simple)
        if corners:
            yield "linear programs", lambda: self._exhaust(corners, _FEW_CORNERS), None
        bernstein = functools.cache(lambda: Bernstein(self._space, self._objective.simple))
        if not corners and not self._couplings:
            yield "subdivision", lambda: self._subdivide(bernstein(), _FEW_HALVINGS), None
        yield "global search", lambda: self._search(min(_FIRST_SEARCH, time_left() / 2)), 0.5
        yield "interval arithmetic", self._intervals, None
        if corners:
            yield "descent", lambda: self._descend(corners), 0.25
            yield "linear programs", lambda: self._exhaust(corners, _MANY_CORNERS), 0.6
        if bernstein.cache_info().currsize:
            yield "subdivision", lambda: self._subdivide(bernstein(), _MANY_HALVINGS), 0.4
        yield "global search", lambda: self._search(time_left()), 1

    def _exhaust(self, corners: Corners, limit: int) -> None:
        if corners.exhaust(limit):
            self.bound, self._is_exact = float(corners.least), True
            self._offer_or_unbound(corners.least, corners.best)

    def _descend(self, corners: Corners) -> None:
        for start in (self.model or {}, {}):
            while corners.descend(start):
                self._offer_or_unbound(corners.least, corners.best)
                start = corners.best

    def _offer_or_unbound(self, least: float, model: Model) -> None:
        if least == -math.inf:
            self.bound, self.attained, self.model = -math.inf, -math.inf, None
        else:
            self._offer(model)

    def _subdivide(self, bernstein: Bernstein, halvings: int) -> None:
        with contextlib.suppress(OutOfTime, Unsuitable):
            bernstein.refine(halvings)
        self.bound = max(self.bound, bernstein.bound)
        self._offer_or_unbound(bernstein.least, bernstein.best())

    def _intervals(self) -> None:
        self.bound = float(max(self.bound, range_of(self._space, self._objective.simple)[0]))
        self.bound = float(max(self.bound, self._objective.floor()))
        for model in self._objective.seeds or [{}]:
            self._offer(model)

    def _search(self, seconds: float) -> None:
        """The bound holds for all models. If the best one found divides by 0, look again among those that do not."""
        from plpcf.bounds.solvers.nonlinear import Program

        simple = self._objective.simple
        values = [simple, *self._conditions] if self._couplings else [simple]
        positive = [*values[1:], *denominators(simple)]
        share = 0.9 if self.model is not None or not positive else 0.6
        program = Program(self._space, values, self._couplings)
        found = program.minimise(simple, min(seconds, time_left()) * share)
        # Some model is known to fit, so a bound above it, or an infinite one, would be a numerical fault.
        if found.bound < math.inf and found.bound <= self.attained + PRECISION:
            self.bound = max(self.bound, found.bound)
        self._offer(found.model)
        for floor in FLOORS if positive else ():
            if self.is_sharp or self.attained <= found.least + PRECISION:
                return
            program = Program(self._space, values, self._couplings).keep_positive(positive, floor)
            self._offer(program.minimise(simple, min(seconds, time_left()) / 4).model)

    def _offer(self, model: Model | None) -> None:
        """Keep a model if it is the best so far. One that divides by 0 stands for the limit from inside."""
        if model is None:
            return
        model = {**self._space.base, **model}
        self._keep(model)
        if self.is_sharp or all(self._space.at(model, each) for each in (*self._conditions, *self._divisors)):
            return
        for nudged in self._space.nudged(model):
            if not self.is_sharp:
                self._keep(nudged)

    def _keep(self, model: Model) -> None:
        at = self._space.at
        value = at(model, self._objective.value) if all(at(model, each) for each in self._conditions) else None
        if value is not None and value < self.attained and self._space.meets(model, self._couplings, self._divisors):
            self.attained, self.model = float(value), model
            if self.bound > self.attained + PRECISION:  # The global solver has made a numerical fault.
                self.bound = -math.inf
