"""Probabilities as formulas in the unknown distributions. They add, multiply and divide as numbers do."""

from __future__ import annotations

import enum
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from plpcf.bounds.unknowns.forms import Block, Form, Rational, add, constant_form, scaled

Value: TypeAlias = "Formula | Fraction | int"
Extended: TypeAlias = Fraction | int | float  # A float only if it is infinite.


class Extent(NamedTuple):
    low: Extended
    high: Extended

    @property
    def size(self) -> Extended:
        """The largest absolute value."""
        return max(-self.low, self.high)

    def within(self, other: Extent) -> Extent:
        return Extent(max(self.low, other.low), min(self.high, other.high))

    def plus(self, other: Extent) -> Extent:
        return Extent(self.low + other.low, self.high + other.high)

    def times(self, other: Extent) -> Extent:
        products = [left * right if left and right else 0 for left in self for right in other]
        return Extent(min(products), max(products))


ANYTHING = Extent(-math.inf, math.inf)
PROBABILITY = Extent(0, 1)

_serials = itertools.count()


class Combinator(enum.Enum):
    SUM = enum.auto()
    PRODUCT = enum.auto()
    ABS = enum.auto()
    RATIO = enum.auto()
    SHARE = enum.auto()  # A ratio that counts as 0 in a model in which its denominator is 0.


class Formula:
    """Formulas are compared by identity, and share their parts."""

    __array_ufunc__ = None  # NumPy leaves the arithmetic to these methods.

    def __init__(self) -> None:
        self.serial = next(_serials)  # Higher than those of its parts.
        self.limits = ANYTHING  # Known beforehand, as 0 and 1 are for a probability.

    def parts(self) -> Iterable[Value]:
        raise NotImplementedError

    def __add__(self, other: Value) -> Value:
        return Operation(Combinator.SUM, self, other) if other else self

    def __mul__(self, other: Value) -> Value:
        return Operation(Combinator.PRODUCT, self, other) if other else 0

    def __radd__(self, other: Rational) -> Value:
        return self + other

    def __rmul__(self, other: Rational) -> Value:
        return self * other

    def __truediv__(self, other: Value) -> Value:
        return ratio(self, other)

    def __rtruediv__(self, other: Rational) -> Value:
        return ratio(other, self) if other else Fraction(0)

    def __neg__(self) -> Value:
        return self * -1

    def __sub__(self, other: Value) -> Value:
        return self + -other

    def __rsub__(self, other: Rational) -> Value:
        return -self + other

    def __abs__(self) -> Formula:
        return Operation(Combinator.ABS, self)


class Operation(Formula):
    def __init__(self, operator: Combinator, *args: Value) -> None:
        super().__init__()
        self.operator = operator
        self.args = args
        # Of a conditional probability: computes its denominator less its numerator.
        self.complement: Callable[[], Value] | None = None
        self.candidates: Sequence[Value] = ()  # If it is the largest of these.

    @property
    def divides(self) -> bool:
        return self.operator in (Combinator.RATIO, Combinator.SHARE)

    def parts(self) -> Iterable[Value]:
        return self.args


class BlockDraw(Formula):
    """One draw from a block: the sum, over `terms`, of a form times what follows it, which is a formula or 1."""

    def __init__(self, block: Block, terms: dict[Value, Form]) -> None:
        super().__init__()
        self.block = block
        self.terms = terms

    def parts(self) -> Iterable[Value]:
        return self.terms

    def __add__(self, other: Value) -> Value:
        if not isinstance(other, Formula | Fraction | int):
            return NotImplemented
        if not other or isinstance(other, Operation):
            return super().__add__(other)
        if isinstance(other, BlockDraw) and other.block == self.block:
            added = other.terms
        else:
            added = _terms(constant_form(1), other)
        terms = dict(self.terms)
        for rest, form in added.items():
            terms[rest] = add(terms[rest], form) if rest in terms else form
        terms = {rest: form for rest, form in terms.items() if form}
        if not terms:
            return Fraction(0)
        total = BlockDraw(self.block, terms)
        if self.limits is not ANYTHING:
            total.limits = self.limits.plus(limits_of(other))
        return total

    def __mul__(self, other: Value) -> Value:
        if isinstance(other, Formula):
            return super().__mul__(other)
        if not isinstance(other, Fraction | int):
            return NotImplemented
        if other in (0, 1):
            return self if other else 0
        product = BlockDraw(self.block, {rest: scaled(form, other) for rest, form in self.terms.items()})
        if self.limits is not ANYTHING:
            product.limits = self.limits.times(limits_of(other))
        return product


def limits_of(value: Value) -> Extent:
    return value.limits if isinstance(value, Formula) else Extent(value, value)


def draw(block: Block, form: Form, rest: Value = 1) -> Value:
    """A form of the block, times what follows it."""
    return BlockDraw(block, _terms(form, rest)) if form and rest else 0


def ratio(part: Value, whole: Value, limits: Extent = ANYTHING, is_share: bool = False) -> Value:
    """A ratio that is known to lie within limits. A share counts as 0 in a model in which `whole` is 0."""
    found: Value
    if isinstance(whole, Formula):
        found = Operation(Combinator.SHARE if is_share else Combinator.RATIO, part, whole)
    else:
        found = Fraction(0) if is_share and not whole else part * (1 / Fraction(whole))
    if isinstance(found, Formula):
        found.limits = found.limits.within(limits)
    return found


def _terms(form: Form, rest: Value) -> dict[Value, Form]:
    return {rest: form} if isinstance(rest, Formula) else {1: scaled(form, rest)}
