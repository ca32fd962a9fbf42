"""Dropping the blocks that cancel out of a ratio, as the causes of x do from P(y | x).

Two rational functions that agree exactly at a random point are the same (Schwartz and Zippel).
"""

from __future__ import annotations

import functools
import itertools
import math
import random
from fractions import Fraction
from typing import Any

from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.formulas import Block, Event, Form, Slot, Value, blocks_of, denominators, substitute
from plpcf.bounds.unknowns.polytope import size_of
from plpcf.circuit.weights import Intervals

_MIXED, _BITS = 4, 40


def without_cancelled(value: Value) -> Any:
    """Raises ZeroDivisionError if a denominator is 0 in every model."""
    if not denominators(value):
        return value

    def moving(moved: set[Block]) -> Any:
        check_time()
        return substitute(value, lambda block, form: _random_value(block in moved, form))

    blocks, reference = blocks_of(value), moving(set())
    idle = set(blocks[1:]) if moving(set(blocks[1:])) == reference else set()
    idle |= {block for block in blocks if block not in idle and moving({block}) == reference}
    return substitute(value, lambda block, form: _random_value(False, form) if block in idle else None)


def _random_value(seed: int, form: Form) -> Fraction:
    return sum((weight * _random_probability(seed, event) for event, weight in form.items()), Fraction(0))


@functools.lru_cache(maxsize=1 << 14)
def _random_probability(seed: int, event: Event) -> Fraction:
    """A block is a mixture of a few random product distributions, so that its slots are not independent."""
    products = (math.prod(_random_weights(seed, slot)[at][value] for slot, value in event) for at in range(_MIXED))
    return Fraction(sum(products), _MIXED << (_BITS * len(event)))


@functools.lru_cache(maxsize=1 << 14)
def _random_weights(seed: int, slot: Slot) -> list[list[int]]:
    name = (slot.site.source.name, slot.site.start) if isinstance(slot, Intervals) else slot
    generator, total = random.Random(f"{seed} {name}"), 1 << _BITS
    cuts = [[0, *sorted(generator.sample(range(1, total), size_of(slot) - 1)), total] for _ in range(_MIXED)]
    return [[high - low for low, high in itertools.pairwise(each)] for each in cuts]
