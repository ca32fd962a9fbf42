"""Numbers as terms and as Python values.

A value is an `int`, or a `Fraction` for what Prolog calls a float, so that 0.1 + 0.2 is 0.3 and 1/3 * 3 is 1.
Irrational functions are computed on doubles. Only the infinities and nan are Python floats.
"""

from __future__ import annotations

import decimal
import functools
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from plpcf.syntax.terms import Real, Struct, Term

Number: TypeAlias = "int | Fraction | float"

_SHOWN_DECIMALS = 15  # As in ProbLog, so that both name an answer alike.
_FINE = 0.001  # From here on those decimals keep twelve digits.
_COARSE = 8  # From here on doubles lie so far apart that rounding to those decimals changes none.
_MAX_EXACT_BITS = 512
_DOUBLES_EXPONENT = 996  # 2 to this power is about 1e300.
PRECISE = decimal.Context(prec=40)
_IN_FULL = decimal.Context(prec=170)  # Enough to tell any fraction that is kept from a round number.
_ROUND = decimal.Context(prec=12)  # A number with no more digits than this is a round one.
_AS_DOUBLE = decimal.Context(prec=17)


class Inexact(Fraction):
    """The result of a function such as sqrt, which is only as good as a double, and all that is computed from it."""

    __slots__ = ()


def _contagious(operation: Callable[..., object]) -> Callable[..., object]:
    return lambda *operands: Inexact(result) if type(result := operation(*operands)) is Fraction else result


for _name in ("add", "radd", "sub", "rsub", "mul", "rmul", "truediv", "rtruediv", "mod", "rmod", "pow", "neg", "abs"):
    setattr(Inexact, f"__{_name}__", _contagious(getattr(Fraction, f"__{_name}__")))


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
    if isinstance(value, Fraction):
        return _real(_kept(value))
    if math.isfinite(value):
        return as_term(Inexact(exact(value)))
    return Struct("-", (Struct("inf"),)) if value < 0 else Struct(repr(value))


def _real(value: Fraction) -> Real:
    digits = _digits(value)
    if _is_round(digits) and digits.as_integer_ratio() != value.as_integer_ratio():
        digits = as_decimal(value, _IN_FULL)  # 1 - 1e-20 must not be taken for 1.0.
    return tuple.__new__(Real, (_computed(digits, value),))  # Twice as fast as calling `Real`.


def _digits(value: Fraction) -> Decimal:
    """The nearest double, rounded to 15 decimals unless that would lose a small number."""
    numerator, denominator = value.as_integer_ratio()
    if abs(numerator.bit_length() - denominator.bit_length()) > _DOUBLES_EXPONENT:
        return as_decimal(value, _AS_DOUBLE).normalize(_AS_DOUBLE)
    double = numerator / denominator
    if _FINE < abs(double) < _COARSE:  # The same digits as below, in half the time.
        text = f"{double:.{_SHOWN_DECIMALS}f}".rstrip("0")
        return Decimal(text + "0" if text[-1] == "." else text)
    rounded = round(double, _SHOWN_DECIMALS) if abs(double) < _COARSE else double
    return Decimal(repr(rounded if math.isclose(rounded, double, rel_tol=1e-12) else double))


def _is_round(digits: Decimal) -> bool:
    return _ROUND.plus(digits) == digits


def kept(value: Number) -> Number:
    """What is left of a value once it is bound or compared."""
    return _kept(value) if isinstance(value, Fraction) else value


def _kept(value: Fraction) -> Fraction:
    # An iteration could otherwise double the length of its number at each step.
    if value.denominator.bit_length() > _MAX_EXACT_BITS:
        value = Inexact(as_decimal(value))
    # sqrt(2) * sqrt(2) is 2.
    if type(value) is Inexact and _is_round(digits := _digits(value)):
        return Inexact(digits)
    return value


def as_decimal(value: int | Fraction, context: decimal.Context = PRECISE) -> Decimal:
    return context.divide(value.numerator, value.denominator)


def exact(number: Number) -> Fraction:
    """A float stands for the decimal that prints as it."""
    return Fraction(Decimal(repr(number))) if isinstance(number, float) else Fraction(number)
