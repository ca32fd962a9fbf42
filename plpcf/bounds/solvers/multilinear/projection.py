"""A polytope in floating point, seen through a few coordinates that determine the probabilities of some events."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Flags, Floats, Indices
from plpcf.base.progress import check_time
from plpcf.bounds.solvers.unsuitable import Unsuitable
from plpcf.bounds.unknowns.forms import Event, chance_of
from plpcf.bounds.unknowns.polytope import Mixture, Polytope

_MAX_ENTRIES = 300_000  # Events times columns.
_LARGEST_ENTRY = 100  # Of the equations and of the inverse of a basis. It keeps rounding far below what follows.
_ZERO = 1e-9  # Entries of a tableau are ratios of small whole numbers, so a smaller one is rounding.
_SHIFT = 1e-12  # The targets move by about so much, at random, so that no corner has two bases.
_ROUNDING = 1e-14
_MAX_WALK = 3_000_000  # Entries of all the tableaux in a listing of corners.
_ENTRIES_AT_ONCE = 2**20
_MAX_HULL_DIMENSION = 6


class Box(NamedTuple):
    low: Floats
    high: Floats

    @property
    def middle(self) -> Floats:
        return (self.low + self.high) / 2

    @property
    def radius(self) -> Floats:
        return (self.high - self.low) / 2

    def part(self, places: slice | Indices) -> Box:
        return Box(self.low[places], self.high[places])

    def image(self, matrix: Floats) -> Box:
        """A box around `matrix @ point`, for the points of this one."""
        middle = matrix @ self.middle
        radius = abs(matrix) @ (self.radius + _ROUNDING * abs(self.middle))
        return Box(middle - radius, middle + radius)


class _Tableau(NamedTuple):
    """Of one basis, or of several along a first axis."""

    basis: Indices
    entries: Floats  # How fast each basic column falls as each column rises.
    weights: Floats  # Of the basic columns.
    shifted: Floats  # The same, for the shifted targets.


class Projection:
    """The coordinates are probabilities of events, less what they are at `origin`, which is a corner."""

    def __init__(self, polytope: Polytope, events: Sequence[Event]) -> None:
        if polytope.size * len(events) > _MAX_ENTRIES:
            raise Unsuitable
        forms = list(map(chance_of, events))
        self._exact = polytope.restricted(forms)
        if abs(self._exact.simplex.matrix).max() > _LARGEST_ENTRY:
            raise Unsuitable
        self.origin = self._exact.mixture()
        weights = self._exact.simplex.floats()
        basis, self._matrix = _echelon(self._exact.simplex.matrix.astype(float), np.argsort(-weights))
        self._random = np.random.default_rng(0)
        self._targets = weights[basis]
        self._shifted = self._targets + _SHIFT * self._random.uniform(1, 2, len(basis))
        self._here = self._tableau(basis)  # Each linear program starts where the last one ended.

        indicators = np.zeros((len(events), len(weights)))
        indicators[:, : len(self._exact.columns)] = [polytope.vector(form)[0][self._exact.columns] for form in forms]
        changes = _denoised(indicators - indicators[:, basis] @ self._matrix)
        independent, mixing = _echelon(changes.T, np.arange(len(events)))
        self._coordinates = changes[independent].T  # A row for each column.
        self.slopes = dict(zip(events, mixing.T, strict=True))  # Of each event's probability, by each coordinate.

        self.dimension = len(independent)
        axes = np.eye(self.dimension)
        self.box = Box(*(np.array([self.lowest(sign * axis) @ axis for axis in axes]) for sign in (1, -1)))
        chances = np.array([float(self.origin.probability(event)) for event in events])
        # Whether no event has a negative probability anywhere in the box.
        self.has_safe_box = bool((chances + self.box.image(mixing.T).low > -_SHIFT).all())
        self._minimise(-np.ones(len(weights)))
        self.mass = float(self._here.weights.sum())  # The largest sum of all columns.

    def lowest(self, gradient: Floats) -> Floats:
        """The coordinates of a corner that minimises a linear function of them."""
        self._minimise(self._coordinates @ gradient)
        return self._here.weights @ self._coordinates[self._here.basis]

    @property
    def basis(self) -> Indices:
        """Of the corner that was found last."""
        return self._here.basis

    def exact_corner(self, basis: Indices) -> Mixture:
        cost = np.ones(len(self._coordinates), int)
        cost[basis] = 0
        self._exact.simplex.minimise(cost)
        return self._exact.mixture()

    def best_corners(self, gradients: Box, slack: float) -> Floats | None:
        """Corners that include a lowest one for each of the gradients, to within `slack * mass`.

        As the gradient moves through the box, the best basis changes by one pivot at a time (Gass and Saaty 1955).
        So a walk finds them all, if it follows each edge that may lead down, and leaves out each basis with an edge
        that always does. Small random costs break ties. None if the walk is too long.
        """
        self.lowest(gradients.middle)
        costs = slack * (1 + self._random.random(len(self._coordinates))) / 2
        costs[self.basis] = 0
        pending = [tuple(sorted(self.basis.tolist()))]
        seen = set(pending)
        found = []
        at_once = max(1, _ENTRIES_AT_ONCE // self._coordinates.size)
        while pending:
            if len(seen) * self._coordinates.size > _MAX_WALK:
                return None
            tableaux = self._tableau(np.array(pending[:at_once]))
            corners, neighbours = self._step(tableaux, gradients, costs)
            found.append(corners)
            new = set(map(tuple, neighbours.tolist())) - seen
            seen |= new
            pending = [*pending[at_once:], *new]
        return _extreme_points(np.concatenate(found))

    def _step(self, tableaux: _Tableau, gradients: Box, costs: Floats) -> tuple[Floats, Indices]:
        """The corners of those bases that may be best, and the bases that may be better next to them."""
        bases, entries, weights, shifted = tableaux
        offsets = costs - np.einsum("br,brc->bc", costs[bases], entries)
        np.put_along_axis(offsets, bases, np.inf, axis=1)
        directions = self._coordinates - entries.swapaxes(1, 2) @ self._coordinates[bases]  # As each column rises.
        prices = gradients.image(directions)
        may_be_best: Flags = (prices.high + offsets).min(axis=1) >= 0
        sources, columns = np.nonzero((prices.low + offsets <= 0) & may_be_best[:, np.newaxis])
        steps = _steps(shifted[sources], entries[sources, :, columns])
        edges, rows = np.nonzero(steps <= steps.min(axis=1, keepdims=True) + _ROUNDING)
        neighbours = bases[sources[edges]]
        neighbours[np.arange(len(edges)), rows] = columns[edges]
        corners = np.einsum("br,brd->bd", weights, self._coordinates[bases])
        return corners[may_be_best], np.sort(neighbours)

    def _minimise(self, cost: Floats) -> None:
        """By the simplex method."""
        rounding = _ROUNDING * abs(cost).max()
        while True:
            basis, entries, _, shifted = self._here
            prices = cost - cost[basis] @ entries
            column = prices.argmin()
            if prices[column] >= -rounding:
                return
            basis = basis.copy()
            basis[_steps(shifted, entries[:, column]).argmin()] = column
            self._here = self._tableau(basis)

    def _tableau(self, basis: Indices) -> _Tableau:
        check_time()
        inverse = np.linalg.inv(self._matrix.T[basis]).swapaxes(-1, -2)
        if abs(inverse).max() > _LARGEST_ENTRY:
            raise Unsuitable
        return _Tableau(basis, inverse @ self._matrix, inverse @ self._targets, inverse @ self._shifted)


def _steps(weights: Floats, rates: Floats) -> Floats:
    """How far each weight can fall at its rate."""
    return np.divide(weights, rates, out=np.full(rates.shape, np.inf), where=rates > _ZERO)


def _denoised(matrix: Floats) -> Floats:
    return np.where(abs(matrix) > _ZERO, matrix, 0)


def _echelon(matrix: Floats, order: Indices) -> tuple[Indices, Floats]:
    """The first independent columns in that order, and the coefficients that make each column out of them."""
    chosen: list[int] = []
    rows = np.zeros((0, matrix.shape[1]))
    while len(left := order[np.count_nonzero(matrix, axis=0)[order] > 0]):
        column = left[0]
        pivot = matrix[abs(matrix[:, column]).argmax()]
        pivot = pivot / pivot[column]
        matrix = _denoised(matrix - np.outer(matrix[:, column], pivot))
        rows = np.vstack([rows - np.outer(rows[:, column], pivot), pivot])
        chosen.append(column)
    return np.array(chosen, int), _denoised(rows)


def _extreme_points(points: Floats) -> Floats:
    """In a projection, corners may well lie between others. Only in few dimensions is that cheap to see."""
    _, firsts = np.unique(np.round(points / _SHIFT), axis=0, return_index=True)
    points = points[firsts]
    count, dimension = points.shape
    if dimension == 1:
        return np.unique(points[[0, -1]], axis=0)
    if dimension > _MAX_HULL_DIMENSION or count <= 2**dimension:
        return points
    from scipy.spatial import ConvexHull, QhullError

    try:
        return points[ConvexHull(points).vertices]
    except QhullError:  # They lie in a plane.
        return points
