"""Global optimisation by SCIP, with one variable for each node of the formulas, scaled to about 1."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import pyscipopt
from pyscipopt.scip import Expr, GenExpr

from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.algebra import forms_of, nodes
from plpcf.bounds.unknowns.constraint import Constraint, Relation
from plpcf.bounds.unknowns.forms import CERTAIN, Block, Form, Rational, Shape, shape_of
from plpcf.bounds.unknowns.formulas import BlockDraw, Combinator, Extent, Formula, Operation, Value
from plpcf.bounds.unknowns.polytope import Polytope
from plpcf.bounds.unknowns.ranges import Ranges
from plpcf.bounds.unknowns.region import Point
from plpcf.bounds.unknowns.simplex import Integers
from plpcf.bounds.unknowns.space import Candidate, ModelSpace

_GAP = 2e-7
_NOISE = 1e-9
_HUGE = 1e12  # SCIP may stop at such a bound where there is none.
_SMALLEST_TARGET = Fraction(1, 10**6)  # A constraint is measured in its target's size, down to this share of its range.
# In trouble, SCIP asks its linear solver for a thousandth of its tolerance, and that solver prints a complaint below
# 1e-10. So the tolerance stays at 1e-7, and the variables are magnified instead.
_MAGNIFIED = 100
_SETTINGS = {
    "numerics/feastol": _NOISE * _MAGNIFIED,
    "numerics/epsilon": 1e-11,
    "numerics/sumepsilon": 1e-9,
    "constraints/nonlinear/tightenlpfeastol": False,
    "propagating/obbt/dualfeastol": 1e-7,
    "limits/absgap": _GAP * _MAGNIFIED,
    "misc/catchctrlc": False,
}


class Solved(NamedTuple):
    bound: float  # No model gives less. Infinite if there is no model.
    model: Candidate | None  # The best one found. It meets the linear conditions exactly, and the couplings nearly.
    least: float = math.inf  # What the solver takes that model to give.


class _Scaled(NamedTuple):
    """A number of the model is `unit * expression`."""

    unit: Fraction
    expression: Expr

    def within(self, unit: Rational) -> Expr:
        return float(self.unit / unit) * self.expression

    def times(self, other: _Scaled) -> _Scaled:
        return _Scaled(self.unit * other.unit, self.expression * other.expression)


class GlobalProgram:
    """Some constraints, and the definitions of some values. Where a denominator is 0, its ratio is left free."""

    def __init__(self, space: ModelSpace, values: Sequence[Value], constraints: Sequence[Constraint]) -> None:
        values = [*values, *(constraint.value for constraint in constraints)]
        self._constraints = constraints
        self._space = space
        self._regions = space.regions(*values)
        self._ranges = Ranges(space, *values)
        self._scip = pyscipopt.Model()
        self._scip.hideOutput()
        self._scip.setParams(_SETTINGS)
        self._columns: dict[Block, dict[Polytope, dict[int, _Scaled]]] = {}
        self._forms: dict[tuple[Block, Shape], _Scaled] = {}
        self._nodes: dict[Formula, _Scaled] = {}
        for block, forms in forms_of(*values).items():
            pieces = self._regions[block].pieces(forms)
            self._columns[block] = {polytope: self._add_polytope(polytope, own) for polytope, own in pieces.items()}
        for node in nodes(*values):
            own = self._nodes[node] = self._variable(self._ranges[node])
            self._require_zero(self._draw(node, own) if isinstance(node, BlockDraw) else self._operation(node, own))

    def keep_positive(self, values: Iterable[Value], share: float) -> None:
        """Keep each value that cannot be negative above a share of its greatest size."""
        for value in values:
            if isinstance(value, Formula) and self._ranges[value].low >= 0:
                self._scip.addCons(_MAGNIFIED * self._nodes[value].expression >= _MAGNIFIED * share)

    def minimise(self, value: Value, seconds: float) -> Solved:
        """What is small is measured in its own size, so that it keeps its digits."""
        for constraint in self._constraints:
            self._impose(constraint)
        unit = min(self._of(value).unit, Fraction(1))
        bound, model, least = self._solve(_MAGNIFIED * self._of(value).within(unit), seconds)
        scale = max(float(unit / _MAGNIFIED), sys.float_info.min)
        return Solved(max(bound * scale, float(self._ranges[value].low)), model, least * scale)

    def nearest(self, seconds: float, gap: float, hard: Sequence[Constraint] = ()) -> Solved:
        """The model that misses its worst constraint by least, to a relative gap, and meets the hard ones."""
        slack = self._scip.addVar(lb=0)
        for constraint in self._constraints:
            if constraint in hard:
                self._impose(constraint)
                continue
            for side in self._sides(constraint, 1):
                self._scip.addCons(_MAGNIFIED * side + slack >= 0)
        self._scip.setParam("limits/absgap", 0)
        self._scip.setParam("limits/gap", gap)
        bound, model, least = self._solve(slack + 0, seconds)
        return Solved(bound / _MAGNIFIED, model, least / _MAGNIFIED)

    def _impose(self, constraint: Constraint) -> None:
        size = min(self._of(constraint.value).unit, Fraction(1))
        unit = min(size, max(abs(constraint.target) or size, size * _SMALLEST_TARGET))
        for side in self._sides(constraint, unit):
            self._scip.addCons(_MAGNIFIED * side >= 0)

    def _sides(self, constraint: Constraint, unit: Rational) -> list[Expr]:
        """Each must be at least 0."""
        excess = self._of(constraint.value).within(unit) - float(constraint.target / unit)
        if constraint.is_equality:
            return [excess, -excess]
        return [excess if constraint.relation is Relation.AT_LEAST else -excess]

    def _solve(self, objective: Expr, seconds: float) -> Solved:
        scip = self._scip
        scip.setObjective(objective)
        scip.setParam("limits/time", min(max(seconds, 0.0), _HUGE))
        try:
            scip.optimizeNogil()
        except Exception:  # PySCIPOpt has no exception class of its own. After numerical trouble nothing is proved.
            return Solved(-math.inf, None)
        bound = scip.getDualbound()
        if scip.isInfinity(abs(bound)) or bound < -_HUGE:
            bound = math.copysign(math.inf, bound)
        if not scip.getNSols():
            return Solved(bound, None)
        return Solved(bound, {block: self._point(block) for block in self._columns}, scip.getPrimalbound())

    def _point(self, block: Block) -> Point:
        mixtures = {}
        for polytope, columns in self._columns[block].items():
            weights = {}
            for column, (unit, expression) in columns.items():
                if (share := self._scip.getVal(expression)) > _NOISE:
                    weights[column] = unit * Fraction(f"{share:.13g}")
            mixtures[polytope] = polytope.near(weights) if weights else polytope.interior
        return Point(self._regions[block], mixtures)

    def _add_polytope(self, polytope: Polytope, forms: list[Form]) -> dict[int, _Scaled]:
        columns = {at: self._variable(Extent(0, polytope.ceiling(at))) for at in polytope.columns(forms).tolist()}
        for row in polytope.sums:
            self._require_zero(_sum(_terms(columns, row, 1), 1) - 1)
        for row, condition in zip(polytope.rows, polytope.conditions, strict=True):
            if terms := _terms(columns, row, 1):
                total = _MAGNIFIED * _sum(terms, max(abs(term.unit) for term in terms))
                self._scip.addCons(total == 0 if condition.is_equality else total >= 0)
        return columns

    def _form(self, block: Block, form: Form) -> _Scaled:
        """One variable for a form and all its multiples keeps the products few."""
        scale, shape = shape_of(form)
        if (block, shape) not in self._forms:
            self._forms[block, shape] = self._new_form(block, dict(shape))
        unit, expression = self._forms[block, shape]
        return _Scaled(unit * scale, expression)

    def _new_form(self, block: Block, form: Form) -> _Scaled:
        limits = self._space.conditions(block).outer_range(form, form)
        if limits.low == limits.high:
            return self._of(Fraction(limits.low))
        own = self._variable(limits)
        terms = [self._of(form.get(CERTAIN, 0))] if CERTAIN in form else []
        for polytope, piece in self._regions[block].split(form).items():
            terms += _terms(self._columns[block][polytope], *polytope.vector(piece))
        size = max(abs(term.unit) for term in (own, *terms))
        self._require_zero(own.within(size) - _sum(terms, size))
        return own

    def _draw(self, node: BlockDraw, own: _Scaled) -> Expr:
        terms = [self._form(node.block, form).times(self._of(rest)) for rest, form in node.terms.items()]
        return own.expression - _sum(terms, own.unit)

    def _operation(self, node: Operation, own: _Scaled) -> Expr | GenExpr:
        first, last = self._of(node.args[0]), self._of(node.args[-1])
        if node.operator is Combinator.SUM:
            return own.expression - _sum([first, last], own.unit)
        if node.operator is Combinator.PRODUCT:
            return own.expression - first.times(last).within(own.unit)
        if node.operator is Combinator.ABS:
            return own.expression - abs(first.within(own.unit))
        product = own.times(last)
        return product.expression - first.within(product.unit)

    def _of(self, value: Value) -> _Scaled:
        if isinstance(value, Formula):
            return self._nodes[value]
        unit = abs(Fraction(value)) or Fraction(1)
        return _Scaled(unit, Expr() + float(value / unit))

    def _variable(self, limits: Extent) -> _Scaled:
        check_time()
        size = limits.size
        unit = Fraction(size) if 0 < size < math.inf else Fraction(1)
        low, high = (float(end / unit) * _MAGNIFIED if -math.inf < end < math.inf else None for end in limits)
        return _Scaled(unit, self._scip.addVar(lb=low, ub=high) / _MAGNIFIED)

    def _require_zero(self, expression: Expr | GenExpr) -> None:
        self._scip.addCons(_MAGNIFIED * expression == 0)


def _terms(columns: dict[int, _Scaled], vector: Integers, unit: Rational) -> list[_Scaled]:
    return [_Scaled(unit * int(vector[at]) * own.unit, own.expression) for at, own in columns.items() if vector[at]]


def _sum(terms: Iterable[_Scaled], unit: Rational) -> Expr:
    return pyscipopt.quicksum(term.within(unit) for term in terms)
