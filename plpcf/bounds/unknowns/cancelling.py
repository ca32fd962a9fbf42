"""Dropping the blocks that cancel out of a ratio, as the causes of x do from P(y | x).

Two rational functions that agree exactly at a random point are the same (Schwartz 1980).
"""

from __future__ import annotations

import functools
import itertools
import math
import random
import weakref
from fractions import Fraction

from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.algebra import blocks_of, denominators, evaluate, substitute
from plpcf.bounds.unknowns.forms import Block, Event, Form, Slot, size_of
from plpcf.bounds.unknowns.formulas import Formula, Value
from plpcf.circuit.weights import Intervals

_MIXED = 4  # Product distributions in a random point, so that its slots are not independent.
_BITS = 40

_cancelled = weakref.WeakSet[Formula]()  # Results, which a fit hands in again for each space that it makes.


def without_cancelled(value: Value) -> Value:
    """Raises ZeroDivisionError if a denominator is 0 in every model."""
    if not isinstance(value, Formula) or value in _cancelled or not denominators(value):
        return value

    def after_moving(moved: set[Block]) -> Fraction:
        check_time()
        return evaluate(value, lambda block, form: random_value(block in moved, form))

    blocks = blocks_of(value)
    reference = after_moving(set())
    causes = set(blocks[1:])  # As a rule all of them cancel, which one test shows.
    idle = causes if causes and after_moving(causes) == reference else set()
    idle |= {block for block in blocks if block not in idle and after_moving({block}) == reference}
    found = substitute(value, lambda block, form: random_value(False, form) if block in idle else None)
    if isinstance(found, Formula):
        _cancelled.add(found)
    return found


def random_value(seed: int, form: Form) -> Fraction:
    """A form's value at a random point, which the seed picks. It need not meet any constraint."""
    return sum((weight * _random_probability(seed, event) for event, weight in form.items()), Fraction(0))


@functools.lru_cache(maxsize=1 << 14)
def _random_probability(seed: int, event: Event) -> Fraction:
    products = (math.prod(_random_weights(seed, slot)[at][value] for slot, value in event) for at in range(_MIXED))
    return Fraction(sum(products), _MIXED << (_BITS * len(event)))


@functools.lru_cache(maxsize=1 << 14)
def _random_weights(seed: int, slot: Slot) -> list[list[int]]:
    """For each product distribution, the weights of the slot's values, out of 2 ** _BITS."""
    name = (slot.site.source.name, slot.site.start) if isinstance(slot, Intervals) else slot
    generator = random.Random(f"{seed} {name}")
    total = 1 << _BITS
    cuts = [[0, *sorted(generator.sample(range(1, total), size_of(slot) - 1)), total] for _ in range(_MIXED)]
    return [[high - low for low, high in itertools.pairwise(each)] for each in cuts]
