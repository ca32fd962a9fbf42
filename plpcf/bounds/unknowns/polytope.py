"""The distributions over some response functions that meet linear conditions. All arithmetic is exact.

A response function gives a value to each of some slots (Balke and Pearl 1994).
"""

from __future__ import annotations

import functools
import itertools
import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from types import EllipsisType
from typing import NamedTuple, TypeAlias

import numpy as np

from plpcf.base.arrays import Indices
from plpcf.base.machine import LARGEST_NATIVE
from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.forms import CERTAIN, Condition, Event, Form, Slot, scaled, size_of
from plpcf.bounds.unknowns.simplex import ExactSimplex, Integers

Part: TypeAlias = tuple[Slot, ...]  # Slots whose joint distribution matters.

_BASES_PER_CORNER = 4
_MAX_BASES = 5000  # In a walk over 16 columns. A wider one has fewer.
_MAX_CEILINGS = 300
_CACHED_CORNERS = 16
_CORNERS_TO_COMPARE = 8


class Classes(NamedTuple):
    """Columns, sorted into classes of equal ones."""

    firsts: Indices  # The first column of each class.
    labels: Indices  # The class of each column.


class _Place(NamedTuple):
    part: int
    axis: int


class _Walk(NamedTuple):
    max_bases: int
    corners: list[Mixture]  # Empty if there were more bases.


class Restriction(NamedTuple):
    """A linear program over some columns of a polytope, and then a slack for each inequality."""

    polytope: Polytope
    columns: Indices
    simplex: ExactSimplex

    def mixture(self) -> Mixture:
        """The corner at which the program stands."""
        return _with_solution(self.polytope, np.zeros(self.polytope.size, object), self.simplex, self.columns)


