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

import numpy as np

from plpcf.base.errors import LimitError
from plpcf.base.machine import LARGEST_NATIVE
from plpcf.circuit.gates import Gate
from plpcf.circuit.weights import Marker, Weight
from plpcf.engines import decimals
from plpcf.measures.measure import Column, Value, Weigher

_FEW_GATES = 100  # With no more than these, Decimals are fast enough, and give every digit.
_BYTES_PER_TOTAL = 600


class Tally:
    """A sparse polynomial: `scale * weights[i]` is the coefficient of x to the power `totals[i]`, which increase.

    The weights are long doubles, whose common scale keeps them from underflowing, or else the measure's own values.
    """

    __array_ufunc__ = None

    def __init__(self, totals: Column, weights: Column, scale: Decimal | int, limit: int) -> None:
        self.totals = totals
        self.weights = weights
        self.scale = scale
        self._limit = limit

    def __mul__(self, other: Tally | Value) -> Tally | int:
        if isinstance(other, Tally):
            short, long = sorted((self, other), key=lambda tally: len(tally.totals))
            shifted = (
                Tally(long.totals + total, long.weights * weight, short.scale * long.scale, self._limit)
                for total, weight in zip(short.totals, short.weights[:, np.newaxis], strict=True)
            )
            return functools.reduce(operator.add, shifted)
        return self.times(other) if other else 0

    def times(self, factor: Value) -> Tally:
        if self.weights.dtype != object:
            return Tally(self.totals, self.weights, self.scale * factor, self._limit)
        box = np.empty(1, object)  # NumPy would look inside a bare value.
        box[0] = factor
        return Tally(self.totals, self.weights * box, 1, self._limit)

    def __add__(self, other: Tally | Value) -> Tally:
        if not isinstance(other, Tally):
            if not other:
                return self
            one = Tally(np.zeros(1, self.totals.dtype), np.ones(1, self.weights.dtype), 1, self._limit)
            other = one.times(other)
        scale = max(self.scale, other.scale)
        totals = np.concatenate((self.totals, other.totals))
        totals, (weights,) = grouped(totals, np.concatenate((self._rescaled(scale), other._rescaled(scale))))
        if len(totals) > self._limit:
            message = f"the sums have more than the limit of {self._limit:,} joint outcomes"
            raise LimitError.passed(message, "max_memory")
        return Tally(totals, weights, scale, self._limit)

    __radd__, __rmul__ = __add__, __mul__

    def _rescaled(self, scale: Decimal | int) -> Column:
        if scale == self.scale:
            return self.weights
        ratio = Decimal(self.scale) / scale
        if ratio.adjusted() <= np.finfo(np.longdouble).minexp * 0.3:
            raise FloatingPointError
        return self.weights * np.longdouble(str(ratio))


def tally(measure: Weigher, amounts: Mapping[Gate, int]) -> tuple[Column, Column]:
    """The possible totals of the true gates' amounts, with weights in proportion to their probabilities."""
    circuit = measure.circuit

    def marked(gate: Gate, amount: int) -> Gate:
        marker = circuit.choice((Marker(amount), Marker(0)), (gate, Marker(amount)))
        return circuit.equal(gate, circuit.leaf(marker, 0))

    markers = [marked(gate, amount) for gate, amount in amounts.items() if amount]
    integer = np.int64 if sum(map(abs, amounts.values())) < LARGEST_NATIVE else object
    limit = measure.options.max_memory * 10**6 // _BYTES_PER_TOTAL

    def weigh(dtype: type) -> tuple[Column, Column]:
        def power(amount: int) -> Tally:
            return Tally(np.array([amount], integer), np.ones(1, dtype), 1, limit)

        def ring(weights: tuple[Weight, ...]) -> list[Value]:
            return [power(weights[0].amount), 1] if type(weights[0]) is Marker else measure.ring(weights)

        one = power(0).times(measure.number(Fraction(1)))
        result = one * measure.weigh([*measure.evidence, *markers], [], ring)[0]
        return result.totals, result.weights

    if measure.ring is decimals and len(markers) > _FEW_GATES:
        try:
            with np.errstate(under="raise", over="raise"):
                return weigh(np.longdouble)
        except FloatingPointError:
            pass
    return weigh(object)


def grouped(labels: Column, *columns: Column) -> tuple[Column, list[Column]]:
    """The distinct labels in order, and the sum of each column for each."""
    order = np.argsort(labels, kind="stable")
    labels = labels[order]
    starts = np.flatnonzero(np.concatenate(([True], labels[1:] != labels[:-1])))
    return labels[starts], [np.add.reduceat(column[order], starts) for column in columns]


def numbers(column: Column) -> list[Value]:
    return list(column) if column.dtype == object else [Decimal(str(value)) for value in column]
