"""ProbLog's arithmetic, without its loss of small numbers."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from problog import logic

from plpcf.base.errors import Error
from plpcf.circuit import weights
from plpcf.grounding.problog.convert import constant, from_problog
from plpcf.syntax.printer import key, show, show_signature
from plpcf.syntax.terms import Real, Struct, Term
from plpcf.syntax.tokens import MAX_DIGITS

_DECIMALS = 15
_MAX_BITS = int(MAX_DIGITS * math.log2(10))
# The least number of bits in the result of each operation that could fill the memory at one stroke.
_BITS = {
    **dict.fromkeys(("**", "^"), lambda base, exponent: (abs(base).bit_length() - 1) * exponent),
    "<<": lambda number, shift: shift * bool(number),
}


def problog_function(function: Struct) -> Callable[..., Fraction | float]:
    if function.signature not in logic._arithmetic_functions:
        what = f"{show_signature(function.signature)} is no arithmetic function" if function.args else "it is a name"
        raise Error(f"{key(function)} is not a number: {what}")
    return lambda *values: _apply(
        function.name, [int(each) if each.denominator == 1 else float(each) for each in values]
    )


def _apply(name: str, values: list[int | float]) -> int | float:
    if name not in _BITS or float in map(type, values) or _BITS[name](*values) <= _MAX_BITS:
        result = logic._arithmetic_functions[name, len(values)](*values)
        if isinstance(result, complex):
            raise ValueError("the result is not real")
        if type(result) is not int or result.bit_length() <= _MAX_BITS:
            return result
    raise OverflowError(f"the result is longer than the limit of {MAX_DIGITS} digits")


def compute(expression: Any) -> int | float:
    """The value of an expression in a body."""
    if expression is None or type(expression) is int:
        raise Error("a variable is still unbound in arithmetic", None, "bind it earlier in the body")
    if not expression.args and isinstance(expression.functor, int | float):
        return expression.functor
    name, values = str(expression.functor).strip("'"), [compute(argument) for argument in expression.args]
    if (name, len(values)) not in logic._arithmetic_functions:
        raise Error(f"{show(from_problog(expression))} is not a number")
    try:
        return _apply(name, values)
    except (ArithmeticError, ValueError, TypeError) as fault:
        raise Error(f"cannot compute {show(from_problog(expression))}: {fault}") from None


def result_of(expression: Any) -> Any:
    """What `is` binds. ProbLog rounds to 15 decimals, which makes 0.1 + 0.2 equal 0.3 but also 1e-20 equal 0."""
    value = compute(expression)
    if not isinstance(value, float) or value != value:
        return constant(value)
    rounded = round(value, _DECIMALS)
    if rounded == value or abs(rounded - value) <= 1e-12 * abs(value):
        return constant(rounded)
    try:
        return constant(float(weights.evaluate(from_problog(expression))))
    except Error:
        return constant(value)


def as_weight(term: Term) -> Term:
    """A computed 0.333333333333333 is 1/3 that `is` has rounded."""
    if type(term) is not Real or len(term.value.as_tuple().digits) < 12:
        return term
    value = Fraction(term.value)
    simple = value.limit_denominator(10**4)
    return (
        Struct("/", (simple.numerator, simple.denominator))
        if simple and abs(simple - value) <= Fraction(6, 10**16)
        else term
    )
