"""The distributions that one block may have: a product of polytopes, each as coarse as its uses allow.

A mechanism with 50 rows has 2^50 response functions. But if no event mentions more than two of the rows, then the
joint distributions of those pairs say all that matters, and any marginals of the rest fit with them.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

from plpcf.bounds.unknowns.forms import CERTAIN, Event, Form, Slot, size_of
from plpcf.bounds.unknowns.polytope import Mixture, Part, Polytope, mixed

Factor: TypeAlias = tuple[Part, ...]  # The parts of one polytope, which conditions tie together.


class Region:
    def __init__(self, factors: list[Factor], polytope: Callable[[Factor], Polytope]) -> None:
        """A polytope is made only when it is needed."""
        self._factors = factors
        self._make = polytope
        self._numbers = {slot: number for number, factor in enumerate(factors) for part in factor for slot in part}
        self._polytopes: dict[int, Polytope] = {}
        self.interior = Point(self, {})

    def polytopes(self) -> Iterator[Polytope]:
        return map(self._polytope, range(len(self._factors)))

    @property
    def size(self) -> int:
        """The number of columns."""
        return sum(math.prod(map(size_of, part)) for factor in self._factors for part in factor)

    def polytope_of(self, slot: Slot) -> Polytope | None:
        return self._polytope(self._numbers[slot]) if slot in self._numbers else None

    def split(self, form: Form) -> dict[Polytope, Form]:
        """A form, but for its constant, as a sum of one for each polytope."""
        pieces: dict[Polytope, Form] = defaultdict(dict)
        for event, weight in form.items():
            if event:
                slot, _ = next(iter(event))
                pieces[self._polytope(self._numbers[slot])][event] = weight
        return pieces

    def pieces(self, forms: Iterable[Form]) -> dict[Polytope, list[Form]]:
        found = defaultdict(list)
        for form in forms:
            for polytope, piece in self.split(form).items():
                found[polytope].append(piece)
        return found

    def lowest(self, form: Form) -> tuple[Fraction, Point]:
        total = form.get(CERTAIN, Fraction(0))
        corners = {}
        for polytope, piece in self.split(form).items():
            least, corners[polytope] = polytope.lowest(piece)
            total += least
        return total, Point(self, corners)

    def constant(self, form: Form) -> Fraction | None:
        """The form's value, if it is the same at every point."""
        total = form.get(CERTAIN, Fraction(0))
        for polytope, piece in self.split(form).items():
            if (value := polytope.constant(piece)) is None:
                return None
            total += value
        return total

    def corners(self, forms: Iterable[Form], limit: int) -> list[Point]:
        """The corners, as far as the forms tell them apart. None of them if there are too many."""
        found: dict[Polytope, list[Mixture]] = {}
        for polytope, pieces in self.pieces(forms).items():
            found[polytope] = polytope.corners(pieces, limit)
            if not 0 < math.prod(map(len, found.values())) <= limit:
                return []
        return [Point(self, dict(zip(found, each, strict=True))) for each in itertools.product(*found.values())]

    def _polytope(self, number: int) -> Polytope:
        if number not in self._polytopes:
            self._polytopes[number] = self._make(self._factors[number])
        return self._polytopes[number]


class Point:
    """One distribution of a block. A polytope with no mixture is at its interior, and a slot in none is uniform."""

    def __init__(self, region: Region, mixtures: Mapping[Polytope, Mixture]) -> None:
        self.region = region
        self.mixtures = mixtures
        self._known: dict[Event, Fraction] = {}

    def mixture(self, polytope: Polytope) -> Mixture:
        return self.mixtures.get(polytope) or polytope.interior

    def value(self, form: Form) -> Fraction:
        return sum((weight * self.probability(event) for event, weight in form.items()), Fraction(0))

    def towards_interior(self, share: Fraction) -> Point:
        return blend([self, self.region.interior], [1 - share, share])

    def probability(self, event: Event) -> Fraction:
        if event not in self._known:
            product = Fraction(1)
            pieces = defaultdict(list)
            for slot, value in event:
                if polytope := self.region.polytope_of(slot):
                    pieces[polytope].append((slot, value))
                else:
                    product /= size_of(slot)
            for polytope, piece in pieces.items():
                product *= self.mixture(polytope).probability(frozenset(piece))
            self._known[event] = product
        return self._known[event]


def blend(points: Sequence[Point], shares: Sequence[Fraction]) -> Point:
    """A weighted mean of points of one region."""
    polytopes = {polytope for point in points for polytope in point.mixtures}
    return Point(points[0].region, {at: mixed([point.mixture(at) for point in points], shares) for at in polytopes})
