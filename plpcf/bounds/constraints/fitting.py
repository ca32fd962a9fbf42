"""Finding the models that fit the data and the assumptions, or saying which of those fails and by how much."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from typing import Any

from plpcf.base.errors import Error, LimitError
from plpcf.base.progress import stage, time_left
from plpcf.bounds.constraints.shape import check_shape
from plpcf.bounds.constraints.statements import Constraint, constraints_of
from plpcf.bounds.solvers.extremes import FLOORS
from plpcf.bounds.unknowns.formulas import Block, blocks_of, denominators
from plpcf.bounds.unknowns.space import Model, Space
from plpcf.grounding.reasoner import Reasoner
from plpcf.questions.resolver import Resolver
from plpcf.transform.mechanisms import mechanisms_of

Reached = list[tuple[Constraint, Any]]  # Constraints, each with its value in the nearest model.

_SECONDS_TO_FIT, _SECONDS_TO_EXPLAIN = 10.0, 3.0
_ROUNDING = 1e-9  # A disjunction's sum may be off by as much.
_MAX_ROUNDINGS = 3


def fitting_models(reasoner: Reasoner, resolver: Resolver) -> Space:
    mechanisms = mechanisms_of(reasoner.program)
    check_shape(reasoner, mechanisms)
    constraints = constraints_of(reasoner, resolver, mechanisms)
    with stage("fit constraints") as report:
        for attempts_left in reversed(range(_MAX_ROUNDINGS)):
            space = Space(mechanisms, reasoner.options.max_responses)
            space.constrain(constraints)
            shifted: dict[Any, Fraction] = {}
            for reached in _conflicts(space, constraints):
                if not attempts_left or not all(_is_rounding(*pair) for pair in reached):
                    raise _failure(reached)
                shifted |= {each.source: value for each, value in reached if each.miss(value)}
            if not shifted:
                break
            constraints = [each._replace(target=shifted.get(each.source, each.target)) for each in constraints]
        report(f"{len(constraints)} in all, {len(space.couplings)} of which tie unknowns together")
        if space.couplings:
            space.base = _coupled_model(space)
    return space


def _conflicts(space: Space, constraints: list[Constraint]) -> Iterator[Reached]:
    """Sets of constraints that cannot all be met exactly."""
    empty = space.empty_blocks()
    yield from (_nearest(space, [block], []) for block in empty)
    yield from ([(each, each.value)] for each in space.settled if each.miss(each.value))
    for constraint in () if empty else constraints:
        if not all(space.at({}, condition) for condition in denominators(constraint.value)):
            # Conditional probabilities that clash are all met where their condition is impossible.
            reached = _nearest(space, blocks_of(constraint.value), [])
            miss = _worst_miss(reached)
            if not (miss > FLOORS[-1] or 0 < miss <= _ROUNDING):
                raise _no_condition(constraint)
            yield reached
            return


def _is_rounding(constraint: Constraint, value: Any) -> bool:
    """Whether a miss is as small as that of thirds written in decimals. Nothing is rounded to 0 or 1."""
    margin = min(abs(constraint.target), abs(1 - constraint.target))
    return constraint.miss(value) <= min(_ROUNDING, float(margin) / 10**6)


def _coupled_model(space: Space) -> Model:
    from plpcf.bounds.solvers.nonlinear import Program

    values = [constraint.value for constraint in space.couplings]
    conditions, seconds = denominators(*values), min(_SECONDS_TO_FIT, time_left() / 4)
    for floor in [*reversed(FLOORS), 0] if conditions else [0]:
        bound, model, _ = Program(space, [], space.couplings).keep_positive(conditions, floor).minimise(0, seconds)
        if model is not None and space.meets(model, space.couplings):
            return model
    if model is None and bound < math.inf:
        raise LimitError(f"no model that fits was found within {seconds:.3g} s", space.couplings[0].span)
    undefined = [each for each in space.couplings if model is not None and space.at(model, each.value) is None]
    reached = _nearest(space, blocks_of(*values), space.couplings)
    if undefined and _worst_miss(reached) <= FLOORS[-1]:
        raise _no_condition(undefined[0])
    if _worst_miss(reached) <= FLOORS[0]:
        message = "cannot tell whether a model fits: this ties unknowns together, and asks more precision than 1e-7"
        raise LimitError(message, space.couplings[0].span)
    raise _failure(reached)


def _nearest(space: Space, blocks: Collection[Block], couplings: Sequence[Constraint]) -> Reached:
    """The constraints on some blocks, with their values in the model that misses the worst of them by least."""
    from plpcf.bounds.solvers.nonlinear import Program

    constraints = [*couplings, *(constraint for block in blocks for constraint, _ in space.linear.get(block, ()))]
    if not constraints:
        return []
    freed, conditions = space.freed(blocks), denominators(*(each.value for each in constraints))
    program = Program(freed, [], constraints).keep_positive(conditions, FLOORS[1])
    model = program.nearest(min(_SECONDS_TO_EXPLAIN, time_left() / 2)) or {}
    return [(each, freed.at(model, each.value) or Fraction(0)) for each in constraints]


def _failure(reached: Reached) -> Error:
    """Of several that miss by the same, the last one is named."""
    worst, value = max(reversed(reached), key=lambda pair: float(f"{pair[0].miss(pair[1]):.3g}"))
    relation = "" if worst.is_equality else "at least " if worst.sign > 0 else "at most "
    message = (
        f"no model of this shape fits {worst.origin}: {worst.subject} should be {relation}{float(worst.target):.6g}, "
        f"but the nearest model gives {float(value):.6g}, which misses by {worst.miss(value):.3g}"
    )
    hint = "check the parents and what is confounded"
    has_data = any(constraint.table for constraint, _ in reached)
    return Error(message, worst.span, hint + "; --tolerance T lets each frequency move by T" * has_data)


def _no_condition(constraint: Constraint) -> Error:
    return Error(f"no fitting model can give the condition of {constraint.subject}", constraint.span)


def _worst_miss(reached: Reached) -> float:
    return max((constraint.miss(value) for constraint, value in reached), default=0)
