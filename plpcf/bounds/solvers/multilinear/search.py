"""Branch and bound over the corners of a product of polytopes, in floating point.

A polytope may have billions of corners. They are listed only once the other factors are so narrowly confined that few
of them can be best. Until then, linear programs stand in for the list.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from plpcf.bounds.solvers.multilinear.relaxation import Choices, Relaxation
from plpcf.bounds.solvers.multilinear.terms import Terms
from plpcf.bounds.solvers.unsuitable import Unsuitable
from plpcf.bounds.unknowns.forms import Block
from plpcf.bounds.unknowns.formulas import BlockDraw
from plpcf.bounds.unknowns.polytope import Mixture, Polytope
from plpcf.bounds.unknowns.region import Point
from plpcf.bounds.unknowns.space import Candidate, ModelSpace
from plpcf.fitting.arrays import Floats, Indices

_NOISE = 1e-11  # Far more than rounding can cost, as a share of the formula's size.
_SLACK = 1e-12  # The same for a tie between corners.
_LARGEST_MARGIN = 1e-7
_FEW_EDGES = 12  # With so few open edges at its best corner, a polytope is as a rule quick to list.
_FEW_BASES, _MANY_BASES = 600, 40_000
_WORTH_RELAXING_AGAIN = 2  # If pruning has divided the number of points by so much.


class _Cell(NamedTuple):
    bound: float
    number: int  # Later cells come first among equals.
    choices: Choices
    max_edges: tuple[int, ...]  # For each factor, with how many open edges a listing is worth a try.


class CornerSearch:
    """`bound` is proved. `least` is the lowest value that was found, and `best()` gives it."""

    def __init__(self, space: ModelSpace, value: BlockDraw, tolerance: float) -> None:
        self._regions = space.regions(value)
        self._terms = Terms(space, value)
        self._factors = self._terms.factors
        self._noise = _NOISE * self._terms.size
        self._slack = _SLACK * self._terms.size
        self._margin = self._noise + self._slack * sum(each.projection.mass for each in self._factors)
        if not self._margin < _LARGEST_MARGIN:  # As when the evidence is very rare.
            raise Unsuitable
        self._tolerance = max(tolerance, self._noise)
        self.least = math.inf
        self._bases: list[Indices] = []
        self._closed = math.inf  # A bound for all that is in no cell.
        self._numbers = itertools.count(0, -1)
        self._visits = 0
        everything = [None for _ in self._factors]
        self._cells = [_Cell(-math.inf, next(self._numbers), everything, tuple(_FEW_EDGES for _ in everything))]
        self._random = np.random.default_rng(0)

    @property
    def bound(self) -> float:
        return min(self._closed, self.least, *(cell.bound for cell in self._cells[:1])) - self._margin

    @property
    def _enough(self) -> float:
        return self.least - self._tolerance

    def best(self) -> Candidate:
        mixtures: dict[Block, dict[Polytope, Mixture]] = defaultdict(dict)
        for (block, projection, _), basis in zip(self._factors, self._bases, strict=True):
            corner = projection.exact_corner(basis)
            mixtures[block][corner.polytope] = corner
        return {block: Point(self._regions[block], own) for block, own in mixtures.items()}

    def refine(self) -> bool:
        """Work on the cell with the lowest bound. Says whether more such work could help."""
        if not self._cells or self._cells[0].bound >= min(self._enough, self._closed):
            return False
        parts = self._parts(self._cells[0])  # If time runs out here, the cell is still among the others.
        heapq.heappop(self._cells)
        for part in parts:
            heapq.heappush(self._cells, part._replace(number=next(self._numbers)))
        return True

    def _parts(self, cell: _Cell) -> list[_Cell]:
        """Smaller cells, which hold all that is better than the best so far."""
        relaxation = Relaxation(self._terms, cell.choices)
        self._try(relaxation.guess)
        cell = cell._replace(bound=max(cell.bound, relaxation.bound))
        if cell.bound >= self._enough:
            return self._close(cell.bound)
        pruned = cell._replace(choices=self._pruned(cell.choices, relaxation))
        if _count(cell) >= _WORTH_RELAXING_AGAIN * _count(pruned):
            return [pruned]
        cell = self._with_easy_lists(pruned, relaxation)
        if _unlisted(cell) != _unlisted(pruned):
            return [cell]
        if _count(cell) > 1:
            return self._halves(cell, relaxation.influences())
        return self._with_hard_list(cell, relaxation)

    def _close(self, bound: float) -> list[_Cell]:
        self._closed = min(self._closed, bound)
        return []

    def _pruned(self, choices: Choices, relaxation: Relaxation) -> Choices:
        pruned = list(choices)
        for at, corners in _free(choices).items():
            bounds = relaxation.corner_bounds(corners, self._factors[at].places)
            is_open = bounds < max(self._enough, np.nextafter(bounds.min(), math.inf))
            self._close(float(bounds[~is_open].min(initial=math.inf)))
            pruned[at] = corners[is_open]
        return pruned

    def _with_easy_lists(self, cell: _Cell, relaxation: Relaxation) -> _Cell:
        choices, max_edges = list(cell.choices), list(cell.max_edges)
        for at in _unlisted(cell):
            _, projection, places = self._factors[at]
            gradients = self._terms.gradients(relaxation.box, places)
            if (edges := projection.open_edges(gradients)) <= max_edges[at]:
                choices[at] = projection.best_corners(gradients, self._slack, _FEW_BASES)
                max_edges[at] = edges - 1
        return cell._replace(choices=choices, max_edges=tuple(max_edges))

    def _with_hard_list(self, cell: _Cell, relaxation: Relaxation) -> list[_Cell]:
        """Only unlisted factors are still free. If none can be listed, the cell's bound is the last word."""
        gradients = {at: self._terms.gradients(relaxation.box, self._factors[at].places) for at in _unlisted(cell)}
        if gradients:
            at = min(gradients, key=lambda at: self._factors[at].projection.open_edges(gradients[at]))
            corners = self._factors[at].projection.best_corners(gradients[at], self._slack, _MANY_BASES)
            if corners is not None:
                return [_with_corners(cell, at, corners)]
        return self._close(cell.bound)

    def _halves(self, cell: _Cell, influences: Floats) -> list[_Cell]:
        """Split the factor that has most influence for the splits that it needs, across its main coordinate."""
        listed = _free(cell.choices)
        at = max(listed, key=lambda at: influences[self._factors[at].places].sum() / math.log(len(listed[at])))
        corners = listed[at]
        widths = np.ptp(corners, axis=0)
        axis = np.where(widths > widths.max() * _NOISE, influences[self._factors[at].places], -1).argmax()
        is_low = corners[:, axis] - corners[:, axis].min() < widths[axis] / 2
        return [_with_corners(cell, at, corners[side]) for side in (is_low, ~is_low)]

    def _try(self, guess: Floats) -> None:
        """Descend from a guess that is better than the best. Ever more rarely, do so from others, and at random."""
        self._visits += 1
        value, _ = self._terms.at(guess)
        is_time_to_explore = self._visits > 1 and math.sqrt(self._visits).is_integer()
        if value < self.least - self._noise or is_time_to_explore:
            self._descend(guess.copy())
        if is_time_to_explore:
            self._descend(self._random.uniform(*self._terms.box))

    def _descend(self, point: Floats) -> None:
        """Move each factor in turn to its best corner, while that helps."""
        before = math.inf
        while True:
            for _, projection, places in self._factors:
                point[places] = projection.lowest(self._terms.gradient(point)[places])
            value, _ = self._terms.at(point)
            if value < self.least:
                self.least = value
                self._bases = [each.projection.basis for each in self._factors]
            if value >= before - self._noise:
                return
            before = value


def _free(choices: Choices) -> dict[int, Floats]:
    """The lists that leave a choice."""
    return {at: corners for at, corners in enumerate(choices) if corners is not None and len(corners) > 1}


def _unlisted(cell: _Cell) -> list[int]:
    return [at for at, corners in enumerate(cell.choices) if corners is None]


def _count(cell: _Cell) -> int:
    """The number of ways to choose among the listed corners."""
    return math.prod(len(corners) for corners in cell.choices if corners is not None)


def _with_corners(cell: _Cell, factor: int, corners: Floats) -> _Cell:
    return cell._replace(choices=[*cell.choices[:factor], corners, *cell.choices[factor + 1 :]])
