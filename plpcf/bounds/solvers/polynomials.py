"""A formula multiplied out, as a ratio of polynomials in the weights that each block gives its corners."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.formulas import Block, Draw, Operation, Value, fold
from plpcf.bounds.unknowns.region import Point

_BITS = 8  # A monomial is an integer, with this many bits for the exponent of each corner.
_MAX_DEGREE, _MAX_PRODUCTS = 200, 100_000


class Unsuitable(Exception):
    """The formula is too large to multiply out, or is no ratio of polynomials."""


class Polynomial(NamedTuple):
    """Homogeneous in each block."""

    degrees: Counter[Block]
    terms: dict[int, Fraction]


Ratio = tuple[Polynomial, Polynomial]


class Expansion:
    def __init__(self, corners: Mapping[Block, Sequence[Point]]) -> None:
        self._corners, self._first = corners, dict[Block, int]()
        for block in corners:
            self._first[block] = sum(len(corners[earlier]) for earlier in self._first)

    def ratio(self, value: Value) -> Ratio:
        """A numerator and a denominator of the same degrees."""
        return self._matched(*_as_ratio(fold(value, self._of_draw, self._of_operation)))

    def exponents(self, monomial: int, block: Block) -> tuple[int, ...]:
        places = range(self._first[block], self._first[block] + len(self._corners[block]))
        return tuple(monomial >> (_BITS * place) & (2**_BITS - 1) for place in places)

    def _of_draw(self, node: Draw, rests: list[Any]) -> Ratio:
        forms = (
            self._linear(node.block, [at.value(form) for at in self._corners[node.block]])
            for form in node.terms.values()
        )
        products = (_product(form, _as_ratio(rest)[0]) for form, rest in zip(forms, rests, strict=True))
        return functools.reduce(self._sum, products), _constant(1)

    def _of_operation(self, node: Operation, args: list[Any]) -> Ratio:
        if node.name not in ("+", "*", "/"):
            raise Unsuitable
        (top, bottom), (other_top, other_bottom) = map(_as_ratio, args)
        if node.name == "*":
            return _product(top, other_top), _product(bottom, other_bottom)
        if bottom != other_bottom:
            top, other_top = _product(top, other_bottom), _product(other_top, bottom)
            bottom = _product(bottom, other_bottom)
        return (self._sum(top, other_top), bottom) if node.name == "+" else (top, other_top)

    def _linear(self, block: Block, values: Sequence[Fraction]) -> Polynomial:
        if len(set(values)) == 1:
            return _constant(values[0])
        return self._weighted(block, values)

    def _weighted(self, block: Block, values: Sequence[Fraction]) -> Polynomial:
        places = enumerate(values, self._first[block])
        return Polynomial(Counter([block]), {1 << (_BITS * place): value for place, value in places if value})

    def _sum(self, *pair: Polynomial) -> Polynomial:
        (degrees, one), (_, other) = self._matched(*pair)
        totals = {monomial: one.get(monomial, 0) + other.get(monomial, 0) for monomial in one | other}
        return Polynomial(degrees, {monomial: Fraction(total) for monomial, total in totals.items() if total})

    def _matched(self, one: Polynomial, other: Polynomial) -> Ratio:
        """The weights of a block sum to 1, so multiplying by their sum raises a degree and changes nothing."""

        def raised(polynomial: Polynomial) -> Polynomial:
            lacking = ((one.degrees | other.degrees) - polynomial.degrees).elements()
            sums = (self._weighted(block, [Fraction(1)] * len(self._corners[block])) for block in lacking)
            return functools.reduce(_product, sums, polynomial)

        return raised(one), raised(other)


def _constant(value: Fraction | int) -> Polynomial:
    return Polynomial(Counter(), {0: Fraction(value)} if value else {})


def _as_ratio(value: Any) -> Ratio:
    return (_constant(value), _constant(1)) if isinstance(value, Fraction | int) else value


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
