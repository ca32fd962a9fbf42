"""The two ends of a figure's range, as least values to search for."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from plpcf.base.errors import Error
from plpcf.bounds.unknowns.cancelling import without_cancelled
from plpcf.bounds.unknowns.formulas import Formula, Operation, Value, nodes, ratio
from plpcf.bounds.unknowns.ranges import Range, range_of
from plpcf.bounds.unknowns.space import Model, Space


class Objective(NamedTuple):
    name: str
    value: Value
    simple: Value  # Has the same least value, over the fitting models in which `evidence` is positive.
    evidence: Value
    floor: Callable[[], Any]  # Computes a bound that holds for sure.
    seeds: Sequence[Model] = ()  # Models that may well reach that floor.


def simplified(space: Space, value: Value) -> Any:
    try:
        simple = space.simplify(value)
        for node in _shares(simple):
            node.name = "/" if range_of(space, node.args[1])[0] > 0 else "share"
        return simple if _shares(simple) else without_cancelled(simple)
    except ZeroDivisionError:
        raise Error("a quantity divides by 0 in every fitting model") from None


def ends_of(space: Space, value: Value, simple: Value, evidence: Value, name: str) -> tuple[Objective, Objective]:
    outer = functools.cache(lambda: _outer(space, value))
    return (
        Objective(f"lower end of {name}", value, _inside(simple, 1), evidence, lambda: outer()[0]),
        Objective(f"upper end of {name}", -value, -_inside(simple, -1), evidence, lambda: -outer()[1]),
    )


def largest(values: Sequence[Any]) -> Value:
    """The largest of some conditional probabilities, in each model of those that have a condition that is possible."""
    wholes = dict.fromkeys(value.args[1] if isinstance(value, Operation) else 1 for value in values)
    parts = values
    if len(wholes) > 1:
        parts = [ratio(at.args[0], at.args[1], at.limits, True) if isinstance(at, Operation) else at for at in values]
    found = functools.reduce(lambda one, other: (one + other + abs(one - other)) / Fraction(2), parts)
    if len(values) > 1 and isinstance(found, Formula):
        # Dividing the conditions' sum by itself leaves the figure undefined where none is possible.
        found = Operation("*", found, ratio(total := sum(wholes), total, (1, 1)))
        found.candidates = values
    return found


def _outer(space: Space, value: Value) -> Range:
    """For P(A | B), the weights of A and of its complement are bounded apart, which rare evidence cannot blur."""
    if not (isinstance(value, Operation) and value.complement):
        return range_of(space, value)
    (low, high), (other_low, other_high) = (range_of(space, part) for part in (value.args[0], value.complement()))
    return low / (low + other_high) if other_high else 1, high / (high + other_low) if high else 0


def _inside(value: Value, sign: int) -> Any:
    """A share drops to 0 where its whole does. If that only raises `sign * value`, it may as well be a plain ratio."""
    if not isinstance(value, Operation) or not _shares(value):
        return value
    first, last = value.args[0], value.args[-1]
    if value.name == "share" and sign < 0 <= value.limits[0]:
        return ratio(first, last, value.limits)
    if value.name == "+":
        return _inside(first, sign) + _inside(last, sign)
    if value.name == "*" and not isinstance(last, Formula):
        return _inside(first, sign if last > 0 else -sign) * last
    return value


def _shares(value: Value) -> list[Operation]:
    return [node for node in nodes(value) if isinstance(node, Operation) and node.name == "share"]
