"""What the forms on arrays have in common. The last axis of every array is the batch, or has length 1."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

Array: TypeAlias = np.ndarray
Precision: TypeAlias = type  # Of an array's numbers: np.float64, np.longdouble, or object for Decimals.
Weights: TypeAlias = Mapping[int, Array]  # By choice, with a row for each value.
Result = TypeVar("Result")

UNDECIDED = -1  # The value of a choice that makes no difference in a context.

_to_decimals = np.frompyfunc(Decimal, 1, 1)


def carefully(job: Callable[[Precision], Result]) -> Result:
    """Do a job in floats and, if any number leaves their range, again in numbers of a wider range."""
    for precision in (np.float64, np.longdouble):
        try:
            with np.errstate(under="raise", over="raise"):
                return job(precision)
        except FloatingPointError:
            continue
    return job(object)


def widened(floats: Array, precision: Precision) -> Array:
    return _to_decimals(floats) if precision in (object, np.object_) else floats.astype(precision, copy=False)


def narrowed(numbers: Array) -> Array:
    with np.errstate(under="ignore", over="ignore"):
        return numbers.astype(float, copy=False)


def ratio(parts: Array, wholes: Array) -> Array:
    """Where the whole is 0, so is the ratio."""
    is_positive = wholes > 0
    return np.where(is_positive, parts, 0) / np.where(is_positive, wholes, widened(np.ones(1), wholes.dtype.type))


def logarithm(numbers: Array) -> Array:
    if numbers.dtype == object:
        return np.array([float(Decimal(number).ln()) for number in numbers])
    with np.errstate(divide="ignore"):
        return narrowed(np.log(numbers))


def gathered(derivative: Array, width: int) -> Array:
    """The derivative by a number that the whole batch shares is the sum over the batch."""
    return derivative if derivative.shape[-1] == width else derivative.sum(axis=-1, keepdims=True)


def scatter(target: Array, rows: Array, terms: Array) -> None:
    """`target[rows] += terms`, where a row may be named many times. NumPy is quick at that only in one dimension."""
    width = target.shape[1]
    places = rows if width == 1 else rows[..., np.newaxis] * width + np.arange(width)
    np.add.at(target.reshape(-1), places.ravel(), terms.ravel())


class Lottery:
    """Draws from any of many lists of alternatives, whose weights are given end to end."""

    def __init__(self, weights: Array, counts: Array, rng: np.random.Generator) -> None:
        self._rng = rng
        self.starts = np.concatenate(([0], np.cumsum(counts)))
        totals = np.repeat(np.add.reduceat(weights, self.starts[:-1]), counts)
        self._marks = np.concatenate(([0], np.cumsum(narrowed(ratio(weights, totals)))))

    def pick(self, lists: Array) -> Array:
        """The place, among all the weights, of one alternative from each of these lists."""
        low, high = self._marks[self.starts[lists]], self._marks[self.starts[lists + 1]]
        with np.errstate(under="ignore"):
            points = np.minimum(low + (high - low) * self._rng.random(len(low)), np.nextafter(high, low))
        return np.searchsorted(self._marks, points, side="right") - 1


class Pass(NamedTuple):
    """One way through a form, from the weights to its outputs."""

    # A row for the evidence, then a numerator for each query's probability, then a denominator for each.
    outputs: Array
    exponent: Array | int  # The weight of the evidence is its output times 2 to this power.
    # From a function's derivatives by the outputs to those by the weights.
    backward: Callable[[Array], dict[int, Array]]


class ArrayForm(ABC):
    """A form skips a choice wherever it makes no difference, as if its weights came to 1."""

    size: int  # How many numbers a pass keeps for each member of the batch.

    @abstractmethod
    def forward(self, weights: Weights, precision: Precision) -> Pass: ...

    @abstractmethod
    def sample(self, weights: Weights, precision: Precision, count: int, rng: np.random.Generator) -> dict[int, Array]:
        """The value of each choice in independent draws given the evidence. A `ValueError` if that is impossible."""
