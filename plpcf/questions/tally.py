"""The distribution of a sum over gates, from one weighing.

Each gate gets a marker: a choice that the evidence ties to the gate, and whose weight is x to the power of the gate's
amount. The weight of the evidence is then a polynomial in x, whose coefficients are the probabilities of the totals.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from plpcf.base.errors import LimitError
from plpcf.circuit.gates import Gate
from plpcf.circuit.weights import Marker, Weight
from plpcf.engines import decimals
from plpcf.questions.measure import Weigher

_FEW_GATES = 100  # With no more than these, Decimals are fast enough, and give every digit.
_BYTES_PER_TOTAL = 600


class Tally:
    """A sparse polynomial: `scale * weights[i]` is the coefficient of x to the power `totals[i]`, which increase."""

    __array_ufunc__ = None

    def __init__(self, totals: Any, weights: Any, scale: Any, limit: int) -> None:
        self.totals, self.weights, self.scale, self._limit = totals, weights, scale, limit

    def __mul__(self, other: Any) -> Any:
        if not isinstance(other, Tally):
            if not other:
                return 0
            if self.weights.dtype == object:
                return Tally(self.totals, self.weights * _boxed(other), 1, self._limit)
            return Tally(self.totals, self.weights, self.scale * other, self._limit)
        short, long = sorted((self, other), key=lambda tally: len(tally.totals))
        shifted = (
            Tally(long.totals + total, long.weights * weight, short.scale * long.scale, self._limit)
            for total, weight in zip(short.totals, short.weights[:, np.newaxis], strict=True)
        )
        return functools.reduce(operator.add, shifted)

    def __add__(self, other: Any) -> Tally:
        if not isinstance(other, Tally):
            if not other:
                return self
            other = Tally(np.zeros(1, self.totals.dtype), np.ones(1, self.weights.dtype), 1, self._limit) * other
        scale = max(self.scale, other.scale)
        totals, weights = (
            np.concatenate((self.totals, other.totals)),
            np.concatenate((self._rescaled(scale), other._rescaled(scale))),
        )
        totals, (weights,) = grouped(totals, weights)
        if len(totals) > self._limit:
            raise LimitError.passed(
                f"the sums have more than the limit of {self._limit:,} joint outcomes", "max_memory"
            )
        return Tally(totals, weights, scale, self._limit)

    __radd__, __rmul__ = __add__, __mul__

    def _rescaled(self, scale: Any) -> Any:
        if scale == self.scale:
            return self.weights
        ratio = Decimal(self.scale) / scale
        if ratio.adjusted() <= np.finfo(np.longdouble).minexp * 0.3:
            raise FloatingPointError
        return self.weights * np.longdouble(str(ratio))


def tally(measure: Weigher, amounts: Mapping[Gate, int]) -> tuple[Any, Any]:
    """The possible totals of the true gates' amounts, with weights in proportion to their probabilities."""
    circuit = measure.circuit
    markers = [
        circuit.equal(gate, circuit.leaf(circuit.choice((Marker(amount), Marker(0)), (gate, Marker(amount))), 0))
        for gate, amount in amounts.items()
        if amount
    ]
    integer = np.int64 if sum(map(abs, amounts.values())) < 2**61 else object

    def weigh(dtype: type) -> tuple[Any, Any]:
        def power(amount: int) -> Tally:
            return Tally(
                np.array([amount], integer),
                np.ones(1, dtype),
                1,
                measure.options.max_memory * 10**6 // _BYTES_PER_TOTAL,
            )

        def ring(weights: tuple[Weight, ...]) -> list[Any]:
            return [power(weights[0].amount), 1] if type(weights[0]) is Marker else measure.ring(weights)

        result = power(0) * measure.number(Fraction(1)) * measure.weigh([*measure.evidence, *markers], [], ring)[0]
        return result.totals, result.weights

    if measure.ring is decimals and len(markers) > _FEW_GATES:
        try:
            with np.errstate(under="raise", over="raise"):
                return weigh(np.longdouble)
        except FloatingPointError:
            pass
    return weigh(object)


def grouped(labels: Any, *columns: Any) -> tuple[Any, list[Any]]:
    """The distinct labels in order, and the sum of each column for each."""
    order = np.argsort(labels, kind="stable")
    labels = labels[order]
    starts = np.flatnonzero(np.concatenate(([True], labels[1:] != labels[:-1])))
    return labels[starts], [np.add.reduceat(column[order], starts) for column in columns]


def numbers(column: Any) -> list[Any]:
    return list(column) if column.dtype == object else [Decimal(str(value)) for value in column]


def _boxed(value: Any) -> Any:
    box = np.empty(1, object)
    box[0] = value
    return box
