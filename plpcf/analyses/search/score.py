"""An objective as sums over gates, turned so that more is better, with what is known of its shape."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from plpcf.analyses.search.monotonicity import trends
from plpcf.analyses.search.task import Task
from plpcf.analyses.switches.twin import Amounts, summed
from plpcf.base.arrays import Floats
from plpcf.base.errors import Error
from plpcf.circuit.gates import ALWAYS
from plpcf.measures.measure import Value
from plpcf.questions import quantities

_ROUNDING = 1e-12  # Values that agree to this share of their size are equal.


class Score:
    """A linear objective is two sums, of which the first is submodular. Any other has two for each statistic."""

    def __init__(self, task: Task, sign: int, wants_bounds: bool) -> None:
        """Without bounds, nothing is known to be submodular, and every lever may both help and harm."""
        self._task, self.sign = task, sign
        linear = None if task.twin.moves_evidence else _linear(task)
        self.is_linear = linear is not None
        # The levers that may raise the part that is not submodular, and those that may lower it.
        self.may_help = self.may_harm = np.ones(len(task.levers), bool)
        self.ceiling = math.inf
        self._scale = 0.0
        self.sums: list[Amounts] = []
        if linear is None:
            for amounts, given in task.statistics.values():
                joint = summed((task.twin.circuit.both(gate, given), amount) for gate, amount in amounts.items())
                self.sums += [joint, {given: Fraction(1)}]
            return
        signed = {gate: sign * amount for gate, amount in linear.items() if amount}
        self.sums = self._split(signed) if wants_bounds else [{}, signed]
        self.ceiling = float(sum(amount for gate, amount in signed.items() if amount > 0 or gate == ALWAYS))
        if min(signed.values(), default=0) < 0 < max(signed.values(), default=0):  # Then terms can cancel.
            self._scale = float(sum(map(abs, signed.values()))) / 100

    def of(self, means: Floats) -> Floats:
        """The score for each row of the sums' means. It is minus infinity where the objective has no value."""
        with np.errstate(all="ignore"):
            scores = self.sign * self.value(list(means.T), np.float64, _on_arrays)
        return np.where(np.isfinite(scores), scores, -math.inf)

    def value(self, means: Sequence[Value], number: Callable[[Fraction], Value], apply: quantities.Apply) -> Value:
        """The objective itself, from the mean of each sum, in any kind of numbers."""
        if self.is_linear:
            return (means[0] + means[1]) * self.sign
        ratios = [part / whole for part, whole in zip(means[::2], means[1::2], strict=True)]
        expression, span = self._task.objective.expression
        known = dict(zip(self._task.statistics, ratios, strict=True))
        return quantities.evaluate(expression, known, number, span, apply)

    def slack(self, score: float) -> float:
        """How far rounding may have moved a score."""
        return _ROUNDING * max(abs(score), self._scale) if math.isfinite(score) else 0

    def _split(self, amounts: Amounts) -> list[Amounts]:
        """The submodular part and the rest. This also notes which levers may help the rest, and which may harm it."""
        twin = self._task.twin
        known = trends(twin.circuit, list(amounts), twin.switches)
        submodular, rest = {}, {}
        helps = harms = 0
        for gate, amount in amounts.items():
            trend = known[gate if amount > 0 else -gate]
            if trend.is_submodular:
                submodular[gate] = amount
            else:
                rest[gate] = amount
                helps |= trend.rises
                harms |= trend.falls
        positions = range(len(twin.switches))
        self.may_help = np.array([helps >> at & 1 for at in positions], bool)
        self.may_harm = np.array([harms >> at & 1 for at in positions], bool)
        return [submodular, rest]


def gain_for_cost(gains: Floats, costs: Floats) -> Floats:
    """A free lever that gains anything comes before all others."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(gains == 0, 0, gains / costs)


class _NotLinear(Exception):
    pass


class _Linear:
    """A sum over gates, as a value to evaluate an objective with. A constant is the amount of ALWAYS."""

    def __init__(self, amounts: Amounts) -> None:
        self.amounts = amounts

    def __add__(self, other: _Linear) -> _Linear:
        return _Linear(summed([*self.amounts.items(), *other.amounts.items()]))

    def __neg__(self) -> _Linear:
        return self._times(Fraction(-1))

    def __sub__(self, other: _Linear) -> _Linear:
        return self + -other

    def __mul__(self, other: _Linear) -> _Linear:
        return other._times(self._constant()) if self.amounts.keys() <= {ALWAYS} else self._times(other._constant())

    def __truediv__(self, other: _Linear) -> _Linear:
        return self._times(1 / other._constant())

    def _times(self, factor: Fraction) -> _Linear:
        return _Linear({gate: amount * factor for gate, amount in self.amounts.items()})

    def _constant(self) -> Fraction:
        if self.amounts.keys() - {ALWAYS}:
            raise _NotLinear
        return self.amounts.get(ALWAYS, Fraction(0))


def _linear(task: Task) -> Amounts | None:
    def refuse(*_: object) -> None:
        raise _NotLinear

    if any(given != ALWAYS for _, given in task.statistics.values()):
        return None
    known = {name: _Linear(summed(amounts.items())) for name, (amounts, _) in task.statistics.items()}
    expression, span = task.objective.expression
    try:
        return quantities.evaluate(expression, known, lambda number: _Linear({ALWAYS: number}), span, refuse).amounts
    except _NotLinear:
        return None


def _on_arrays(function: Callable[..., Fraction], _: str, values: Sequence[Floats]) -> Floats:
    def on_floats(*numbers: float) -> float:
        try:
            return float(function(*map(Fraction, numbers)))
        except (Error, ArithmeticError, ValueError):
            return math.nan

    return np.vectorize(on_floats, [float])(*values)
