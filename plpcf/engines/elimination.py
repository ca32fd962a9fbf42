"""Variable elimination. It wins where treewidth is low, however long the evidence."""

from __future__ import annotations

import math
from collections import defaultdict
from decimal import Decimal
from typing import Any

import numpy as np

from plpcf.base.progress import check_time
from plpcf.circuit.gates import ALWAYS, Gate
from plpcf.engines import Report, Ring, TooLarge, decimals
from plpcf.engines.schedule import Schedule
from plpcf.engines.tables import Table, Tables

_BYTES_PER_FLOAT, _BYTES_PER_OBJECT = 24, 400
_ENTRIES_WORTH_FLOATS = 50  # Smaller tables are as quick in Decimals, which cannot underflow.
_TIMES_MEMORY = 20  # All the tables together may be this much larger than those that fit in memory at once.
_SMALLEST_FLOAT = Decimal("1e-300")


def weigh(tables: Tables, plan: Schedule, queries: list[Gate], ring: Ring, memory: int, report: Report) -> list[Any]:
    asked = {gate: tables.where(gate) for gate in queries if abs(gate) != ALWAYS}

    def solve(dtype: type, bytes_per_entry: int) -> list[Any]:
        # The way back to the queries keeps a part of every table on its path.
        if max(plan.largest, plan.entries / (4 if len(asked) > 1 else _TIMES_MEMORY)) * bytes_per_entry > memory:
            raise TooLarge(f"variable elimination needs a table of {plan.largest:.1e} entries")
        total, marginals = _eliminate(tables, plan.order, {variable for variable, _ in asked.values()}, dtype)

        def weight(gate: Gate) -> Any:
            if gate not in asked:
                return total if gate == ALWAYS else 0
            variable, states = asked[gate]
            return sum(marginals[variable][state] for state in states)

        return [total, *map(weight, queries)]

    report(f"largest table {plan.largest:.0f}")
    if ring is decimals and plan.entries > _ENTRIES_WORTH_FLOATS * len(plan.order):
        try:
            with np.errstate(under="raise", over="raise"):
                return solve(float, _BYTES_PER_FLOAT)
        except FloatingPointError:
            report("beyond the range of floats")
    return solve(object, _BYTES_PER_OBJECT)


class _Factor:
    """`values * 2**exponent`, with an axis for each variable of `scope`, which is in elimination order."""

    __slots__ = ("scope", "values", "exponent", "sources")

    def __init__(self, scope: tuple[int, ...], values: Any, exponent: int = 0, sources: Any = None) -> None:
        self.scope, self.values, self.exponent = scope, values, exponent
        self.sources = sources  # How it was made, if the way back to a query leads through it.

    def times(self, other: _Factor) -> _Factor:
        scope = self.scope if self.scope == other.scope else tuple(sorted({*self.scope, *other.scope}))
        values = self._spread(scope) * other._spread(scope)
        return _Factor(scope, values, self.exponent + other.exponent)

    def onto(self, kept: tuple[int, ...]) -> _Factor:
        """Sum out all other variables, and rescale."""
        axes = tuple([axis + 1 for axis, variable in enumerate(self.scope) if variable not in kept])
        values = self.values.sum(axis=axes) if axes else self.values
        shift = 0 if values.dtype == object else math.frexp(values.max())[1]
        scope = tuple([variable for variable in self.scope if variable in kept])
        return _Factor(
            scope, np.ldexp(values, -shift) if abs(shift) > 8 else values, self.exponent + shift * (abs(shift) > 8)
        )

    def _spread(self, scope: tuple[int, ...]) -> Any:
        if len(scope) == len(self.scope):
            return self.values
        sizes = dict(zip(self.scope, self.values.shape[1:], strict=True))
        return self.values.reshape([1, *[sizes.get(variable, 1) for variable in scope]])

    def numbers(self) -> list[Any]:
        values = self.values.ravel().tolist()
        return (
            values
            if self.values.dtype == object
            else [Decimal(value) * Decimal(2) ** self.exponent for value in values]
        )


def _eliminate(tables: Tables, order: list[int], asked: set[int], dtype: type) -> tuple[Any, dict[int, list[Any]]]:
    """The total weight, and its split over the states of each asked variable.

    The split is the derivative of the total by a factor of ones on the variable, so one pass back finds them all.
    Variables are renamed by their place in the order. Every array has a first axis of length 1, so none is a scalar.
    """
    rank = {variable: position for position, variable in enumerate(order)}
    end = len(order)
    buckets: dict[int, list[_Factor]] = defaultdict(list)

    def add(factor: _Factor) -> None:
        buckets[factor.scope[0] if factor.scope else end].append(factor)

    for table in tables.tables:
        add(_dense(table, tables.sizes, rank, dtype))
    for variable in asked & rank.keys():
        add(_Factor((rank[variable],), np.ones((1, tables.sizes[variable]), dtype), 0, variable))
    for position in range(end + 1):
        check_time()
        product, *others = sorted(
            buckets.pop(position, []) or [_Factor((), np.ones(1, dtype))], key=lambda factor: factor.values.size
        )
        for count, other in enumerate(others, 1):
            sources = (product, other) if product.sources is not None or other.sources is not None else None
            product = product.times(other)
            if count == len(others) or not count % 8:
                product = product.onto(product.scope[count == len(others) :])
            product.sources = sources
        if not others:
            product, only = product.onto(product.scope[1:]), product
            product.sources = (
                (only, _Factor(only.scope, np.ones_like(only.values))) if only.sources is not None else None
            )
        add(product)

    (total,) = product.numbers()
    marginals = {variable: [total] for variable in asked - rank.keys()}
    pending = [(product, _Factor((), np.ones(1, dtype)))] if product.sources is not None else []
    while pending:
        factor, derivative = pending.pop()
        if isinstance(factor.sources, int):
            marginals[factor.sources] = derivative.times(factor).numbers()
            continue
        for source, partner in (factor.sources, factor.sources[::-1]):
            if source.sources is not None:
                pending.append((source, derivative.times(partner).onto(source.scope)))
    return total, marginals


def _dense(table: Table, sizes: list[int], rank: dict[int, int], dtype: type) -> _Factor:
    shape = [sizes[variable] for variable in table.scope]
    values: Any = np.zeros(math.prod(shape), dtype)
    if dtype is float and min(table.entries.values(), default=1) < _SMALLEST_FLOAT:
        raise FloatingPointError
    values[list(table.entries)] = list(table.entries.values())
    scope = [rank[variable] for variable in table.scope]
    axes = sorted(range(len(scope)), key=scope.__getitem__)
    return _Factor(tuple(sorted(scope)), values.reshape(shape).transpose(axes)[np.newaxis])
