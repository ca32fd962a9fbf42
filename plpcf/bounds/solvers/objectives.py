"""The two ends of a figure's range, as least values to search for."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from plpcf.base.errors import Error
from plpcf.bounds.unknowns.algebra import nodes
from plpcf.bounds.unknowns.cancelling import without_cancelled
from plpcf.bounds.unknowns.factoring import factored
from plpcf.bounds.unknowns.formulas import Combinator, Extended, Extent, Formula, Operation, Value, ratio
from plpcf.bounds.unknowns.ranges import range_of
from plpcf.bounds.unknowns.space import Candidate, ModelSpace


class Undefined(Error):
    """A figure has a value in no fitting model."""


class Objective(NamedTuple):
    name: str
    value: Value
    simple: Value  # Has the same least value, over the fitting models in which `evidence` is positive.
    evidence: Value
    floor: Callable[[], Extended]  # Computes a bound that holds for sure.
    seeds: Callable[[], Iterable[Candidate]] | None = None  # Models that may well reach that floor.


def simplified(space: ModelSpace, value: Value) -> Value:
    try:
        simple = space.simplify(factored(value))
        for share in _shares(simple):
            if range_of(space, share.args[1]).low > 0:
                share.operator = Combinator.RATIO  # Only the simplified copy changes.
        return simple if _shares(simple) else without_cancelled(simple)
    except ZeroDivisionError:
        raise Undefined("a quantity divides by 0 in every fitting model") from None


def ends_of(space: ModelSpace, value: Value, simple: Value, evidence: Value, name: str) -> tuple[Objective, Objective]:
    outer = functools.cache(lambda: _outer(space, value, simple))
    return (
        Objective(f"lower end of {name}", value, _inside(simple, 1), evidence, lambda: outer().low),
        Objective(f"upper end of {name}", -value, -_inside(simple, -1), evidence, lambda: -outer().high),
    )


def largest(values: Sequence[Value]) -> Value:
    """The largest of some conditional probabilities, in each model of those that have a condition that is possible."""

    def as_share(value: Value) -> Value:
        return ratio(value.args[0], value.args[1], value.limits, True) if isinstance(value, Operation) else value

    def larger(one: Value, other: Value) -> Value:
        return (one + other + (one - other).__abs__()) * Fraction(1, 2)

    wholes = dict.fromkeys(value.args[1] if isinstance(value, Operation) else 1 for value in values)
    found = functools.reduce(larger, map(as_share, values) if len(wholes) > 1 else values)
    if len(values) == 1 or not isinstance(found, Formula):
        return found
    # Dividing the conditions' sum by itself leaves the figure undefined where none is possible.
    total = sum(wholes, Fraction(0))
    defined = Operation(Combinator.PRODUCT, found, ratio(total, total, Extent(1, 1)))
    defined.candidates = values
    return defined


def _outer(space: ModelSpace, value: Value, simple: Value) -> Extent:
    """For P(A | B), the weights of A and of its complement are bounded apart, which rare evidence cannot blur."""
    found = range_of(space, simple)
    if not (isinstance(simple, Operation) and isinstance(value, Operation) and value.complement):
        return found
    part, rest = (range_of(space, space.simplify(each)) for each in (value.args[0], value.complement()))
    low = part.low / (part.low + rest.high) if rest.high else 1
    high = part.high / (part.high + rest.low) if part.high else 0
    return found.within(Extent(low, high))


def _inside(value: Value, sign: int) -> Value:
    """A share drops to 0 where its whole does. If that only raises `sign * value`, it may as well be a plain ratio."""
    if not isinstance(value, Operation) or not _shares(value):
        return value
    first, last = value.args[0], value.args[-1]
    if value.operator is Combinator.SHARE and sign < 0 <= value.limits.low:
        return ratio(first, last, value.limits)
    if value.operator is Combinator.SUM:
        return _inside(first, sign) + _inside(last, sign)
    if value.operator is Combinator.PRODUCT and not isinstance(last, Formula):
        return _inside(first, sign if last > 0 else -sign) * last
    return value


def _shares(value: Value) -> list[Operation]:
    return [node for node in nodes(value) if isinstance(node, Operation) and node.operator is Combinator.SHARE]
