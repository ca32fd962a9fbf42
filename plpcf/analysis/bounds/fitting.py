"""Finding the models that fit the data and the assumptions, or saying which of those fails and by how much."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from plpcf.analysis.bounds import formulas
from plpcf.analysis.bounds.constraints import Constraint, constraints_of
from plpcf.analysis.bounds.formulas import Block, blocks_of, denominators
from plpcf.analysis.bounds.linear import TOLERANCE
from plpcf.analysis.bounds.nonlinear import Program
from plpcf.analysis.bounds.space import Model, Space
from plpcf.analysis.question import Resolver
from plpcf.analysis.reasoner import Reasoner
from plpcf.errors import Error, LimitError
from plpcf.inference import engines
from plpcf.inference.circuit import Circuit, Gate
from plpcf.inference.simplify import Problem
from plpcf.options import Options
from plpcf.progress import stage, time_left
from plpcf.transform.mechanisms import check_responses

_SECONDS_TO_FIT, _SECONDS_TO_EXPLAIN = 20.0, 5.0


def fitting_models(reasoner: Reasoner, resolver: Resolver, options: Options) -> Space:
    def weigh(circuit: Circuit, gates: list[Gate]) -> list[Any]:
        return engines.weigh(Problem(circuit, [], gates), options, formulas.ring)[1:]

    check_responses(reasoner.program, options.max_responses)
    constraints = constraints_of(reasoner, resolver, weigh)
    space = Space(options.max_responses)
    with stage("fit constraints") as report:
        settled = space.add(constraints)
        report(f"{len(constraints)} in all, {len(space.couplings)} of which tie unknowns together")
        for block, sources in space.sources.items():
            if not space.polytope(block).interior:
                raise _nearest_miss(space, sources, [block])
        if any(_miss(constraint, constraint.value) > TOLERANCE for constraint in settled):
            raise _failure(space, {}, settled)
        for constraint in constraints:
            if not all(space.at({}, condition) for condition in denominators(constraint.value)):
                raise Error(f"no fitting model can give the condition of {constraint.subject}", constraint.span)
        if space.couplings:
            space.base = _coupled_model(space, constraints)
    return space


def _coupled_model(space: Space, constraints: list[Constraint]) -> Model:
    conditions = denominators(*(constraint.value for constraint in space.couplings))
    seconds = min(_SECONDS_TO_FIT, time_left() / 2)
    found = Program(space, [], space.couplings).keep_positive(conditions).minimise(0, seconds)
    if found.model is not None:
        return found.model
    if found.bound < math.inf:
        raise LimitError(f"no model that fits was found within the limit of {seconds:.3g} s", space.couplings[0].span)
    blocks = blocks_of(*(constraint.value for constraint in space.couplings))
    raise _nearest_miss(
        space, [*space.couplings, *(each for block in blocks for each in space.sources.get(block, ()))], blocks
    )


def _nearest_miss(space: Space, constraints: Sequence[Constraint], blocks: Sequence[Block]) -> Error:
    program = Program(space, [], constraints, relaxed=blocks).keep_positive(
        denominators(*(each.value for each in constraints))
    )
    model = program.nearest(min(_SECONDS_TO_EXPLAIN, time_left() / 2)).model
    if model is None:
        return Error(
            f"no model of this shape fits {constraints[-1].origin} together with the rest", constraints[-1].span
        )
    return _failure(space, model, constraints)


def _failure(space: Space, model: Model, constraints: Sequence[Constraint]) -> Error:
    reached = [(constraint, space.at(model, constraint.value) or 0) for constraint in constraints]
    worst, value = max(reversed(reached), key=lambda pair: round(_miss(*pair), 7))
    relation = "" if worst.is_equality else "at least " if worst.sign > 0 else "at most "
    message = (
        f"no model of this shape fits {worst.origin}: {worst.subject} should be {relation}{float(worst.target):.6g}, "
        f"but the nearest model gives {float(value):.6g}, which misses by {_miss(worst, value):.3g}"
    )
    hint = "check the parents and what is confounded" + "; --tolerance T lets each frequency move by T" * (
        "data" in worst.origin
    )
    return Error(message, worst.span, hint)


def _miss(constraint: Constraint, value: Any) -> float:
    excess = float(constraint.sign * (value - constraint.target))
    return abs(excess) if constraint.is_equality else max(0.0, -excess)
