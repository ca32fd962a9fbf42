"""The distributions over some response functions that meet linear conditions. All arithmetic is exact."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from plpcf.bounds.unknowns.formulas import Event, Form, Slot
from plpcf.bounds.unknowns.simplex import Simplex
from plpcf.circuit.weights import Row

Part = tuple[Slot, ...]  # Slots whose joint distribution matters.

_BASES_PER_CORNER, _MAX_BASES = 4, 5000
_MAX_CEILINGS = 300
_CACHED_CORNERS = 16


class Condition(NamedTuple):
    form: Form
    is_equality: bool  # The form is 0, or else at least 0.


def size_of(slot: Slot) -> int:
    return slot.size if isinstance(slot, Row) else len(slot.ranges)


class Polytope:
    """A column for each response function of each part. The columns of each part sum to 1.

    The linear program has one column for each class of those that the conditions do not tell apart.
    """

    def __init__(self, parts: Sequence[Part], conditions: Sequence[Condition]) -> None:
        self.parts, self.conditions = parts, conditions
        self._shapes = [tuple(map(size_of, part)) for part in parts]
        self._starts = [0, *itertools.accumulate(map(math.prod, self._shapes))]
        self.size = self._starts[-1]
        self.places = {slot: (number, axis) for number, part in enumerate(parts) for axis, slot in enumerate(part)}
        self.sums = np.repeat(np.eye(len(parts), dtype=int), np.diff(self._starts), axis=1)
        self.rows = [self.vector(condition.form)[0] for condition in conditions]
        self._firsts, self._classes = _classes([*self.sums, *self.rows])
        self._simplex = self._program(self._firsts)
        self.is_empty = not self._simplex.is_feasible
        self._lowest = functools.lru_cache(_CACHED_CORNERS)(self._new_lowest)
        self._corners: dict[tuple[int, ...], tuple[int, list[Mixture]]] = {}  # With the effort spent on them.

    def vector(self, form: Form) -> tuple[Any, Fraction]:
        """A form's coefficient for each column, as whole multiples of a unit."""
        unit = _unit(form)
        weights = {event: int(weight / unit) for event, weight in form.items()}
        vector = np.zeros(self.size, np.int64 if sum(map(abs, weights.values())) < 2**62 else object)
        for event, weight in weights.items():
            number = self.places[next(iter(event))[0]][0] if event else 0
            self.part_of(vector, number)[self.index(number, dict(event))] += weight
        return vector, unit

    def part_of(self, vector: Any, number: int) -> Any:
        """A view with an axis for each of the part's slots."""
        return vector[self._starts[number] : self._starts[number + 1]].reshape(self._shapes[number])

    def index(self, number: int, values: Mapping[Slot, int]) -> tuple[Any, ...]:
        """Where, in a part, slots have these values."""
        return (*(values.get(slot, slice(None)) for slot in self.parts[number]), ...)

    def lowest(self, form: Form) -> tuple[Fraction, Mixture]:
        unit = _unit(form)
        least, corner = self._lowest(frozenset((event, int(weight / unit)) for event, weight in form.items()))
        return unit * least, corner

    def constant(self, form: Form) -> Fraction | None:
        """The form's value, if it is the same at every point."""
        opposite = {event: -weight for event, weight in form.items()}
        value = -self.lowest(opposite)[0]
        return value if self.interior.value(form) == value == self.lowest(form)[0] else None

    @functools.cached_property
    def interior(self) -> Mixture:
        """A point at which every column is positive that can be."""
        weights = np.ones(self.size, object)
        while True:
            mixture, reduced = self._containing(weights)
            if mixture.weights[weights > 0].all():
                return mixture
            # No point holds any of the weights, so every point is optimal, and is 0 where the reduced cost is not.
            weights[reduced[self._classes] > 0] = 0

    def near(self, weights: Mapping[int, Fraction]) -> Mixture:
        """A point close to weights that almost meet the conditions."""
        return self._containing(self._whole(weights)[0])[0]

    def columns(self, forms: Sequence[Form]) -> Any:
        """One column of each class that the forms do not tell apart either, but none that is always 0."""
        firsts, _ = _classes([self._classes, *(self.vector(form)[0] for form in forms)])
        return firsts[self.interior.weights[firsts] > 0]

    def ceiling(self, column: int) -> Fraction:
        """A weight that a column cannot pass."""
        return self._ceilings[self._classes[column]]

    def corners(self, forms: Sequence[Form], limit: int) -> list[Mixture]:
        """The corners, as far as the forms tell them apart. None of them if they seem far more than the limit."""
        columns, vectors = tuple(self.columns(forms).tolist()), [self.vector(form)[0] for form in forms]
        max_bases = min(_BASES_PER_CORNER * limit, _MAX_BASES * 16 // max(16, len(columns)))
        if columns not in self._corners or not (self._corners[columns][1] or max_bases <= self._corners[columns][0]):
            solutions = self._program(list(columns)).corners(max_bases)
            weights = ({columns[at]: weight for at, weight in each if at < len(columns)} for each in solutions)
            self._corners[columns] = max_bases, [Mixture(self, *self._whole(each)) for each in weights]
        return list({tuple(map(corner.mean, vectors)): corner for corner in self._corners[columns][1]}.values())

    @functools.cached_property
    def _ceilings(self) -> list[Fraction]:
        if len(self._firsts) > _MAX_CEILINGS:
            return [Fraction(1)] * len(self._firsts)
        found = []
        for number, cost in enumerate(-np.eye(len(self._firsts), dtype=int)):
            self._simplex.minimise(self._padded(cost))
            found.append(Fraction(self._simplex.solution().get(number, 0), self._simplex.denominator))
        return found

    def _new_lowest(self, weights: frozenset[tuple[Event, Any]]) -> tuple[Fraction, Mixture]:
        vector, unit = self.vector(dict(weights))
        order = np.lexsort((vector, self._classes))
        cheapest = order[np.searchsorted(self._classes[order], range(len(self._firsts)))]
        self._simplex.minimise(self._padded(vector[cheapest]))
        corner = self._mixture(np.zeros(self.size, object), self._simplex, cheapest)
        return unit * corner.mean(vector), corner

    def _program(self, columns: Any) -> Simplex:
        """These columns, and then a slack for each inequality."""
        matrix = np.vstack([row[columns].astype(object) for row in (*self.sums, *self.rows)])
        loose = [len(self.parts) + at for at, condition in enumerate(self.conditions) if not condition.is_equality]
        slacks = -np.eye(len(matrix), dtype=int)[:, loose].astype(object)
        return Simplex(np.hstack([matrix, slacks]), [1] * len(self.parts) + [0] * len(self.rows))

    def _padded(self, cost: Any) -> Any:
        return np.append(cost.astype(object), np.zeros(self._simplex.matrix.shape[1] - len(cost), object))

    def _containing(self, weights: Any) -> tuple[Mixture, Any]:
        """The point that holds the largest multiple of the weights, and the reduced costs that prove it."""
        totals = np.zeros(len(self._firsts), object)
        np.add.at(totals, self._classes, weights)
        program = self._simplex.with_column(self._simplex.matrix @ self._padded(totals))
        last = len(cost := self._padded(0 * totals))
        reduced = program.minimise(np.append(cost, -1))
        share = program.solution().get(last, 0)
        return self._mixture(weights * share, program, self._firsts), reduced

    def _mixture(self, weights: Any, program: Simplex, columns: Any) -> Mixture:
        """Add a solution to the weights, with `columns` standing for the classes."""
        for number, weight in program.solution().items():
            if number < len(columns):
                weights[columns[number]] += weight
        return Mixture(self, weights, program.denominator)

    def _whole(self, weights: Mapping[int, Fraction]) -> tuple[Any, int]:
        total = math.lcm(*(weight.denominator for weight in weights.values()))
        vector = np.zeros(self.size, object)
        vector[list(weights)] = [int(weight * total) for weight in weights.values()]
        return vector, total


class Mixture:
    """A point of a polytope: whole weights, out of `total`. Its parts are independent."""

    def __init__(self, polytope: Polytope, weights: Any, total: int) -> None:
        self.polytope, self.weights, self.total = polytope, weights, total
        self._known: dict[Event, Fraction] = {}

    def mean(self, vector: Any) -> Fraction:
        support = np.flatnonzero(self.weights)
        return Fraction(self.weights[support] @ vector[support].astype(object), self.total)

    def value(self, form: Form) -> Fraction:
        return sum((weight * self.probability(event) for event, weight in form.items()), Fraction(0))

    def probability(self, event: Event) -> Fraction:
        if event not in self._known:
            polytope, values = self.polytope, dict(event)
            numbers = {polytope.places[slot][0] for slot in values}
            masses = (polytope.part_of(self.weights, at)[polytope.index(at, values)].sum() for at in numbers)
            self._known[event] = Fraction(math.prod(masses), self.total ** len(numbers))
        return self._known[event]

    def responses(self) -> Iterator[tuple[Part, dict[tuple[int, ...], Fraction]]]:
        """Each part, with the weight of each of its response functions that can occur."""
        for number, part in enumerate(self.polytope.parts):
            weights = self.polytope.part_of(self.weights, number)
            indices = map(tuple, np.argwhere(weights).tolist())
            yield part, {values: Fraction(weights[values], self.total) for values in indices}


def mixed(mixtures: Sequence[Mixture], shares: Sequence[Fraction]) -> Mixture:
    """The shares need not sum to 1."""
    scales = [share / sum(shares) / each.total for each, share in zip(mixtures, shares, strict=True)]
    total = math.lcm(*(scale.denominator for scale in scales))
    weights = sum(each.weights * int(scale * total) for each, scale in zip(mixtures, scales, strict=True))
    return Mixture(mixtures[0].polytope, weights, total)


def _unit(form: Form) -> Fraction:
    """The largest number of which all the weights are multiples."""
    weights = form.values()
    return Fraction(math.gcd(*(w.numerator for w in weights)) or 1, math.lcm(*(w.denominator for w in weights)))


def _classes(rows: Sequence[Any]) -> tuple[Any, Any]:
    """The first column of each class of equal ones, and the class of every column."""
    classes = np.zeros(len(rows[0]), int)
    for row in rows:
        codes = np.unique(row, return_inverse=True)[1]
        _, firsts, classes = np.unique(classes * len(row) + codes, return_index=True, return_inverse=True)
    return firsts, classes
