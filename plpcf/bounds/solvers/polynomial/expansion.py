"""Formulas multiplied out, as ratios of polynomials in the weights that each polytope gives its corners."""

from __future__ import annotations

import functools
import math
import operator
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from plpcf.base.progress import check_time
from plpcf.bounds.solvers.unsuitable import Unsuitable
from plpcf.bounds.unknowns.algebra import fold
from plpcf.bounds.unknowns.forms import CERTAIN, Block, Form, Rational
from plpcf.bounds.unknowns.formulas import BlockDraw, Combinator, Operation, Value
from plpcf.bounds.unknowns.polytope import Mixture, Polytope
from plpcf.bounds.unknowns.region import Region

_BITS = 8  # A monomial is an integer, with this many bits for the exponent of each corner.
_MAX_DEGREE = 200
_MAX_PRODUCTS = 100_000


class Polynomial(NamedTuple):
    """Homogeneous in each polytope."""

    degrees: Counter[Polytope]
    terms: dict[int, Fraction]

    def absolute(self) -> Polynomial:
        return Polynomial(self.degrees, {monomial: abs(weight) for monomial, weight in self.terms.items()})


class _Ratio(NamedTuple):
    top: Polynomial
    bottom: Polynomial


class Expansion:
    def __init__(self, regions: Mapping[Block, Region], corners: Mapping[Polytope, Sequence[Mixture]]) -> None:
        self._regions = regions
        self._corners = corners
        self._first: dict[Polytope, int] = {}  # The place in a monomial of each polytope's first corner.
        for polytope in corners:
            self._first[polytope] = sum(len(corners[earlier]) for earlier in self._first)

    def problem(self, objective: Value, excesses: Sequence[Value]) -> list[Polynomial]:
        """The objective's denominator and numerator, and then the numerator of each excess, of no higher degrees.

        The first two are multiplied by the denominators of the excesses, so that they vanish where one is undefined.
        """
        (top, bottom), *others = (self._ratio(value) for value in (objective, *excesses))
        numerators = [other.top for other in others]
        factors = [bottom]
        for other in others:
            if other.bottom not in factors and self._can_vanish(other.bottom):
                factors.append(other.bottom)
        sides = [functools.reduce(_product, factors[1:], side) for side in (bottom, top)]
        return [*self._matched([*sides, *numerators])[:2], *numerators]

    def exponents(self, monomial: int, polytope: Polytope) -> tuple[int, ...]:
        places = range(self._first[polytope], self._first[polytope] + len(self._corners[polytope]))
        return tuple(monomial >> (_BITS * place) & (2**_BITS - 1) for place in places)

    def _can_vanish(self, polynomial: Polynomial) -> bool:
        """Of one with no negative coefficient: whether it lacks a monomial."""
        degrees = polynomial.degrees.items()
        return len(polynomial.terms) < math.prod(math.comb(len(self._corners[at]) + n - 1, n) for at, n in degrees)

    def _ratio(self, value: Value) -> _Ratio:
        """With a denominator that has no negative coefficient."""
        top, bottom = fold(value, _of_number, self._of_draw, self._of_operation)
        if not bottom.terms or min(bottom.terms.values()) < 0 < max(bottom.terms.values()):
            raise Unsuitable
        sign = _constant(1 if min(bottom.terms.values()) > 0 else -1)
        return _Ratio(_product(top, sign), _product(bottom, sign))

    def _of_draw(self, node: BlockDraw, rests: list[_Ratio]) -> _Ratio:
        terms = zip(node.terms.values(), rests, strict=True)
        products = (_product(self._linear(node.block, form), rest.top) for form, rest in terms)
        return _Ratio(functools.reduce(self._sum, products), _constant(1))

    def _linear(self, block: Block, form: Form) -> Polynomial:
        total = _constant(form.get(CERTAIN, 0))
        for polytope, piece in self._regions[block].split(form).items():
            vector, unit = polytope.vector(piece)
            values = [unit * corner.mean(vector) for corner in self._corners[polytope]]
            total = self._sum(
                total, _constant(values[0]) if len(set(values)) == 1 else self._weighted(polytope, values)
            )
        return total

    def _of_operation(self, node: Operation, args: list[_Ratio]) -> _Ratio:
        if node.operator in (Combinator.ABS, Combinator.SHARE):
            raise Unsuitable
        (top, bottom), (other_top, other_bottom) = args
        if node.operator is Combinator.PRODUCT:
            return _Ratio(_product(top, other_top), _product(bottom, other_bottom))
        if bottom != other_bottom:
            top, other_top = _product(top, other_bottom), _product(other_top, bottom)
            bottom = _product(bottom, other_bottom)
        return _Ratio(self._sum(top, other_top), bottom) if node.operator is Combinator.SUM else _Ratio(top, other_top)

    def _weighted(self, polytope: Polytope, values: Sequence[Rational]) -> Polynomial:
        places = enumerate(values, self._first[polytope])
        return Polynomial(Counter([polytope]), {1 << (_BITS * at): Fraction(value) for at, value in places if value})

    def _sum(self, left: Polynomial, right: Polynomial) -> Polynomial:
        (degrees, one), (_, other) = self._matched([left, right])
        totals = {monomial: one.get(monomial, 0) + other.get(monomial, 0) for monomial in one | other}
        return Polynomial(degrees, {monomial: Fraction(total) for monomial, total in totals.items() if total})

    def _matched(self, polynomials: list[Polynomial]) -> list[Polynomial]:
        """The weights of a polytope sum to 1, so multiplying by their sum raises a degree and changes nothing."""
        highest = functools.reduce(operator.or_, (each.degrees for each in polynomials))

        def raised(polynomial: Polynomial) -> Polynomial:
            lacking = (highest - polynomial.degrees).elements()
            sums = (self._weighted(each, [1 for _ in self._corners[each]]) for each in lacking)
            return functools.reduce(_product, sums, polynomial)

        return list(map(raised, polynomials))


def _constant(value: Rational) -> Polynomial:
    return Polynomial(Counter(), {0: Fraction(value)} if value else {})


def _of_number(value: Rational) -> _Ratio:
    return _Ratio(_constant(value), _constant(1))


def _product(one: Polynomial, other: Polynomial) -> Polynomial:
    check_time()
    degrees = one.degrees + other.degrees
    if len(one.terms) * len(other.terms) > _MAX_PRODUCTS or max(degrees.values(), default=0) > _MAX_DEGREE:
        raise Unsuitable
    terms: dict[int, Fraction] = defaultdict(Fraction)
    for monomial, weight in one.terms.items():
        for more, factor in other.terms.items():
            terms[monomial + more] += weight * factor
    return Polynomial(degrees, {monomial: weight for monomial, weight in terms.items() if weight})
