"""The precise models that fit: a region for each block, and the constraints that tie blocks together."""

from __future__ import annotations

import functools
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from plpcf.bounds.constraints.statements import Constraint
from plpcf.bounds.unknowns.cancelling import without_cancelled
from plpcf.bounds.unknowns.formulas import (
    Block,
    Form,
    Formula,
    Value,
    as_form,
    as_ratio,
    blocks_of,
    form_of,
    forms_of,
    substitute,
)
from plpcf.bounds.unknowns.polytope import Condition
from plpcf.bounds.unknowns.region import Conditions, Point, Region
from plpcf.circuit.weights import Row
from plpcf.syntax.terms import Struct
from plpcf.transform.mechanisms import Mechanism

Model = Mapping[Block, Point]  # A block that is left out is at its interior.

_LARGEST_MISS, _RELATIVE_MISS = 1e-8, 1e-6
_NUDGES = (Fraction(1, 10**10), Fraction(1, 10**40))


class Space:
    def __init__(self, mechanisms: Mapping[Struct, Mechanism], max_responses: int) -> None:
        self.mechanisms, self._max_responses = mechanisms, max_responses
        self.linear: dict[Block, list[tuple[Constraint, Condition]]] = defaultdict(list)
        self.couplings: list[Constraint] = []
        self.settled: list[Constraint] = []  # Those with no unknown in them.
        self.base: Model = {}  # One model that meets the couplings.
        self.ranges = weakref.WeakKeyDictionary[Formula, Any]()  # See `Ranges`. Only for use after `constrain`.
        self._conditions: dict[Block, Conditions] = {}

    def constrain(self, pending: list[Constraint]) -> None:
        """Give each constraint to the one block that it concerns, if it is linear there. Stops if a block is empty."""
        is_first_round = True
        while pending and not self.empty_blocks():
            # What one round has pinned down may leave a constraint with one unknown block in the next.
            reduced = [each._replace(value=self._reduced(each.value, is_first_round)) for each in pending]
            self.settled += [each for each in reduced if not isinstance(each.value, Formula)]
            left = [each for each in reduced if isinstance(each.value, Formula) and not self._add_linear(each)]
            if len(left) == len(pending) and not is_first_round:
                self.couplings = left
                return
            pending, is_first_round = left, False

    def empty_blocks(self) -> list[Block]:
        return [block for block in self.linear if any(each.is_empty for each in self.region(block).polytopes())]

    def freed(self, blocks: Collection[Block]) -> Space:
        """A space in which nothing constrains these blocks."""
        space = Space(self.mechanisms, self._max_responses)
        space.linear.update((block, found) for block, found in self.linear.items() if block not in blocks)
        return space

    def region(self, block: Block, forms: Iterable[Form] = ()) -> Region:
        if block not in self._conditions:
            conditions = [condition for _, condition in self.linear.get(block, ())]
            self._conditions[block] = Conditions(block, conditions, self.mechanisms, self._max_responses)
        return self._conditions[block].region(forms)

    def regions(self, *values: Value) -> dict[Block, Region]:
        return {block: self.region(block, forms) for block, forms in forms_of(*values).items()}

    def simplify(self, value: Value) -> Any:
        """Put in the probabilities that are the same in every fitting model."""
        regions = self.regions(value)
        return substitute(value, lambda block, form: regions[block].constant(form))

    def known_weights(self, row: Row) -> tuple[Fraction, ...] | None:
        """The probability of each of a row's values, if they are the same in every fitting model."""
        region = self.region(row.group)
        if not region.polytope_of(row):
            return None
        weights = [region.constant(form_of(row, value)) for value in range(row.size)]
        known = tuple(weight for weight in weights if weight is not None)
        return known if len(known) == row.size else None

    def point(self, model: Model, block: Block) -> Point:
        return model.get(block) or self.region(block).interior

    def at(self, model: Model, value: Value) -> Any:
        """A value in one model. None if it divides by 0 there."""
        point = functools.cache(lambda block: self.point(model, block))
        try:
            return substitute(value, lambda block, form: point(block).value(form))
        except ZeroDivisionError:
            return None

    def meets(self, model: Model, couplings: Sequence[Constraint], divisors: Sequence[Value] = ()) -> bool:
        """Whether a model meets some couplings, nearly. A small target or divisor makes a miss count for more."""
        shares = [abs(self.at(model, each) / (self.at({}, each) or 1)) for each in divisors if couplings]
        for coupling in couplings:
            size = abs(coupling.target or self.at({}, coupling.value) or 1)
            allowed = min([_LARGEST_MISS, *(_RELATIVE_MISS * each for each in (size, *shares) if each)])
            if (value := self.at(model, coupling.value)) is None or coupling.miss(value) > allowed:
                return False
        return True

    def nudged(self, model: Model) -> Iterator[Model]:
        """Models ever closer to this one, in which all is possible that can be, as far as no coupling forbids it."""
        tied = blocks_of(*(constraint.value for constraint in self.couplings))
        for share in _NUDGES:
            yield {block: point if block in tied else point.towards_interior(share) for block, point in model.items()}

    def couplings_of(self, *values: Value) -> list[Constraint]:
        """The couplings that reach the values' blocks, directly or through one another."""
        if not self.couplings:
            return []
        blocks, found = set(blocks_of(*values)), list[Constraint]()
        apart = {each: blocks_of(each.value) for each in self.couplings}
        while new := [each for each, own in apart.items() if blocks.intersection(own)]:
            found += new
            blocks.update(*map(apart.pop, new))
        return found

    def _reduced(self, value: Value, is_first_round: bool) -> Value:
        try:
            return without_cancelled(value if is_first_round else self.simplify(value))
        except ZeroDivisionError:  # Its condition is impossible, which is reported once all constraints are in.
            return value

    def _add_linear(self, constraint: Constraint) -> bool:
        """A ratio of forms compared with a number is linear, if the denominator cannot be negative."""
        block, *others = blocks_of(constraint.value)
        if others or not (ratio := as_ratio(constraint.excess)):
            return False
        top, bottom = map(as_form, ratio)
        if not top or not any(top) or not bottom or min(bottom.values()) < 0:
            return False
        self.linear[block].append((constraint, Condition(top, constraint.is_equality)))
        self._conditions.pop(block, None)
        return True
