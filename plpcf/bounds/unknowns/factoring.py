"""Taking common draws out of sums: P(e) * f + P(e) * g becomes P(e) * (f + g).

An expectation is a sum with a diagram for each outcome. Bounded apart, each would take the unknowns that suit it best.
As one diagram they must agree, and what cancels between them is gone.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.algebra import fold, nodes, operate
from plpcf.bounds.unknowns.forms import CERTAIN, Block, Event, Form, Rational
from plpcf.bounds.unknowns.formulas import BlockDraw, Operation, Value

_Sum: TypeAlias = frozenset[tuple[Value, Fraction]]  # Of multiples of draws and of 1. The latest has the factor 1.

_ONE: _Sum = frozenset([(1, Fraction(1))])


class _Branch(NamedTuple):
    event: Event
    scale: Fraction
    rest: _Sum


def factored(value: Value) -> Value:
    """The same value, and never a larger formula."""

    @functools.cache
    def done(part: Value) -> Value:
        return _factored(part) if isinstance(part, BlockDraw) else part

    def of_operation(node: Operation, args: list[Value]) -> Value:
        return operate(node, list(map(done, args)))

    return done(fold(value, lambda number: number, lambda node, _: node, of_operation))


def _factored(root: BlockDraw) -> Value:
    if sum(map(len, root.terms.values())) == len(set().union(*root.terms.values()) - {CERTAIN}):
        return root  # No event is in it twice.
    limit = len(nodes(root))
    whole: _Sum = frozenset([(root, Fraction(1))])
    branches: dict[_Sum, list[_Branch]] = {}
    pending = [whole]
    while pending:
        check_time()
        if (total := pending.pop()) not in branches and total != _ONE:
            branches[total] = _branches(total)
            pending += [each.rest for each in branches[total]]
        if len(branches) > limit:
            return root
    built: dict[_Sum, Value] = {_ONE: 1}
    for total in sorted(branches, key=lambda total: _serial(_latest(dict(total)))):
        terms: dict[Value, Form] = defaultdict(dict)
        for event, scale, rest in branches[total]:
            if built[rest]:
                terms[built[rest]][event] = scale
        built[total] = BlockDraw(_block(total), dict(terms)) if terms else 0
    if isinstance(found := built[whole], BlockDraw):
        found.limits = root.limits
    return found


def _branches(total: _Sum) -> list[_Branch]:
    """What follows each event of the latest draw's block. Draws of other blocks follow the certain event."""
    block = _block(total)
    following: dict[Event, dict[Value, Rational]] = defaultdict(lambda: defaultdict(int))
    for part, factor in total:
        if not (isinstance(part, BlockDraw) and part.block == block):
            following[CERTAIN][part] += factor
            continue
        for rest, form in part.terms.items():
            for event, weight in form.items():
                following[event][rest] += factor * weight
    found = []
    for event, parts in following.items():
        if parts := {part: factor for part, factor in parts.items() if factor}:
            scale = Fraction(parts[_latest(parts)])
            found.append(_Branch(event, scale, frozenset((part, factor / scale) for part, factor in parts.items())))
    return found


def _block(total: _Sum) -> Block:
    latest = _latest(dict(total))
    assert isinstance(latest, BlockDraw)
    return latest.block


def _latest(parts: Mapping[Value, Rational]) -> Value:
    return max(parts, key=_serial)


def _serial(part: Value) -> int:
    return part.serial if isinstance(part, BlockDraw) else -1
