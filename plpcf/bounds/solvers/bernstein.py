"""Branch and bound for ratios of polynomials in a few blocks: tied parameters, sums of conditional probabilities.

Where each block ranges over the mixtures of some points, a ratio lies between the ratios of its Bernstein
coefficients. That holds however close to 0 the denominator comes, which is where a general solver loses its bound.
Halving an edge between two of the points tightens it.

Couplings are put over the same denominator, and subtracted with the multipliers that give the best bound.
"""

from __future__ import annotations

import functools
import heapq
import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.base.progress import check_time
from plpcf.bounds.solvers.polynomials import Expansion, Polynomial, Unsuitable
from plpcf.bounds.unknowns.algebra import forms_of
from plpcf.bounds.unknowns.charts import Floats, normalised
from plpcf.bounds.unknowns.constraint import Constraint
from plpcf.bounds.unknowns.formulas import Value
from plpcf.bounds.unknowns.region import Point, blend
from plpcf.bounds.unknowns.space import Candidate, ModelSpace

_MAX_CORNERS = 32
_MAX_AXIS = 1000
_MAX_COEFFICIENTS = 20_000
_MAX_COUPLED_COEFFICIENTS = 3000  # Each cell then needs a linear program.
_GAP = 2e-7
_SMALLEST = 1e-200  # Below this, the next halving could round a coefficient to 0.
_NOISE = 1e-13
_PENALTY = 1e6  # The largest multiplier, in a cell whose coefficients are scaled to 1.


class _Cell(NamedTuple):
    bound: float
    number: int  # Later cells come first among equals.
    mixes: list[Floats]  # For each block, the weights on its points at which the bound is nearest to being met.
    coefficients: Floats  # An axis for the denominator, the numerator and the couplings, then one for each block.
    points: list[Floats]  # For each block, a row for each point, with its weights on the corners.

    def weights(self) -> list[Floats]:
        return [mix @ points for mix, points in zip(self.mixes, self.points, strict=True)]


class _Edge(NamedTuple):
    length: float
    axis: int
    one: int
    other: int