class Polytope:
    """A column for each response function of each part. The columns of each part sum to 1.

    The linear program has one column for each class of those that the conditions do not tell apart.
    """

    def __init__(self, parts: Sequence[Part], conditions: Sequence[Condition]) -> None:
        check_time()
        self.parts = parts
        self.conditions = conditions
        self._shapes = [tuple(map(size_of, part)) for part in parts]
        self._starts = [0, *itertools.accumulate(map(math.prod, self._shapes))]
        self.size = self._starts[-1]
        self.places = {slot: _Place(at, axis) for at, part in enumerate(parts) for axis, slot in enumerate(part)}
        self.sums = np.repeat(np.eye(len(parts), dtype=int), np.diff(self._starts), axis=1)
        # The places of those, among the rows for the sums and then for the conditions.
        self.inequalities = [at for at, each in enumerate(conditions, len(parts)) if not each.is_equality]
        self._sides = list(self.sums)
        self._targets = [Fraction(1) for _ in parts]
        for form, _ in conditions:
            side, unit = self.vector({event: weight for event, weight in form.items() if event})
            self._sides.append(side)
            self._targets.append(-form.get(CERTAIN, 0) / unit)
        self._firsts, self._labels = classes_of(self._sides)
        self._simplex = self._program(self._firsts)
        self.is_empty = not self._simplex.is_feasible
        self._lowest = functools.lru_cache(_CACHED_CORNERS)(self._new_lowest)
        self._latest = deque[Mixture](maxlen=_CORNERS_TO_COMPARE)
        self._walks: dict[tuple[int, ...], _Walk] = {}

    @functools.cached_property
    def rows(self) -> list[Integers]:
        """The vector of each condition, with its constant spread over the columns."""
        return [self.vector(condition.form)[0] for condition in self.conditions]

    def vector(self, form: Form) -> tuple[Integers, Fraction]:
        """A form's coefficient for each column, as whole multiples of a unit."""
        weights, unit = _whole_weights(form)
        vector = np.zeros(self.size, np.int64 if sum(map(abs, weights.values())) < LARGEST_NATIVE else object)
        for event, weight in weights.items():
            part = self.places[next(iter(event))[0]].part if event else 0
            self.part_of(vector, part)[self._index(part, dict(event))] += weight
        return vector, unit

    def part_of(self, vector: Integers, part: int) -> Integers:
        """A view with an axis for each of the part's slots."""
        return vector[self._starts[part] : self._starts[part + 1]].reshape(self._shapes[part])

    def _index(self, part: int, values: Mapping[Slot, int]) -> tuple[int | slice | EllipsisType, ...]:
        """Where, in a part, slots have these values."""
        return (*(values.get(slot, slice(None)) for slot in self.parts[part]), ...)

    def agreeing(self, columns: Indices, part: int, event: Event) -> Indices:
        """Those of the columns that belong to a part, and agree with what the event says of it."""
        start, shape = self._starts[part], self._shapes[part]
        if len(self.parts) > 1:
            columns = columns[(start <= columns) & (columns < self._starts[part + 1])]
        for slot, value in event:
            if (place := self.places[slot]).part == part:
                columns = columns[(columns - start) // math.prod(shape[place.axis + 1 :]) % shape[place.axis] == value]
        return columns

    def lowest(self, form: Form) -> tuple[Fraction, Mixture]:
        weights, unit = _whole_weights(form)
        least, corner = self._lowest(frozenset(weights.items()))
        return unit * least, corner

    def constant(self, form: Form) -> Fraction | None:
        """The form's value, if it is the same at every point."""
        vector, _ = self.vector(form)
        for cost in (form, scaled(form, -1)):
            if len({corner.mean(vector) for corner in self._latest}) > 1:  # That saves a linear program.
                return None
            self._latest.append(self.lowest(cost)[1])
        values = {corner.mean(vector) for corner in self._latest}
        return self.lowest(form)[0] if len(values) == 1 else None

    @functools.cached_property
    def interior(self) -> Mixture:
        """A point at which every column is positive that can be."""
        weights = np.ones(self.size, object)
        while True:
            mixture, is_dear = self._containing(weights)
            if mixture.weights[weights > 0].all():
                return mixture
            # No point holds any of the weights, so every point is optimal, and is 0 where the reduced cost is not.
            weights[is_dear[self._labels]] = 0

    def near(self, weights: Mapping[int, Fraction]) -> Mixture:
        """A point close to weights that almost meet the conditions."""
        return self._containing(self._mixture_of(weights).weights)[0]

    def classes(self, forms: Sequence[Form]) -> Classes:
        """The classes of columns that neither the conditions nor the forms tell apart."""
        return classes_of([self._labels, *(self.vector(form)[0] for form in forms)])

    def columns(self, forms: Sequence[Form]) -> Indices:
        """One column of each of those classes, but none that is always 0."""
        firsts = self.classes(forms).firsts
        return firsts[self.interior.weights[firsts] > 0]

    def restricted(self, forms: Sequence[Form]) -> Restriction:
        columns = self.columns(forms)
        return Restriction(self, columns, self._program(columns))

    def ceiling(self, column: int) -> Fraction:
        """A weight that a column cannot pass."""
        return self._ceilings[self._labels[column]]

    def corners(self, forms: Sequence[Form], limit: int) -> list[Mixture]:
        """The corners, as far as the forms tell them apart. None of them if they seem far more than the limit."""
        columns = tuple(self.columns(forms).tolist())
        max_bases = min(_BASES_PER_CORNER * limit, _MAX_BASES * 16 // max(16, len(columns)))
        walk = self._walks.get(columns)
        if not walk or (not walk.corners and walk.max_bases < max_bases):
            corners = [
                self._mixture_of({columns[at]: weight for at, weight in corner if at < len(columns)})
                for corner in self._program(np.array(columns)).corners(max_bases)
            ]
            walk = self._walks[columns] = _Walk(max_bases, corners)
        vectors = [self.vector(form)[0] for form in forms] if walk.corners else []
        return list({tuple(map(corner.mean, vectors)): corner for corner in walk.corners}.values())

    @functools.cached_property
    def _ceilings(self) -> list[Fraction]:
        if len(self._firsts) > _MAX_CEILINGS:
            return [Fraction(1) for _ in self._firsts]
        found = []
        for number, cost in enumerate(-np.eye(len(self._firsts), dtype=int)):
            self._simplex.minimise(self._padded(cost))
            found.append(Fraction(self._simplex.solution().get(number, 0), self._simplex.denominator))
        return found

    def _new_lowest(self, weights: frozenset[tuple[Event, int]]) -> tuple[Fraction, Mixture]:
        vector, unit = self.vector({event: Fraction(weight) for event, weight in weights})
        cheapest = self._firsts  # In each class.
        if len(cheapest) < self.size:
            order = np.lexsort((vector, self._labels))
            cheapest = order[np.searchsorted(self._labels[order], range(len(self._firsts)))]
        self._simplex.minimise(self._padded(vector[cheapest]))
        corner = Restriction(self, cheapest, self._simplex).mixture()
        return unit * corner.mean(vector), corner

    def _program(self, columns: Indices) -> ExactSimplex:
        """These columns, and then a slack for each inequality."""
        matrix = np.vstack([row[columns] for row in self._sides])
        slacks = -np.eye(len(matrix), dtype=int)[:, self.inequalities]
        return ExactSimplex(np.hstack([matrix, slacks]), self._targets)

    def _padded(self, cost: Integers) -> Integers:
        """With a 0 for each slack."""
        return np.append(cost, np.zeros(self._simplex.matrix.shape[1] - len(cost), cost.dtype))

    def _containing(self, weights: Integers) -> tuple[Mixture, np.ndarray]:
        """The point that holds the largest multiple of the weights, and the classes that no such point uses."""
        totals = np.zeros(len(self._firsts), object)
        np.add.at(totals, self._labels, weights)
        program = self._simplex.with_column(self._simplex.matrix @ self._padded(totals))
        last = program.matrix.shape[1] - 1
        is_dear = program.minimise(np.append(np.zeros(last, int), -1))
        multiple = program.solution().get(last, 0)
        return _with_solution(self, weights * multiple, program, self._firsts), is_dear

    def _mixture_of(self, weights: Mapping[int, Fraction]) -> Mixture:
        total = math.lcm(*(weight.denominator for weight in weights.values()))
        vector = np.zeros(self.size, object)
        vector[list(weights)] = [int(weight * total) for weight in weights.values()]
        return Mixture(self, vector, total)


class Mixture:
    """A point of a polytope: whole weights, out of `total`. Its parts are independent."""

    def __init__(self, polytope: Polytope, weights: Integers, total: int) -> None:
        self.polytope = polytope
        self.weights = weights
        self.total = total
        self._known: dict[Event, Fraction] = {}

    @functools.cached_property
    def _support(self) -> Indices:
        return np.flatnonzero(self.weights)

    def mean(self, vector: Integers) -> Fraction:
        return Fraction(self.weights[self._support] @ vector[self._support].astype(object), self.total)

    def probability(self, event: Event) -> Fraction:
        if event not in self._known:
            parts = {self.polytope.places[slot].part for slot, _ in event}
            masses = (self.weights[self.polytope.agreeing(self._support, part, event)].sum() for part in parts)
            self._known[event] = Fraction(math.prod(masses), self.total ** len(parts))
        return self._known[event]

    def responses(self) -> Iterator[tuple[Part, dict[tuple[int, ...], Fraction]]]:
        """Each part, with the weight of each of its response functions that can occur."""
        for number, part in enumerate(self.polytope.parts):
            weights = self.polytope.part_of(self.weights, number)
            possible = map(tuple, np.argwhere(weights).tolist())
            yield part, {values: Fraction(weights[values], self.total) for values in possible}


def mixed(mixtures: Sequence[Mixture], shares: Sequence[Fraction]) -> Mixture:
    """The shares need not sum to 1."""
    scales = [share / sum(shares) / each.total for each, share in zip(mixtures, shares, strict=True)]
    total = math.lcm(*(scale.denominator for scale in scales))
    weights = [each.weights * int(scale * total) for each, scale in zip(mixtures, scales, strict=True)]
    return Mixture(mixtures[0].polytope, np.sum(weights, axis=0), total)


def classes_of(rows: Sequence[np.ndarray]) -> Classes:
    """Of the columns of a matrix that has these rows, of which there must be one. Classes are in lexical order."""
    labels = np.zeros(len(rows[0]), np.int64)
    count = 1
    for row in rows:
        if row.dtype == object or int(row.max()) - int(row.min()) >= len(row):
            row = np.unique(row, return_inverse=True)[1]
        width = int(row.max() - row.min()) + 1
        if count * width >= LARGEST_NATIVE:
            labels, count = np.unique(labels, return_inverse=True)[1], len(labels)
        labels, count = labels * width + (row - row.min()), count * width
    _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
    return Classes(firsts, labels)


def _with_solution(polytope: Polytope, weights: Integers, program: ExactSimplex, columns: Indices) -> Mixture:
    """Add a solution to the weights, with `columns` standing for those of the program."""
    for number, weight in program.solution().items():
        if number < len(columns):
            weights[columns[number]] += weight
    return Mixture(polytope, weights, program.denominator)


def _whole_weights(form: Form) -> tuple[dict[Event, int], Fraction]:
    """The weights as multiples of the largest unit that leaves them whole."""
    top = math.gcd(*(weight.numerator for weight in form.values())) or 1
    bottom = math.lcm(*(weight.denominator for weight in form.values()))
    whole = {event: weight.numerator // top * (bottom // weight.denominator) for event, weight in form.items()}
    return whole, Fraction(top, bottom)
