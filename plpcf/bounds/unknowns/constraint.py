"""What an assumption or a table says: that a formula equals a number, or passes it."""

from __future__ import annotations

import enum
from fractions import Fraction
from typing import NamedTuple

from plpcf.base.errors import Span
from plpcf.bounds.unknowns.formulas import Value


class Relation(enum.Enum):
    EQUAL = ""
    AT_LEAST = "at least "
    AT_MOST = "at most "


class Statement(NamedTuple):
    """Where a constraint comes from."""

    subject: str  # What its value is, in the user's terms.
    span: Span
    table: str = ""  # The name of the data file that says so, if one does.

    @property
    def origin(self) -> str:
        return f"the data in {self.table}" if self.table else "this assumption"


class Constraint(NamedTuple):
    value: Value
    relation: Relation
    target: Fraction
    statement: Statement

    @property
    def is_equality(self) -> bool:
        return self.relation is Relation.EQUAL

    @property
    def excess(self) -> Value:
        """Must be 0, or at least 0."""
        return self.target - self.value if self.relation is Relation.AT_MOST else self.value - self.target

    def miss(self, value: Fraction | int) -> Fraction:
        if self.is_equality:
            return abs(value - self.target)
        shortfall = value - self.target if self.relation is Relation.AT_MOST else self.target - value
        return max(Fraction(0), shortfall)