class Bernstein:
    """`bound` is proved. Raises `Unsuitable` if it cannot start or go on.

    With no couplings, `best()` gives about `least`. With them it is only a guess, and the caller lowers `least`.
    """

    def __init__(self, space: ModelSpace, value: Value, couplings: Sequence[Constraint]) -> None:
        values = [value, *(each.excess for each in couplings)]
        limit = _MAX_COUPLED_COEFFICIENTS if couplings else _MAX_COEFFICIENTS
        self._is_equality = [each.is_equality for each in couplings]
        self._corners: list[list[Point]] = []
        self._blocks = forms_of(*values)
        for block, forms in self._blocks.items():
            self._corners.append(space.region(block, forms).corners(forms, _MAX_CORNERS))
            if not 0 < math.prod(map(len, self._corners)) <= limit:
                raise Unsuitable
        expansion = Expansion(dict(zip(self._blocks, self._corners, strict=True)))
        polynomials = expansion.over_one_denominator(values)
        degrees = [polynomials[0].degrees[block] for block in self._blocks]
        self._bases = list(map(_basis, map(len, self._corners), degrees))
        if math.prod(len(basis.powers) for basis in self._bases) > limit or not polynomials[0].terms:
            raise Unsuitable
        self.bound = -math.inf
        self.least = math.inf
        self._best: list[Floats] = []
        self._cells: list[_Cell] = []
        self._numbers = itertools.count(0, -1)
        self._add(self._coefficients(expansion, polynomials), [np.eye(len(corners)) for corners in self._corners])
        self.bound = self._cells[0].bound

    def best(self) -> Candidate:
        chosen = self._cells[0].weights() if self._is_equality else self._best
        found = zip(self._blocks, self._corners, chosen, strict=False)
        return {block: blend(corners, list(map(Fraction, weights))) for block, corners, weights in found}

    def refine(self, halvings: int) -> bool:
        """Says whether more halvings could help."""
        for _ in range(halvings):
            check_time()
            if self.bound >= self.least - _GAP * min(1, abs(self.least) or 1):
                return False
            if not (edge := self._longest_edge(self._cells[0])):
                if not self._is_equality:
                    self.least = self.bound  # This is -inf if the denominator is 0 at that point.
                return False
            cell = heapq.heappop(self._cells)
            self._add_half(cell, edge.axis, kept=edge.one, moved=edge.other)
            self._add_half(cell, edge.axis, kept=edge.other, moved=edge.one)
            self.bound = self._cells[0].bound
        return True

    def _coefficients(self, expansion: Expansion, polynomials: list[Polynomial]) -> Floats:
        coefficients = np.zeros((len(polynomials), *(len(basis.powers) for basis in self._bases)))
        unit = max(polynomials[0].terms.values(), key=abs)
        for side, polynomial in enumerate(polynomials):
            for monomial, weight in polynomial.terms.items():
                powers = [expansion.exponents(monomial, block) for block in self._blocks]
                places = [basis.places[each] for basis, each in zip(self._bases, powers, strict=True)]
                share = weight / unit / math.prod(map(_multinomial, powers))
                if not _SMALLEST < abs(share) < 1 / _SMALLEST or (side == 0 and share < 0):
                    raise Unsuitable
                coefficients[(side, *places)] = share
        return coefficients

    def _longest_edge(self, cell: _Cell) -> _Edge | None:
        """Of those between points that the cell's mixes use. With none, the bound is the value at a point."""
        edges = [
            _Edge(abs(points[one] - points[other]).sum(), axis, one, other)
            for axis, (basis, points, mix) in enumerate(zip(self._bases, cell.points, cell.mixes, strict=True))
            if basis.degree
            for one, other in itertools.combinations(np.flatnonzero(mix).tolist(), 2)
        ]
        return max(edges, default=None)

    def _add_half(self, cell: _Cell, axis: int, kept: int, moved: int) -> None:
        points = list(cell.points)
        points[axis] = points[axis].copy()
        points[axis][moved] = (points[axis][moved] + points[axis][kept]) / 2
        halving = _halving(len(points[axis]), self._bases[axis].degree, kept, moved)
        halved = np.tensordot(halving, cell.coefficients, (1, axis + 1))
        self._add(np.moveaxis(halved, 0, axis + 1), points)

    def _add(self, coefficients: Floats, points: list[Floats]) -> None:
        coefficients = coefficients / coefficients[0].max()
        flat = coefficients.reshape(len(coefficients), -1)
        bottom, top, excesses = flat[0], flat[1], flat[2:]
        if bottom[bottom > 0].min() < _SMALLEST:
            raise Unsuitable
        shares: dict[int, float] = {}
        if self._is_equality:
            multipliers, shares = _best_multipliers(bottom, top, excesses, self._is_equality)
            top = top - multipliers @ excesses
            top[(bottom == 0) & (abs(top) <= _NOISE * abs(flat[1]))] = 0
        ratios = np.divide(top, bottom, out=np.where(top < 0, -np.inf, np.inf), where=bottom > 0)
        lowest = int(ratios.argmin())
        mixes = self._mixes(shares or {lowest: 1.0}, coefficients.shape[1:])
        bound = max(float(ratios[lowest]), self.bound)  # The cell is part of one that had that bound.
        cell = _Cell(bound, next(self._numbers), mixes, coefficients, points)
        heapq.heappush(self._cells, cell)
        if not self._is_equality:
            self._try(cell)

    def _mixes(self, shares: dict[int, float], shape: tuple[int, ...]) -> list[Floats]:
        """A coefficient weighs most where the points are mixed as its exponents are."""
        places = np.unravel_index(list(shares), shape)
        weights = np.array(list(shares.values())) / sum(shares.values())
        return [weights @ basis.peaks[own] for basis, own in zip(self._bases, places, strict=True)]

    def _try(self, cell: _Cell) -> None:
        values = cell.coefficients
        for basis, mix in zip(reversed(self._bases), reversed(cell.mixes), strict=True):
            values = values @ (basis.multinomials * (mix**basis.powers).prod(axis=1))
        bottom, top = values
        if bottom > 0 and top / bottom < self.least:
            self.least = float(top / bottom)
            self._best = cell.weights()


