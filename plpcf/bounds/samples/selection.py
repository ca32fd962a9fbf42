"""Undoing a selection that depends on effects, as in a case-control study.

Call the columns that the selection reads directly its deciders. Given those, it tells nothing more of their causes. So
the population is a mixture of the table's strata, one for each setting of the deciders, and only the strata's sizes are
unknown. With those sizes, each mechanism gets linear constraints, as from a table that was never selected.
"""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from plpcf.base.arrays import Flags
from plpcf.bounds.samples.families import Cells
from plpcf.bounds.samples.sample import PooledTables
from plpcf.bounds.unknowns.algebra import as_quotient, blocks_of, evaluate
from plpcf.bounds.unknowns.cancelling import random_value, without_cancelled
from plpcf.bounds.unknowns.constraint import Constraint
from plpcf.bounds.unknowns.forms import Block
from plpcf.bounds.unknowns.formulas import Formula, Value
from plpcf.bounds.unknowns.polytope import classes_of
from plpcf.bounds.unknowns.space import ModelSpace
from plpcf.circuit.gates import Gate
from plpcf.measures.measure import Expectation

Vector: TypeAlias = list[Fraction]
Cell: TypeAlias = tuple[int, ...]  # A code for each cause of the selection, the deciders first.

_MAX_STRATA, _MAX_CELLS = 16, 512
_MAX_CLUES = 8  # Constraints that are searched for what they say of the strata's sizes.


class SelectedShares(NamedTuple):
    """Those of the selected subjects, in the fit."""

    of_cells: dict[Cell, Fraction]  # Where they are settled, and positive.
    of_strata: Vector


