"""Numbers as terms and as Python values.

A value is an `int`, or a `Fraction` for what Prolog calls a float, so that 0.1 + 0.2 is 0.3 and 1/3 * 3 is 1.
Only the infinities and nan are Python floats.
"""

from __future__ import annotations

import decimal
import functools
import math
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from plpcf.syntax.terms import Real, Struct, Term

Number: TypeAlias = "int | Fraction | float"

_SHOWN_DECIMALS = 15  # As in ProbLog, so that both name an answer alike.
_MAX_EXACT_BITS = 512
_DOUBLES_EXPONENT = 996  # 2 to this power is about 1e300.
PRECISE = decimal.Context(prec=40)
_AS_DOUBLE = decimal.Context(prec=17)


class Computed(Decimal):
    """A computed number such as 1/3. It prints and unifies as its rounded digits, and computes as itself."""

    __slots__ = ("exact",)
    exact: Fraction

    def __reduce__(self) -> tuple[object, tuple[Decimal, Fraction]]:  # type: ignore[override]
        return _computed, (Decimal(self), self.exact)


def _computed(digits: Decimal, value: Fraction) -> Computed:
    number = Computed(digits)
    number.exact = value
    return number


def value_of(real: Real) -> Fraction:
    digits = real.value
    return digits.exact if type(digits) is Computed else _fraction(digits)


_fraction = functools.lru_cache(maxsize=1 << 16)(Fraction)


def as_term(value: Number) -> Term:
    """What `is` binds."""
    if isinstance(value, int):
        return value
    if type(value) is Fraction:
        return _real(*value.as_integer_ratio())
    if math.isfinite(value):
        return as_term(exact(value))
    return Struct("-", (Struct("inf"),)) if value < 0 else Struct(repr(value))


@functools.lru_cache(maxsize=1 << 16)
def _real(numerator: int, denominator: int) -> Real:
    value = Fraction(numerator, denominator)
    if denominator.bit_length() > _MAX_EXACT_BITS:
        value = Fraction(shortened(value))
    return Real(_computed(_digits(value), value))


def _digits(value: Fraction) -> Decimal:
    """The nearest double, rounded to 15 decimals unless that would lose a small number."""
    numerator, denominator = value.as_integer_ratio()
    if abs(numerator.bit_length() - denominator.bit_length()) > _DOUBLES_EXPONENT:
        return as_decimal(value, _AS_DOUBLE).normalize(_AS_DOUBLE)
    double = numerator / denominator
    rounded = round(double, _SHOWN_DECIMALS)
    return Decimal(repr(rounded if math.isclose(rounded, double, rel_tol=1e-12) else double))


def shortened(value: Number) -> Number:
    """The value, or 40 digits of it if it is very long. An iteration would otherwise double its length at each step."""
    if type(value) is Fraction and value.denominator.bit_length() > _MAX_EXACT_BITS:
        return Fraction(as_decimal(value))
    return value


def as_decimal(value: int | Fraction, context: decimal.Context = PRECISE) -> Decimal:
    return context.divide(value.numerator, value.denominator)


def exact(number: Number) -> Fraction:
    """A float stands for the decimal that prints as it."""
    return Fraction(Decimal(repr(number))) if isinstance(number, float) else Fraction(number)
