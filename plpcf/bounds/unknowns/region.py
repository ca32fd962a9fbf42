"""The distributions that one block may have: a product of polytopes, each as coarse as its uses allow.

A mechanism with 50 rows has 2^50 response functions. But if no event mentions more than two of the rows, then the
joint distributions of those pairs say all that matters, and any marginals of the rest fit with them.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeVar

from plpcf.bounds.unknowns.formulas import CERTAIN, Block, Event, Form, Slot, form_of, scaled, shape_of
from plpcf.bounds.unknowns.polytope import Condition, Mixture, Part, Polytope, mixed, size_of
from plpcf.circuit.weights import Intervals, Row
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Struct
from plpcf.transform.mechanisms import Mechanism, too_many_responses

Item = TypeVar("Item", bound=Hashable)
Factor = tuple[Part, ...]  # The parts of one polytope, which conditions tie together.

_ROWS_AT_THE_LIMIT = 6  # A column counts once for each so many conditions.
_CACHED_REGIONS, _CACHED_RANGES = 32, 4096


class Conditions:
    """The linear conditions on one block, which may not change once a region has been asked for."""

    def __init__(
        self, block: Block, conditions: Sequence[Condition], mechanisms: Mapping[Struct, Mechanism], limit: int
    ) -> None:
        self._mechanisms, self._limit = mechanisms, limit
        conditions = [*_of_intervals(block), *conditions] if isinstance(block, Intervals) else conditions
        self._events = _slots_of(condition.form for condition in conditions)
        self._by_slots: dict[frozenset[Slot], list[Condition]] = defaultdict(list)
        for condition in conditions:
            self._by_slots[frozenset().union(*_slots_of([condition.form]))].append(condition)
        self.polytope = functools.cache(self._polytope)
        self._region = functools.lru_cache(_CACHED_REGIONS)(self._new_region)

    def region(self, forms: Iterable[Form] = ()) -> Region:
        """The block's region, with parts large enough for the forms."""
        return self._region(_slots_of(forms) - self._events)

    def _new_region(self, events: frozenset[frozenset[Slot]]) -> Region:
        parts = [tuple(sorted(slots, key=_rank)) for slots in _merged(events | self._events)]
        part_of = {slot: part for part in parts for slot in part}
        ties = [*({part} for part in parts), *({part_of[slot] for slot in slots} for slots in self._by_slots)]
        factors = [tuple(sorted(tied, key=lambda part: _rank(part[0]))) for tied in _merged(ties)]
        return Region(self, sorted(factors, key=lambda factor: _rank(factor[0][0])))

    def _polytope(self, factor: Factor) -> Polytope:
        slots = {slot for part in factor for slot in part}
        conditions = [each for used, found in self._by_slots.items() if used <= slots for each in found]
        size = sum(math.prod(map(size_of, part)) for part in factor)
        variables = dict.fromkeys(slot.variable for slot in sorted(slots, key=_rank) if isinstance(slot, Row))
        if variables and size * (times := max(1, len(conditions) // _ROWS_AT_THE_LIMIT)) > self._limit:
            count = f"{size:,} response functions" if size < 10**12 else f"10^{math.log10(size):.0f} response functions"
            count += f", which count {times} times under {len(conditions)} constraints" * (size <= self._limit)
            raise too_many_responses([self._mechanisms[variable] for variable in variables], count, self._limit)
        return Polytope(factor, conditions)


class Region:
    def __init__(self, conditions: Conditions, factors: list[Factor]) -> None:
        self.factors = factors
        self._numbers = {slot: number for number, factor in enumerate(factors) for part in factor for slot in part}
        self.polytope = functools.cache(lambda number: conditions.polytope(factors[number]))
        self._constants: dict[Hashable, Fraction | None] = {}
        self.interior = Point(self, {})
        self.range_of = functools.lru_cache(_CACHED_RANGES)(lambda shape: self.range(dict(shape), dict(shape)))

    def polytopes(self) -> Iterator[Polytope]:
        return map(self.polytope, range(len(self.factors)))

    def polytope_of(self, slot: Slot) -> Polytope | None:
        return self.polytope(self._numbers[slot]) if slot in self._numbers else None

    def split(self, form: Form) -> dict[Polytope, Form]:
        """A form, but for its constant, as a sum of one for each polytope."""
        pieces: dict[Polytope, Form] = defaultdict(dict)
        for event, weight in form.items():
            if event:
                pieces[self.polytope(self._numbers[next(iter(event))[0]])][event] = weight
        return pieces

    def pieces(self, forms: Iterable[Form]) -> dict[Polytope, list[Form]]:
        found = defaultdict(list)
        for form in forms:
            for polytope, piece in self.split(form).items():
                found[polytope].append(piece)
        return found

    def lowest(self, form: Form) -> tuple[Fraction, Point]:
        found = {polytope: polytope.lowest(piece) for polytope, piece in self.split(form).items()}
        value = sum((least for least, _ in found.values()), Fraction(form.get(CERTAIN, 0)))
        return value, Point(self, {polytope: corner for polytope, (_, corner) in found.items()})

    def range(self, low: Form, high: Form) -> tuple[Fraction, Fraction]:
        """The least value of one form, and the greatest of another."""
        return self.lowest(low)[0], -self.lowest(scaled(high, -1))[0]

    def constant(self, form: Form) -> Fraction | None:
        """The form's value, if it is the same at every point."""
        total = Fraction(form.get(CERTAIN, 0))
        for polytope, piece in self.split(form).items():
            scale, shape = shape_of(piece)
            if shape not in self._constants:
                self._constants[shape] = polytope.constant(dict(shape))
            if (value := self._constants[shape]) is None:
                return None
            total += scale * value
        return total

    def corners(self, forms: Iterable[Form], limit: int) -> list[Point] | None:
        """The corners, as far as the forms tell them apart. None if there are too many."""
        found: dict[Polytope, list[Mixture]] = {}
        for polytope, pieces in self.pieces(forms).items():
            found[polytope] = polytope.corners(pieces, limit)
            if not 0 < math.prod(map(len, found.values())) <= limit:
                return None
        return [Point(self, dict(zip(found, each, strict=True))) for each in itertools.product(*found.values())]


class Point(NamedTuple):
    """One distribution of a block. A polytope with no mixture is at its interior, and a slot in none is uniform."""

    region: Region
    mixtures: Mapping[Polytope, Mixture]

    def mixture(self, polytope: Polytope) -> Mixture:
        return self.mixtures.get(polytope) or polytope.interior

    def value(self, form: Form) -> Fraction:
        return sum((weight * self._probability(event) for event, weight in form.items()), Fraction(0))

    def towards_interior(self, share: Fraction) -> Point:
        return blend([self, self.region.interior], [1 - share, share])

    def _probability(self, event: Event) -> Fraction | int:
        pieces = defaultdict(list)
        for slot, value in event:
            pieces[self.region.polytope_of(slot)].append((slot, value))
        uniform = [Fraction(1, size_of(slot)) for slot, _ in pieces.pop(None, ())]
        known = [self.mixture(polytope).probability(frozenset(pairs)) for polytope, pairs in pieces.items() if polytope]
        return math.prod(uniform + known)


def blend(points: Sequence[Point], shares: Sequence[Fraction]) -> Point:
    """A weighted mean of points of one region."""
    polytopes = {polytope for point in points for polytope in point.mixtures}
    return Point(points[0].region, {at: mixed([point.mixture(at) for point in points], shares) for at in polytopes})


def _slots_of(forms: Iterable[Form]) -> frozenset[frozenset[Slot]]:
    return frozenset(frozenset(slot for slot, _ in event) for form in forms for event in form if event)


def _merged(sets: Iterable[Iterable[Item]]) -> set[frozenset[Item]]:
    """Unite the sets that overlap."""
    union_of: dict[Item, frozenset[Item]] = {}
    for items in map(frozenset, sets):
        if items and not items <= union_of.get(next(iter(items)), frozenset()):
            union = items.union(*(union_of.get(item, ()) for item in items))
            union_of.update(dict.fromkeys(union, union))
    return set(union_of.values())


def _rank(slot: Slot) -> tuple[str, int]:
    return (key(slot.variable), slot.number) if isinstance(slot, Row) else ("", 0)


def _of_intervals(slot: Intervals) -> list[Condition]:
    """The bounds on each value of a disjunction. Two values need none: see `formulas.ring`."""
    conditions = []
    for value, (low, high) in enumerate(slot.ranges if len(slot.ranges) > 2 else ()):
        conditions += [Condition(form_of(slot, value) | {CERTAIN: -low}, False)] * (low > 0)
        conditions += [Condition(scaled(form_of(slot, value), -1) | {CERTAIN: high}, False)] * (high < 1)
    return conditions
