"""The precise models that fit: a polytope for each block, and the constraints that tie blocks together."""

from __future__ import annotations

import functools
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

from plpcf.analysis.bounds.constraints import Constraint
from plpcf.analysis.bounds.formulas import (
    CERTAIN,
    Block,
    Draw,
    Event,
    Form,
    Formula,
    Slot,
    Value,
    as_ratio,
    blocks_of,
    denominators,
    nodes,
    substitute,
)
from plpcf.analysis.bounds.polytope import Condition, Partition, Point, Polytope, partition, size_of
from plpcf.inference.weights import Intervals
from plpcf.progress import check_time

Model = Mapping[Block, Point]  # A block that is left out is at an inner point.

_CACHED_POLYTOPES = 512


class Space:
    def __init__(self, max_columns: int) -> None:
        self._max_columns = max_columns
        self._conditions: dict[Block, list[Condition]] = defaultdict(list)
        self.sources: dict[Block, list[Constraint]] = defaultdict(list)  # Of each block's conditions.
        self.couplings: list[Constraint] = []
        self.base: Model = {}  # One model that meets the couplings.
        self._polytope = functools.lru_cache(_CACHED_POLYTOPES)(self._new_polytope)

    def add(self, constraints: list[Constraint]) -> list[Constraint]:
        """Give each constraint to the one block that it concerns, if it is linear there. Returns those with no unknown."""
        settled, pending, is_first_round = [], constraints, True
        while pending and all(self.polytope(block).interior for block in self.sources):
            # What one round has pinned down may leave a constraint with one unknown block in the next.
            if not is_first_round:
                pending = [constraint._replace(value=self.simplify(constraint.value)) for constraint in pending]
            pending = [constraint._replace(value=without_cancelled(constraint.value)) for constraint in pending]
            settled += [constraint for constraint in pending if not isinstance(constraint.value, Formula)]
            left = [
                constraint
                for constraint in pending
                if isinstance(constraint.value, Formula) and not self._add_linear(constraint)
            ]
            self._polytope.cache_clear()
            if len(left) == len(pending) and not is_first_round:
                self.couplings = left
                break
            pending, is_first_round = left, False
        return settled

    def polytope(self, block: Block, forms: Iterable[Form] = ()) -> Polytope:
        """A block's polytope, with columns fine enough for the forms."""
        events = [event for form in (*forms, *(form for form, _ in self._conditions.get(block, ()))) for event in form]
        return self._polytope(block, ((block,),) if isinstance(block, Intervals) else partition(events) or ((),))

    def polytopes(self, *values: Value) -> dict[Block, Polytope]:
        forms = defaultdict(list)
        for node in nodes(*values):
            if isinstance(node, Draw):
                forms[node.block] += node.terms.values()
        return {block: self.polytope(block, found) for block, found in forms.items()}

    def simplify(self, value: Value) -> Any:
        """Put in the probabilities that are the same in every fitting model."""
        polytopes = self.polytopes(value)
        return substitute(value, lambda block, form: polytopes[block].constant(form))

    def point(self, model: Model, block: Block) -> Point:
        found = model.get(block) or self.polytope(block).interior
        assert found
        return found

    def at(self, model: Model, value: Value) -> Any:
        """A value in one model. None if it divides by 0 there."""
        point = functools.cache(lambda block: self.point(model, block))
        try:
            return substitute(value, lambda block, form: point(block).value(form))
        except ZeroDivisionError:
            return None

    def couplings_of(self, *values: Value) -> list[Constraint]:
        """The couplings that reach the values' blocks, directly or through one another."""
        blocks, found = set(blocks_of(*values)), list[Constraint]()
        while new := [
            each for each in self.couplings if each not in found and blocks.intersection(blocks_of(each.value))
        ]:
            found += new
            blocks.update(blocks_of(*(each.value for each in new)))
        return found

    def _add_linear(self, constraint: Constraint) -> bool:
        ratio = linear_ratio(constraint.excess) if len(blocks := blocks_of(constraint.value)) == 1 else None
        if ratio:
            self._conditions[blocks[0]].append(Condition(ratio[0], constraint.is_equality))
            self.sources[blocks[0]].append(constraint)
        return ratio is not None

    def _new_polytope(self, block: Block, parts: Partition) -> Polytope:
        return Polytope(block, parts, self._conditions.get(block, ()), self._max_columns)


def linear_ratio(value: Value) -> tuple[Form, Form] | None:
    """A value with one block as the ratio of two forms, the second with no negative weight; None if it is not one."""
    forms = []
    for part in as_ratio(value) or ():
        part = substitute(part, lambda *_: None)
        if isinstance(part, Formula) and not (isinstance(part, Draw) and part.terms.keys() == {1}):
            return None
        forms.append(part.terms[1] if isinstance(part, Draw) else {CERTAIN: Fraction(part)} if part else {})
    return (forms[0], forms[1]) if forms and all(weight > 0 for weight in forms[1].values()) else None


def without_cancelled(value: Value) -> Any:
    """Drop the blocks that cancel out of a ratio, as the causes of x do from P(y | x).

    Two rational functions that agree exactly at a random point are the same (Schwartz and Zippel).
    """
    if not denominators(value):
        return value
    try:
        reference = substitute(value, _FIRST.value)

        def is_unchanged(moved: set[Block]) -> bool:
            check_time()
            return (
                substitute(value, lambda block, form: (_SECOND if block in moved else _FIRST).value(block, form))
                == reference
            )

        blocks = blocks_of(value)
        idle = set(blocks[1:]) if is_unchanged(set(blocks[1:])) else set()
        idle |= {block for block in blocks if block not in idle and is_unchanged({block})}
        return substitute(value, lambda block, form: _FIRST.value(block, form) if block in idle else None)
    except ZeroDivisionError:
        return value


class _RandomModel:
    """Each block is a mixture of a few random product distributions, so that its slots are not independent."""

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def value(self, block: Block, form: Form) -> Fraction:
        return sum((weight * self._probability(event) for event, weight in form.items()), Fraction(0))

    def _probability(self, event: Event) -> Fraction:
        products = (
            math.prod(_random_weights(self._seed, slot)[mixed][value] for slot, value in event)
            for mixed in range(_MIXED)
        )
        return Fraction(sum(products), _MIXED << (_BITS * len(event)))


_MIXED, _BITS = 4, 24


@functools.lru_cache(maxsize=1 << 14)
def _random_weights(seed: int, slot: Slot) -> list[list[int]]:
    name = (slot.site.source.name, slot.site.start) if isinstance(slot, Intervals) else slot
    generator, total = random.Random(f"{seed} {name}"), 1 << _BITS
    cuts = [[0, *sorted(generator.sample(range(1, total), size_of(slot) - 1)), total] for _ in range(_MIXED)]
    return [[high - low for low, high in zip(each, each[1:], strict=False)] for each in cuts]


_FIRST, _SECOND = _RandomModel(1), _RandomModel(2)
