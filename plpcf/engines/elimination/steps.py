"""Variable elimination as a list of steps, each of which multiplies two factors and sums out some variables.

Factors are numbered: first the tables, and then the result of each step. Variables are named by their place in the
order of elimination, and a factor has an axis for each variable of its scope, in that order.

The weights of a variable's states are any factor that has the variable, times the derivative of the total weight by
that factor. So one way back through the steps finds them for every query (Darwiche 2003). That way is more steps.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from plpcf.base.progress import check_time
from plpcf.engines.elimination.tables import Event, Potential
from plpcf.engines.elimination.templates import projection

Scope: TypeAlias = tuple[int, ...]
Spread: TypeAlias = tuple[slice | None, ...]  # An index that adds the axes which a factor lacks.

UNIT = 0  # The first table is the number 1.
_TABLES_PER_RESCALING = 12  # So few tables seldom multiply to less than a float can hold.


class Axis(NamedTuple):
    """One variable of a product."""

    size: int
    is_left: bool  # Whether the left factor has it.
    is_right: bool
    is_kept: bool  # Or else summed out.


class Alignment:
    """How the axes of two factors meet. Many steps share one."""

    def __init__(self, axes: Iterable[tuple[int, bool, bool, bool]]) -> None:
        self.axes = [Axis(*axis) for axis in axes]
        self.left: Spread = tuple(slice(None) if axis.is_left else None for axis in self.axes)
        self.right: Spread = tuple(slice(None) if axis.is_right else None for axis in self.axes)
        self.summed = tuple(number for number, axis in enumerate(self.axes) if not axis.is_kept)
        self.products = math.prod(axis.size for axis in self.axes)
        self.entries = math.prod(axis.size for axis in self.axes if axis.is_kept)


class Step(NamedTuple):
    left: int
    right: int
    alignment: Alignment
    is_rescaled: bool


class Share(NamedTuple):
    """A query's probability is the share of a factor's sum that is in some of its entries."""

    factor: int  # It has one axis, or none if the evidence settles the query.
    entries: list[int]


class Steps:
    def __init__(
        self, tables: Sequence[Potential], sizes: Sequence[int], order: list[int], queries: list[Event]
    ) -> None:
        """`sizes` has the number of states of each variable."""
        self._rank = rank = {variable: position for position, variable in enumerate(order)}
        self._sizes = [sizes[variable] for variable in order]
        self._alignments: dict[Hashable, Alignment] = {}
        self.tables = [Potential((), projection((0,), 0)), *tables]
        self.first = len(self.tables)  # The result of the first step.
        self.steps: list[Step] = []
        # For each factor: its scope, its size, and how many tables it is a product of since it was last rescaled.
        self.scopes: list[Scope] = [tuple(sorted(map(rank.__getitem__, table.scope))) for table in self.tables]
        self.entries = [len(table.template.nodes) for table in self.tables]
        self._loads = [1] * self.first

        self._last_factors: list[int] = []  # For each variable, one that has it when it is summed out.
        self.total = self._eliminate()
        marginals = self._marginals({rank[variable] for variable, _ in queries if variable in rank})
        self.shares = [
            Share(marginals[rank[variable]] if variable in rank else self.total, states) for variable, states in queries
        ]
        self.results = {self.total, *marginals.values()}

    def axes(self, table: Potential) -> tuple[int, ...]:
        """The axes of a table's template, in the order in which its factor has them."""
        ranks = [self._rank[variable] for variable in table.scope]
        return tuple(sorted(range(len(ranks)), key=ranks.__getitem__))

    def shape(self, table: Potential) -> tuple[int, ...]:
        """That of its template."""
        return tuple([self._sizes[self._rank[variable]] for variable in table.scope])

    def last_uses(self) -> dict[int, Step]:
        """The step after which each factor can be dropped."""
        return {source: step for step in self.steps for source in step[:2] if source not in self.results}

    def _eliminate(self) -> int:
        """The sum, over the states of all variables, of the product of the tables."""
        end, scopes = len(self._sizes), self.scopes
        buckets: dict[int, list[int]] = defaultdict(list)
        for table in range(UNIT + 1, self.first):
            buckets[scopes[table][0] if scopes[table] else end].append(table)
        for variable in range(end + 1):
            check_time()
            product, *others = sorted(buckets.pop(variable, [UNIT]), key=self.entries.__getitem__)
            for other in others[:-1]:
                product = self._multiply(product, other)
            self._last_factors.append(product)
            product = self._multiply(product, others[-1] if others else UNIT, is_first_summed=True)
            buckets[scopes[product][0] if scopes[product] else end].append(product)
        return product

    def _marginals(self, variables: Collection[int]) -> dict[int, int]:
        """For each variable, a factor in proportion to the weights of its states."""
        factors = {self._last_factors[variable]: variable for variable in variables}
        is_wanted = set(factors)
        way = []
        for result, step in enumerate(self.steps, self.first):
            if step.left in is_wanted or step.right in is_wanted:
                is_wanted.add(result)
                way.append((result, step))
        derivatives, marginals = {self.total: UNIT}, {}
        for result, step in reversed(way):
            check_time()
            above = derivatives.pop(result)
            for source, partner in ((step.left, step.right), (step.right, step.left)):
                if source not in is_wanted:
                    continue
                derivative = above if partner == UNIT else self._multiply(above, partner, onto=self.scopes[source])
                derivatives[source] = derivative
                if source in factors:
                    marginals[factors[source]] = self._multiply(source, derivative, onto=(factors[source],))
        return marginals

    def _multiply(self, left: int, right: int, is_first_summed: bool = False, onto: Scope | None = None) -> int:
        """The product of two factors, perhaps summed over its first variable, or over all that are not in `onto`."""
        left_scope, right_scope = self.scopes[left], self.scopes[right]
        scope = left_scope if left_scope == right_scope else tuple(sorted({*left_scope, *right_scope}))
        if onto is not None:
            kept = tuple([variable for variable in scope if variable in onto])
        else:
            kept = scope[1:] if is_first_summed else scope
        sizes = self._sizes
        axes = tuple([(sizes[each], each in left_scope, each in right_scope, each in kept) for each in scope])
        alignment = self._alignments.get(axes) or self._alignments.setdefault(axes, Alignment(axes))
        load = self._loads[left] + self._loads[right]
        is_rescaled = load > _TABLES_PER_RESCALING
        self.steps.append(Step(left, right, alignment, is_rescaled))
        self.scopes.append(kept)
        self.entries.append(alignment.entries)
        self._loads.append(1 if is_rescaled else load)
        return len(self.scopes) - 1
