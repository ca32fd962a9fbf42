"""Probabilities as formulas in the unknown distributions, which are called blocks.

A block is the distribution of one clause with intervals, or the joint distribution over the rows of confounded
mechanisms. The diagram engine computes with the classes here in place of numbers, and returns a `Draw`.
"""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from plpcf import engines
from plpcf.base.graphs import components
from plpcf.base.options import Options
from plpcf.circuit.simplify import Problem
from plpcf.circuit.weights import Intervals, Row, Unknown, Weight
from plpcf.syntax.terms import Struct

Block: TypeAlias = Struct | Intervals
Slot: TypeAlias = Row | Intervals  # One finite choice within a block.
Event: TypeAlias = frozenset[tuple[Slot, int]]  # Some of a block's slots have these values.
Form: TypeAlias = dict[Event, Fraction]  # A weighted sum of the probabilities of events.
Value: TypeAlias = "Formula | Fraction | int"

CERTAIN: Event = frozenset()
_ARITHMETIC: dict[str, Callable[..., Any]] = {"+": operator.add, "*": operator.mul, "abs": abs}


class Formula:
    """Formulas are compared by identity, and share their parts."""

    __array_ufunc__ = None

    def parts(self) -> Iterable[Value]:
        raise NotImplementedError

    def __add__(self, other: Value) -> Any:
        return Operation("+", self, other) if other else self

    def __mul__(self, other: Value) -> Any:
        return Operation("*", self, other) if other else 0

    def __radd__(self, other: Value) -> Any:
        return self + other

    def __rmul__(self, other: Value) -> Any:
        return self * other

    def __truediv__(self, other: Value) -> Any:
        return Operation("/", self, other) if isinstance(other, Formula) else self * (1 / Fraction(other))

    def __rtruediv__(self, other: Value) -> Any:
        return Operation("/", other, self) if other else Fraction(0)

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Value) -> Any:
        return self + -other

    def __rsub__(self, other: Value) -> Any:
        return -self + other

    def __abs__(self) -> Formula:
        return Operation("abs", self)


class Operation(Formula):
    """One of +, *, abs, / and share: see `ratio`."""

    def __init__(self, name: str, *args: Value, limits: tuple[Any, Any] = (-math.inf, math.inf)) -> None:
        self.name, self.args = name, args
        self.limits = limits  # Known beforehand, as 0 and 1 are for a conditional probability.
        # Of a conditional probability: computes its denominator less its numerator.
        self.complement: Callable[[], Value] | None = None
        self.candidates: Sequence[Value] = ()  # If it is the largest of these.

    def parts(self) -> Iterable[Value]:
        return self.args


class Draw(Formula):
    """One draw from a block: the sum, over `terms`, of a form times what follows it, which is a formula or 1."""

    def __init__(self, block: Block, terms: dict[Value, Form]) -> None:
        self.block, self.terms = block, terms

    def parts(self) -> Iterable[Value]:
        return self.terms

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, Draw | Fraction | int):
            return super().__add__(other) if isinstance(other, Formula) else NotImplemented
        if not other:
            return self
        if not (isinstance(other, Draw) and other.block == self.block):
            other = draw(self.block, {CERTAIN: Fraction(1)}, other)
        terms = dict(self.terms)
        for rest, form in other.terms.items():
            terms[rest] = add(terms[rest], form) if rest in terms else form
        terms = {rest: form for rest, form in terms.items() if form}
        return Draw(self.block, terms) if terms else Fraction(0)

    def __mul__(self, other: Any) -> Any:
        if not isinstance(other, Fraction | int):
            return super().__mul__(other) if isinstance(other, Formula) else NotImplemented
        if other in (0, 1):
            return self if other else 0
        return Draw(self.block, {rest: scaled(form, other) for rest, form in self.terms.items()})


