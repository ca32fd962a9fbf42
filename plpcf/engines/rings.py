"""What the engines compute with. They only add and multiply, so the weights may be of any ring."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from plpcf.base.errors import Error
from plpcf.base.options import Options
from plpcf.circuit.weights import Weight

# A number, a formula, a polynomial: anything with + and * that also takes the integers 0 and 1.
Element: TypeAlias = Any
# Turns the weights of a choice into elements. A choice that makes no difference is skipped, so they must sum to 1.
Ring: TypeAlias = Callable[[tuple[Weight, ...]], list[Element]]


def decimals(weights: tuple[Weight, ...]) -> list[Decimal]:
    """Decimals are about as fast as floats in Python, and do not underflow."""
    return [Decimal(weight.numerator) / weight.denominator for weight in fractions(weights)]


def fractions(weights: tuple[Weight, ...]) -> list[Fraction]:
    if not isinstance(weights[0], Fraction):
        raise Error("this needs precise probabilities, but depends on a part of the model that is unknown")
    return list(weights)  # type: ignore[arg-type]


def numbers(options: Options) -> Ring:
    return fractions if options.fractions else decimals


def total(terms: Iterable[Element]) -> Element:
    """As `sum`, for elements that cannot be added to 0."""
    return functools.reduce(operator.add, terms)
