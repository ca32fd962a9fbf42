"""`--tolerance`: in place of a fit, every model counts whose frequencies are all near those of the tables."""

from __future__ import annotations

import contextlib
import decimal
import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from plpcf.base.errors import Error, LimitError
from plpcf.base.progress import time_left, time_limit
from plpcf.bounds.samples.columns import GroundArm
from plpcf.bounds.unknowns.algebra import denominators
from plpcf.bounds.unknowns.constraint import Constraint, Relation, Statement
from plpcf.bounds.unknowns.space import ModelSpace
from plpcf.measures.measure import Expectation

_MAX_CELLS = 4096
_SECONDS = 4.0
_LEAST_SELECTED = 1e-5
_GAP = 0.02
_ROUNDING_UP = decimal.Context(prec=2, rounding=decimal.ROUND_CEILING)


def frequencies(arms: Sequence[GroundArm]) -> list[Constraint]:
    """That each cell of each arm has exactly its frequency."""
    return [each for arm in arms for each in _of_arm(arm)]


def within(exact: Sequence[Constraint], tolerance: Fraction) -> Iterator[Constraint]:
    for each in exact:
        if each.target > tolerance:
            yield each._replace(relation=Relation.AT_LEAST, target=each.target - tolerance)
        if each.target + tolerance < 1:
            yield each._replace(relation=Relation.AT_MOST, target=each.target + tolerance)


def advice(prior: ModelSpace, arms: Sequence[GroundArm], nearest: ModelSpace | None = None) -> str | None:
    """Name the smallest tolerance with which some model of the prior space fits, or the best that is quickly found.

    The `nearest` models, those of the best fit, show one that is enough.
    """
    from plpcf.bounds.solvers.nonlinear import GlobalProgram

    enough, too_small = 1.0, 0.0
    with contextlib.suppress(Error), time_limit(min(_SECONDS, time_left() / 2)):
        exact = frequencies(arms)
        if nearest:
            enough = max(float(each.miss(nearest.at(nearest.base, each.value) or 0)) for each in exact)
        program = GlobalProgram(prior, [], [*exact, *prior.couplings])
        program.keep_positive(denominators(*(each.value for each in exact)), _LEAST_SELECTED)
        solved = program.nearest(time_left(), _GAP, hard=prior.couplings)
        enough, too_small = min(enough, solved.least), solved.bound
    if not 1e-8 < enough < 1:
        return None
    shown = _ROUNDING_UP.create_decimal(f"{enough:.6g}").normalize()
    is_smallest = too_small >= enough * (1 - 2 * _GAP)
    return f"--tolerance {shown:f} lets each frequency move {'just ' if is_smallest else ''}far enough"


def _of_arm(arm: GroundArm) -> Iterator[Constraint]:
    table = arm.table
    if table.blank:
        raise Error("a table with blanks cannot have a tolerance", table.span, "leave it out, and the model is fitted")
    columns = sorted(arm.columns, key=lambda column: column.position)
    if math.prod(len(column.gates) for column in columns) > _MAX_CELLS:
        raise LimitError(f"with a tolerance, a table may have at most {_MAX_CELLS} cells", table.span)
    cells = list(itertools.product(*map(range, arm.sizes)))
    gates = [arm.circuit.all(column.gates[cell[column.position]] for column in columns) for cell in cells]
    chances = arm.chances([Expectation.probability(gate, arm.selection) for gate in gates])
    counts = dict(zip(map(tuple, arm.codes.tolist()), arm.counts, strict=True))
    total = sum(arm.counts)
    for cell, chance in zip(cells, chances, strict=True):
        subject = arm.subject([column.literals[cell[column.position]] for column in columns])
        share = Fraction(counts.get(cell, 0), total)
        yield Constraint(chance, Relation.EQUAL, share, Statement(subject, table.span, table.name))
