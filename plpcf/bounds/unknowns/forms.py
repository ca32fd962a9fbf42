"""Linear forms in one unknown distribution, which is called a block.

A block is the distribution of one clause with intervals, or the joint distribution over the rows of a mechanism, or
over those of a confounded group of mechanisms. It is made of slots, each of which is one finite choice.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from plpcf.circuit.weights import Intervals, Row
from plpcf.syntax.terms import Struct

Rational: TypeAlias = Fraction | int
Block: TypeAlias = Struct | Intervals  # A group of mechanisms goes by the name of its first variable.
Slot: TypeAlias = Row | Intervals
Slots: TypeAlias = frozenset[Slot]
Event: TypeAlias = frozenset[tuple[Slot, int]]  # Some of a block's slots have these values.
Form: TypeAlias = dict[Event, Fraction]  # A weighted sum of the probabilities of events.
Shape: TypeAlias = tuple[tuple[Event, Fraction], ...]  # What a form has in common with its multiples.

CERTAIN: Event = frozenset()


class Condition(NamedTuple):
    form: Form
    is_equality: bool  # The form is 0, or else at least 0.


def size_of(slot: Slot) -> int:
    return slot.size if isinstance(slot, Row) else len(slot.ranges)


def block_of(slot: Slot) -> Block:
    return slot.group if isinstance(slot, Row) else slot


def slots_of(event: Event) -> Slots:
    return frozenset([slot for slot, _ in event])


def events_of(forms: Iterable[Form]) -> list[Event]:
    """Those that are not certain."""
    return list(dict.fromkeys(event for form in forms for event in form if event))


def slot_sets(forms: Iterable[Form]) -> frozenset[Slots]:
    """The slots that each event of the forms reads together."""
    return frozenset(map(slots_of, events_of(forms)))


def chance_of(event: Event) -> Form:
    return {event: Fraction(1)}


def form_of(slot: Slot, value: int) -> Form:
    """The probability that a slot has a value."""
    return chance_of(frozenset({(slot, value)}))


def constant_form(number: Rational) -> Form:
    return {CERTAIN: Fraction(number)} if number else {}


def add(left: Form, right: Form) -> Form:
    total = dict(left)
    for event, weight in right.items():
        if event not in total:
            total[event] = weight
        elif both := total[event] + weight:
            total[event] = both
        else:
            del total[event]
    return total


def scaled(form: Form, factor: Rational) -> Form:
    if factor == 1:
        return form
    return {event: weight * factor for event, weight in form.items()} if factor else {}


def shape_of(form: Form) -> tuple[Fraction, Shape]:
    """A scale and a shape. Diagrams hold many multiples of a few forms, so results are kept by shape."""
    scale = next(iter(form.values()))
    return scale, tuple((event, weight / scale) for event, weight in form.items())
