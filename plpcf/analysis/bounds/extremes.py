"""The least value of a formula over the fitting models, by the cheapest method that proves it."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Iterator

from plpcf.analysis.bounds.formulas import (
    Block,
    Draw,
    Value,
    as_ratio,
    blocks_of,
    denominators,
    is_multilinear,
    nodes,
    substitute,
)
from plpcf.analysis.bounds.linear import Unbounded
from plpcf.analysis.bounds.nonlinear import Program
from plpcf.analysis.bounds.polytope import Point
from plpcf.analysis.bounds.ranges import Ranges
from plpcf.analysis.bounds.space import Model, Space, linear_ratio
from plpcf.progress import stage

PRECISION = 1e-6

_FIRST_SEARCH = 2.0  # Seconds. Most searches end at once; before a long one, the other methods get their turn.
_MAX_CORNERS = 5000
_NUDGE = 1e-10


class Minimum:
    """`bound` is proved, and `model` gives `attained`. The search ends when they meet, or at the deadline."""

    def __init__(
        self, space: Space, value: Value, simple: Value, evidence: Value, floor: Callable[[], float], deadline: float
    ) -> None:
        """`simple` equals `value` in the fitting models where `evidence` is positive. `floor` gives a known bound."""
        self._space, self._value, self._simple, self._evidence, self._deadline = (
            space,
            value,
            simple,
            evidence,
            deadline,
        )
        self._floor = floor
        self._couplings = space.couplings_of(simple, evidence)
        self._blocks = blocks_of(simple)
        self.bound, self.attained = -math.inf, math.inf
        self.model: Model | None = None
        for name, method in self._methods():
            with stage(f"bound by {name}") as report:
                method()
                report(f"between {self.bound:.8g} and {self.attained:.8g}")
            if self.is_sharp:
                break

    @property
    def is_sharp(self) -> bool:
        return self.bound == self.attained or self.attained - self.bound <= PRECISION

    def _methods(self) -> Iterator[tuple[str, Callable[[], None]]]:
        is_free = not self._couplings
        if is_free and len(self._blocks) == 1 and linear_ratio(self._simple):
            yield "linear program", self._linear
        if self._time_left() > 0:
            yield "global search", lambda: self._search(min(_FIRST_SEARCH, self._time_left() / 4))
        yield "interval arithmetic", self._intervals
        ratio = as_ratio(self._simple)
        # A ratio of multilinear forms in independent blocks has its extremes at corners, one for each block.
        if (
            is_free
            and self._blocks
            and ratio
            and all(map(is_multilinear, ratio))
            and Ranges(self._space.polytopes(ratio[1]), ratio[1])[ratio[1]][0] >= 0
        ):
            yield "descent", self._descend
            yield "corners", self._corners
        if self._time_left() > 0:
            yield "global search", lambda: self._search(self._time_left())

    def _time_left(self) -> float:
        return self._deadline - time.monotonic()

    def _offer(self, model: Model | None) -> None:
        """Keep a model if it is the best so far. Where the evidence is impossible, its value is a limit from inside."""
        if model is None:
            return
        model = {**self._space.base, **model}
        if not self._space.at(model, self._evidence) or self._space.at(model, self._value) is None:
            tied = blocks_of(*(constraint.value for constraint in self._space.couplings))
            model = {
                block: point if block in tied else point.towards_interior(_NUDGE) for block, point in model.items()
            }
        value = self._space.at(model, self._value)
        conditions = [self._evidence, *denominators(*(constraint.value for constraint in self._couplings))]
        if (
            value is not None
            and value < self.attained
            and all(self._space.at(model, condition) for condition in conditions)
        ):
            self.attained, self.model = float(value), model

    def _best_for(self, block: Block, others: Model) -> tuple[float, Point | None]:
        """The best distribution of one block while the others stay put; none if the value is undefined or unbounded."""
        try:
            value = substitute(
                self._simple, lambda each, form: None if each == block else self._space.point(others, each).value(form)
            )
            top, bottom = linear_ratio(value) or ({}, {})
            polytope = self._space.polytope(block, [top, bottom, *self._forms(block)])
            point = polytope.least_ratio(polytope.vector(top)[1], polytope.vector(bottom)[1])
            return float(point.value(top) / point.value(bottom)), point
        except ZeroDivisionError:
            return math.inf, None
        except Unbounded:
            return -math.inf, None

    def _forms(self, block: Block) -> list[dict]:
        return [
            form
            for node in nodes(self._simple)
            if isinstance(node, Draw) and node.block == block
            for form in node.terms.values()
        ]

    def _linear(self) -> None:
        least, point = self._best_for(self._blocks[0], {})
        if point:
            self.bound = least
            self._offer({self._blocks[0]: point})
        elif least == -math.inf:
            self.attained = least

    def _search(self, seconds: float) -> None:
        """The bound holds for all models. If the best one found divides by 0, look again among those that do not."""
        values, start = [self._simple, self._evidence if self._couplings else 1], time.monotonic()
        found = Program(self._space, values, self._couplings).minimise(self._simple, seconds * 0.7)
        if found.bound < math.inf:  # Some model is known to fit, so the contrary would be a numerical fault.
            self.bound = max(self.bound, found.bound)
        self._offer(found.model)
        positive = [*values[1:], *denominators(self._simple, *(constraint.value for constraint in self._couplings))]
        if not self.is_sharp and positive != [1]:
            program = Program(self._space, values, self._couplings).keep_positive(positive)
            self._offer(program.minimise(self._simple, seconds - (time.monotonic() - start)).model)
        if self.bound > self.attained + PRECISION:
            self.bound = -math.inf

    def _intervals(self) -> None:
        self._offer({})
        self.bound = max(
            self.bound, self._floor(), float(Ranges(self._space.polytopes(self._simple), self._simple)[self._simple][0])
        )

    def _descend(self) -> None:
        """Improve one block at a time, from the best model so far and from the middle."""
        for start in (self.model or {}, {}):
            model, before, least = dict(start), math.inf, math.nan
            while not least >= before - 1e-12 and self._time_left() > 0:
                before = math.inf if math.isnan(least) else least
                for block in self._blocks:
                    least, point = self._best_for(block, model)
                    if point is None or self._time_left() < 0:
                        return self._offer(model)
                    model[block] = point
            self._offer(model)
            if self.is_sharp:
                return

    def _corners(self) -> None:
        """Try every corner of all blocks but one, and solve for that one."""
        polytopes = self._space.polytopes(self._simple)
        corners = {
            block: polytope.vertices(*(polytope.vector(form)[1] for form in self._forms(block)))
            for block, polytope in polytopes.items()
        }
        last = max(corners, key=lambda block: len(corners[block] or ()) or math.inf)
        listed = {block: points for block, points in corners.items() if block != last and points}
        if len(listed) < len(corners) - 1 or math.prod(map(len, listed.values())) > _MAX_CORNERS:
            return
        best: tuple[float, Model | None] = math.inf, None
        for points in itertools.product(*listed.values()):
            model = dict(zip(listed, points, strict=True))
            least, point = self._best_for(last, model)
            if self._time_left() < 0 or least == -math.inf:
                return self._offer(best[1])
            if point and least < best[0]:
                best = least, model | {last: point}
        if best[1]:
            self.bound = max(self.bound, best[0])
            self._offer(best[1])
