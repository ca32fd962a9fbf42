"""Exact weighted model counting. The engines only add and multiply, so the weights may be of any ring."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from plpcf.base.errors import Error
from plpcf.base.options import Options
from plpcf.circuit.simplify import Problem
from plpcf.circuit.weights import Weight

# Turns the weights of a choice into the numbers, or other ring elements, that the engine computes with.
Ring = Callable[[tuple[Weight, ...]], list[Any]]
Report = Callable[[str], None]


class TooLarge(Exception):
    """An engine's budget has run out. The message says what was too large."""


def decimals(weights: tuple[Weight, ...]) -> list[Any]:
    """Decimals are about as fast as floats in Python, and do not underflow."""
    return [Decimal(weight.numerator) / weight.denominator for weight in fractions(weights)]


def fractions(weights: tuple[Weight, ...]) -> list[Any]:
    if not isinstance(weights[0], Fraction):
        raise Error("this needs precise probabilities, but depends on a part of the model that is unknown")
    return list(weights)


def numbers(options: Options) -> Ring:
    return fractions if options.fractions else decimals


def weigh(problem: Problem, options: Options, ring: Ring | None = None) -> list[Any]:
    """The weight of the evidence, then that of each query together with the evidence."""
    from plpcf.engines.auto import run

    (zero,) = numbers(options)((Fraction(0),))
    return [zero + weight for weight in run(problem, options, ring or numbers(options))]
