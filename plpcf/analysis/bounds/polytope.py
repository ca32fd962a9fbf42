"""The distributions that one block may have, given the linear constraints on it."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from plpcf.analysis.bounds.formulas import CERTAIN, Block, Event, Form, Slot
from plpcf.analysis.bounds.linear import minimise
from plpcf.errors import LimitError
from plpcf.inference.weights import Intervals, Row
from plpcf.syntax.printer import key

Partition = tuple[tuple[Slot, ...], ...]

_MAX_BASES = 5000
_IN_SPAN, _SMALLEST_KNOWN, _WIDEST_SPREAD = 1e-11, 1e-7, 10**6


class Condition(NamedTuple):
    form: Form
    is_equality: bool  # The form is 0, or else at least 0.


def size_of(slot: Slot) -> int:
    return slot.size if isinstance(slot, Row) else len(slot.ranges)


def partition(events: Iterable[Event]) -> Partition:
    """Only slots that occur together in an event need a joint distribution: marginals of the others always fit."""
    part_of: dict[Slot, frozenset[Slot]] = {}
    for slots in {frozenset(slot for slot, _ in event) for event in events if event}:
        joined = slots.union(*(part_of.get(slot, ()) for slot in slots))
        part_of.update(dict.fromkeys(joined, joined))
    parts = [tuple(sorted(part, key=_rank)) for part in set(part_of.values())]
    return tuple(sorted(parts, key=lambda part: _rank(part[0])))


def _rank(slot: Slot) -> tuple[str, int]:
    return (key(slot.variable), slot.number) if isinstance(slot, Row) else ("", 0)


class Polytope:
    """A column for each response function of each part. The columns of each part sum to 1."""

    def __init__(self, block: Block, parts: Partition, conditions: Sequence[Condition], max_columns: int) -> None:
        self.block, self.parts = block, parts
        self.shapes = [tuple(map(size_of, part)) for part in parts]
        self.starts = [0, *itertools.accumulate(map(math.prod, self.shapes))]
        if self.starts[-1] > max_columns + len(parts):
            names = ", ".join(
                dict.fromkeys(key(slot.variable) for part in parts for slot in part if isinstance(slot, Row))
            )
            message = (
                f"the mechanisms of {names} together have more response functions than the limit of {max_columns:,}"
            )
            raise LimitError.passed(message, "max_responses")
        conditions = [*_interval_conditions(block), *conditions] if isinstance(block, Intervals) else conditions
        self._places = {slot: (number, axis) for number, part in enumerate(parts) for axis, slot in enumerate(part)}
        self.sums = np.repeat(np.eye(len(parts)), np.diff(self.starts), axis=1)
        rows = {
            kind: [self.vector(form)[1] for form, is_equality in conditions if is_equality == kind]
            for kind in (True, False)
        }
        self.equal, self.at_least = (
            np.reshape(rows[kind], (len(rows[kind]), self.starts[-1])) for kind in (True, False)
        )

    def relaxed(self) -> Polytope:
        """Without the constraints of data and assumptions."""
        return Polytope(self.block, self.parts, [], self.starts[-1])

    def vector(self, form: Form) -> tuple[Fraction, Any]:
        """A form's coefficient for each column, as a scale and floats of about 1, so that none underflows."""
        scale = max(map(abs, form.values()), default=Fraction(1))
        vector = np.zeros(self.starts[-1])
        for event, weight in form.items():
            number = self._places[next(iter(event))[0]][0] if event else 0
            index: list[Any] = [slice(None)] * len(self.parts[number])
            for slot, value in event:
                index[self._places[slot][1]] = value
            self.part_of(vector, number)[tuple(index)] += float(weight / scale)
        return scale, vector

    def part_of(self, vector: Any, number: int) -> Any:
        """A view with an axis for each of the part's slots."""
        return vector[self.starts[number] : self.starts[number + 1]].reshape(self.shapes[number])

    def classes(self, *vectors: Any) -> tuple[Any, Any]:
        """One column of each set that neither the constraints nor the vectors tell apart, and the set of every column."""
        table = np.vstack([self.sums, self.equal, self.at_least, *vectors])
        columns = np.ascontiguousarray(table.T + 0.0).view([("", f"V{8 * len(table)}")]).ravel()
        _, firsts, members = np.unique(columns, return_index=True, return_inverse=True)
        return firsts, members.ravel()

    @functools.cached_property
    def interior(self) -> Point | None:
        """A point at which every column is positive that can be. None if the polytope is empty."""
        firsts, members = self.classes()
        weights = np.ones(len(firsts))
        if len(self.equal) or len(self.at_least):
            # Each column of the cone is split in two, and the half that is capped at 1 is made as large as can be.
            equal, at_least = (
                np.tile(rows[:, firsts], 2)
                for rows in (np.vstack([self.equal, self.sums[1:] - self.sums[0]]), self.at_least)
            )
            halves = minimise(
                np.concatenate([-weights, 0 * weights]), equal, at_least, upper=np.repeat([1, np.inf], len(firsts))
            )
            if halves is None or halves.max() < 0.5:
                return None
            capped, rest = np.split(halves, 2)
            weights = (capped + rest) * (capped > 0.5)
        return self.point((weights / np.bincount(members))[members])

    def point(self, weights: Any, columns: Any = None) -> Point:
        """The point whose columns (all, or just those given) are in proportion to the weights."""
        if columns is not None:
            weights = np.bincount(columns, weights, self.starts[-1])
        return Point(self, weights / np.maximum(self.sums.T @ (self.sums @ weights), 1e-300))

    def constant(self, form: Form) -> Fraction | None:
        """The form's value, if the equalities settle it."""
        assert self.interior
        support, vector = self.interior.weights > 0, self.vector(form)[1]
        if max(map(abs, form.values())) > _WIDEST_SPREAD * min(map(abs, form.values())):
            return None
        if not vector[support].any():
            return Fraction(0)
        is_settled = np.abs(vector[support] - (self._span @ vector[support]) @ self._span).max() < _IN_SPAN
        return (
            self.interior.value(form) if is_settled and abs(vector @ self.interior.weights) > _SMALLEST_KNOWN else None
        )

    @functools.cached_property
    def _span(self) -> Any:
        assert self.interior
        _, sizes, basis = np.linalg.svd(
            np.vstack([self.sums, self.equal])[:, self.interior.weights > 0], full_matrices=False
        )
        return basis[sizes > 1e-12 * sizes[0]]

    def lowest(self, vector: Any) -> float:
        if not len(self.equal) and not len(self.at_least):
            return sum(self.part_of(vector, number).min() for number in range(len(self.parts)))
        return float(vector @ self.least_ratio(vector, self.sums[0]).weights)

    def least_ratio(self, top: Any, bottom: Any) -> Point:
        """Where `top / bottom` is least, for a `bottom` that is never negative, and positive somewhere.

        The variables are the weights divided by the bottom, which makes the program linear (Charnes and Cooper 1962).
        """
        firsts, _ = self.classes(top, bottom)
        # Each column is measured in its own share of the bottom, which keeps the costs near 1 under rare evidence.
        units = (
            np.where(bottom[firsts] > 0, bottom[firsts], 1.0)
            if len(self.parts) == 1 and not len(self.equal)
            else np.ones(len(firsts))
        )
        equal = np.vstack([self.equal, self.sums[1:] - self.sums[0], bottom])[:, firsts] / units
        targets = [0.0] * (len(equal) - 1) + [1.0]
        cost = top[firsts] / units
        solution = minimise(cost / (np.abs(cost).max() or 1), equal, self.at_least[:, firsts] / units, targets)
        if solution is None:
            raise ZeroDivisionError
        return self.point(solution / units, firsts)

    def vertices(self, *vectors: Any) -> list[Point] | None:
        """The corners, as far as the vectors tell them apart. None if finding them would take too long."""
        firsts, _ = self.classes(*vectors)
        slack = len(self.at_least)
        matrix = np.vstack([self.sums, self.equal, self.at_least])[:, firsts]
        matrix = np.hstack([matrix, np.vstack([np.zeros((len(matrix) - slack, slack)), -np.eye(slack)])])
        targets = np.arange(len(matrix)) < len(self.parts)
        rank = np.linalg.matrix_rank(matrix)
        if math.comb(matrix.shape[1], rank) > _MAX_BASES:
            return None
        found = {}
        for basis in map(list, itertools.combinations(range(matrix.shape[1]), rank)):
            weights = np.zeros(matrix.shape[1])
            weights[basis], _, basis_rank, _ = np.linalg.lstsq(matrix[:, basis], targets.astype(float), rcond=None)
            if basis_rank == rank and weights.min() > -1e-12:
                weights = np.where(weights > 1e-12, weights, 0)[: len(firsts)]
                found[weights.round(11).tobytes()] = self.point(weights, firsts)
        return list(found.values())


