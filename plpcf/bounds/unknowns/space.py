"""The precise models that fit: a region for each block, and the constraints that tie blocks together."""

from __future__ import annotations

import itertools
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from plpcf.bounds.unknowns.algebra import as_form, as_quotient, blocks_of, evaluate, forms_of, substitute
from plpcf.bounds.unknowns.cancelling import without_cancelled
from plpcf.bounds.unknowns.conditions import Conditions
from plpcf.bounds.unknowns.constraint import Constraint
from plpcf.bounds.unknowns.forms import Block, Condition, Form, form_of
from plpcf.bounds.unknowns.formulas import Extent, Formula, Value
from plpcf.bounds.unknowns.region import Point, Region
from plpcf.circuit.weights import Row
from plpcf.syntax.terms import Struct
from plpcf.transform.parameters.mechanisms import Mechanism

Candidate: TypeAlias = Mapping[Block, Point]  # One precise model. A block that is left out is at its interior.

# Where a constraint can only just be met, a miss moves the answer by its square root, which must stay below 1e-6.
_RELATIVE_MISS = Fraction(2, 10**13)
_ROUNDING = Fraction(1, 10**15)
_RELATIVE_MISS_IF_TINY = Fraction(1, 10**9)
_MISS_PER_DIVISOR = Fraction(1, 10**7)
_NUDGES = (Fraction(1, 10**10), Fraction(1, 10**40))


class Linear(NamedTuple):
    """A constraint that concerns one block, with the condition that it comes to."""

    constraint: Constraint
    condition: Condition


