"""Annotations as functions of their parameters: evaluated on arrays, with derivatives (forward mode)."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plpcf.base.arrays import Floats
from plpcf.base.errors import Error
from plpcf.syntax import arithmetic
from plpcf.syntax.numbers import exact
from plpcf.syntax.terms import Signature, Struct, Term, list_items, matches, subterms
from plpcf.transform.annotations import GUMBEL, number, parameters_in, with_values
from plpcf.transform.noise.gumbel import moves

_STEP = 1e-6  # For the derivative of a function that has no rule here.
_STEPWISE = ("floor", "ceiling", "round", "integer", "truncate")
_NEGLIGIBLE = 1e-12
_ROUNDING = 5e-16  # Two units in the last place.


class Dual:
    """Values, with their derivative by each parameter that they depend on."""

    def __init__(self, value: ArrayLike, slopes: Mapping[Struct, Floats] | None = None) -> None:
        self.value: Floats = np.asarray(value, float)
        self.slopes = slopes or {}

    @classmethod
    def parameter(cls, name: Struct, value: ArrayLike) -> Dual:
        return cls(value, {name: np.ones(())})

    def __add__(self, other: Dual) -> Dual:
        return _chain(self.value + other.value, (self, 1), (other, 1))

    def __sub__(self, other: Dual) -> Dual:
        """Exactly 0 where the two differ only by rounding, so that what is impossible stays so."""
        rough = self.value - other.value
        return _chain(np.where(abs(rough) < _ROUNDING * abs(self.value), 0, rough), (self, 1), (other, -1))

    def __mul__(self, other: Dual) -> Dual:
        return _chain(self.value * other.value, (self, other.value), (other, self.value))

    def __truediv__(self, other: Dual) -> Dual:
        ratio = self.value / other.value
        return _chain(ratio, (self, 1 / other.value), (other, -ratio / other.value))


def _chain(value: Floats, *inputs: tuple[Dual, Floats | int]) -> Dual:
    """The chain rule, given each input with the derivative by it."""
    slopes: dict[Struct, Floats] = {}
    for dual, factor in inputs:
        for name, slope in dual.slopes.items():
            slopes[name] = slopes.get(name, 0) + slope * factor
    return Dual(value, slopes)


def _either(is_first: NDArray[np.bool_], first: Dual, second: Dual) -> Dual:
    names = {**first.slopes, **second.slopes}
    slopes = {name: np.where(is_first, first.slopes.get(name, 0), second.slopes.get(name, 0)) for name in names}
    return Dual(np.where(is_first, first.value, second.value), slopes)


def _power(base: Dual, exponent: Dual) -> Dual:
    value = base.value**exponent.value
    by_base = np.where(exponent.value == 0, 0, exponent.value * base.value ** (exponent.value - 1))
    return _chain(value, (base, by_base), (exponent, np.where(value == 0, 0, value * np.log(base.value))))


# On a tie, max takes its second argument. The bands of draws.py rely on that for their derivatives.
_RULES: dict[Signature, Callable[..., Dual]] = {
    ("+", 2): Dual.__add__,
    ("-", 2): Dual.__sub__,
    ("*", 2): Dual.__mul__,
    ("/", 2): Dual.__truediv__,
    ("-", 1): lambda x: _chain(-x.value, (x, -1)),
    ("**", 2): _power,
    ("^", 2): _power,
    ("min", 2): lambda x, y: _either(x.value < y.value, x, y),
    ("max", 2): lambda x, y: _either(x.value > y.value, x, y),
    ("abs", 1): lambda x: _chain(abs(x.value), (x, np.sign(x.value))),
    ("sign", 1): lambda x: Dual(np.sign(x.value)),
    ("exp", 1): lambda x: _chain(np.exp(x.value), (x, np.exp(x.value))),
    ("log", 1): lambda x: _chain(np.log(x.value), (x, 1 / x.value)),
    ("sqrt", 1): lambda x: _chain(np.sqrt(x.value), (x, 0.5 / np.sqrt(x.value))),
}


class Calculator:
    """Evaluates expressions where some parameters have other values. What is undefined comes out as nan."""

    def __init__(
        self, values: Mapping[Struct, Dual], functions: dict[Signature, arithmetic.Function] = arithmetic.FUNCTIONS
    ) -> None:
        self._values, self._functions = values, functions
        self._known: dict[Term, Dual] = {}

    def varies(self, *expressions: Term) -> bool:
        return any(name in self._values for name in parameters_in(*expressions))

    def value(self, expression: Term) -> Dual:
        if expression not in self._known:
            with np.errstate(all="ignore"):
                self._known[expression] = self._computed(expression)
        return self._known[expression]

    def weights(self, annotations: Sequence[Term]) -> list[Dual]:
        """The weight of each head of a choice, and then that of none."""
        heads = [self.value(annotation) for annotation in annotations]
        return [*heads, Dual(1) - sum(heads, Dual(0))]

    def _computed(self, term: Term) -> Dual:
        if type(term) is not Struct or not self.varies(term):
            return Dual(float(arithmetic.evaluate(term, self._functions)))
        if term.name == arithmetic.PARAMETER:
            name = term.args[0]
            if matches(name, GUMBEL, 4):
                return self._move(*name.args)
            return self._values[name] if type(name) is Struct and name in self._values else self.value(term.args[1])
        if term.name == arithmetic.IN_PROLOG:
            return Calculator(self._values, arithmetic.DIALECT_OF_PROLOG).value(term.args[0])
        if term.signature in _RULES:
            return _RULES[term.signature](*map(self.value, term.args))
        return self._exactly(term)

    def _exactly(self, term: Struct) -> Dual:
        """By the model's own arithmetic, one setting at a time. In floats, floor(0.29 * 100) would be 28."""
        given = {name: self._values[name] for name in parameters_in(term) if name in self._values}

        @functools.partial(np.vectorize, otypes=[float])
        def at(*setting: float) -> float:
            try:
                values = {name: number(exact(float(each))) for name, each in zip(given, setting, strict=True)}
                return float(arithmetic.evaluate(with_values(term, values), self._functions))
            except (Error, *arithmetic.FAULTS):
                return math.nan

        def shifted(moved: Struct, step: float) -> Floats:
            return at(*(each.value + step if name == moved else each.value for name, each in given.items()))

        sloping = [] if term.name in _STEPWISE else [name for name, each in given.items() if each.slopes]
        inputs = [(given[name], (shifted(name, _STEP) - shifted(name, -_STEP)) / (2 * _STEP)) for name in sloping]
        return _chain(at(*(each.value for each in given.values())), *inputs)

    def _move(self, before_row: Term, after_row: Term, start: Term, end: Term) -> Dual:
        """A chance of gumbel.py. Its formula depends on an order, so it is worked out for each order that occurs."""
        assert type(start) is int and type(end) is int
        before, after = ([*map(self.value, list_items(row) or ())] for row in (before_row, after_row))
        chances = np.array(np.broadcast_arrays(*(np.atleast_1d(each.value) for each in (*before, *after))))
        sums = chances[: len(before)] + chances[len(before) :]
        is_possible = sums > _NEGLIGIBLE
        ranked = np.argsort(np.where(is_possible, chances[len(before) :] / sums, math.inf), axis=0, kind="stable")
        orders = np.where(np.take_along_axis(is_possible, ranked, axis=0), ranked, -1)
        result = Dual(0)
        for column in np.unique(orders, axis=1).T:
            order = [value for value in column.tolist() if value >= 0]
            if start in order and (chance := moves(before, after, order, start).get(end)):
                result = _either((column == orders.T).all(axis=1), chance, result)
        return result


def stated_values(*annotations: Term) -> dict[Struct, float]:
    """The value that the annotations give each of their parameters."""
    names = set(parameters_in(*annotations))
    marked = (term.args for term in subterms(*annotations) if matches(term, arithmetic.PARAMETER, 2))
    return {name: float(arithmetic.evaluate(value)) for name, value in marked if type(name) is Struct and name in names}


def weight_slopes(annotations: Sequence[Term]) -> dict[Struct, Floats]:
    """For each parameter of a choice, the derivative of each head's weight, and then of the weight of none."""
    values = {name: Dual.parameter(name, value) for name, value in stated_values(*annotations).items()}
    weights = Calculator(values).weights(annotations)
    return {name: np.array([np.ravel(weight.slopes.get(name, 0.0))[0] for weight in weights]) for name in values}
