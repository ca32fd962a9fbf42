"""Values that are yet to be sampled, and drawing until they are precise."""

from __future__ import annotations

import math
import operator
import time
from collections.abc import Callable, Collection, Hashable, Mapping
from contextlib import ExitStack
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias, TypeVar

from plpcf.base.errors import Error, LimitError, OutOfTime
from plpcf.base.figures import Estimate
from plpcf.base.progress import check_time, fair_time, listener, time_left, time_limit, update
from plpcf.engines.sampling.estimator import Estimator
from plpcf.engines.sampling.margins import Margin

Operand: TypeAlias = "Lazy | Decimal | Fraction | int"
Name = TypeVar("Name", bound=Hashable)

_SHARE_OF_TIME = 0.9  # Drawing stops early enough for the answer to be given.
_MOST_GROWTH = 3  # Between two looks at the intervals.
_SECONDS_BETWEEN_UPDATES = 0.2
# Work is counted in words, of which about this many are computed in a second.
_WORK_PER_SECOND = 2 * 10**8
_SEARCH_SECONDS = 10  # For a value that has no interval yet.
_MOST_SECONDS = 3600  # Unless there is a time limit.


class Lazy:
    """A value whose margin can be found once its estimators have samples."""

    def __init__(self, margin: Callable[[], Margin], estimators: Collection[Estimator] = ()) -> None:
        self.margin = margin
        self.estimators = estimators

    @classmethod
    def of(cls, value: Operand) -> Lazy:
        return value if isinstance(value, Lazy) else cls(lambda: Margin.exactly(float(value)))

    @classmethod
    def combined(cls, function: Callable[..., Margin], *values: Operand) -> Lazy:
        operands = [cls.of(value) for value in values]
        estimators = dict.fromkeys(estimator for operand in operands for estimator in operand.estimators)
        return cls(lambda: function(*[operand.margin() for operand in operands]), estimators)

    def __add__(self, other: Operand) -> Lazy:
        return self.combined(operator.add, self, other)

    def __sub__(self, other: Operand) -> Lazy:
        return self.combined(operator.sub, self, other)

    def __mul__(self, other: Operand) -> Lazy:
        return self.combined(operator.mul, self, other)

    def __truediv__(self, other: Operand) -> Lazy:
        if not isinstance(other, Lazy) and not other:
            raise ZeroDivisionError
        return self.combined(operator.truediv, self, other)

    def __rsub__(self, other: Operand) -> Lazy:
        return self.combined(operator.sub, other, self)

    def __rtruediv__(self, other: Operand) -> Lazy:
        return self.combined(operator.truediv, other, self)

    def __neg__(self) -> Lazy:
        return self * -1

    __radd__, __rmul__ = __add__, __mul__


def figure_of(margin: Margin) -> Estimate | float:
    """A plain number only if the value is certain without any sample."""
    return margin.value if margin.lowest == margin.highest else Estimate(margin.value, *margin.ends)


def refine(values: Mapping[Name, Lazy], estimators: Collection[Estimator], precision: float) -> None:
    """Draw until all the estimators are sound and the values precise, or until the time is nearly up.

    Where it stops depends on the samples alone, and they come in a fixed order, so workers do not change the result.
    """
    display, spare = _Display(values, estimators), time_left() - _SHARE_OF_TIME * fair_time()
    with ExitStack() as stack:
        for estimator in estimators:
            stack.callback(estimator.pause)
        try:
            while True:
                while unsound := [estimator for estimator in estimators if not estimator.totals.is_sound]:
                    check_time()
                    unsound[0].draw()
                    display.show()
                targets = _targets(values, precision)
                if not targets:
                    break
                with time_limit(time_left() - spare if math.isfinite(spare) else None):
                    _reach(targets, display)
        except OutOfTime as late:
            if not all(estimator.totals.is_sound for estimator in estimators):
                message = "the time limit came before there were enough samples for an interval"
                raise OutOfTime(message, None, late.hint) from None
    for name, value in values.items():
        if not value.margin().is_known:
            raise _no_interval(name, value)


def _reach(targets: Mapping[Estimator, int], display: _Display) -> None:
    """The estimators keep pace with one another. It ends early if one has to start again."""
    while behind := [estimator for estimator, tasks in targets.items() if estimator.totals.tasks < tasks]:
        check_time()
        estimator = min(behind, key=lambda estimator: estimator.totals.tasks / targets[estimator])
        estimator.draw()
        display.show()
        if not estimator.totals.is_sound:
            return


def _targets(values: Mapping[Name, Lazy], precision: float) -> dict[Estimator, int]:
    """The number of tasks that each estimator should reach before the next look, if it needs more."""
    targets: dict[Estimator, int] = {}
    for name, value in values.items():
        shortfall = value.margin().shortfall(precision)
        if shortfall > 1:
            _require_hope(name, value, shortfall)
            for estimator in value.estimators:
                tasks = math.ceil(estimator.totals.tasks * min(shortfall, _MOST_GROWTH))
                targets[estimator] = max(targets.get(estimator, 0), tasks)
    return targets


def _require_hope(name: Hashable, value: Lazy, shortfall: float) -> None:
    seconds = sum(estimator.work for estimator in value.estimators) / _WORK_PER_SECOND
    if seconds < _SEARCH_SECONDS and (shortfall == math.inf or seconds < 1):
        return
    if shortfall == math.inf:
        raise _no_interval(name, value)
    if seconds * shortfall > _MOST_SECONDS and time_left() == math.inf:
        needed = shortfall * max(estimator.totals.samples for estimator in value.estimators)
        message = f"{name} would need about {needed:.1g} samples for this precision; so far it is {_text(value)}"
        raise LimitError(message, None, "raise --precision, or say how long to draw with -t (timeout= in Python)")


def _no_interval(name: Hashable, value: Lazy) -> Error:
    samples = max(estimator.totals.samples for estimator in value.estimators)
    hint = "it divides by, or takes a function of, a figure that may be 0 or out of range; ask for that figure alone"
    return Error(f"{samples:,} samples cannot support an interval for {name}", None, hint)


def _text(value: Lazy) -> str:
    margin = value.margin()
    return str(figure_of(margin)) if margin.is_known else "unknown"


class _Display:
    """The running estimate of the first value, for a terminal."""

    def __init__(self, values: Mapping[Name, Lazy], estimators: Collection[Estimator]) -> None:
        self._estimators = estimators
        self._first = next(iter(values.items()), None) if listener.get() else None
        self._due = 0.0

    def show(self) -> None:
        if self._first and time.monotonic() >= self._due:
            self._due = time.monotonic() + _SECONDS_BETWEEN_UPDATES
            name, value = self._first
            samples = f"{sum(estimator.totals.samples for estimator in self._estimators):,} samples"
            is_ready = all(estimator.totals.is_sound for estimator in value.estimators)
            update(f"{name}: {_text(value)}, {samples}" if is_ready else samples)
