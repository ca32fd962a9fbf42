"""Branch and bound over the corners of a product of polytopes, in floating point.

A polytope may have billions of corners. Those that can be best are listed if they are few, and otherwise linear
programs stand in for the list. Where several polytopes stay unlisted, all but one are enlarged to their boxes. If a
corner of a box is then lower than any true model, a gap remains.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Floats, Indices
from plpcf.bounds.solvers.multilinear.domains import Domain, Enlarged, Listed
from plpcf.bounds.solvers.multilinear.projection import Projection
from plpcf.bounds.solvers.multilinear.relaxation import Relaxation
from plpcf.bounds.solvers.multilinear.terms import Factor, Terms
from plpcf.bounds.solvers.unsuitable import Unsuitable
from plpcf.bounds.unknowns.forms import Block
from plpcf.bounds.unknowns.formulas import BlockDraw
from plpcf.bounds.unknowns.polytope import Mixture, Polytope
from plpcf.bounds.unknowns.region import Point
from plpcf.bounds.unknowns.space import Candidate, ModelSpace

_NOISE = 1e-11  # Far more than rounding can cost, as a share of the formula's size.
_SLACK = 1e-12  # The same for a tie between corners.
_LARGEST_MARGIN = 1e-7
_WORTH_RELAXING_AGAIN = 2  # If pruning has divided the number of points by so much.


class _Cell(NamedTuple):
    bound: float
    number: int  # Later cells come first among equals.
    domains: Sequence[Domain]

    def where(self, factor: int, domain: Domain) -> _Cell:
        return self._replace(domains=[*self.domains[:factor], domain, *self.domains[factor + 1 :]])

    def unlisted(self) -> dict[int, Projection]:
        return {at: each for at, each in enumerate(self.domains) if isinstance(each, Projection)}

    def lists(self) -> dict[int, Listed]:
        """Those that leave a choice."""
        return {at: each for at, each in enumerate(self.domains) if isinstance(each, Listed) and len(each.corners) > 1}

    def combinations(self) -> int:
        """The number of ways to choose from the lists."""
        return math.prod(len(each.corners) for each in self.lists().values())


class _Split(NamedTuple):
    worth: float
    factor: int
    domain: Listed | Enlarged
    scores: Floats  # Of its coordinates.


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
        self._cells = [_Cell(-math.inf, next(self._numbers), [each.projection for each in self._factors])]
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
        relaxation = Relaxation(self._terms, cell.domains)
        self._try(relaxation.guess)
        is_first = cell.bound == -math.inf
        cell = cell._replace(bound=max(cell.bound, relaxation.bound))
        if cell.bound >= self._enough:
            self._close(cell.bound)
            return []
        if is_first:
            return [cell._replace(domains=list(map(self._listed, self._factors)))]
        pruned = self._pruned(cell, relaxation)
        if cell.combinations() >= _WORTH_RELAXING_AGAIN * pruned.combinations():
            return [pruned]
        parts = self._halves(pruned, relaxation)
        if not parts:
            self._close(cell.bound)
        return parts

    def _close(self, bound: float) -> None:
        self._closed = min(self._closed, bound)

    def _pruned(self, cell: _Cell, relaxation: Relaxation) -> _Cell:
        """Without the listed corners that are too high."""
        for at, domain in cell.lists().items():
            bounds = relaxation.corner_bounds(domain.corners, self._factors[at].places)
            is_high = bounds > max(self._enough, bounds.min())
            if is_high.any():
                self._close(float(bounds[is_high].min()))
                cell = cell.where(at, Listed(domain.corners[~is_high]))
        return cell

    def _listed(self, factor: Factor) -> Domain:
        corners = factor.projection.best_corners(self._terms.gradients(factor.places), self._slack)
        return factor.projection if corners is None else Listed(corners)

    def _halves(self, cell: _Cell, relaxation: Relaxation) -> list[_Cell]:
        """Split the factor that has most influence for the splits that it needs, across its main coordinate."""
        losses, influences = relaxation.polytope_losses(), relaxation.influences()
        splits = []
        for at, listed in cell.lists().items():
            scores = abs(influences + losses)[self._factors[at].places]
            splits.append(_Split(scores.sum() / math.log(len(listed.corners)), at, listed, scores))
        for at, enlarged in self._boxes(cell, losses).items():
            scores = influences[self._factors[at].places]
            splits.append(_Split(scores.max(), at, enlarged, scores))
        if not splits:
            return []
        _, at, domain, scores = max(splits)
        is_wide = domain.box.radius > domain.box.radius.max() * _NOISE
        return [cell.where(at, half) for half in domain.halves(int(np.where(is_wide, scores, -1).argmax()))]

    def _boxes(self, cell: _Cell, losses: Floats) -> dict[int, Enlarged]:
        """The factors that are enlarged, or may be. The polytope that would lose most by it stays whole."""
        unlisted = sorted(cell.unlisted().items(), key=lambda each: losses[self._factors[each[0]].places].sum())
        boxes = {at: Enlarged(each.box) for at, each in unlisted[:-1] if each.has_safe_box}
        boxes |= {at: each for at, each in enumerate(cell.domains) if isinstance(each, Enlarged)}
        return {at: each for at, each in boxes.items() if each.box.radius.any()}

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