class ModelSpace:
    def __init__(self, mechanisms: Mapping[Struct, Mechanism], max_responses: int) -> None:
        self.mechanisms = mechanisms
        self._max_responses = max_responses
        self.linear: dict[Block, list[Linear]] = defaultdict(list)
        self.couplings: list[Constraint] = []
        self.settled: list[Constraint] = []  # Those with no unknown in them.
        self.base: Candidate = {}  # One model that meets the couplings.
        self.is_rounded = False  # Whether the constraints come from a numerical fit, and so have only its digits.
        self.ranges = weakref.WeakKeyDictionary[Formula, Extent]()  # Kept for `Ranges`, once all constraints are in.
        self._conditions: dict[Block, Conditions] = {}

    def constrain(self, constraints: Sequence[Constraint]) -> None:
        """Give each constraint to the one block that it concerns, if it is linear there. Stops if a block is empty."""
        pending = self._placed([each._replace(value=_cancelled(each.value)) for each in constraints])
        pending += self.couplings
        # What one round has pinned down may leave a constraint with one unknown block in the next.
        while pending and not self.empty_blocks():
            left = self._placed([each._replace(value=self._reduced(each.value)) for each in pending])
            if len(left) == len(pending):
                self.couplings = left
                return
            pending = left
        self.couplings = []

    def empty_blocks(self) -> list[Block]:
        return [block for block in self.linear if any(each.is_empty for each in self.region(block).polytopes())]

    def copy(self, freed: Collection[Block] = ()) -> ModelSpace:
        """A space with the same linear conditions, but for those on some blocks, and with no couplings."""
        space = ModelSpace(self.mechanisms, self._max_responses)
        space.is_rounded = self.is_rounded
        space.linear.update({block: list(found) for block, found in self.linear.items() if block not in freed})
        space._conditions = {block: found for block, found in self._conditions.items() if block not in freed}
        return space

    def conditions(self, block: Block) -> Conditions:
        if block not in self._conditions:
            conditions = [each.condition for each in self.linear.get(block, ())]
            self._conditions[block] = Conditions(block, conditions, self._max_responses)
        return self._conditions[block]

    def region(self, block: Block, forms: Iterable[Form] = ()) -> Region:
        return self.conditions(block).region(forms)

    def regions(self, *values: Value) -> dict[Block, Region]:
        return {block: self.region(block, forms) for block, forms in forms_of(*values).items()}

    def simplify(self, value: Value) -> Value:
        """Put in the probabilities that are the same in every fitting model."""
        return substitute(value, lambda block, form: self.conditions(block).constant(form))

    def known_weights(self, row: Row) -> tuple[Fraction, ...] | None:
        """The probability of each of a row's values, if they are the same in every fitting model."""
        weights = []
        for value in range(row.size):
            if (weight := self.conditions(row.group).constant(form_of(row, value))) is None:
                return None
            weights.append(weight)
        return tuple(weights)

    def point(self, model: Candidate, block: Block) -> Point:
        return model.get(block) or self.region(block).interior

    def at(self, model: Candidate, value: Value) -> Fraction | None:
        """A value in one model. None if it divides by 0 there."""
        try:
            return evaluate(value, lambda block, form: self.point(model, block).value(form))
        except ZeroDivisionError:
            return None

    def meets(self, model: Candidate, couplings: Sequence[Constraint], divisors: Sequence[Value] = ()) -> bool:
        """Whether a model meets some couplings, but for rounding. A small divisor would magnify a miss."""
        if not couplings:
            return True
        shares = [abs(here / (self.at({}, each) or 1)) for each in divisors if (here := self.at(model, each))]
        for coupling in couplings:
            if (value := self.at(model, coupling.value)) is None:
                return False
            size = self.size_of(coupling)
            allowed = size * max(_RELATIVE_MISS, min(_ROUNDING / size, _RELATIVE_MISS_IF_TINY))
            if isinstance(coupling.value, Formula) and coupling.target in coupling.value.limits:
                allowed = Fraction(0)  # What is said to be impossible is not just rare.
            if coupling.miss(value) > min([allowed, *(share * _MISS_PER_DIVISOR for share in shares)]):
                return False
        return True

    def size_of(self, coupling: Constraint) -> Fraction:
        """What a miss is measured against."""
        return abs(coupling.target or self.at({}, coupling.value) or Fraction(1))

    def nudged(self, model: Candidate) -> Iterator[Candidate]:
        """Models ever closer to this one, in which all is possible that can be. They may miss a coupling."""
        tied = set(blocks_of(*(coupling.value for coupling in self.couplings)))
        fitted = {block for block, point in self.base.items() if model.get(block) is point}  # Its regions may be wider.
        for held, share in itertools.product([tied, fitted] if tied != fitted else [tied], _NUDGES):
            yield {block: point if block in held else point.towards_interior(share) for block, point in model.items()}

    def couplings_of(self, *values: Value) -> list[Constraint]:
        """The couplings that reach the values' blocks, directly or through one another."""
        if not self.couplings:
            return []
        blocks = set(blocks_of(*values))
        found: list[Constraint] = []
        apart = {each: blocks_of(each.value) for each in self.couplings}
        while new := [each for each, own in apart.items() if blocks.intersection(own)]:
            found += new
            blocks.update(*map(apart.pop, new))
        return found

    def _placed(self, constraints: list[Constraint]) -> list[Constraint]:
        """Take in the constraints that are settled or linear, and return the others."""
        left = []
        for constraint in constraints:
            if not isinstance(constraint.value, Formula):
                self.settled.append(constraint)
            elif not self._add_linear(constraint):
                left.append(constraint)
        return left

    def _reduced(self, value: Value) -> Value:
        try:
            return _cancelled(self.simplify(value))
        except ZeroDivisionError:
            return value

    def _add_linear(self, constraint: Constraint) -> bool:
        """A ratio of forms compared with a number is linear, if the denominator cannot be negative."""
        block, *others = blocks_of(constraint.value)
        if others or not (quotient := as_quotient(constraint.excess)):
            return False
        top, bottom = as_form(quotient.top), as_form(quotient.bottom)
        if not top or not any(top) or not bottom or min(bottom.values()) < 0:
            return False
        self.linear[block].append(Linear(constraint, Condition(top, constraint.is_equality)))
        self._conditions.pop(block, None)
        return True


def _cancelled(value: Value) -> Value:
    try:
        return without_cancelled(value)
    except ZeroDivisionError:  # Its condition is impossible, which is reported once all constraints are in.
        return value
