"""Finding the models that meet some constraints exactly, or saying which of those fails and by how much."""

from __future__ import annotations

import contextlib
import copy
import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from plpcf.base.errors import Error, LimitError, OutOfTime
from plpcf.base.progress import time_left, time_limit
from plpcf.bounds.constraints.causes import add_independences, has_separate_causes
from plpcf.bounds.constraints.rewriting import RewritingSpace
from plpcf.bounds.solvers.extremes import FLOORS
from plpcf.bounds.solvers.polishing import polished
from plpcf.bounds.solvers.polynomial.bernstein import Bernstein
from plpcf.bounds.solvers.unsuitable import Unsuitable
from plpcf.bounds.unknowns.algebra import blocks_of, denominators
from plpcf.bounds.unknowns.constraint import Constraint
from plpcf.bounds.unknowns.forms import Block, Event
from plpcf.bounds.unknowns.formulas import Formula
from plpcf.bounds.unknowns.space import Candidate, ModelSpace
from plpcf.syntax.terms import Struct
from plpcf.transform.parameters.mechanisms import Mechanism

ROUNDING = 1e-9  # A miss as small as that of thirds written in decimals.

_SECONDS_TO_LOOK, _SECONDS_TO_FIT = 2.0, 10.0
_SECONDS_TO_EXPLAIN = 3.0
_FIT_PRECISION = 1e-11
_FEW_COUPLINGS = 32
_MAX_ROUNDINGS = 3
_GUESSES, _HALVINGS_BETWEEN_GUESSES = 20, 10


class _Unfound(LimitError):
    """The search for a model that meets the couplings has ended with no verdict."""


class Reached(NamedTuple):
    """A constraint, with its value in the nearest model."""

    constraint: Constraint
    value: Fraction

    @property
    def miss(self) -> float:
        return float(self.constraint.miss(self.value))

    @property
    def is_rounding(self) -> bool:
        """Nothing is rounded to 0 or 1."""
        margin = min(abs(self.constraint.target), abs(1 - self.constraint.target))
        return self.miss <= min(ROUNDING, float(margin) / 10**6)

    @property
    def is_met_by_a_fit(self) -> bool:
        """A numerical fit may also round a difference to 0, or a ratio to 1."""
        value, _, target, _ = self.constraint
        is_inside = isinstance(value, Formula) and target not in value.limits
        return self.is_rounding or (is_inside and self.miss <= _FIT_PRECISION)

    def error(self, hint: str = "check the parents and what is confounded") -> Error:
        _, relation, target, statement = self.constraint
        message = (
            f"no model of this shape fits {statement.origin}: {statement.subject} should be "
            f"{relation.value}{float(target):.6g}, but the nearest model gives {float(self.value):.6g}, "
            f"which misses by {self.miss:.3g}"
        )
        return Error(message, statement.span, hint)


class Spaces:
    """Makes the space of the models of one shape that meet some constraints."""

    def __init__(
        self, mechanisms: Mapping[Struct, Mechanism], max_responses: int, occurred: Collection[Event] = ()
    ) -> None:
        """The events that `occurred` are possible in every model."""
        self._occurred = occurred
        self.mechanisms = mechanisms
        self._max_responses = max_responses
        self.is_relaxed = False  # Separate hidden causes then count as one, which gives outer bounds.

    def relaxed(self) -> Spaces:
        spaces = copy.copy(self)
        spaces.is_relaxed = True
        return spaces

    def find(self, constraints: Sequence[Constraint]) -> RewritingSpace | None:
        """None if no model meets the constraints, or none is found soon, or they tie too much together to look."""
        space = self._constrained(constraints)
        return space if len(space.couplings) <= _FEW_COUPLINGS and is_inhabited(space, constraints) else None

    def require(self, constraints: Sequence[Constraint], guess: Candidate | None = None) -> RewritingSpace:
        """Targets may move by rounding. Beyond that, the error names the constraint that is missed by most."""
        for attempts_left in reversed(range(_MAX_ROUNDINGS)):
            space = self._constrained(constraints)
            conflicts = [each for conflict in _conflicts(space, constraints) for each in conflict]
            if not conflicts:
                break
            if not attempts_left or not all(each.is_rounding for each in conflicts):
                raise _worst(conflicts).error()
            constraints = rounded(constraints, conflicts)
        tied = blocks_of(*(each.value for each in space.couplings))
        if guess and guess.keys() >= set(tied) and space.meets(guess, space.couplings):
            space.base = {block: guess[block] for block in tied}
        elif not _has_base(space, _SECONDS_TO_FIT, guess):
            raise _coupling_failure(space)
        return space

    def _constrained(self, constraints: Sequence[Constraint]) -> RewritingSpace:
        space = RewritingSpace(self.mechanisms, self._max_responses)
        space.constrain(constraints)
        if not self.is_relaxed:
            add_independences(space, self._occurred)
        elif any(has_separate_causes(block, self.mechanisms) for block in space.empty_blocks()):
            space = RewritingSpace(self.mechanisms, self._max_responses)
            space.sets_aside = True
            space.constrain(constraints)
        return space


def rounded(constraints: Sequence[Constraint], reached: Sequence[Reached]) -> list[Constraint]:
    """With the targets that were missed moved to what was reached."""

    def claim(constraint: Constraint) -> Constraint:
        return constraint._replace(value=0)  # A space may have simplified the value.

    moved = {claim(each.constraint): each.value for each in reached if each.miss}
    return [each._replace(target=moved.get(claim(each), each.target)) for each in constraints]