class Point(NamedTuple):
    """One distribution of a block. Its parts are independent, and a slot outside them is uniform."""

    polytope: Polytope
    weights: Any

    def value(self, form: Form) -> Fraction:
        return sum((weight * Fraction(self._probability(event)) for event, weight in form.items()), Fraction(0))

    def _probability(self, event: Event) -> float:
        polytope, values = self.polytope, dict(event)
        probability = 1.0
        for number in {polytope._places[slot][0] for slot in values if slot in polytope._places}:
            index = tuple(values.pop(slot, slice(None)) for slot in polytope.parts[number])
            probability *= float(polytope.part_of(self.weights, number)[index].sum())
        return probability / math.prod(map(size_of, values))

    def towards_interior(self, share: float) -> Point:
        assert self.polytope.interior
        return Point(self.polytope, (1 - share) * self.weights + share * self.polytope.interior.weights)

    def responses(self) -> Iterator[tuple[tuple[Slot, ...], list[tuple[tuple[int, ...], float]]]]:
        """Each part, with the values and the weight of each of its response functions that can occur."""
        for number, part in enumerate(self.polytope.parts):
            weights = self.polytope.part_of(self.weights, number)
            yield part, [(tuple(map(int, index)), float(weights[tuple(index)])) for index in np.argwhere(weights)]


def _interval_conditions(slot: Intervals) -> list[Condition]:
    """The bounds on each value of a disjunction. Two values need none: see `formulas.ring`."""
    conditions = []
    for value, (low, high) in enumerate(slot.ranges if len(slot.ranges) > 2 else ()):
        event = frozenset({(slot, value)})
        conditions += [Condition({event: Fraction(1), CERTAIN: -low}, False)] * (low > 0)
        conditions += [Condition({event: Fraction(-1), CERTAIN: high}, False)] * (high < 1)
    return conditions
