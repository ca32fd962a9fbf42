"""Branch and bound for ratios of polynomials in a few unknowns: tied parameters, sums of conditional probabilities.

Where each polytope ranges over the mixtures of some points, a ratio lies between the ratios of its Bernstein
coefficients. That holds however close to 0 the denominator comes, which is where a general solver loses its bound.
Halving an edge between two of the points tightens it.

A coupling still holds when it is multiplied by a monomial (Sherali and Tuncbilek 1992). Those multiples are subtracted
from the numerator, with the multipliers that give the best bound.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Floats
from plpcf.base.progress import check_time
from plpcf.bounds.solvers.polishing import normalised
from plpcf.bounds.solvers.polynomial.bases import Basis, basis_of, halving, multinomial, multiples
from plpcf.bounds.solvers.polynomial.expansion import Expansion, Polynomial
from plpcf.bounds.solvers.unsuitable import Unsuitable
from plpcf.bounds.unknowns.algebra import forms_of
from plpcf.bounds.unknowns.constraint import Constraint
from plpcf.bounds.unknowns.formulas import Value
from plpcf.bounds.unknowns.polytope import Mixture, Polytope, mixed
from plpcf.bounds.unknowns.region import Point
from plpcf.bounds.unknowns.space import Candidate, ModelSpace

_MAX_CORNERS = 32
_MAX_COEFFICIENTS = 20_000
_MAX_COUPLED_COEFFICIENTS = 3000  # Each cell then needs a linear program.
_FEW_COEFFICIENTS = 200  # With more, a coupling is multiplied only by the sum of the monomials.
_GAP = 2e-7
_SMALLEST = 1e-200  # Below this, the next halving could round a coefficient to 0.
_NOISE, _SOLVER_NOISE = 1e-14, 1e-11
_SLACK = 1e-9  # Where couplings depend on each other, this makes the solver prefer small multipliers.
_PENALTY = 1e6  # The largest multiplier, in a cell whose coefficients are scaled to 1.


class _Cell(NamedTuple):
    bound: float
    number: int  # Later cells come first among equals.
    mixes: list[Floats]  # For each polytope, the weights on its points at which the bound is nearest to being met.
    # With an axis for each polytope: the denominator's, the numerator's, and for each coupling its own and their sizes.
    coefficients: list[Floats]
    points: list[Floats]  # For each polytope, a row for each point, with its weights on the corners.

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
        excesses = [each.excess for each in couplings]
        limit = _MAX_COUPLED_COEFFICIENTS if couplings else _MAX_COEFFICIENTS
        self._couplings = couplings
        self._regions = space.regions(value, *excesses)
        self._corners: dict[Polytope, list[Mixture]] = {}
        for block, forms in forms_of(value, *excesses).items():
            for polytope, pieces in self._regions[block].pieces(forms).items():
                corners = self._corners[polytope] = polytope.corners(pieces, _MAX_CORNERS)
                if not 0 < len(corners) <= _MAX_CORNERS or math.prod(map(len, self._corners.values())) > limit:
                    raise Unsuitable
        expansion = Expansion(self._regions, self._corners)
        bottom, top, *numerators = expansion.problem(value, excesses)
        polynomials = [bottom, top, *itertools.chain(*((each, each.absolute()) for each in numerators))]
        self._bases = [
            [basis_of(len(corners), each.degrees[polytope]) for polytope, corners in self._corners.items()]
            for each in polynomials
        ]
        if math.prod(len(basis.powers) for basis in self._bases[0]) > limit:
            raise Unsuitable
        self.bound = -math.inf
        self.least = math.inf
        self._best: list[Floats] = []
        self._cells: list[_Cell] = []
        self._numbers = itertools.count(0, -1)
        points = [np.eye(len(corners)) for corners in self._corners.values()]
        self._add(self._coefficients(expansion, polynomials), points)
        self.bound = self._cells[0].bound

    def best(self) -> Candidate:
        chosen = self._cells[0].weights() if self._couplings else self._best
        found = zip(self._corners.items(), chosen, strict=False)
        mixtures = {polytope: mixed(corners, list(map(Fraction, weights))) for (polytope, corners), weights in found}
        return {
            block: Point(region, {each: mixtures[each] for each in region.polytopes() if each in mixtures})
            for block, region in self._regions.items()
        }

    def refine(self, halvings: int) -> bool:
        """Says whether more halvings could help."""
        for _ in range(halvings):
            check_time()
            if self.bound >= self.least - _GAP * min(1, abs(self.least) or 1):
                return False
            cell = self._cells[0]
            if not (edge := self._longest_edge(cell)):
                if not self._couplings:
                    self.least = self.bound  # This is -inf if the denominator is 0 at that point.
                return False
            halves = [self._half(cell, edge.axis, *ends) for ends in ((edge.one, edge.other), (edge.other, edge.one))]
            heapq.heappop(self._cells)
            for half in halves:
                self._add(*half)
            self.bound = self._cells[0].bound
        return True

    def _coefficients(self, expansion: Expansion, polynomials: list[Polynomial]) -> list[Floats]:
        found = []
        for side, (polynomial, bases) in enumerate(zip(polynomials, self._bases, strict=True)):
            unit = max(map(abs, polynomials[0 if side < 2 else side].terms.values()), default=1)
            coefficients = np.zeros([len(basis.powers) for basis in bases])
            for monomial, weight in polynomial.terms.items():
                powers = [expansion.exponents(monomial, polytope) for polytope in self._corners]
                share = weight / unit / math.prod(map(multinomial, powers))
                if not _SMALLEST < abs(share) < 1 / _SMALLEST:
                    raise Unsuitable
                coefficients[tuple(basis.places[each] for basis, each in zip(bases, powers, strict=True))] = share
            found.append(coefficients)
        return found

    def _longest_edge(self, cell: _Cell) -> _Edge | None:
        """Of those between points that the cell's mixes use. With none, the bound is the value at a point.

        A coupling may rule that point out, and then any edge will do.
        """
        used, unused = [], []
        for axis, (basis, points, mix) in enumerate(zip(self._bases[0], cell.points, cell.mixes, strict=True)):
            for one, other in itertools.combinations(range(len(points)), 2) if basis.degree else ():
                if mix[one] and mix[other]:
                    used.append(_Edge(abs(points[one] - points[other]).sum(), axis, one, other))
                elif self._couplings:
                    unused.append(_Edge(abs(points[one] - points[other]).sum(), axis, one, other))
        return max(used or unused, default=None)

    def _half(self, cell: _Cell, axis: int, kept: int, moved: int) -> tuple[list[Floats], list[Floats]]:
        """The coefficients and the points of the half of a cell that is nearer to the point that is kept."""
        points = list(cell.points)
        points[axis] = points[axis].copy()
        points[axis][moved] = (points[axis][moved] + points[axis][kept]) / 2
        halved = []
        for coefficients, bases in zip(cell.coefficients, self._bases, strict=True):
            matrix = halving(len(points[axis]), bases[axis].degree, kept, moved)
            halved.append((coefficients.swapaxes(axis, -1) @ matrix.T).swapaxes(axis, -1))
        size = halved[0].max()
        if halved[0][halved[0] > 0].min() < _SMALLEST * size:
            raise Unsuitable
        return [halved[0] / size, halved[1] / size, *halved[2:]], points

    def _add(self, coefficients: list[Floats], points: list[Floats]) -> None:
        bottom, top = coefficients[0].ravel(), coefficients[1].ravel()
        shares: dict[int, float] = {}
        if self._couplings:
            top, shares = self._less_couplings(coefficients)
        ratios = np.divide(top, bottom, out=np.where(top < 0, -np.inf, np.inf), where=bottom > 0)
        lowest = int(ratios.argmin())
        mixes = self._mixes(shares or {lowest: 1.0}, coefficients[0].shape)
        bound = max(float(ratios[lowest]), self.bound)  # The cell is part of one that had that bound.
        cell = _Cell(bound, next(self._numbers), mixes, coefficients, points)
        heapq.heappush(self._cells, cell)
        if not self._couplings:
            self._try(cell)

    def _less_couplings(self, coefficients: list[Floats]) -> tuple[Floats, dict[int, float]]:
        """The numerator less the best multiples of the couplings, and less what rounding may have added."""
        bottom, top = coefficients[0].ravel(), coefficients[1].ravel()
        rows = [self._multiples(*each) for each in zip(coefficients[2:], self._bases[2:], strict=True)]
        excesses, sizes = np.vstack(rows[::2]), np.vstack(rows[1::2])
        is_equality = [each.is_equality for each, own in zip(self._couplings, rows[::2], strict=True) for _ in own]
        multipliers, shares = _best_multipliers(bottom, top, excesses, is_equality)
        subtracted = abs(multipliers) @ sizes
        top = top - multipliers @ excesses
        # Where the denominator vanishes, the best multipliers leave exactly 0, but the solver's are not exact.
        at_poles = np.where(abs(top) <= _SOLVER_NOISE * subtracted, 0, top)
        return np.where(bottom > 0, top - _NOISE * subtracted, at_poles), shares

    def _multiples(self, coefficients: Floats, bases: list[Basis]) -> Floats:
        """A row for each multiple of a coupling, with its coefficients in the objective's basis."""
        count = math.prod(len(basis.powers) for basis in self._bases[0])
        for own, raised in zip(bases, self._bases[0], strict=True):
            table = multiples(own.powers.shape[1], own.degree, raised.degree, count <= _FEW_COEFFICIENTS)
            coefficients = np.tensordot(coefficients, table, (0, 0))
        axes = range(coefficients.ndim)
        return coefficients.transpose([*axes[::2], *axes[1::2]]).reshape(-1, count)

    def _mixes(self, shares: dict[int, float], shape: tuple[int, ...]) -> list[Floats]:
        """A coefficient weighs most where the points are mixed as its exponents are."""
        places = np.unravel_index(list(shares), shape)
        weights = np.array(list(shares.values())) / sum(shares.values())
        return [weights @ basis.peaks[own] for basis, own in zip(self._bases[0], places, strict=True)]

    def _try(self, cell: _Cell) -> None:
        values = np.array(cell.coefficients)
        for basis, mix in zip(reversed(self._bases[0]), reversed(cell.mixes), strict=True):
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
    highest = [_SLACK if each else program.infinity() for each in is_equality]
    program.addRows([[] for _ in range(len(rows) + 1)], [-_SLACK for _ in rows] + [1.0], [*highest, 1.0])
    columns = [list(enumerate(column)) for column in np.vstack([rows, is_finite]).T.tolist()]
    columns = [[entry for entry in column if entry[1]] for column in columns]
    misses = [[(row, sign)] for row in range(len(rows)) for sign in (1.0, -1.0)]
    program.addCols(columns + misses, (costs / spread).tolist() + [_PENALTY for _ in misses])
    try:
        program.solve()
        duals, weights = np.array(program.getDual()[:-1]), program.getPrimal()
    except Exception:  # PySCIPOpt has no exception class of its own.
        return np.zeros(len(rows)), {}
    duals[abs(duals) < _SOLVER_NOISE * abs(duals).max()] = 0
    multipliers = np.where(is_equality, duals, np.maximum(duals, 0)) * spread / row_sizes
    return multipliers, {at: weight for at, weight in zip(used.tolist(), weights, strict=False) if weight > 0}
