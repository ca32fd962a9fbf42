"""Global optimisation by SCIP, with one variable for each node of the formulas, scaled to about 1."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import pyscipopt

from plpcf.base.progress import check_time
from plpcf.bounds.constraints.statements import Constraint
from plpcf.bounds.unknowns.formulas import (
    CERTAIN,
    Block,
    Draw,
    Form,
    Formula,
    Operation,
    Value,
    forms_of,
    nodes,
    shape_of,
)
from plpcf.bounds.unknowns.polytope import Polytope
from plpcf.bounds.unknowns.ranges import Range, Ranges
from plpcf.bounds.unknowns.region import Point
from plpcf.bounds.unknowns.space import Model, Space

_GAP = 2e-7
_NOISE = 1e-9
_HUGE = 1e12  # SCIP may stop at such a bound where there is none.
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


class Search(NamedTuple):
    bound: float  # No model gives less. Infinite if there is no model.
    model: Model | None  # The best one found. It meets the linear conditions exactly, and the couplings nearly.
    least: float = math.inf  # What the solver takes that model to give.


class _Scaled(NamedTuple):
    """A number of the model is `unit * expression`."""

    unit: Fraction
    expression: Any

    def within(self, unit: Fraction | int) -> Any:
        return float(self.unit / unit) * self.expression


class Program:
    """Some constraints, and the definitions of some values. Where a denominator is 0, its ratio is left free."""

    def __init__(self, space: Space, values: Sequence[Value], constraints: Sequence[Constraint]) -> None:
        excesses = [constraint.excess for constraint in constraints]
        self._ranges = Ranges(space, *values, *excesses)
        self._scip = scip = pyscipopt.Model()
        scip.hideOutput()
        scip.setParams(_SETTINGS)
        self._zero = pyscipopt.Expr()  # Adding it makes a number an expression.
        self._columns: dict[Block, dict[Polytope, dict[int, _Scaled]]] = {}
        self._forms: dict[tuple[Block, Any], _Scaled] = {}
        self._nodes: dict[Formula, _Scaled] = {}
        for block, forms in forms_of(*values, *excesses).items():
            pieces = self._ranges.regions[block].pieces(forms)
            self._columns[block] = {polytope: self._add_polytope(polytope, at) for polytope, at in pieces.items()}
        for node in nodes(*values, *excesses):
            check_time()
            self._nodes[node] = own = self._variable(self._ranges[node])
            self._require_zero(self._draw(node, own) if isinstance(node, Draw) else self._operation(node, own))
        self._sides = [  # Each is at least 0.
            _times(self._of(sign), self._of(excess))
            for constraint, excess in zip(constraints, excesses, strict=True)
            for sign in ((1, -1) if constraint.is_equality else (1,))
        ]

    def keep_positive(self, values: Iterable[Value], share: float) -> Program:
        """Keep each value that cannot be negative above a share of its greatest size."""
        for value in values:
            if isinstance(value, Formula) and self._ranges[value][0] >= 0:
                self._scip.addCons(_MAGNIFIED * self._nodes[value].expression >= _MAGNIFIED * share)
        return self

    def minimise(self, value: Value, seconds: float) -> Search:
        """What is small is measured in its own size, so that it keeps its digits."""
        for side in self._sides:
            self._scip.addCons(_MAGNIFIED * side.within(min(side.unit, Fraction(1))) + self._zero >= 0)
        unit = min(self._of(value).unit, Fraction(1))
        bound, model, least = self._solve(_MAGNIFIED * self._of(value).within(unit), seconds)
        scale = max(float(unit / _MAGNIFIED), sys.float_info.min)
        floor = float(self._ranges[value][0])
        return Search(max(bound * scale, floor), model, least * scale)

    def nearest(self, seconds: float) -> Model | None:
        """The model that misses its worst constraint by least."""
        slack = self._scip.addVar(lb=0)
        for side in self._sides:
            self._scip.addCons(_MAGNIFIED * side.within(1) + slack >= 0)
        self._scip.setParam("limits/absgap", 0)
        self._scip.setParam("limits/gap", 1e-3)
        return self._solve(slack, seconds).model

    def _solve(self, objective: Any, seconds: float) -> Search:
        scip = self._scip
        scip.setObjective(objective + self._zero)
        scip.setParam("limits/time", max(seconds, 0.0))
        try:
            scip.optimizeNogil()
        except Exception:  # PySCIPOpt has no exception class of its own. After numerical trouble nothing is proved.
            return Search(-math.inf, None)
        bound = scip.getDualbound()
        bound = math.copysign(math.inf, bound) if scip.isInfinity(abs(bound)) else bound
        bound = -math.inf if bound < -_HUGE else bound
        if not scip.getNSols():
            return Search(bound, None)
        return Search(bound, {block: self._point(block) for block in self._columns}, scip.getPrimalbound())

    def _point(self, block: Block) -> Point:
        mixtures = {}
        for polytope, columns in self._columns[block].items():
            found = {column: (unit, self._scip.getVal(share)) for column, (unit, share) in columns.items()}
            weights = {at: unit * Fraction(f"{share:.13g}") for at, (unit, share) in found.items() if share > _NOISE}
            mixtures[polytope] = polytope.near(weights) if weights else polytope.interior
        return Point(self._ranges.regions[block], mixtures)

    def _add_polytope(self, polytope: Polytope, forms: list[Form]) -> dict[int, _Scaled]:
        columns = {column: self._variable((0, polytope.ceiling(column))) for column in polytope.columns(forms).tolist()}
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
            region, form = self._ranges.regions[block], dict(shape)
            low, high = region.range_of(shape)
            self._forms[block, shape] = own = self._of(low) if low == high else self._variable((low, high))
            if low < high:
                terms = [self._of(form.get(CERTAIN, 0))]
                for polytope, piece in region.split(form).items():
                    terms += _terms(self._columns[block][polytope], *polytope.vector(piece))
                size = max(abs(term.unit) for term in (own, *terms))
                self._require_zero(own.within(size) - _sum(terms, size))
        unit, expression = self._forms[block, shape]
        return _Scaled(unit * scale, expression)

    def _draw(self, node: Draw, own: _Scaled) -> Any:
        terms = [_times(self._form(node.block, form), self._of(rest)) for rest, form in node.terms.items()]
        return own.expression - _sum(terms, own.unit)

    def _operation(self, node: Operation, own: _Scaled) -> Any:
        first, last = self._of(node.args[0]), self._of(node.args[-1])
        if node.name == "+":
            return own.expression - _sum([first, last], own.unit)
        if node.name == "*":
            return own.expression - _times(first, last).within(own.unit)
        if node.name == "abs":
            return own.expression - abs(first.within(own.unit))
        product = _times(own, last)
        return product.expression - first.within(product.unit)

    def _of(self, value: Value) -> _Scaled:
        if isinstance(value, Formula):
            return self._nodes[value]
        return _Scaled(abs(Fraction(value)) or Fraction(1), (value > 0) - (value < 0))

    def _variable(self, limits: Range) -> _Scaled:
        size = max(map(abs, limits))
        unit = Fraction(size) if 0 < size < math.inf else Fraction(1)
        low, high = (float(end / unit) * _MAGNIFIED if abs(end) < math.inf else None for end in limits)
        return _Scaled(unit, self._scip.addVar(lb=low, ub=high) / _MAGNIFIED)

    def _require_zero(self, expression: Any) -> None:
        self._scip.addCons(_MAGNIFIED * expression == 0)


def _terms(columns: dict[int, _Scaled], vector: Any, unit: Fraction | int) -> list[_Scaled]:
    return [_Scaled(unit * int(vector[at]) * own.unit, own.expression) for at, own in columns.items() if vector[at]]


def _times(one: _Scaled, other: _Scaled) -> _Scaled:
    return _Scaled(one.unit * other.unit, one.expression * other.expression)


def _sum(terms: Iterable[_Scaled], unit: Fraction | int) -> Any:
    return pyscipopt.quicksum(term.within(unit) for term in terms)