class Chance:
    """The weight of some values of one slot, as the engine multiplies it onto what lies below."""

    __array_ufunc__ = None

    def __init__(self, block: Block, form: Form) -> None:
        self._block, self.form = block, form

    def __add__(self, other: Chance) -> Chance:
        return Chance(self._block, add(self.form, other.form))

    def __mul__(self, rest: Any) -> Any:
        if not isinstance(rest, Draw | Fraction | int):
            return NotImplemented
        if not (isinstance(rest, Draw) and rest.block == self._block and isinstance(self._block, Struct)):
            return draw(self._block, self.form, rest)
        # The rows of a mechanism are neighbours in the diagram, and are drawn together.
        return Draw(self._block, {after: self._jointly(form) for after, form in rest.terms.items()})

    __rmul__ = __mul__

    def _jointly(self, form: Form) -> Form:
        return {event | more: weight for event, weight in form.items() for more in self.form}


def ratio(part: Value, whole: Value, limits: tuple[Any, Any], is_share: bool = False) -> Any:
    """A ratio that is known to lie within limits. A share counts as 0 in a model in which `whole` is 0."""
    if not isinstance(whole, Formula):
        return part / Fraction(whole) if whole or not is_share else Fraction(0)
    return Operation("share" if is_share else "/", part, whole, limits=limits)


def ring(weights: tuple[Weight, ...]) -> list[Any]:
    if not isinstance(weights[0], Unknown):
        return list(weights)
    slot = weights[0].of
    forms = [form_of(slot, weight.value) for weight in weights if isinstance(weight, Unknown)]
    if isinstance(slot, Intervals) and len(forms) == 2:
        # A point of an interval is a mixture of its ends. That needs no constraint, however small the numbers are.
        forms = [add(scaled(forms[0], end), scaled(forms[1], other)) for end, other in zip(*_ends(slot), strict=True)]
    return [Chance(slot.group if isinstance(slot, Row) else slot, form) for form in forms]


def options_for(options: Options) -> Options:
    """Only a diagram keeps the rows of a mechanism together."""
    return options._replace(engine="bdd", fractions=True)


def weigh(problem: Problem, options: Options) -> list[Any]:
    return engines.weigh(problem, options_for(options), ring)


def form_of(slot: Slot, value: int) -> Form:
    """The probability that a slot has a value."""
    return {frozenset({(slot, value)}): Fraction(1)}


def _ends(slot: Intervals) -> list[tuple[Fraction, Fraction]]:
    """The two extreme distributions of a choice between two values."""
    (low, high), (other_low, other_high) = slot.ranges
    return [(chance, 1 - chance) for chance in (max(low, 1 - other_high), min(high, 1 - other_low))]


def draw(block: Block, form: Form, rest: Value) -> Any:
    if isinstance(rest, Formula):
        return Draw(block, {rest: form}) if form else 0
    return Draw(block, {1: scaled(form, rest)}) if rest and form else 0


def add(left: Form, right: Form) -> Form:
    total = left | {event: left[event] + weight if event in left else weight for event, weight in right.items()}
    return {event: weight for event, weight in total.items() if weight}


def scaled(form: Form, factor: Fraction | int) -> Form:
    return {event: weight * factor for event, weight in form.items() if factor}


def shape_of(form: Form) -> tuple[Fraction, tuple[tuple[Event, Fraction], ...]]:
    """A scale, and what a form has in common with its multiples. Diagrams hold many multiples of a few forms."""
    scale = next(iter(form.values()))
    return scale, tuple((event, weight / scale) for event, weight in form.items())


def nodes(*values: Value) -> list[Draw | Operation]:
    """The formulas within some values, parts first."""

    def formulas(parts: Iterable[Value]) -> list[Draw | Operation]:
        return [part for part in parts if isinstance(part, Draw | Operation)]

    return [node for (node,) in components(formulas(values), lambda node: formulas(node.parts()))]


def blocks_of(*values: Value) -> list[Block]:
    """The blocks in some values, the latest in the causal order first."""
    return list(dict.fromkeys(node.block for node in nodes(*values) if isinstance(node, Draw)))


def forms_of(*values: Value) -> dict[Block, list[Form]]:
    found: dict[Block, list[Form]] = defaultdict(list)
    for node in nodes(*values):
        if isinstance(node, Draw):
            found[node.block] += node.terms.values()
    return found