def is_inhabited(space: ModelSpace, constraints: Sequence[Constraint] = ()) -> bool:
    """Whether some model is soon found in the space, and can give the conditions of the constraints."""
    if space.empty_blocks() or any(each.miss for each in _settled(space)):
        return False
    try:
        return _without_condition(space, constraints) is None and _has_base(space, _SECONDS_TO_LOOK)
    except _Unfound:
        return False


def _settled(space: ModelSpace) -> list[Reached]:
    return [Reached(each, Fraction(each.value)) for each in space.settled if not isinstance(each.value, Formula)]


def _without_condition(space: ModelSpace, constraints: Sequence[Constraint]) -> Constraint | None:
    for constraint in constraints:
        if not all(space.at({}, condition) for condition in denominators(constraint.value)):
            return constraint
    return None


def _conflicts(space: ModelSpace, constraints: Sequence[Constraint]) -> Iterator[list[Reached]]:
    """Sets of constraints that cannot all be met exactly, leaving the couplings aside."""
    empty = space.empty_blocks()
    yield from (_nearest(space, [block], []) for block in empty)
    yield from ([each] for each in _settled(space) if each.miss)
    if not empty and (constraint := _without_condition(space, constraints)):
        # Conditional probabilities that clash are all met where their condition is impossible.
        reached = _nearest(space, blocks_of(constraint.value), [])
        miss = max((each.miss for each in reached), default=0)
        if not (miss > FLOORS[-1] or 0 < miss <= ROUNDING):
            raise _no_condition(constraint)
        yield reached


def _has_base(space: ModelSpace, seconds: float, near: Candidate | None = None) -> bool:
    """Look for one model that meets the couplings, and keep it."""
    for guess in itertools.chain([near] if near else [], _guesses(space, min(seconds, time_left() / 4))):
        if (model := polished(space, guess, space.couplings)) is not None:
            space.base = model
            return True
    return False


def _guesses(space: ModelSpace, seconds: float) -> Iterator[Candidate]:
    """Models that nearly meet the couplings, the cheapest first."""
    yield {}
    from plpcf.bounds.solvers.nonlinear import GlobalProgram

    conditions = denominators(*(each.value for each in space.couplings))
    for floor in [*reversed(FLOORS), 0] if conditions else [0]:
        program = GlobalProgram(space, [], space.couplings)
        program.keep_positive(conditions, floor)
        solved = program.minimise(0, seconds)
        if solved.model is not None:
            yield solved.model
        elif solved.bound < math.inf:
            raise _Unfound(f"no model that fits was found within {seconds:.3g} s", space.couplings[0].statement.span)
    if solved.model is None:
        return
    with contextlib.suppress(Unsuitable, OutOfTime):  # SCIP's tolerance may hide a very small constraint from it.
        with time_limit(seconds):
            bernstein = Bernstein(space, 0, space.couplings)
        for _ in range(_GUESSES):
            yield bernstein.best()
            bernstein.refine(_HALVINGS_BETWEEN_GUESSES)


def _coupling_failure(space: ModelSpace) -> Error:
    reached = _nearest(space, blocks_of(*(each.value for each in space.couplings)), space.couplings)
    worst = _worst(reached)
    conditional = [each for each in space.couplings if denominators(each.value)]
    if conditional and worst.miss <= FLOORS[-1] and not _has_room_for_conditions(space):
        return _no_condition(conditional[0])
    if worst.miss <= FLOORS[0]:
        message = "cannot tell whether a model fits: this ties unknowns together, and asks more precision than 1e-7"
        return LimitError(message, space.couplings[0].statement.span)
    return worst.error()


def _has_room_for_conditions(space: ModelSpace) -> bool:
    """Whether the constraints with no condition leave room for the conditions of the others."""
    from plpcf.bounds.solvers.nonlinear import GlobalProgram

    conditions = denominators(*(each.value for each in space.couplings))
    program = GlobalProgram(space, conditions, [each for each in space.couplings if not denominators(each.value)])
    program.keep_positive(conditions, FLOORS[0])
    return program.minimise(0, min(_SECONDS_TO_EXPLAIN, time_left() / 2)).bound < math.inf


def _nearest(space: ModelSpace, blocks: Collection[Block], couplings: Sequence[Constraint]) -> list[Reached]:
    """The constraints on some blocks, with their values in the model that misses the worst of them by least."""
    from plpcf.bounds.solvers.nonlinear import GlobalProgram

    constraints = [*couplings, *(each.constraint for block in blocks for each in space.linear.get(block, ()))]
    if not constraints:
        return []
    freed = space.copy(freed=blocks)
    program = GlobalProgram(freed, [], constraints)
    program.keep_positive(denominators(*(each.value for each in constraints)), FLOORS[1])
    model = program.nearest(min(_SECONDS_TO_EXPLAIN, time_left() / 2), gap=1e-3).model or {}
    return [Reached(each, freed.at(model, each.value) or Fraction(0)) for each in constraints]


def _worst(reached: list[Reached]) -> Reached:
    """Of several that miss by the same, the last one is named."""
    return max(reversed(reached), key=lambda each: float(f"{each.miss:.3g}"))


def _no_condition(constraint: Constraint) -> Error:
    statement = constraint.statement
    return Error(f"no fitting model can give the condition of {statement.subject}", statement.span)
