"""Linear programs over non-negative variables, solved by SCIP's simplex method."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyscipopt

from plpcf.errors import Error

TOLERANCE = 1e-9


class Unbounded(Exception):
    pass


def minimise(cost: Any, equal: Any, at_least: Any, targets: Any = None, upper: Any = None) -> Any:
    """The x >= 0 of least cost with `equal @ x == targets` (0 by default) and `at_least @ x >= 0`. None if there is none."""
    solution = _solve(cost, equal, at_least, targets, upper)
    if solution is None and cost.any() and _solve(0 * cost, equal, at_least, targets, upper) is not None:
        raise Unbounded
    return solution


def _solve(cost: Any, equal: Any, at_least: Any, targets: Any, upper: Any) -> Any:
    program = pyscipopt.LP()
    program.setRealParam(pyscipopt.SCIP_LPPARAM.FEASTOL, TOLERANCE)
    program.setRealParam(pyscipopt.SCIP_LPPARAM.DUALFEASTOL, TOLERANCE)
    infinity = program.infinity()
    limits = [infinity] * len(cost) if upper is None else np.minimum(upper, infinity).tolist()
    program.addCols([[] for _ in cost], cost.tolist(), [0.0] * len(cost), limits)
    sides = [0.0] * len(equal) if targets is None else list(targets)
    rows = [list(zip(np.flatnonzero(row).tolist(), row[row != 0].tolist(), strict=True)) for row in (*equal, *at_least)]
    program.addRows(rows, sides + [0.0] * len(at_least), sides + [infinity] * len(at_least))
    try:
        program.solve()
    except Exception as fault:  # PySCIPOpt has no exception class of its own.
        raise Error(f"the linear solver failed on this model's numbers: {fault}") from None
    return np.maximum(program.getPrimal(), 0) if program.isOptimal() else None
