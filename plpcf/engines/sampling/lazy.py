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
from plpcf.engines.sampling.margins import Margin
from plpcf.engines.sampling.poll import Poll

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
    """A value whose margin can be found once its polls have samples."""

    def __init__(self, margin: Callable[[], Margin], polls: Collection[Poll] = ()) -> None:
        self.margin = margin
        self.polls = polls

    @classmethod
    def of(cls, value: Operand) -> Lazy:
        return value if isinstance(value, Lazy) else cls(lambda: Margin.exactly(float(value)))

    @classmethod
    def combined(cls, function: Callable[..., Margin], *values: Operand) -> Lazy:
        operands = [cls.of(value) for value in values]
        polls = dict.fromkeys(poll for operand in operands for poll in operand.polls)
        return cls(lambda: function(*[operand.margin() for operand in operands]), polls)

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


def refine(values: Mapping[Name, Lazy], polls: Collection[Poll], precision: float) -> None:
    """Draw until all the polls are sound and the values precise, or until the time is nearly up.

    Where it stops depends on the samples alone, and they come in a fixed order, so workers do not change the result.
    """
    display, spare = _Display(values, polls), time_left() - _SHARE_OF_TIME * fair_time()
    with ExitStack() as stack:
        for poll in polls:
            stack.callback(poll.pause)
        try:
            while True:
                while unsound := [poll for poll in polls if not poll.returns.is_sound]:
                    check_time()
                    unsound[0].draw()
                    display.show()
                targets = _targets(values, precision)
                if not targets:
                    break
                with time_limit(time_left() - spare if math.isfinite(spare) else None):
                    _reach(targets, display)
        except OutOfTime as late:
            if not all(poll.returns.is_sound for poll in polls):
                message = "the time limit came before there were enough samples for an interval"
                raise OutOfTime(message, None, late.hint) from None
    for name, value in values.items():
        if not value.margin().is_known:
            raise _no_interval(name, value)


def _reach(targets: Mapping[Poll, int], display: _Display) -> None:
    """The polls keep pace with one another. It ends early if one has to start again."""
    while behind := [poll for poll, tasks in targets.items() if poll.returns.tasks < tasks]:
        check_time()
        poll = min(behind, key=lambda poll: poll.returns.tasks / targets[poll])
        poll.draw()
        display.show()
        if not poll.returns.is_sound:
            return


def _targets(values: Mapping[Name, Lazy], precision: float) -> dict[Poll, int]:
    """The number of tasks that each poll should reach before the next look, if it needs more."""
    targets: dict[Poll, int] = {}
    for name, value in values.items():
        shortfall = value.margin().shortfall(precision)
        if shortfall > 1:
            _require_hope(name, value, shortfall)
            for poll in value.polls:
                tasks = math.ceil(poll.returns.tasks * min(shortfall, _MOST_GROWTH))
                targets[poll] = max(targets.get(poll, 0), tasks)
    return targets


def _require_hope(name: Hashable, value: Lazy, shortfall: float) -> None:
    seconds = sum(poll.work for poll in value.polls) / _WORK_PER_SECOND
    if seconds < _SEARCH_SECONDS and (shortfall == math.inf or seconds < 1):
        return
    if shortfall == math.inf:
        raise _no_interval(name, value)
    if seconds * shortfall > _MOST_SECONDS and time_left() == math.inf:
        needed = shortfall * max(poll.returns.samples for poll in value.polls)
        message = f"{name} would need about {needed:.1g} samples for this precision; so far it is {_text(value)}"
        raise LimitError(message, None, "raise --precision, or say how long to draw with -t (timeout= in Python)")


def _no_interval(name: Hashable, value: Lazy) -> Error:
    samples = max(poll.returns.samples for poll in value.polls)
    hint = "it divides by, or takes a function of, a figure that may be 0 or out of range; ask for that figure alone"
    return Error(f"{samples:,} samples cannot support an interval for {name}", None, hint)


def _text(value: Lazy) -> str:
    margin = value.margin()
    return str(figure_of(margin)) if margin.is_known else "unknown"


class _Display:
    """The running estimate of the first value, for a terminal."""

    def __init__(self, values: Mapping[Name, Lazy], polls: Collection[Poll]) -> None:
        self._polls = polls
        self._first = next(iter(values.items()), None) if listener.get() else None
        self._due = 0.0

    def show(self) -> None:
        if self._first and time.monotonic() >= self._due:
            self._due = time.monotonic() + _SECONDS_BETWEEN_UPDATES
            name, value = self._first
            samples = f"{sum(poll.returns.samples for poll in self._polls):,} samples"
            is_ready = all(poll.returns.is_sound for poll in value.polls)
            update(f"{name}: {_text(value)}, {samples}" if is_ready else samples)
