"""The least value of a formula over the fitting models, by the cheapest method that proves it."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

from plpcf.base.errors import LimitError, OutOfTime
from plpcf.base.progress import stage, time_left, time_limit
from plpcf.bounds.solvers.bernstein import Bernstein
from plpcf.bounds.solvers.corners import Corners
from plpcf.bounds.solvers.objectives import Objective
from plpcf.bounds.solvers.polishing import polished
from plpcf.bounds.solvers.polynomials import Unsuitable
from plpcf.bounds.unknowns.algebra import blocks_of, denominators
from plpcf.bounds.unknowns.formulas import Extended, Formula, Value
from plpcf.bounds.unknowns.space import Candidate, ModelSpace

PRECISION = 1e-6
FLOORS = (1e-7, 1e-5, 1e-3)  # How far from 0 a search keeps denominators, as a share of their greatest size.

_FIRST_SEARCH = 1.0  # Seconds. Most searches end at once; before a long one, the other methods get their turn.
_FEW_CORNERS, _MANY_CORNERS = 32, 5000
_FEW_HALVINGS, _MANY_HALVINGS = 300, 6000
_HALVINGS_BETWEEN_GUESSES = 20
_COUPLED_COST = 6  # A halving with couplings counts as so many.
_INSIDE = (Fraction(1, 10**5), Fraction(1, 10**8))
_DIGITS, _ROUND_DIGITS = 10, 5
_NOISE = 1e-12


class Method(NamedTuple):
    name: str
    suits: Callable[[Minimum], bool]
    run: Callable[[Minimum], None]
    share: float  # Of the time that is left.


class Minimum:
    """`bound` is proved, and `model` gives `attained`. It is sharp once they meet."""

    def __init__(self, space: ModelSpace, objective: Objective) -> None:
        self.space = space
        self.objective = objective
        self.couplings = space.couplings_of(objective.simple, objective.evidence)
        self._conditions = [objective.evidence, *denominators(*(each.value for each in self.couplings))]
        self.bound = -math.inf
        self._sure_bound = -math.inf  # Leaving out those of the global solver.
        self.attained = math.inf
        self.model: Candidate | None = None
        self.proof: Method | None = None  # The method that gave the bound.
        self._is_exact = False
        self._finished: set[Method] = set()

    @property
    def is_sharp(self) -> bool:
        return self._gap <= PRECISION

    @property
    def _is_settled(self) -> bool:
        """Sharp in its own size too. Small numbers deserve their digits, as far as the quick methods give them."""
        return self.is_sharp and (not self._gap or self._gap <= PRECISION * max(abs(self.bound), abs(self.attained)))

    @property
    def _gap(self) -> float:
        return self.attained - self.bound if self.attained > self.bound else 0

    def work(self, methods: tuple[Method, ...], seconds: float) -> None:
        """Try methods until one is enough. A method that runs out of time can be tried again."""
        with contextlib.suppress(OutOfTime), time_limit(seconds):
            for method in methods:
                is_enough = self._is_settled if method in QUICK else self.is_sharp
                if not is_enough and method not in self._finished:
                    self._attempt(method)

    def tidied(self, size: float) -> float:
        """The end to show, for a figure of this size: a round number if one will do, and else on the safe side."""
        if not self.is_sharp or not math.isfinite(self.attained):
            return _significant(self.attained, _DIGITS)
        if self._is_exact or self.bound == self.attained:
            return self.bound
        noise = _NOISE * min(1, size)
        candidates = [0.0, *(_significant(self.attained, digits) for digits in range(1, _ROUND_DIGITS))]
        between = (each for each in candidates if self.bound - noise <= each <= self.attained + noise)
        return next(between, _significant(min(self.bound, self.attained), _DIGITS))

    def _attempt(self, method: Method) -> None:
        before = self.bound
        so_far = f", now within {self._gap:.2g}" if self._gap < math.inf else ""
        try:
            with time_limit(time_left() * method.share):
                if method.suits(self):
                    with stage(f"{self.objective.name} by {method.name}{so_far}") as report:
                        method.run(self)
                        report(f"gap {self._gap:.2g}")
            self._finished.add(method)
        except OutOfTime:
            pass
        except (Unsuitable, LimitError):
            self._finished.add(method)
        if self.bound > before:
            self.proof = method

    # When a method suits

    def is_unknown(self) -> bool:
        return isinstance(self.objective.simple, Formula)

    def has_parts(self) -> bool:
        return bool(self.objective.seeds) or not self.is_unknown()

    def is_multilinear(self) -> bool:
        return self._corners is not None

    def is_curved(self) -> bool:
        return self.is_unknown() and self._has_all_conditions() and not self.is_multilinear()

    def _has_all_conditions(self) -> bool:
        """Only interval arithmetic uses those that were set aside."""
        return all(self.space.conditions(block).are_all_kept for block in blocks_of(self.objective.simple))

    # The methods

    def from_parts(self) -> None:
        self.by_ranges()
        for model in self.objective.seeds() if self.objective.seeds else [{}]:
            self._offer(model)
            if self._is_settled:
                return

    def by_ranges(self) -> None:
        self._prove(self.objective.floor())

    def at_interior(self) -> None:
        self._offer({})

    def exhaust(self, limit: int) -> None:
        if (corners := self._corners) and corners.exhaust(limit):
            self.bound = self._sure_bound = float(corners.least)
            self._is_exact = True
            self._offer_or_unbound(corners.least, corners.best)

    def descend(self) -> None:
        if not (corners := self._corners):
            return
        start = corners.best
        while self._gap and corners.descend(start):
            self._offer_or_unbound(corners.least, corners.best)
            start = corners.best

    def subdivide(self, halvings: int) -> None:
        bernstein = self._bernstein
        batch, cost = (_HALVINGS_BETWEEN_GUESSES, _COUPLED_COST) if self.couplings else (halvings, 1)
        for _ in range(halvings // (batch * cost)):
            bernstein.least = min(bernstein.least, self.attained)
            can_go_on = False
            with contextlib.suppress(OutOfTime, Unsuitable):
                can_go_on = bernstein.refine(batch)
            self._prove(bernstein.bound)
            if self.couplings:
                self._offer_polished(bernstein.best())
            else:
                self._offer_or_unbound(bernstein.least, bernstein.best())
            if not can_go_on:
                return

    def search(self, seconds: float) -> None:
        """The bound holds for all models. If the best one found divides by 0, look again among those that do not."""
        from plpcf.bounds.solvers.nonlinear import GlobalProgram

        simple = self.objective.simple
        conditions = self._conditions if self.couplings else []
        positive = [*conditions, *denominators(simple)]
        share = 0.9 if self.model is not None or not positive else 0.6
        program = GlobalProgram(self.space, [simple, *conditions], self.couplings)
        found = program.minimise(simple, min(seconds, time_left()) * share)
        # Some model is known to fit, so a bound above it, or an infinite one, would be a numerical fault.
        if found.bound < math.inf and found.bound <= self.attained + PRECISION:
            self.bound = max(self.bound, found.bound)
        self._offer_polished(found.model)
        for floor in FLOORS if positive else ():
            if self.is_sharp or self.attained <= found.least + PRECISION:
                return
            program = GlobalProgram(self.space, [simple, *conditions], self.couplings)
            program.keep_positive(positive, floor)
            self._offer_polished(program.minimise(simple, min(seconds, time_left()) / 4).model)

    @cached_property
    def _divisors(self) -> list[Value]:
        return [*self._conditions, *denominators(self.objective.value)]

    @cached_property
    def _corners(self) -> Corners | None:
        is_free = self.is_unknown() and not self.couplings and self._has_all_conditions()
        return Corners.of(self.space, self.objective.simple) if is_free else None

    @cached_property
    def _bernstein(self) -> Bernstein:
        return Bernstein(self.space, self.objective.simple, self.couplings)

    # What they find

    def _prove(self, bound: Extended) -> None:
        if bound < math.inf:
            self._sure_bound = max(self._sure_bound, float(bound))
            self.bound = max(self.bound, self._sure_bound)

    def _offer_or_unbound(self, least: Extended, model: Candidate) -> None:
        if least == -math.inf:
            self.bound = self.attained = -math.inf
            self.model = None
        else:
            self._offer(model)

    def _offer_polished(self, model: Candidate | None) -> None:
        """Polishing cannot move a weight of 0, nor start from a ratio 0/0. It may yet succeed from just inside."""
        if model is None:
            return
        exact = polished(self.space, model, self.couplings)
        if exact is not None:
            self._offer(exact)
        if not self.couplings or (exact is not None and all(self.space.at(exact, each) for each in self._divisors)):
            return
        for share in _INSIDE:
            inside = {block: point.towards_interior(share) for block, point in model.items()}
            if not self._is_settled and (exact := polished(self.space, inside, self.couplings)) is not None:
                self._offer(exact)

    def _offer(self, model: Candidate) -> None:
        """Keep a model if it is the best so far. One that divides by 0 stands for the limit from inside."""
        model = {**self.space.base, **model}
        self._keep(model)
        if self.is_sharp or all(self.space.at(model, each) for each in self._divisors):
            return
        for nudged in self.space.nudged(model):
            if not self.is_sharp:
                self._keep(nudged)

    def _keep(self, model: Candidate) -> None:
        if not all(self.space.at(model, each) for each in self._conditions):
            return
        value = self.space.at(model, self.objective.value)
        if value is None or value >= self.attained:
            return
        if self.space.meets(model, self.couplings, [self.objective.evidence, *denominators(self.objective.value)]):
            self.attained = float(value)
            self.model = model
            if self.bound > self.attained + PRECISION:  # The global solver has made a numerical fault.
                self.bound = self._sure_bound


def _significant(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}") if abs(number) < 1 else round(number, digits)


def _always(_: Minimum) -> bool:
    return True


RANGES = Method("interval arithmetic", _always, Minimum.by_ranges, 0.7)
QUICK = (
    Method("its parts", Minimum.has_parts, Minimum.from_parts, 0.5),
    Method("linear programs", Minimum.is_multilinear, partial(Minimum.exhaust, limit=_FEW_CORNERS), 0.5),
    RANGES,
    Method("descent", Minimum.is_multilinear, Minimum.descend, 0.5),
    Method("an inner point", _always, Minimum.at_interior, 0.5),
    Method("subdivision", Minimum.is_curved, partial(Minimum.subdivide, halvings=_FEW_HALVINGS), 0.5),
)
THOROUGH = (
    Method("its parts again", Minimum.has_parts, Minimum.from_parts, 0.5),
    *QUICK,
    Method("global search", _always, partial(Minimum.search, seconds=_FIRST_SEARCH), 0.5),
    Method("linear programs", Minimum.is_multilinear, partial(Minimum.exhaust, limit=_MANY_CORNERS), 0.6),
    Method("subdivision", Minimum.is_curved, partial(Minimum.subdivide, halvings=_MANY_HALVINGS), 0.4),
    Method("global search", _always, partial(Minimum.search, seconds=math.inf), 1),
)
