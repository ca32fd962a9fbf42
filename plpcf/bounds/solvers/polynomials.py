"""Formulas multiplied out, as ratios of polynomials in the weights that each block gives its corners."""

from __future__ import annotations

import functools
import operator
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.algebra import fold
from plpcf.bounds.unknowns.forms import Block, Rational
from plpcf.bounds.unknowns.formulas import BlockDraw, Combinator, Operation, Value
from plpcf.bounds.unknowns.region import Point

_BITS = 8  # A monomial is an integer, with this many bits for the exponent of each corner.
_MAX_DEGREE = 200
_MAX_PRODUCTS = 100_000


class Unsuitable(Exception):
    """The formula is too large to multiply out, or is no ratio of polynomials."""


class Polynomial(NamedTuple):
    """Homogeneous in each block."""

    degrees: Counter[Block]
    terms: dict[int, Fraction]


class _Ratio(NamedTuple):
    top: Polynomial
    bottom: Polynomial


class Expansion:
    def __init__(self, corners: Mapping[Block, Sequence[Point]]) -> None:
        self._corners = corners
        self._first: dict[Block, int] = {}  # The place in a monomial of each block's first corner.
        for block in corners:
            self._first[block] = sum(len(corners[earlier]) for earlier in self._first)

    def over_one_denominator(self, values: Sequence[Value]) -> list[Polynomial]:
        """The denominator, and then each value's numerator, all of the same degrees."""
        ratios = [fold(value, _of_number, self._of_draw, self._of_operation) for value in values]
        bottoms: list[Polynomial] = []
        for ratio in ratios:
            if ratio.bottom not in bottoms:
                bottoms.append(ratio.bottom)
        tops = [functools.reduce(_product, (each for each in bottoms if each != own), top) for top, own in ratios]
        return self._matched([functools.reduce(_product, bottoms), *tops])

    def exponents(self, monomial: int, block: Block) -> tuple[int, ...]:
        places = range(self._first[block], self._first[block] + len(self._corners[block]))
        return tuple(monomial >> (_BITS * place) & (2**_BITS - 1) for place in places)

    def _of_draw(self, node: BlockDraw, rests: list[_Ratio]) -> _Ratio:
        products = []
        for form, rest in zip(node.terms.values(), rests, strict=True):
            values = [corner.value(form) for corner in self._corners[node.block]]
            linear = _constant(values[0]) if len(set(values)) == 1 else self._weighted(node.block, values)
            products.append(_product(linear, rest.top))
        return _Ratio(functools.reduce(self._sum, products), _constant(1))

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

    def _weighted(self, block: Block, values: Sequence[Rational]) -> Polynomial:
        places = enumerate(values, self._first[block])
        return Polynomial(Counter([block]), {1 << (_BITS * at): Fraction(value) for at, value in places if value})

    def _sum(self, left: Polynomial, right: Polynomial) -> Polynomial:
        (degrees, one), (_, other) = self._matched([left, right])
        totals = {monomial: one.get(monomial, 0) + other.get(monomial, 0) for monomial in one | other}
        return Polynomial(degrees, {monomial: Fraction(total) for monomial, total in totals.items() if total})

    def _matched(self, polynomials: list[Polynomial]) -> list[Polynomial]:
        """The weights of a block sum to 1, so multiplying by their sum raises a degree and changes nothing."""
        highest = functools.reduce(operator.or_, (each.degrees for each in polynomials))

        def raised(polynomial: Polynomial) -> Polynomial:
            lacking = (highest - polynomial.degrees).elements()
            sums = (self._weighted(block, [1 for _ in self._corners[block]]) for block in lacking)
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
