"""Taking formulas apart, and putting numbers into them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple, TypeVar

from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.forms import CERTAIN, Block, Form, Rational, add, constant_form, scaled
from plpcf.bounds.unknowns.formulas import BlockDraw, Combinator, Formula, Operation, Value, ratio

Result = TypeVar("Result")

_NODES_BETWEEN_CHECKS = 200  # A small formula can be evaluated even when time is up.


class Quotient(NamedTuple):
    top: Value
    bottom: Value


def nodes(*values: Value) -> list[BlockDraw | Operation]:
    """The formulas within some values, parts first."""
    found: set[BlockDraw | Operation] = set()
    pending = list(values)
    while pending:
        value = pending.pop()
        if isinstance(value, BlockDraw | Operation) and value not in found:
            found.add(value)
            pending += value.parts()
    return sorted(found, key=lambda node: node.serial)


def blocks_of(*values: Value) -> list[Block]:
    """The blocks in some values, as a rule the latest in the causal order first."""
    return list(dict.fromkeys(node.block for node in nodes(*values) if isinstance(node, BlockDraw)))


def forms_of(*values: Value) -> dict[Block, list[Form]]:
    found: dict[Block, list[Form]] = defaultdict(list)
    for node in nodes(*values):
        if isinstance(node, BlockDraw):
            found[node.block] += node.terms.values()
    return found


def denominators(*values: Value) -> list[Formula]:
    found = (node.args[1] for node in nodes(*values) if isinstance(node, Operation) and node.divides)
    return list(dict.fromkeys(part for part in found if isinstance(part, Formula)))


def fold(
    value: Value,
    of_number: Callable[[Rational], Result],
    of_draw: Callable[[BlockDraw, list[Result]], Result],
    of_operation: Callable[[Operation, list[Result]], Result],
) -> Result:
    """Compute something for each node from the results of its parts."""
    results: dict[Formula, Result] = {}

    def result(part: Value) -> Result:
        return results[part] if isinstance(part, Formula) else of_number(part)

    for number, node in enumerate(nodes(value), 1):
        if not number % _NODES_BETWEEN_CHECKS:
            check_time()
        parts = [result(part) for part in node.parts()]
        results[node] = of_draw(node, parts) if isinstance(node, BlockDraw) else of_operation(node, parts)
    return result(value)


def substitute(value: Value, known: Callable[[Block, Form], Rational | None]) -> Value:
    """Put in the forms whose values are known, and simplify. The result is a number if all of them are."""

    def of_draw(node: BlockDraw, rests: list[Value]) -> Value:
        merged: dict[Value, Form] = {}
        for form, rest in zip(node.terms.values(), rests, strict=True):
            after: Value = rest
            if not isinstance(rest, Formula):
                after, form = 1, scaled(form, rest)
            merged[after] = add(merged[after], form) if after in merged else form
        numbers: dict[Value, Rational] = {}
        for after, form in merged.items():
            number = form.get(CERTAIN, 0) if form.keys() <= {CERTAIN} else known(node.block, form)
            if number is not None:
                numbers[after] = number
        if len(numbers) == len(merged):
            return sum((after * number for after, number in numbers.items() if number), Fraction(0))
        terms = merged | {after: constant_form(number) for after, number in numbers.items()}
        return BlockDraw(node.block, {after: form for after, form in terms.items() if form})

    found: Value = fold(value, lambda number: number, of_draw, operate)
    if isinstance(found, Formula) and isinstance(value, Formula):
        found.limits = found.limits.within(value.limits)
    return found


def operate(node: Operation, args: list[Value]) -> Value:
    """The same operation on other arguments."""
    first, last = args[0], args[-1]
    if node.operator is Combinator.SUM:
        return first + last
    if node.operator is Combinator.PRODUCT:
        return first * last
    if node.operator is Combinator.ABS:
        return first.__abs__()
    if not first and last:
        return Fraction(0)
    return ratio(first, last, node.limits, node.operator is Combinator.SHARE)


def evaluate(value: Value, known: Callable[[Block, Form], Rational]) -> Fraction:
    """Raises ZeroDivisionError if a denominator is 0."""
    number = substitute(value, known)
    assert not isinstance(number, Formula)
    return Fraction(number)


def is_multilinear(value: Value) -> bool:
    """Whether a value is a polynomial in which no block is multiplied by itself."""

    def of_draw(node: BlockDraw, rests: list[frozenset[Block] | None]) -> frozenset[Block] | None:
        blocks = frozenset([node.block])
        for form, below in zip(node.terms.values(), rests, strict=True):
            if below is None or (node.block in below and form.keys() != {CERTAIN}):
                return None
            blocks |= below
        return blocks

    return fold(value, lambda _: frozenset(), of_draw, lambda *_: None) is not None


def as_form(value: Value) -> Form | None:
    """None if the value is not linear in one block."""

    def of_draw(node: BlockDraw, rests: list[Form | None]) -> Form | None:
        """A sum of draws may be nested, with each one behind a constant form of the one before."""
        total: Form = {}
        for form, rest in zip(node.terms.values(), rests, strict=True):
            if rest is None or (any(form) and any(rest)):
                return None
            varying, constant = (rest, form) if any(rest) else (form, rest)
            total = add(total, scaled(varying, constant.get(CERTAIN, 0)))
        return total

    value = substitute(value, lambda *_: None)
    return fold(value, constant_form, of_draw, lambda *_: None) if len(blocks_of(value)) < 2 else None


def as_quotient(value: Value) -> Quotient | None:
    """A numerator and a denominator that hold no division, if the value has just one denominator."""

    def of_operation(node: Operation, args: list[Quotient | None]) -> Quotient | None:
        one, other = args[0], args[-1]
        if one is None or other is None or node.operator in (Combinator.ABS, Combinator.SHARE):
            return None
        found = _combined(node.operator, one, other)
        return None if any(isinstance(side, Operation) for side in found) else found

    return fold(value, lambda number: Quotient(number, 1), lambda node, _: Quotient(node, 1), of_operation)


def _combined(operator: Combinator, one: Quotient, other: Quotient) -> Quotient:
    if operator is Combinator.PRODUCT:
        return Quotient(one.top * other.top, one.bottom * other.bottom)
    if _is_same(one.bottom, other.bottom):
        is_sum = operator is Combinator.SUM
        return Quotient(one.top + other.top, one.bottom) if is_sum else Quotient(one.top, other.top)
    if operator is Combinator.SUM:
        return Quotient(one.top * other.bottom + other.top * one.bottom, one.bottom * other.bottom)
    return Quotient(one.top * other.bottom, one.bottom * other.top)


def _is_same(left: Value, right: Value) -> bool:
    if isinstance(left, BlockDraw) and isinstance(right, BlockDraw):
        return left.block == right.block and left.terms == right.terms
    return left == right
