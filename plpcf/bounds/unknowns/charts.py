"""Formulas in floating point, with their derivatives, as functions of coordinates that describe the blocks."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.algebra import evaluate, nodes
from plpcf.bounds.unknowns.forms import CERTAIN, Event, Form, Rational
from plpcf.bounds.unknowns.formulas import BlockDraw, Combinator, Formula, Operation, Value
from plpcf.bounds.unknowns.polytope import Mixture, Polytope
from plpcf.bounds.unknowns.region import Region

Floats: TypeAlias = NDArray[np.float64]

_GRID = 2**44  # A fitted coordinate is rounded to a multiple of one part in so many.
_RANK_TOLERANCE = 1e-12


class Tangent(NamedTuple):
    values: Floats
    jacobian: Floats  # A row for each value, and a column for each coordinate.


class Chart(ABC):
    """Coordinates of at least 0, with `equations @ coordinates == targets`, that give some events their chances."""

    events: list[Event]
    equations: Floats
    targets: Floats

    @abstractmethod
    def tangent(self, coordinates: Floats) -> Tangent:
        """The probabilities of the events."""

    @abstractmethod
    def exact(self, coordinates: Floats) -> list[Fraction]:
        """The same, at a nearby point that meets the equations exactly."""


class PolytopeChart(Chart):
    """The weight of each class of columns that can be positive, and then a slack for each inequality."""

    def __init__(self, polytope: Polytope, forms: Sequence[Form]) -> None:
        self.polytope = polytope
        self.events = list(dict.fromkeys(event for form in forms for event in form))
        indicators = [{event: Fraction(1)} for event in self.events]
        firsts, self._labels = polytope.classes(indicators)
        self._classes = np.flatnonzero(polytope.interior.weights[firsts] > 0)
        self._columns = firsts[self._classes]
        rows = [row[self._columns] for row in (*polytope.sums, *polytope.rows)]
        matrix = np.array([row / (abs(row).max() or 1) for row in rows], float)
        self._loose = [len(polytope.parts) + at for at, each in enumerate(polytope.conditions) if not each.is_equality]
        self.equations = np.hstack([matrix, -np.eye(len(matrix))[:, self._loose]])
        self.targets = np.zeros(len(matrix))
        self.targets[: len(polytope.parts)] = 1
        holds = np.array([polytope.vector(form)[0][self._columns] for form in indicators], float)
        self._jacobian = np.hstack([holds, np.zeros((len(holds), len(self._loose)))])

    def tangent(self, coordinates: Floats) -> Tangent:
        return Tangent(self._jacobian @ coordinates, self._jacobian)

    def exact(self, coordinates: Floats) -> list[Fraction]:
        return list(map(self.mixture(coordinates).probability, self.events))

    def mixture(self, coordinates: Floats) -> Mixture:
        return self.polytope.near(dict(zip(self._columns.tolist(), map(Fraction, on_grid(coordinates)), strict=False)))

    def coordinates_of(self, mixture: Mixture) -> Floats:
        shares = (mixture.weights / mixture.total).astype(float)
        weights = np.bincount(self._labels, shares)[self._classes]
        return np.append(weights, np.maximum(self.equations[self._loose, : len(weights)] @ weights, 0))

    def moved(self, mixture: Mixture, coordinates: Floats) -> Mixture:
        """The mixture with each class scaled to its new weight, so that other forms change as little as they can."""
        old = self.coordinates_of(mixture)
        factors = {label: coordinates[at] / old[at] for at, label in enumerate(self._classes.tolist()) if old[at]}
        weights = {
            column: Fraction(mixture.weights[column] / mixture.total * factors.get(self._labels[column], 1))
            for column in np.flatnonzero(mixture.weights).tolist()
        }
        return self.polytope.near(weights)


class Atlas:
    """Some values, as functions of the coordinates of several charts, one after the other."""

    def __init__(self, values: Sequence[Value], charts: Sequence[Chart]) -> None:
        self._values = values
        self.charts = charts
        self._starts = np.cumsum([0, *(chart.equations.shape[1] for chart in charts)])
        self.size = int(self._starts[-1])
        self.equations = self._side_by_side([chart.equations for chart in charts])
        self.targets = np.concatenate([np.zeros(0), *(chart.targets for chart in charts)])
        self._events = [CERTAIN, *(event for chart in charts for event in chart.events)]
        places = {event: place for place, event in enumerate(self._events)}
        self._nodes = nodes(*values)
        self._terms = {
            node: [_Term(rest, form, places) for rest, form in node.terms.items()]
            for node in self._nodes
            if isinstance(node, BlockDraw)
        }

    def split(self, coordinates: Floats) -> list[Floats]:
        return np.split(coordinates, self._starts[1:])[:-1]

    def tangent(self, coordinates: Floats) -> Tangent:
        """Each node is an array: its value, and then its derivative by the probability of each event."""
        check_time()
        tangents = [chart.tangent(own) for chart, own in zip(self.charts, self.split(coordinates), strict=True)]
        chances = np.concatenate([[1.0], *(each.values for each in tangents)])
        duals: dict[Formula, Floats] = {}

        def dual(value: Value) -> Floats:
            if isinstance(value, Formula):
                return duals[value]
            constant = np.zeros(1 + len(chances))
            constant[0] = value
            return constant

        for node in self._nodes:
            if isinstance(node, BlockDraw):
                duals[node] = np.sum([term.times(dual(term.rest), chances) for term in self._terms[node]], axis=0)
            else:
                duals[node] = _operation(node, dual(node.args[0]), dual(node.args[-1]))
        found = np.array([dual(value) for value in self._values])
        return Tangent(found[:, 0], found[:, 2:] @ self._side_by_side([each.jacobian for each in tangents]))

    def exact(self, coordinates: Floats) -> list[Fraction | None]:
        """The values in one exact model near the coordinates. None for one that divides by 0 there."""
        pairs = zip(self.charts, self.split(coordinates), strict=True)
        chances = [Fraction(1), *(chance for chart, own in pairs for chance in chart.exact(own))]
        known = dict(zip(self._events, chances, strict=True))

        def of_form(_: object, form: Form) -> Rational:
            return sum(weight * known[event] for event, weight in form.items())

        def of_value(value: Value) -> Fraction | None:
            try:
                return evaluate(value, of_form)
            except ZeroDivisionError:
                return None

        return list(map(of_value, self._values))

    def _side_by_side(self, matrices: Sequence[Floats]) -> Floats:
        """A matrix for each chart, along the diagonal of one."""
        whole = np.zeros((sum(map(len, matrices)), self.size))
        row = 0
        for matrix, start in zip(matrices, self._starts, strict=False):
            whole[row : row + len(matrix), start : start + matrix.shape[1]] = matrix
            row += len(matrix)
        return whole


class _Term:
    def __init__(self, rest: Value, form: Form, places: Mapping[Event, int]) -> None:
        self.rest = rest
        self._places = np.array([places[event] for event in form], int)
        self._weights = np.array(list(form.values()), float)

    def times(self, rest: Floats, chances: Floats) -> Floats:
        product = rest * (self._weights @ chances[self._places])
        product[1 + self._places] += rest[0] * self._weights
        return product


def polytope_charts(region: Region, forms: Sequence[Form]) -> list[PolytopeChart]:
    return [PolytopeChart(polytope, pieces) for polytope, pieces in region.pieces(forms).items()]


def on_grid(coordinates: Floats) -> list[int]:
    """Whole numbers in proportion. What only the barrier of a search kept above 0 becomes 0."""
    return [round(each * _GRID) for each in coordinates.tolist()]


def normalised(matrix: Floats) -> tuple[Floats, Floats]:
    """Each row divided by its largest entry, and those entries."""
    sizes = abs(matrix).max(axis=1, initial=0)
    sizes[sizes == 0] = 1
    return matrix / sizes[:, np.newaxis], sizes


def row_space(matrix: Floats) -> Floats:
    """Orthonormal rows that span those of the matrix."""
    _, sizes, rows = np.linalg.svd(normalised(matrix)[0], full_matrices=False)
    return rows[sizes > _RANK_TOLERANCE]


def least_change(matrix: Floats, misses: Floats, coordinates: Floats) -> Floats:
    """The least change to each coordinate, as a share of itself, that makes up the misses of some equations."""
    scaled, sizes = normalised(matrix * coordinates)
    return np.linalg.lstsq(scaled, misses / sizes, rcond=_RANK_TOLERANCE)[0].astype(float)


def _operation(node: Operation, first: Floats, last: Floats) -> Floats:
    if node.operator is Combinator.SUM:
        return first + last
    if node.operator is Combinator.ABS:
        return first * np.sign(first[0])
    if node.operator is Combinator.PRODUCT:
        found = first * last[0] + last * first[0]
        found[0] = first[0] * last[0]
        return found
    found = (first - last * (first[0] / last[0])) / last[0]
    found[0] = first[0] / last[0]
    return found
