"""From formulas to intervals: a search for each end of each figure, all within one allowance of time."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from plpcf.base.errors import LimitError, OutOfTime
from plpcf.base.figures import Interval
from plpcf.base.progress import fair_time, time_left, time_limit
from plpcf.bounds.constraints.causes import has_separate_causes, spaces_of_the_graph
from plpcf.bounds.constraints.feasibility import is_inhabited
from plpcf.bounds.solvers.bracket import PRECISION
from plpcf.bounds.solvers.extremes import FIRST, QUICK, RANGES, THOROUGH, Method, Minimum
from plpcf.bounds.solvers.multilinear.corners import Corners
from plpcf.bounds.solvers.objectives import Objective, Undefined, ends_of, simplified
from plpcf.bounds.unknowns.algebra import blocks_of, denominators, forms_of, nodes
from plpcf.bounds.unknowns.forms import Block
from plpcf.bounds.unknowns.formulas import Extent, Formula, Operation, Value
from plpcf.bounds.unknowns.ranges import stated_range
from plpcf.bounds.unknowns.space import Candidate, ModelSpace

_FAIR_SHARES = 2  # Most searches end early, so each may take more than its share of the time that is left.
_MAX_SHARE = 0.9
_FITTED_DECIMALS = 11  # A numerical fit is no more exact than that.
_SHORTEST_TURN = 1.0  # Seconds. In much less, a large search would not even be set up.


class Ends(NamedTuple):
    """The least value of a figure, and the least of its negative."""

    low: Minimum
    high: Minimum


class Attained(NamedTuple):
    """A model that gives an end."""

    space: ModelSpace
    model: Candidate | None
    is_of_the_graph: bool  # Otherwise hidden causes that have no bearing on the end are merged in it.


class Searches:
    def __init__(self, space: ModelSpace, evidence: Value, loose: Collection[Block] = ()) -> None:
        """The space lets `loose` blocks range more widely than they truly can."""
        self._space = space
        self._evidence = evidence
        self._loose = loose
        groups = dict.fromkeys(mechanism.group[0] for mechanism in space.mechanisms.values())
        self._separate: list[Block] = [block for block in groups if has_separate_causes(block, space.mechanisms)]
        self._ends: dict[Value, Ends] = {}
        self._in_graph: dict[Minimum, Minimum] = {}  # The same search, among the models of the graph itself.

    def run(self, names: Mapping[Value, str], seconds: float) -> None:
        """Every figure gets a bound, the smallest first, and then the quick methods, before any gets a long search."""
        with contextlib.suppress(OutOfTime), time_limit(seconds):
            for value in sorted(names, key=lambda value: len(nodes(value))):
                begun = len(self._minima())
                self._prepare(value, names[value])
                for minimum in self._minima()[begun:]:
                    minimum.work(FIRST, time_left() / 2)
            self._share_out([each for each in self._minima() if not each.is_settled], QUICK)
            self._share_out([each for each in self._minima() if not each.is_sharp and self._is_worth(each)], THOROUGH)
            for minimum in filter(self._has_separate_causes, self._minima()):
                self._find_in_graph(minimum)

    def repeated(self, space: ModelSpace, names: Mapping[Value, str]) -> Searches:
        """The same searches in a similar space. They only prove bounds, by the methods that did so here."""
        again = Searches(space, self._evidence, self._loose)
        for value, name in names.items():
            with contextlib.suppress(Undefined):  # As when no subject of a resample meets a condition.
                again._prepare(value, name)
        for value, ends in again._ends.items():
            for minimum, first in zip(ends, self._ends.get(value, ends), strict=True):
                if not isinstance(minimum.objective.simple, Formula):
                    minimum.work((RANGES,), time_left())
                elif not isinstance(first.objective.simple, Formula):
                    minimum.work(QUICK, time_left() / 2)
                elif first.proof and first.is_sharp:
                    minimum.work((first.proof,), time_left() / 2)
                if minimum.bound == -math.inf:
                    minimum.work((RANGES,), time_left())
        return again

    def bounds(self, value: Value) -> Extent:
        """What has been proved."""
        found = stated_range(value)
        if ends := self._ends.get(value):
            found = found.within(Extent(ends.low.bound, -ends.high.bound))
        return Extent(float(found.low) + 0.0, float(found.high) + 0.0)  # Neither is -0.0.

    def interval(self, value: Value) -> Interval:
        found = self._interval(value)
        if not self._space.is_rounded:
            return found
        return found._replace(lower=_without_noise(found.lower), upper=_without_noise(found.upper))

    def _interval(self, value: Value) -> Interval:
        """Sharp if true models come within the precision of both bounds, or if the bounds meet."""
        least, most = map(float, self.bounds(value))
        if value not in self._ends:
            return Interval(least, most, "sharp" if least == most else "outer")
        low, high = (self._true(each) for each in self._ends[value])
        if not low or not high or not isinstance(self._ends[value].low.objective.simple, Formula):
            return Interval(min(least, most), most, "sharp" if most - least <= PRECISION**2 else "outer")
        size = max((abs(end.attained) for end in (low, high) if math.isfinite(end.attained)), default=0)
        lower, upper = low.shown(size) + 0.0, 0.0 - high.shown(size)
        if lower <= least + PRECISION and upper >= most - PRECISION:
            return Interval(min(lower, upper), max(lower, upper))
        return Interval(min(least, lower), max(most, upper), "outer", (lower, upper) if lower <= upper else None)

    def has_witness(self, value: Value, end: int) -> bool:
        """For the first or the second end of a sharp interval."""
        minimum = self._true(self._ends[value][end]) if value in self._ends else None
        return minimum is not None and minimum.attained > -math.inf

    def attained(self, value: Value, end: int) -> Attained:
        minimum = self._ends[value][end]
        if not self._separate:
            return Attained(self._space, minimum.model, True)
        if minimum not in self._in_graph:
            with time_limit(Clock.DEFAULT_SECONDS):
                self._find_in_graph(minimum)
        found = self._in_graph.get(minimum)
        if found and found.attained <= minimum.bound + PRECISION:
            return Attained(found.space, found.model, True)
        return Attained(self._space, minimum.model, False)

    def _prepare(self, value: Value, name: str) -> Ends:
        if value not in self._ends:
            objectives = ends_of(self._space, value, simplified(self._space, value), self._evidence, name)
            if isinstance(value, Operation) and value.candidates:
                objectives = self._from_candidates(value.candidates, name, *objectives)
            self._ends[value] = Ends(*(Minimum(self._space, objective) for objective in objectives))
        return self._ends[value]

    def _from_candidates(
        self, values: Sequence[Value], name: str, lower: Objective, upper: Objective
    ) -> tuple[Objective, Objective]:
        """The largest of some values reaches as high as any of them, and is no lower than one that is defined."""
        parts = [self._prepare(each, f"a part of {name}") for each in values]
        wholes = [denominators(each) for each in values]
        is_always_defined = all(each == wholes[0] for each in wholes)

        def lowest() -> float:
            pairs = zip(parts, wholes, strict=True)
            sure = [ends.low.bound for ends, own in pairs if is_always_defined or self._cannot_vanish(own)]
            return max(sure or [min(ends.low.bound for ends in parts)])

        def low_models() -> Iterator[Candidate]:
            """If one model makes all the values as low as they can be, it does so to their sum."""
            yield from (ends.low.model or {} for ends in parts)
            total = sum((ends.low.objective.simple for ends in parts), Fraction(0))
            if isinstance(total, Formula) and not self._space.couplings and (corners := Corners.of(self._space, total)):
                while corners.descend():
                    yield corners.best

        return (
            lower._replace(floor=lowest, seeds=low_models),
            upper._replace(
                floor=lambda: min(ends.high.bound for ends in parts),
                seeds=lambda: [ends.high.model or {} for ends in parts],
            ),
        )

    def _cannot_vanish(self, conditions: Sequence[Value]) -> bool:
        return not any(isinstance(self._space.simplify(each), Formula) for each in conditions)

    def _minima(self) -> list[Minimum]:
        return [minimum for ends in self._ends.values() for minimum in ends]

    @staticmethod
    def _share_out(minima: list[Minimum], methods: tuple[Method, ...]) -> None:
        for done, minimum in enumerate(minima):
            share = time_left() * _FAIR_SHARES / (len(minima) - done + 1)
            minimum.work(methods, min(max(share, _SHORTEST_TURN), time_left() * _MAX_SHARE))

    def _blocks(self, minimum: Minimum) -> list[Block]:
        return blocks_of(minimum.objective.simple, *(each.value for each in minimum.couplings))

    def _is_worth(self, minimum: Minimum) -> bool:
        """A long search is no use where it cannot end in a true model."""
        return not any(map(self._is_loose, self._blocks(minimum)))

    def _is_loose(self, block: Block) -> bool:
        return block in self._loose or not self._space.conditions(block).are_all_kept

    def _has_separate_causes(self, minimum: Minimum) -> bool:
        return self._is_worth(minimum) and not set(self._separate).isdisjoint(self._blocks(minimum))

    def _true(self, minimum: Minimum) -> Minimum | None:
        """The search whose models all truly fit, if there is one."""
        if self._has_separate_causes(minimum):
            return self._in_graph.get(minimum)
        return minimum if self._is_worth(minimum) else None

    def _find_in_graph(self, minimum: Minimum) -> None:
        """With separate hidden causes, look for the same end among models that keep them apart."""
        objective = minimum.objective
        with contextlib.suppress(LimitError), time_limit(time_left() / 2):
            for near in (minimum.model or {}, {}):
                for smaller in self._smaller(self._space, self._separate, objective.value, near):
                    if not smaller.at({}, self._evidence) or smaller.at({}, objective.value) is None:
                        continue
                    found = Minimum(smaller, objective._replace(simple=smaller.simplify(objective.simple), seeds=None))
                    found.work(THOROUGH if smaller.couplings else QUICK, time_left() / 2)
                    if minimum not in self._in_graph or found.attained < self._in_graph[minimum].attained:
                        self._in_graph[minimum] = found
                    if found.attained <= minimum.bound + PRECISION:
                        return

    def _smaller(
        self, space: ModelSpace, blocks: Sequence[Block], value: Value, near: Candidate
    ) -> Iterator[ModelSpace]:
        if not blocks:
            yield space
            return
        block, *others = blocks
        forms = forms_of(value, self._evidence, *(each.value for each in space.couplings))[block]
        # A model meets a conditional frequency only if it can give the condition.
        stated = [each.constraint for each in space.linear.get(block, ())]
        for smaller in spaces_of_the_graph(space, block, forms, self._space.point(near, block)):
            if smaller is space or is_inhabited(smaller, stated):
                yield from self._smaller(smaller, others, value, near)


def _without_noise(end: float) -> float:
    return round(end, _FITTED_DECIMALS) + 0.0


class Clock:
    """The time that the searches of one call may take."""

    DEFAULT_SECONDS = 30.0  # For a call that has no time limit.
    _RESERVE = 0.2  # The share of a time limit that is kept for what follows the searches.

    def __init__(self) -> None:
        self.is_limited = time_left() < math.inf
        self._end = time.monotonic() + (time_left() * (1 - self._RESERVE) if self.is_limited else self.DEFAULT_SECONDS)

    def left(self) -> float:
        """The running question's share, if others are still to come."""
        with time_limit(self._end - time.monotonic()):
            return fair_time()
