"""ProbLog's arithmetic, without its loss of small numbers."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from problog import logic

from plpcf.errors import Error
from plpcf.inference import weights
from plpcf.inference.grounding.convert import constant, from_problog
from plpcf.syntax.printer import key, show, show_signature
from plpcf.syntax.terms import Real, Struct, Term

_DECIMALS = 15
_MAX_BITS = 10**6
_GROWING = {"**": lambda a, b: abs(a).bit_length() * b, "^": lambda a, b: abs(a).bit_length() * b, "<<": lambda a, b: b}


def problog_function(function: Struct) -> Callable[..., Fraction | float]:
    operation = logic._arithmetic_functions.get(function.signature)
    if operation is None:
        what = f"{show_signature(function.signature)} is no arithmetic function" if function.args else "it is a name"
        raise Error(f"{key(function)} is not a number: {what}")
    return lambda *values: operation(*(int(value) if value.denominator == 1 else float(value) for value in values))


def compute(expression: Any) -> int | float:
    """The value of an expression in a body."""
    if expression is None or type(expression) is int:
        raise Error("a variable is still unbound in arithmetic", None, "bind it earlier in the body")
    if not expression.args and isinstance(expression.functor, int | float):
        return expression.functor
    name, values = str(expression.functor).strip("'"), [compute(argument) for argument in expression.args]
    operation = logic._arithmetic_functions.get((name, len(values)))
    if operation is None:
        raise Error(f"{show(from_problog(expression))} is not a number")
    try:
        if name in _GROWING and all(type(value) is int for value in values) and _GROWING[name](*values) > _MAX_BITS:
            raise OverflowError(f"the result has more than the limit of {_MAX_BITS} bits")
        result = operation(*values)
        if isinstance(result, complex):
            raise ValueError("the result is not real")
    except (ArithmeticError, ValueError, TypeError) as fault:
        raise Error(f"cannot compute {show(from_problog(expression))}: {fault}") from None
    return result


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
