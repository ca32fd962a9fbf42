"""One option against its baseline: the statistics of their utilities in the same contexts."""

from __future__ import annotations

import decimal
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from plpcf.analyses.harm.decision import Amounts
from plpcf.base.errors import Error
from plpcf.circuit.gates import NEVER, Gate
from plpcf.measures.contexts import few_choices
from plpcf.measures.joint import possible_totals
from plpcf.measures.measure import Column, Expectation, Joint, Measure, Statistic, Value
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Term, make_list

WholeSum: TypeAlias = Mapping[Gate, int]

_FEW_GATES = 30  # The joint distribution of sums over so few costs little more than that of one.
_FEW_BOUNDED_GATES = 6  # Their regret has few levels, each of which is a gate to weigh.
_MOST_CONDITIONS, _MOST_LEVELS = 64, 1000  # For a summed figure from samples.
_MAX_DECIMAL_BITS = 120
_WHOLE = decimal.Context(prec=5000)  # Room for every digit of a utility.


class HarmAndBenefit(NamedTuple):
    harm: Value
    benefit: Value


class Comparison:
    """It works with three sums of whole numbers.

    They are the utility U and the regret D - U, in a common unit, and the outcome, with a bit for each of its atoms.
    """

    def __init__(self, measure: Measure, own: Amounts, baseline: Amounts, atoms: Mapping[Term, Gate] | None) -> None:
        self._measure, self._atoms = measure, atoms
        self._scale = math.lcm(*{amount.denominator for amounts in (own, baseline) for amount in amounts.values()})
        self._unit = measure.number(Fraction(1, self._scale))
        self._utility, self._regret = self._scaled(own), self._scaled(baseline)
        for gate, amount in self._utility.items():
            self._regret[gate] = self._regret.get(gate, 0) - amount
        self._outcome: dict[Gate, int] = {}
        for position, gate in enumerate((atoms or {}).values()):
            self._outcome[gate] = self._outcome.get(gate, 0) | 1 << position

    def utility(self) -> Value:
        return self._mean(self._joint, _utility)

    def magnitude(self) -> Value:
        """The expected size of the utility, by which rounding errors are judged."""
        return self._mean(self._joint, lambda sums: abs(_utility(sums)))

    def expected(self) -> HarmAndBenefit:
        return HarmAndBenefit(self._mean(self._joint, _loss), self._mean(self._joint, _gain))

    def summed(self) -> HarmAndBenefit:
        label = _utility if self._atoms is None else _outcome
        return HarmAndBenefit(*(self._joint.sum_of_means(label, each) * self._unit for each in (_loss, _gain)))

    def summed_by_conditions(self) -> HarmAndBenefit:
        """For samples, which would miss the rare outcomes that count in full. Each outcome is asked as a condition."""
        circuit, labelled = self._measure.circuit, self._utility if self._atoms is None else self._outcome
        at_least = circuit.at_least_each(labelled.items(), _totals(labelled, _MOST_CONDITIONS))
        conditions = [circuit.both(one, -above) for one, above in zip(at_least, [*at_least[1:], NEVER], strict=True)]
        loss, gain = self._loss_and_gain()
        means = self._measure.expectations([Expectation(part, given) for given in conditions for part in (loss, gain)])
        zero = self._measure.number(Fraction(0))
        return HarmAndBenefit(*(sum((each for each in means[at::2] if each is not None), zero) for at in (0, 1)))

    def harm_by_utility(self) -> dict[str, Value]:
        return self._harm_by(_utility, lambda label: _decimal_text(label, self._scale))

    def harm_by_outcome(self) -> dict[str, Value]:
        if (atoms := self._atoms) is None:
            return {}

        def listed(bits: int) -> str:
            return key(make_list(atom for position, atom in enumerate(atoms) if bits >> position & 1))

        return self._harm_by(_outcome, listed)

    @functools.cached_property
    def _joint(self) -> Joint:
        return self._measure.joint([self._utility, self._regret, self._outcome])

    def _mean(self, joint: Joint, statistic: Statistic) -> Value:
        return joint.mean(statistic) * self._unit

    def _harm_by(self, label: Statistic, name_of: Callable[[int], str]) -> dict[str, Value]:
        return {name_of(found): mean * self._unit for found, mean in self._joint.means_by(label, _loss).items()}

    def _scaled(self, amounts: Amounts) -> dict[Gate, int]:
        return {gate: amount.numerator * (self._scale // amount.denominator) for gate, amount in amounts.items()}

    def _loss_and_gain(self) -> tuple[Amounts, Amounts]:
        relief = {gate: -amount for gate, amount in self._regret.items()}
        return self._positive_part(self._regret), self._positive_part(relief)

    def _positive_part(self, amounts: WholeSum) -> Amounts:
        """max(0, sum) as a sum over gates: it rises by a step at each positive total that it reaches."""
        levels = [total for total in _totals(amounts, _MOST_LEVELS) if total > 0]
        reached = self._measure.circuit.at_least_each(amounts.items(), levels)
        steps: Amounts = {}
        for gate, level, below in zip(reached, levels, [0, *levels], strict=False):
            steps[gate] = steps.get(gate, 0) + Fraction(level - below, self._scale)
        return steps


class LongComparison(Comparison):
    """The joint distribution of long sums is dear, and the expected figures can do without it."""

    def utility(self) -> Value:
        return self._linear[0] * self._unit

    def magnitude(self) -> Value:
        return self._linear[1] * self._unit

    def expected(self) -> HarmAndBenefit:
        if not any(self._regret.values()):
            return HarmAndBenefit(self._measure.number(Fraction(0)), self._measure.number(Fraction(0)))
        joint = self._measure.joint([{}, {gate: amount for gate, amount in self._regret.items() if amount}])
        return HarmAndBenefit(self._mean(joint, _loss), self._mean(joint, _gain))

    @functools.cached_property
    def _linear(self) -> list[Value]:
        sizes = {gate: abs(amount) for gate, amount in self._utility.items()}
        return self._measure.expectations([Expectation(self._utility), Expectation(sizes)])


class BoundedComparison(Comparison):
    """Each figure is an expectation of its own, which known tables may settle where the joint one is out of reach."""

    def utility(self) -> Value:
        (mean,) = self._measure.expectations([Expectation(self._utility)])
        return mean * self._unit

    def expected(self) -> HarmAndBenefit:
        return HarmAndBenefit(*self._measure.expectations([Expectation(part) for part in self._loss_and_gain()]))


def compare(
    measure: Measure, own: Amounts, baseline: Amounts, atoms: Mapping[Term, Gate] | None, is_bounded: bool
) -> Comparison:
    gates = list(own.keys() | baseline.keys())
    if is_bounded and len(gates) <= _FEW_BOUNDED_GATES:
        return BoundedComparison(measure, own, baseline, atoms)
    is_long = len(gates) > _FEW_GATES and few_choices(measure.circuit, gates) is None
    return (LongComparison if is_long else Comparison)(measure, own, baseline, atoms)


def _totals(amounts: WholeSum, most: int) -> list[int]:
    if (totals := possible_totals(amounts, most)) is None:
        message = f"a summed figure cannot be estimated where a utility may have more than {most:,} values"
        raise Error(message, None, "use the expected measure")
    return totals


def _utility(sums: Sequence[Column]) -> Column:
    return sums[0]


def _loss(sums: Sequence[Column]) -> Column:
    return np.maximum(sums[1], 0)


def _gain(sums: Sequence[Column]) -> Column:
    return np.maximum(-sums[1], 0)


def _outcome(sums: Sequence[Column]) -> Column:
    return sums[2]


def _decimal_text(numerator: int, denominator: int) -> str:
    """`2.5`, or `1/3` where the decimal would not end."""
    common = math.gcd(numerator, denominator)
    numerator, denominator = numerator // common, denominator // common
    if (places := _decimal_places(denominator)) is None:
        return f"{numerator}/{denominator}"
    return f"{_WHOLE.scaleb(numerator * 10**places // denominator, -places):f}"


@functools.lru_cache(maxsize=1 << 12)
def _decimal_places(denominator: int) -> int | None:
    if denominator.bit_length() > _MAX_DECIMAL_BITS:
        return None
    return next((places for places in range(denominator.bit_length()) if 10**places % denominator == 0), None)
