"""The least value of a formula over the fitting models, by the cheapest method that proves it."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

from plpcf.base.errors import LimitError, OutOfTime
from plpcf.base.progress import stage, time_left, time_limit
from plpcf.bounds.solvers.bracket import PRECISION, Bracket
from plpcf.bounds.solvers.multilinear.corners import Corners
from plpcf.bounds.solvers.multilinear.ratios import RatioSearch
from plpcf.bounds.solvers.objectives import Objective
from plpcf.bounds.solvers.polynomial.bernstein import Bernstein
from plpcf.bounds.solvers.unsuitable import Unsuitable
from plpcf.bounds.unknowns.algebra import blocks_of, denominators, nodes
from plpcf.bounds.unknowns.formulas import Formula
from plpcf.bounds.unknowns.space import ModelSpace

FLOORS = (1e-7, 1e-5, 1e-3)  # How far from 0 a search keeps denominators, as a share of their greatest size.

_FIRST_SEARCH = 1.0  # Seconds. Most searches end at once; before a long one, the other methods get their turn.
_FEW_NODES = 50
_FEW_CORNERS, _MANY_CORNERS = 32, 5000
_FEW_CELLS, _SOME_CELLS, _MANY_CELLS = 10, 200, 200_000
_FEW_HALVINGS, _MANY_HALVINGS = 300, 6000
_HALVINGS_BETWEEN_GUESSES = 20
_COUPLED_COST = 6  # A halving with couplings counts as so many.


class Method(NamedTuple):
    name: str
    suits: Callable[[Minimum], bool]
    run: Callable[[Minimum], None]
    share: float  # Of the time that is left.


class Minimum(Bracket):
    """A bracket, with the methods that narrow it."""

    def __init__(self, space: ModelSpace, objective: Objective) -> None:
        super().__init__(space, objective)
        self.proof: Method | None = None  # The method that gave the bound.
        self._finished: set[Method] = set()

    def work(self, methods: tuple[Method, ...], seconds: float) -> None:
        """Try methods until one is enough. A method that runs out of time can be tried again."""
        with contextlib.suppress(OutOfTime), time_limit(seconds):
            for method in methods:
                is_enough = self.is_settled if method in QUICK else self.is_sharp
                if not is_enough and method not in self._finished:
                    self._attempt(method)

    def _attempt(self, method: Method) -> None:
        before = self.bound
        so_far = f", now within {self.gap:.2g}" if self.gap < math.inf else ""
        try:
            with time_limit(time_left() * method.share):
                if method.suits(self):
                    with stage(f"{self.objective.name} by {method.name}{so_far}") as report:
                        method.run(self)
                        report(f"gap {self.gap:.2g}")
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

    def can_branch(self) -> bool:
        return self._branching is not None

    def is_branching_ahead(self) -> bool:
        """With many-valued variables its bound may lag far behind that of interval arithmetic."""
        return self._branching is not None and self.bound - self._branching.bound <= self.gap

    def is_branching_behind(self) -> bool:
        return not self.is_branching_ahead()

    def suits_descent(self) -> bool:
        """In exact arithmetic it is slow, but for a small formula quicker than setting up branch and bound."""
        return self.is_multilinear() and (len(nodes(self.objective.simple)) < _FEW_NODES or not self.can_branch())

    def lacks_model(self) -> bool:
        return self.model is None

    def is_curved(self) -> bool:
        return self.is_unknown() and self._has_all_conditions() and not self.is_multilinear()

    def _has_all_conditions(self) -> bool:
        """Only interval arithmetic uses those that were set aside."""
        return all(self.space.conditions(block).are_all_kept for block in blocks_of(self.objective.simple))

    # The methods

    def from_parts(self) -> None:
        self.by_ranges()
        for model in self.objective.seeds() if self.objective.seeds else [{}]:
            self.offer(model)
            if self.is_settled:
                return

    def by_ranges(self) -> None:
        self.prove(self.objective.floor())

    def at_interior(self) -> None:
        self.offer({})

    def exhaust(self, limit: int) -> None:
        if (corners := self._corners) and corners.exhaust(limit):
            self.prove_exactly(corners.least)
            self.offer(corners.best, corners.least)

    def descend(self) -> None:
        while self.gap and (corners := self._corners) and corners.descend():
            self.offer(corners.best, corners.least)

    def branch(self, cells: int) -> None:
        search = self._branching
        assert search
        offered = None
        for _ in range(cells):
            can_go_on = search.refine()
            self.prove(search.bound)
            if search.best is not offered:
                self.offer(offered := search.best)
            if not (can_go_on and self.gap):
                return

    def subdivide(self, halvings: int) -> None:
        bernstein = self._bernstein
        batch, cost = (_HALVINGS_BETWEEN_GUESSES, _COUPLED_COST) if self.couplings else (halvings, 1)
        for _ in range(halvings // (batch * cost)):
            bernstein.least = min(bernstein.least, self.attained)
            can_go_on = False
            with contextlib.suppress(OutOfTime, Unsuitable):
                can_go_on = bernstein.refine(batch)
            self.prove(bernstein.bound)
            if self.couplings:
                self.offer_nearby(bernstein.best())
            else:
                self.offer(bernstein.best(), bernstein.least)
            if not can_go_on:
                return

    def search(self, seconds: float) -> None:
        """The bound holds for all models. If the best one found divides by 0, look again among those that do not."""
        from plpcf.bounds.solvers.nonlinear import GlobalProgram

        simple = self.objective.simple
        conditions = self.conditions if self.couplings else []
        positive = [*conditions, *denominators(simple)]
        share = 0.9 if self.model is not None or not positive else 0.6
        program = GlobalProgram(self.space, [simple, *conditions], self.couplings)
        found = program.minimise(simple, min(seconds, time_left()) * share)
        self.claim(found.bound)
        self.offer_nearby(found.model)
        for floor in FLOORS if positive else ():
            if self.is_sharp or self.attained <= found.least + PRECISION:
                return
            program = GlobalProgram(self.space, [simple, *conditions], self.couplings)
            program.keep_positive(positive, floor)
            self.offer_nearby(program.minimise(simple, min(seconds, time_left()) / 4).model)

    # The solvers, which keep their state from one attempt to the next

    @cached_property
    def _corners(self) -> Corners | None:
        is_free = self.is_unknown() and not self.couplings and self._has_all_conditions()
        return Corners.of(self.space, self.objective.simple) if is_free else None

    @cached_property
    def _branching(self) -> RatioSearch | None:
        with contextlib.suppress(Unsuitable):
            if corners := self._corners:
                return RatioSearch(self.space, corners.quotient, corners.least)
        return None

    @cached_property
    def _bernstein(self) -> Bernstein:
        return Bernstein(self.space, self.objective.simple, self.couplings)


def _always(_: Minimum) -> bool:
    return True


RANGES = Method("interval arithmetic", _always, Minimum.by_ranges, 0.9)
FIRST = (
    Method("its parts", Minimum.has_parts, Minimum.from_parts, 0.5),
    Method("linear programs", Minimum.is_multilinear, partial(Minimum.exhaust, limit=_FEW_CORNERS), 0.5),
    RANGES,
)
QUICK = (
    *FIRST,
    Method("descent", Minimum.suits_descent, Minimum.descend, 0.5),
    Method("branch and bound", Minimum.can_branch, partial(Minimum.branch, cells=_FEW_CELLS), 0.5),
    Method("an inner point", Minimum.lacks_model, Minimum.at_interior, 0.5),
    Method("subdivision", Minimum.is_curved, partial(Minimum.subdivide, halvings=_FEW_HALVINGS), 0.5),
)
THOROUGH = (
    Method("its parts again", Minimum.has_parts, Minimum.from_parts, 0.5),
    *QUICK,
    Method("branch and bound", Minimum.can_branch, partial(Minimum.branch, cells=_SOME_CELLS), 0.3),
    Method("branch and bound", Minimum.is_branching_ahead, partial(Minimum.branch, cells=_MANY_CELLS), 1),
    Method("global search", _always, partial(Minimum.search, seconds=_FIRST_SEARCH), 0.5),
    Method("linear programs", Minimum.is_multilinear, partial(Minimum.exhaust, limit=_MANY_CORNERS), 0.6),
    Method("subdivision", Minimum.is_curved, partial(Minimum.subdivide, halvings=_MANY_HALVINGS), 0.4),
    Method("global search", Minimum.is_branching_behind, partial(Minimum.search, seconds=math.inf), 1),
)
