"""Bounds on each row of a mechanism, whatever the blanks hide (Horowitz and Manski 1998).

With `missing(unknown)` in several columns, the exact constraints tie many blocks together. These follow from them, and
are linear, so that there are useful outer bounds even if no search ends.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from plpcf.bounds.constraints.causes import row_at
from plpcf.bounds.samples.families import Cells
from plpcf.bounds.unknowns.constraint import Constraint, Relation, Statement
from plpcf.bounds.unknowns.forms import form_of
from plpcf.bounds.unknowns.formulas import draw
from plpcf.fitting.arms import BLANK
from plpcf.syntax.terms import Struct
from plpcf.transform.parameters.mechanisms import Mechanism


def worst_cases(
    cells: Cells, chances: Sequence[Fraction], mechanisms: Mapping[Struct, Mechanism]
) -> Iterator[Constraint]:
    """From the fitted share of each row. What is left over may be anything."""
    arm = cells.arm
    codes = cells.codes
    shares = np.array(chances, object)[cells.entries].prod(axis=1)
    for column in cells.steps[-1]:
        mechanism = mechanisms.get(column.variable)
        if not mechanism or len(mechanism.group) > 1 or not arm.is_readable(column):
            continue
        parents = [each for each in arm.columns if each.variable in mechanism.parents]
        shown = codes[:, [parent.position for parent in parents]]
        for setting in itertools.product(*(range(len(parent.literals)) for parent in parents)):
            is_sure = (shown == setting).all(axis=1)
            is_ruled_out = ((shown != setting) & (shown != BLANK)).any(axis=1)
            given = dict(zip((parent.variable for parent in parents), setting, strict=True))
            condition = [parent.literals[code] for parent, code in zip(parents, setting, strict=True)]
            row = row_at(mechanism, arm.imposed | given)
            for value, literal in enumerate(column.literals):
                has_value = codes[:, column.position] == value
                if sure := shares[is_sure & has_value].sum():
                    against = 1 - shares[is_ruled_out | has_value].sum()
                    statement = Statement(arm.subject([literal], condition), arm.table.span, arm.table.name)
                    least = sure / (sure + against)
                    yield Constraint(draw(row.group, form_of(row, value)), Relation.AT_LEAST, least, statement)
