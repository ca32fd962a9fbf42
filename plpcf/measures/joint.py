"""The joint distribution of some sums, as a table with a weight for each outcome."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from plpcf.base.machine import LARGEST_NATIVE
from plpcf.circuit.gates import ALWAYS, Gate
from plpcf.measures.contexts import Contexts, few_choices
from plpcf.measures.measure import Column, Joint, Limits, Statistic, Value, Weigher
from plpcf.measures.tally import grouped, numbers, tally


class WeighedJoint(Joint):
    def __init__(self, measure: Weigher, sums: list[Column], weights: Column) -> None:
        self._measure = measure
        self._sums = sums
        self._weights = weights

    def mean(self, statistic: Statistic) -> Value:
        terms, limits = self._weighted(statistic)
        (part,), (whole,) = (numbers(column.sum(keepdims=True)) for column in (terms, self._weights))
        return self._measure.ratio(part, self._measure.common_denominator(whole), limits)

    def means_by(self, label: Statistic, statistic: Statistic) -> dict[int, Value]:
        return self._ratios(label, statistic, is_share=False)

    def sum_of_means(self, label: Statistic, statistic: Statistic) -> Value:
        return sum(self._ratios(label, statistic, is_share=True).values())

    def _ratios(self, label: Statistic, statistic: Statistic, is_share: bool) -> dict[int, Value]:
        measure = self._measure
        terms, limits = self._weighted(statistic)
        labels, (parts, wholes) = grouped(label(self._sums), terms, self._weights)
        return {
            found: measure.ratio(part, whole, limits, is_share)
            for found, part, whole in zip(labels.tolist(), numbers(parts), numbers(wholes), strict=True)
            if measure.is_possible(whole)
        }

    def _weighted(self, statistic: Statistic) -> tuple[Column, Limits]:
        """Each outcome's weight times its statistic, and the statistic's range."""
        column = statistic(self._sums)
        listed = column.tolist()
        limits = Limits(min(0, min(listed)), max(0, max(listed)))
        if self._weights.dtype == object and Fraction in set(map(type, listed)):
            column = np.array([self._measure.number(Fraction(each)) for each in listed], object)
        return self._weights * column.astype(self._weights.dtype), limits


class Joints:
    """Makes the joint distributions of one measure, which may share their contexts."""

    def __init__(self, measure: Weigher) -> None:
        self._measure = measure
        self._contexts: dict[tuple[int, ...], Contexts] = {}

    def of(self, sums: Sequence[Mapping[Gate, int]]) -> Joint:
        measure = self._measure
        choices = few_choices(measure.circuit, list(set().union(*sums)))
        if choices is None:
            return WeighedJoint(measure, *_tallied(measure, sums))
        if choices not in self._contexts:
            self._contexts[choices] = Contexts(measure, choices)
        contexts = self._contexts[choices]
        return WeighedJoint(measure, [contexts.sums(amounts) for amounts in sums], contexts.weights)


def possible_totals(amounts: Mapping[Gate, int], most: int) -> list[int] | None:
    """All that a sum could come to, if its gates were independent. None if those are more than `most`."""
    totals = {amounts.get(ALWAYS, 0)}
    for gate, amount in amounts.items():
        if abs(gate) != ALWAYS:
            totals |= {total + amount for total in totals}
        if len(totals) > most:
            return None
    return sorted(totals)


def _tallied(measure: Weigher, sums: Sequence[Mapping[Gate, int]]) -> tuple[list[Column], Column]:
    """The sums are the digits of one total, so that one tally gives their joint distribution."""
    lowest = [sum(min(amount, 0) for amount in amounts.values()) for amounts in sums]
    bases = [1 + sum(map(abs, amounts.values())) for amounts in sums]
    digits: dict[Gate, int] = defaultdict(int)
    place = 1
    for amounts, least, base in zip(sums, lowest, bases, strict=True):
        for gate, amount in amounts.items():
            digits[gate] += amount * place
        digits[ALWAYS] -= least * place  # This keeps every digit from being negative.
        place *= base
    totals, weights = tally(measure, digits)
    if place >= LARGEST_NATIVE:
        totals = totals.astype(object)
    columns = []
    for least, base in zip(lowest, bases, strict=True):
        columns.append(totals % base + least)
        totals = totals // base
    return columns, weights
