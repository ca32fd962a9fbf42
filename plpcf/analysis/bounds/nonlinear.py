"""Global optimisation by SCIP, with one variable for each node of the formulas, scaled to about 1."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pyscipopt

from plpcf.analysis.bounds.constraints import Constraint
from plpcf.analysis.bounds.formulas import Block, Draw, Formula, Operation, Value, nodes
from plpcf.analysis.bounds.linear import TOLERANCE
from plpcf.analysis.bounds.ranges import Ranges
from plpcf.analysis.bounds.space import Model, Space

_GAP = 2e-7
_LEAST_POSITIVE = 1e-6


class Search(NamedTuple):
    bound: float  # No model gives less. Infinite if there is no model.
    model: Model | None  # The best one found.


class Program:
    """The constraints, and the definitions of some values. Where a denominator is 0, its ratio is left free."""

    def __init__(
        self, space: Space, values: Sequence[Value], constraints: Sequence[Constraint], relaxed: Sequence[Block] = ()
    ) -> None:
        """The `relaxed` blocks lose their own linear conditions."""
        excesses = [constraint.excess for constraint in constraints]
        self._polytopes = {
            block: polytope.relaxed() if block in relaxed else polytope
            for block, polytope in space.polytopes(*values, *excesses).items()
        }
        self._ranges = Ranges(self._polytopes, *values, *excesses)
        self._scip = scip = pyscipopt.Model()
        scip.hideOutput()
        scip.setParams(
            {
                "numerics/feastol": TOLERANCE,
                "numerics/epsilon": 1e-11,
                "numerics/sumepsilon": 1e-10,
                "misc/catchctrlc": False,
            }
        )
        scip.setParams({"constraints/nonlinear/tightenlpfeastol": False, "propagating/obbt/dualfeastol": 1e-7})
        self._scaled: dict[Formula, tuple[Fraction, Any]] = {}
        self._columns: dict[Block, tuple[Any, list[Any]]] = {}
        self._forms: dict[tuple[Block, bytes], Any] = {}
        every_node = nodes(*values, *excesses)
        for block in self._polytopes:
            self._add_block(block, [node for node in every_node if isinstance(node, Draw) and node.block == block])
        for node in every_node:
            self._add_node(node)
        # How far the constraints may be missed.
        self._slack = scip.addVar(lb=0, ub=0)
        for constraint, excess in zip(constraints, excesses, strict=True):
            scip.addCons(self._expression(excess) + self._slack >= 0)
            if constraint.is_equality:
                scip.addCons(self._expression(excess) - self._slack <= 0)

    def keep_positive(self, values: Sequence[Value]) -> Program:
        for value in values:
            if isinstance(value, Formula) and self._ranges[value][0] >= 0:
                self._scip.addCons(self._scaled[value][1] >= _LEAST_POSITIVE)
        return self

    def minimise(self, value: Value, seconds: float, relative: bool = False) -> Search:
        """With `relative`, the value is measured in its own greatest size."""
        return self._solve(self._expression(value, self._unit(value) if relative else Fraction(1)), seconds)

    def nearest(self, seconds: float) -> Search:
        """The model that misses its worst constraint by least."""
        self._scip.chgVarUb(self._slack, None)
        return self._solve(self._slack, seconds)

    def _solve(self, objective: Any, seconds: float) -> Search:
        scip = self._scip
        scip.setObjective(objective + 0 * self._slack)
        scip.setParams({"limits/time": max(seconds, 0.0), "limits/absgap": _GAP})
        try:
            scip.optimizeNogil()
        except Exception:  # PySCIPOpt has no exception class of its own. After numerical trouble nothing is proved.
            return Search(-math.inf, None)
        bound = scip.getDualbound()
        bound = math.copysign(math.inf, bound) if scip.isInfinity(abs(bound)) else bound
        if not scip.getNSols():
            return Search(bound, None)
        model = {}
        for block, (firsts, variables) in self._columns.items():
            weights = np.array([scip.getVal(variable) for variable in variables])
            model[block] = self._polytopes[block].point(np.where(weights > 10 * TOLERANCE, weights, 0), firsts)
        return Search(bound, model)

    def _add_block(self, block: Block, draws: list[Draw]) -> None:
        polytope, scip = self._polytopes[block], self._scip
        firsts, _ = polytope.classes(*(polytope.vector(form)[1] for node in draws for form in node.terms.values()))
        self._columns[block] = firsts, [scip.addVar(lb=0, ub=1) for _ in firsts]
        for rows, low, high in ((polytope.sums, 1, 1), (polytope.equal, 0, 0), (polytope.at_least, 0, None)):
            for row in rows:
                scip.addCons(pyscipopt.ExprCons(self._sum(block, row), lhs=low, rhs=high))

    def _sum(self, block: Block, vector: Any) -> Any:
        firsts, variables = self._columns[block]
        return pyscipopt.quicksum(
            weight * variable for weight, variable in zip(vector[firsts].tolist(), variables, strict=True) if weight
        )

    def _form(self, block: Block, vector: Any) -> Any:
        """One variable for a form keeps the products few."""
        name = block, vector.tobytes()
        if name not in self._forms:
            polytope = self._polytopes[block]
            low, high = polytope.lowest(vector), -polytope.lowest(-vector)
            self._forms[name] = low
            if high - low > 1e-12:
                self._forms[name] = self._scip.addVar(lb=low, ub=high)
                self._scip.addCons(self._forms[name] == self._sum(block, vector))
        return self._forms[name]

    def _add_node(self, node: Formula) -> None:
        unit, scip = self._unit(node), self._scip
        low, high = (float(end / unit) if math.isfinite(end) else None for end in self._ranges[node])
        variable = scip.addVar(lb=low, ub=high)
        self._scaled[node] = unit, variable
        if isinstance(node, Draw):
            terms = [(*self._polytopes[node.block].vector(form), rest) for rest, form in node.terms.items()]
            scip.addCons(
                variable
                == pyscipopt.quicksum(
                    self._form(node.block, vector) * self._expression(rest, unit / scale)
                    for scale, vector, rest in terms
                )
            )
            return
        assert isinstance(node, Operation)
        first, last = node.args[0], node.args[-1]
        if node.name == "+":
            scip.addCons(variable == self._expression(first, unit) + self._expression(last, unit))
        elif node.name == "*":
            scip.addCons(
                variable == self._expression(first, unit / self._unit(last)) * self._expression(last, self._unit(last))
            )
        elif node.name == "abs":
            scip.addCons(variable == abs(self._expression(first, unit)))
        else:
            scip.addCons(
                variable * self._expression(last, self._unit(last)) == self._expression(first, unit * self._unit(last))
            )

    def _unit(self, value: Value) -> Fraction:
        size = max(map(abs, self._ranges[value]))
        return Fraction(size) if 0 < size < math.inf else Fraction(1)

    def _expression(self, value: Value, unit: Fraction = Fraction(1)) -> Any:
        if not isinstance(value, Formula):
            return float(value / unit)
        scale, variable = self._scaled[value]
        return float(scale / unit) * variable