class Selection:
    def __init__(self, cells: Cells) -> None:
        arm = self.arm = cells.arm
        positions = [column.position for column in arm.selectors]
        firsts = classes_of(list(cells.codes.T[positions])).firsts
        self._codes = cells.codes[firsts]
        self._cells: list[Cell] = list(map(tuple, self._codes[:, positions].tolist()))
        self._entries = cells.entries[firsts, : len(positions)]
        settings = itertools.product(*(range(len(column.gates)) for column in arm.deciders))
        self._strata = {setting: number for number, setting in enumerate(settings)}
        self.shows_all_strata = len(set(map(self.stratum_of, self._cells))) == len(self._strata)

    @classmethod
    def of(cls, cells: Cells) -> Selection | None:
        """None if the arm has nothing to undo, or too much."""
        arm = cells.arm
        count = math.prod(len(column.gates) for column in arm.deciders)
        has_unknown_blanks = arm.table.blank and arm.table.missing == "unknown"
        return cls(cells) if 1 < count <= _MAX_STRATA and len(arm.selectors) > 1 and not has_unknown_blanks else None

    def stratum_of(self, cell: Cell) -> int:
        return self._strata[cell[: len(self.arm.deciders)]]

    @functools.cached_property
    def blocks(self) -> list[Block]:
        """Those of the deciders and their causes."""
        return blocks_of(*self._sizes)

    @functools.cached_property
    def rates(self) -> list[Value]:
        """The chance of being selected, in each stratum."""
        asked = [Expectation.probability(self.arm.selection, self._gate_of(setting)) for setting in self._strata]
        return list(map(without_cancelled, self.arm.chances(asked)))

    @functools.cached_property
    def cell_chances(self) -> dict[Cell, Value]:
        """Of every cell in the population, seen or not. None of them, if they are too many."""
        sizes = [len(column.gates) for column in self.arm.selectors]
        cells = list(itertools.product(*map(range, sizes))) if math.prod(sizes) <= _MAX_CELLS else []
        return dict(zip(cells, self._chances_of(cells), strict=True))

    def shares(self, chances: Sequence[Fraction], is_pinned: Flags) -> SelectedShares:
        """If the entries have these probabilities."""
        of_cells, of_strata = {}, [Fraction(0) for _ in self._strata]
        for cell, entries in zip(self._cells, self._entries.tolist(), strict=True):
            steps = [chances[entry] for entry in entries]
            of_strata[self.stratum_of(cell)] = math.prod(steps[: len(self.arm.deciders)], start=Fraction(1))
            if all(steps) and is_pinned[entries].all():
                of_cells[cell] = math.prod(steps, start=Fraction(1))
        return SelectedShares(of_cells, of_strata)

    def settled_sizes(self, shares: SelectedShares, known: Sequence[Constraint], prior: ModelSpace) -> Vector | None:
        """Those of the strata in the population, if the rates of selection or the other constraints fix them."""
        if not self.shows_all_strata:
            return None
        equations: list[Vector] = []
        for equation in itertools.chain(self._from_rates(shares, prior), self._from_constraints(known)):
            equations.append(equation)
            if len(solutions := _null_space(equations)) == 1:
                sizes = solutions[0]
                return sizes if min(sizes) * max(sizes) > 0 else None
        return None

    def constraints(self, sizes: Vector, shares: SelectedShares) -> list[Constraint]:
        """What follows if the strata are in proportion to these sizes.

        The columns are peeled off from the last. A family is known where all its outcomes are, in some one context,
        and then gives the probability of every context that has any of them.
        """
        table = self._unselected
        is_whole = sum(shares.of_cells.values()) == 1  # Then all other cells are known to be impossible.
        masses = {}
        for cell, entries in zip(self._cells, table.arms[0].entries.tolist(), strict=True):
            if cell in shares.of_cells:
                stratum = self.stratum_of(cell)
                masses[tuple(entries)] = shares.of_cells[cell] * sizes[stratum] / shares.of_strata[stratum]
        found: dict[int, Fraction] = {}
        for _ in self.arm.selectors:
            contexts: dict[tuple[int, ...], dict[int, Fraction]] = defaultdict(dict)
            for (*context, entry), mass in masses.items():
                contexts[tuple(context)][entry] = mass
            for outcomes in contexts.values():
                family = table.family_of(next(iter(outcomes))).entries
                if family[0] not in found and (is_whole or len(outcomes) == len(family)):
                    found |= {entry: outcomes.get(entry, Fraction(0)) / sum(outcomes.values()) for entry in family}
            masses = {path[:-1]: mass / found[path[-1]] for path, mass in masses.items() if found.get(path[-1])}
        every = range(len(table.values))
        return table.of_families([found.get(entry, Fraction(0)) for entry in every], np.isin(every, list(found)))

    @functools.cached_property
    def _unselected(self) -> PooledTables:
        return PooledTables(self.arm.mechanisms, [self.arm.unselected(self._codes)])

    @functools.cached_property
    def _sizes(self) -> list[Value]:
        return self._chances_of(self._strata)

    def _chances_of(self, settings: Iterable[Cell]) -> list[Value]:
        return self.arm.chances([Expectation.probability(self._gate_of(setting)) for setting in settings])

    def _gate_of(self, setting: Cell) -> Gate:
        """For the codes of the first few causes of the selection."""
        return self.arm.circuit.all(at.gates[code] for at, code in zip(self.arm.selectors, setting, strict=False))

    def _from_rates(self, shares: SelectedShares, prior: ModelSpace) -> Iterator[Vector]:
        """Two strata are in the table as their sizes times their rates."""
        rates = enumerate(map(prior.simplify, self.rates))
        known = [(stratum, rate) for stratum, rate in rates if not isinstance(rate, Formula)]
        for (one, rate), (other, other_rate) in itertools.pairwise(known):
            equation = [Fraction(0) for _ in self._strata]
            equation[one], equation[other] = rate * shares.of_strata[other], -other_rate * shares.of_strata[one]
            yield equation

    def _from_constraints(self, known: Sequence[Constraint]) -> Iterator[Vector]:
        """Polynomials that are 0 in every fitting model may add up to a sum of multiples of the sizes.

        A linear relation that holds at enough random models holds at all (Schwartz 1980).
        """
        blocks = set(self.blocks)
        others = (each for each in known if each.is_equality and each.statement.span != self.arm.table.span)
        quotients = (as_quotient(each.excess) for each in others if blocks.issuperset(blocks_of(each.value)))
        zeros = [quotient.top for quotient in itertools.islice(filter(None, quotients), _MAX_CLUES)]
        values = [*self._sizes, *zeros]
        seeds = range(len(values) + 1 if zeros else 0)
        models = [[in_random_model(value, seed) for value in values] for seed in seeds]
        for relation in _null_space(models) if models else ():
            yield relation[: len(self._sizes)]


def in_random_model(value: Value, seed: int) -> Fraction:
    return evaluate(value, lambda _, form: random_value(seed, form))


def _null_space(rows: Sequence[Vector]) -> list[Vector]:
    """A basis of the vectors that are orthogonal to the rows."""
    width = len(rows[0])
    basis = [[Fraction(one == other) for other in range(width)] for one in range(width)]
    for row in rows:
        products = [sum(map(operator.mul, vector, row), Fraction(0)) for vector in basis]
        pivot = next((at for at, product in enumerate(products) if product), None)
        if pivot is not None:
            dropped, scale = basis.pop(pivot), products.pop(pivot)
            basis = [
                [own - product / scale * other for own, other in zip(vector, dropped, strict=True)]
                for vector, product in zip(basis, products, strict=True)
            ]
    return basis
