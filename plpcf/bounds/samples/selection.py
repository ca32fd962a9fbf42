"""Undoing a selection that depends on effects, as in a case-control study.

Call the columns that the selection reads directly its deciders. Given those, it tells nothing more of their causes. So
the population is a mixture of the table's strata, one for each setting of the deciders, and only the strata's sizes are
unknown. With those sizes, each mechanism gets linear constraints, as from a table that was never selected.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from random import Random

import numpy as np

from plpcf.bounds.samples.families import Cells
from plpcf.bounds.samples.sample import PooledTables
from plpcf.bounds.unknowns.algebra import as_quotient, blocks_of, evaluate
from plpcf.bounds.unknowns.cancelling import random_value, without_cancelled
from plpcf.bounds.unknowns.constraint import Constraint
from plpcf.bounds.unknowns.formulas import Formula, Value
from plpcf.bounds.unknowns.polytope import classes_of
from plpcf.bounds.unknowns.space import ModelSpace
from plpcf.fitting.arrays import Mask
from plpcf.questions.measure import Expectation

Vector = list[Fraction]

_MAX_STRATA = 16
_MAX_CLUES = 8  # Constraints that are searched for what they say of the strata's sizes.
_GENERIC = 2**40


class Selection:
    def __init__(self, cells: Cells) -> None:
        arm = self._arm = cells.arm
        firsts = classes_of([cells.codes[:, column.position] for column in arm.selectors]).firsts
        self._codes = cells.codes[firsts]
        self._entries = cells.entries[firsts, : len(arm.selectors)]
        self._strata = classes_of([self._codes[:, column.position] for column in arm.deciders])
        settings = itertools.product(*(column.gates for column in arm.deciders))
        self._gates = [arm.circuit.all(setting) for setting in settings]

    @classmethod
    def of(cls, cells: Cells) -> Selection | None:
        """None unless the deciders have causes, and each of their settings is seen."""
        arm = cells.arm
        count = math.prod(len(column.gates) for column in arm.deciders)
        has_unknown_blanks = arm.table.blank and arm.table.missing == "unknown"
        if not 1 < count <= _MAX_STRATA or len(arm.selectors) < 2 or has_unknown_blanks:
            return None
        found = cls(cells)
        return found if len(found._strata.firsts) == count else None

    def settled_sizes(
        self, chances: Sequence[Fraction], known: Sequence[Constraint], prior: ModelSpace
    ) -> Vector | None:
        """The strata's shares of the population, if the chances of being selected or the other constraints fix them."""
        equations: list[Vector] = []
        for equation in itertools.chain(self._from_rates(chances, prior), self._from_constraints(known)):
            equations.append(equation)
            solutions = _null_space(equations)
            if len(solutions) == 1:
                total = sum(solutions[0])
                return (
                    [each / total for each in solutions[0]] if all(each * total > 0 for each in solutions[0]) else None
                )
        return None

    def slices(self, chances: Sequence[Fraction], is_pinned: Mask, space: ModelSpace) -> list[ModelSpace]:
        """The space for two random choices of the sizes, with nothing else known of the deciders and their causes."""
        found = []
        for random in map(Random, range(2)):
            sizes = [Fraction(random.randrange(_GENERIC, 4 * _GENERIC)) for _ in self._gates]
            found.append(space.copy(freed=blocks_of(*self._sizes)))
            found[-1].constrain(self.constraints([size / sum(sizes) for size in sizes], chances, is_pinned))
        return [] if any(each.empty_blocks() for each in found) else found

    def constraints(self, sizes: Vector, chances: Sequence[Fraction], is_pinned: Mask) -> list[Constraint]:
        """What follows if the strata have these sizes.

        The columns are peeled off from the last. A family is known where all its outcomes are, in some one context,
        and then gives the probability of every context that has any of them.
        """
        table = self._unselected
        (cells,) = table.arms
        selected = np.array(chances, object)[self._entries].prod(axis=1)
        is_known = is_pinned[self._entries].all(axis=1) & (selected > 0)
        is_whole = selected[is_known].sum() == 1  # Then all other cells are known to be impossible.
        shares = self._selected_shares(chances)
        masses = {
            tuple(cells.entries[cell].tolist()): selected[cell] * sizes[stratum] / shares[stratum]
            for cell, stratum in enumerate(self._strata.labels.tolist())
            if is_known[cell]
        }
        found: dict[int, Fraction] = {}
        for _ in cells.steps:
            contexts: dict[tuple[int, ...], dict[int, Fraction]] = {}
            for (*context, entry), mass in masses.items():
                contexts.setdefault(tuple(context), {})[entry] = mass
            for outcomes in contexts.values():
                family = table.family_of(next(iter(outcomes))).entries
                if family[0] not in found and (is_whole or len(outcomes) == len(family)):
                    found |= {entry: outcomes.get(entry, 0) / sum(outcomes.values()) for entry in family}
            masses = {
                at: mass / found[entry]
                for at, own in contexts.items()
                for entry, mass in own.items()
                if found.get(entry)
            }
        entries = range(len(table.values))
        return table.of_families([found.get(entry, Fraction(0)) for entry in entries], np.isin(entries, list(found)))

    @functools.cached_property
    def _unselected(self) -> PooledTables:
        return PooledTables(self._arm.mechanisms, [self._arm.unselected(self._codes)])

    @functools.cached_property
    def _sizes(self) -> list[Value]:
        return self._arm.chances(list(map(Expectation.probability, self._gates)))

    @functools.cached_property
    def _rates(self) -> list[Value]:
        """The chance of being selected, in each stratum."""
        return self._arm.chances([Expectation.probability(self._arm.selection, gate) for gate in self._gates])

    def _selected_shares(self, chances: Sequence[Fraction]) -> Vector:
        """Those of the strata in the table. The deciders are its first steps."""
        entries = self._entries[self._strata.firsts, : len(self._arm.deciders)]
        return [math.prod((chances[entry] for entry in own), start=Fraction(1)) for own in entries.tolist()]

    def _from_rates(self, chances: Sequence[Fraction], prior: ModelSpace) -> Iterator[Vector]:
        """Two strata are in the table as their sizes times their rates."""
        shares = self._selected_shares(chances)
        rates = {stratum: without_cancelled(prior.simplify(rate)) for stratum, rate in enumerate(self._rates)}
        known = [(stratum, Fraction(rate)) for stratum, rate in rates.items() if not isinstance(rate, Formula)]
        for (one, rate), (other, other_rate) in itertools.pairwise(known):
            equation = [Fraction(0) for _ in shares]
            equation[one], equation[other] = rate * shares[other], -other_rate * shares[one]
            yield equation

    def _from_constraints(self, known: Sequence[Constraint]) -> Iterator[Vector]:
        """Polynomials that are 0 in every fitting model may add up to a sum of multiples of the sizes.

        A linear relation that holds at enough random models holds at all (Schwartz 1980).
        """
        blocks = set(blocks_of(*self._sizes))
        others = (each for each in known if each.is_equality and each.statement.span != self._arm.table.span)
        quotients = (as_quotient(each.excess) for each in others if blocks.issuperset(blocks_of(each.value)))
        zeros = [quotient.top for quotient in itertools.islice(filter(None, quotients), _MAX_CLUES)]
        values = [*self._sizes, *zeros]
        seeds = range(len(values) + 1 if zeros else 0)
        models = [[_in_random_model(value, seed) for value in values] for seed in seeds]
        for relation in _null_space(models) if models else ():
            yield relation[: len(self._sizes)]


def _in_random_model(value: Value, seed: int) -> Fraction:
    return evaluate(value, lambda _, form: random_value(seed, form))


def _null_space(rows: Sequence[Vector]) -> list[Vector]:
    """A basis of the vectors that are orthogonal to the rows."""
    width = len(rows[0])
    basis = [[Fraction(one == other) for other in range(width)] for one in range(width)]
    for row in rows:
        products = [sum(map(Fraction.__mul__, vector, row)) for vector in basis]
        pivot = next((at for at, product in enumerate(products) if product), None)
        if pivot is not None:
            dropped, scale = basis.pop(pivot), products.pop(pivot)
            basis = [
                [own - product / scale * other for own, other in zip(vector, dropped, strict=True)]
                for vector, product in zip(basis, products, strict=True)
            ]
    return basis
