"""The one evaluator, for `is`, comparisons, annotations and quantities. It is exact wherever the result is rational."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Callable, Sequence
from fractions import Fraction

from plpcf.base.errors import Error
from plpcf.base.machine import SMALLEST_FLOAT
from plpcf.syntax.numbers import PRECISE, Inexact, Number, as_decimal, as_term, exact, kept, value_of
from plpcf.syntax.printer import IN_PROLOG as IN_PROLOG
from plpcf.syntax.printer import PARAMETER as PARAMETER
from plpcf.syntax.printer import key, show, show_signature
from plpcf.syntax.terms import Real, Signature, Struct, Term, Var
from plpcf.syntax.tokens import MAX_DIGITS

Function = Callable[..., Number]

FAULTS = (ArithmeticError, ValueError, TypeError)  # What a function raises outside its domain.

_MAX_INTEGER_BITS = int(MAX_DIGITS * math.log2(10))
_MAX_POWER_BITS = 10**6


def _check_length(bits: Number) -> None:
    if bits > _MAX_INTEGER_BITS:
        raise OverflowError(f"the result is longer than the limit of {MAX_DIGITS} digits")


def _multiply(left: Number, right: Number) -> Number:
    product = left * right
    if type(product) is int:
        _check_length(product.bit_length())
    elif isinstance(product, Fraction):
        _check_length(product.numerator.bit_length() - product.denominator.bit_length())
    return product


def _divide(left: Number, right: Number) -> Number:
    return Fraction(left, right) if type(left) is int and type(right) is int else left / right


def _floor_divide(left: Number, right: Number) -> Number:
    return left // right if type(left) is int and type(right) is int else _as_real(left // right)


def _shift_left(number: int, places: int) -> int:
    if number and type(number) is int:
        _check_length(number.bit_length() + places)
    return number << places


def _power(base: Number, exponent: Number) -> Number:
    if isinstance(base, float) or isinstance(exponent, float) or exponent.denominator != 1:
        return _inexact(math.pow(base, exponent))
    bits = max(abs(base.numerator), base.denominator).bit_length() - 1
    if base:
        _check_length((math.log2(abs(base.numerator)) - math.log2(base.denominator)) * exponent)
    if type(base) is int and type(exponent) is int and exponent >= 0:
        return base**exponent
    if bits * abs(int(exponent)) > _MAX_POWER_BITS:
        return Inexact(PRECISE.power(as_decimal(base), int(exponent)))
    return _as_real(base) ** int(exponent)


def _as_real(value: Number) -> Number:
    return Fraction(value) if isinstance(value, int) else value


def _inexact(double: float) -> Number:
    return Inexact(exact(double)) if math.isfinite(double) else double


def _on_doubles(function: Callable[..., float]) -> Function:
    return lambda *values: _inexact(function(*values))


def _logarithm(function: Callable[[Number], float]) -> Function:
    """A number too small or too large for a double still has a logarithm."""

    def logarithm(value: Number) -> float:
        if isinstance(value, Fraction) and value > 0 and not SMALLEST_FLOAT < value < 1 / SMALLEST_FLOAT:
            return function(value.numerator) - function(value.denominator)
        return function(value)

    return _on_doubles(logarithm)


def _sign(value: Number) -> int:
    return 1 if value > 0 else -1 if value < 0 else 0


_TRANSCENDENTAL = "exp sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh lgamma gamma erf erfc"

FUNCTIONS: dict[Signature, Function] = {
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): _multiply,
    ("/", 2): _divide,
    ("-", 1): operator.neg,
    ("+", 1): operator.pos,
    ("mod", 2): operator.mod,
    ("rem", 2): operator.mod,
    ("//", 2): _floor_divide,
    ("div", 2): _floor_divide,
    ("**", 2): _power,
    ("^", 2): _power,
    ("exp", 2): lambda base, exponent: _as_real(_power(base, exponent)),
    ("min", 2): min,
    ("max", 2): max,
    ("abs", 1): abs,
    ("sign", 1): _sign,
    ("gcd", 2): math.gcd,
    ("/\\", 2): operator.and_,
    ("\\/", 2): operator.or_,
    **{(name, 2): operator.xor for name in ("xor", "#", "><")},
    ("\\", 1): operator.invert,
    ("<<", 2): _shift_left,
    (">>", 2): operator.rshift,
    ("float", 1): _as_real,
    **{(name, 1): math.trunc for name in ("integer", "truncate", "float_integer_part")},
    ("float_fractional_part", 1): lambda value: value - math.trunc(value),
    ("ceiling", 1): math.ceil,
    ("floor", 1): math.floor,
    ("round", 1): round,
    **{(name, 1): _on_doubles(getattr(math, name)) for name in _TRANSCENDENTAL.split()},
    **{(name, 1): _logarithm(getattr(math, name)) for name in ("log", "log2", "log10")},
    ("log", 2): _on_doubles(lambda base, value: math.log(value) / math.log(base)),
    **{(name, 2): _on_doubles(math.atan2) for name in ("atan", "atan2")},
    ("pi", 0): lambda: _inexact(math.pi),
    ("e", 0): lambda: _inexact(math.e),
    ("epsilon", 0): lambda: exact(sys.float_info.epsilon),
    ("inf", 0): lambda: math.inf,
    ("nan", 0): lambda: math.nan,
}


def _divide_whole(left: Number, right: Number) -> Number:
    is_whole = type(left) is int and type(right) is int and left % right == 0
    return left // right if is_whole else _divide(left, right)


def _round_away(value: Number) -> int:
    return _sign(value) * math.floor(value * _sign(value) + Fraction(1, 2))


# The functions to which SWI-Prolog, and so cplint, gives another meaning than ProbLog does.
PROLOG_FUNCTIONS: dict[Signature, Function] = {
    ("/", 2): _divide_whole,
    ("//", 2): lambda left, right: math.trunc(_divide(left, right)),
    ("rem", 2): lambda left, right: left - right * math.trunc(_divide(left, right)),
    ("round", 1): _round_away,
    ("integer", 1): _round_away,
    ("sign", 1): lambda value: _sign(value) if type(value) is int else Fraction(_sign(value)),
    ("float_integer_part", 1): lambda value: value if type(value) is int else Fraction(math.trunc(value)),
}
DIALECT_OF_PROLOG = FUNCTIONS | PROLOG_FUNCTIONS


def _comparison(holds: Callable[[Number, Number], bool]) -> Callable[[Number, Number], bool]:
    """A comparison sees a value as `is` would keep it. An inexact one equals whatever it would unify with."""

    def compare(left: Number, right: Number) -> bool:
        if type(left) is int and type(right) is int:
            return holds(left, right)
        try:  # Doubles decide all but near ties, many times sooner.
            doubles = float(left), float(right)
            if not math.isclose(*doubles, rel_tol=1e-9, abs_tol=SMALLEST_FLOAT):
                return holds(*doubles)
        except OverflowError:
            pass
        left, right = kept(left), kept(right)
        is_inexact = Inexact in (type(left), type(right))
        return holds(0, 0) if is_inexact and as_term(_as_real(left)) == as_term(_as_real(right)) else holds(left, right)

    return compare


COMPARISONS: dict[str, Callable[[Number, Number], bool]] = {
    "<": _comparison(operator.lt),
    ">": _comparison(operator.gt),
    "=<": _comparison(operator.le),
    ">=": _comparison(operator.ge),
    "=:=": _comparison(operator.eq),
    "=\\=": _comparison(operator.ne),
}


def evaluate(expression: Term, functions: dict[Signature, Function] = FUNCTIONS) -> Number:
    if type(expression) is int:
        return expression
    if type(expression) is Real:
        return value_of(expression)
    if type(expression) is Var:
        raise Error("a variable is still unbound in arithmetic", None, "bind it earlier in the body")
    if type(expression) is not Struct:
        raise Error(f"{key(expression)} is not a number")
    if expression.name == PARAMETER:
        return evaluate(expression.args[1], functions)
    if expression.name == IN_PROLOG:
        return evaluate(expression.args[0], DIALECT_OF_PROLOG)
    if expression.signature not in functions:
        raise _no_function(expression)
    return apply(expression, [evaluate(argument, functions) for argument in expression.args], functions)


def apply(function: Struct, values: Sequence[Number], functions: dict[Signature, Function] = FUNCTIONS) -> Number:
    """The value of `function`, given those of its arguments."""
    if function.signature not in functions:
        raise _no_function(function)
    try:
        return functions[function.signature](*values)
    except ZeroDivisionError:
        raise Error(f"cannot compute {show(function)}: division by zero") from None
    except TypeError:
        raise Error(f"cannot compute {show(function)}: it takes integers") from None
    except FAULTS as fault:
        raise Error(f"cannot compute {show(function)}: {fault}") from None


def rational(expression: Term) -> Fraction:
    """The value of an expression that must be finite, such as a probability or a utility."""
    return finite(evaluate(expression), expression)


def finite(value: Number, expression: Term) -> Fraction:
    if isinstance(value, float) and not math.isfinite(value):
        raise Error(f"cannot compute {show(expression)}: it is not a finite number")
    return value if type(value) is Fraction else exact(kept(value) if type(value) is Inexact else value)


def _no_function(term: Struct) -> Error:
    if term.name in ("random", "random_float"):
        return Error(f"{key(term)} is not read", None, "make the random choice with an annotated disjunction")
    what = f"{show_signature(term.signature)} is no arithmetic function" if term.args else "it is a name"
    return Error(f"{key(term)} is not a number: {what}")