def fold(value: Value, of_draw: Callable[[Draw, list[Any]], Any], of_operation: Callable[[Any, list[Any]], Any]) -> Any:
    """Compute something for each node from its parts' results. A number is its own result."""
    results: dict[Hashable, Any] = {}
    for node in nodes(value):
        parts = [results[part] if isinstance(part, Formula) else part for part in node.parts()]
        results[node] = of_draw(node, parts) if isinstance(node, Draw) else of_operation(node, parts)
    return results[value] if isinstance(value, Formula) else value


def substitute(value: Value, known: Callable[[Block, Form], Fraction | None]) -> Any:
    """Put in the forms whose values are known, and simplify. The result is a number if all of them are."""

    def of_draw(node: Draw, rests: list[Value]) -> Value:
        merged: dict[Value, Form] = {}
        for form, rest in zip(node.terms.values(), rests, strict=True):
            after, factor = (rest, 1) if isinstance(rest, Formula) else (1, rest)
            merged[after] = add(merged.get(after, {}), form if factor == 1 else scaled(form, factor))
        values: dict[Any, Any] = {
            after: form.get(CERTAIN, 0) if form.keys() <= {CERTAIN} else known(node.block, form)
            for after, form in merged.items()
        }
        if any(value is None for value in values.values()):
            terms = {
                after: form if values[after] is None else scaled({CERTAIN: Fraction(1)}, values[after])
                for after, form in merged.items()
            }
            return Draw(node.block, {after: form for after, form in terms.items() if form})
        return sum((after * value for after, value in values.items() if value), Fraction(0))

    def of_operation(node: Operation, args: list[Value]) -> Value:
        if node.name in _ARITHMETIC:
            return _ARITHMETIC[node.name](*args)
        if not args[0] and args[1]:
            return Fraction(0)
        return ratio(args[0], args[1], node.limits, node.name == "share")

    return fold(value, of_draw, of_operation)


def denominators(*values: Value) -> list[Formula]:
    found = (node.args[1] for node in nodes(*values) if isinstance(node, Operation) and node.name in ("/", "share"))
    return list(dict.fromkeys(part for part in found if isinstance(part, Formula)))


def is_multilinear(value: Value) -> bool:
    """Whether a value is a polynomial in which no block is multiplied by itself."""

    def of_draw(node: Draw, rests: list[Any]) -> frozenset[Block] | None:
        below: list[Any] = [rest if not isinstance(rest, Fraction | int) else frozenset() for rest in rests]
        for form, blocks in zip(node.terms.values(), below, strict=True):
            if blocks is None or (node.block in blocks and form.keys() != {CERTAIN}):
                return None
        return frozenset([node.block]).union(*below)

    return fold(value, of_draw, lambda *_: None) is not None


def as_form(value: Value) -> Form | None:
    """None if the value is not linear in one block."""
    value = substitute(value, lambda *_: None)
    if not isinstance(value, Formula):
        return scaled({CERTAIN: Fraction(1)}, value)
    return value.terms[1] if isinstance(value, Draw) and value.terms.keys() == {1} else None


def as_ratio(value: Value) -> tuple[Value, Value] | None:
    """A numerator and a denominator that hold no division, if the value has just one denominator."""

    def of_operation(node: Operation, args: list[Any]) -> tuple[Value, Value] | None:
        name = node.name
        pairs = [(arg, 1) if isinstance(arg, Fraction | int) else arg for arg in args]
        if None in pairs or name in ("abs", "share"):
            return None
        (top, bottom), (other_top, other_bottom) = pairs
        if name == "+" and _is_same(bottom, other_bottom):
            return top + other_top, bottom
        if name == "/" and _is_same(bottom, other_bottom):
            return top, other_top
        if name == "/":
            other_top, other_bottom = other_bottom, other_top
        if name == "+":
            top, bottom = top * other_bottom + other_top * bottom, bottom * other_bottom
        else:
            top, bottom = top * other_top, bottom * other_bottom
        return None if isinstance(top, Operation) or isinstance(bottom, Operation) else (top, bottom)

    return fold(value, lambda node, _: (node, 1), of_operation) if isinstance(value, Formula) else (value, 1)


def _is_same(left: Value, right: Value) -> bool:
    if isinstance(left, Draw) and isinstance(right, Draw):
        return (left.block, left.terms) == (right.block, right.terms)
    return left == right
