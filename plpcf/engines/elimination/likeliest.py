"""The likeliest context: elimination with maxima in place of sums, and then the way back (Dechter 1999)."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from plpcf.base.machine import SMALLEST_FLOAT
from plpcf.base.progress import check_time
from plpcf.engines.arrays.numeric import Array
from plpcf.engines.branching import Viterbi, require_possible
from plpcf.engines.elimination.factors import table_nodes
from plpcf.engines.elimination.steps import Share, Steps


def likeliest_values(steps: Steps, best: Sequence[Viterbi], query: int | None) -> dict[int, int]:
    """`best` has the likeliest way to each entry of each table, with its weight as a Decimal."""
    logarithms = functools.cache(_logarithms)
    nodes = table_nodes(steps)
    factors = [logarithms(own)[entries] for own, entries in zip(best, nodes, strict=True)]
    if query is not None:
        _require(steps.shares[query], steps, factors)
    forward = steps.steps[: steps.total + 1 - steps.first]
    for left, right, alignment, _ in forward:
        check_time()
        factors.append(np.max(factors[left][alignment.left] + factors[right][alignment.right], axis=alignment.summed))
    require_possible(factors[steps.total] > -math.inf)

    states: dict[int, int] = {}

    def known_part(factor: int) -> tuple[int | slice, ...]:
        return tuple([states.get(variable, slice(None)) for variable in steps.scopes[factor]])

    for left, right, alignment, _ in reversed(forward):
        if alignment.summed:
            weights = factors[left][known_part(left)] + factors[right][known_part(right)]
            states[steps.scopes[left][0]] = int(weights.argmax())
    return {
        table.choices[choice]: value
        for number, table in enumerate(steps.tables)
        for choice, value in best[number].values(int(nodes[number][known_part(number)])).items()
    }


def _logarithms(best: Viterbi) -> Array:
    """They cannot underflow."""
    return np.array([math.log(each) if each > SMALLEST_FLOAT else float(Decimal(each).ln()) for each in best.weights])


def _require(query: Share, steps: Steps, tables: list[Array]) -> None:
    """Rule out, in one table, the states in which the query fails."""
    require_possible(bool(query.entries))
    for variable in steps.scopes[query.factor]:
        table = next(table for table, scope in enumerate(steps.scopes) if variable in scope)
        by_state = np.moveaxis(tables[table], steps.scopes[table].index(variable), 0)
        by_state[[state for state in range(len(by_state)) if state not in query.entries]] = -math.inf
