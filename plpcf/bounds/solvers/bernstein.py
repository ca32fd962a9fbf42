"""Branch and bound for a ratio of polynomials in a few blocks: tied parameters, and sums of conditional probabilities.

Where each block ranges over the mixtures of some points, the ratio lies between the ratios of its Bernstein
coefficients. That holds however close to 0 the denominator comes, which is where a general solver loses its bound.
Halving an edge between two of the points tightens it.
"""

from __future__ import annotations

import functools
import heapq
import itertools
import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from plpcf.base.progress import check_time
from plpcf.bounds.solvers.polynomials import Expansion, Unsuitable
from plpcf.bounds.unknowns.formulas import Value, forms_of
from plpcf.bounds.unknowns.region import blend
from plpcf.bounds.unknowns.space import Model, Space

_MAX_CORNERS, _MAX_COEFFICIENTS, _MAX_AXIS = 32, 20_000, 1000
_GAP = 2e-7
_SMALLEST = 1e-200  # Below this, the next halving could round a coefficient to 0.


class _Cell(NamedTuple):
    bound: float
    number: int  # Later cells come first among equals.
    lowest: tuple[int, ...]  # Where the coefficient is that gives the bound.
    coefficients: Any  # An axis for the numerator and the denominator, and then one for each block.
    points: tuple[Any, ...]  # For each block, a row for each point, with its weights on the corners.


class Bernstein:
    """`bound` is proved, and `best()` gives about `least`. Raises `Unsuitable` if it cannot start or go on."""

    def __init__(self, space: Space, value: Value) -> None:
        regions, self._corners = space.regions(value), {}
        for block, forms in forms_of(value).items():
            self._corners[block] = regions[block].corners(forms, _MAX_CORNERS) or []
            if not 0 < math.prod(map(len, self._corners.values())) <= _MAX_COEFFICIENTS:
                raise Unsuitable
        expansion = Expansion(self._corners)
        ratio = expansion.ratio(value)
        self._bases = [_basis(len(corners), ratio[1].degrees[block]) for block, corners in self._corners.items()]
        shape = [len(basis.powers) for basis in self._bases]
        if math.prod(shape) > _MAX_COEFFICIENTS or not ratio[1].terms:
            raise Unsuitable
        coefficients, unit = np.zeros((2, *shape)), max(ratio[1].terms.values(), key=abs)
        for side, polynomial in enumerate(ratio):
            for monomial, weight in polynomial.terms.items():
                powers = [expansion.exponents(monomial, block) for block in self._corners]
                places = [basis.places[each] for basis, each in zip(self._bases, powers, strict=True)]
                coefficients[(side, *places)] = share = weight / unit / math.prod(map(_multinomial, powers))
                if not _SMALLEST < abs(share) < 1 / _SMALLEST or (side and share < 0):
                    raise Unsuitable
        self.least, self._best = math.inf, list[Any]()
        self._cells, self._numbers = list[_Cell](), itertools.count(0, -1)
        self._add(coefficients, tuple(np.eye(len(corners)) for corners in self._corners.values()))
        self.bound = self._cells[0].bound

    def best(self) -> Model:
        pairs = zip(self._corners.items(), self._best, strict=False)
        return {block: blend(corners, list(map(Fraction, weights))) for (block, corners), weights in pairs}

    def refine(self, halvings: int) -> None:
        for _ in range(halvings):
            check_time()
            cell = self._cells[0]
            if cell.bound >= self.least - _GAP * min(1, abs(self.least) or 1):
                return
            if not (edge := self._edge(cell)):
                self.least = cell.bound  # This is -inf if the denominator is 0 at that point.
                return
            heapq.heappop(self._cells)
            axis, *ends = edge
            for kept, moved in (ends, ends[::-1]):
                points = cell.points[axis].copy()
                points[moved] = (points[moved] + points[kept]) / 2
                halved = np.tensordot(_halving(*self._bases[axis].shape, kept, moved), cell.coefficients, (1, axis + 1))
                self._add(np.moveaxis(halved, 0, axis + 1), (*cell.points[:axis], points, *cell.points[axis + 1 :]))
            self.bound = self._cells[0].bound

    def _edge(self, cell: _Cell) -> tuple[int, int, int] | None:
        """The longest edge between points that the lowest coefficient mixes. With none, it is the value at a point."""
        edges = [
            (abs(points[one] - points[other]).sum(), axis, one, other)
            for axis, (basis, points, place) in enumerate(zip(self._bases, cell.points, cell.lowest, strict=True))
            for one, other in itertools.combinations(np.flatnonzero(basis.powers[place]).tolist(), 2)
        ]
        return max(edges)[1:] if edges else None

    def _add(self, coefficients: Any, points: tuple[Any, ...]) -> None:
        top, bottom = coefficients = coefficients / coefficients[1].max()
        if bottom[bottom > 0].min() < _SMALLEST:
            raise Unsuitable
        ratios = np.divide(top, bottom, out=np.where(top < 0, -np.inf, np.inf), where=bottom > 0)
        lowest = tuple(map(int, np.unravel_index(ratios.argmin(), ratios.shape)))
        heapq.heappush(self._cells, _Cell(float(ratios[lowest]), next(self._numbers), lowest, coefficients, points))
        # The lowest coefficient weighs most where the points are mixed as its exponents are.
        mixes, values = [basis.mix(place) for basis, place in zip(self._bases, lowest, strict=True)], coefficients
        for basis, mix in reversed(list(zip(self._bases, mixes, strict=True))):
            values = values @ (basis.multinomials * (mix**basis.powers).prod(axis=1))
        if values[1] > 0 and values[0] / values[1] < self.least:
            self.least, self._best = float(values[0] / values[1]), list(map(np.matmul, mixes, points))


class _Basis(NamedTuple):
    """The monomials of one degree in the weights of some points."""

    shape: tuple[int, int]  # How many points, and the degree.
    powers: Any
    places: dict[tuple[int, ...], int]
    multinomials: Any

    def mix(self, place: int) -> Any:
        powers = self.powers[place] + (not self.shape[1])
        return powers / powers.sum()


@functools.lru_cache(maxsize=64)
def _basis(size: int, degree: int) -> _Basis:
    if math.comb(size + degree - 1, degree) > _MAX_AXIS:
        raise Unsuitable
    picks = itertools.combinations_with_replacement(range(size), degree)
    powers = [tuple(map(pick.count, range(size))) for pick in picks]
    places = {each: place for place, each in enumerate(powers)}
    return _Basis((size, degree), np.array(powers), places, np.array(list(map(_multinomial, powers)), float))


@functools.lru_cache(maxsize=64)
def _halving(size: int, degree: int, kept: int, moved: int) -> Any:
    """What becomes of the coefficients when one point moves half of the way to another (de Casteljau)."""
    places = _basis(size, degree).places
    matrix = np.zeros((len(places), len(places)))
    for powers, place in places.items():
        for count in range(powers[moved] + 1):
            source = tuple(power + count * ((at == kept) - (at == moved)) for at, power in enumerate(powers))
            matrix[place, places[source]] = math.comb(powers[moved], count) / 2 ** powers[moved]
    return matrix


@functools.lru_cache(maxsize=4096)
def _multinomial(powers: tuple[int, ...]) -> int:
    return math.factorial(sum(powers)) // math.prod(map(math.factorial, powers))