def _best_multipliers(
    bottom: Floats, top: Floats, excesses: Floats, is_equality: list[bool]
) -> tuple[Floats, dict[int, float]]:
    """The duals of the cheapest mixture of coefficients that meets the couplings, and that mixture.

    Any multipliers give a true bound, so the solver's rounding can only weaken it.
    """
    import pyscipopt

    used = np.flatnonzero((bottom > 0) | (top != 0) | excesses.any(axis=0))
    is_finite = bottom[used] > 0
    sizes = np.where(is_finite, bottom[used], abs(np.vstack([top, excesses])[:, used]).max(axis=0))
    costs = top[used] / sizes
    costs -= is_finite * costs[is_finite].min()
    spread = abs(costs).max() or 1.0
    rows, row_sizes = normalised(excesses[:, used] / sizes)
    program = pyscipopt.LP()
    program.setRealParam(pyscipopt.SCIP_LPPARAM.FEASTOL, 1e-9)
    program.setRealParam(pyscipopt.SCIP_LPPARAM.DUALFEASTOL, 1e-9)
    highest = [0.0 if each else program.infinity() for each in is_equality]
    program.addRows([[] for _ in range(len(rows) + 1)], [0.0 for _ in rows] + [1.0], [*highest, 1.0])
    columns = [list(enumerate(column)) for column in np.vstack([rows, is_finite]).T.tolist()]
    columns = [[entry for entry in column if entry[1]] for column in columns]
    misses = [[(row, sign)] for row in range(len(rows)) for sign in (1.0, -1.0)]
    program.addCols(columns + misses, (costs / spread).tolist() + [_PENALTY for _ in misses])
    try:
        program.solve()
        duals, weights = np.array(program.getDual()[:-1]), program.getPrimal()
    except Exception:  # PySCIPOpt has no exception class of its own.
        return np.zeros(len(rows)), {}
    multipliers = np.where(is_equality, duals, np.maximum(duals, 0)) * spread / row_sizes
    return multipliers, {at: weight for at, weight in zip(used.tolist(), weights, strict=False) if weight > 0}


class _Basis(NamedTuple):
    """The monomials of one degree in the weights of some points."""

    degree: int
    powers: np.ndarray
    places: dict[tuple[int, ...], int]
    multinomials: Floats
    peaks: Floats  # For each monomial, the weights at which it is largest.


@functools.lru_cache(maxsize=64)
def _basis(size: int, degree: int) -> _Basis:
    if math.comb(size + degree - 1, degree) > _MAX_AXIS:
        raise Unsuitable
    picks = itertools.combinations_with_replacement(range(size), degree)
    powers = [tuple(map(pick.count, range(size))) for pick in picks]
    places = {each: place for place, each in enumerate(powers)}
    peaks = np.array(powers) / degree if degree else np.full((1, size), 1 / size)
    return _Basis(degree, np.array(powers), places, np.array(list(map(_multinomial, powers)), float), peaks)


@functools.lru_cache(maxsize=64)
def _halving(size: int, degree: int, kept: int, moved: int) -> Floats:
    """What becomes of the coefficients when one point moves half of the way to another (de Casteljau's rule)."""
    places = _basis(size, degree).places
    matrix = np.zeros((len(places), len(places)))
    for powers, place in places.items():
        for count in range(powers[moved] + 1):
            source = list(powers)
            source[kept] += count
            source[moved] -= count
            matrix[place, places[tuple(source)]] = math.comb(powers[moved], count) / 2 ** powers[moved]
    return matrix


@functools.lru_cache(maxsize=4096)
def _multinomial(powers: tuple[int, ...]) -> int:
    return math.factorial(sum(powers)) // math.prod(map(math.factorial, powers))
