"""An aim as sums over gates, turned so that more is better, with what is known of its shape."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from plpcf.analyses.search.aim import gates_of
from plpcf.analyses.search.panel import Panel
from plpcf.analyses.search.trends import trends
from plpcf.base.errors import Error
from plpcf.circuit.gates import ALWAYS, Gate
from plpcf.questions import quantities
from plpcf.questions.measure import Value

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Amounts: TypeAlias = dict[Gate, Fraction]

_ROUNDING = 1e-12  # Values that agree to this share of their size are equal.


class Merit:
    """A linear aim is two sums, of which the first is submodular. Any other has two for each of its statistics."""

    def __init__(self, panel: Panel, sign: int) -> None:
        self._panel, self.sign = panel, sign
        linear = None if panel.moves_evidence else _linear(panel)
        self.is_linear = linear is not None
        count = len(panel.switches)
        # The levers that may raise the part that is not submodular, and those that may lower it.
        self.may_help, self.may_harm = np.ones(count, bool), np.ones(count, bool)
        self.ceiling, self._scale = math.inf, 0.0
        self.sums: list[Amounts] = []
        if linear is not None:
            self._split({gate: sign * amount for gate, amount in linear.items() if amount})
            return
        for amounts, given in panel.statistics.values():
            joint = _Linear.total((panel.circuit.all([gate, given]), amount) for gate, amount in amounts.items())
            self.sums += [joint.amounts, {given: Fraction(1)}]

    def of(self, means: Floats) -> Floats:
        """The merit for each row of the sums' means. It is minus infinity where the aim has no value."""
        with np.errstate(all="ignore"):
            merits = self.sign * self.value(list(means.T), np.float64, _on_arrays)
        return np.where(np.isfinite(merits), merits, -math.inf)

    def value(self, means: Sequence[Value], number: Callable[[Fraction], Value], apply: quantities.Apply) -> Value:
        """The aim itself, from the mean of each sum, in any kind of numbers."""
        if self.is_linear:
            return (means[0] + means[1]) * self.sign
        ratios = [part / whole for part, whole in zip(means[::2], means[1::2], strict=True)]
        expression, span = self._panel.aim.expression
        known = dict(zip(self._panel.statistics, ratios, strict=True))
        return quantities.evaluate(expression, known, number, span, apply)

    def slack(self, merit: float) -> float:
        """How far rounding may have moved a merit."""
        return _ROUNDING * max(abs(merit), self._scale) if math.isfinite(merit) else 0

    def _split(self, amounts: Amounts) -> None:
        panel = self._panel
        known = trends(panel.circuit, gates_of(list(panel.statistics.values())), panel.switches)
        submodular, others = self.sums = [{}, {}]
        helps = harms = 0
        for gate, amount in amounts.items():
            trend = known[gate] if amount > 0 else known[-gate]
            if trend.is_submodular:
                submodular[gate] = amount
            else:
                others[gate] = amount
                helps, harms = helps | trend.rises, harms | trend.falls
        positions = range(len(panel.switches))
        self.may_help, self.may_harm = (np.array([bits >> at & 1 for at in positions], bool) for bits in (helps, harms))
        self.ceiling = float(sum(amount for gate, amount in amounts.items() if amount > 0 or gate == ALWAYS))
        if min(amounts.values(), default=0) < 0 < max(amounts.values(), default=0):  # Then terms can cancel.
            self._scale = float(sum(map(abs, amounts.values()))) / 100


class _NotLinear(Exception):
    pass


class _Linear:
    """A sum over gates, as a value to evaluate an aim with. A constant is the amount of ALWAYS."""

    def __init__(self, amounts: Amounts) -> None:
        self.amounts = amounts

    @classmethod
    def total(cls, terms: Iterable[tuple[Gate, Fraction | int]]) -> _Linear:
        amounts: Amounts = defaultdict(Fraction)
        for gate, amount in terms:
            amounts[gate] += amount
        return cls(dict(amounts))

    def __add__(self, other: _Linear) -> _Linear:
        return _Linear.total([*self.amounts.items(), *other.amounts.items()])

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


def _linear(panel: Panel) -> Amounts | None:
    def refuse(*_: object) -> None:
        raise _NotLinear

    if any(given != ALWAYS for _, given in panel.statistics.values()):
        return None
    known = {name: _Linear.total(amounts.items()) for name, (amounts, _) in panel.statistics.items()}
    expression, span = panel.aim.expression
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
