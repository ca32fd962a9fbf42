"""Variable elimination as a list of steps, each of which multiplies two factors and sums out some variables.

Factors are numbered: first the tables, and then the result of each step. Variables are named by their place in the
order of elimination, and a factor has an axis for each variable of its scope, in that order.

The weights of a variable's states are the derivatives of the total weight by a table of ones on that variable. So one
way back through the steps finds them for every query (Darwiche 2003). That way is written down as more steps.
"""

from __future__ import annotations

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from types import EllipsisType
from typing import NamedTuple, TypeAlias

from plpcf.base.progress import check_time

Scope: TypeAlias = tuple[int, ...]
Spread: TypeAlias = tuple[slice | None, ...] | EllipsisType  # An index that adds the axes which a factor lacks.

UNIT = 0  # The first table must be the number 1.
_TABLES_PER_RESCALING = 12  # So few tables seldom multiply to less than a float can hold.


class Step(NamedTuple):
    left: int
    right: int
    left_spread: Spread
    right_spread: Spread
    summed: tuple[int, ...]  # Axes of the product.
    is_rescaled: bool


class Steps:
    def __init__(self, scopes: Sequence[Scope], sizes: Sequence[int]) -> None:
        """The scope of each table, and the number of states of each variable."""
        self._sizes = sizes
        self.scopes = list(scopes)
        self.steps: list[Step] = []
        self.first = len(scopes)  # The result of the first step.
        self._loads = [1] * len(scopes)  # How many tables each factor is a product of, since it was last rescaled.

    def entries(self, factor: int) -> int:
        return math.prod([self._sizes[variable] for variable in self.scopes[factor]])

    def eliminate(self, tables: Iterable[int]) -> int:
        """The sum, over the states of all variables, of the product of these tables."""
        end, scopes = len(self._sizes), self.scopes
        buckets: dict[int, list[int]] = defaultdict(list)
        for table in tables:
            buckets[scopes[table][0] if scopes[table] else end].append(table)
        for variable in range(end + 1):
            check_time()
            product, *others = sorted(buckets.pop(variable, [UNIT]), key=self.entries)
            for other in others[:-1]:
                product = self.multiply(product, other)
            product = self.multiply(product, others[-1] if others else UNIT, without=variable)
            buckets[scopes[product][0] if scopes[product] else end].append(product)
        return product

    def derivatives(self, total: int, tables: Iterable[int]) -> dict[int, int]:
        """For each of these tables, a factor in proportion to the derivative of the total by it."""
        is_wanted = set(tables)
        way = []
        for result, step in enumerate(self.steps, self.first):
            if step.left in is_wanted or step.right in is_wanted:
                is_wanted.add(result)
                way.append((result, step))
        found = {total: UNIT}
        for result, step in reversed(way):
            check_time()
            above = found.pop(result)
            for source, partner in ((step.left, step.right), (step.right, step.left)):
                if source in is_wanted:
                    found[source] = self.multiply(above, partner, onto=self.scopes[source])
        return found

    def multiply(
        self, left: int, right: int, without: int | None = None, onto: Scope | None = None, may_rescale: bool = True
    ) -> int:
        """The product of two factors, summed over the variable `without`, or over all that are not in `onto`."""
        left_scope, right_scope = self.scopes[left], self.scopes[right]
        scope = left_scope if left_scope == right_scope else tuple(sorted({*left_scope, *right_scope}))
        if onto is not None:
            summed = tuple([axis for axis, variable in enumerate(scope) if variable not in onto])
            kept = tuple([variable for variable in scope if variable in onto])
        else:
            summed, kept = ((0,), scope[1:]) if scope and scope[0] == without else ((), scope)
        load = self._loads[left] + self._loads[right]
        is_rescaled = may_rescale and load > _TABLES_PER_RESCALING
        spreads = _spread(left_scope, scope), _spread(right_scope, scope)
        self.steps.append(Step(left, right, *spreads, summed, is_rescaled))
        self.scopes.append(kept)
        self._loads.append(1 if is_rescaled else load)
        return len(self.scopes) - 1


def _spread(own: Scope, scope: Scope) -> Spread:
    return ... if len(own) == len(scope) else _index(tuple([variable in own for variable in scope]))


@functools.lru_cache(maxsize=1 << 12)
def _index(has_axes: tuple[bool, ...]) -> Spread:
    return tuple(slice(None) if has_axis else None for has_axis in has_axes)
